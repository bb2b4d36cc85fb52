#include "viewers/tensor/scale_button.h"

#include <QActionGroup>
#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QWidgetAction>
#include <cmath>

#include "core/base/text.h"
#include "viewers/widgets.h"

namespace graphstep {

ScaleButton::ScaleButton() {
    setText("Scale ");
    setToolTip("Choose the range of the colours, or a logarithmic scale");
    setAutoRaise(true);
    setPopupMode(InstantPopup);
    setMenu(new QMenu(this));
    const auto add = [this](const char* name, const QString& title, const std::function<void(bool)>& apply) {
        QAction* action = menu()->addAction(title);
        action->setObjectName(name);
        action->setCheckable(true);
        connect(action, &QAction::toggled, this, [this, apply](bool on) {
            apply(on);
            emit scaleChanged();
        });
        return action;
    };
    auto* spans = new QActionGroup(this);
    const auto addSpan = [&](const char* name, const QString& title, ColourScale::Span span) {
        return spans->addAction(add(name, title, [this, span](bool on) { scale_.span = on ? span : scale_.span; }));
    };
    addSpan("scaleOfTensor", "Range of the Whole &Tensor", ColourScale::Span::Tensor)->setChecked(true);
    addSpan("scaleOfPlane", "Range of Each &Plane", ColourScale::Span::Plane);
    menu()->addAction(makeRangeFields(addSpan("scaleChosen", "This &Range:", ColourScale::Span::Chosen)));
    menu()->addSeparator();
    add("scaleLogarithmic", "&Logarithmic", [this](bool on) { scale_.isLogarithmic = on; });
    add("squareCells", "&Square Cells", [this](bool on) { scale_.hasSquareCells = on; });
}

QAction* ScaleButton::makeRangeFields(QAction* chosen) {
    auto* low = new QLineEdit("0");
    auto* high = new QLineEdit("1");
    low->setObjectName("scaleLow");
    high->setObjectName("scaleHigh");
    QLabel* complaint = tintedLabel("?", &ThemeColors::error);
    complaint->setToolTip("Give two numbers, the lower first");
    complaint->hide();
    auto* fields = new QWidget;
    auto* row = new QHBoxLayout(fields);
    row->setContentsMargins(26, 0, 8, 4);
    for (QWidget* part : std::initializer_list<QWidget*>{low, plainLabel("to"), high, complaint}) {
        part->setMaximumWidth(90);
        row->addWidget(part);
    }
    for (const QLineEdit* field : {low, high}) {
        connect(field, &QLineEdit::textChanged, this, [=, this] {
            const ValueRange range{parseReal(low->text().trimmed().toStdString()).value_or(NAN),
                                   parseReal(high->text().trimmed().toStdString()).value_or(NAN)};
            const bool isRange = std::isfinite(range.low) && std::isfinite(range.high) && range.low < range.high;
            complaint->setHidden(isRange);
            if (isRange) {
                scale_.chosen = range;
                chosen->setChecked(true);
                emit scaleChanged();
            }
        });
    }
    auto* action = new QWidgetAction(this);
    action->setDefaultWidget(fields);
    return action;
}

}  // namespace graphstep
