#include "core/layout/diagram.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/graph/traits.h"
#include "core/layout/labels.h"

namespace graphstep::layout {
namespace {

constexpr std::size_t longestTitle = 32;
constexpr std::ptrdiff_t mostParallelLinks = 4;

class DiagramBuilder {
public:
    DiagramBuilder(Diagram& diagram, const MeasureText& measure)
        : diagram_(diagram),
          graph_(*diagram.graph),
          structure_(*diagram.structure),
          measure_(measure),
          isFocused_(diagram.options.focus != noNode) {}

    void build() {
        findFoldedValues();
        chooseNodes();
        addNodes();
        addSources();
        addLinks();
        bundleLinks();
        scopeTerminals();
        hostFoldedNodes();
        for (Box& box : diagram_.boxes) {
            fitToText(box, measure_);
        }
    }

private:
    [[nodiscard]] bool isFolded(NodeId node) const {
        const NodeRole role = structure_.roles[node];
        return node != diagram_.options.focus && (role == NodeRole::Constant || (role == NodeRole::ShapeArithmetic &&
                                                                                 diagram_.options.foldShapeArithmetic));
    }

    void findFoldedValues() {
        for (const ValueInfo& value : graph_.values) {
            isFolded_.push_back(value.producer != noNode ? isFolded(value.producer) : value.weight != nullptr);
        }
    }

    void chooseNodes() {
        isDrawn_.assign(graph_.nodes.size(), false);
        if (isFocused_) {
            isDrawn_[diagram_.options.focus] = true;
            spreadFocus(true);
            spreadFocus(false);
            return;
        }
        for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
            isDrawn_[id] = !isFolded(id);
        }
    }

    void spreadFocus(bool upwards) {
        std::vector<NodeId> frontier{diagram_.options.focus};
        for (int distance = 0; distance < diagram_.options.focusRadius; ++distance) {
            std::vector<NodeId> next;
            const auto reach = [&](NodeId node) {
                if (node != noNode && !isDrawn_[node] && !isFolded(node)) {
                    isDrawn_[node] = true;
                    next.push_back(node);
                }
            };
            for (const NodeId id : frontier) {
                if (upwards) {
                    for (const ValueId value : graph_.nodes[id].dependencies()) {
                        reach(graph_.value(value).producer);
                    }
                    continue;
                }
                for (const ValueId value : graph_.nodes[id].outputs) {
                    if (value != noValue) {
                        std::ranges::for_each(graph_.value(value).consumers, reach);
                    }
                }
            }
            frontier = std::move(next);
        }
    }

    BoxId add(Box box) {
        diagram_.boxes.push_back(std::move(box));
        return BoxId(diagram_.boxes.size()) - 1;
    }

    BoxId addTerminal(BoxKind kind, ValueId value) {
        return add({.kind = kind, .value = value, .title = shortened(graph_.value(value).name(), longestTitle)});
    }

    void addNodes() {
        const std::vector<Scope>& scopes = structure_.scopes;
        std::vector<ScopeId> outermostClosed(scopes.size(), rootScope);
        for (ScopeId id = 1; id < std::ssize(scopes) && !isFocused_; ++id) {
            const ScopeId above = outermostClosed[scopes[id].parent];
            outermostClosed[id] = above != rootScope || diagram_.options.open[id] ? above : id;
        }
        RowWriter writer(graph_, diagram_.options);
        std::vector<BoxId> boxOfScope(scopes.size(), noBox);
        diagram_.boxOfNode.assign(graph_.nodes.size(), noBox);
        for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
            if (!isDrawn_[id]) {
                continue;
            }
            throwIfCancelled();
            const Node& node = graph_.nodes[id];
            const ScopeId closed = outermostClosed[structure_.scopeOf[id]];
            if (closed == rootScope) {
                diagram_.boxOfNode[id] =
                    add({.category = node.bodies.empty() ? traitsOf(node).category : OpCategory::Control,
                         .node = id,
                         .scope = isFocused_ ? rootScope : structure_.scopeOf[id],
                         .title = shortened(node.op, longestTitle),
                         .rows = writer.rows(node, isFolded_)});
                continue;
            }
            if (boxOfScope[closed] == noBox) {
                boxOfScope[closed] = add({.kind = BoxKind::Group,
                                          .group = closed,
                                          .scope = scopes[closed].parent,
                                          .title = shortened(scopes[closed].name, longestTitle),
                                          .rows = RowWriter::rows(scopes[closed])});
            }
            diagram_.boxOfNode[id] = boxOfScope[closed];
        }
    }

    void addSources() {
        diagram_.boxOfValue.assign(graph_.values.size(), noBox);
        sourceKinds_.assign(graph_.values.size(), BoxKind::Undefined);
        for (ValueId id = 0; id < std::ssize(graph_.values); ++id) {
            const ValueInfo& value = graph_.value(id);
            if (value.producer != noNode) {
                diagram_.boxOfValue[id] = diagram_.boxOfNode[value.producer];
            }
            if (value.producer != noNode || value.weight) {
                sourceKinds_[id] = BoxKind::Outer;
            }
        }
        for (const ValueId capture : graph_.captures) {
            sourceKinds_[capture] = BoxKind::Outer;
        }
        for (const ValueId input : graph_.inputs) {
            sourceKinds_[input] = BoxKind::Input;
            if (!isFolded_[input] && !isFocused_) {
                sourceOf(input);
            }
        }
    }

    BoxId sourceOf(ValueId value) {
        if (diagram_.boxOfValue[value] == noBox) {
            diagram_.boxOfValue[value] = addTerminal(sourceKinds_[value], value);
        }
        return diagram_.boxOfValue[value];
    }

    void addLinks() {
        for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
            if (!isDrawn_[id]) {
                continue;
            }
            const BoxId to = diagram_.boxOfNode[id];
            for (const ValueId value : graph_.nodes[id].dependencies()) {
                if (isFolded_[value]) {
                    continue;
                }
                const BoxId from = sourceOf(value);
                if (from != to || diagram_.boxes[to].kind == BoxKind::Node) {
                    diagram_.links.push_back({.from = from, .to = to, .value = value});
                }
            }
        }
        for (const ValueId output : graph_.outputs) {
            if (output != noValue && (!isFocused_ || diagram_.boxOfValue[output] != noBox)) {
                const BoxId from = sourceOf(output);
                diagram_.links.push_back({.from = from, .to = addTerminal(BoxKind::Output, output), .value = output});
            }
        }
    }

    /// Leaves room for the shape that a run will put in place of a vague one.
    [[nodiscard]] int labelWidth(const TypeInfo& type) const {
        const double known = measure_(shapeLabel(type), TextStyle::EdgeLabel);
        if (type.fixedShape()) {
            return int(std::ceil(known));
        }
        const double digit = measure_("0", TextStyle::EdgeLabel);
        const std::size_t rank = std::min<std::size_t>(type.dims ? type.dims->size() : 3, 6);
        return int(std::ceil(std::max(known + digit, digit * 3.2 * double(rank))));
    }

    /// Drops repeats, keeping the order of each node's inputs, and turns many links between two boxes into one.
    void bundleLinks() {
        std::vector<Link>& links = diagram_.links;
        std::vector<Link*> sorted;
        for (Link& link : links) {
            sorted.push_back(&link);
        }
        std::ranges::sort(sorted, {}, [](Link* link) { return std::tuple(link->to, link->from, link->value, link); });
        for (auto first = sorted.begin(); first != sorted.end();) {
            auto last = first + 1;
            int distinct = 1;
            for (; last != sorted.end() && (*last)->to == (*first)->to && (*last)->from == (*first)->from; ++last) {
                (*last)->valueCount = (*last)->value != last[-1]->value ? 1 : 0;
                distinct += (*last)->valueCount;
            }
            if (distinct > mostParallelLinks) {
                std::for_each(first, last, [](Link* link) { link->valueCount = 0; });
                (*first)->valueCount = distinct;
            }
            first = last;
        }
        std::erase_if(links, [](const Link& link) { return link.valueCount == 0; });
        for (Link& link : links) {
            link.labelWidth = link.valueCount == 1 ? labelWidth(graph_.value(link.value).type())
                                                   : int(measure_("0000 values", TextStyle::EdgeLabel));
        }
    }

    /// Puts an input in the frame of its consumers and an output in its producer's, so that neither needs a long line.
    void scopeTerminals() {
        std::vector<Box>& boxes = diagram_.boxes;
        std::vector<bool> isPlaced(boxes.size());
        for (const Link& link : diagram_.links) {
            Box& from = boxes[link.from];
            Box& to = boxes[link.to];
            if (to.kind == BoxKind::Output) {
                to.scope = from.scope;
            } else if (from.value != noValue) {
                from.scope = isPlaced[link.from] ? structure_.commonScope(from.scope, to.scope) : to.scope;
                isPlaced[link.from] = true;
            }
        }
    }

    [[nodiscard]] BoxId firstConsumerBox(const ValueInfo& value) const {
        for (const NodeId consumer : value.consumers) {
            if (diagram_.boxOfNode[consumer] != noBox) {
                return diagram_.boxOfNode[consumer];
            }
        }
        return noBox;
    }

    void hostFoldedNodes() {
        for (auto id = NodeId(graph_.nodes.size()) - 1; id >= 0; --id) {
            for (const ValueId output : graph_.nodes[id].outputs) {
                if (output != noValue && isFolded(id) && diagram_.boxOfNode[id] == noBox) {
                    diagram_.boxOfNode[id] = firstConsumerBox(graph_.value(output));
                }
            }
        }
        for (ValueId id = 0; id < std::ssize(graph_.values); ++id) {
            if (isFolded_[id] && diagram_.boxOfValue[id] == noBox) {
                diagram_.boxOfValue[id] = firstConsumerBox(graph_.value(id));
            }
        }
    }

    Diagram& diagram_;
    const Graph& graph_;
    const GraphStructure& structure_;
    const MeasureText& measure_;
    bool isFocused_;
    std::vector<bool> isFolded_;        ///< By ValueId.
    std::vector<BoxKind> sourceKinds_;  ///< By ValueId.
    std::vector<bool> isDrawn_;         ///< By NodeId.
};

}  // namespace

std::span<const Band> Diagram::bandsBetween(double top, double bottom) const {
    const auto first = std::ranges::lower_bound(bands, top, {}, &Band::bottom);
    return {first, std::ranges::upper_bound(first, bands.end(), bottom, {}, &Band::top)};
}

std::string Diagram::nameOf(BoxId box) const {
    const Box& named = boxes[box];
    if (named.kind == BoxKind::Node) {
        return graph->nodes[named.node].name;
    }
    return named.kind == BoxKind::Group ? structure->path(named.group) : graph->value(named.value).name();
}

std::string Diagram::frameTitle(ScopeId scope) const {
    return shortened(structure->scopes[scope].name, longestTitle);
}

void fitToText(Box& box, const MeasureText& measure) {
    constexpr double narrowestNode = 52;
    constexpr int stubHeight = 18;
    constexpr int categoryBarHeight = 7;
    if (box.isStub()) {
        box.rect.width = std::ceil(measure(box.title, TextStyle::EdgeLabel)) + glyphWidth + 2 * textPadding - 4;
        box.rect.height = stubHeight;
        return;
    }
    const bool isGroup = box.kind == BoxKind::Group;
    double width = measure(box.title, TextStyle::Title) + (box.kind == BoxKind::Node ? 0
                                                           : isGroup                 ? glyphWidth + 4
                                                                                     : 8);
    for (const Row& row : box.rows) {
        width = std::max(width, measure(row.label, TextStyle::RowLabel) + (row.label.empty() ? 0 : rowGap) +
                                    measure(row.text, TextStyle::Row) + (row.body >= 0 ? glyphWidth : 0));
    }
    box.rect.width = std::max(narrowestNode, 2 * std::ceil(width / 2) + 2 * textPadding);
    box.rect.height = titleHeight + (box.rows.empty() ? 0 : 2 * rowsPadding + rowHeight * int(box.rows.size())) +
                      (isGroup ? categoryBarHeight : 0);
}

Diagram buildDiagram(std::shared_ptr<const Graph> graph, std::shared_ptr<const GraphStructure> structure,
                     ViewOptions options, const MeasureText& measure) {
    if (options.open.empty()) {
        constexpr int mostNodesOnAScreen = 48;
        const bool isOutline = options.startsAsOutline && structure->scopes[rootScope].nodeCount > mostNodesOnAScreen;
        options.open = isOutline ? structure->outline() : structure->initiallyOpen();
    }
    Diagram diagram{.graph = std::move(graph), .structure = std::move(structure), .options = std::move(options)};
    DiagramBuilder(diagram, measure).build();
    return diagram;
}

}  // namespace graphstep::layout
