#pragma once

#include "executors/ops/operator_set.h"

namespace graphstep::onnxops {

extern const OperatorSet operators;

/// Constant, If, Loop and Scan.
[[nodiscard]] OpFamily controlOps();

[[nodiscard]] OpFamily attentionOps();
[[nodiscard]] OpFamily castOps();
[[nodiscard]] OpFamily elementwiseOps();
[[nodiscard]] OpFamily fusedAttentionOps();
[[nodiscard]] OpFamily fusedLayerOps();
[[nodiscard]] OpFamily generatorOps();
[[nodiscard]] OpFamily groupQueryOps();
[[nodiscard]] OpFamily imageOps();
[[nodiscard]] OpFamily indexingOps();
[[nodiscard]] OpFamily linearOps();
[[nodiscard]] OpFamily mlFeatureOps();
[[nodiscard]] OpFamily mlModelOps();
[[nodiscard]] OpFamily movementOps();
[[nodiscard]] OpFamily normalizationOps();
[[nodiscard]] OpFamily packingOps();
[[nodiscard]] OpFamily poolingOps();
[[nodiscard]] OpFamily quantizedOps();
[[nodiscard]] OpFamily recurrentOps();
[[nodiscard]] OpFamily reductionOps();
[[nodiscard]] OpFamily sequenceOps();
[[nodiscard]] OpFamily signalOps();
[[nodiscard]] OpFamily stringOps();

/// Of MatMulNBits and GatherBlockQuantized.
[[nodiscard]] UnpackedWeight unpackWeight(const OpCall& op);

}  // namespace graphstep::onnxops
