#include "executors/kernels/strided.h"

#include "executors/kernels/hot/copies.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

struct Level {
    std::int64_t extent;
    std::array<std::int64_t, 3> step;
};

// Innermost first, with neighbours merged wherever every operand runs straight on from one into the other.
std::vector<Level> mergedLevels(const Shape& shape, const std::vector<Shape>& strides) {
    std::vector<Level> levels;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        if (shape[axis] == 1) {
            continue;
        }
        Level level{shape[axis], {}};
        bool continues = !levels.empty();
        for (std::size_t k = 0; k < strides.size(); ++k) {
            level.step[k] = strides[k][axis];
            continues = continues && level.step[k] == levels.back().step[k] * levels.back().extent;
        }
        if (continues) {
            levels.back().extent *= level.extent;
        } else {
            levels.push_back(level);
        }
    }
    if (levels.empty()) {
        levels.push_back({1, {}});
    }
    return levels;
}

// Copies a view whose source runs along another level than the innermost, a square at a time. False for any other.
bool copyTransposed(const Tensor& data, std::int64_t offset, const std::vector<Level>& levels, Tensor& result) {
    constexpr std::int64_t shortest = 8;
    constexpr std::int64_t side = 64;
    const auto size = std::int64_t(elementSize(data.dtype()));
    const auto along =
        std::find_if(levels.begin() + 1, levels.end(), [](const Level& level) { return level.step[0] == 1; });
    const Level inner = levels[0];
    if (along == levels.end() || inner.step[0] <= 1 || std::min(inner.extent, along->extent) < shortest || size > 8) {
        return false;
    }
    const std::int64_t down = ceilDivide(inner.extent, side);
    const std::int64_t across = ceilDivide(along->extent, side);
    const std::int64_t squares = result.size() / inner.extent / along->extent * down * across;
    parallelFor(squares, grainFor(result.size() / squares), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t square = begin; square < end; ++square) {
            // The shorter side varies first, so that both ends of the copy move on steadily.
            const std::int64_t row = (down < across ? square % down : square / across % down) * side;
            const std::int64_t column = (down < across ? square / down % across : square % across) * side;
            std::int64_t from = offset + row * inner.step[0] + column;
            std::int64_t to = row;
            std::int64_t targetStride = 0;
            std::int64_t rest = square / (down * across);
            std::int64_t stride = inner.extent;
            for (auto level = levels.begin() + 1; level != levels.end(); stride *= level->extent, ++level) {
                if (level == along) {
                    targetStride = stride;
                    continue;
                }
                from += rest % level->extent * level->step[0];
                to += rest % level->extent * stride;
                rest /= level->extent;
            }
            hot::transpose(std::min(side, inner.extent - row), std::min(side, along->extent - column), int(size),
                           data.bytes() + from * size, inner.step[0],
                           result.mutableBytes() + (to + column * targetStride) * size, targetStride);
        }
    });
    return true;
}

}  // namespace

void forEachRun(const Shape& shape, const std::vector<Shape>& strides, const std::function<void(const Run&)>& visit) {
    const std::int64_t count = elementCount(shape);
    if (count == 0) {
        return;
    }
    const std::vector<Level> levels = mergedLevels(shape, strides);
    parallelFor(count, grainFor(1), [&](std::int64_t begin, std::int64_t end) {
        Run run{.position = begin, .length = 0, .offset = {}, .step = levels[0].step};
        Shape index(levels.size());
        const auto move = [&](std::size_t level, std::int64_t distance) {
            index[level] += distance;
            for (std::size_t k = 0; k < run.offset.size(); ++k) {
                run.offset[k] += distance * levels[level].step[k];
            }
        };
        for (std::int64_t level = 0, rest = begin; rest > 0; rest /= levels[level++].extent) {
            move(level, rest % levels[level].extent);
        }
        while (run.position < end) {
            run.length = std::min(levels[0].extent - index[0], end - run.position);
            visit(run);
            run.position += run.length;
            move(0, run.length);
            for (std::size_t level = 0; level + 1 < levels.size() && index[level] == levels[level].extent; ++level) {
                move(level, -index[level]);
                move(level + 1, 1);
            }
        }
    });
}

Shape broadcastStrides(const Shape& from, const Shape& to) {
    Shape strides(to.size(), 0);
    if (elementCount(from) == 0) {
        return strides;
    }
    std::int64_t stride = 1;
    for (std::size_t back = 1; back <= from.size(); ++back) {
        const std::int64_t extent = from[from.size() - back];
        strides[to.size() - back] = extent == 1 ? 0 : stride;
        stride *= extent;
    }
    return strides;
}

Tensor copyView(const Tensor& data, const Shape& shape, const Shape& strides, std::int64_t offset) {
    Tensor result = Tensor::uninitialized(data.dtype(), shape);
    if (result.size() == 0 || copyTransposed(data, offset, mergedLevels(shape, {strides}), result)) {
        return result;
    }
    withElementSize(data.dtype(), [&]<typename T>(T) {
        const T* source = data.data<T>().data();
        T* target = result.mutableData<T>().data();
        forEachRun(shape, {strides}, [&](const Run& run) {
            const T* from = source + offset + run.offset[0];
            T* to = target + run.position;
            const std::int64_t step = run.step[0];
            if (step == 1) {
                std::copy_n(from, run.length, to);
                return;
            }
            for (std::int64_t i = 0, length = run.length; i < length; ++i) {
                to[i] = from[i * step];
            }
        });
    });
    return result;
}

Tensor pickAlong(const Tensor& data, std::int64_t axis, std::span<const std::int64_t> positions, const Tensor* fill) {
    const AxisSplit split = splitAt(data.shape(), axis);
    const std::int64_t count = std::ssize(positions);
    Shape shape = data.shape();
    shape[normalizeAxis(axis, data.rank())] = count;
    Tensor result = Tensor::uninitialized(data.dtype(), shape);
    if (fill != nullptr) {
        requireSameType(data, *fill);
        requireSingleElement(*fill);
    }
    if (result.size() == 0) {
        return result;
    }
    withElementSize(data.dtype(), [&]<typename T>(T) {
        const T filler = fill != nullptr ? fill->data<T>()[0] : T{};
        const T* source = data.data<T>().data();
        T* target = result.mutableData<T>().data();
        parallelFor(split.outer * count, grainFor(split.inner), [&](std::int64_t begin, std::int64_t end) {
            const std::int64_t inner = split.inner;
            const T* block = source + begin / count * split.extent * inner;
            for (std::int64_t item = begin, i = begin % count; item < end; ++item) {
                const std::int64_t position = positions[i];
                if (position < 0) {
                    std::fill_n(target + item * inner, inner, filler);
                } else if (inner == 1) {
                    target[item] = block[position];
                } else {
                    std::copy_n(block + position * inner, inner, target + item * inner);
                }
                if (++i == count) {
                    i = 0;
                    block += split.extent * inner;
                }
            }
        });
    });
    return result;
}

}  // namespace graphstep::kernels
