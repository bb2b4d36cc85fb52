#include "core/trace/trace_model.h"

#include <algorithm>
#include <list>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/formats/registry.h"
#include "core/graph/graph_builder.h"

namespace graphstep {
namespace {

constexpr auto notRecorded = "the trace does not hold this tensor";

TypeInfo typeOf(const ValueSummary& summary) {
    return summary.kind == ValueKind::Tensor ? TypeInfo::of(summary.dtype, summary.shape)
                                             : TypeInfo{.containers = {summary.kind}, .dtype = summary.dtype};
}

/// A graph that grows as the steps inside it are met.
class Draft {
public:
    Draft(const Dialect* dialect, Draft* parent, std::string role)
        : dialect_(dialect), parent_(parent), role_(std::move(role)) {}

    Draft& body(const FrameRecord& frame) {
        std::list<Draft>& bodies = bodies_[nodeNamed(frame.node)];
        const auto found = std::ranges::find(bodies, frame.body, &Draft::role_);
        return found != bodies.end() ? *found : bodies.emplace_back(dialect_, this, frame.body);
    }

    void addInput(const OutputRecord& input) { graph_.inputs.push_back(define(input)); }

    void addOutput(const std::string& valueName) {
        if (const auto found = values_.find(valueName); found != values_.end()) {
            graph_.outputs.push_back(found->second);
        }
    }

    void addStep(const StepRecord& step) {
        Node& node = graph_.nodes[nodeNamed(step.node)];
        if (node.op == unknownOp) {
            node.op = step.op;
            node.isConstant = step.inputs.empty() && familyOf(node) == Family::Constant;
            for (const std::string& input : step.inputs) {
                node.inputs.push_back(input.empty() ? noValue : use(input));
            }
        }
        for (const OutputRecord& output : step.outputs) {
            if (const ValueId id = define(output); std::ranges::count(node.outputs, id) == 0) {
                node.outputs.push_back(id);
            }
        }
    }

    Graph finish(std::vector<Diagnostic>& diagnostics) {
        for (auto& [node, bodies] : bodies_) {
            for (Draft& body : bodies) {
                graph_.nodes[node].bodies.push_back(
                    {body.role_, std::make_shared<const Graph>(body.finish(diagnostics)), body.captured_});
            }
        }
        finishGraph(graph_, diagnostics);
        return std::move(graph_);
    }

private:
    /// A filter may have kept the steps inside a node and dropped the node's own.
    static constexpr auto unknownOp = "(not traced)";

    NodeId nodeNamed(const std::string& nodeName) {
        const auto [entry, isNew] = nodes_.try_emplace(nodeName, NodeId(graph_.nodes.size()));
        if (isNew) {
            graph_.nodes.push_back({.name = nodeName, .dialect = dialect_, .op = unknownOp});
        }
        return entry->second;
    }

    ValueId define(const OutputRecord& record) {
        const auto [entry, isNew] = values_.try_emplace(record.name, noValue);
        if (isNew) {
            entry->second = addValue(graph_, record.name, typeOf(record.summary));
        } else if (TypeInfo& type = graph_.values[entry->second].declared; type != typeOf(record.summary)) {
            type.dims.reset();
        }
        return entry->second;
    }

    [[nodiscard]] bool inherits(const std::string& valueName) const {
        return parent_ != nullptr && dialect_->seesOuterNames != nullptr && dialect_->seesOuterNames(role_) &&
               (parent_->values_.contains(valueName) || parent_->inherits(valueName));
    }

    ValueId use(const std::string& valueName) {
        if (const auto found = values_.find(valueName); found != values_.end()) {
            return found->second;
        }
        // What no step computes is most often a weight in the main graph, and an argument in a body.
        const ValueId id = values_[valueName] = addValue(
            graph_, valueName, {}, parent_ == nullptr ? Weight::missing(DType::Unknown, {}, notRecorded) : nullptr);
        if (inherits(valueName)) {
            graph_.captures.push_back(id);
            captured_.push_back(parent_->use(valueName));
        } else if (parent_ != nullptr) {
            graph_.inputs.push_back(id);
        }
        return id;
    }

    const Dialect* dialect_;
    Draft* parent_;
    std::string role_;
    Graph graph_;
    std::vector<ValueId> captured_;
    std::unordered_map<std::string, NodeId> nodes_;
    std::unordered_map<std::string, ValueId> values_;
    std::map<NodeId, std::list<Draft>> bodies_;
};

}  // namespace

ModelPointer modelFromSteps(const SavedTrace& trace, const std::string& path) {
    auto model = std::make_shared<Model>(Model{.path = path,
                                               .format = "trace",
                                               .dialect = &dialectOfFormat(trace.modelFormat),
                                               .metadata = {{"model", trace.modelPath}},
                                               .cannotRun = "it was rebuilt from the steps of a trace"});
    Draft main(model->dialect, nullptr, {});
    for (const OutputRecord& input : trace.inputs) {
        main.addInput(input);
    }
    for (const StepRecord& step : trace.steps) {
        throwIfCancelled();
        if (std::ssize(step.frames) > limits::bodyNesting) {
            fail(ErrorKind::Limit, "the step of '{}' is inside {} bodies; the most is {}", step.node,
                 step.frames.size(), limits::bodyNesting);
        }
        Draft* draft = &main;
        for (const FrameRecord& frame : step.frames) {
            draft = &draft->body(frame);
        }
        draft->addStep(step);
    }
    for (const std::string& output : trace.outputs) {
        main.addOutput(output);
    }
    model->graph = main.finish(model->diagnostics);
    model->listedNodeCount = std::ssize(model->graph.nodes);
    return model;
}

}  // namespace graphstep
