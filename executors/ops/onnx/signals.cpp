#include <numbers>

#include "executors/kernels/fourier.h"
#include "executors/kernels/shapes.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

Values dftOp(const OpCall& op) {
    FourierOptions options{
        .axis = op.version() < 20 ? intAttribute(op, "axis", 1) : op.scalarInput<std::int64_t>(2, -2),
        .inverse = flagAttribute(op, "inverse"),
        .oneSided = flagAttribute(op, "onesided")};
    const std::int64_t given = op.input(0).dim(options.axis);
    options.length =
        op.scalarInput<std::int64_t>(1, options.inverse && options.oneSided ? checkedMultiply(2, given - 1) : given);
    return {fourierTransform(op.input(0), options)};
}

Values stftOp(const OpCall& op) {
    // PyTorch exports a real signal without its last axis.
    const Tensor signal = op.input(0).rank() == 2 ? unsqueeze(op.input(0), {2}) : op.input(0);
    const Tensor* window = op.optionalInput(2);
    const auto length = op.scalarInput<std::int64_t>(3, window != nullptr ? window->size() : signal.dim(1));
    Tensor frames = widen(overlappingFrames(signal, length, op.scalarInput<std::int64_t>(1)));
    if (window != nullptr) {
        requireShape(*window, {length}, "the window");
        frames = multiply(frames, unsqueeze(widen(*window), {1}));
    }
    const Tensor spectra =
        fourierTransform(frames, {.length = length, .oneSided = flagAttribute(op, "onesided", true)});
    return {convert(spectra, signal.dtype())};
}

Values melWeightMatrixOp(const OpCall& op) {
    const Tensor filters = melFilters({.bands = op.scalarInput<std::int64_t>(0),
                                       .transformLength = op.scalarInput<std::int64_t>(1),
                                       .sampleRate = op.scalarInput<std::int64_t>(2),
                                       .lowestHertz = op.scalarInput<double>(3),
                                       .highestHertz = op.scalarInput<double>(4)});
    return {convert(filters, typeAttribute(op, "output_datatype", DType::F32))};
}

Values hammingWindowOp(const OpCall& op) {
    const std::int64_t size = requireInRange(op.scalarInput<std::int64_t>(0), 0, largestParameter, "the size");
    const auto period = double(flagAttribute(op, "periodic", true) ? size : size - 1);
    const Tensor angles = scaled(convert(positionsUpTo(size), DType::F64), 2 * std::numbers::pi / period);
    const Tensor window = unary(Unary::Affine, unary(Unary::Cos, angles), -realAttribute(op, "beta", 0.46F),
                                realAttribute(op, "alpha", 0.54F));
    return {convert(window, typeAttribute(op, "output_datatype", DType::F32))};
}

constexpr OpEntry table[] = {
    {.name = "DFT", .since = 17, .run = dftOp, .reads = {2, "axis inverse onesided"}},
    {.name = "DFT", .since = 20, .run = dftOp, .reads = {3, "inverse onesided"}},
    {.name = "HammingWindow", .since = 29, .run = hammingWindowOp, .reads = {1, "alpha beta output_datatype periodic"}},
    {.name = "MelWeightMatrix", .since = 17, .run = melWeightMatrixOp, .reads = {5, "output_datatype"}},
    {.name = "STFT", .since = 17, .run = stftOp, .reads = {4, "onesided"}},
};

}  // namespace

OpFamily signalOps() {
    return table;
}

}  // namespace graphstep::onnxops
