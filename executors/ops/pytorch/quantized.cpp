// The operators that pt2e puts around float ones. Unlike ONNX's, they multiply by 1 / scale and name their own limits.
#include "executors/kernels/elementwise.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

struct Mapping {
    Tensor scale;
    Tensor zeroPoint;
    DType working;  ///< A vector of scales takes part in type promotion, and a single one does not.
};

Mapping mappingOf(const Call& call) {
    if (!call.has("scales")) {
        return {convert(call.tensor("scale"), DType::F64).reshaped({}), call.tensor("zero_point").reshaped({}),
                DType::F32};
    }
    const auto perChannel = [&](std::string_view name) {
        requireShape(call.tensor(name), {call.self().dim(call.axis("axis"))}, name);
        return alongAxis(call.tensor(name), call.axis("axis"), call.self().rank());
    };
    return {perChannel("scales"), call.has("zero_points") ? perChannel("zero_points") : Tensor::scalar(0.0),
            realType(call.tensor("scales").dtype())};
}

Values quantize(const Call& call) {
    const auto [scale, zeroPoint, working] = mappingOf(call);
    const Tensor steps = multiply(convert(call.self(), working), convert(unary(Unary::Reciprocal, scale), working));
    const DType type = call.dtype("dtype", DType::I8);
    const Tensor codes = add(unary(Unary::RoundHalfEven, steps), convert(zeroPoint, working));
    return {convert(clamp(codes, call.real("quant_min"), call.real("quant_max")), type)};
}

Values dequantize(const Call& call) {
    const auto [scale, zeroPoint, working] = mappingOf(call);
    const Tensor steps = subtract(convert(call.self(), working), convert(zeroPoint, working));
    return {convert(multiply(steps, convert(scale, working)), call.dtype("out_dtype", DType::F32))};
}

/// For dynamic quantisation: the scale and the zero point whose range just covers the data and zero.
Values chooseMapping(const Call& call) {
    const Tensor x = convert(call.self(), DType::F32);
    const auto extreme = [&](Reduction which) {
        return toScalar<float>(reduce(which, x, axisRange(0, x.rank()), false));
    };
    const float lowest = std::min(extreme(Reduction::Min), 0.0F);
    const float highest = std::max(extreme(Reduction::Max), 0.0F);
    const auto first = float(call.real("quant_min"));
    const auto last = float(call.real("quant_max"));
    const float scale = std::max((highest - lowest) / (last - first), float(call.real("eps")));
    const Tensor zeroPoint =
        clamp(Tensor::filled(DType::F32, {1}, first - std::nearbyint(lowest / scale)), first, last);
    return {Tensor::filled(DType::F64, {1}, scale), convert(zeroPoint, DType::I64)};
}

constexpr std::string_view domain = "quantized_decomposed";
constexpr std::string_view arguments = "scale scales zero_point zero_points axis quant_min quant_max dtype out_dtype";

constexpr Overloads table[] = {
    {"quantize_per_tensor quantize_per_tensor.tensor quantize_per_channel", arguments, quantize, domain},
    {"dequantize_per_tensor dequantize_per_tensor.tensor dequantize_per_channel", arguments, dequantize, domain},
    {"choose_qparams.tensor", "quant_min quant_max eps dtype", chooseMapping, domain},
};

}  // namespace

OverloadTable quantizedOps() {
    return table;
}

}  // namespace graphstep::pytorchops
