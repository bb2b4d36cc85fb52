#include "executors/kernels/detection.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/sampling.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

Interpolation interpolationOf(const OpCall& op, Interpolation fallback) {
    if (!op.hasAttribute("mode")) {
        return fallback;
    }
    return op.choice<Interpolation>("mode", {{"nearest", Interpolation::Nearest},
                                             {"linear", Interpolation::Linear},
                                             {"bilinear", Interpolation::Linear},
                                             {"cubic", Interpolation::Cubic},
                                             {"bicubic", Interpolation::Cubic}});
}

// An empty tensor stands for a skipped input.
bool isGiven(const OpCall& op, std::size_t index) {
    return op.hasInput(index) && op.input(index).size() > 0;
}

std::vector<ResizeAxis> axesFromScales(const Tensor& data, const Shape& axes, const std::vector<double>& scales) {
    requireLength(scales.size(), std::ssize(axes), "the scales");
    std::vector<ResizeAxis> result;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        if (!(scales[i] > 0)) {
            fail(ErrorKind::InvalidValue, "a scale must be above 0; found {}", scales[i]);
        }
        // The product is rounded to float32, as ONNX's shape inference does, so that 10 * 0.7 is 7.
        const double product = double(data.dim(axes[i])) * scales[i];
        result.push_back(
            {axes[i], toExtent(product < 0x1p24 ? float(product) : product, "a scaled extent"), scales[i]});
    }
    return result;
}

std::vector<ResizeAxis> axesFromSizes(const OpCall& op, const Shape& axes) {
    enum class Aspect { Stretch, NotLarger, NotSmaller };
    const auto policy = op.choice<Aspect>(
        "keep_aspect_ratio_policy",
        {{"stretch", Aspect::Stretch}, {"not_larger", Aspect::NotLarger}, {"not_smaller", Aspect::NotSmaller}});
    const Tensor& data = op.input(0);
    const Shape sizes = op.integers(3);
    requireLength(sizes.size(), std::ssize(axes), "the sizes");
    std::vector<ResizeAxis> result;
    double common = 0;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        result.push_back({axes[i], sizes[i]});
        const double ratio = double(sizes[i]) / double(data.dim(axes[i]));
        common = i == 0 ? ratio : policy == Aspect::NotLarger ? std::min(common, ratio) : std::max(common, ratio);
    }
    if (policy != Aspect::Stretch) {
        for (ResizeAxis& axis : result) {
            axis.extent = toExtent(common * double(data.dim(axis.axis)) + 0.5, "a scaled extent");
            axis.scale = common;
        }
    }
    return result;
}

Values upsampleOp(const OpCall& op) {
    const Tensor& data = op.input(0);
    std::vector<double> scales;
    if (op.version() >= 9) {
        scales = toVector<double>(op.input(1));
    } else if (op.hasAttribute("height_scale")) {
        scales = {1, 1, op.attribute<double>("height_scale"), op.attribute<double>("width_scale")};
    } else {
        scales = op.attribute<std::vector<double>>("scales");
    }
    return {resize(data, {.axes = axesFromScales(data, axisRange(0, data.rank()), scales),
                          .interpolation = interpolationOf(op, Interpolation::Nearest),
                          .mapping = CoordinateMapping::Asymmetric,
                          .rounding = NearestRounding::CeilWhenShrinking})};
}

Values resize11(const OpCall& op) {
    const Tensor& data = op.input(0);
    const auto axes = op.attribute<Shape>("axes", axisRange(0, data.rank()));
    if (isGiven(op, 2) == isGiven(op, 3)) {
        fail(ErrorKind::InvalidValue, "exactly one of scales and sizes must be given; found {}",
             isGiven(op, 2) ? "both" : "neither");
    }
    ResizeOptions options{
        .axes = isGiven(op, 2) ? axesFromScales(data, axes, toVector<double>(op.input(2))) : axesFromSizes(op, axes),
        .interpolation = interpolationOf(op, Interpolation::Nearest),
        .mapping = op.choice<CoordinateMapping>("coordinate_transformation_mode",
                                                {{"half_pixel", CoordinateMapping::HalfPixel},
                                                 {"half_pixel_symmetric", CoordinateMapping::HalfPixelSymmetric},
                                                 {"pytorch_half_pixel", CoordinateMapping::HalfPixelOrFirst},
                                                 {"tf_half_pixel_for_nn", CoordinateMapping::HalfPixelUnshifted},
                                                 {"asymmetric", CoordinateMapping::Asymmetric},
                                                 {"align_corners", CoordinateMapping::AlignCorners},
                                                 {"tf_crop_and_resize", CoordinateMapping::Region}}),
        .rounding = op.choice<NearestRounding>("nearest_mode", {{"round_prefer_floor", NearestRounding::HalfDown},
                                                                {"round_prefer_ceil", NearestRounding::HalfUp},
                                                                {"floor", NearestRounding::Floor},
                                                                {"ceil", NearestRounding::Ceil}}),
        .cubicCoefficient = realAttribute(op, "cubic_coeff_a", -0.75F),
        .antialias = flagAttribute(op, "antialias"),
        .excludeOutside = flagAttribute(op, "exclude_outside"),
        .fractionalExtent = true,
        .outsideValue = realAttribute(op, "extrapolation_value", 0)};
    if (options.mapping == CoordinateMapping::Region) {
        const std::vector<double> region = toVector<double>(floatInput(op, 1));
        requireLength(region.size(), 2 * std::ssize(axes), "roi");
        for (std::size_t i = 0; i < axes.size(); ++i) {
            options.axes[i].regionBegin = region[i];
            options.axes[i].regionEnd = region[axes.size() + i];
        }
    }
    return {resize(data, options)};
}

Values gridSampleOp(const OpCall& op) {
    const auto outside = op.choice<Outside>(
        "padding_mode", {{"zeros", Outside::Zeros}, {"border", Outside::Border}, {"reflection", Outside::Reflection}});
    return {gridSample(op.input(0), op.input(1),
                       {interpolationOf(op, Interpolation::Linear), outside, flagAttribute(op, "align_corners")})};
}

Values roiAlignOp(const OpCall& op) {
    const bool halfPixel =
        op.choice<bool>("coordinate_transformation_mode", {{"half_pixel", true}, {"output_half_pixel", false}});
    return {roiAlign(op.input(0), op.input(1), op.integers(2),
                     {.height = intAttribute(op, "output_height", 1),
                      .width = intAttribute(op, "output_width", 1),
                      .spatialScale = realAttribute(op, "spatial_scale", 1),
                      .samples = intAttribute(op, "sampling_ratio", 0),
                      .halfPixel = halfPixel && op.version() >= 16,
                      .maximum = op.choice<bool>("mode", {{"avg", false}, {"max", true}})})};
}

Values maxRoiPoolOp(const OpCall& op) {
    const auto shape = op.attribute<Shape>("pooled_shape");
    requireLength(shape.size(), 2, "pooled_shape");
    const std::vector<Tensor> columns = split(op.input(1), 1, {1, 4});
    return {roiMaxPool(op.input(0), columns[1], toVector<std::int64_t>(columns[0]),
                       {.height = shape[0], .width = shape[1], .spatialScale = realAttribute(op, "spatial_scale", 1)})};
}

Values deformConvOp(const OpCall& op) {
    return {convolveDeformed(op.input(0), op.input(1), op.optionalInput(3), op.input(2), op.optionalInput(4),
                             intAttribute(op, "offset_group", 1), {windowOf(op), intAttribute(op, "group", 1)})};
}

Values nonMaxSuppressionOp(const OpCall& op) {
    return {suppressNonMaxima(
        op.input(0), op.input(1),
        {.encoding = flagAttribute(op, "center_point_box") ? BoxEncoding::CentreAndSize : BoxEncoding::Corners,
         .mostPerClass = op.scalarInput<std::int64_t>(2, 0),
         .overlapThreshold = op.scalarInput<double>(3, 0),
         .scoreThreshold = op.hasInput(4) ? std::optional(op.scalarInput<double>(4)) : std::nullopt})};
}

constexpr OpEntry table[] = {
    {.name = "DeformConv",
     .since = 19,
     .run = deformConvOp,
     .reads = {5, "dilations group kernel_shape offset_group pads strides"}},
    {.name = "GridSample", .since = 16, .run = gridSampleOp, .reads = {2, "align_corners mode padding_mode"}},
    {.name = "MaxRoiPool", .run = maxRoiPoolOp, .reads = {2, "pooled_shape spatial_scale"}},
    {.name = "NonMaxSuppression", .since = 10, .run = nonMaxSuppressionOp, .reads = {5, "center_point_box"}},
    {.name = "Resize", .since = 10, .run = upsampleOp, .reads = {2, "mode"}},
    {.name = "Resize",
     .since = 11,
     .run = resize11,
     .reads = {4,
               "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value "
               "keep_aspect_ratio_policy mode nearest_mode"}},
    {.name = "RoiAlign",
     .since = 10,
     .run = roiAlignOp,
     .reads = {3, "coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale"}},
    {.name = "Upsample", .run = upsampleOp, .reads = {1, "height_scale mode scales width_scale"}},
    {.name = "Upsample", .since = 9, .run = upsampleOp, .reads = {2, "mode"}},
    {.domain = microsoftDomain,
     .name = "GridSample",
     .run = gridSampleOp,
     .reads = {2, "align_corners mode padding_mode"}},
};

}  // namespace

OpFamily imageOps() {
    return table;
}

}  // namespace graphstep::onnxops
