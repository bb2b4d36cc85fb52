#include "executors/kernels/resize.h"

#include "executors/kernels/elementwise.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

struct Tap {
    std::int64_t source;
    double weight;
};

// One axis of a resize.
class AxisMap {
public:
    AxisMap(const ResizeAxis& axis, std::int64_t input, const ResizeOptions& options)
        : axis_(axis),
          options_(options),
          input_(double(input)),
          scale_(axis.scale.value_or(double(axis.extent) / input_)) {
        if (!(scale_ > 0) || std::isinf(scale_)) {
            fail(ErrorKind::InvalidValue, "the scale for axis {} must be positive and finite; found {}", axis.axis,
                 scale_);
        }
    }

    [[nodiscard]] bool isIdentity() const {
        return scale_ == 1 && double(axis_.extent) == input_ && options_.mapping != CoordinateMapping::Region;
    }

    [[nodiscard]] bool isOutside(std::int64_t output) const {
        const double at = position(output);
        return options_.mapping == CoordinateMapping::Region && !(at >= 0 && at <= input_ - 1);
    }

    [[nodiscard]] std::int64_t nearest(std::int64_t output) const {
        const double at = position(output);
        switch (options_.rounding) {
            case NearestRounding::HalfDown:
                return clamped(std::ceil(at - 0.5));
            case NearestRounding::HalfUp:
                return clamped(std::floor(at + 0.5));
            case NearestRounding::Floor:
                return clamped(std::floor(at));
            case NearestRounding::Ceil:
                return clamped(std::ceil(at));
            default:
                return clamped(scale_ < 1 ? std::ceil(at) : std::floor(at));
        }
    }

    void appendTaps(std::int64_t output, std::vector<Tap>& taps) const {
        const bool cubic = options_.interpolation == Interpolation::Cubic;
        const double squeeze = options_.antialias ? std::clamp(scale_, 0.25 / input_, 1.0) : 1;
        const double reach = (cubic ? 2 : 1) / squeeze;
        const double at = isOutside(output) ? 0 : std::clamp(position(output), -input_ - 1, 2 * input_ + 1);
        const std::size_t first = taps.size();
        double total = 0;
        for (auto source = std::int64_t(std::floor(at - reach)) + 1; double(source) < at + reach; ++source) {
            const double distance = std::abs(double(source) - at) * squeeze;
            const double weight = cubic ? cubicWeight(distance, options_.cubicCoefficient) : 1 - distance;
            const std::int64_t inside = clamped(double(source));
            // A tap of no weight is left out so that it cannot turn an infinity into NaN.
            if (weight != 0 && (inside == source || !options_.excludeOutside)) {
                taps.push_back({inside, weight});
                total += weight;
            }
        }
        for (Tap& tap : std::span(taps).subspan(first)) {
            tap.weight /= total;
        }
    }

private:
    [[nodiscard]] std::int64_t clamped(double at) const { return at > 0 ? std::int64_t(std::min(at, input_ - 1)) : 0; }

    [[nodiscard]] double unscaled(double at) const {
        if (!axis_.scale) {
            return at * input_ / double(axis_.extent);
        }
        // Scales come as float32, so 3 / 0.6 is to count as 5 although in double precision it falls just short.
        return input_ < 0x1p20 ? float(at / scale_) : at / scale_;
    }

    [[nodiscard]] double position(std::int64_t output) const {
        const auto x = double(output);
        const auto extent = double(axis_.extent);
        const double exact = axis_.scale ? scale_ * input_ : extent;
        const double corner = (options_.fractionalExtent ? exact : extent) - 1;
        switch (options_.mapping) {
            case CoordinateMapping::HalfPixel:
                return unscaled(x + 0.5) - 0.5;
            case CoordinateMapping::HalfPixelSymmetric:
                return input_ / 2 * (1 - extent / exact) + unscaled(x + 0.5) - 0.5;
            case CoordinateMapping::HalfPixelOrFirst:
                return extent > 1 ? unscaled(x + 0.5) - 0.5 : 0;
            case CoordinateMapping::HalfPixelUnshifted:
                return unscaled(x + 0.5);
            case CoordinateMapping::Asymmetric:
                return unscaled(x);
            case CoordinateMapping::AlignCorners:
                return corner > 0 ? x * (input_ - 1) / corner : 0;
            default:
                return (axis_.regionBegin + (axis_.regionEnd - axis_.regionBegin) * (corner > 0 ? x / corner : 0.5)) *
                       (input_ - 1);
        }
    }

    const ResizeAxis& axis_;
    const ResizeOptions& options_;
    double input_;
    double scale_;
};

Tensor interpolateAxis(const Tensor& data, const ResizeAxis& axis, const AxisMap& map) {
    std::vector<Tap> taps;
    std::vector<std::size_t> starts{0};
    for (std::int64_t output = 0; output < axis.extent; ++output) {
        map.appendTaps(output, taps);
        starts.push_back(taps.size());
    }
    const AxisSplit split = splitAt(data.shape(), axis.axis);
    Shape shape = data.shape();
    shape[normalizeAxis(axis.axis, data.rank())] = axis.extent;
    Tensor result = Tensor::zeros(data.dtype(), shape);
    withRealType(data.dtype(), [&]<typename T>(T) {
        const T* in = data.data<T>().data();
        T* out = result.mutableData<T>().data();
        parallelFor(split.outer, grainFor(axis.extent * split.inner), [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t outer = begin; outer < end; ++outer) {
                for (std::int64_t output = 0; output < axis.extent; ++output) {
                    T* target = out + (outer * axis.extent + output) * split.inner;
                    for (std::size_t k = starts[output]; k < starts[output + 1]; ++k) {
                        const T* source = in + (outer * split.extent + taps[k].source) * split.inner;
                        const auto weight = T(taps[k].weight);
                        for (std::int64_t i = 0; i < split.inner; ++i) {
                            target[i] += weight * source[i];
                        }
                    }
                }
            }
        });
    });
    return result;
}

template <typename F>
Tensor pickEach(const Tensor& data, const ResizeAxis& axis, F sourceOf, const Tensor* fill = nullptr) {
    Shape sources = axisRange(0, axis.extent);
    std::transform(sources.begin(), sources.end(), sources.begin(), sourceOf);
    return pickAlong(data, axis.axis, sources, fill);
}

}  // namespace

double cubicWeight(double distance, double coefficient) {
    const double d = std::abs(distance);
    if (d <= 1) {
        return d == 1 ? 0 : ((coefficient + 2) * d - (coefficient + 3)) * d * d + 1;
    }
    return d < 2 ? coefficient * (((d - 5) * d + 8) * d - 4) : 0;
}

Tensor resize(const Tensor& data, const ResizeOptions& options) {
    Shape shape = data.shape();
    Shape named;
    for (const ResizeAxis& axis : options.axes) {
        named.push_back(axis.axis);
        shape[normalizeAxis(axis.axis, data.rank())] = requireInRange(axis.extent, 0, 1 << 28, "an output extent");
    }
    requireLength(normalizeAxes(named, data.rank()).size(), std::ssize(named), "the axes");
    requireAllocatable(data.dtype(), shape);
    if (elementCount(shape) == 0) {
        return Tensor::zeros(data.dtype(), shape);
    }
    if (data.size() == 0) {
        fail(ErrorKind::InvalidValue, "cannot resize the empty {} to {}", describe(data), describe(shape));
    }
    const bool nearest = options.interpolation == Interpolation::Nearest;
    Tensor result = nearest ? data : convert(data, realType(data.dtype()));
    for (auto axis = options.axes.rbegin(); axis != options.axes.rend(); ++axis) {
        const AxisMap map(*axis, data.dim(axis->axis), options);
        if (!map.isIdentity()) {
            result = nearest ? pickEach(result, *axis, [&](std::int64_t i) { return map.nearest(i); })
                             : interpolateAxis(result, *axis, map);
        }
    }
    if (options.mapping == CoordinateMapping::Region) {
        const Tensor fill = scalarLike(result, options.outsideValue);
        for (const ResizeAxis& axis : options.axes) {
            const AxisMap map(axis, data.dim(axis.axis), options);
            result = pickEach(result, axis, [&](std::int64_t i) { return map.isOutside(i) ? -1 : i; }, &fill);
        }
    }
    if (!nearest && isInteger(data.dtype())) {
        result = clamp(unary(Unary::RoundHalfEven, result), double(lowestInteger(data.dtype())),
                       double(highestInteger(data.dtype())));
    }
    return convert(result, data.dtype());
}

}  // namespace graphstep::kernels
