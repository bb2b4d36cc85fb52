#pragma once

#include <QFrame>
#include <QLabel>
#include <QTimer>

class QProgressBar;

namespace graphstep {

class GraphNavigator;

/// The way from the model down to the graph that is shown, and on to the scope of the selection.
class Breadcrumbs : public QLabel {
public:
    Breadcrumbs(GraphNavigator& navigator, QWidget* parent);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();
    void follow(const QString& link);

    GraphNavigator& navigator_;
};

/// Appears over the canvas when a layout takes long enough to notice.
class LayoutProgressBar : public QFrame {
public:
    LayoutProgressBar(GraphNavigator& navigator, QWidget* canvas);

private:
    void refresh();

    GraphNavigator& navigator_;
    QProgressBar* bar_;
    QTimer timer_;
};

}  // namespace graphstep
