#include "executors/kernels/convolution.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/fourier.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

/// Axes do not count the one for real and imaginary parts. With a real side, the last listed axis is the halved one.
template <bool IsInverse, bool HasRealSide>
Values transformed(const OpCall& op) {
    Tensor signal = HasRealSide && !IsInverse ? unsqueeze(op.input(0), {-1}) : op.input(0);
    const Shape axes = normalizeAxes(op.integers(1), signal.rank() - 1);
    const Shape lengths = op.hasInput(2) ? op.integers(2) : Shape(axes.size(), -1);
    requireLength(lengths.size(), std::ssize(axes), "signal_size");
    for (std::size_t turn = 0; turn < axes.size(); ++turn) {
        const std::size_t i = IsInverse ? turn : axes.size() - 1 - turn;
        const bool isHalved = HasRealSide && i + 1 == axes.size();
        const std::int64_t whole = isHalved && IsInverse ? 2 * (signal.dim(axes[i]) - 1) : signal.dim(axes[i]);
        signal = fourierTransform(signal, {axes[i], lengths[i] == -1 ? whole : lengths[i], IsInverse, isHalved});
    }
    return {HasRealSide && IsInverse ? squeeze(signal, {-1}) : signal};
}

/// [frame size, 1], with a shorter window in the middle.
Tensor centredWindow(const OpCall& op) {
    const Tensor& window = op.input(1);
    requireRank(window, 1, "the window");
    const std::int64_t spare =
        requireInRange(op.scalarInput<std::int64_t>(2), window.size(), largestParameter, "the frame size") -
        window.size();
    return unsqueeze(pad(window, {{spare / 2}, {spare - spare / 2}}), {1});
}

Values shortTime(const OpCall& op) {
    const Tensor& signal = op.input(0);
    const Tensor window = centredWindow(op);
    const Tensor frames =
        overlappingFrames(reshape(signal, {-1, signal.dim(-1), 1}), window.size(), op.scalarInput<std::int64_t>(3));
    Tensor spectra = fourierTransform(multiply(frames, window), {.length = window.size(), .oneSided = true});
    spectra = op.attribute<bool>("transpose_frames") ? transpose(spectra, {0, 2, 1, 3}) : spectra;
    return {signal.rank() == 1 ? squeeze(spectra, {0}) : spectra};
}

Values inverseShortTime(const OpCall& op) {
    const bool isSingle = op.input(0).rank() == 3;
    const Tensor spectra = isSingle ? unsqueeze(op.input(0), {0}) : op.input(0);
    requireRank(spectra, 4, "the spectra");
    const Tensor window = centredWindow(op);
    const std::int64_t size = window.size();
    const std::int64_t step = requireInRange(op.scalarInput<std::int64_t>(3), 1, largestParameter, "the frame step");
    const std::int64_t length = checkedAdd(checkedMultiply(spectra.dim(2) - 1, step), size);
    const Tensor frames = squeeze(fourierTransform(spectra, {1, size, true, true}), {3});
    const auto overlapped = [&](const Tensor& columns) {
        return squeeze(columnsToImage(broadcastTo(multiply(columns, window), frames.shape()), {length},
                                      {.kernel = {size}, .strides = {step}}),
                       {1});
    };
    const Tensor weight = overlapped(window);
    const Tensor zero = scalarLike(weight, 0);
    Tensor signal = select(compare(Comparison::Equal, weight, zero), zero, divide(overlapped(frames), weight));
    signal = op.attribute<bool>("normalized") ? scaled(signal, std::sqrt(double(size))) : signal;
    const std::int64_t margin = op.attribute<bool>("center") ? size / 2 : 0;
    const std::int64_t wanted = requireInRange(op.scalarInput<std::int64_t>(4, length - 2 * margin), 0,
                                               largestParameter, "the signal's length");
    signal = pad(signal, {{0, -margin}, {0, wanted + margin - length}});
    return {isSingle ? squeeze(signal, {0}) : signal};
}

constexpr OpEntry table[] = {
    {.name = "DFT", .since = 7, .run = transformed<false, false>, .reads = {3}},
    {.name = "IDFT", .since = 7, .run = transformed<true, false>, .reads = {3}},
    {.name = "RDFT", .since = 9, .run = transformed<false, true>, .reads = {3}},
    {.name = "IRDFT", .since = 9, .run = transformed<true, true>, .reads = {3}},
    {.name = "STFT", .since = 15, .run = shortTime, .reads = {4, "transpose_frames"}},
    {.name = "ISTFT", .since = 16, .run = inverseShortTime, .reads = {5, "center normalized"}},
};

}  // namespace

OpFamily signalOps() {
    return table;
}

}  // namespace graphstep::openvinoops
