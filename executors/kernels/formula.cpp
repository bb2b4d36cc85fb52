#include "executors/kernels/formula.h"

#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {

Tensor applyFormula(const Tensor& x, const std::function<double(double)>& formula) {
    return applyFormula(x, Tensor::scalar(0.0), [&](double value, double /*unused*/) { return formula(value); });
}

Tensor applyFormula(const Tensor& a, const Tensor& b, const std::function<double(double, double)>& formula) {
    const Shape shape = broadcastShapes(a.shape(), b.shape());
    const Tensor wideA = convert(a, DType::F64);
    const Tensor wideB = convert(b, DType::F64);
    Tensor result = Tensor::uninitialized(DType::F64, shape);
    const std::span<const double> first = wideA.data<double>();
    const std::span<const double> second = wideB.data<double>();
    const std::span<double> target = result.mutableData<double>();
    forEachRun(shape, {broadcastStrides(a.shape(), shape), broadcastStrides(b.shape(), shape)}, [&](const Run& run) {
        for (std::int64_t i = 0; i < run.length; ++i) {
            target[run.position + i] =
                formula(first[run.offset[0] + i * run.step[0]], second[run.offset[1] + i * run.step[1]]);
        }
    });
    return convert(result, a.dtype());
}

}  // namespace graphstep::kernels
