#pragma once

#include <QFileSystemWatcher>
#include <QMainWindow>

#include "app/gui/debug/debugger.h"
#include "app/gui/diff/comparer.h"

class QStackedWidget;

namespace graphstep {

class ComparePage;
class DebugPage;
class NoticeBar;
class StartPage;
class StatusLine;
class TablePage;
struct Example;

/// The menus and the pages, and every way of opening a file.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    /// Opens a model or a trace, or compares two files. A lone archive of tensors is fed to the open model.
    void openFiles(const QStringList& paths);

    [[nodiscard]] Debugger& debugger() { return debugger_; }
    [[nodiscard]] Comparer& comparer() { return comparer_; }
    [[nodiscard]] DebugPage& debugPage() const { return *debugPage_; }
    [[nodiscard]] TablePage& tablePage() const { return *tablePage_; }
    /// Those of the page in view.
    [[nodiscard]] NoticeBar& notices() const;

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    void makeFileMenu();
    [[nodiscard]] QMenu* makeEngineMenu();
    void makeViewMenu();
    void makeComparePage();
    void browse();
    void openExample(const Example& example);
    void useAsInputs(const QString& archive);
    void reload();
    void closeFile();
    void askToCompare();
    /// A weight table and its ONNX model are audited first, and run only on request.
    void compareWith(const QString& counterpart, const QString& map, std::array<EngineKind, 2> engines);
    void startDiff(const QString& counterpart, const QString& map, std::array<EngineKind, 2> engines);
    void diffTable(const QString& onnxPath, const QString& tablePath);
    void closeAudit();
    void showModel();
    /// Brings up the page for what is open, with its commands in the menus.
    void showPage();

    Debugger debugger_;
    Comparer comparer_;
    /// What to compare with, or to say, once the file that is being opened has opened.
    struct {
        QString a;
        QString b;
        QString map;
        std::array<EngineKind, 2> engines{};
        QString note;
        bool runs = false;
    } pending_;
    QStackedWidget* pages_;
    StartPage* startPage_;
    DebugPage* debugPage_;
    TablePage* tablePage_;
    ComparePage* comparePage_ = nullptr;  ///< Made for the first comparison.
    StatusLine* status_;
    QMenu* fileMenu_ = nullptr;
    QMenu* viewMenu_ = nullptr;
    QMenu* debugMenu_ = nullptr;
    QAction* compare_ = nullptr;
    QAction* panels_ = nullptr;
    QAction* afterExports_ = nullptr;
    QAction* afterGraphViews_ = nullptr;
    QList<QAction*> pageActions_;  ///< What the page in view has put into the File and View menus.
    QList<QAction*> compareViews_;
    QList<QAction*> modelActions_;  ///< Those that need an open model.
    QFileSystemWatcher watcher_;
};

}  // namespace graphstep
