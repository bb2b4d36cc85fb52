#include <algorithm>
#include <functional>

#include "core/base/error.h"
#include "core/formats/tflite/tflite_dialect.h"
#include "executors/kernels/coded_elementwise.h"
#include "executors/kernels/convolution.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/quantize.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/tflite/tflite_ops.h"

namespace graphstep::tfliteops {
namespace {

using namespace kernels;

/// The sums of products that a layer makes, with the output channels last.
using Products = std::function<Tensor(const Factor& data, const Factor& weights)>;

/// What a layer's three forms (floats, dynamic range and integers) differ in from those of another.
struct Layer {
    Products products;
    std::size_t weights = 1;  ///< Positions among the inputs, as is the next.
    std::size_t bias = 2;
    std::int64_t channelAxis = 0;      ///< Of the weights.
    std::int64_t firstSharedAxis = 1;  ///< Data is quantised dynamically over the axes from this on.
    DynamicRange range = DynamicRange::Asymmetric;
    bool roundsOnce = false;
};

struct IntegerWeights {
    Factor codes;
    Tensor scales;  ///< One, or one for each output channel.
};

IntegerWeights integerWeights(const OpCall& op, const Layer& layer) {
    const Tensor& stored = op.input(layer.weights);
    const Quantization meaning = quantizationIn(op, op.node().input(layer.weights));
    requireInRange(bitWidth(stored.dtype()), 1, 16, "the bits of quantised weights");
    const Tensor scales = meaning.scale.reshaped({meaning.scale.size()});
    if (scales.size() > 1 &&
        (meaning.blockSize != 0 || meaning.axis != normalizeAxis(layer.channelAxis, stored.rank()))) {
        fail(ErrorKind::Unsupported, "the scales of the weights lie along axis {}, which is not the output channels'",
             meaning.axis);
    }
    std::optional<Tensor> zeros = meaning.zeroPoint;
    if (zeros && zeros->size() > 1) {
        zeros = alongAxis(*zeros, meaning.axis, stored.rank());
    }
    return {{stored, zeros && zeros->size() == 1 ? zeros->reshaped({}) : zeros}, scales};
}

/// For float data. Integer weights are prepared once, since a recurrent layer uses them at every step.
std::function<Tensor(const Tensor&)> realProducts(const OpCall& op, const Layer& layer) {
    const Tensor& stored = op.input(layer.weights);
    if (isFloat(stored.dtype()) || quantizationIn(op, op.node().input(layer.weights)).blockSize != 0) {
        return [layer, weights = realInput(op, layer.weights)](const Tensor& data) {
            return convert(layer.products({data}, {convert(weights, data.dtype())}), data.dtype());
        };
    }
    if (stored.dtype() == DType::U8) {
        fail(ErrorKind::Unsupported, "u8 weights with float data are not supported");
    }
    return [layer, weights = integerWeights(op, layer)](const Tensor& data) {
        const DynamicCodes rounded = quantizeDynamically(data, layer.firstSharedAxis, layer.range);
        const Tensor sums = convert(layer.products(rounded.codes, weights.codes), DType::F32);
        return multiply(sums, multiply(rounded.scales, weights.scales));
    };
}

/// A vector of the type of the sums.
std::optional<Tensor> biasFor(const OpCall& op, const Layer& layer, const Tensor& sums) {
    if (!op.hasInput(layer.bias)) {
        return std::nullopt;
    }
    const Tensor& bias = op.input(layer.bias);
    requireLength(bias.size(), sums.dim(-1), "the bias");
    (isFloat(sums.dtype()) ? requireFloat : requireInteger)(bias, "the bias");
    return convert(bias, sums.dtype()).reshaped({bias.size()});
}

Tensor runLayer(const OpCall& op, const Layer& layer, const Tensor& data) {
    if (isFloat(data.dtype())) {
        const Tensor sums = realProducts(op, layer)(data);
        const std::optional<Tensor> bias = biasFor(op, layer, sums);
        return activated(op, bias ? add(sums, *bias) : sums);
    }
    const Coded input = coded(op);
    const Coding result = resultCoding(op);
    const bool hasNarrowSums = op.hasInput(layer.bias) ? op.input(layer.bias).dtype() == DType::I32
                                                       : op.attribute<std::string>("quantized_bias_type", "") == "i32";
    const bool isWide = bitWidth(data.dtype()) > 8 && !hasNarrowSums;
    const IntegerWeights weights = integerWeights(op, layer);
    std::vector<double> factors = toVector<double>(weights.scales);
    for (double& factor : factors) {
        factor = factor * input.scale / result.scale;
    }
    const Factor codes{data, scalarLike(data, double(input.zero))};
    const Tensor sums =
        isWide ? layer.products({convert(codes.centred(), DType::I64)}, {convert(weights.codes.centred(), DType::I64)})
               : layer.products(codes, weights.codes);
    const SumRounding rounding = layer.roundsOnce ? SumRounding::Once
                                 : isWide         ? SumRounding::Narrow
                                                  : SumRounding::Twice;
    return rescaleSums(sums, biasFor(op, layer, sums), factors, rounding, result);
}

DynamicRange chosenRange(const OpCall& op) {
    return op.attribute<bool>("asymmetric_quantize_inputs", false) ? DynamicRange::Asymmetric : DynamicRange::Symmetric;
}

Layer dense(const OpCall& op, std::size_t weights) {
    requireRank(op.input(weights), 2, "the weights");
    return {.products = [](const Factor& x, const Factor& w) { return matMul(x, w, {.transposeB = true}); },
            .weights = weights,
            .range = chosenRange(op),
            .roundsOnce = true};
}

Values fullyConnected(const OpCall& op) {
    const Layer layer = dense(op, 1);
    const Tensor& data = op.input(0);
    const std::int64_t depth = op.input(1).dim(1);
    const Tensor result = runLayer(op, layer, data.reshaped({exactQuotient(data.size(), depth, "the input"), depth}));
    if (!op.attribute<bool>("keep_num_dims", false)) {
        return {result};
    }
    requireLength(data.dim(-1), depth, "the input's last axis");
    return {result.reshaped(joined(subShape(data.shape(), 0, data.rank() - 1), {result.dim(1)}))};
}

Values batchMatMul(const OpCall& op) {
    requireRankAtLeast(op.input(0), 2, "the left operand");
    requireRankAtLeast(op.input(1), 2, "the right operand");
    const bool turnsRight = op.attribute<bool>("adj_y", false);
    const Layer layer{
        .products = [=](const Factor& x, const Factor& w) { return matMul(x, w, {.transposeB = turnsRight}); },
        .channelAxis = turnsRight ? -2 : -1,
        .firstSharedAxis = -1,
        .range = chosenRange(op)};
    return {runLayer(op, layer, op.attribute<bool>("adj_x", false) ? moveAxis(op.input(0), -1, -2) : op.input(0))};
}

Tensor channelsFirst(const Tensor& image) {
    return moveAxis(image, -1, 1);
}

Tensor channelsLast(const Tensor& image) {
    return moveAxis(image, 1, -1);
}

/// `axes` names the spatial axes as the options do.
Window windowOf(const OpCall& op, std::string_view axes) {
    requireRank(op.input(0), std::ssize(axes) + 2, "the input");
    Window window{.autoPad = op.choice<AutoPad>("padding", {{"SAME", AutoPad::SameUpper}, {"VALID", AutoPad::Valid}})};
    for (const char axis : axes) {
        window.strides.push_back(op.attribute<std::int64_t>(text("stride_{}", axis)));
        window.dilations.push_back(op.attribute<std::int64_t>(text("dilation_{}_factor", axis), 1));
    }
    return window;
}

/// `order` gives the weights the kernel's order of axes.
Layer convolution(const Window& window, const Shape& order, std::int64_t groups) {
    return {.products = [=](const Factor& x, const Factor& w) {
        const Factor weights = w.transposed(order);
        const Shape& shape = weights.values.shape();
        const auto areOnes = [](const Shape& list) { return std::ranges::count(list, 1) == std::ssize(list); };
        // With channels last, a pointwise convolution is a matrix product as it stands.
        if (groups == 1 && areOnes(subShape(shape, 2)) && areOnes(window.strides) && areOnes(window.dilations)) {
            const auto asRows = [](const Tensor& all) { return flatten(all, 1); };
            return matMul(
                x,
                {asRows(weights.values), weights.zeroPoint ? std::optional(asRows(*weights.zeroPoint)) : std::nullopt},
                {.transposeB = true});
        }
        const std::int64_t last = x.values.rank() - 1;
        return channelsLast(
            convolve(x.transposed(joined({0, last}, axisRange(1, last))), weights, nullptr, {window, groups}));
    }};
}

Values conv2d(const OpCall& op) {
    const Window window = windowOf(op, "hw");
    requireRank(op.input(1), 4, "the weights");
    const std::int64_t groups = exactQuotient(op.input(0).dim(3), op.input(1).dim(3), "the input's channels");
    Layer layer = convolution(window, {0, 3, 1, 2}, groups);
    if (isCoded(op, 1) && groups == 1) {
        const auto scales = toVector<float>(quantizationIn(op, op.node().input(1)).scale);
        const bool areEqual = std::ranges::adjacent_find(scales, std::not_equal_to()) == scales.end();
        layer.range = areEqual ? DynamicRange::Symmetric : DynamicRange::Asymmetric;
    }
    return {runLayer(op, layer, op.input(0))};
}

Values depthwiseConv2d(const OpCall& op) {
    const Window window = windowOf(op, "hw");
    Layer layer = convolution(window, {3, 0, 1, 2}, op.input(0).dim(3));
    layer.channelAxis = 3;
    return {runLayer(op, layer, op.input(0))};
}

Values conv3d(const OpCall& op) {
    static_cast<void>(floatInput(op, 1));
    return {runLayer(op, convolution(windowOf(op, "dhw"), {4, 3, 0, 1, 2}, 1), floatInput(op))};
}

/// The pads are those of the convolution that would turn a result of these extents back into the input.
Layer transposedConvolution(const Window& window, const Shape& order, const Shape& extents) {
    return {.products = [=](const Factor& x, const Factor& w) {
        const Tensor weights = transpose(w.centred(), order);
        Window cut = window;
        cut.kernel = subShape(weights.shape(), 2);
        const WindowAxes forward = resolveWindow(cut, extents);
        cut.autoPad = AutoPad::Explicit;
        for (std::size_t i = 0; i < forward.size(); ++i) {
            const WindowAxis& axis = forward[i];
            requireLength(x.values.dim(std::int64_t(i) + 1), axis.output,
                          "a spatial axis of the input, for this output,");
            cut.padsBegin.push_back(axis.padBegin);
            cut.padsEnd.push_back((axis.output - 1) * axis.stride + axis.span() - axis.padBegin - axis.input);
        }
        return channelsLast(convolveTransposed(channelsFirst(x.centred()), weights, nullptr, {cut}));
    }};
}

Values transposed(const OpCall& op, std::string_view axes, const Shape& order) {
    const Window window = windowOf(op, axes);
    const Shape shape = op.integers(2);
    requireLength(shape.size(), op.input(0).rank(), "the output's shape");
    Layer layer = transposedConvolution(window, order, subShape(shape, 1, std::ssize(shape) - 1));
    layer.bias = 3;
    const Tensor result = runLayer(op, layer, op.input(0));
    requireShape(result, shape, "the result");
    return {result};
}

Values transposeConv2d(const OpCall& op) {
    return transposed(op, "hw", {3, 0, 1, 2});
}

Values transposeConv3d(const OpCall& op) {
    static_cast<void>(floatInput(op, 1));
    return transposed(op, "dhw", {4, 3, 0, 1, 2});
}

/// MediaPipe's operator has no input for its output's shape, so runtimes take the declared one.
Values transposeConvWithBias(const OpCall& op) {
    const auto& dims = op.declaredOutput(0).dims;
    if (!dims || dims->size() != 4 || !(*dims)[1].isFixed() || !(*dims)[2].isFixed()) {
        fail(ErrorKind::InvalidValue, "the output needs a declared height and width; found {}",
             describe(op.declaredOutput(0)));
    }
    const Layer layer = transposedConvolution(windowOf(op, "hw"), {3, 0, 1, 2}, {(*dims)[1].extent, (*dims)[2].extent});
    return {runLayer(op, layer, floatInput(op))};
}

Window poolWindow(const OpCall& op) {
    Window window = windowOf(op, "hw");
    window.kernel = {op.attribute<std::int64_t>("filter_height"), op.attribute<std::int64_t>("filter_width")};
    return window;
}

Values maxPool2d(const OpCall& op) {
    const Window window = poolWindow(op);
    const Tensor largest = channelsLast(maxPool(channelsFirst(op.input(0)), window));
    if (!isCoded(op)) {
        return {activated(op, largest)};
    }
    const Coding result = resultCoding(op);
    return {mapCodes({largest, result.scale, result.zero}, result, std::identity())};
}

Values averagePool2d(const OpCall& op) {
    const Window window = poolWindow(op);
    if (isCoded(op)) {
        return {channelsLast(averagePoolCoded(channelsFirst(op.input(0)), window, resultCoding(op)))};
    }
    return {
        activated(op, channelsLast(averagePool(channelsFirst(floatInput(op)), window, PaddingInAverage::Excluded)))};
}

/// The root of the mean square, where other formats take that of the sum.
Values rootMeanSquarePool(const OpCall& op) {
    const Window window = poolWindow(op);
    const Tensor squares = channelsFirst(multiply(floatInput(op), op.input(0)));
    return {activated(op, channelsLast(unary(Unary::Sqrt, averagePool(squares, window, PaddingInAverage::Excluded))))};
}

ImageResizeOptions resizeOptions(const OpCall& op) {
    const Shape size = op.integers(1);
    requireLength(size.size(), 2, "the size");
    return {size[0], size[1], op.attribute<bool>("align_corners", false),
            op.attribute<bool>("half_pixel_centers", false)};
}

Values resizeNearest(const OpCall& op) {
    return {resizeImageNearest(op.input(0), resizeOptions(op))};
}

Values resizeBilinear(const OpCall& op) {
    const ImageResizeOptions options = resizeOptions(op);
    if (options.alignsCorners && options.hasHalfPixelCentres) {
        fail(ErrorKind::InvalidValue, "align_corners and half_pixel_centers are both set, and at most one may be");
    }
    return {resizeImageBilinear(op.input(0), options)};
}

Values normalizeL2(const OpCall& op) {
    if (isCoded(op)) {
        return {normalizeL2Coded(coded(op), resultType(op))};
    }
    constexpr double leastNorm = 1e-6;
    const Tensor norms = reduce(Reduction::L2, floatInput(op), {-1}, true);
    return {divide(op.input(0), binary(Binary::Max, norms, scalarLike(norms, leastNorm)))};
}

/// LiteRT's reference kernel leaves out the window's last channel. Its other kernels and TensorFlow do not.
Values localResponse(const OpCall& op) {
    requireRank(floatInput(op), 4, "the input");
    const std::int64_t size = 2 * requireInRange(op.attribute<std::int64_t>("radius"), 0, 1 << 20, "the radius") + 1;
    const LocalResponseOptions options{.size = size,
                                       .alpha = op.attribute<double>("alpha") * double(size),
                                       .beta = op.attribute<double>("beta"),
                                       .bias = op.attribute<double>("bias")};
    return {channelsLast(normalizeLocalResponse(channelsFirst(op.input(0)), options))};
}

constexpr std::string_view windowed = "padding stride_* dilation_* fused_activation_function quantized_bias_type";
constexpr Reading pool{1, "padding stride_* filter_* fused_activation_function"};
constexpr Reading resizing{2, "align_corners half_pixel_centers"};

constexpr OpEntry table[] = {
    row<fullyConnected>("FULLY_CONNECTED",
                        {3, "fused_activation_function keep_num_dims asymmetric_quantize_inputs quantized_bias_type",
                         "weights_format=default"}),
    row<batchMatMul>("BATCH_MATMUL", {2, "adj_x adj_y asymmetric_quantize_inputs"}),
    row<conv2d>("CONV_2D", {3, windowed}),
    row<depthwiseConv2d>("DEPTHWISE_CONV_2D", {3, windowed, "depth_multiplier"}),
    row<conv3d>("CONV_3D", {3, windowed}),
    row<transposeConv2d>("TRANSPOSE_CONV", {4, windowed}),
    row<transposeConv3d>("CONV_3D_TRANSPOSE", {4, windowed}),
    row<transposeConvWithBias>("Convolution2DTransposeBias", {3, "padding stride_h stride_w"},
                               tfliteformat::customDomain),
    row<maxPool2d>("MAX_POOL_2D", pool),
    row<averagePool2d>("AVERAGE_POOL_2D", pool),
    row<rootMeanSquarePool>("L2_POOL_2D", pool),
    row<resizeNearest>("RESIZE_NEAREST_NEIGHBOR", resizing),
    row<resizeBilinear>("RESIZE_BILINEAR", resizing),
    row<normalizeL2>("L2_NORMALIZATION", {1, "", "fused_activation_function=none"}),
    row<localResponse>("LOCAL_RESPONSE_NORMALIZATION", {1, "radius bias alpha beta"}),
};

}  // namespace

std::function<Tensor(const Tensor&)> denseProduct(const OpCall& op, std::size_t weights) {
    return realProducts(op, dense(op, weights));
}

OpFamily layerOps() {
    return table;
}

}  // namespace graphstep::tfliteops
