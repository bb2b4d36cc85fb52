#pragma once

#include <QString>

class QAbstractItemView;
class QFontMetrics;

namespace graphstep {

/// A node's or a tensor's name within `width` pixels. It keeps the layer's number and the end, which tell it from its
/// neighbours: "…layer.3…dense/MatMul".
[[nodiscard]] QString elidedName(const QString& name, const QFontMetrics& metrics, int width);
/// Makes a column shorten its cells that way.
void elideNamesIn(QAbstractItemView& view, int column);

}  // namespace graphstep
