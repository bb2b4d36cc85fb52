#include "executors/kernels/indexing.h"

#include <utility>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// The equal-sized slices of the flattened data that a gather reads or a scatter writes.
struct Selection {
    Shape slices;
    std::int64_t sliceSize = 1;
    Shape shape;  ///< Of what is gathered.
};

Shape indexValues(const Tensor& indices) {
    requireInteger(indices, "the indices");
    return toVector<std::int64_t>(indices);
}

std::int64_t resolve(std::int64_t index, const Tensor& data, std::int64_t axis, OutOfRange policy = OutOfRange::Fail) {
    const std::int64_t extent = data.shape()[axis];
    if (index >= -extent && index < extent) {
        return index < 0 ? index + extent : index;
    }
    if (policy == OutOfRange::Fail) {
        fail(ErrorKind::InvalidValue, "index {} is outside [{}, {}] for axis {} of {}", index, -extent, extent - 1,
             axis, describe(data));
    }
    return -1;
}

void requireSharedBatch(const Tensor& data, const Tensor& indices, std::int64_t batchDims) {
    if (subShape(data.shape(), 0, batchDims) != subShape(indices.shape(), 0, batchDims)) {
        fail(ErrorKind::InvalidValue, "data and indices must share their first {} dimensions; found {} and {}",
             batchDims, describe(data), describe(indices));
    }
}

Shape gatheredShape(const Tensor& data, const Tensor& indices, std::int64_t axis, std::int64_t batchDims) {
    return joined(joined(subShape(data.shape(), 0, axis), subShape(indices.shape(), batchDims)),
                  subShape(data.shape(), axis + 1));
}

Shape positionsAlong(const Tensor& data, const Tensor& indices, std::int64_t axis, OutOfRange policy) {
    Shape positions = indexValues(indices);
    for (std::int64_t& position : positions) {
        position = resolve(position, data, axis, policy);
    }
    return positions;
}

Selection selectAlong(const Tensor& data, const Tensor& indices, std::int64_t axis, const GatherOptions& options) {
    const AxisSplit split = splitAt(data.shape(), axis);
    const Shape positions = positionsAlong(data, indices, axis, options.outOfRange);
    Selection selection{{}, split.inner, gatheredShape(data, indices, axis, options.batchDims)};
    requireAllocatable(DType::I64, selection.shape);
    if (elementCount(selection.shape) == 0) {
        return selection;
    }
    const std::int64_t batches = elementCount(subShape(data.shape(), 0, options.batchDims));
    const std::int64_t count = indices.size() / batches;
    for (std::int64_t outer = 0; outer < split.outer; ++outer) {
        for (const std::int64_t position :
             std::span(positions).subspan(outer / (split.outer / batches) * count, count)) {
            selection.slices.push_back(position < 0 ? -1 : outer * split.extent + position);
        }
    }
    return selection;
}

Selection selectElements(const Tensor& data, const Tensor& indices, std::int64_t axis) {
    axis = normalizeAxis(axis, data.rank());
    requireRank(indices, data.rank(), "the indices");
    for (std::int64_t other = 0; other < data.rank(); ++other) {
        if (other != axis && indices.dim(other) > data.dim(other)) {
            fail(ErrorKind::InvalidValue, "indices must be no larger than the data on axis {}; found {} and {}", other,
                 describe(indices), describe(data));
        }
    }
    Selection selection{positionsAlong(data, indices, axis, OutOfRange::Fail), 1, indices.shape()};
    Shape strides = broadcastStrides(data.shape(), data.shape());
    const std::int64_t axisStride = std::exchange(strides[axis], 0);
    forEachRun(indices.shape(), {strides}, [&](const Run& run) {
        for (std::int64_t i = 0; i < run.length; ++i) {
            std::int64_t& slice = selection.slices[run.position + i];
            slice = slice * axisStride + run.offset[0] + i * run.step[0];
        }
    });
    return selection;
}

Selection selectNd(const Tensor& data, const Tensor& indices, std::int64_t batchDims) {
    requireRankAtLeast(indices, 1, "the indices");
    requireInRange(batchDims, 0, std::min(data.rank(), indices.rank() - 1), "the number of batch dimensions");
    requireSharedBatch(data, indices, batchDims);
    const std::int64_t depth =
        requireInRange(indices.dim(-1), 0, data.rank() - batchDims, "the last extent of indices");
    const Shape leading = subShape(indices.shape(), 0, indices.rank() - 1);
    const Shape trailing = subShape(data.shape(), batchDims + depth);
    requireAllocatable(DType::I64, leading);
    Selection selection{Shape(elementCount(leading)), elementCount(trailing), joined(leading, trailing)};
    const Shape values = indexValues(indices);
    const std::int64_t perBatch = elementCount(subShape(leading, batchDims));
    for (std::int64_t i = 0; i < std::ssize(selection.slices); ++i) {
        std::int64_t slice = i / perBatch;
        for (std::int64_t k = 0; k < depth; ++k) {
            slice = sumOf(productOf(slice, data.shape()[batchDims + k]),
                          resolve(values[i * depth + k], data, batchDims + k));
        }
        selection.slices[i] = slice;
    }
    return selection;
}

Tensor read(const Tensor& data, const Selection& selection) {
    if (elementCount(selection.shape) == 0) {
        return Tensor::zeros(data.dtype(), selection.shape);
    }
    const Tensor rows = data.reshaped({data.size() / selection.sliceSize, selection.sliceSize});
    return pickAlong(rows, 0, selection.slices).reshaped(selection.shape);
}

Tensor copyOf(const Tensor& data) {
    return Tensor::fromBytes(data.dtype(), data.shape(), {data.bytes(), std::size_t(data.byteSize())});
}

template <typename T>
T merged(ScatterMode mode, T old, T update) {
    switch (mode) {
        case ScatterMode::Add:
            return sumOf(old, update);
        case ScatterMode::Subtract:
            return T(Wrapping<T>(old) - Wrapping<T>(update));
        case ScatterMode::Multiply:
            return productOf(old, update);
        case ScatterMode::Max:
            return largerOf(old, update);
        default:
            return smallerOf(old, update);
    }
}

Tensor write(const Tensor& data, const Selection& selection, const Tensor& updates, ScatterMode mode) {
    requireSameType(data, updates);
    requireShape(updates, selection.shape, "the updates");
    if (updates.size() == 0) {
        return data;
    }
    if (mode == ScatterMode::Replace) {
        Tensor result = copyOf(data);
        const std::int64_t bytes = selection.sliceSize * std::int64_t(elementSize(data.dtype()));
        for (std::int64_t i = 0; i < std::ssize(selection.slices); ++i) {
            std::copy_n(updates.bytes() + i * bytes, bytes, result.mutableBytes() + selection.slices[i] * bytes);
        }
        return result;
    }
    Tensor result = copyOf(widen(data));
    const Tensor wideUpdates = widen(updates);
    withComputeType(data.dtype(), [&]<typename T>(T) {
        const std::span<T> values = result.mutableData<T>();
        const T* update = wideUpdates.data<T>().data();
        for (const std::int64_t slice : selection.slices) {
            for (T& value : values.subspan(slice * selection.sliceSize, selection.sliceSize)) {
                value = merged(mode, value, *update++);
            }
        }
    });
    return convert(result, data.dtype());
}

Shape truePositions(const Tensor& flags) {
    Shape positions;
    const std::span<const std::uint8_t> values = flags.data<std::uint8_t>();
    for (std::int64_t i = 0; i < flags.size(); ++i) {
        if (values[i] != 0) {
            positions.push_back(i);
        }
    }
    return positions;
}

}  // namespace

Tensor gather(const Tensor& data, const Tensor& indices, const GatherOptions& options) {
    const std::int64_t axis = normalizeAxis(options.axis, data.rank());
    if (options.batchDims == 0) {
        return pickAlong(data, axis, positionsAlong(data, indices, axis, options.outOfRange))
            .reshaped(gatheredShape(data, indices, axis, 0));
    }
    requireInRange(options.batchDims, 0, std::min(axis, indices.rank()), "the number of batch dimensions");
    requireSharedBatch(data, indices, options.batchDims);
    return read(data, selectAlong(data, indices, axis, options));
}

Tensor gatherElements(const Tensor& data, const Tensor& indices, std::int64_t axis) {
    return read(data, selectElements(data, indices, axis));
}

Tensor gatherNd(const Tensor& data, const Tensor& indices, std::int64_t batchDims) {
    return read(data, selectNd(data, indices, batchDims));
}

Tensor scatter(const Tensor& data, const Tensor& indices, const Tensor& updates, std::int64_t axis, ScatterMode mode) {
    axis = normalizeAxis(axis, data.rank());
    requireShape(updates, gatheredShape(data, indices, axis, 0), "the updates");
    return write(data, selectAlong(data, indices, axis, {}), updates, mode);
}

Tensor scatterElements(const Tensor& data, const Tensor& indices, const Tensor& updates, std::int64_t axis,
                       ScatterMode mode) {
    return write(data, selectElements(data, indices, axis), updates, mode);
}

Tensor scatterNd(const Tensor& data, const Tensor& indices, const Tensor& updates, ScatterMode mode) {
    return write(data, selectNd(data, indices, 0), updates, mode);
}

Tensor oneHot(const Tensor& indices, const Tensor& off, const Tensor& on, const OneHotOptions& options) {
    const std::int64_t depth = requireInRange(options.depth, 1, largestParameter, "the depth");
    requireSingleElement(off);
    requireSingleElement(on);
    requireAllocatable(DType::I64, {std::max<std::int64_t>(1, indices.size()), depth});
    Shape values = indexValues(indices);
    for (std::int64_t& value : values) {
        value += value < 0 && options.negativeFromEnd ? depth : 0;
    }
    const Tensor classes = alongAxis(Tensor::vector(axisRange(0, depth)), options.axis, indices.rank() + 1);
    const Tensor chosen = unsqueeze(Tensor::of(indices.shape(), values), {options.axis});
    return select(compare(Comparison::Equal, chosen, classes), on.reshaped({}), off.reshaped({}));
}

Tensor nonZero(const Tensor& data) {
    const Shape found = truePositions(compare(Comparison::NotEqual, data, Tensor::zeros(data.dtype(), {})));
    Tensor result = Tensor::uninitialized(DType::I64, {data.rank(), std::ssize(found)});
    const std::span<std::int64_t> out = result.mutableData<std::int64_t>();
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (std::int64_t axis = data.rank(), rest = found[i]; axis-- > 0; rest /= data.shape()[axis]) {
            out[axis * found.size() + i] = rest % data.shape()[axis];
        }
    }
    return result;
}

Tensor compress(const Tensor& data, const Tensor& keep, std::int64_t axis) {
    requireType(keep, DType::Bool, "the condition");
    requireRank(keep, 1, "the condition");
    return gather(data, Tensor::vector(truePositions(keep)), {.axis = axis});
}

}  // namespace graphstep::kernels
