#include "executors/kernels/shapes.h"

#include "executors/kernels/support.h"

namespace graphstep::kernels {

Tensor reshape(const Tensor& data, const Shape& shape, ZeroExtent zero) {
    const auto refuse = [&](std::string_view reason) {
        fail(ErrorKind::InvalidValue, "cannot reshape {} to {}: {}", describe(data), describe(shape), reason);
    };
    Shape result = shape;
    std::int64_t* inferred = nullptr;
    for (std::int64_t axis = 0; axis < std::ssize(result); ++axis) {
        std::int64_t& extent = result[axis];
        if (extent == 0 && zero == ZeroExtent::CopiesInput) {
            if (axis >= data.rank()) {
                refuse(text("there is no axis {} for the 0 to copy", axis));
            }
            extent = data.dim(axis);
        } else if (extent == -1 && inferred == nullptr) {
            inferred = &extent;
            extent = 1;
        } else if (extent < 0) {
            refuse("only one extent may be negative, and it must be -1");
        }
    }
    const std::int64_t known = elementCount(result);
    if (inferred != nullptr) {
        if (known == 0 || data.size() % known != 0) {
            refuse(text("{} elements do not divide into parts of {}", data.size(), known));
        }
        *inferred = data.size() / known;
    } else if (known != data.size()) {
        refuse(text("it has {} elements, not {}", data.size(), known));
    }
    return data.reshaped(result);
}

Tensor flatten(const Tensor& data, std::int64_t axis) {
    requireInRange(axis, -data.rank(), data.rank(), "the axis");
    axis += axis < 0 ? data.rank() : 0;
    return data.reshaped({elementCount(subShape(data.shape(), 0, axis)), elementCount(subShape(data.shape(), axis))});
}

Tensor squeeze(const Tensor& data, const Shape& axes) {
    Shape shape = data.shape();
    for (const std::int64_t axis : axes) {
        if (data.dim(axis) != 1) {
            fail(ErrorKind::InvalidValue, "axis {} of {} must have extent 1 to be squeezed", axis, describe(data));
        }
        shape[normalizeAxis(axis, data.rank())] = -1;
    }
    std::erase(shape, -1);
    return data.reshaped(shape);
}

Tensor squeezeAll(const Tensor& data) {
    Shape shape = data.shape();
    std::erase(shape, 1);
    return data.reshaped(shape);
}

Tensor unsqueeze(const Tensor& data, const Shape& axes) {
    Shape shape(data.rank() + axes.size(), -1);
    for (const std::int64_t axis : normalizeAxes(axes, std::ssize(shape))) {
        shape[axis] = 1;
    }
    auto next = data.shape().begin();
    for (std::int64_t& extent : shape) {
        extent = extent == 1 ? 1 : *next++;
    }
    return data.reshaped(shape);
}

}  // namespace graphstep::kernels
