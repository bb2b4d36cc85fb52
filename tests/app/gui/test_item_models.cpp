#include <QAbstractItemView>
#include <QAbstractProxyModel>
#include <QDockWidget>
#include <QTest>

#include "app/gui/debug/tensor_panel.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/viewers/item_model_checks.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

constexpr auto branching = R"(g (float[1,3,2,2] x, bool flag) => (float[1,3,2,2] y) {
    ["/block/first"] a = Relu (x)
    ["/block/second"] b = Neg (a)
    [branch] y = If (flag) <then_branch = t () => (float[1,3,2,2] p) { [inner] p = Abs (b) },
                            else_branch = e () => (float[1,3,2,2] q) { [other] q = Neg (b) }>
})";

QAbstractItemModel& modelOf(const WindowDriver& ui, const char* view) {
    QAbstractItemModel* model = ui.window.findChild<QAbstractItemView*>(view)->model();
    const auto* proxy = qobject_cast<QAbstractProxyModel*>(model);
    return proxy != nullptr ? *proxy->sourceModel() : *model;
}

void openDock(WindowDriver& ui, const char* name) {
    auto* dock = ui.window.findChild<QDockWidget*>(name);
    dock->show();
    dock->raise();
    ui.settle();
}

/// The tester has seen the model fill. This adds the questions that it does not ask.
void verifySound(const QAbstractItemModel& model) {
    QVERIFY(ItemModelChecks::isChecked(model));
    for (const int role : {Qt::DisplayRole, Qt::ToolTipRole, Qt::DecorationRole, Qt::UserRole}) {
        QCOMPARE(model.data({}, role), QVariant());
    }
    for (int row = 0; row < model.rowCount(); ++row) {
        const QString heading = model.headerData(row, Qt::Vertical).toString();
        QVERIFY2(heading.isEmpty() || heading == QString::number(row + 1), qPrintable(heading));
    }
}

}  // namespace

class TestItemModels : public QObject {
    Q_OBJECT

private slots:
    void nodes() {
        WindowDriver ui;
        ui.openGraph(branching);
        openDock(ui, "nodesDock");
        QAbstractItemModel& model = modelOf(ui, "graphNodeTable");
        QTRY_COMPARE(model.rowCount(), 5);
        ui.press("F5");
        for (int column = 0; column < model.columnCount(); ++column) {
            model.sort(column, Qt::DescendingOrder);
        }
        verifySound(model);
    }

    void outline() {
        WindowDriver ui;
        ui.openGraph(branching);
        openDock(ui, "outlineDock");
        const QAbstractItemModel& model = modelOf(ui, "graphOutline");
        QTRY_VERIFY(model.rowCount() > 0);
        verifySound(model);
        ui.selectNode("inner");
        QTRY_COMPARE(model.index(0, 0).data().toString(), "‹ Enclosing graph");
        verifySound(model);
    }

    void channels() {
        WindowDriver ui;
        ui.openGraph(branching);
        ui.press("F5");
        ui.selectValue("y");
        ui.tensorPanel().setView(TensorViewer::View::Channels);
        ui.settle();
        const auto* view = ui.tensorPanel().findChild<QAbstractItemView*>("channels");
        const QAbstractItemModel& model = *qobject_cast<QAbstractProxyModel*>(view->model())->sourceModel();
        QTRY_COMPARE(model.rowCount(), 3);
        verifySound(model);
    }

    void pairs() {
        WindowDriver ui;
        ui.openGraph(branching);
        ui.window.workspace().compareWith({ui.debugger().facts().path});
        ui.settle();
        const QAbstractItemModel& model = modelOf(ui, "pairs");
        QVERIFY(model.rowCount() >= 4);
        verifySound(model);
        QCOMPARE(model.columnCount(model.index(0, 0)), 0);
    }
};

GRAPHSTEP_TEST(TestItemModels)
#include "test_item_models.moc"
