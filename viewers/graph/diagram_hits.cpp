#include "viewers/graph/diagram_hits.h"

#include <QLineF>
#include <QStringList>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/layout/labels.h"
#include "viewers/graph/diagram_painter.h"
#include "viewers/graph/diagram_style.h"

namespace graphstep {
namespace {

using namespace layout;

double distanceToCurve(const Curve& curve, QPointF point) {
    double nearest = INFINITY;
    for (const QPolygonF& polygon : toPath(curve).toSubpathPolygons()) {
        for (qsizetype i = 1; i < polygon.size(); ++i) {
            const QPointF along = polygon[i] - polygon[i - 1];
            const double fraction =
                QPointF::dotProduct(point - polygon[i - 1], along) / std::max(1e-9, QPointF::dotProduct(along, along));
            nearest =
                std::min(nearest, QLineF(point, polygon[i - 1] + along * std::clamp(fraction, 0.0, 1.0)).length());
        }
    }
    return nearest;
}

Hit hitBox(const Box& box, BoxId id, QPointF point) {
    if (box.isStub()) {
        return {.kind = Hit::Kind::Stub, .box = id, .value = box.value};
    }
    if (box.kind == BoxKind::Group && point.x() < box.rect.x + textPadding + glyphWidth &&
        point.y() < box.rect.y + titleHeight) {
        return {.kind = Hit::Kind::ScopeToggle, .box = id, .scope = box.group};
    }
    for (int index = 0; index < std::ssize(box.rows); ++index) {
        const Row& row = box.rows[index];
        if (toQt(box.rowRect(index)).contains(point) && (row.body >= 0 || row.value != noValue)) {
            return {row.body >= 0 ? Hit::Kind::Body : Hit::Kind::Value, id, row.value, row.body, box.scope};
        }
    }
    return {.kind = Hit::Kind::Box, .box = id, .value = box.value, .scope = box.scope};
}

QString escaped(std::string_view raw) {
    return toQt(shortened(raw, 200)).toHtmlEscaped();
}

QStringList describeValue(const Graph& graph, const GraphFacts& facts, ValueId value) {
    QStringList lines{"<b>" + escaped(graph.value(value).name()) + "</b>", escaped(describe(facts.type(graph, value)))};
    if (const ValueSummary* summary = facts.summary(graph, value); summary != nullptr && summary->stats) {
        const Statistics& stats = *summary->stats;
        lines << escaped(text("min {:.5g}, max {:.5g}, mean {:.5g}", stats.min, stats.max, stats.mean));
        if (stats.nan + stats.inf > 0) {
            lines << escaped(text("{} NaN, {} infinite", groupedDigits(stats.nan), groupedDigits(stats.inf)));
        }
    }
    return lines;
}

QStringList describeNode(const Node& node, const GraphFacts& facts) {
    constexpr qsizetype mostLines = 8;
    QStringList lines{"<b>" + escaped(node.name) + "</b>", escaped(describeOperator(node))};
    if (const auto found = facts.diagnostics.find(node.name); found != facts.diagnostics.end()) {
        for (const Diagnostic* diagnostic : found->second) {
            lines << escaped(text("{}: {}", name(diagnostic->severity), diagnostic->message));
        }
    }
    return lines.mid(0, mostLines);
}

}  // namespace

Hit hitTest(const Diagram& diagram, QPointF point, double slack) {
    Hit hit;
    for (const Band& band : diagram.bandsBetween(point.y() - slack, point.y() + slack)) {
        for (const BoxId id : band.boxes) {
            const Box& box = diagram.boxes[id];
            if (box.kind == BoxKind::Node && breakpointSpot(box).contains(point)) {
                return {.kind = Hit::Kind::BreakpointSpot, .box = id, .scope = box.scope};
            }
            if (toQt(box.rect).contains(point)) {
                return hitBox(box, id, point);
            }
        }
        for (const Frame& frame : band.frames) {
            if (toQt(frame.title).contains(point)) {
                return {.kind = Hit::Kind::ScopeToggle, .scope = frame.scope};
            }
            hit.scope = toQt(frame.rect).contains(point) ? frame.scope : hit.scope;
        }
        for (const Wire& wire : band.wires) {
            const bool isNear = hullOf(wire.curve).adjusted(-slack, -slack, slack, slack).contains(point);
            const double distance = toQt(wire.label).contains(point) ? 0
                                    : isNear                         ? distanceToCurve(wire.curve, point)
                                                                     : INFINITY;
            if (distance <= slack) {
                slack = distance;
                hit.kind = Hit::Kind::Value;
                hit.value = wire.value;
            }
        }
    }
    return hit;
}

BoxId nearestBox(const Diagram& diagram, QPointF point) {
    constexpr double reach = 400;
    const double y = std::clamp(point.y(), 0.0, diagram.bounds.height);
    BoxId nearest = noBox;
    double least = INFINITY;
    for (const Band& band : diagram.bandsBetween(y - reach, y + reach)) {
        for (const BoxId id : band.boxes) {
            const double distance = QLineF(point, toQt(diagram.boxes[id].rect.center())).length();
            if (distance < least && leadingNode(diagram, id) != noNode) {
                least = distance;
                nearest = id;
            }
        }
    }
    return nearest;
}

BoxId neighborBox(const Diagram& diagram, BoxId from, int key) {
    const Point here = diagram.boxes[from].rect.center();
    BoxId best = noBox;
    double least = INFINITY;
    const auto consider = [&](BoxId id, double verticalCost) {
        const Point there = diagram.boxes[id].rect.center();
        const double distance = std::abs(there.x - here.x) + verticalCost * std::abs(there.y - here.y);
        if (distance < least && id != from) {
            least = distance;
            best = id;
        }
    };
    if (key == Qt::Key_Up || key == Qt::Key_Down) {
        for (const Link& link : diagram.links) {
            if ((key == Qt::Key_Up ? link.to : link.from) == from) {
                consider(key == Qt::Key_Up ? link.from : link.to, 1);
            }
        }
        return best;
    }
    constexpr double reach = 200;
    for (const Band& band : diagram.bandsBetween(here.y - reach, here.y + reach)) {
        for (const BoxId id : band.boxes) {
            const Rect& rect = diagram.boxes[id].rect;
            if (!diagram.boxes[id].isStub() && std::abs(rect.center().y - here.y) < reach &&
                (key == Qt::Key_Left ? rect.right() < here.x : rect.x > here.x)) {
                consider(id, 4);
            }
        }
    }
    return best;
}

GraphSelection selectionOf(const Diagram& diagram, BoxId box) {
    if (box == noBox || diagram.boxes[box].kind == BoxKind::Group) {
        return {};
    }
    return {diagram.graph.get(), diagram.boxes[box].node, diagram.boxes[box].value};
}

NodeId leadingNode(const Diagram& diagram, BoxId box) {
    if (box == noBox) {
        return noNode;
    }
    const Box& led = diagram.boxes[box];
    return led.kind == BoxKind::Group ? diagram.structure->scopes[led.group].firstNode : led.node;
}

QString toolTipFor(const Diagram& diagram, const GraphFacts& facts, const Hit& hit) {
    const Box* box = hit.box != noBox ? &diagram.boxes[hit.box] : nullptr;
    QStringList lines;
    if (hit.kind == Hit::Kind::BreakpointSpot) {
        lines << "Set or clear a breakpoint";
    } else if (hit.kind == Hit::Kind::ScopeToggle) {
        lines << (box != nullptr ? "Expand " : "Collapse ") + escaped(diagram.structure->path(hit.scope));
    } else if (hit.value != noValue) {
        lines = describeValue(*diagram.graph, facts, hit.value);
        if (box != nullptr && box->isStub()) {
            lines << (box->kind == BoxKind::StubIn ? "Click to go to its source" : "Click to go to a consumer");
        } else if (box != nullptr && box->kind == BoxKind::Undefined) {
            lines << "Nothing defines this value";
        }
    } else if (box != nullptr && box->kind == BoxKind::Group) {
        lines << "<b>" + escaped(diagram.nameOf(hit.box)) + "</b>" << "Double-click to expand";
    } else if (box != nullptr) {
        lines = describeNode(diagram.graph->nodes[box->node], facts);
    }
    return lines.isEmpty() ? QString() : "<p style='white-space:pre'>" + lines.join("<br>") + "</p>";
}

}  // namespace graphstep
