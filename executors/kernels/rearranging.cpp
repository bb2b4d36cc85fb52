#include "executors/kernels/rearranging.h"

#include <cstring>
#include <numeric>

#include "executors/kernels/movement.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {

Tensor subscripted(const Tensor& data, const std::vector<Subscript>& items) {
    using enum Subscript::Kind;
    std::vector<SliceRange> ranges;
    Shape kept;  // For each axis of the result, the data's axis, or -1 for a new one.
    std::int64_t axis = 0;
    for (auto item = items.begin(); item != items.end(); ++item) {
        if (item->kind == Ellipsis) {
            const auto later =
                std::count_if(item + 1, items.end(), [](const Subscript& next) { return next.kind != NewAxis; });
            while (axis < data.rank() - later) {
                kept.push_back(axis++);
            }
        } else if (item->kind == NewAxis) {
            kept.push_back(-1);
        } else if (item->kind == Index) {
            const std::int64_t extent = data.dim(axis);
            const std::int64_t given =
                requireInRange(item->begin.value_or(0), -extent, extent - 1, "the index of a shrunk axis");
            const std::int64_t index = given < 0 ? given + extent : given;
            ranges.push_back({axis++, index, index + 1});
        } else {
            const bool isForward = item->step > 0;
            ranges.push_back({axis, item->begin.value_or(isForward ? 0 : -1),
                              item->end.value_or(isForward ? data.dim(axis) : -data.dim(axis) - 1), item->step});
            kept.push_back(axis++);
        }
    }
    const Tensor result = slice(data, ranges);
    Shape shape = joined(kept, axisRange(axis, data.rank()));
    for (std::int64_t& entry : shape) {
        entry = entry < 0 ? 1 : result.dim(entry);
    }
    return result.reshaped(shape);
}

Tensor spaceToBatch(const Tensor& data, const Shape& blocks) {
    requireLength(blocks.size(), data.rank(), "the block shape");
    Tensor result = data;
    for (std::int64_t axis = data.rank() - 1; axis > 0; --axis) {
        Shape shape = result.shape();
        shape[axis] = exactQuotient(shape[axis], blocks[axis], "a padded extent");
        Shape parted = shape;
        parted.insert(parted.begin() + axis + 1, blocks[axis]);
        shape[0] = checkedMultiply(shape[0], blocks[axis]);
        result = moveAxis(result.reshaped(parted), axis + 1, 0).reshaped(shape);
    }
    return result;
}

Tensor batchToSpace(const Tensor& data, const Shape& blocks) {
    requireLength(blocks.size(), data.rank(), "the block shape");
    Tensor result = data;
    for (std::int64_t axis = 1; axis < data.rank(); ++axis) {
        Shape shape = result.shape();
        shape[0] = exactQuotient(shape[0], blocks[axis], "the batch");
        const Tensor moved = moveAxis(result.reshaped(joined({blocks[axis]}, shape)), 0, axis + 1);
        shape[axis] = checkedMultiply(shape[axis], blocks[axis]);
        result = moved.reshaped(shape);
    }
    return result;
}

Tensor withBlock(const Tensor& data, const Tensor& update, const Shape& starts) {
    requireSameType(data, update);
    requireRank(update, data.rank(), "the update");
    requireLength(starts.size(), data.rank(), "the start");
    const Shape strides = stridesOf(data.shape());
    std::int64_t corner = 0;
    for (std::int64_t axis = 0; axis < data.rank(); ++axis) {
        requireInRange(update.dim(axis), 0, data.dim(axis), "an extent of the update");
        corner += std::clamp<std::int64_t>(starts[axis], 0, data.dim(axis) - update.dim(axis)) * strides[axis];
    }
    if (data.rank() == 0 || update.size() == 0) {
        return data.rank() == 0 ? update : data;
    }
    Tensor result = Tensor::fromBytes(data.dtype(), data.shape(), {data.bytes(), std::size_t(data.byteSize())});
    const std::size_t width = elementSize(data.dtype());
    const Shape rows = subShape(update.shape(), 0, data.rank() - 1);
    Shape row(rows.size());
    const std::byte* source = update.bytes();
    do {
        const std::int64_t at = std::inner_product(row.begin(), row.end(), strides.begin(), corner);
        std::memcpy(result.mutableBytes() + at * width, source, update.dim(-1) * width);
        source += update.dim(-1) * width;
    } while (advance(row, rows));
    return result;
}

}  // namespace graphstep::kernels
