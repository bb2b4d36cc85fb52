#include "executors/kernels/movement.h"

#include <limits>

#include "executors/kernels/shapes.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// An empty tensor may have extents whose product overflows, and nothing is read from it anyway.
Shape readingStrides(const Tensor& data) {
    return broadcastStrides(data.shape(), data.shape());
}

// Where a padded position reads from; -1 for the constant.
std::int64_t paddedSource(std::int64_t position, std::int64_t extent, PadMode mode) {
    const auto wrapped = [&](std::int64_t period) { return position - floorDivide(position, period) * period; };
    switch (mode) {
        case PadMode::Constant:
            return position >= 0 && position < extent ? position : -1;
        case PadMode::Edge:
            return std::clamp<std::int64_t>(position, 0, extent - 1);
        case PadMode::Reflect:
            return extent == 1 ? 0 : std::min(wrapped(2 * extent - 2), 2 * extent - 2 - wrapped(2 * extent - 2));
        case PadMode::Symmetric:
            return std::min(wrapped(2 * extent), 2 * extent - 1 - wrapped(2 * extent));
        default:
            return wrapped(extent);
    }
}

}  // namespace

Tensor transpose(const Tensor& data, const Shape& permutation) {
    requireLength(permutation.size(), data.rank(), "the permutation");
    const Shape source = readingStrides(data);
    Shape shape;
    Shape strides;
    Shape moved;
    for (const std::int64_t axis : normalizeAxes(permutation, data.rank())) {
        shape.push_back(data.dim(axis));
        strides.push_back(source[axis]);
        if (shape.back() != 1) {
            moved.push_back(axis);
        }
    }
    return std::is_sorted(moved.begin(), moved.end()) ? data.reshaped(shape) : copyView(data, shape, strides);
}

Tensor moveAxis(const Tensor& data, std::int64_t from, std::int64_t to) {
    Shape permutation = axisRange(0, data.rank());
    from = normalizeAxis(from, data.rank());
    permutation.erase(permutation.begin() + from);
    permutation.insert(permutation.begin() + normalizeAxis(to, data.rank()), from);
    return transpose(data, permutation);
}

Tensor slice(const Tensor& data, const std::vector<SliceRange>& ranges) {
    Shape axes;
    for (const SliceRange& range : ranges) {
        axes.push_back(range.axis);
    }
    axes = normalizeAxes(axes, data.rank());
    Shape shape = data.shape();
    Shape strides = readingStrides(data);
    std::int64_t offset = 0;
    bool reverses = false;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        const std::int64_t axis = axes[i];
        const std::int64_t extent = shape[axis];
        if (ranges[i].step == 0) {
            fail(ErrorKind::InvalidValue, "the step for axis {} must not be 0", axis);
        }
        const std::int64_t longest = std::max<std::int64_t>(extent, 1);
        const std::int64_t step = std::clamp(ranges[i].step, -longest, longest);
        const auto bound = [&](std::int64_t value) {
            const std::int64_t shift = step < 0 ? -1 : 0;
            return std::clamp(value < 0 ? value + extent : value, shift, extent + shift);
        };
        const std::int64_t begin = bound(ranges[i].begin);
        const std::int64_t distance = step > 0 ? bound(ranges[i].end) - begin : begin - bound(ranges[i].end);
        shape[axis] = std::max<std::int64_t>(0, ceilDivide(distance, std::abs(step)));
        offset += begin * strides[axis];
        strides[axis] *= step;
        reverses = reverses || step < 0;
    }
    return shape == data.shape() && !reverses ? data : copyView(data, shape, strides, offset);
}

Tensor sliceAt(const Tensor& data, std::int64_t axis, std::int64_t position) {
    requireInRange(position, 0, data.dim(axis) - 1, "the position");
    return squeeze(slice(data, {{axis, position, position + 1}}), {axis});
}

Tensor reverse(const Tensor& data, const Shape& axes) {
    std::vector<SliceRange> ranges;
    for (const std::int64_t axis : axes) {
        ranges.push_back({axis, -1, std::numeric_limits<std::int64_t>::min(), -1});
    }
    return slice(data, ranges);
}

Tensor broadcastTo(const Tensor& data, const Shape& shape) {
    requireBroadcastsTo(data, shape, "the data");
    return elementCount(shape) == data.size() ? data.reshaped(shape)
                                              : copyView(data, shape, broadcastStrides(data.shape(), shape));
}

Tensor tile(const Tensor& data, const Shape& repeats) {
    requireLength(repeats.size(), data.rank(), "the repeats");
    const Shape source = readingStrides(data);
    Shape shape;
    Shape view;
    Shape strides;
    for (std::int64_t axis = 0; axis < data.rank(); ++axis) {
        requireInRange(repeats[axis], 0, std::numeric_limits<std::int64_t>::max(), "a repeat count");
        shape.push_back(checkedMultiply(repeats[axis], data.dim(axis)));
        view.insert(view.end(), {repeats[axis], data.dim(axis)});
        strides.insert(strides.end(), {0, source[axis]});
    }
    return copyView(data, view, strides).reshaped(shape);
}

Tensor concat(const std::vector<Tensor>& parts, std::int64_t axis) {
    if (parts.empty()) {
        fail(ErrorKind::InvalidValue, "there must be at least one tensor to join; found none");
    }
    // Exporters join empty placeholders of any shape to real data, and runtimes let them.
    const auto filled = std::find_if(parts.begin(), parts.end(), [](const Tensor& part) { return part.size() > 0; });
    const Tensor& model = filled != parts.end() ? *filled : parts.front();
    axis = normalizeAxis(axis, model.rank());
    Shape shape = model.shape();
    std::int64_t total = 0;
    for (const Tensor& part : parts) {
        requireSameType(model, part);
        shape[axis] = part.rank() == model.rank() ? part.dim(axis) : 0;
        const bool placeholder = part.size() == 0 && shape[axis] == 0;
        if (part.shape() != shape && !placeholder) {
            fail(ErrorKind::InvalidValue, "tensors joined along axis {} must agree on every other; found {} and {}",
                 axis, describe(model), describe(part));
        }
        total = checkedAdd(total, shape[axis]);
    }
    shape[axis] = total;
    Tensor result = Tensor::uninitialized(model.dtype(), shape);
    if (result.size() == 0) {
        return result;
    }
    const std::int64_t outer = splitAt(shape, axis).outer;
    const std::int64_t rowBytes = result.byteSize() / outer;
    parallelFor(outer, grainFor(rowBytes / 4), [&](std::int64_t begin, std::int64_t end) {
        std::byte* column = result.mutableBytes();
        for (const Tensor& part : parts) {
            const std::int64_t bytes = part.byteSize() / outer;
            for (std::int64_t row = begin; row < end; ++row) {
                std::copy_n(part.bytes() + row * bytes, bytes, column + row * rowBytes);
            }
            column += bytes;
        }
    });
    return result;
}

Tensor stack(const std::vector<Tensor>& parts, std::int64_t axis) {
    std::vector<Tensor> raised;
    for (const Tensor& part : parts) {
        requireShape(part, parts.front().shape(), "each stacked tensor");
        raised.push_back(unsqueeze(part, {axis}));
    }
    return concat(raised, axis);
}

std::vector<Tensor> split(const Tensor& data, std::int64_t axis, const Shape& extents) {
    std::int64_t total = 0;
    for (const std::int64_t extent : extents) {
        total = checkedAdd(total, requireInRange(extent, 0, data.dim(axis), "the extent of a part"));
    }
    if (total != data.dim(axis)) {
        fail(ErrorKind::InvalidValue, "the parts must add up to {}, the extent of axis {} of {}; found {}",
             data.dim(axis), axis, describe(data), describe(extents));
    }
    std::vector<Tensor> parts;
    std::int64_t begin = 0;
    for (const std::int64_t extent : extents) {
        parts.push_back(slice(data, {{axis, begin, begin + extent}}));
        begin += extent;
    }
    return parts;
}

std::vector<Tensor> splitEvenly(const Tensor& data, std::int64_t axis, std::int64_t count) {
    const std::int64_t extent = exactQuotient(data.dim(axis), count, "the number of parts");
    return split(data, axis, Shape(requireInRange(count, 1, 1 << 24, "the number of parts"), extent));
}

Tensor pad(const Tensor& data, const PadOptions& options) {
    requireLength(options.before.size(), data.rank(), "the pads before");
    requireLength(options.after.size(), data.rank(), "the pads after");
    Shape shape;
    std::vector<SliceRange> crops;
    for (std::int64_t axis = 0; axis < data.rank(); ++axis) {
        const std::int64_t extent = data.dim(axis);
        const std::int64_t before = requireInRange(options.before[axis], -largestParameter, largestParameter, "a pad");
        const std::int64_t after = requireInRange(options.after[axis], -largestParameter, largestParameter, "a pad");
        shape.push_back(checkedAdd(extent, checkedAdd(before, after)));
        if (shape.back() < 0) {
            fail(ErrorKind::InvalidValue, "pads {} and {} remove more than the {} elements of axis {}", before, after,
                 extent, axis);
        }
        crops.push_back(
            {axis, std::max<std::int64_t>(0, -before), std::clamp<std::int64_t>(extent + after, 0, extent)});
    }
    requireAllocatable(data.dtype(), shape);
    if (elementCount(shape) == 0) {
        return Tensor::zeros(data.dtype(), shape);
    }
    Tensor result = slice(data, crops);
    for (std::int64_t axis = data.rank(); axis-- > 0;) {
        const std::int64_t extent = result.dim(axis);
        if (extent == shape[axis]) {
            continue;
        }
        if (extent == 0 && options.mode != PadMode::Constant) {
            fail(ErrorKind::InvalidValue, "axis {} is empty, so it can only be padded with a constant", axis);
        }
        Tensor sources = Tensor::uninitialized(DType::I64, {shape[axis]});
        std::int64_t position = -std::max<std::int64_t>(0, options.before[axis]);
        for (std::int64_t& source : sources.mutableData<std::int64_t>()) {
            source = paddedSource(position++, extent, options.mode);
        }
        result = pickAlong(result, axis, sources.data<std::int64_t>(), options.value);
    }
    return result;
}

Tensor depthToSpace(const Tensor& data, std::int64_t block, BlockOrder order) {
    requireRankAtLeast(data, 3, "the data");
    const std::int64_t spatial = data.rank() - 2;
    const Shape blocks(spatial, requireInRange(block, 1, largestParameter, "the block size"));
    const std::int64_t channels = exactQuotient(data.dim(1), elementCount(blocks), "the number of elements in a block");
    const bool blocksFirst = order == BlockOrder::BlocksFirst;
    const Shape depth = blocksFirst ? joined(blocks, {channels}) : joined({channels}, blocks);
    Shape permutation{0, blocksFirst ? spatial + 1 : 1};
    Shape shape{data.dim(0), channels};
    for (std::int64_t i = 0; i < spatial; ++i) {
        permutation.insert(permutation.end(), {spatial + 2 + i, (blocksFirst ? 1 : 2) + i});
        shape.push_back(checkedMultiply(data.dim(2 + i), block));
    }
    const Shape view = joined(joined({data.dim(0)}, depth), subShape(data.shape(), 2));
    return transpose(data.reshaped(view), permutation).reshaped(shape);
}

Tensor spaceToDepth(const Tensor& data, std::int64_t block, BlockOrder order) {
    requireRankAtLeast(data, 3, "the data");
    Shape view = subShape(data.shape(), 0, 2);
    Shape shape = view;
    Shape within;
    Shape across;
    for (std::int64_t axis = 2; axis < data.rank(); ++axis) {
        shape.push_back(exactQuotient(data.dim(axis), block, "the block size"));
        shape[1] = checkedMultiply(shape[1], block);
        across.push_back(std::ssize(view));
        within.push_back(std::ssize(view) + 1);
        view.insert(view.end(), {shape.back(), block});
    }
    const Shape depth = order == BlockOrder::BlocksFirst ? joined(within, {1}) : joined({1}, within);
    return transpose(data.reshaped(view), joined(joined({0}, depth), across)).reshaped(shape);
}

Tensor keepTriangle(const Tensor& data, Triangle triangle, std::int64_t diagonal) {
    requireRankAtLeast(data, 2, "the data");
    if (data.size() == 0) {
        return data;
    }
    const std::int64_t rows = data.dim(-2);
    const std::int64_t columns = data.dim(-1);
    const auto size = std::int64_t(elementSize(data.dtype()));
    const bool upper = triangle == Triangle::Upper;
    diagonal = std::clamp(diagonal, -rows, columns);
    Tensor result = Tensor::zeros(data.dtype(), data.shape());
    for (std::int64_t row = 0; row < data.size() / columns; ++row) {
        const std::int64_t edge = std::clamp<std::int64_t>(row % rows + diagonal + (upper ? 0 : 1), 0, columns);
        const std::int64_t first = (row * columns + (upper ? edge : 0)) * size;
        std::copy_n(data.bytes() + first, (upper ? columns - edge : edge) * size, result.mutableBytes() + first);
    }
    return result;
}

Tensor reverseSequences(const Tensor& data, const Shape& lengths, std::int64_t batchAxis, std::int64_t timeAxis) {
    const Shape axes = normalizeAxes({batchAxis, timeAxis}, data.rank());
    requireLength(lengths.size(), data.dim(batchAxis), "the sequence lengths");
    if (data.size() == 0) {
        return data;
    }
    std::vector<Tensor> items = splitEvenly(data, axes[0], std::ssize(lengths));
    for (std::size_t item = 0; item < items.size(); ++item) {
        Shape order = axisRange(0, data.dim(timeAxis));
        const std::int64_t length = requireInRange(lengths[item], 0, std::ssize(order), "a sequence length");
        std::reverse(order.begin(), order.begin() + length);
        items[item] = pickAlong(items[item], axes[1], order);
    }
    return concat(items, axes[0]);
}

}  // namespace graphstep::kernels
