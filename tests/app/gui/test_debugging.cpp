#include <QAction>
#include <QSpinBox>
#include <QTest>

#include "app/gui/debug/tensor_panel.h"
#include "app/gui/shell/examples.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/ir_text.h"
#include "tests/support/test_registry.h"
#include "viewers/notice_bar.h"
#include "viewers/tensor/tensor_grid.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

QByteArray doubling(const QByteArray& rounds) {
    return "doubling (float[1] x) => (float[1] y) <int64 n = {" + rounds + R"(}, bool go = {1}> {
        [before] start = Abs (x)
        [loop] last = Loop (n, go, start) <body = body (int64 i, bool c, float[1] v) => (bool d, float[1] twice) {
            [double] twice = Add (v, v)
            [again] d = Identity (c)
        }>
        [after] y = Neg (last)
    })";
}

constexpr auto forEver = "9000000000000000000";

constexpr auto roots = R"(roots (float[2,2] x) => (float[2,2] y) {
    [flip] flipped = Neg (x)
    [root] rooted = Sqrt (flipped)
    [sum] y = Add (rooted, rooted)
})";

void startRunning(WindowDriver& ui) {
    ui.window.findChild<QAction*>("run")->trigger();
    QTRY_VERIFY(ui.window.findChild<QAction*>("pause")->isEnabled());
}

}  // namespace

class TestDebugging : public QObject {
    Q_OBJECT

private slots:
    void walksIntoOutOfAndBack() {
        WindowDriver ui;
        ui.openGraph(doubling("4"));
        ui.feed("x", "f32[1] {-3}");
        ui.press("F11", 2);
        QCOMPARE(ui.rows("callStack"), (QStringList{"double (Add) | body of loop | 0", "loop (Loop) | main graph | "}));
        ui.press("F10");
        QCOMPARE(ui.shownTensor(), "twice = f32[1] {6}");
        ui.press("Shift+F11");
        QCOMPARE(ui.currentNode(), "after");
        ui.press("F10");
        QCOMPARE(ui.shownTensor(), "y = f32[1] {-48}");
        ui.press("Shift+F10");
        QCOMPARE(ui.currentNode(), "after");

        ui.selectNode("double");
        QCOMPARE(ui.shownTensor(), "twice = f32[1] {48}");
        ui.window.findChild<QSpinBox*>("occurrence")->setValue(1);
        ui.settle();
        QCOMPARE(ui.shownTensor(), "twice = f32[1] {12}");

        ui.press("Ctrl+Shift+F5");
        QCOMPARE(ui.currentNode(), "before");
        ui.selectNode("after");
        ui.press("Ctrl+F10");
        QCOMPARE(ui.currentNode(), "after");
    }

    void scrubsTheTimelineWithAWatch() {
        WindowDriver ui;
        ui.openGraph(doubling("4"));
        ui.feed("x", "f32[1] {1}");
        QVERIFY(ui.enter("watches", "twise").contains("did you mean 'twice'"));
        QCOMPARE(ui.enter("watches", "twice"), "");
        ui.press("F5");
        QCOMPARE(ui.rows("watches"), QStringList("twice | f32[1] | 16 | 16 | 16 | 0 | 0"));
        auto* timeline = ui.window.findChild<QWidget*>("timeline");
        QTest::mouseClick(timeline, Qt::LeftButton, {}, {1, 5});
        ui.settle();
        QCOMPARE(ui.rows("watches"), QStringList("twice | no value yet"));
        QTest::keyClick(timeline, Qt::Key_Right);
        QTest::keyClick(timeline, Qt::Key_Right);
        ui.settle();
        QCOMPARE(ui.rows("watches"), QStringList("twice | f32[1] | 2 | 2 | 2 | 0 | 0"));
    }

    void stopsAtBreakpointsAndRemembersThemWithTheInputs() {
        WindowDriver ui;
        ui.openGraph(doubling("9"));
        ui.feed("x", "f32[1] {1}");
        QVERIFY(ui.enter("breakpoints", "doubel").contains("did you mean 'double'"));
        QVERIFY(!ui.enter("breakpoints", "double if size > 3").isEmpty());
        QCOMPARE(ui.enter("breakpoints", "double if iteration == 2"), "");
        QCOMPARE(ui.enter("breakpoints", "op:Add if max > 300"), "");
        ui.selectNode("after");
        ui.press("F9");

        WindowDriver later;
        later.open(ui.folder.filePath("model.onnxtxt"));
        QCOMPARE(later.rows("breakpoints").size(), 3);
        later.press("F5");
        QCOMPARE(later.shownTensor(), "v = f32[1] {4}");
        later.press("F5");
        QCOMPARE(later.shownTensor(), "twice = f32[1] {512}");
        later.press("F5");
        QCOMPARE(later.currentNode(), "after");
        later.press("F9");
        QCOMPARE(later.rows("breakpoints").size(), 2);
    }

    void replacesATensorOrAnElementAndRunsOn() {
        WindowDriver ui;
        ui.openGraph(roots);
        ui.press("F10");
        ui.tensorPanel().replaceFromFile(ui.writeTensor("wrong.npy", "f32[3] {1, 2, 3}"));
        ui.settle();
        QVERIFY(ui.notices().message("failure").contains("[3]"));
        QCOMPARE(ui.currentNode(), "root");
        QVERIFY(!ui.window.findChild<QWidget*>("edited")->isVisible());

        ui.tensorPanel().replaceFromFile(ui.writeTensor("right.npy", "f32[2,2] {1, 4, 9, 16}"));
        ui.settle();
        ui.changeElement(2, "100");
        QCOMPARE(ui.shownTensor(), "flipped = f32[2,2] {1, 4, 100, 16}");
        QVERIFY(ui.window.findChild<QWidget*>("edited")->isVisible());
        ui.press("F5");
        QCOMPARE(ui.shownTensor(), "y = f32[2,2] {2, 4, 20, 8}");

        // Nothing is left to use it, so the run goes back to where it was made.
        ui.selectValue("rooted");
        ui.changeElement(0, "-7");
        QCOMPARE(ui.currentNode(), "sum");
        ui.press("F5");
        QCOMPARE(ui.shownTensor(), "y = f32[2,2] {-14, 4, 20, 8}");
    }

    void explainsANaN() {
        WindowDriver ui;
        ui.openGraph(roots);
        ui.feed("x", "f32[2,2] {-1, -4, 0.5, -9}");
        ui.press("F5");
        ui.click("Explain");
        QVERIFY2(ui.notices().message("explanation").contains("root: Sqrt of -0.5 at [1,0]"),
                 qPrintable(ui.notices().message("explanation")));
        QCOMPARE(ui.tensorPanel().title(), "rooted");
        QCOMPARE(ui.tensorPanel().findChild<TensorGrid*>()->currentElement(), 2);

        ui.press("Ctrl+Shift+F5");
        ui.press("Ctrl+Shift+N");
        ui.press("F5");
        QCOMPARE(ui.notices().message("stop"), "root made a NaN.");
    }

    void theTutorialsFixWorks() {
        WindowDriver ui;
        ui.open(ui.write("copy.onnxtxt", [] {
            QFile example(sourcePath("resources/examples/nan_hunt.onnxtxt"));
            return example.open(QIODevice::ReadOnly) ? example.readAll() : QByteArray();
        }()));
        ui.press("F5");
        QCOMPARE(statistics(ui.tensorPanel().tensor())->nan, 2);
        ui.selectValue("bias");
        ui.changeElement(2, "0.5");
        ui.press("F5");
        QCOMPARE(ui.tensorPanel().title(), "scores");
        QCOMPARE(statistics(ui.tensorPanel().tensor())->nan, 0);
    }

    void pausesALoopThatNeverEnds() {
        WindowDriver ui;
        ui.openGraph(doubling(forEver));
        startRunning(ui);
        ui.press("F6");
        QVERIFY2(ui.status().startsWith("Paused"), qPrintable(ui.status()));

        startRunning(ui);
        ui.enter("breakpoints", "again");
        QCOMPARE(ui.status(), "Stopped before again, at breakpoint again.");
    }

    void showsTheRealMeaningOfACompressedOpenVinoWeight() {
        WindowDriver ui;
        const QString layers = irLayer(0, "Const", 0, 1, "element_type='i8' shape='2,2' offset='0' size='4'") +
                               irLayer(1, "Convert", 1, 1, "destination_type='f32'")
                                   .replace("<port id='1'/>", "<port id='1' precision='FP32'/>") +
                               irLayer(2, "Const", 0, 1, "element_type='f32' shape='2,1' offset='4' size='8'") +
                               irLayer(3, "Multiply", 2, 1) + irResult(4);
        ui.write("model.bin", QByteArray::fromHex("01020304"
                                                  "0000003f"
                                                  "00000040"));  // The scales are 0.5 and 2.
        ui.open(ui.write("model.xml", "<net version='11'>" +
                                          irGraph(layers, "0:0>1:0 1:1>3:0 2:0>3:1 3:2>4:0").toUtf8() + "</net>"));
        ui.selectValue("Const_0");
        QCOMPARE(ui.tensorPanel().findChild<TensorGrid*>()->cellText(0, 1), "2 (1)");
        QCOMPARE(ui.tensorPanel().findChild<TensorGrid*>()->cellText(1, 1), "4 (8)");
    }

    void stopsAtALineOfPythonAndShowsIt() {
        WindowDriver ui;
        ui.open(sourcePath("resources/examples/pooling_net.pt2"));
        QVERIFY(ui.enter("breakpoints", "pooling_net.py:2").contains("the next line that made one is 17"));
        QCOMPARE(ui.enter("breakpoints", "pooling_net.py:18"), "");
        ui.press("F5");
        QCOMPARE(ui.currentNode(), "avg_pool2d");
        // The file records only the line itself, so its neighbour comes from the source beside it.
        for (const char* part : {"block.pool", "pooling_net.py:29", "return self.pool(x)", "x = x + self.norm"}) {
            QVERIFY2(ui.inspected().contains(part), qPrintable(ui.inspected()));
        }
    }

    void opensAnotherModelOrClosesInTheMiddleOfARun() {
        WindowDriver ui;
        ui.openGraph(doubling(forEver));
        startRunning(ui);
        ui.open(examples().front().unpack().front());
        QCOMPARE(ui.currentNode(), "not started");
        ui.openGraph(doubling(forEver));
        startRunning(ui);
        QVERIFY(ui.debugger().isBusy());
    }
};

GRAPHSTEP_TEST(TestDebugging)
#include "test_debugging.moc"
