#include "executors/debugger/tracing.h"

namespace graphstep {

std::vector<NamedValue> namedInputs(const Model& model, const BoundInputs& inputs) {
    std::vector<NamedValue> named;
    std::map<const ValueInfo*, Value> rest = inputs.values;
    for (const ValueId id : model.graph.inputs) {
        if (const auto entry = rest.extract(&model.graph.value(id))) {
            named.push_back({entry.key()->name(), entry.mapped()});
        }
    }
    for (const auto& [info, value] : rest) {
        named.push_back({info->name(), value});
    }
    return named;
}

void traceStep(TraceWriter& trace, const Event& step, TensorCache& cache) {
    if (trace.keeps(step.node())) {
        Values values = trace.wantsTensors() ? cache.get(step.outputs) : Values();
        std::erase_if(values, [](const Value& value) { return value.isAbsent(); });
        trace.add(recordOf(step, cache), values);
    }
}

}  // namespace graphstep
