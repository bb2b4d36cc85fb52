#include "executors/kernels/convolution.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

Window windowOf(const OpCall& op) {
    using enum AutoPad;
    using enum PartialWindow;
    return {.kernel = op.attribute<Integers>("kernel", {}),
            .strides = op.attribute<Integers>("strides", {}),
            .dilations = op.attribute<Integers>("dilations", {}),
            .padsBegin = op.attribute<Integers>("pads_begin", {}),
            .padsEnd = op.attribute<Integers>("pads_end", {}),
            .autoPad = op.choice<AutoPad>("auto_pad", {{"explicit", Explicit},
                                                       {"notset", Explicit},
                                                       {"valid", Valid},
                                                       {"same_upper", SameUpper},
                                                       {"same_lower", SameLower}}),
            .partial = op.choice<PartialWindow>("rounding_type",
                                                {{"floor", Drop}, {"ceil", Keep}, {"ceil_torch", KeepIfInside}})};
}

/// Grouped weights have the groups on an axis of their own.
Tensor withGroupsMerged(const Tensor& weights) {
    requireRankAtLeast(weights, 4, "the weights");
    return weights.reshaped(joined({weights.dim(0) * weights.dim(1)}, subShape(weights.shape(), 2)));
}

template <bool IsGrouped>
Values convolution(const OpCall& op) {
    const Tensor& weights = op.input(1);
    return {convolve(op.input(0), IsGrouped ? withGroupsMerged(weights) : weights, nullptr,
                     {windowOf(op), IsGrouped ? weights.dim(0) : 1})};
}

template <bool IsGrouped>
Values backpropData(const OpCall& op) {
    const Tensor& weights = op.input(1);
    TransposedConvolutionOptions options{windowOf(op), IsGrouped ? weights.dim(0) : 1,
                                         op.attribute<Integers>("output_padding", {})};
    if (op.hasInput(2)) {
        options.outputExtents = op.integers(2);
    } else if (options.window.autoPad != AutoPad::Explicit) {
        options.window.autoPad = AutoPad::Valid;  // With no output shape to aim for, nothing is cut.
    }
    return {convolveTransposed(op.input(0), IsGrouped ? withGroupsMerged(weights) : weights, nullptr, options)};
}

/// Indices count from the start of `axis`.
Values maxPooled(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Window window = windowOf(op);
    if (!op.wantsOutput(1)) {
        return {maxPool(data, window)};
    }
    const std::int64_t span =
        elementCount(subShape(data.shape(), normalizeAxis(op.attribute<std::int64_t>("axis", 0), data.rank())));
    const Tensor indices =
        binary(Binary::Remainder, maxPoolIndices(data, window), Tensor::scalar(std::max<std::int64_t>(span, 1)));
    return {maxPool(data, window), convert(indices, typeAttribute(op, "index_element_type", "i64"))};
}

Values averagePooled(const OpCall& op) {
    const bool excludes =
        op.hasAttribute("exclude_pad") ? op.attribute<bool>("exclude_pad") : op.attribute<bool>("exclude-pad");
    return {averagePool(op.input(0), windowOf(op), excludes ? PaddingInAverage::Excluded : PaddingInAverage::Included)};
}

Values adaptiveAverage(const OpCall& op) {
    return {adaptiveAveragePool(op.input(0), op.integers(1))};
}

constexpr OpEntry table[] = {
    {.name = "Convolution", .run = convolution<false>},
    {.name = "GroupConvolution", .run = convolution<true>},
    {.name = "ConvolutionBackpropData", .run = backpropData<false>},
    {.name = "GroupConvolutionBackpropData", .run = backpropData<true>},
    {.name = "MaxPool", .run = maxPooled},
    {.name = "AvgPool", .run = averagePooled},
    {.name = "AdaptiveAvgPool", .since = 8, .run = adaptiveAverage},
};

}  // namespace

OpFamily windowOps() {
    return table;
}

}  // namespace graphstep::openvinoops
