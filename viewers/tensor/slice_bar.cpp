#include "viewers/tensor/slice_bar.h"

#include <QBoxLayout>
#include <QEvent>
#include <QMenu>
#include <QSpinBox>
#include <QToolButton>
#include <array>
#include <climits>

namespace graphstep {
namespace {

struct Role {
    int TensorSlice::* axis;
    const char* noun;
};
constexpr std::array allRoles{Role{&TensorSlice::rowAxis, "rows"}, Role{&TensorSlice::columnAxis, "columns"},
                              Role{&TensorSlice::channelAxis, "channels"}};

}  // namespace

SliceBar::SliceBar(QWidget* parent) : QWidget(parent), layout_(new QHBoxLayout(this)) {
    layout_->setContentsMargins(6, 3, 6, 3);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void SliceBar::setSlice(const TensorSlice& slice, Roles roles) {
    const bool sameControls = controls_ != nullptr && roles == roles_ && slice.index == slice_.index &&
                              slice.tensor.shape() == slice_.tensor.shape() &&
                              std::ranges::all_of(allRoles, [&](Role r) { return slice.*r.axis == slice_.*r.axis; });
    slice_ = slice;
    roles_ = roles;
    if (sameControls) {
        return;
    }
    if (controls_ != nullptr) {
        controls_->hide();
        controls_->deleteLater();
    }
    controls_ = new QWidget;
    auto* grid = new QGridLayout(controls_);
    grid->setContentsMargins(0, 0, 0, 0);
    grid->setSpacing(2);
    constexpr int perLine = 4;
    int count = 0;
    for (int axis = 0; axis < slice_.tensor.rank(); ++axis) {
        if (slice_.extent(axis) > 1) {
            grid->addWidget(makeControl(axis), count / perLine, count % perLine);
            ++count;
        }
    }
    grid->setColumnStretch(perLine, 1);
    layout_->addWidget(controls_);
    controls_->setVisible(isEnabled());
}

void SliceBar::changeEvent(QEvent* event) {
    if (event->type() == QEvent::EnabledChange && controls_ != nullptr) {
        controls_->setVisible(isEnabled());
    }
}

QWidget* SliceBar::makeControl(int axis) {
    auto* control = new QWidget;
    auto* row = new QHBoxLayout(control);
    row->setContentsMargins(0, 0, 0, 0);
    row->setSpacing(0);
    auto* button = new QToolButton;
    button->setAutoRaise(true);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setToolTip(
        QString("Axis %1 has %2 entries. Click to choose how it is shown.").arg(axis).arg(slice_.extent(axis)));
    auto* menu = new QMenu(button);
    button->setMenu(menu);
    row->addWidget(button);

    QString noun;
    for (const Role& role : allRoles) {
        const bool isChannels = role.axis == &TensorSlice::channelAxis;
        const bool isLine = roles_ == Roles::Line;
        if (isLine ? role.axis != &TensorSlice::rowAxis : roles_ == (isChannels ? Roles::Plane : Roles::ChannelsOnly)) {
            continue;
        }
        const int holder = roles_ == Roles::ChannelsOnly ? slice_.statisticsAxis() : slice_.*role.axis;
        noun = holder != axis ? noun : isLine ? "sorted" : role.noun;
        menu->addAction(
            isLine ? QString("Sort along axis %1").arg(axis) : QString("Show axis %1 as %2").arg(axis).arg(role.noun),
            this, [this, role, axis] {
                TensorSlice chosen = slice_;
                const bool isMatrix = chosen.channelAxis == TensorSlice::noAxis;
                chosen.assign(isMatrix && role.axis == &TensorSlice::channelAxis ? &TensorSlice::rowAxis : role.axis,
                              axis);
                emit sliceChosen(chosen);
            });
    }
    button->setText(noun.isEmpty() ? QString("axis %1 ").arg(axis) : QString("axis %1: %2 ").arg(axis).arg(noun));
    if (noun.isEmpty() && roles_ != Roles::ChannelsOnly) {
        auto* index = new QSpinBox;
        index->setObjectName(QString("axis%1").arg(axis));
        index->setAccessibleName(QString("Index along axis %1").arg(axis));
        index->setRange(0, int(std::min<std::int64_t>(slice_.extent(axis) - 1, INT_MAX)));
        index->setValue(int(slice_.index[axis]));
        connect(index, &QSpinBox::valueChanged, this, [this, axis](int value) {
            slice_.index[axis] = value;
            emit sliceChosen(slice_);
        });
        row->addWidget(index);
    }
    return control;
}

}  // namespace graphstep
