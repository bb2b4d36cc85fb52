#include "core/layout/sheets.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/layout/arrange.h"
#include "core/layout/labels.h"

namespace graphstep::layout {
namespace {

std::string_view kindName(BoxKind kind) {
    switch (kind) {
        case BoxKind::Node:
            return "node";
        case BoxKind::Group:
            return "group";
        case BoxKind::Input:
            return "input";
        case BoxKind::Output:
            return "output";
        case BoxKind::Outer:
            return "outer";
        case BoxKind::Undefined:
            return "undefined";
        case BoxKind::StubIn:
            return "stub";
        case BoxKind::StubOut:
            return "stub";
    }
    return {};
}

std::string jsonString(const std::string& raw) {
    return nlohmann::json(raw).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string jsonPlace(const Rect& rect) {
    return text(R"("x": {:.1f}, "y": {:.1f}, "width": {:.1f}, "height": {:.1f})", rect.x, rect.y, rect.width,
                rect.height);
}

void appendItem(std::string& list, const std::string& members) {
    list += list.empty() ? "\n{" : ",\n{";
    list += members;
    list += '}';
}

/// Gives each box a quoted name of its own. Nodes keep theirs, even where a value or a scope has the same.
class BoxNamer {
public:
    explicit BoxNamer(std::span<const Sheet> sheets) {
        for (const Sheet& sheet : sheets) {
            for (const Node& node : sheet.diagram->graph->nodes) {
                taken_.insert(node.name);
            }
        }
    }

    std::vector<std::string> names(const Diagram& diagram) {
        std::vector<std::string> names(diagram.boxes.size());
        for (BoxId id = 0; id < std::ssize(names); ++id) {
            const BoxKind kind = diagram.boxes[id].kind;
            std::string unique = diagram.nameOf(id);
            while (kind != BoxKind::Node && !taken_.insert(unique).second) {
                unique = text("{} ({} {})", diagram.nameOf(id), kindName(kind), ++renamed_);
            }
            names[id] = jsonString(unique);
        }
        return names;
    }

private:
    std::unordered_set<std::string> taken_;
    int renamed_ = 0;
};

std::string jsonWire(const Wire& wire, const std::vector<std::string>& names, Point origin) {
    std::string members =
        text(R"("from": {}, "to": {}, "points": [)", names[wire.from], wire.to != noBox ? names[wire.to] : "null");
    for (const Point& point : wire.curve) {
        members += text("[{:.1f}, {:.1f}],", point.x + origin.x, point.y + origin.y);
    }
    members.back() = ']';
    return wire.label.width > 0 ? members + R"(, "label": {)" + jsonPlace(wire.label.moved(origin)) + "}" : members;
}

}  // namespace

std::vector<Sheet> layOutModel(const ModelPointer& model, bool expandAll, const MeasureText& measure) {
    constexpr double gap = 60;
    std::vector<std::pair<const Graph*, std::string>> graphs{{&model->graph, {}}};
    std::unordered_set<const Graph*> seen;
    for (std::size_t i = 0; expandAll && i < graphs.size(); ++i) {
        for (const Node& node : graphs[i].first->nodes) {
            for (const Body& body : node.bodies) {
                if (seen.insert(body.graph.get()).second) {
                    graphs.emplace_back(body.graph.get(), shortened(node.name, 40) + ": " + shortened(body.role, 30));
                }
            }
        }
    }
    std::vector<Sheet> sheets;
    LayoutCache cache;
    Point next;
    double right = 0;
    double columnHeight = 2000;
    for (const auto& [graph, title] : graphs) {
        auto structure = std::make_shared<const GraphStructure>(analyzeStructure(*graph));
        const ViewOptions options{.open = std::vector<bool>(expandAll ? structure->scopes.size() : 0, true)};
        Diagram diagram = buildDiagram({model, graph}, std::move(structure), options, measure);
        arrange(diagram, measure, {.cache = &cache});
        if (sheets.size() == 1 || (next.y > 0 && next.y + diagram.bounds.height > columnHeight)) {
            next = {right + gap, 0};
        }
        const Point origin{next.x, next.y + (title.empty() ? 0 : sheetTitleHeight)};
        right = std::max(right, origin.x + std::max(diagram.bounds.width, measure(title, TextStyle::Title)));
        columnHeight = std::max(columnHeight, diagram.bounds.height);
        next.y = origin.y + diagram.bounds.height + gap;
        sheets.push_back({std::make_shared<const Diagram>(std::move(diagram)), title, origin});
    }
    return sheets;
}

std::string toJson(std::span<const Sheet> sheets) {
    BoxNamer namer(sheets);
    std::string nodes;
    std::string stubs;
    std::string edges;
    std::string curves;
    for (const Sheet& sheet : sheets) {
        const Diagram& diagram = *sheet.diagram;
        const std::vector<std::string> names = namer.names(diagram);
        std::vector<std::vector<std::string>> held(names.size());
        for (NodeId node = 0; node < std::ssize(diagram.boxOfNode); ++node) {
            if (const BoxId box = diagram.boxOfNode[node]; box != noBox && diagram.boxes[box].node != node) {
                held[box].push_back(jsonString(diagram.graph->nodes[node].name));
            }
        }
        for (BoxId id = 0; id < std::ssize(names); ++id) {
            const Box& box = diagram.boxes[id];
            appendItem(box.isStub() ? stubs : nodes,
                       text(R"("name": {}, "kind": "{}", {}, "holds": [{}])", names[id], kindName(box.kind),
                            jsonPlace(box.rect.moved(sheet.origin)), join(held[id], ", ")));
        }
        for (const Link& link : diagram.links) {
            appendItem(edges, text(R"("from": {}, "to": {}, "value": {}, "stub": {})", names[link.from], names[link.to],
                                   jsonString(diagram.graph->value(link.value).name()), link.stub));
        }
        for (const Band& band : diagram.bands) {
            for (const Wire& wire : band.wires) {
                appendItem(curves, jsonWire(wire, names, sheet.origin));
            }
        }
    }
    return text(R"({{"schema": "graphstep-layout/1", "nodes": [{}], "edges": [{}], "stubs": [{}], "curves": [{}]}})",
                nodes, edges, stubs, curves) +
           "\n";
}

std::string toDot(std::span<const Sheet> sheets) {
    std::string dot =
        "digraph {\nnode [shape=box, style=rounded, fontname=sans, fontsize=11, height=0.3];\n"
        "edge [fontname=sans, fontsize=9, arrowsize=0.6];\n";
    for (std::size_t index = 0; index < sheets.size(); ++index) {
        const Diagram& diagram = *sheets[index].diagram;
        dot += text("subgraph {}{} {{\nlabel=\"{}\";\n", index > 0 ? "cluster" : "main", index,
                    dotText(sheets[index].title));
        for (BoxId id = 0; id < std::ssize(diagram.boxes); ++id) {
            const Box& box = diagram.boxes[id];
            if (box.isStub()) {
                continue;
            }
            std::string label = dotText(box.title);
            for (const Row& row : box.rows) {
                label += "\\n" + dotText(trim(row.label + " " + row.text));
            }
            const bool isValue = box.kind != BoxKind::Node && box.kind != BoxKind::Group;
            dot += text("n{}_{} [label=\"{}\", tooltip=\"{}\"{}];\n", index, id, label,
                        dotText(shortened(diagram.nameOf(id), 1000)), isValue ? ", shape=ellipse" : "");
        }
        for (const Link& link : diagram.links) {
            const std::string label = link.valueCount > 1 ? counted(link.valueCount, "value")
                                                          : shapeLabel(diagram.graph->value(link.value).type());
            dot += text("n{0}_{1} -> n{0}_{2} [label=\"{3}\"{4}];\n", index, link.from, link.to, dotText(label),
                        link.stub ? ", style=dashed" : "");
        }
        dot += "}\n";
    }
    return dot + "}\n";
}

}  // namespace graphstep::layout
