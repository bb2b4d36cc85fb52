#pragma once

#include <QList>
#include <QMainWindow>
#include <QPointer>

#include "app/gui/shell/workspace.h"

class QStackedWidget;

namespace graphstep {

class Page;
class StatusLine;

/// The menus and the status line, around whichever page shows what is open.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    [[nodiscard]] Workspace& workspace() { return workspace_; }
    /// Shows another window of this one's size, which deletes itself when it is closed.
    MainWindow& openWindow();
    /// The one in view.
    [[nodiscard]] Page& page() const;

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    void debugInOwnWindow(const RunHandover& run);
    void fillRecentMenu(QMenu* menu);
    void makeFileMenu();
    void makeViewMenu();
    /// Brings up the page for what is open, with its commands in the menus.
    void showPage();

    Workspace workspace_;
    QPointer<MainWindow> debugging_;  ///< The window that steps through a side of the comparison.
    QList<Page*> pages_;
    QStackedWidget* stack_ = nullptr;
    StatusLine* status_ = nullptr;
    QMenu* fileMenu_ = nullptr;
    QMenu* viewMenu_ = nullptr;
    QMenu* panelsMenu_ = nullptr;
    QMenu* debugMenu_ = nullptr;
    QAction* compare_ = nullptr;
    QAction* afterExports_ = nullptr;
    QAction* afterViews_ = nullptr;
    QList<QAction*> pageActions_;  ///< What the page in view has put into the File and View menus.
    QList<QAction*> fileActions_;  ///< Those that need an open file.
};

}  // namespace graphstep
