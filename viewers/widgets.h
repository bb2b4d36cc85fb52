#pragma once

#include <QColor>
#include <QFont>
#include <QString>
#include <string_view>

#include "viewers/messages.h"
#include "viewers/theme.h"

class QLabel;
class QToolButton;
class QTreeWidget;
class QTreeWidgetItem;
class QAction;
class QWidget;

// Small parts that the panels share. Whatever shows text here keeps it from being taken for markup.
namespace graphstep {

[[nodiscard]] inline QString qs(std::string_view utf8) {
    return QString::fromUtf8(utf8);
}
/// Five significant digits, with NaN and Inf spelt out.
[[nodiscard]] QString shortNumber(double number);
[[nodiscard]] QString plainToolTip(const QString& content);

/// Markup that shows `content` as it is, in a colour.
[[nodiscard]] QString coloured(const QString& content, const QColor& colour);

[[nodiscard]] QFont monospaceFont();
[[nodiscard]] QColor withAlpha(QColor colour, int alpha);

[[nodiscard]] QLabel* plainLabel(const QString& content = {});
/// A wrapping label in one of the theme's colours, whichever theme is in force.
[[nodiscard]] QLabel* tintedLabel(const QString& content = {}, QColor ThemeColors::* tint = &ThemeColors::mutedText);
/// The same, in the middle of an empty view.
[[nodiscard]] QLabel* centredMessage();
[[nodiscard]] QToolButton* toolButton(QAction* action);
/// A flat list with columns, which says `hint` while it is empty.
[[nodiscard]] QTreeWidget* listWithHint(const QStringList& columns, const QString& hint);
QTreeWidgetItem* addRow(QTreeWidget* list, const QStringList& cells);

}  // namespace graphstep
