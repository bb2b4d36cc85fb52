#pragma once

#include <QLineEdit>
#include <QTimer>
#include <vector>

#include "viewers/graph/graph_selection.h"

class QLabel;
class QListWidget;

namespace graphstep {

class GraphNavigator;

/// Searches as the user types, marks what it finds, and lists it over the top right corner of `canvas`.
class SearchBar : public QLineEdit {
public:
    SearchBar(GraphNavigator& navigator, QWidget& canvas, QWidget* parent);

    /// Shows the number of matches; the caller gives it a place.
    [[nodiscard]] QLabel* counter() const { return counter_; }
    void reset();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    void search();
    void goTo(int index);
    void showResults();

    GraphNavigator& navigator_;
    QWidget& canvas_;
    QLabel* counter_;
    QListWidget* list_;
    QTimer typingPause_;
    std::vector<GraphSelection> found_;
    int current_ = -1;
};

}  // namespace graphstep
