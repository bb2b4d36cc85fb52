#pragma once

#include <QList>
#include <QObject>

#include "viewers/graph/graph_facts.h"

class QAction;
class QActionGroup;
class QLineEdit;

namespace graphstep {

class GraphCanvas;
class GraphNavigator;
class Legend;

/// The commands of a graph panel's View menu.
class GraphActions : public QObject {
public:
    GraphActions(GraphNavigator& navigator, GraphCanvas& canvas, QLineEdit& search, QWidget& overview, Legend& legend,
                 QWidget* panel);

    [[nodiscard]] const QList<QAction*>& all() const { return all_; }
    /// The action whose objectName is "graph" followed by `suffix`.
    [[nodiscard]] QAction* named(const char* suffix) const;
    void setColoring(Coloring coloring);

private:
    template <typename Slot>
    QAction* add(const char* suffix, const QString& label, const char* keys, Slot slot);
    void addSeparator();
    void addColorings(Legend& legend, QWidget* panel);
    void updateEnabled();

    GraphNavigator& navigator_;
    QList<QAction*> all_;
    QActionGroup* colorings_;
};

}  // namespace graphstep
