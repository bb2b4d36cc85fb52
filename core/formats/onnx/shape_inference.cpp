#include "core/formats/onnx/shape_inference.h"

#include <onnx/defs/schema.h>

#include <chrono>

#include "core/base/files.h"
#include "core/platform/child_process.h"

namespace graphstep::onnxformat {

bool inferShapes(const onnx::ModelProto& model, onnx::GraphProto& inferred) {
    ChildProcess worker(siblingProgram("graphstep-shape-worker"), model.SerializeAsString());
    // The reader needs the schemas next, and so registers them while the worker registers its own.
    static_cast<void>(onnx::OpSchemaRegistry::Schema("Add"));
    const ChildResult result = worker.finish(std::chrono::milliseconds(5000 + model.GetCachedSize() / 200));
    return result.output && inferred.ParseFromString(result.output->bytes());
}

}  // namespace graphstep::onnxformat
