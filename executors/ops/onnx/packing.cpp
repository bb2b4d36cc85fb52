#include "executors/kernels/code_packing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/weight_blocks.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

CodeGroups groupsOf(const OpCall& op) {
    if (!op.hasAttribute("bits")) {
        return {intAttribute(op, "radix"), intAttribute(op, "group_size")};
    }
    if (op.hasAttribute("radix") || op.hasAttribute("group_size")) {
        fail(ErrorKind::InvalidValue, "either bits, or radix and group_size, must be given; found both");
    }
    return {.radix = std::int64_t{1} << requireInRange(intAttribute(op, "bits"), 1, 8, "bits")};
}

Values packOp(const OpCall& op) {
    const std::int64_t axis = intAttribute(op, "axis", -1);
    const DType wordType = typeAttribute(op, "output_type", DType::U8);
    return {moveAxis(packCodes(moveAxis(op.input(0), axis, -1), groupsOf(op), wordType), -1, axis)};
}

Values unpackOp(const OpCall& op) {
    const std::int64_t axis = intAttribute(op, "axis", -1);
    const auto count = op.scalarInput<std::int64_t>(1);
    return {moveAxis(unpackCodes(moveAxis(op.input(0), axis, -1), groupsOf(op), count), -1, axis)};
}

Values dequantizePackedOp(const OpCall& op) {
    const auto format = op.attribute<std::string>("format");
    const Tensor weights =
        decodeWeightBlocks(op.input(0), format.substr(format.find(':') + 1), op.attribute<Shape>("shape"));
    return {convert(weights, typeAttribute(op, "output_dtype", DType::F32))};
}

constexpr OpEntry table[] = {
    {.name = "DequantizePacked",
     .since = 29,
     .run = dequantizePackedOp,
     .reads = {1,
               "output_dtype shape format=gguf:q* format=gguf:iq4* format=gguf:tq* format=gguf:mxfp4 "
               "format=gguf:nvfp4"}},
    {.name = "Pack", .since = 29, .run = packOp, .reads = {1, "axis bits group_size output_type radix"}},
    {.name = "Unpack", .since = 29, .run = unpackOp, .reads = {2, "axis bits group_size radix"}},
};

}  // namespace

OpFamily packingOps() {
    return table;
}

}  // namespace graphstep::onnxops
