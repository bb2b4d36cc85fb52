#include "viewers/graph/scope_names.h"

#include <QPainter>
#include <algorithm>
#include <map>

#include "viewers/graph/diagram_style.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

using namespace layout;

/// Where each scope lies, whether it is collapsed or open, and in one frame or several.
std::map<ScopeId, QRectF> placesOfScopes(const Diagram& diagram, const QRectF& area) {
    std::map<ScopeId, QRectF> places;
    for (const Band& band : diagram.bandsBetween(area.top(), area.bottom())) {
        for (const Frame& frame : band.frames) {
            places[frame.scope] |= toQt(frame.rect);
        }
        for (const BoxId id : band.boxes) {
            if (const Box& box = diagram.boxes[id]; box.kind == BoxKind::Group) {
                places[box.group] = toQt(box.rect);
            }
        }
    }
    return places;
}

}  // namespace

std::vector<ScopeName> placeScopeNames(const Diagram& diagram, const QTransform& toView, const QRectF& view,
                                       const QFontMetricsF& metrics) {
    constexpr double gap = 12;
    const std::vector<Scope>& scopes = diagram.structure->scopes;
    const std::map<ScopeId, QRectF> found = placesOfScopes(diagram, toView.inverted().mapRect(view));
    std::vector<std::pair<ScopeId, QRectF>> places(found.begin(), found.end());
    std::ranges::stable_sort(places, {}, [&](const auto& place) { return scopes[place.first].depth; });

    std::vector<ScopeName> names;
    const std::vector<bool> wrappers = diagram.structure->outline();
    for (const auto& [id, place] : places) {
        const QRectF scope = toView.mapRect(place) & view;
        if (scope.isEmpty()) {
            continue;
        }
        // The outline's parts are named on the right, and what wraps them or lies inside them on the left.
        const bool isPart = !wrappers[id] && wrappers[scopes[id].parent];
        const QString text = toQt(diagram.frameTitle(id));
        QRectF rect(0, 0, metrics.horizontalAdvance(text) + 8, metrics.height());
        rect.moveCenter({0, wrappers[id] ? scope.top() : scope.center().y()});
        rect.moveLeft(std::clamp(isPart ? scope.right() + gap : scope.left() - gap - rect.width(), 0.0,
                                 std::max(0.0, view.right() - rect.width())));
        const bool isTooSmall = !isPart && scope.height() < metrics.height() / 2;
        if (!isTooSmall &&
            std::ranges::none_of(names, [&](const ScopeName& other) { return other.rect.intersects(rect); })) {
            names.push_back({text, rect, scope});
        }
    }
    return names;
}

void paintScopeNames(QPainter& painter, const std::vector<ScopeName>& names) {
    const ThemeColors& colors = Theme::colors();
    for (const auto& [text, rect, scope] : names) {
        const bool isRight = rect.center().x() > scope.center().x();
        const double edge = isRight ? scope.right() + 3 : scope.left() - 3;
        painter.setPen(colors.edge);
        painter.drawLine(QPointF(edge, scope.top() + 1), QPointF(edge, scope.bottom() - 1));
        painter.drawLine(QPointF(edge, rect.center().y()),
                         QPointF(isRight ? rect.left() : rect.right(), rect.center().y()));
        painter.fillRect(rect, colors.canvas);
        painter.setPen(colors.text);
        painter.drawText(rect, Qt::AlignCenter, text);
    }
}

}  // namespace graphstep
