#include "executors/kernels/coded_layers.h"

#include <bit>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/hot/codes.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/q_format.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

using namespace qformat;

/// The input's extent over the output's, as a fraction.
std::pair<std::int64_t, std::int64_t> spacing(std::int64_t input, std::int64_t output, bool alignsCorners) {
    const std::int64_t less = alignsCorners && output > 1 ? 1 : 0;
    return {input - less, output - less};
}

Shape checkedResult(const Tensor& data, const ImageResizeOptions& options) {
    requireRank(data, 4, "the image");
    requireInRange(std::min(data.dim(1), data.dim(2)), 1, largestParameter, "the image's height and width");
    const Shape shape{data.dim(0), requireInRange(options.height, 1, 1 << 20, "the new height"),
                      requireInRange(options.width, 1, 1 << 20, "the new width"), data.dim(3)};
    requireAllocatable(DType::F64, shape);
    return shape;
}

/// The two inputs around an output, and how far it lies past the first.
template <typename T>
struct Neighbours {
    std::int64_t first;
    std::int64_t second;
    T share;
};

constexpr Raw fine = 1024;

template <typename T>
std::vector<Neighbours<T>> neighboursAlong(std::int64_t input, std::int64_t output, const ImageResizeOptions& options) {
    const auto [over, under] = spacing(input, output, options.alignsCorners);
    const auto inside = [&](std::int64_t at) { return std::clamp<std::int64_t>(at, 0, input - 1); };
    std::vector<Neighbours<T>> all;
    for (std::int64_t i = 0; i < output; ++i) {
        if constexpr (std::is_integral_v<T>) {
            const Raw step = (fine * over + under / 2) / under;
            const Raw at = i * step + (options.hasHalfPixelCentres ? step / 2 - fine / 2 : 0);
            all.push_back({inside(at / fine), inside((at + fine - 1) / fine), at - fine * inside(at / fine)});
        } else {
            const float step = float(over) / float(under);
            const float at = options.hasHalfPixelCentres ? (float(i) + 0.5F) * step - 0.5F : float(i) * step;
            const std::int64_t first = inside(std::int64_t(std::floor(at)));
            all.push_back({first, inside(std::int64_t(std::ceil(at))), at - float(first)});
        }
    }
    return all;
}

/// T is what it computes in, and `one` the share of a whole step.
template <typename T, typename Finish>
Tensor interpolate(const Tensor& data, const ImageResizeOptions& options, T one, Finish finish) {
    Tensor result = Tensor::uninitialized(dtypeOf<T>(), checkedResult(data, options));
    const Tensor wide = convert(data, dtypeOf<T>());
    const auto rows = neighboursAlong<T>(data.dim(1), options.height, options);
    const auto columns = neighboursAlong<T>(data.dim(2), options.width, options);
    const std::int64_t channels = data.dim(3);
    const std::int64_t lines = result.size() > 0 ? data.dim(0) * options.height : 0;
    parallelFor(lines, grainFor(options.width * channels), [&](std::int64_t begin, std::int64_t end) {
        T* to = result.mutableData<T>().data() + begin * options.width * channels;
        for (std::int64_t line = begin; line < end; ++line) {
            const Neighbours<T>& y = rows[line % options.height];
            const auto pixel = [&](std::int64_t row, std::int64_t column) {
                return wide.data<T>().data() +
                       ((line / options.height * data.dim(1) + row) * data.dim(2) + column) * channels;
            };
            for (const Neighbours<T>& x : columns) {
                const T* corners[] = {pixel(y.first, x.first), pixel(y.second, x.first), pixel(y.first, x.second),
                                      pixel(y.second, x.second)};
                for (std::int64_t c = 0; c < channels; ++c) {
                    *to++ = finish(corners[0][c] * (one - y.share) * (one - x.share) +
                                   corners[1][c] * y.share * (one - x.share) +
                                   corners[2][c] * (one - y.share) * x.share + corners[3][c] * y.share * x.share);
                }
            }
        }
    });
    return convert(result, data.dtype());
}

/// Gives the scale. `zero` and the codes start as 0.
float quantizeGroup(std::span<const float> values, std::span<std::int8_t> codes, std::int8_t& zero,
                    DynamicRange range) {
    float lowest = 0;
    float highest = 0;
    for (const float value : values) {
        lowest = smallerOf(lowest, value);
        highest = largerOf(highest, value);
    }
    if (!std::isfinite(lowest) || !std::isfinite(highest) || lowest == highest) {
        return lowest == highest ? 1 : std::numeric_limits<float>::quiet_NaN();
    }
    if (range == DynamicRange::Symmetric) {
        const float size = std::max(-lowest, highest);
        const float gain = 127 / size;
        std::ranges::transform(values, codes.begin(), [&](float value) {
            return std::int8_t(std::clamp<Raw>(roundedAway(value * gain), -127, 127));
        });
        return size / 127;
    }
    const double step = (double(highest) - lowest) / 255;
    // The zero point is measured from the end that is nearer to zero.
    const bool fromBelow = 128 - lowest / step < 127 + highest / step;
    zero = std::int8_t(saturated(roundedAway(fromBelow ? -128 - lowest / step : 127 - highest / step), 8));
    const float gain = 1 / float(step);
    std::ranges::transform(values, codes.begin(), [&](float value) {
        return std::int8_t(saturated(roundedAway(float(zero) + value * gain), 8));
    });
    return float(step);
}

Tensor rescaleToBytes(const Tensor& sums, const std::optional<Tensor>& bias, const std::vector<Multiplier>& multipliers,
                      const Coding& coding) {
    // The parameters are repeated over several rows, since vectors need long runs.
    const std::int64_t channels = sums.dim(-1);
    const std::int64_t run = ceilDivide(512, channels) * channels;
    std::vector<std::int32_t> offsets = bias ? toVector<std::int32_t>(*bias) : std::vector<std::int32_t>(channels);
    std::vector<std::int32_t> significands(run);
    std::vector<std::int32_t> exponents(run);
    offsets.resize(run);
    for (std::int64_t i = 0; i < run; ++i) {
        const Multiplier& multiplier = multipliers[i % std::ssize(multipliers)];
        offsets[i] = offsets[i % channels];
        significands[i] = std::int32_t(multiplier.significand);
        exponents[i] = multiplier.exponent;
    }
    Tensor result = Tensor::uninitialized(coding.type, sums.shape());
    parallelFor(sums.size(), run * grainFor(2 * run), [&](std::int64_t at, std::int64_t end) {
        for (; at < end; at += run) {
            hot::rescaleSums(&sums.data<std::int32_t>()[at], {offsets.data(), significands.data(), exponents.data()},
                             coding.range(), &result.mutableData<std::uint8_t>()[at], std::min(run, end - at));
        }
    });
    return result;
}

}  // namespace

Tensor rescaleSums(const Tensor& sums, const std::optional<Tensor>& bias, const std::vector<double>& factors,
                   SumRounding rounding, const Coding& result) {
    if (factors.size() != 1) {
        requireLength(factors.size(), sums.dim(-1), "the scales of the weights");
    }
    std::vector<Multiplier> multipliers;
    std::ranges::transform(factors, std::back_inserter(multipliers), Multiplier::of);
    if (rounding == SumRounding::Twice && sums.dtype() == DType::I32 && sums.size() > 0 && isByteInteger(result.type)) {
        return rescaleToBytes(sums, bias, multipliers, result);
    }
    const std::size_t stride = factors.size() == 1 ? 0 : 1;
    return mapRows({bias ? add(sums, *bias) : sums}, result, [&](std::span<Raw> row) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            row[i] = rounding == SumRounding::Twice    ? multipliers[i * stride](row[i])
                     : rounding == SumRounding::Narrow ? multipliers[i * stride].ofWide(row[i])
                                                       : roundedAway(double(row[i]) * factors[i * stride]);
        }
    });
}

Tensor reduceCoded(CodedReduction reduction, const Coded& x, const Shape& axes, bool keepDims, const Coding& result) {
    const Tensor sums = reduce(Reduction::Sum, x.centred(), axes, keepDims);
    Multiplier factor = Multiplier::of(double(x.scale) / result.scale);
    if (reduction == CodedReduction::Mean && x.codes.size() > 0) {
        // The division goes into the multiplier, which keeps as many of its bits as it can.
        const std::int64_t count = x.codes.size() / sums.size();
        const int shift = std::min({int(std::bit_width(std::uint64_t(count))) - 1, 32, 31 + factor.exponent});
        factor = {(factor.significand << shift) / count, factor.exponent - shift};
    }
    return mapCodes({sums}, result, factor);
}

Tensor averagePoolCoded(const Tensor& codes, const Window& window, const Coding& result) {
    const Tensor means = averagePool(convert(codes, DType::F64), window, PaddingInAverage::Excluded);
    // A mean that should be a half can miss it by a rounding error, and no other comes this near.
    const Tensor whole = unary(Unary::RoundHalfAway, scaled(means, 1 + 0x1p-48));
    return mapCodes({convert(whole, DType::I32), 1, result.zero}, result, std::identity());
}

Tensor resizeImageNearest(const Tensor& data, const ImageResizeOptions& options) {
    const Shape shape = checkedResult(data, options);
    Tensor result = data;
    for (const std::int64_t axis : {1, 2}) {
        const auto [over, under] = spacing(data.dim(axis), shape[axis], options.alignsCorners);
        Shape sources(shape[axis]);
        for (std::int64_t i = 0; i < shape[axis]; ++i) {
            const float at = (float(i) + (options.hasHalfPixelCentres ? 0.5F : 0)) * (float(over) / float(under));
            sources[i] = std::min(std::int64_t(options.alignsCorners ? std::round(at) : at), data.dim(axis) - 1);
        }
        result = pickAlong(result, axis, sources);
    }
    return result;
}

Tensor resizeImageBilinear(const Tensor& data, const ImageResizeOptions& options) {
    const DType type = data.dtype();
    if (type == DType::I8 || type == DType::I16) {
        return interpolate<Raw>(data, options, fine, [](Raw sum) { return shiftedRight(sum, 20); });
    }
    if (type != DType::U8) {
        requireFloat(data, "an image that is not quantised");
    }
    // Conversion to an integer truncates.
    return interpolate<float>(data, options, 1,
                              [half = type == DType::U8 ? 0.5F : -0.0F](float sum) { return sum + half; });
}

DynamicCodes quantizeDynamically(const Tensor& data, std::int64_t firstAxis, DynamicRange range) {
    requireFloat(data, "the data");
    const Tensor reals = convert(data, DType::F32);
    Shape groups = subShape(data.shape(), 0, normalizeAxis(firstAxis, data.rank()));
    groups.resize(data.rank(), 1);
    Tensor zeros = Tensor::zeros(DType::I8, groups);
    DynamicCodes result{{Tensor::zeros(DType::I8, data.shape()), zeros}, Tensor::zeros(DType::F32, groups)};
    const std::int64_t length = data.size() / std::max<std::int64_t>(result.scales.size(), 1);
    parallelFor(result.scales.size(), grainFor(length), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t group = begin; group < end; ++group) {
            result.scales.mutableData<float>()[group] =
                quantizeGroup(reals.data<float>().subspan(group * length, length),
                              result.codes.values.mutableData<std::int8_t>().subspan(group * length, length),
                              zeros.mutableData<std::int8_t>()[group], range);
        }
    });
    return result;
}

}  // namespace graphstep::kernels
