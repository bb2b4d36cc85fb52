#include "tests/viewers/item_model_checks.h"

#include <QAbstractItemModelTester>
#include <QAbstractItemView>
#include <QAbstractProxyModel>
#include <QCoreApplication>
#include <QEvent>
#include <string_view>
#include <typeinfo>

namespace graphstep::testing {
namespace {

void check(QAbstractItemModel* model) {
    if (model == nullptr) {
        return;
    }
    if (const auto* proxy = qobject_cast<QAbstractProxyModel*>(model)) {
        check(proxy->sourceModel());
    }
    // Most of ours have no meta-object of their own.
    const bool isOurs = std::string_view(typeid(*model).name()).find("graphstep") != std::string_view::npos;
    if (isOurs && !ItemModelChecks::isChecked(*model)) {
        new QAbstractItemModelTester(model, QAbstractItemModelTester::FailureReportingMode::QtTest, model);
    }
}

}  // namespace

ItemModelChecks::ItemModelChecks() {
    QCoreApplication::instance()->installEventFilter(this);
}

bool ItemModelChecks::isChecked(const QAbstractItemModel& model) {
    return model.findChild<QAbstractItemModelTester*>() != nullptr;
}

bool ItemModelChecks::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::Polish || event->type() == QEvent::Show) {
        if (const auto* view = qobject_cast<QAbstractItemView*>(watched)) {
            check(view->model());
        }
    }
    return false;
}

}  // namespace graphstep::testing
