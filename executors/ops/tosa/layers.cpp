#include <functional>
#include <limits>

#include "executors/kernels/convolution.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/fixed_point.h"
#include "executors/kernels/fourier.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"
#include "executors/ops/tosa/tosa_ops.h"

namespace graphstep::tosaops {
namespace {

using namespace kernels;
using tosaformat::version11;

constexpr double infinity = std::numeric_limits<double>::infinity();

Tensor channelsFirst(const Tensor& data) {
    return moveAxis(data, -1, 1);
}

Tensor channelsLast(const Tensor& data) {
    return moveAxis(data, 1, data.rank() - 1);
}

/// An input in the type that sums are kept in, less its zero point.
Tensor centred(const Call& op, std::size_t input, std::string_view zeroPoint) {
    const DType type = isFloat(op.dtype()) ? DType::F32 : op.resultType() == DType::I48 ? DType::I64 : DType::I32;
    const Tensor wide = convert(op.input(input), type);
    const std::int64_t zero = op.integer(zeroPoint);
    return zero == 0 ? wide : subtract(wide, scalarLike(wide, double(zero)));
}

/// Bytes stay as they are, for the integer kernels.
Factor factorOf(const Call& op, std::size_t input, std::string_view zeroPoint) {
    const Tensor& values = op.input(input);
    const std::int64_t zero = op.integer(zeroPoint);
    if (op.dtype() == DType::I8 && op.resultType() == DType::I32 && zero == std::int8_t(zero) &&
        values.dtype() == DType::I8) {
        return {values, scalarLike(values, double(zero))};
    }
    return {centred(op, input, zeroPoint)};
}

Values withBias(const Call& op, const Tensor& sums) {
    return {convert(add(sums, convert(op.input(2), sums.dtype())), op.resultType())};
}

/// Pads come as a pair for each axis.
Window windowOf(const Call& op) {
    Window window{.strides = op.list("stride")};
    const Shape pads = op.list("pad");
    for (std::size_t i = 0; i < pads.size(); ++i) {
        (i % 2 == 0 ? window.padsBegin : window.padsEnd).push_back(pads[i]);
    }
    return window;
}

Values convolution(const Call& op) {
    ConvolutionOptions options{.window = windowOf(op)};
    options.window.dilations = op.list("dilation");
    Factor data = factorOf(op, 0, "input_zp");
    Factor kernel = factorOf(op, 1, "weight_zp");
    Tensor& weights = kernel.values;
    if (op.node().op == "DEPTHWISE_CONV2D") {
        options.groups = weights.dim(2);
        weights = moveAxis(weights.reshaped({weights.dim(0), weights.dim(1), op.resultShape()[3], 1}), 2, 0);
    }
    data.values = channelsFirst(data.values);
    weights = channelsFirst(weights);
    return withBias(op, channelsLast(convolve(data, kernel, nullptr, options)));
}

Values transposedConvolution(const Call& op) {
    const Tensor weights = transpose(centred(op, 1, "weight_zp"), {3, 0, 1, 2});
    const Tensor full = convolveTransposed(channelsFirst(centred(op, 0, "input_zp")), weights, nullptr,
                                           {.window = {.strides = op.list("stride")}});
    const Shape pads = op.list("out_pad");
    return withBias(op,
                    pad(channelsLast(full), {.before = {0, pads[0], pads[2], 0}, .after = {0, pads[1], pads[3], 0}}));
}

Values fullyConnected(const Call& op) {
    return withBias(op, matMul(factorOf(op, 0, "input_zp"), factorOf(op, 1, "weight_zp"), {.transposeB = true}));
}

template <bool TransposesB>
Values matrixProduct(const Call& op) {
    return {convert(matMul(factorOf(op, 0, "a_zp"), factorOf(op, 1, "b_zp"), {.transposeB = TransposesB}),
                    op.resultType())};
}

Window poolWindowOf(const Call& op) {
    Window window = windowOf(op);
    window.kernel = op.list("kernel");
    return window;
}

Values average(const Call& op) {
    const Window window = poolWindowOf(op);
    const Tensor data = channelsFirst(centred(op, 0, "input_zp"));
    if (isFloat(op.dtype())) {
        return {convert(channelsLast(averagePool(data, window, PaddingInAverage::Excluded)), op.resultType())};
    }
    const Tensor counts = sumPool(Tensor::filled(DType::I32, {1, 1, data.dim(2), data.dim(3)}, 1), window);
    return {channelsLast(divideByReciprocal(sumPool(data, window), counts, op.integer("output_zp"), op.resultType()))};
}

/// Runs `pick`, which takes the extreme of each group of elements. If the node ignores NaN, only a group that holds
/// nothing else gives NaN.
Tensor extremesOf(const Call& op, Extreme extreme, const std::function<Tensor(const Tensor&)>& pick) {
    if (!op.ignoresNan()) {
        return pick(op.input());
    }
    const Tensor x = widen(op.input());
    const Tensor loser = scalarLike(x, extreme == Extreme::Largest ? -infinity : infinity);
    const Tensor winner = unary(Unary::Negate, loser);
    const Tensor hasNumber =
        compare(Comparison::Equal, pick(select(isOfClass(FloatClass::Nan, x), loser, winner)), winner);
    return convert(select(hasNumber, pick(replaceNan(x, loser)), scalarLike(x, std::nan(""))), op.dtype());
}

Values maximumPool(const Call& op) {
    const Window window = poolWindowOf(op);
    return {extremesOf(op, Extreme::Largest,
                       [&](const Tensor& x) { return channelsLast(maxPool(channelsFirst(x), window)); })};
}

template <Reduction Kind>
Values reduceAxis(const Call& op) {
    return {reduce(Kind, op.input(), {op.integer("axis")}, true)};
}

Tensor extremesOnAxis(const Call& op, Extreme extreme) {
    return extremesOf(op, extreme, [&](const Tensor& x) {
        return reduce(extreme == Extreme::Largest ? Reduction::Max : Reduction::Min, x, {op.integer("axis")}, true);
    });
}

template <Extreme Kind>
Values reduceToExtreme(const Call& op) {
    return {extremesOnAxis(op, Kind)};
}

template <Extreme Kind>
Values positionOfExtreme(const Call& op) {
    const ArgExtremeOptions options{.axis = op.integer("axis"), .keepDims = false};
    if (!op.ignoresNan()) {
        return {convert(argExtreme(Kind, op.input(), options), op.resultType())};
    }
    const Tensor isExtreme = compare(Comparison::Equal, op.input(), extremesOnAxis(op, Kind));
    return {convert(argExtreme(Extreme::Largest, convert(isExtreme, DType::I8), options), op.resultType())};
}

Values resizeImage(const Call& op) {
    const Shape scale = op.list("scale");
    const Shape offset = op.list("offset");
    const auto axis = [&](std::size_t i) {
        return RationalAxis{op.resultShape()[i + 1], scale[2 * i], scale[2 * i + 1], offset[i]};
    };
    const auto sampling = op.word("mode") == "NEAREST" ? RationalSampling::Nearest : RationalSampling::Bilinear;
    return {resizeRational(op.input(), axis(0), axis(1), sampling, op.resultType())};
}

/// Unlike most libraries, TOSA does not divide an inverse transform by its length. That makes it the forward
/// transform with the real and imaginary parts swapped on the way in and out.
Values fourier(const Call& op) {
    const bool isReal = op.inputCount() == 1;
    const int first = op.flag("inverse") ? 1 : 0;
    Tensor signal = convert(
        stack(isReal ? std::vector{op.input()} : std::vector{op.input(first), op.input(1 - first)}, 3), DType::F64);
    signal = fourierTransform(signal, {.axis = 2, .length = signal.dim(2), .oneSided = isReal});
    signal = convert(fourierTransform(signal, {.axis = 1, .length = signal.dim(1)}), op.resultType());
    return {sliceAt(signal, 3, first), sliceAt(signal, 3, 1 - first)};
}

constexpr OpEntry table[] = {
    row<convolution>("CONV2D"),
    row<convolution>("CONV3D"),
    row<convolution>("DEPTHWISE_CONV2D"),
    row<transposedConvolution>("TRANSPOSE_CONV2D"),
    row<fullyConnected>("FULLY_CONNECTED"),
    row<matrixProduct<false>>("MATMUL"),
    row<matrixProduct<true>>("MATMUL_T", version11),
    row<average>("AVG_POOL2D"),
    row<average>("AVG_POOL2D_ADAPTIVE", version11),
    row<maximumPool>("MAX_POOL2D"),
    row<maximumPool>("MAX_POOL2D_ADAPTIVE", version11),
    row<resizeImage>("RESIZE"),
    row<fourier>("FFT2D"),
    row<fourier>("RFFT2D"),
    row<positionOfExtreme<Extreme::Largest>>("ARGMAX"),
    row<positionOfExtreme<Extreme::Smallest>>("ARGMIN", version11),
    row<reduceToExtreme<Extreme::Largest>>("REDUCE_MAX"),
    row<reduceToExtreme<Extreme::Smallest>>("REDUCE_MIN"),
    row<reduceAxis<Reduction::Min>>("REDUCE_ALL"),
    row<reduceAxis<Reduction::Max>>("REDUCE_ANY"),
    row<reduceAxis<Reduction::Product>>("REDUCE_PRODUCT"),
    row<reduceAxis<Reduction::Sum>>("REDUCE_SUM"),
};

}  // namespace

OpFamily layerOps() {
    return table;
}

}  // namespace graphstep::tosaops
