#pragma once

#include <QWidget>

#include "viewers/tensor/tensor_slice.h"

class QBoxLayout;

namespace graphstep {

/// A slice written as an index, with a control for each axis: an index to stand at, or the direction it runs in.
class SliceBar : public QWidget {
    Q_OBJECT

public:
    /// With Line, the slice's rows alone run, and are sorted.
    enum class Roles { Plane, PlaneAndChannels, ChannelsOnly, Line };

    explicit SliceBar(QWidget* parent = nullptr);

    void setSlice(const TensorSlice& slice, Roles roles);

signals:
    void sliceChosen(const graphstep::TensorSlice& slice);

protected:
    /// While it is disabled it keeps its room, and shows nothing.
    void changeEvent(QEvent* event) override;

private:
    [[nodiscard]] QWidget* makeControl(int axis);

    TensorSlice slice_;
    Roles roles_ = Roles::Plane;
    QBoxLayout* layout_;
    QWidget* controls_ = nullptr;
};

}  // namespace graphstep
