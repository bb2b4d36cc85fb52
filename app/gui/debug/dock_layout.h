#pragma once

#include <QObject>
#include <QTimer>

class QAction;
class QDockWidget;
class QMainWindow;

namespace graphstep {

/// Places the debugger's panels and remembers their places. Until the user drags a border, it also gives the inspector
/// and the lists the height that their content needs.
class DockLayout : public QObject {
public:
    enum class Place { Right, Left, Bottom };

    explicit DockLayout(QMainWindow& frame);

    /// The first on the right must be a QTextEdit. Call reset() after the last.
    QDockWidget* add(const char* name, const QString& title, QWidget* content, Place place);
    [[nodiscard]] QList<QAction*> toggles() const;
    void reset();
    /// Call when the frame is shown, since docks take their sizes only once it has its own.
    void restore();
    void save() const;
    /// Shows the dock that holds `content`, in front of the other tabs.
    void reveal(QWidget* content);
    [[nodiscard]] static bool isInFront(const QWidget* content);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    [[nodiscard]] QList<QDockWidget*> docksAt(Place place) const;
    void fitInspector();
    void fitLists();

    QMainWindow& frame_;
    QList<std::pair<QDockWidget*, Place>> docks_;
    QTimer fitting_;
    bool isRestored_ = false;
    bool fitsContent_ = true;
};

}  // namespace graphstep
