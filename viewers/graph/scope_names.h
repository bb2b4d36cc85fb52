#pragma once

#include <QRectF>
#include <QString>
#include <vector>

#include "core/layout/diagram.h"

class QFontMetricsF;
class QPainter;
class QTransform;

// From afar, the text in a diagram is too small to read, so the scopes are named beside it at the size of the screen.
namespace graphstep {

inline constexpr double smallestReadableZoom = 0.7;

struct ScopeName {
    QString text;
    QRectF rect;   ///< In the view.
    QRectF scope;  ///< Likewise.
};

/// As many as fit without overlapping, the outer scopes first.
[[nodiscard]] std::vector<ScopeName> placeScopeNames(const layout::Diagram& diagram, const QTransform& toView,
                                                     const QRectF& view, const QFontMetricsF& metrics);
void paintScopeNames(QPainter& painter, const std::vector<ScopeName>& names);

}  // namespace graphstep
