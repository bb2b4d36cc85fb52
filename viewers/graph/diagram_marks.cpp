#include "viewers/graph/diagram_marks.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/layout/labels.h"

namespace graphstep {
namespace {

using layout::BoxId;
using layout::Diagram;
using layout::noBox;

void markNumbers(BoxMarks& marks, const ValueSummary* summary) {
    if (summary != nullptr && summary->stats) {
        marks.hasNaN = marks.hasNaN || summary->stats->nan > 0;
        marks.hasInf = marks.hasInf || summary->stats->inf > 0;
    }
}

void markNode(BoxMarks& marks, const Diagram& diagram, const GraphFacts& facts, Coloring coloring, NodeId id) {
    const Graph& graph = *diagram.graph;
    const Node& node = graph.nodes[id];
    const layout::Box& box = diagram.boxes[diagram.boxOfNode[id]];
    const bool isFolded =
        box.kind == layout::BoxKind::Node ? box.node != id : diagram.structure->roles[id] == layout::NodeRole::Constant;
    if (!facts.comparison.empty()) {
        // A folded node must not hide a fault, but neither should it make its host look unchecked.
        if (const DiffStatus status = facts.compared(node).status; !isFolded || status > DiffStatus::Unchecked) {
            marks.status = std::max(marks.status.value_or(status), status);
        }
    }
    if (isFolded) {
        return;
    }
    marks.figure = combineFigures(coloring, marks.figure, facts.figure(coloring, graph, id));
    if (facts.snapshot) {
        ++(facts.snapshot->progress(graph, id).executed ? marks.executed : marks.waiting);
        for (const ValueId output : node.outputs) {
            markNumbers(marks, output != noValue ? facts.summary(graph, output) : nullptr);
        }
    }
}

void addFlag(DiagramMarks& marks, const Diagram& diagram, NodeId node, Flag::Kind kind, std::string word) {
    const BoxId box = node != noNode ? diagram.boxOfNode[node] : noBox;
    if (box == noBox) {
        return;
    }
    if (diagram.boxes[box].node != node) {
        word += ": " + layout::shortened(diagram.graph->nodes[node].op, 24);
    }
    std::erase_if(marks.flags, [&](const Flag& flag) { return flag.box == box; });
    marks.flags.push_back({box, node, kind, std::move(word)});
}

void addFlags(DiagramMarks& marks, const Diagram& diagram, const Snapshot& snapshot) {
    for (const StackFrame& frame : snapshot.stack) {
        if (frame.graph == diagram.graph.get() && frame.node != nullptr) {
            addFlag(marks, diagram, NodeId(frame.node - frame.graph->nodes.data()), Flag::Kind::Current,
                    &frame == &snapshot.stack.back() ? "next" : "inside");
        }
    }
    if (!blamesNode(snapshot.stop)) {
        return;
    }
    const NodeId node = diagram.structure->find(snapshot.stop.node);
    switch (snapshot.stop.reason) {
        case StopReason::NaN:
            return addFlag(marks, diagram, node, Flag::Kind::NaN, "made NaN");
        case StopReason::Inf:
            return addFlag(marks, diagram, node, Flag::Kind::Inf, "made Inf");
        case StopReason::Unsupported:
            return addFlag(marks, diagram, node, Flag::Kind::Failed, "unsupported");
        default:
            return addFlag(marks, diagram, node, Flag::Kind::Failed, "failed");
    }
}

}  // namespace

bool blamesNode(const Stop& stop) {
    return !stop.node.empty() && (stop.reason == StopReason::NaN || stop.reason == StopReason::Inf ||
                                  stop.reason == StopReason::Error || stop.reason == StopReason::Unsupported);
}

double DiagramMarks::fraction(double figure) const {
    if (figure <= 0) {
        return 0;
    }
    return highest > lowest ? std::clamp(std::log(figure / lowest) / std::log(highest / lowest), 0.0, 1.0) : 1;
}

DiagramMarks markDiagram(const Diagram& diagram, const GraphFacts& facts, Coloring coloring,
                         std::span<const GraphSelection> found) {
    DiagramMarks marks{.boxes = std::vector<BoxMarks>(diagram.boxes.size()), .coloring = coloring};
    BoxMarks undrawn;
    const auto of = [&](BoxId box) -> BoxMarks& { return box != noBox ? marks.boxes[box] : undrawn; };
    const auto named = [&](const std::string& nodeName) -> BoxMarks& {
        const NodeId node = diagram.structure->find(nodeName);
        return of(node != noNode ? diagram.boxOfNode[node] : noBox);
    };
    for (NodeId id = 0; id < std::ssize(diagram.boxOfNode); ++id) {
        if (diagram.boxOfNode[id] != noBox) {
            markNode(of(diagram.boxOfNode[id]), diagram, facts, coloring, id);
        }
    }
    for (const std::string& nodeName : facts.breakpoints) {
        named(nodeName).breakpoint = true;
    }
    marks.isOfRepair = !facts.widened.empty();
    for (const std::string& nodeName : facts.widened) {
        ++named(nodeName).widened;
    }
    for (const auto& [nodeName, diagnostics] : facts.diagnostics) {
        std::optional<Severity>& worst = named(nodeName).severity;
        for (const Diagnostic* diagnostic : diagnostics) {
            worst = std::max(worst.value_or(Severity::Note), diagnostic->severity);
        }
    }
    for (ValueId id = 0; !facts.edited.empty() && id < std::ssize(diagram.boxOfValue); ++id) {
        of(diagram.boxOfValue[id]).isEdited |= facts.edited.contains(&diagram.graph->value(id));
    }
    for (const GraphSelection& match : found) {
        if (match.graph == diagram.graph.get()) {
            of(match.isNode() ? diagram.boxOfNode[match.node] : diagram.boxOfValue[match.value]).found = true;
        }
    }
    for (BoxId id = 0; id < std::ssize(marks.boxes); ++id) {
        if (const layout::Box& box = diagram.boxes[id]; box.value != noValue && !box.isStub()) {
            markNumbers(marks.boxes[id], facts.summary(*diagram.graph, box.value));
        }
        if (const double figure = marks.boxes[id].figure; figure > 0 && std::isfinite(figure)) {
            marks.lowest = marks.lowest > 0 ? std::min(marks.lowest, figure) : figure;
            marks.highest = std::max(marks.highest, figure);
        }
    }
    if (coloring == Coloring::Effect) {
        // Layers that cost next to nothing would otherwise take up most of the scale.
        constexpr double leastShare = 1e-2;
        marks.lowest = std::max(marks.lowest, marks.highest * leastShare);
    }
    if (facts.snapshot) {
        addFlags(marks, diagram, *facts.snapshot);
    }
    return marks;
}

}  // namespace graphstep
