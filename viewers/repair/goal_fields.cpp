#include "viewers/repair/goal_fields.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>
#include <algorithm>
#include <array>
#include <cmath>

#include "viewers/widgets.h"

namespace graphstep {
namespace {

using Kind = RepairTarget::Kind;

struct KindChoice {
    const char* title;
    double usual;
};
/// By Kind.
constexpr std::array<KindChoice, 4> kinds{
    {{"A sound match", 0}, {"A cosine of", 0.999}, {"Top-1 agreement of", 0.9}, {"Decibels", 30}}};

double roundedDown(double figure, double steps) {
    return std::max(0.0, std::floor(figure * steps) / steps);
}

}  // namespace

GoalFields::GoalFields() : kind_(new QComboBox), least_(new QLineEdit), mostWidened_(new QSpinBox) {
    kind_->setObjectName("targetKind");
    std::ranges::for_each(kinds, [&](const KindChoice& choice) { kind_->addItem(choice.title); });
    least_->setObjectName("targetLeast");
    least_->setAccessibleName("The least that will do");
    least_->setFixedWidth(fontMetrics().horizontalAdvance("0.9999999") + 14);
    mostWidened_->setObjectName("mostWidened");
    mostWidened_->setRange(0, 100);
    mostWidened_->setSuffix("%");
    mostWidened_->setToolTip("The share of B's narrow weights that may be widened for their rounding");

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(8, 0, 8, 0);
    const auto addLabelled = [&](const char* words, QWidget* field) {
        auto* label = new QLabel(words);
        label->setBuddy(field);
        row->addWidget(label);
        row->addWidget(field);
    };
    addLabelled("&Target:", kind_);
    row->addWidget(least_);
    row->addSpacing(8);
    addLabelled("&Widen at most:", mostWidened_);
    connect(kind_, &QComboBox::currentIndexChanged, this,
            [this](int index) { setTarget({kind(), kinds.at(index).usual}); });
    connect(least_, &QLineEdit::returnPressed, this, &GoalFields::entered);
    setGoal({});
}

Kind GoalFields::kind() const {
    return Kind(kind_->currentIndex());
}

void GoalFields::setTarget(RepairTarget target) {
    kind_->setCurrentIndex(int(target.kind));
    least_->setVisible(target.kind != Kind::Match);
    least_->setText(target.kind == Kind::Top1 ? QString::number(100 * target.least) + '%'
                                              : QString::number(target.least, 'g', 10));
}

void GoalFields::setGoal(const RepairGoal& goal) {
    setTarget(goal.target);
    mostWidened_->setValue(qRound(100 * goal.mostWidened));
}

RepairGoal GoalFields::goal() const {
    return {parseRepairTarget(kind(), least_->text().trimmed().toStdString()), mostWidened_->value() / 100.0};
}

void GoalFields::aimAt(const RepairPoint& point) {
    constexpr double mostDecibels = 140;  // That of float32 itself.
    if (kind() == Kind::Top1 && point.top1Agreement) {
        setTarget({Kind::Top1, roundedDown(*point.top1Agreement, 100)});
    } else if (kind() == Kind::Cosine) {
        setTarget({Kind::Cosine, roundedDown(point.cosine, 1e6)});
    } else {
        setTarget({Kind::Decibels, roundedDown(std::min(decibels(point.relativeError), mostDecibels), 1)});
    }
    least_->setFocus();
    least_->selectAll();
}

}  // namespace graphstep
