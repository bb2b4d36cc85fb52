#include "executors/engines/engine_batch.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/graph/roles.h"
#include "core/report/report.h"
#include "executors/engines/engine_run.h"
#include "executors/ops/op_table.h"

namespace graphstep {
namespace {

Exposure everyTensor(const Graph& graph) {
    const std::vector<Role> roles = rolesOf(graph);
    Exposure exposure;
    for (const Node& node : graph.nodes) {
        std::ranges::copy_if(node.outputs, std::back_inserter(exposure.tensors), [&](ValueId id) {
            return id != noValue && (roles[id] != Role::Stored || (!node.isConstant && findOperator(node) == nullptr));
        });
    }
    return exposure;
}

}  // namespace

BatchResult runBatchOn(const Engine& engine, const Model& model, const BoundInputs& inputs, BatchOptions options,
                       RunControl* control) {
    if (!engine.isReal()) {
        return runBatch(model, inputs, options, control);
    }
    const CancellationScope scope(control != nullptr ? &control->pause : nullptr);
    const EngineRun plain = runEngine(engine, model, inputs);
    const bool looksInside = !options.tracePath.empty() || !options.tensorsPath.empty() || !options.breakpoints.empty();
    const EngineRun exposed = looksInside && plain.ending != EngineRun::Ending::Hung
                                  ? runEngine(engine, model, inputs, everyTensor(model.graph))
                                  : plain;
    options.trace.engine = plain.engine;
    BatchResult result{.stop = {StopReason::Finished}};
    if (!plain.isFinished() || !exposed.isFinished()) {
        options.failure =
            Stop{.reason = plain.ending == EngineRun::Ending::Refused ? StopReason::Unsupported : StopReason::Error,
                 .message = plain.isFinished() ? "with its tensors exposed, " + exposed.message : plain.message};
    }
    options.computed = [&](const Node& node) -> std::optional<Values> {
        Values outputs;
        std::ranges::for_each(node.outputs, [&](ValueId id) { outputs.push_back(exposed.value(id)); });
        return std::ranges::all_of(outputs, &Value::isAbsent) ? std::nullopt : std::optional(outputs);
    };
    if (looksInside || options.failure) {
        result = runBatch(model, inputs, options, control);
    }
    constexpr double fusionRounding = 1e-4;
    if (const double change = outputDistance(model.graph, exposed, plain);
        exposed.isFinished() && change > fusionRounding) {
        result.notes.push_back(
            text("exposing its tensors {}, so the graph optimisations of {} matter here; diff with --engine-b says "
                 "whether one is at fault",
                 plain.isFinished() ? "changes the outputs by " + errorText(change) : "makes it run", plain.engine));
    }
    result.outputs.clear();
    if (result.stop.reason == StopReason::Finished) {
        for (const ValueId id : model.graph.outputs) {
            result.outputs.push_back(plain.value(id));
        }
    }
    result.engine = plain.engine;
    result.operatorUs = plain.durationUs;
    return result;
}

}  // namespace graphstep
