#include "executors/kernels/products.h"

#include "executors/kernels/elementwise.h"
#include "executors/kernels/hot/rows.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/quantize.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

double largestMagnitude(const Tensor& integers) {
    if (integers.dtype() == DType::I32) {
        return double(hot::largestMagnitude(integers.data<std::int32_t>().data(), integers.size()));
    }
    constexpr std::int64_t chunk = 1024;
    double buffer[chunk];
    double largest = 0;
    for (std::int64_t at = 0; at < integers.size(); at += chunk) {
        const std::int64_t count = std::min(chunk, integers.size() - at);
        convertElements(integers.dtype(), integers.bytes() + at * elementSize(integers.dtype()), DType::F64, buffer,
                        count);
        for (const double value : std::span(buffer, count)) {
            largest = std::max(largest, std::abs(value));
        }
    }
    return largest;
}

Tensor withRank(const Tensor& tensor, std::int64_t rank) {
    return tensor.reshaped(joined(Shape(std::max<std::int64_t>(0, rank - tensor.rank()), 1), tensor.shape()));
}

}  // namespace

Tensor Factor::centred() const {
    if (isFloat(values.dtype()) || values.dtype() == DType::I64) {
        return zeroPoint ? subtract(widen(values), widen(*zeroPoint)) : widen(values);
    }
    return withoutZeroPoint(values, zeroPoint);
}

Factor Factor::transposed(const Shape& permutation) const {
    return {transpose(values, permutation),
            zeroPoint ? std::optional(transpose(withRank(*zeroPoint, values.rank()), permutation)) : std::nullopt};
}

std::optional<ByteFactor> ByteFactor::of(const Factor& factor, std::int64_t axis) {
    const Tensor& values = factor.values;
    if (!isByteInteger(values.dtype()) || values.size() == 0 || values.rank() < 2) {
        return std::nullopt;
    }
    ByteFactor result{isSignedInteger(values.dtype()), {0}};
    if (factor.zeroPoint) {
        requireType(*factor.zeroPoint, values.dtype(), "the zero point");
        requireBroadcastsTo(*factor.zeroPoint, values.shape(), "the zero point");
        if (withRank(*factor.zeroPoint, values.rank()).dim(axis) != factor.zeroPoint->size()) {
            return std::nullopt;
        }
        result.zeros = toVector<std::int32_t>(*factor.zeroPoint);
    }
    result.zeros.resize(values.dim(axis), std::int32_t(result.zeros[0]));
    return result;
}

Tensor inWholeWords(const Tensor& bytes, std::int64_t depth) {
    Tensor rows = bytes.reshaped({bytes.size() / depth, depth});
    if (depth % 4 == 0) {
        return rows;
    }
    Tensor filled = Tensor::zeros(bytes.dtype(), {rows.dim(0), ceilDivide(depth, 4) * 4});
    for (std::int64_t row = 0, count = rows.dim(0), stride = filled.dim(1); row < count; ++row) {
        std::copy_n(bytes.bytes() + row * depth, depth, filled.mutableBytes() + row * stride);
    }
    return filled;
}

DType exactProductType(const Tensor& a, const Tensor& b, std::int64_t depth) {
    const double bound = largestMagnitude(a) * largestMagnitude(b) * double(depth);
    return bound < 0x1p24 ? DType::F32 : bound < 0x1p53 ? DType::F64 : DType::Unknown;
}

void forEachTile(std::int64_t items, hot::GemmSize size, const std::function<void(const Tile&)>& visit) {
    constexpr std::int64_t panelWidth = 64;
    constexpr std::int64_t wantedTiles = 16;
    constexpr std::int64_t leastWork = 1 << 19;  // In products. Waking a thread costs about as much.
    std::int64_t width = widestTile;
    std::int64_t down = ceilDivide(size.rows, 384);
    const auto isFew = [&] { return items * down * ceilDivide(size.columns, width) < wantedTiles; };
    while (isFew() && width > panelWidth) {
        width /= 2;
    }
    // Rows are cut last, since each share of them packs the right operand again.
    while (isFew() && size.rows / down >= 192) {
        down *= 2;
    }
    const std::int64_t height = ceilDivide(size.rows, down * 6) * 6;
    down = ceilDivide(size.rows, height);
    const std::int64_t across = ceilDivide(size.columns, width);
    const std::int64_t work =
        (std::min(height, size.rows) + 8) * std::min(width, size.columns + 16) * (size.depth + 16);
    parallelFor(items * down * across, leastWork / work, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t task = begin; task < end; ++task) {
            const std::int64_t row = task / across % down * height;
            const std::int64_t column = task % across * width;
            visit({task / (down * across),
                   {row, std::min(row + height, size.rows)},
                   {column, std::min(column + width, size.columns)}});
        }
    });
}

}  // namespace graphstep::kernels
