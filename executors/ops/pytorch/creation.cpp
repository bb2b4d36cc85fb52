// Operators that make a tensor from numbers.
#include <cmath>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/formula.h"
#include "executors/kernels/generate.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

Shape shapeMade(const Call& call) {
    return call.has("size") ? call.integers("size") : call.self().shape();
}

DType typeMade(const Call& call) {
    return call.dtype("dtype", call.has("self") ? call.self().dtype() : call.defaultFloat());
}

template <int Number>
Values filledWith(const Call& call) {
    return {Tensor::filled(typeMade(call), shapeMade(call), Number)};
}

Values full(const Call& call) {
    const DType type = call.has("self") ? typeMade(call) : call.dtype("dtype", call.commonType({"fill_value"}));
    return {broadcastTo(convert(call.tensor("fill_value"), type), shapeMade(call))};
}

Values arange(const Call& call) {
    const DType given = promoted(call.commonType({"start", "end", "step"}), DType::I64);
    const DType type = call.dtype("dtype", given);
    const DType wide = isFloat(given) && type != DType::I64 ? DType::F64 : DType::I64;
    const auto bound = [&](std::string_view name, std::int64_t fallback) {
        return convert(call.optionalTensor(name).value_or(Tensor::scalar(fallback)), wide);
    };
    const Tensor exact = range(bound("start", 0), convert(call.tensor("end"), wide), bound("step", 1));
    if (isFloat(wide) && !isFloat(type)) {
        // PyTorch truncates the start and the step, and not each element.
        const auto whole = [&](std::string_view name, std::int64_t fallback) {
            return convert(bound(name, fallback), DType::I64);
        };
        return {convert(add(whole("start", 0), multiply(positionsIn(exact.shape()), whole("step", 1))), type)};
    }
    return {convert(exact, type)};
}

Values linspace(const Call& call) {
    const DType type = typeMade(call);
    const auto bound = [&](std::string_view name) {
        return isFloat(type) ? call.real(name) : std::trunc(call.real(name));
    };
    const double start = bound("start");
    const double end = bound("end");
    const std::int64_t steps = call.integer("steps");
    const double last = double(steps) - 1;
    const double step = steps > 1 ? (end - start) / last : 0;
    const auto point = [=](double i) {
        return 2 * i < last || steps == 1 ? start + step * i : end - step * (last - i);
    };
    return {convert(applyFormula(convert(positionsIn({steps}), DType::F64), point), type)};
}

Values identityMatrix(const Call& call) {
    return {eye(typeMade(call), call.integer("n"), call.integer("m", call.integer("n")), 0)};
}

/// The numbers are not those that PyTorch would draw.
template <Tensor (*Draw)(const Shape&, std::uint64_t)>
Values random(const Call& call) {
    return {convert(Draw(shapeMade(call), call.op().seed()), typeMade(call))};
}

// clang-format off
constexpr Overloads table[] = {
    {"zeros zeros_like new_zeros zero_", "size dtype", filledWith<0>},
    // What PyTorch leaves undefined is zero here.
    {"empty.memory_format empty_like empty_permuted empty_strided new_empty", "size dtype physical_layout stride", filledWith<0>},
    {"ones ones_like new_ones", "size dtype", filledWith<1>},
    {"full full_like new_full", "size fill_value dtype", full},
    {"scalar_tensor", "s dtype", [](const Call& call) -> Values { return {convert(call.tensor("s"), typeMade(call))}; }},
    {"arange arange.start arange.start_step", "start end step dtype", arange},
    {"linspace", "start end steps dtype", linspace},
    {"eye eye.m", "n m dtype", identityMatrix},
    {"rand rand_like", "size dtype", random<randomUniform>},
    {"randn randn_like", "size dtype", random<randomNormal>},
};
// clang-format on

}  // namespace

OverloadTable creationOps() {
    return table;
}

}  // namespace graphstep::pytorchops
