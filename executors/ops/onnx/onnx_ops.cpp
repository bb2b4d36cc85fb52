#include "executors/ops/onnx/onnx_ops.h"

namespace graphstep::onnxops {

std::vector<OpFamily> families() {
    return {controlOps(),  castOps(),          elementwiseOps(), generatorOps(), indexingOps(),  linearOps(),
            movementOps(), normalizationOps(), poolingOps(),     recurrentOps(), reductionOps(), sequenceOps()};
}

}  // namespace graphstep::onnxops
