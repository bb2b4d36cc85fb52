#pragma once

#include <QTemporaryDir>

#include "app/gui/shell/main_window.h"
#include "app/gui/shell/page.h"

class QTreeWidget;

namespace graphstep {

class DebugPage;
class TensorPanel;

namespace testing {

/// The real main window, worked through its keys, buttons and fields. Every call waits for what it starts.
class WindowDriver {
public:
    WindowDriver();

    /// Writes a file into the test's own folder.
    QString write(const QString& name, const QByteArray& content) const;
    QString writeTensor(const QString& name, const QString& literal) const;
    void open(const QString& path);
    /// Opens ONNX's textual syntax, given from the graph's name on.
    void openGraph(const QByteArray& graph);
    /// Feeds one input through the dialog, and returns its complaint if it has one.
    QString feed(const QString& input, const QString& literal);

    void press(const char* keys, int times = 1);
    void click(const QString& buttonText);
    /// Types a line into the field of a dock, and returns its complaint if it has one.
    QString enter(const char* dock, const QString& line);
    void clickRow(const char* dock, int row);
    void selectNode(const char* name);
    void selectValue(const char* name);
    void settle();

    [[nodiscard]] Debugger& debugger() { return window.workspace().debugger(); }
    [[nodiscard]] Comparer& comparer() { return window.workspace().comparer(); }
    [[nodiscard]] NoticeBar& notices() const { return window.page().notices(); }
    [[nodiscard]] DebugPage& debugPage() const;
    [[nodiscard]] QString currentNode();
    [[nodiscard]] QString status() const;
    [[nodiscard]] QString inspected() const;
    /// "name = f32[1] {2}".
    [[nodiscard]] QString shownTensor() const;
    [[nodiscard]] TensorPanel& tensorPanel() const;
    /// Each row's cells, joined by " | ".
    [[nodiscard]] QStringList rows(const char* dock) const;

    QTemporaryDir folder;
    MainWindow window;

private:
    [[nodiscard]] QTreeWidget* listOf(const char* dock) const;
};

}  // namespace testing
}  // namespace graphstep
