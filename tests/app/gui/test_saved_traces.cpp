#include <QAction>
#include <QFile>
#include <QLabel>
#include <QTest>

#include "app/gui/debug/tensor_panel.h"
#include "core/formats/arrays/npz.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"
#include "viewers/notice_bar.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

/// The stored trace is of five rounds of state = 2 * state + x, on x = {1, 2, 3}.
QString copyTrace(const WindowDriver& ui, const QStringList& companions) {
    for (const QString& name : companions + QStringList{"loop.json"}) {
        QFile::copy(sourcePath("tests/fixtures/trace-1/" + name), ui.folder.filePath(name));
    }
    return ui.folder.filePath("loop.json");
}

QString tensorLabel(const WindowDriver& ui, const char* name) {
    return ui.tensorPanel().findChild<QLabel*>(name)->text();
}

}  // namespace

class TestSavedTraces : public QObject {
    Q_OBJECT

private slots:
    void aRunOnAnEngineOpensAsItsTrace() {
        WindowDriver ui;
        ui.openGraph("g (float[2] x) => (float[2] y) { y = Neg (x) }");
        ui.feed("x", "f32[2] {1, -2}");
        for (QAction* action : ui.window.findChildren<QAction*>()) {
            if (action->text().startsWith("Run on ONNX Runtime")) {
                action->trigger();
            }
        }
        QTRY_VERIFY_WITH_TIMEOUT(ui.notices().message("trace").contains("on ONNX Runtime 1."), 60000);
        ui.settle();
        QCOMPARE(ui.shownTensor(), "y = f32[2] {-1, 2}");
    }

    void walksBothWays_data() {
        QTest::addColumn<QStringList>("companions");
        QTest::addColumn<QString>("format");
        QTest::newRow("the model beside it") << QStringList{"loop.npz", "loop.onnxtxt"} << "onnx-text";
        QTest::newRow("no model") << QStringList{"loop.npz"} << "trace";
    }

    void walksBothWays() {
        QFETCH(QStringList, companions);
        QFETCH(QString, format);
        WindowDriver ui;
        ui.open(copyTrace(ui, companions));
        QCOMPARE(QString::fromStdString(ui.debugger().model()->format), format);
        QCOMPARE(ui.shownTensor(), "y = f32[3] {63, 126, 189}");
        ui.press("Shift+F10", 2);
        QCOMPARE(ui.rows("callStack"), QStringList({"mul (Mul) | body of loop | 4", "loop (Loop) | main graph | "}));
        ui.press("F10");
        QCOMPARE(ui.shownTensor(), "doubled = f32[3] {62, 124, 186}");
        ui.debugger().seek(6);
        ui.settle();
        QCOMPARE(ui.shownTensor(), "sum = f32[3] {7, 14, 21}");
        ui.press("Ctrl+Shift+F5");
        QCOMPARE(ui.currentNode(), "loop");
        ui.press("F11");
        QCOMPARE(ui.currentNode(), "keep");
        ui.press("Shift+F11");
        QCOMPARE(ui.currentNode(), "the end");
        for (const char* name : {"inputs", "explainNaN", "toggleBreakpoint", "editTensor"}) {
            QVERIFY(!ui.window.findChild<QAction*>(name)->isEnabled());
            QVERIFY(ui.window.findChild<QAction*>(name)->toolTip().contains("live run"));
        }
    }

    void showsStatisticsWithoutElements() {
        WindowDriver ui;
        ui.open(copyTrace(ui, {}));
        QCOMPARE(ui.shownTensor(), "y = nothing");
        QVERIFY(tensorLabel(ui, "tensorStatistics").contains(">189<"));
        QVERIFY(ui.notices().message("model").contains("loop.npz"));
    }

    void refusesElementsOfAnotherRun() {
        WindowDriver ui;
        arrays::NpzWriter other(ui.folder.filePath("loop.npz").toStdString());
        other.add("y", tensor("f32[3] {1, 1, 1}"));
        other.commit();
        ui.open(copyTrace(ui, {}));
        QCOMPARE(ui.shownTensor(), "y = nothing");
        QVERIFY(tensorLabel(ui, "tensorMessage").contains("another run"));
    }

    void takesOnlyAModelThatFits() {
        WindowDriver ui;
        const QString wrong = ui.write("loop.onnxtxt", R"(<ir_version: 8, opset_import: ["" : 17]>
            g (float[3] x) => (float[3] y) { [negate] y = Neg (x) })");
        const QString trace = copyTrace(ui, {"loop.npz"});
        ui.open(trace);
        QVERIFY(ui.notices().message("model").contains("no node 'loop'"));
        ui.debugger().open(trace, wrong);
        ui.settle();
        QVERIFY(ui.notices().message("open").contains("is not the model of"));
        ui.debugger().open(trace, sourcePath("tests/fixtures/trace-1/loop.onnxtxt"));
        ui.settle();
        ui.selectValue("two");
        QCOMPARE(ui.shownTensor(), "two = f32[] {2}");
    }
};

GRAPHSTEP_TEST(TestSavedTraces)
#include "test_saved_traces.moc"
