#include "executors/batch_run.h"

#include <algorithm>
#include <set>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/platform/strings.h"
#include "core/trace/tensor_keys.h"
#include "executors/debugger/machine.h"
#include "executors/debugger/stop_rules.h"
#include "executors/debugger/tracing.h"
#include "executors/inputs/conversion.h"
#include "executors/ops/op_table.h"

namespace graphstep {
namespace {

bool isChosen(const std::vector<std::string>& filter, const Graph& graph, const ValueInfo& info) {
    return std::ranges::any_of(info.names, [&](const std::string& name) { return passesFilter(filter, name); }) ||
           (info.producer != noNode && passesFilter(filter, graph.nodes[info.producer].name));
}

void requireChosenTensor(const Model& model, const std::string& pattern) {
    std::vector<std::string> names;
    for (const Graph* graph : allGraphs(model.graph)) {
        for (const ValueInfo& info : graph->values) {
            if (info.producer != noNode || !info.weight) {
                if (isChosen({pattern}, *graph, info)) {
                    return;
                }
                names.push_back(info.name());
            }
        }
    }
    fail(ErrorKind::InvalidInput, "no input, computed tensor or node matches '{}'{}", pattern,
         suggestion(pattern, names));
}

/// The files that a run writes as it goes.
class Recorder {
public:
    Recorder(const Model& model, const BoundInputs& inputs, const BatchOptions& options)
        : filter_(options.tensorFilter) {
        std::ranges::for_each(filter_, [&](const std::string& pattern) { requireChosenTensor(model, pattern); });
        if (!options.tracePath.empty()) {
            trace_.emplace(options.tracePath, options.trace, model, namedInputs(model, inputs), inputs.synthetic);
        }
        if (!options.tensorsPath.empty()) {
            tensors_.emplace(options.tensorsPath);
            for (const auto& [info, value] : inputs.values) {
                save(model.graph, *info, {}, value);
            }
        }
        for (const ValueInfo& info : model.graph.values) {
            if (tensors_) {
                mainNames_.insert(info.names.begin(), info.names.end());
            }
        }
    }

    void add(const Event& step, TensorCache& cache) {
        if (trace_) {
            traceStep(*trace_, step, cache);
        }
        for (std::size_t i = 0; tensors_ && i < step.outputs.size(); ++i) {
            if (step.outputs[i]) {
                save(step.graph(), step.graph().value(step.node().outputs[i]), step.position.activation->frames(),
                     cache.get(step.outputs[i].get()));
            }
        }
    }

    void finish(const Stop& stop) {
        if (trace_) {
            trace_->finish(stop);
        }
        if (tensors_) {
            tensors_->commit();
        }
    }

private:
    void save(const Graph& graph, const ValueInfo& info, const std::vector<FrameRecord>& frames, const Value& value) {
        if (!isChosen(filter_, graph, info)) {
            return;
        }
        for (const std::string& name : info.names) {
            // A plain name always means the main graph's tensor, even if a body computes a namesake first.
            if (!frames.empty() && mainNames_.contains(name)) {
                tensors_->add(qualifiedKey(name, frames), value);
            } else {
                saveTensor(*tensors_, name, frames, value);
            }
        }
    }

    std::vector<std::string> filter_;
    std::optional<TraceWriter> trace_;
    std::optional<arrays::NpzWriter> tensors_;
    std::set<std::string> mainNames_;
};

Event move(Machine& machine, const BatchOptions& options) {
    const Position at = machine.position();
    if (options.computed && at.activation->frames().empty()) {
        if (const std::optional<Values> outputs = options.computed(*at.node)) {
            return machine.supply(*outputs);
        }
    }
    if (options.supplied.empty() || findOperator(*at.node) != nullptr) {
        return machine.step();
    }
    const Graph& graph = *at.activation->graph;
    return machine.supply(conformOutputs(graph, *at.node, suppliedOutputs(graph, *at.node, options.supplied)));
}

}  // namespace

Values suppliedOutputs(const Graph& graph, const Node& node, const std::map<std::string, Value>& supplied) {
    Values outputs(node.outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (node.outputs[i] == noValue) {
            continue;
        }
        for (const std::string& name : graph.value(node.outputs[i]).names) {
            if (const auto found = supplied.find(name); found != supplied.end()) {
                outputs[i] = found->second;
            }
        }
    }
    return outputs;
}

void requireSupported(const Model& model, const std::map<std::string, Value>& supplied) {
    if (!model.cannotRun.empty()) {
        throw Error(ErrorKind::Unsupported, model.cannotRun, model.path);
    }
    std::set<std::string> covered;
    if (!supplied.empty()) {
        for (const Graph* graph : allGraphs(model.graph)) {
            for (const Node& node : graph->nodes) {
                if (std::ranges::count(suppliedOutputs(*graph, node, supplied), true, &Value::isAbsent) ==
                    std::ranges::count(node.outputs, noValue)) {
                    covered.insert(node.name);
                }
            }
        }
    }
    std::vector<std::string> operators;
    std::vector<std::string> parts;
    for (UnsupportedOperator& entry : unsupportedOperators(model)) {
        std::erase_if(entry.nodes, [&](const std::string& node) { return covered.contains(node); });
        if (!entry.nodes.empty()) {
            (entry.isUnreadPart ? parts : operators)
                .push_back(text("{} ({}{})", entry.op, entry.nodes[0],
                                entry.nodes.size() > 1 ? text(" and {} more", entry.nodes.size() - 1) : ""));
        }
    }
    std::vector<std::string> sentences;
    if (!operators.empty()) {
        sentences.push_back(text("{} has {}: {}. To get past them, give their outputs with --supply",
                                 fileName(model.path), counted(std::ssize(operators), "unsupported operator"),
                                 join(operators, ", ")));
    }
    if (!parts.empty()) {
        sentences.push_back(
            text("{} has what graphstep does not read: {}. To run as if that were not there, and risk wrong "
                 "numbers, pass --lenient",
                 fileName(model.path), join(parts, "; ")));
    }
    if (!sentences.empty()) {
        throw Error(ErrorKind::Unsupported, join(sentences, ". "));
    }
}

BatchResult runBatch(const Model& model, const BoundInputs& inputs, const BatchOptions& options, RunControl* control) {
    if (!options.computed && !options.failure) {
        requireSupported(model, options.supplied);
    }
    Recorder recorder(model, inputs, options);
    TensorCache cache(std::nullopt);
    Machine machine(model.graph, inputs.values, cache, options.seed, inputs.variables);
    BatchResult result;
    std::optional<Stop> stop = options.failure;
    while (!stop) {
        std::optional<Event> event;
        try {
            const CancellationScope scope(control != nullptr ? &control->pause : nullptr);
            throwIfCancelled();
            if (const Position at = machine.position(); at.node == nullptr) {
                result.outputs = cache.get(machine.results());
                stop = {StopReason::Finished};
            } else if (stop = at.isNodeStart ? stopBefore(options.breakpoints, at) : std::nullopt; !stop) {
                event = move(machine, options);
            }
        } catch (const Error& error) {
            stop = stopFor(error, machine.position());
        }
        if (event && event->isStep()) {
            ++result.steps;
            result.operatorUs += event->durationUs;
            recorder.add(*event, cache);
            stop = stopAfter(options.breakpoints, *event, cache);
            if (control != nullptr && control->onStep) {
                control->onStep(event->node(), machine.fractionDone());
            }
        }
    }
    result.stop = *stop;
    recorder.finish(result.stop);
    return result;
}

}  // namespace graphstep
