#pragma once

#include <QColor>
#include <QIcon>
#include <QObject>
#include <QString>

#include "core/graph/op_category.h"

namespace graphstep {

/// Every colour that the viewers paint with, beyond the application's palette.
struct ThemeColors {
    bool dark = false;

    QColor window;   ///< Behind toolbars and docks.
    QColor canvas;   ///< Behind the graph.
    QColor surface;  ///< Cards, tables and the body of a node.
    QColor border;
    QColor text;
    QColor mutedText;
    QColor edge;
    QColor accent;    ///< Selection and links.
    QColor producer;  ///< What feeds the selection.
    QColor consumer;  ///< What it feeds.

    // Status colours, which stay apart under the common kinds of colour blindness.
    QColor current;  ///< The node that runs next.
    QColor success;  ///< Executed, or matching.
    QColor warning;  ///< A warning, an infinity, or an inherited error.
    QColor error;    ///< A failure, a breakpoint, or a culprit.
    QColor nan;
    QColor unchecked;

    /// The fill of a node's title; white text is readable on each. None is red, which is for faults.
    [[nodiscard]] QColor category(OpCategory category) const;
    /// A sequential scale over [0, 1], from pale yellow to deep purple, ordered by lightness and without red.
    [[nodiscard]] static QColor heat(double fraction);
    /// Black or white, whichever reads better on `background`.
    [[nodiscard]] static QColor textOn(const QColor& background);
};

/// The application's look. Use it from the GUI thread.
class Theme : public QObject {
    Q_OBJECT

public:
    enum class Mode { System, Light, Dark };

    [[nodiscard]] static Theme& instance();
    /// The colours in force. Read them when painting; do not keep them.
    [[nodiscard]] static const ThemeColors& colors();
    [[nodiscard]] static const ThemeColors& light();
    [[nodiscard]] static const ThemeColors& dark();

    /// `:/icons/NAME.svg` in the theme's text colour, or in `tint`. It follows later changes of theme by itself.
    [[nodiscard]] static QIcon icon(const QString& name, QColor ThemeColors::* tint = &ThemeColors::text);

    /// Sets the application's style and palette, then emits changed().
    void apply(Mode mode);
    [[nodiscard]] Mode mode() const { return mode_; }

signals:
    void changed();

private:
    Theme();

    Mode mode_ = Mode::Light;
    bool dark_ = false;
};

}  // namespace graphstep
