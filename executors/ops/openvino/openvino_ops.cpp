#include "executors/ops/openvino/openvino_ops.h"

#include "core/formats/openvino/openvino_dialect.h"
#include "core/formats/openvino/spellings.h"

namespace graphstep::openvinoops {
namespace {

constexpr std::int64_t newestOpset = 16;

std::vector<OpFamily> families() {
    return {controlOps(),   detectionOps(), elementwiseOps(), indexingOps(), interpolationOps(),
            linearOps(),    movementOps(),  priorOps(),       randomOps(),   recurrentOps(),
            reductionOps(), segmentOps(),   signalOps(),      windowOps()};
}

}  // namespace

constinit const OperatorSet operators{.dialect = &openvinoformat::dialect,
                                      .families = families,
                                      .newestVersion = [](std::string_view /*domain*/) { return newestOpset; },
                                      // Hints to a plugin about which kernel and which memory layout to choose.
                                      .harmless = "PrimitivesPriority InputMemoryFormats OutputMemoryFormats",
                                      .floatGrid = fakeQuantizeGrid};

DType typeAttribute(const OpCall& op, std::string_view name, std::string_view fallback) {
    const auto word =
        fallback.empty() ? op.attribute<std::string>(name) : op.attribute<std::string>(name, std::string(fallback));
    const DType type = openvinoformat::typeNamed(word);
    if (type == DType::Unknown) {
        fail(ErrorKind::InvalidValue, "the attribute {} is '{}', and an element type such as f32 or i64 is needed",
             name, word);
    }
    return type;
}

}  // namespace graphstep::openvinoops
