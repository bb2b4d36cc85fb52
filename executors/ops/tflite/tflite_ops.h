#pragma once

#include <string_view>

#include "core/tensor/quantization.h"
#include "executors/kernels/coded.h"
#include "executors/kernels/coded_layers.h"
#include "executors/ops/operator_set.h"

namespace graphstep::tfliteops {

extern const OperatorSet operators;

[[nodiscard]] OpFamily controlOps();
[[nodiscard]] OpFamily conversionOps();
[[nodiscard]] OpFamily detectionOps();
[[nodiscard]] OpFamily elementwiseOps();
[[nodiscard]] OpFamily indexingOps();
[[nodiscard]] OpFamily layerOps();
[[nodiscard]] OpFamily movementOps();
[[nodiscard]] OpFamily recurrentOps();
[[nodiscard]] OpFamily reductionOps();

/// Fails unless each result has the type that the file declares. A mix of types that no adapter knows ends here.
[[nodiscard]] Values asDeclared(const OpCall& op, Values results);

template <Values (*Run)(const OpCall&)>
[[nodiscard]] constexpr OpEntry row(std::string_view name, const Reading& reads = {}, std::string_view domain = {}) {
    return {.domain = domain,
            .name = name,
            .run = [](const OpCall& op) { return asDeclared(op, Run(op)); },
            .reads = reads};
}

/// The type that the file gives an output.
[[nodiscard]] DType resultType(const OpCall& op, std::size_t index = 0);

/// Whether an input has a scale and is narrow enough for the kernels that use one.
[[nodiscard]] bool isCoded(const OpCall& op, std::size_t index = 0);
/// These fail if the value has no scale, and all but the first if it has several.
[[nodiscard]] Quantization quantizationIn(const OpCall& op, ValueId id);
[[nodiscard]] kernels::Coding codingOf(const OpCall& op, ValueId id);
[[nodiscard]] kernels::Coded coded(const OpCall& op, std::size_t index = 0);
/// Of the first output, within the bounds of a fused activation.
[[nodiscard]] kernels::Coding resultCoding(const OpCall& op);

/// An input as real numbers, whether it is quantised or not.
[[nodiscard]] Tensor realInput(const OpCall& op, std::size_t index);
/// Fails on anything but floats, so that codes are never taken for numbers.
[[nodiscard]] const Tensor& floatInput(const OpCall& op, std::size_t index = 0);
/// Floats, or integers that have no scale.
[[nodiscard]] const Tensor& plainInput(const OpCall& op, std::size_t index = 0);
/// Fails on a negative one, which kernels would count from the end and LiteRT refuses.
[[nodiscard]] const Tensor& indicesInput(const OpCall& op, std::size_t index);

/// A result that is not quantised, after the node's fused activation.
[[nodiscard]] Tensor activated(const OpCall& op, const Tensor& result);

/// A function from floats [rows, depth] to their product with the transposed input `weights`. If those are integers,
/// each row is quantised first.
[[nodiscard]] std::function<Tensor(const Tensor&)> denseProduct(const OpCall& op, std::size_t weights);

[[nodiscard]] std::optional<Grid> fakeQuantGrid(const OpCall& op);

}  // namespace graphstep::tfliteops
