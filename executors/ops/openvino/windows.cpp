#include "executors/kernels/convolution.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/regions.h"
#include "executors/kernels/searching.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/strided.h"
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

bool isSame(AutoPad autoPad) {
    return autoPad == AutoPad::SameUpper || autoPad == AutoPad::SameLower;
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

/// An output shape only decides what is cut from the beginning if auto_pad is one of the "same" kinds, and then
/// same_upper cuts the odd element there. With no output shape to aim for, those kinds cut nothing.
template <bool IsGrouped>
Values backpropData(const OpCall& op) {
    const Tensor& weights = op.input(1);
    TransposedConvolutionOptions options{windowOf(op), IsGrouped ? weights.dim(0) : 1,
                                         op.attribute<Integers>("output_padding", {})};
    AutoPad& autoPad = options.window.autoPad;
    if (op.hasInput(2) && isSame(autoPad)) {
        options.outputExtents = op.integers(2);
        autoPad = autoPad == AutoPad::SameUpper ? AutoPad::SameLower : AutoPad::SameUpper;
    } else if (op.hasInput(2)) {
        options.window.padsEnd.clear();
    } else if (isSame(autoPad)) {
        autoPad = AutoPad::Valid;
    }
    const Tensor result =
        convolveTransposed(op.input(0), IsGrouped ? withGroupsMerged(weights) : weights, nullptr, options);
    if (!op.hasInput(2)) {
        return {result};
    }
    Shape missing = joined({result.dim(0), result.dim(1)}, op.integers(2));
    requireLength(missing.size() - 2, result.rank() - 2, "the output shape");
    for (std::int64_t axis = 0; axis < result.rank(); ++axis) {
        missing[axis] = checkedAdd(missing[axis], -result.dim(axis));
    }
    return {pad(result, {Shape(result.rank()), missing})};
}

/// Rounding up applies after automatic padding too.
Window poolingWindow(const OpCall& op) {
    Window window = windowOf(op);
    if (isSame(window.autoPad)) {
        requireRankAtLeast(op.input(0), 3, "the data");
        const WindowAxes axes = resolveWindow(window, subShape(op.input(0).shape(), 2));
        window.padsBegin = extentsOf(axes, &WindowAxis::padBegin);
        window.padsEnd = extentsOf(axes, &WindowAxis::padEnd);
        window.autoPad = AutoPad::Explicit;
    }
    return window;
}

/// No maximum is below the lowest finite number, even of a window that is all padding. Indices count from the start of
/// `axis`.
Values maxPooled(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Window window = poolingWindow(op);
    Tensor maxima = maxPool(data, window);
    if (isFloat(data.dtype())) {
        maxima = binary(Binary::Max, maxima, scalarLike(data, -largestFloat(data.dtype())));
    }
    if (!op.wantsOutput(1)) {
        return {maxima};
    }
    const std::int64_t span =
        elementCount(subShape(data.shape(), normalizeAxis(op.attribute<std::int64_t>("axis", 0), data.rank())));
    const Tensor indices =
        binary(Binary::Remainder, maxPoolIndices(data, window), Tensor::scalar(std::max<std::int64_t>(span, 1)));
    return {maxima, convert(indices, typeAttribute(op, "index_element_type", "i64"))};
}

/// If there is any padding and it counts, so does whatever a partial window covers beyond it.
Values averagePooled(const OpCall& op) {
    const Tensor& data = op.input(0);
    const bool excludes =
        op.hasAttribute("exclude_pad") ? op.attribute<bool>("exclude_pad") : op.attribute<bool>("exclude-pad");
    Window window = poolingWindow(op);
    requireRankAtLeast(data, 3, "the data");
    const WindowAxes axes = resolveWindow(window, subShape(data.shape(), 2));
    if (!excludes &&
        std::ranges::any_of(axes, [](const WindowAxis& axis) { return axis.padBegin + axis.padEnd > 0; })) {
        window.partial = PartialWindow::Drop;
        window.padsEnd.clear();
        for (const WindowAxis& axis : axes) {
            window.padsEnd.push_back(
                std::max(axis.padEnd, axis.source(axis.output - 1, axis.kernel - 1) + 1 - axis.input));
        }
    }
    return {averagePool(data, window, excludes ? PaddingInAverage::Excluded : PaddingInAverage::Included)};
}

Values adaptiveAverage(const OpCall& op) {
    return {adaptiveAveragePool(op.input(0), op.integers(1))};
}

Values adaptiveMaximum(const OpCall& op) {
    return {adaptiveMaxPool(op.input(0), op.integers(1)), convert(adaptiveMaxPoolIndices(op.input(0), op.integers(1)),
                                                                  typeAttribute(op, "index_element_type", "i64"))};
}

Values deformableConvolution(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Tensor& offsets = op.input(1);
    const Tensor& weights = op.input(2);
    requireRank(data, 4, "the data");
    requireRank(weights, 4, "the weights");
    Window window = windowOf(op);
    window.kernel = subShape(weights.shape(), 2);
    Deformation deformation{
        offsets,
        op.hasInput(3)
            ? op.input(3)
            : Tensor::filled(data.dtype(), {offsets.dim(0), offsets.dim(1) / 2, offsets.dim(2), offsets.dim(3)}, 1)};
    if (!op.attribute<bool>("bilinear_interpolation_pad", false)) {
        deformation = confinedToImage(deformation, resolveWindow(window, subShape(data.shape(), 2)));
    }
    return {convolveDeformed(data, weights, nullptr, deformation.offsets, &deformation.mask,
                             op.attribute<std::int64_t>("deformable_group", 1),
                             {window, op.attribute<std::int64_t>("group", 1)})};
}

Values columnsToImages(const OpCall& op) {
    const bool isSingle = op.input(0).rank() == 2;
    Window window = windowOf(op);
    window.kernel = op.integers(2);
    const Tensor images = columnsToImage(isSingle ? unsqueeze(op.input(0), {0}) : op.input(0), op.integers(1), window);
    return {isSingle ? squeeze(images, {0}) : images};
}

/// The result's channels run over a patch's rows, then its columns, then the data's channels.
Values imagePatches(const OpCall& op) {
    const Tensor& data = op.input(0);
    requireRank(data, 4, "the data");
    Window window = windowOf(op);
    window.kernel = op.attribute<Integers>("sizes");
    window.dilations = op.attribute<Integers>("rates");
    const WindowAxes axes = resolveWindow(window, subShape(data.shape(), 2));
    const auto sources = [](const WindowAxis& axis) {
        requireAllocatable(DType::I64, {axis.kernel, axis.output});
        Shape positions(axis.kernel * axis.output);
        for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
            const std::int64_t source = axis.source(i % axis.output, i / axis.output);
            positions[i] = source < axis.input ? source : -1;
        }
        return positions;
    };
    const Tensor taps =
        pickAlong(pickAlong(data, 2, sources(axes[0])), 3, sources(axes[1]))
            .reshaped({data.dim(0), data.dim(1), axes[0].kernel, axes[0].output, axes[1].kernel, axes[1].output});
    return {reshape(transpose(taps, {0, 2, 4, 1, 3, 5}), {data.dim(0), -1, axes[0].output, axes[1].output})};
}

/// The Model Optimizer writes an output_padding, which only a transposed convolution has a use for.
constexpr Reading forward{2, "auto_pad dilations pads_begin pads_end strides", "output_padding"};
constexpr Reading backward{3, "auto_pad dilations pads_begin pads_end strides output_padding"};

constexpr OpEntry table[] = {
    {.name = "Convolution", .run = convolution<false>, .reads = forward},
    {.name = "GroupConvolution", .run = convolution<true>, .reads = forward},
    {.name = "ConvolutionBackpropData", .run = backpropData<false>, .reads = backward},
    {.name = "GroupConvolutionBackpropData", .run = backpropData<true>, .reads = backward},
    {.name = "MaxPool",
     .run = maxPooled,
     .reads = {1, "auto_pad dilations pads_begin pads_end strides axis index_element_type kernel rounding_type",
               "exclude-pad"}},
    {.name = "AvgPool",
     .run = averagePooled,
     .reads = {1, "auto_pad dilations pads_begin pads_end strides exclude-pad exclude_pad kernel rounding_type"}},
    {.name = "AdaptiveAvgPool", .since = 8, .run = adaptiveAverage, .reads = {2}},
    {.name = "AdaptiveMaxPool", .since = 8, .run = adaptiveMaximum, .reads = {2, "index_element_type"}},
    {.name = "DeformableConvolution",
     .run = deformableConvolution,
     .reads = {4, "auto_pad dilations pads_begin pads_end strides bilinear_interpolation_pad deformable_group group"}},
    {.name = "Col2Im", .since = 15, .run = columnsToImages, .reads = {3, "dilations pads_begin pads_end strides"}},
    {.name = "ExtractImagePatches", .since = 3, .run = imagePatches, .reads = {1, "auto_pad rates sizes strides"}},
};

}  // namespace

OpFamily windowOps() {
    return table;
}

}  // namespace graphstep::openvinoops
