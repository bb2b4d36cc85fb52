#pragma once

#include <QFileSystemWatcher>
#include <QMainWindow>

#include "app/gui/debugger.h"

class QStackedWidget;

namespace graphstep {

class DebugPage;
class NoticeBar;
class StartPage;
struct Example;

/// The menus and the pages, and every way of opening a file.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    /// Opens the first as a model or, if it is an archive of tensors and a model is open, feeds it to that model.
    void openFiles(const QStringList& paths);

    [[nodiscard]] Debugger& debugger() { return debugger_; }
    [[nodiscard]] DebugPage& debugPage() const { return *debugPage_; }
    /// Those of the page in view.
    [[nodiscard]] NoticeBar& notices() const;

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    void makeFileMenu();
    void makeViewMenu();
    void browse();
    void openExample(const Example& example);
    void useAsInputs(const QString& archive);
    void reload();
    void showModel();

    Debugger debugger_;
    QStackedWidget* pages_;
    StartPage* startPage_;
    DebugPage* debugPage_;
    QList<QAction*> modelActions_;  ///< Those that need an open model.
    QFileSystemWatcher watcher_;
};

}  // namespace graphstep
