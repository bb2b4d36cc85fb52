#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/regions.h"
#include "executors/kernels/resize.h"
#include "executors/kernels/sampling.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

Tensor paddedData(const OpCall& op) {
    const Tensor& data = op.input(0);
    PadOptions options{op.attribute<Integers>("pads_begin", {}), op.attribute<Integers>("pads_end", {})};
    options.before.resize(data.rank());
    options.after.resize(data.rank());
    return options.before == Shape(data.rank()) && options.after == options.before ? data : pad(data, options);
}

/// Opset 4 has inputs for both sizes and scales; opset 11 has one for whichever is used.
Values interpolated(const OpCall& op) {
    enum class Mode { Nearest, Linear, LinearOnnx, Cubic, BilinearPillow, BicubicPillow };
    using enum CoordinateMapping;
    const Mode mode = op.choice<Mode>("mode", {{"nearest", Mode::Nearest},
                                               {"linear", Mode::Linear},
                                               {"linear_onnx", Mode::LinearOnnx},
                                               {"cubic", Mode::Cubic},
                                               {"bilinear_pillow", Mode::BilinearPillow},
                                               {"bicubic_pillow", Mode::BicubicPillow}});
    const bool isPillow = mode == Mode::BilinearPillow || mode == Mode::BicubicPillow;
    ResizeOptions options{
        .interpolation = mode == Mode::Nearest                                ? Interpolation::Nearest
                         : mode == Mode::Cubic || mode == Mode::BicubicPillow ? Interpolation::Cubic
                                                                              : Interpolation::Linear,
        .mapping = isPillow ? HalfPixel
                            : op.choice<CoordinateMapping>("coordinate_transformation_mode",
                                                           {{"half_pixel", HalfPixel},
                                                            {"pytorch_half_pixel", HalfPixelOrFirst},
                                                            {"asymmetric", Asymmetric},
                                                            {"tf_half_pixel_for_nn", HalfPixelUnshifted},
                                                            {"align_corners", AlignCorners}}),
        .rounding = op.choice<NearestRounding>("nearest_mode", {{"round_prefer_floor", NearestRounding::HalfDown},
                                                                {"round_prefer_ceil", NearestRounding::HalfUp},
                                                                {"floor", NearestRounding::Floor},
                                                                {"ceil", NearestRounding::Ceil},
                                                                {"simple", NearestRounding::CeilWhenShrinking}}),
        .cubicCoefficient = op.attribute<double>("cube_coeff", -0.75),
        .antialias = isPillow || (mode == Mode::Linear && op.attribute<bool>("antialias", false)),
        .excludeOutside = isPillow || mode == Mode::Linear};

    const Tensor data = paddedData(op);
    const bool byScales = op.choice<bool>("shape_calculation_mode", {{"sizes", false}, {"scales", true}});
    const std::size_t axesInput = op.version() >= 11 ? 2 : 3;
    const Shape axes = op.hasInput(axesInput) ? op.integers(axesInput) : axisRange(0, data.rank());
    const std::vector<double> targets = toVector<double>(op.input(byScales ? axesInput - 1 : 1));
    requireLength(targets.size(), std::ssize(axes), byScales ? "the scales" : "the sizes");
    for (std::size_t i = 0; i < axes.size(); ++i) {
        // The runtime nudges a scale upwards, so that 3 times 1/3 gives 1.
        const double extent = byScales ? float(data.dim(axes[i])) * (float(targets[i]) + 1e-6F) : targets[i];
        options.axes.push_back(
            {axes[i], toExtent(extent, "the output's extent"), byScales ? std::optional(targets[i]) : std::nullopt});
    }
    const auto changes = [&](auto how) {
        return std::ranges::any_of(options.axes,
                                   [&](const ResizeAxis& axis) { return how(axis.extent, data.dim(axis.axis)); });
    };
    if (options.antialias && !isPillow && changes(std::less()) && changes(std::greater())) {
        fail(ErrorKind::Unsupported, "antialias is not supported where one axis shrinks and another grows");
    }
    return {resize(data, options)};
}

Values interpolated1(const OpCall& op) {
    using enum Interpolation;
    ResizeOptions options{
        .interpolation = op.choice<Interpolation>("mode", {{"nearest", Nearest}, {"linear", Linear}, {"cubic", Cubic}}),
        .mapping =
            op.attribute<bool>("align_corners", true) ? CoordinateMapping::AlignCorners : CoordinateMapping::Asymmetric,
        .rounding = NearestRounding::CeilWhenShrinking,
        .antialias = op.attribute<bool>("antialias", false)};
    const auto axes = op.attribute<Integers>("axes");
    const Shape sizes = op.integers(1);
    requireLength(sizes.size(), std::ssize(axes), "the sizes");
    for (std::size_t i = 0; i < axes.size(); ++i) {
        options.axes.push_back({axes[i], sizes[i]});
    }
    return {resize(paddedData(op), options)};
}

Values gridSampled(const OpCall& op) {
    using enum Interpolation;
    return {
        gridSample(op.input(0), op.input(1),
                   {op.choice<Interpolation>("mode", {{"bilinear", Linear}, {"bicubic", Cubic}, {"nearest", Nearest}}),
                    op.choice<Outside>(
                        "padding_mode",
                        {{"zeros", Outside::Zeros}, {"border", Outside::Border}, {"reflection", Outside::Reflection}}),
                    op.attribute<bool>("align_corners", false)})};
}

/// Before ROIAlign-9 there is only the asymmetric mode.
Values roiAligned(const OpCall& op) {
    enum class Alignment { Asymmetric, AfterScaling, AroundScaling };
    const auto alignment = op.choice<Alignment>("aligned_mode", {{"asymmetric", Alignment::Asymmetric},
                                                                 {"half_pixel_for_nn", Alignment::AfterScaling},
                                                                 {"half_pixel", Alignment::AroundScaling}});
    const Tensor boxes =
        alignment == Alignment::AroundScaling ? unary(Unary::Affine, op.input(1), 1, 0.5) : op.input(1);
    const RoiOptions options{op.attribute<std::int64_t>("pooled_h"), op.attribute<std::int64_t>("pooled_w"),
                             op.attribute<double>("spatial_scale"), op.attribute<std::int64_t>("sampling_ratio"),
                             alignment != Alignment::Asymmetric};
    const auto pool = op.choice<bool>("mode", {{"avg", false}, {"max", true}}) ? roiLargestSample : roiAlign;
    return {pool(op.input(0), boxes, op.integers(2), options)};
}

Values roiPooled(const OpCall& op) {
    const std::string_view both = op.hasAttribute("output_roi") ? "output_roi" : "output_size";
    const Integers size = op.hasAttribute(both) ? op.attribute<Integers>(both)
                                                : Integers{op.attribute<std::int64_t>("pooled_h"),
                                                           op.attribute<std::int64_t>("pooled_w")};
    requireLength(size.size(), 2, "output_size");
    const std::vector<Tensor> columns = split(op.input(1), 1, {1, 4});
    const auto pool = op.choice<bool>("method", {{"max", false}, {"bilinear", true}}) ? cropAndResize : roiMaxPool;
    return {pool(op.input(0), columns[1], toVector<std::int64_t>(columns[0]),
                 {size[0], size[1], op.attribute<double>("spatial_scale")})};
}

constexpr std::string_view resizing =
    "antialias coordinate_transformation_mode cube_coeff mode nearest_mode pads_begin pads_end shape_calculation_mode";

constexpr OpEntry table[] = {
    {.name = "Interpolate",
     .run = interpolated1,
     .reads = {2, "align_corners antialias axes mode pads_begin pads_end"}},
    {.name = "Interpolate", .since = 4, .run = interpolated, .reads = {4, resizing}},
    {.name = "Interpolate", .since = 11, .run = interpolated, .reads = {3, resizing}},
    {.name = "GridSample", .since = 9, .run = gridSampled, .reads = {2, "align_corners mode padding_mode"}},
    {.name = "ROIAlign",
     .since = 3,
     .run = roiAligned,
     .reads = {3, "aligned_mode mode pooled_h pooled_w sampling_ratio spatial_scale"}},
    {.name = "ROIPooling",
     .run = roiPooled,
     .reads = {2, "method output_roi output_size pooled_h pooled_w spatial_scale"}},
};

}  // namespace

OpFamily interpolationOps() {
    return table;
}

}  // namespace graphstep::openvinoops
