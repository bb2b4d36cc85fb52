#include "executors/ops/onnx/onnx_ops.h"

#include <numeric>

#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/onnx/revisions.h"
#include "core/formats/onnx/schemas.h"
#include "core/graph/value_type.h"
#include "executors/ops/control_adapter.h"

namespace graphstep::onnxops {
namespace {

std::vector<OpFamily> families() {
    return {attentionOps(),      groupQueryOps(), packingOps(),   controlOps(),       castOps(),     elementwiseOps(),
            fusedAttentionOps(), fusedLayerOps(), generatorOps(), imageOps(),         indexingOps(), linearOps(),
            mlFeatureOps(),      mlModelOps(),    movementOps(),  normalizationOps(), poolingOps(),  quantizedOps(),
            recurrentOps(),      reductionOps(),  sequenceOps(),  signalOps(),        stringOps()};
}

ControlPlan callDefinition(const OpCall& op) {
    std::vector<TypeInfo> types;
    for (std::size_t i = 0; i < op.inputCount(); ++i) {
        types.push_back(op.hasInput(i) ? typeOf(op.value(i)) : TypeInfo{});
    }
    CallPlan plan{.expansion = onnxformat::expandSchemaFunction(op.node(), types)};
    plan.inputs.resize(plan.expansion->inputs.size());
    plan.results.resize(op.outputCount());
    std::iota(plan.inputs.begin(), plan.inputs.end(), 0);
    std::iota(plan.results.begin(), plan.results.end(), 0);
    return plan;
}

constexpr OpEntry definitionCall{.control = &controlledBy<callDefinition>};

const OpEntry* definedOperator(const Node& node) {
    return onnxformat::hasSchemaFunction(node) ? &definitionCall : nullptr;
}

Reading reading(const Node& node, const OpEntry& entry) {
    if (&entry != &definitionCall) {
        return entry.reads;
    }
    const onnxformat::DefinedParts& parts = onnxformat::definedParts(node);
    return {parts.inputs, parts.attributes};
}

}  // namespace

constinit const OperatorSet operators{
    .dialect = &onnxformat::dialect,
    .families = families,
    .fallback = definedOperator,
    .definedOperators = onnxformat::definedFunctions,
    .newestVersion = onnxformat::newestKnownOpset,
    .reading = reading,
    // A hint about memory, and the names that ONNX leaves to tools for their own notes.
    .harmless = "consumed_inputs<6 __*",
    .unpackWeight = unpackWeight};

}  // namespace graphstep::onnxops
