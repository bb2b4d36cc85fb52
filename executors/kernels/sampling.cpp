#include "executors/kernels/sampling.h"

#include <limits>

#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

// The weighted elements of one channel that make up one sample, built up an axis at a time.
class Stencil {
public:
    struct Tap {
        std::int64_t at;
        double weight;
    };

    void reset(double weight = 1) { taps_.assign(1, {0, weight}); }

    // `resolve` maps a whole position to one in [0, extent), or to a negative number to leave it out.
    template <typename F>
    void addAxis(double position, std::int64_t extent, Interpolation interpolation, F resolve) {
        previous_.swap(taps_);
        taps_.clear();
        if (std::isnan(position)) {
            taps_.push_back({0, notANumber});
            return;
        }
        position = std::clamp(position, -0x1p40, 0x1p40);
        const bool nearest = interpolation == Interpolation::Nearest;
        const bool cubic = interpolation == Interpolation::Cubic;
        const double first = nearest ? std::nearbyint(position) : std::floor(position) - (cubic ? 1 : 0);
        for (int k = 0; k < (nearest ? 1 : cubic ? 4 : 2); ++k) {
            const double distance = std::abs(first + k - position);
            const double weight = nearest ? 1 : cubic ? cubicWeight(distance, -0.75) : 1 - distance;
            const std::int64_t source = resolve(first + k);
            for (std::size_t i = 0; source >= 0 && i < previous_.size(); ++i) {
                taps_.push_back({previous_[i].at * extent + source, previous_[i].weight * weight});
            }
        }
    }

    void addLinearAxis(double position, std::int64_t extent) {
        addAxis(position, extent, Interpolation::Linear,
                [&](double at) { return at < double(extent) ? std::int64_t(at) : -1; });
    }

    [[nodiscard]] double sum(const double* channel) const {
        double total = 0;
        for (const Tap& tap : taps_) {
            total += tap.weight * channel[tap.at];
        }
        return total;
    }

    [[nodiscard]] double largestTerm(const double* channel) const {
        double largest = taps_.empty() ? 0 : -std::numeric_limits<double>::infinity();
        for (const Tap& tap : taps_) {
            largest = largerOf(largest, tap.weight * channel[tap.at]);
        }
        return largest;
    }

private:
    std::vector<Tap> taps_;
    std::vector<Tap> previous_;
};

// The data in double precision, channel by channel.
struct Image {
    explicit Image(const Tensor& data)
        : values(convert(data, DType::F64)),
          channels(data.dim(1)),
          extents(subShape(data.shape(), 2)),
          area(elementCount(extents)) {
        requireInRange(std::ssize(extents), 1, 6, "the number of spatial axes");
        if (area == 0) {
            fail(ErrorKind::InvalidValue, "the image must not be empty; found {}", describe(data));
        }
    }

    [[nodiscard]] const double* channel(std::int64_t item, std::int64_t index) const {
        return reinterpret_cast<const double*>(values.bytes()) + (item * channels + index) * area;
    }

    Tensor values;
    std::int64_t channels;
    Shape extents;
    std::int64_t area;
};

double broughtInside(double position, double extent, const GridSampleOptions& options) {
    if (options.outside == Outside::Reflection) {
        const double low = options.alignCorners ? 0 : -0.5;
        const double length = options.alignCorners ? extent - 1 : extent;
        position = length > 0 ? low + std::abs(std::remainder(position - low, 2 * length)) : 0;
    }
    return options.outside == Outside::Zeros ? position : std::clamp(position, 0.0, extent - 1);
}

// Checks the operands, then calls fill(image, item, box, result) for each box.
template <typename F>
Tensor forEachBox(const Tensor& data, const Tensor& boxes, const Shape& images, const RoiOptions& options, F fill) {
    requireFloat(data, "the data");
    requireRank(data, 4, "the data");
    requireShape(boxes, {std::ssize(images), 4}, "the boxes");
    const Image image(data);
    Tensor result = Tensor::zeros(DType::F64, {std::ssize(images), data.dim(1),
                                               requireInRange(options.height, 1, largestParameter, "the output height"),
                                               requireInRange(options.width, 1, largestParameter, "the output width")});
    std::vector<double> corners = toVector<double>(boxes);
    for (double& corner : corners) {
        corner = float(corner * options.spatialScale);
        if (!(std::abs(corner) < 0x1p24)) {
            fail(ErrorKind::InvalidValue, "a scaled box coordinate must be within 2^24 of zero; found {}", corner);
        }
    }
    parallelFor(result.size() > 0 ? std::ssize(images) : 0, 1, [&](std::int64_t box, std::int64_t) {
        fill(image, requireInRange(images[box], 0, data.dim(0) - 1, "a box's batch index"), &corners[4 * box],
             &result.mutableData<double>()[box * (result.size() / result.dim(0))]);
    });
    return convert(result, data.dtype());
}

// The bins of a box along one axis.
struct Bins {
    Bins(double from, double to, std::int64_t count, const RoiOptions& options)
        : start(from - (options.halfPixel ? 0.5 : 0)),
          size((options.halfPixel ? to - from : std::max(to - from, 1.0)) / double(count)),
          samples(requireInRange(options.samples > 0 ? options.samples : std::int64_t(std::max(0.0, std::ceil(size))),
                                 0, 4096, "the number of samples along a bin")) {}

    void addSample(Stencil& stencil, std::int64_t bin, std::int64_t sample, std::int64_t extent) const {
        const double at = start + size * (double(bin) + (double(sample) + 0.5) / double(samples));
        const bool inside = at >= -1 && at <= double(extent);
        stencil.addAxis(std::clamp(at, 0.0, double(extent - 1)), extent, Interpolation::Linear,
                        [&](double whole) { return inside ? std::min(std::int64_t(whole), extent - 1) : -1; });
    }

    double start;
    double size;
    std::int64_t samples;
};

}  // namespace

Tensor gridSample(const Tensor& data, const Tensor& grid, const GridSampleOptions& options) {
    requireFloat(grid, "the grid");
    requireRank(grid, data.rank(), "the grid");
    const Image image(data);
    const std::int64_t rank = std::ssize(image.extents);
    const Shape output = subShape(grid.shape(), 1, rank + 1);
    requireShape(grid, joined(joined({data.dim(0)}, output), {rank}), "the grid");
    const std::int64_t points = elementCount(output);
    const std::vector<double> coordinates = toVector<double>(grid);
    Tensor result = Tensor::uninitialized(DType::F64, joined(subShape(data.shape(), 0, 2), output));
    double* out = result.mutableData<double>().data();
    parallelFor(grid.size() / rank, grainFor(8 * image.channels), [&](std::int64_t begin, std::int64_t end) {
        Stencil stencil;
        for (std::int64_t point = begin; point < end; ++point) {
            stencil.reset();
            for (std::int64_t axis = 0; axis < rank; ++axis) {
                const auto extent = double(image.extents[axis]);
                const double unit = coordinates[point * rank + rank - 1 - axis] + 1;
                double at = options.alignCorners ? unit / 2 * (extent - 1) : (unit * extent - 1) / 2;
                at = grid.dtype() == DType::F64 ? at : float(at);
                at = options.interpolation == Interpolation::Cubic ? at : broughtInside(at, extent, options);
                stencil.addAxis(at, image.extents[axis], options.interpolation, [&](double whole) {
                    whole = broughtInside(whole, extent, options);
                    return whole < extent ? std::int64_t(whole) : -1;
                });
            }
            const std::int64_t item = point / points;
            for (std::int64_t c = 0; c < image.channels; ++c) {
                out[(item * image.channels + c) * points + point % points] = stencil.sum(image.channel(item, c));
            }
        }
    });
    return convert(result, data.dtype());
}

Tensor roiAlign(const Tensor& data, const Tensor& boxes, const Shape& images, const RoiOptions& options) {
    return forEachBox(
        data, boxes, images, options, [&](const Image& image, std::int64_t item, const double* box, double* out) {
            const Bins rows(box[1], box[3], options.height, options);
            const Bins columns(box[0], box[2], options.width, options);
            const std::int64_t bins = options.height * options.width;
            const std::int64_t samples = rows.samples * columns.samples;
            Stencil stencil;
            for (std::int64_t bin = 0; bin < bins; ++bin) {
                throwIfCancelled();
                for (std::int64_t sample = 0; sample < samples; ++sample) {
                    stencil.reset(options.maximum ? 1 : 1 / double(samples));
                    rows.addSample(stencil, bin / options.width, sample / columns.samples, image.extents[0]);
                    columns.addSample(stencil, bin % options.width, sample % columns.samples, image.extents[1]);
                    for (std::int64_t c = 0; c < image.channels; ++c) {
                        double& value = out[c * bins + bin];
                        if (options.maximum) {
                            const double term = stencil.largestTerm(image.channel(item, c));
                            value = sample == 0 ? term : largerOf(value, term);
                        } else {
                            value += stencil.sum(image.channel(item, c));
                        }
                    }
                }
            }
        });
}

Tensor roiMaxPool(const Tensor& data, const Tensor& boxes, const Shape& images, const RoiOptions& options) {
    const auto covered = [](double from, double to, std::int64_t bin, std::int64_t bins, std::int64_t extent) {
        const std::int64_t first = std::llround(from);
        const std::int64_t length = std::max<std::int64_t>(std::llround(to) - first + 1, 1);
        return Interval{std::clamp<std::int64_t>(first + bin * length / bins, 0, extent),
                        std::clamp<std::int64_t>(first + ceilDivide((bin + 1) * length, bins), 0, extent)};
    };
    return forEachBox(
        data, boxes, images, options, [&](const Image& image, std::int64_t item, const double* box, double* out) {
            const std::int64_t bins = options.height * options.width;
            for (std::int64_t i = 0; i < image.channels * bins; ++i) {
                const Interval rows =
                    covered(box[1], box[3], i % bins / options.width, options.height, image.extents[0]);
                const Interval columns = covered(box[0], box[2], i % options.width, options.width, image.extents[1]);
                const double* channel = image.channel(item, i / bins);
                for (std::int64_t y = rows.begin; y < rows.end; ++y) {
                    for (std::int64_t x = columns.begin; x < columns.end; ++x) {
                        const double value = channel[y * image.extents[1] + x];
                        out[i] = y == rows.begin && x == columns.begin ? value : largerOf(out[i], value);
                    }
                }
            }
        });
}

Tensor convolveDeformed(const Tensor& data, const Tensor& weights, const Tensor* bias, const Tensor& offsets,
                        const Tensor* mask, std::int64_t offsetGroups, const ConvolutionOptions& options) {
    requireFloat(data, "the data");
    requireRank(weights, data.rank(), "the weights");
    const Image image(data);
    const std::int64_t rank = std::ssize(image.extents);
    Window window = options.window;
    window.kernel = subShape(weights.shape(), 2);
    const WindowAxes axes = resolveWindow(window, image.extents);
    const Shape output = extentsOf(axes, &WindowAxis::output);
    const std::int64_t taps = elementCount(window.kernel);
    const std::int64_t windows = elementCount(output);
    const std::int64_t members = exactQuotient(image.channels, offsetGroups, "the number of offset groups");
    const std::int64_t planes = checkedMultiply(offsetGroups, taps);
    requireShape(offsets, joined({data.dim(0), checkedMultiply(planes, rank)}, output), "the offsets");
    if (mask != nullptr) {
        requireShape(*mask, joined({data.dim(0), planes}, output), "the mask");
    }
    const std::vector<double> shifts = toVector<double>(offsets);
    const std::vector<double> factors = mask != nullptr ? toVector<double>(*mask) : std::vector<double>();

    // With each tap's samples as a channel of their own, what is left is a pointwise convolution.
    Tensor columns = Tensor::uninitialized(DType::F64, {data.dim(0), checkedMultiply(image.channels, taps), windows});
    double* out = columns.mutableData<double>().data();
    parallelFor(offsets.size() / rank / windows, 1, [&](std::int64_t plane, std::int64_t) {
        const Shape tap = unravel(plane % taps, window.kernel);
        const std::int64_t firstChannel = plane / taps * members;
        Shape position(rank);
        Stencil stencil;
        for (std::int64_t i = 0; i < windows; ++i, advance(position, output)) {
            stencil.reset(factors.empty() ? 1 : factors[plane * windows + i]);
            for (std::int64_t axis = 0; axis < rank; ++axis) {
                const double shift = shifts[(plane * rank + axis) * windows + i];
                stencil.addLinearAxis(double(axes[axis].source(position[axis], tap[axis])) + shift,
                                      image.extents[axis]);
            }
            for (std::int64_t c = firstChannel; c < firstChannel + members; ++c) {
                out[(c * taps + plane % taps) * windows + i] = stencil.sum(image.channel(0, c));
            }
        }
    });
    const Tensor flat = weights.reshaped({weights.dim(0), checkedMultiply(weights.dim(1), taps), 1});
    return convolve(convert(columns, data.dtype()), flat, bias, {.groups = options.groups})
        .reshaped(joined({data.dim(0), weights.dim(0)}, output));
}

}  // namespace graphstep::kernels
