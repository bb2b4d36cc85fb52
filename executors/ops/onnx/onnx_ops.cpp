#include "executors/ops/onnx/onnx_ops.h"

namespace graphstep::onnxops {

std::vector<OpFamily> families() {
    return {controlOps()};
}

}  // namespace graphstep::onnxops
