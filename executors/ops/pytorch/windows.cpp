// Convolution, pooling and resampling. PyTorch's also take an image without a batch axis.
#include <algorithm>
#include <cmath>

#include "executors/kernels/convolution.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/formula.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/sampling.h"
#include "executors/kernels/searching.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

/// The first argument with a batch axis, and the way back.
struct Images {
    Images(const Call& call, std::int64_t spatialAxes)
        : axes(spatialAxes),
          isSingle(call.self().rank() == spatialAxes + 1),
          data(isSingle ? unsqueeze(call.self(), {0}) : call.self()) {
        requireRank(data, axes + 2, "the batch of images");
    }
    /// For an operator whose name says how many axes it has, as "max_pool2d" does.
    explicit Images(const Call& call) : Images(call, pytorchformat::spatialAxesOf(call.op().node().op)) {}

    [[nodiscard]] Tensor restored(const Tensor& result) const { return isSingle ? squeeze(result, {0}) : result; }

    std::int64_t axes;
    bool isSingle;
    Tensor data;
};

/// One entry stands for all axes.
Shape perAxis(const Call& call, std::string_view name, std::int64_t axes) {
    const Shape given = call.integers(name);
    return given.size() == 1 ? Shape(axes, given[0]) : given;
}

Window windowOf(const Call& call, std::int64_t axes) {
    Window window{.kernel = perAxis(call, "kernel_size", axes),
                  .strides = perAxis(call, "stride", axes),
                  .dilations = perAxis(call, "dilation", axes),
                  .partial = call.flag("ceil_mode") ? PartialWindow::KeepIfInside : PartialWindow::Drop};
    if (call.op().node().op.ends_with(".padding")) {
        window.autoPad =
            call.op().choice<AutoPad>("padding", {{"valid", AutoPad::Valid}, {"same", AutoPad::SameUpper}});
    } else {
        window.padsBegin = window.padsEnd = perAxis(call, "padding", axes);
    }
    window.strides = window.strides.empty() ? window.kernel : window.strides;
    return window;
}

Values convolution(const Call& call) {
    const Tensor weights = call.tensor("weight");
    requireRankAtLeast(weights, 3, "the weight");
    const Images images(call, weights.rank() - 2);
    const std::optional<Tensor> bias = call.optionalTensor("bias");
    const Window window = windowOf(call, images.axes);
    const std::int64_t groups = call.integer("groups", 1);
    if (call.flag("transposed", call.op().node().op.starts_with("conv_transpose"))) {
        return {images.restored(convolveTransposed(images.data, weights, orNull(bias),
                                                   {window, groups, perAxis(call, "output_padding", images.axes)}))};
    }
    return {images.restored(convolve(images.data, weights, orNull(bias), {window, groups}))};
}

Values maxPooling(const Call& call) {
    const Images images(call);
    const Window window = windowOf(call, images.axes);
    Values results{images.restored(maxPool(images.data, window))};
    if (call.op().wantsOutput(1)) {
        const Tensor plane = Tensor::scalar(elementCount(subShape(images.data.shape(), 2)));
        results.emplace_back(images.restored(binary(Binary::Modulo, maxPoolIndices(images.data, window), plane)));
    }
    return results;
}

Values averagePooling(const Call& call) {
    const Images images(call);
    const Window window = windowOf(call, images.axes);
    // PyTorch truncates an average of integers, and our kernel rounds it.
    const Tensor x = convert(images.data, realType(images.data.dtype()));
    const bool countsPads = call.flag("count_include_pad", true);
    const Tensor result =
        call.has("divisor_override")
            ? divide(sumPool(x, window), scalarLike(x, call.real("divisor_override")))
            : averagePool(x, window, countsPads ? PaddingInAverage::Included : PaddingInAverage::Excluded);
    return {images.restored(convert(result, images.data.dtype()))};
}

Values adaptiveAveraging(const Call& call) {
    const Images images(call);
    const Shape extents = perAxis(call, "output_size", images.axes);
    return {images.restored(extents == Shape(images.axes, 1)
                                ? reduce(Reduction::Mean, images.data, axisRange(2, images.axes + 2), true)
                                : adaptiveAveragePool(images.data, extents))};
}

Values adaptiveMaxima(const Call& call) {
    const Images images(call);
    const Shape extents = perAxis(call, "output_size", images.axes);
    return {images.restored(adaptiveMaxPool(images.data, extents)),
            images.restored(adaptiveMaxPoolIndices(images.data, extents))};
}

std::vector<ResizeAxis> resizedAxes(const Call& call, const Images& images) {
    const Shape extents = call.integers("output_size");
    const std::vector<double> factors = call.reals("scale_factors");
    requireLength(extents.empty() ? factors.size() : extents.size(), images.axes, "the sizes or the scale factors");
    std::vector<ResizeAxis> axes;
    for (std::int64_t i = 0; i < images.axes; ++i) {
        constexpr std::string_view scaleNames[] = {"scales_d", "scales_h", "scales_w"};
        const double scale =
            extents.empty() ? factors[i] : call.real(images.axes == 1 ? "scales" : scaleNames[3 - images.axes + i], 0);
        const std::int64_t extent =
            extents.empty() ? toExtent(double(images.data.dim(i + 2)) * scale, "a scaled extent") : extents[i];
        axes.push_back({i + 2, extent, scale > 0 ? std::optional(scale) : std::nullopt});
    }
    return axes;
}

/// PyTorch finds the source in single precision, which at times picks another element than exact arithmetic does.
template <bool IsCentred>
Values resizeToNearest(const Call& call) {
    const Images images(call);
    Tensor x = images.data;
    for (const ResizeAxis& axis : resizedAxes(call, images)) {
        const auto extent = double(x.dim(axis.axis));
        const bool ignoresScale = !axis.scale || (!IsCentred && images.axes == 2 &&
                                                  (double(axis.extent) == extent || double(axis.extent) == 2 * extent));
        const float step = ignoresScale ? float(extent) / float(axis.extent) : float(1 / *axis.scale);
        const Tensor sources = applyFormula(positionsIn({axis.extent}), [&](double position) {
            return std::min<double>(std::floor(float((position + (IsCentred ? 0.5 : 0)) * step)), extent - 1);
        });
        x = gather(x, sources, {.axis = axis.axis});
    }
    return {images.restored(x)};
}

template <Interpolation Kind>
Values resizeSmoothly(const Call& call) {
    const Images images(call);
    const bool alignsCorners = call.flag("align_corners");
    const bool antialias = call.op().node().op.find("_aa") != std::string::npos;
    if (antialias && alignsCorners) {
        fail(ErrorKind::Unsupported, "antialiasing with align_corners is not supported");
    }
    ResizeOptions options{.axes = resizedAxes(call, images),
                          .interpolation = Kind,
                          .mapping = alignsCorners ? CoordinateMapping::AlignCorners : CoordinateMapping::HalfPixel,
                          .cubicCoefficient = antialias ? -0.5 : -0.75,
                          .antialias = antialias,
                          .excludeOutside = antialias};
    if (Kind == Interpolation::Linear || antialias) {
        std::erase_if(options.axes, [&](const ResizeAxis& axis) { return axis.extent == images.data.dim(axis.axis); });
    }
    return {images.restored(resize(images.data, options))};
}

Values sampleGrid(const Call& call) {
    constexpr Interpolation interpolations[] = {Interpolation::Linear, Interpolation::Nearest, Interpolation::Cubic};
    constexpr Outside outsides[] = {Outside::Zeros, Outside::Border, Outside::Reflection};
    const auto mode = [&](std::string_view name) { return requireInRange(call.integer(name), 0, 2, name); };
    return {gridSample(
        call.self(), call.tensor("grid"),
        {interpolations[mode("interpolation_mode")], outsides[mode("padding_mode")], call.flag("align_corners")})};
}

Values imageToColumns(const Call& call) {
    const Images images(call, 2);
    const WindowAxes axes = resolveWindow(windowOf(call, 2), subShape(images.data.shape(), 2));
    Tensor x = pad(images.data, {.before = joined({0, 0}, extentsOf(axes, &WindowAxis::padBegin)),
                                 .after = joined({0, 0}, extentsOf(axes, &WindowAxis::padEnd))});
    for (const std::int64_t i : {1, 0}) {
        const WindowAxis& axis = axes[i];
        const Tensor taps = multiply(positionsIn({axis.kernel, 1}), Tensor::scalar(axis.dilation));
        x = gather(x, add(taps, multiply(positionsIn({axis.output}), Tensor::scalar(axis.stride))), {.axis = i + 2});
    }
    // From [N, C, taps down, rows, taps across, columns].
    const Shape shape{x.dim(0), elementCount(Shape{x.dim(1), x.dim(2), x.dim(4)}), x.dim(3) * x.dim(5)};
    return {images.restored(moveAxis(x, 4, 3).reshaped(shape))};
}

Values columnsIntoImage(const Call& call) {
    const Images columns(call, 1);
    return {columns.restored(columnsToImage(columns.data, perAxis(call, "output_size", 2), windowOf(call, 2)))};
}

constexpr std::string_view resizing = "output_size align_corners scale_factors scales scales_d scales_h scales_w";

// clang-format off
constexpr Overloads table[] = {
    {"convolution conv1d conv2d conv3d conv1d.padding conv2d.padding conv3d.padding conv_transpose1d conv_transpose2d.input conv_transpose3d.input",
     "weight bias stride padding dilation transposed output_padding groups", convolution},
    {"max_pool1d max_pool2d max_pool3d max_pool1d_with_indices max_pool2d_with_indices max_pool3d_with_indices",
     "kernel_size stride padding dilation ceil_mode", maxPooling},
    {"avg_pool1d avg_pool2d avg_pool3d", "kernel_size stride padding ceil_mode count_include_pad divisor_override", averagePooling},
    {"adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d", "output_size", adaptiveAveraging},
    {"adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d", "output_size", adaptiveMaxima},
    {"upsample_nearest1d.vec upsample_nearest2d.vec upsample_nearest3d.vec upsample_nearest2d", resizing, resizeToNearest<false>},
    {"_upsample_nearest_exact1d.vec _upsample_nearest_exact2d.vec _upsample_nearest_exact3d.vec", resizing, resizeToNearest<true>},
    {"upsample_linear1d.vec upsample_bilinear2d.vec upsample_trilinear3d.vec upsample_bilinear2d _upsample_bilinear2d_aa.vec _upsample_bilinear2d_aa",
     resizing, resizeSmoothly<Interpolation::Linear>},
    {"upsample_bicubic2d.vec upsample_bicubic2d _upsample_bicubic2d_aa.vec _upsample_bicubic2d_aa", resizing, resizeSmoothly<Interpolation::Cubic>},
    {"grid_sampler grid_sampler_2d grid_sampler_3d", "grid interpolation_mode padding_mode align_corners", sampleGrid},
    {"im2col", "kernel_size dilation padding stride", imageToColumns},
    {"col2im", "output_size kernel_size dilation padding stride", columnsIntoImage},
};
// clang-format on

}  // namespace

OverloadTable windowOps() {
    return table;
}

}  // namespace graphstep::pytorchops
