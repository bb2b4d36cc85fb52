#include "executors/ops/onnx/onnx_ops.h"

namespace graphstep::onnxops {

std::vector<OpFamily> families() {
    return {controlOps(),   castOps(),      elementwiseOps(),   fusedAttentionOps(), fusedLayerOps(),
            generatorOps(), imageOps(),     indexingOps(),      linearOps(),         mlFeatureOps(),
            mlModelOps(),   movementOps(),  normalizationOps(), poolingOps(),        quantizedOps(),
            recurrentOps(), reductionOps(), sequenceOps(),      signalOps(),         stringOps()};
}

}  // namespace graphstep::onnxops
