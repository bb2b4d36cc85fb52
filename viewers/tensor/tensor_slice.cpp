#include "viewers/tensor/tensor_slice.h"

#include <utility>

namespace graphstep {
namespace {

/// Innermost first.
std::vector<int> longAxes(const Tensor& tensor) {
    std::vector<int> axes;
    for (int axis = int(tensor.rank()) - 1; axis >= 0; --axis) {
        if (tensor.shape()[axis] > 1) {
            axes.push_back(axis);
        }
    }
    return axes;
}

bool looksChannelsLast(const Shape& shape) {
    constexpr std::int64_t mostColours = 4;
    return shape.size() == 4 && shape[2] != shape[3] && shape[1] > mostColours &&
           (shape[1] == shape[2] || (shape[3] <= mostColours && shape[2] > mostColours));
}

}  // namespace

TensorSlice TensorSlice::of(Tensor tensor, std::optional<std::int64_t> channels) {
    if (!channels && looksChannelsLast(tensor.shape())) {
        channels = 3;
    }
    std::vector<int> axes = longAxes(tensor);
    // In a sequence, which has one axis besides its batch and channels, the channels are part of the plane.
    if (channels && tensor.rank() > 3 && axes.size() > 2 && std::erase(axes, *channels) > 0) {
        axes.insert(axes.begin() + 2, int(*channels));
    }
    TensorSlice slice{.index = Shape(tensor.rank(), 0)};
    if (axes.size() == 1) {
        slice.rowAxis = axes[0];
    } else if (axes.size() > 1) {
        slice.columnAxis = axes[0];
        slice.rowAxis = axes[1];
        slice.channelAxis = axes.size() > 2 ? axes[2] : noAxis;
    }
    slice.tensor = std::move(tensor);
    return slice;
}

TensorSlice TensorSlice::asPicture() const {
    const auto holdsColours = [this](int axis) { return extent(axis) == 3 || extent(axis) == 4; };
    if (holdsColours(channelAxis)) {
        return *this;
    }
    TensorSlice picture = of(tensor);
    picture.index = index;
    if (picture.channelAxis == noAxis || holdsColours(picture.channelAxis)) {
        return picture;
    }
    if (holdsColours(picture.columnAxis)) {
        std::swap(picture.channelAxis, picture.columnAxis);
        std::swap(picture.columnAxis, picture.rowAxis);
    } else {
        picture.channelAxis = noAxis;
    }
    return picture;
}

std::int64_t TensorSlice::stride(int axis) const {
    return axis == noAxis ? 0 : elementCount(std::span(tensor.shape()).subspan(axis + 1));
}

std::int64_t TensorSlice::flat(std::int64_t row, std::int64_t column) const {
    std::int64_t position = 0;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        position = position * extent(axis) + (axis == rowAxis ? row : axis == columnAxis ? column : index[axis]);
    }
    return position;
}

std::int64_t TensorSlice::coordinate(std::int64_t flat, int axis) const {
    return axis == noAxis ? 0 : flat / stride(axis) % extent(axis);
}

void TensorSlice::assign(int TensorSlice::* role, int axis) {
    for (int* other : {&rowAxis, &columnAxis, &channelAxis}) {
        if (*other == axis) {
            *other = this->*role;
        }
    }
    this->*role = axis;
}

}  // namespace graphstep
