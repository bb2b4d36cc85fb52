#pragma once

#include <QTemporaryDir>
#include <functional>

#include "app/gui/shell/main_window.h"
#include "app/gui/shell/page.h"

class QTreeWidget;

namespace graphstep {

class DebugPage;
class TensorPanel;

namespace testing {

/// Opens a graph in ONNX's textual syntax.
inline constexpr auto onnxHeader = R"(<ir_version: 9, opset_import: ["" : 18, "acme" : 1]>)";

/// Fails the test, and shows the text, unless it holds the part.
#define VERIFY_HOLDS(text, part) QVERIFY2(QString(text).contains(part), qPrintable(QString(text)))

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
    /// As from a file manager.
    void drop(const QStringList& paths);
    /// Answers the file dialog that `ask` opens.
    void chooseFile(const QString& path, const std::function<void()>& ask);
    /// Feeds one input through the dialog, and returns its complaint if it has one.
    QString feed(const QString& input, const QString& literal);
    /// The same with whatever is typed into its field.
    QString type(const QString& input, const QString& written);
    void changeElement(std::int64_t index, const QString& written);

    void press(const char* keys, int times = 1);
    void click(const QString& buttonText);
    /// Types a line into the field of a dock, and returns its complaint if it has one.
    QString enter(const char* dock, const QString& line);
    void clickRow(const char* dock, int row);
    /// Clicks the first link with this text in a page of rich text.
    void clickLink(const char* page, const QString& linkText);
    void selectNode(const char* name);
    void selectValue(const char* name);
    void settle();

    template <typename Part>
    [[nodiscard]] Part& find(const QString& name = {}) const {
        auto* part = window.findChild<Part*>(name);
        if (part == nullptr) {
            qFatal("the window has no part named '%s'", qPrintable(name));
        }
        return *part;
    }
    /// What a label or a page of rich text says, without its markup and on one line.
    [[nodiscard]] QString textOf(const char* name) const;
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
