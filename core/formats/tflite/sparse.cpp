#include "core/formats/tflite/sparse.h"

#include <cstring>
#include <numeric>

#include "core/base/limits.h"

namespace graphstep::tfliteformat {
namespace {

using Integers = std::vector<std::int64_t>;

/// One traversed dimension: an axis counted in blocks, or an axis within a block.
struct Level {
    std::int64_t extent = 0;
    std::int64_t stride = 0;  ///< In the dense tensor.
    bool isCompressed = false;
    Integers segments;  ///< For each position of the level before, where its indices begin.
    Integers indices;
};

Integers indexVector(const Record& dimension, int slot, std::string_view file) {
    const Record::Pointer table = dimension.child({slot + 1, "sparse indices"});
    const std::int64_t type = table ? byteOf(dimension, {slot, "sparse index type"}) : 0;
    const Field values{0, "values"};
    Integers all;
    if (type == 1 || type == 2) {
        all = table->integers(values, type == 1 ? 4 : 2);
    } else if (type == 3) {
        const std::string_view bytes = table->bytes(values).view(file);
        all.assign(bytes.begin(), bytes.end());
    } else {
        fail(ErrorKind::InvalidFile, "a compressed dimension lacks its indices");
    }
    // Only the widest are signed.
    for (std::int64_t& index : all) {
        index &= type == 1 ? -1 : type == 2 ? 0xffff : 0xff;
    }
    return all;
}

std::vector<Level> levelsOf(const Record& sparsity, std::string_view file, const Shape& shape) {
    const Integers order = sparsity.integers({0, "traversal_order"}, 4);
    const Integers blocked = sparsity.integers({1, "block_map"}, 4);
    const std::vector<Record::Pointer> dimensions = sparsity.children({2, "dim_metadata"});
    Integers all(shape.size() + blocked.size());
    std::iota(all.begin(), all.end(), 0);
    if (std::ssize(all) > 2 * limits::rank || dimensions.size() != all.size() ||
        !std::ranges::is_permutation(order, all)) {
        fail(ErrorKind::InvalidFile, "its sparse form must traverse and describe each of {} dimensions once",
             all.size());
    }
    Shape extents = shape;
    Shape strides = stridesOf(shape);
    for (const std::int64_t axis : blocked) {
        const auto level = std::ranges::find(order, std::ssize(extents)) - order.begin();
        const std::int64_t block = intOf(*dimensions[level], {1, "dense_size"});
        if (axis < 0 || axis >= std::ssize(shape) || block <= 0 || extents[axis] < block ||
            extents[axis] % block != 0) {
            fail(ErrorKind::InvalidFile, "blocks of {} do not divide axis {} of {}", block, axis, describe(shape));
        }
        extents.push_back(block);
        strides.push_back(strides[axis]);
        extents[axis] /= block;
        strides[axis] *= block;
    }
    std::vector<Level> levels;
    for (std::size_t i = 0; i < order.size(); ++i) {
        Level& level = levels.emplace_back(Level{extents[order[i]], strides[order[i]]});
        level.isCompressed = byteOf(*dimensions[i], {0, "format"}) != 0;
        if (level.isCompressed) {
            level.segments = indexVector(*dimensions[i], 2, file);
            level.indices = indexVector(*dimensions[i], 4, file);
        }
    }
    return levels;
}

/// How many elements are stored. It checks all that placesOf() relies on.
std::int64_t storedCount(const std::vector<Level>& levels) {
    std::int64_t count = 1;
    for (const Level& level : levels) {
        if (!level.isCompressed) {
            count = elementCount(Shape{count, level.extent});
            continue;
        }
        const auto isInside = [&](std::int64_t index) { return index >= 0 && index < level.extent; };
        if (std::ssize(level.segments) - 1 != count || level.segments.front() != 0 ||
            !std::ranges::is_sorted(level.segments) || level.segments.back() != std::ssize(level.indices) ||
            !std::ranges::all_of(level.indices, isInside)) {
            fail(ErrorKind::InvalidFile, "its sparse indices do not describe {} rows of {} elements", count,
                 level.extent);
        }
        count = level.segments.back();
    }
    return count;
}

/// For each stored element, its position in the dense tensor.
Integers placesOf(const std::vector<Level>& levels) {
    Integers places{0};
    for (const Level& level : levels) {
        Integers next;
        for (std::size_t row = 0; row < places.size(); ++row) {
            const std::int64_t end = level.isCompressed ? level.segments[row + 1] : level.extent;
            for (std::int64_t i = level.isCompressed ? level.segments[row] : 0; i < end; ++i) {
                next.push_back(places[row] + (level.isCompressed ? level.indices[i] : i) * level.stride);
            }
        }
        places = std::move(next);
    }
    return places;
}

}  // namespace

Weight::Pointer densified(const Record& sparsity, std::string_view file, const Shape& shape, std::int64_t capacity,
                          const std::function<Weight::Pointer(std::int64_t)>& stored) {
    std::vector<Level> levels = levelsOf(sparsity, file, shape);
    const std::int64_t count = storedCount(levels);
    if (count > capacity) {
        fail(ErrorKind::InvalidFile, "its sparse indices name {} elements, and its buffer holds {}", count, capacity);
    }
    const Weight::Pointer values = stored(count);
    return Weight::computed(values->dtype(), shape, [levels = std::move(levels), values, shape] {
        const Tensor source = values->load();
        Tensor dense = Tensor::zeros(source.dtype(), shape);
        const std::size_t width = elementSize(source.dtype());
        const Integers places = source.size() > 0 ? placesOf(levels) : Integers();
        for (std::size_t i = 0; i < places.size(); ++i) {
            std::memcpy(dense.mutableBytes() + places[i] * width, source.bytes() + i * width, width);
        }
        return dense;
    });
}

}  // namespace graphstep::tfliteformat
