#pragma once

#include <QWidget>

#include "viewers/tensor/tensor_slice.h"

class QBoxLayout;

namespace graphstep {

/// A slice written as an index, with a control for each axis: an index to stand at, or the direction it runs in.
class SliceBar : public QWidget {
    Q_OBJECT

public:
    enum class Roles { Plane, PlaneAndChannels, ChannelsOnly };

    explicit SliceBar(QWidget* parent = nullptr);

    void setSlice(const TensorSlice& slice, Roles roles);

signals:
    void sliceChosen(const graphstep::TensorSlice& slice);

private:
    [[nodiscard]] QWidget* makeControl(int axis);

    TensorSlice slice_;
    Roles roles_ = Roles::Plane;
    QBoxLayout* layout_;
    QWidget* controls_ = nullptr;
};

}  // namespace graphstep
