#include "tests/app/gui/window_driver.h"

#include <QDropEvent>
#include <QFileDialog>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QPushButton>
#include <QSaveFile>
#include <QTest>
#include <QTextBrowser>
#include <QTextDocumentFragment>
#include <QTreeWidget>

#include "app/gui/debug/debug_page.h"
#include "app/gui/debug/tensor_panel.h"
#include "app/gui/debug/value_lookup.h"
#include "app/gui/table/table_page.h"
#include "core/base/files.h"
#include "tests/support/literals.h"
#include "viewers/diff/difference_viewer.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/tensor/tensor_grid.h"

namespace graphstep::testing {

WindowDriver::WindowDriver() {
    window.resize(1280, 800);
    window.show();
    QVERIFY(QTest::qWaitForWindowActive(&window));
}

QString WindowDriver::write(const QString& name, const QByteArray& content) const {
    QSaveFile file(folder.filePath(name));  // As another program would, so it may replace the open model.
    if (!file.open(QIODevice::WriteOnly) || file.write(content) != content.size() || !file.commit()) {
        qFatal("cannot write %s", qPrintable(name));
    }
    return folder.filePath(name);
}

QString WindowDriver::writeTensor(const QString& name, const QString& literal) const {
    QFile::remove(folder.filePath(name));  // It may be an input of the run, and so be protected.
    writeNpy(folder.filePath(name).toStdString(), tensor(literal));
    return folder.filePath(name);
}

void WindowDriver::open(const QString& path) {
    window.workspace().open({path});
    settle();
}

void WindowDriver::openGraph(const QByteArray& graph) {
    open(write("model.onnxtxt", onnxHeader + graph));
    QVERIFY2(debugger().model() != nullptr, "the test's model did not open");
}

void WindowDriver::drop(const QStringList& paths) {
    QList<QUrl> urls;
    for (const QString& path : paths) {
        urls << QUrl::fromLocalFile(path);
    }
    QMimeData dragged;
    dragged.setUrls(urls);
    QDragEnterEvent entering(QPointF(400, 300), Qt::CopyAction, &dragged, Qt::LeftButton, {});
    QDropEvent dropping(QPointF(400, 300), Qt::CopyAction, &dragged, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window, &entering);
    QCoreApplication::sendEvent(&window, &dropping);
    settle();
}

void WindowDriver::chooseFile(const QString& path, const std::function<void()>& ask) {
    QTimer::singleShot(0, &window, [this, path] {
        QDialog& dialog = find<QFileDialog>();
        dialog.findChild<QLineEdit*>("fileNameEdit")->setText(path);
        dialog.accept();
    });
    ask();
    settle();
}

void WindowDriver::changeElement(std::int64_t index, const QString& written) {
    tensorPanel().goToElement(index);
    QTest::keyClick(tensorPanel().findChild<TensorGrid*>(), Qt::Key_F2);
    find<QInputDialog>().setTextValue(written);
    click("OK");
}

QString WindowDriver::feed(const QString& input, const QString& literal) {
    return type(input, writeTensor("fed.npy", literal));
}

QString WindowDriver::type(const QString& input, const QString& written) {
    press("Ctrl+I");
    const QPointer dialog = window.findChild<QDialog*>();
    dialog->findChild<QLineEdit*>("file:" + input)->setText(written);
    click("Use These Inputs");
    if (!dialog || !dialog->isVisible()) {
        return {};
    }
    const QString complaint = dialog->findChild<QLabel*>("inputsError")->text();
    click("Cancel");
    return complaint;
}

void WindowDriver::press(const char* keys, int times) {
    window.activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(&window));
    for (int time = 0; time < times; ++time) {
        QTest::keySequence(&window, QKeySequence(keys));
        settle();
    }
}

void WindowDriver::click(const QString& buttonText) {
    for (QPushButton* button : window.findChildren<QPushButton*>()) {
        if (button->isVisible() && button->text().remove('&') == buttonText) {
            button->click();
            settle();
            return;
        }
    }
    QFAIL(qPrintable("no button says " + buttonText));
}

QString WindowDriver::enter(const char* dock, const QString& line) {
    const auto* panel = window.findChild<QWidget*>(QString(dock) + "Dock");
    panel->findChild<QLineEdit*>()->setText(line);
    QTest::keyClick(panel->findChild<QLineEdit*>(), Qt::Key_Return);
    settle();
    const auto* complaint = panel->findChild<QLabel*>("entryError");
    return complaint->isHidden() ? QString() : complaint->text();
}

void WindowDriver::clickRow(const char* dock, int row) {
    QTreeWidget* list = listOf(dock);
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualRect(list->model()->index(row, 0)).center());
    settle();
}

void WindowDriver::clickLink(const char* page, const QString& linkText) {
    auto& browser = find<QTextBrowser>(page);
    for (QTextCursor found = browser.document()->find(linkText); !found.isNull();
         found = browser.document()->find(linkText, found)) {
        if (found.charFormat().isAnchor()) {
            emit browser.anchorClicked(QUrl(found.charFormat().anchorHref()));
            settle();
            return;
        }
    }
    QFAIL(qPrintable("no link says " + linkText));
}

void WindowDriver::selectNode(const char* name) {
    QVERIFY(debugPage().graph().selectNode(name));
    settle();
}

void WindowDriver::selectValue(const char* name) {
    debugPage().graph().select(findValueNamed(*debugger().model(), nullptr, name));
    settle();
}

void WindowDriver::settle() {
    QCoreApplication::processEvents();
    QVERIFY(QTest::qWaitFor(
        [this] {
            const auto* difference = window.findChild<DifferenceViewer*>();
            return debugger().isIdle() && comparer().isIdle() && window.workspace().repairer().isIdle() &&
                   window.findChild<TablePage*>()->isIdle() && debugPage().isIdle() &&
                   (difference == nullptr || difference->isIdle());
        },
        60'000));
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

DebugPage& WindowDriver::debugPage() const {
    return *window.findChild<DebugPage*>();
}

QString WindowDriver::currentNode() {
    const SnapshotPointer& run = debugger().snapshot();
    return !run ? "not started" : run->current() == nullptr ? "the end" : QString::fromStdString(run->current()->name);
}

QString WindowDriver::status() const {
    return window.findChild<QLabel*>("runState")->text();
}

QString WindowDriver::textOf(const char* name) const {
    if (const auto* page = window.findChild<QTextBrowser*>(name)) {
        return page->toPlainText().remove(QChar(0x200B)).simplified();
    }
    const auto& label = find<QLabel>(name);
    return label.textFormat() == Qt::PlainText
               ? label.text()
               : QTextDocumentFragment::fromHtml(label.text()).toPlainText().simplified();
}

QString WindowDriver::inspected() const {
    return textOf("inspector");
}

QString WindowDriver::shownTensor() const {
    const TensorPanel& panel = tensorPanel();
    return panel.title() + " = " + (panel.tensor().dtype() == DType::Unknown ? "nothing" : literal(panel.tensor()));
}

TensorPanel& WindowDriver::tensorPanel() const {
    return *window.findChild<TensorPanel*>();
}

QTreeWidget* WindowDriver::listOf(const char* dock) const {
    return window.findChild<QWidget*>(QString(dock) + "Dock")->findChild<QTreeWidget*>();
}

QStringList WindowDriver::rows(const char* dock) const {
    QStringList result;
    for (QTreeWidgetItemIterator row(listOf(dock)); *row != nullptr; ++row) {
        QStringList cells;
        for (int column = 0; column < (*row)->columnCount(); ++column) {
            cells << (*row)->text(column);
        }
        result << cells.join(" | ");
    }
    return result;
}

}  // namespace graphstep::testing
