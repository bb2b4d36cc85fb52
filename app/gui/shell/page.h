#pragma once

#include <QList>
#include <QString>
#include <QWidget>

class QAction;

namespace graphstep {

class NoticeBar;

/// Menu entries, with a separator between one group and the next.
using ActionGroups = QList<QList<QAction*>>;

/// One way of showing what is open. A page follows the Workspace by itself and asks it for every change, so the window
/// knows no more of it than this.
class Page : public QWidget {
    Q_OBJECT

public:
    /// What a page puts into the menus while it is in view.
    struct Commands {
        QList<QAction*> exports;  ///< File.
        QList<QAction*> views;    ///< View.
        ActionGroups panels;      ///< View > Panels.
        ActionGroups debug;
    };

    /// Whether it has something to show. The window shows the first page that has.
    [[nodiscard]] virtual bool hasContent() const = 0;
    /// What it shows, for the window's title. May be empty.
    [[nodiscard]] virtual QString title() const = 0;
    [[nodiscard]] virtual Commands commands() const = 0;
    [[nodiscard]] virtual NoticeBar& notices() const = 0;
    /// If so, the status line appears only during long work.
    [[nodiscard]] virtual bool tellsItsOwnState() const { return false; }
    /// Called when the window closes.
    virtual void saveLayout() const {}

signals:
    /// A passing message for the status line.
    void announced(const QString& message);
};

}  // namespace graphstep
