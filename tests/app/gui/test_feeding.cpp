#include <QAction>
#include <QComboBox>
#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>
#include <QTest>
#include <QToolButton>
#include <QTreeWidget>

#include "app/gui/debug/debug_page.h"
#include "core/formats/tensor_files.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/ir_text.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"
#include "viewers/graph/graph_canvas.h"
#include "viewers/graph/graph_panel.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

constexpr auto twoInputs = R"(g (float[1,3,1,1] image, int64[2] ids) => (float[1,3,1,1] y, int64[2] z) {
    y = Neg (image)
    z = Neg (ids) })";

QByteArray leak(const QByteArray& input, const QByteArray& slope) {
    return "g (float[2] " + input + ") => (float[2] y) { [leak] y = LeakyRelu <alpha = " + slope + "> (" + input +
           ") }";
}

QString writeDot(const WindowDriver& ui) {
    QImage picture(1, 1, QImage::Format_RGB32);
    picture.fill(qRgb(10, 20, 30));
    const QString path = ui.folder.filePath("dot.png");
    return picture.save(path) ? path : QString();
}

QString writeArchive(const WindowDriver& ui, const char* literal) {
    writeNpz(ui.folder.filePath("given.npz").toStdString(), {{"x", tensor(literal)}});
    return ui.folder.filePath("given.npz");
}

QString valueOf(WindowDriver& ui, const char* name) {
    ui.selectValue(name);
    return ui.shownTensor().section(" = ", 1);
}

}  // namespace

class TestFeeding : public QObject {
    Q_OBJECT

private slots:
    void takesTypedValues_data() {
        QTest::addColumn<QByteArray>("type");
        QTest::addColumn<QString>("typed");
        QTest::addColumn<QString>("expected");

        QTest::newRow("token ids") << QByteArray("int64[batch,length]") << "101 7592, 102"
                                   << "i64[1,3] {101, 7592, 102}";
        QTest::newRow("nested") << QByteArray("int64[batch,length]") << "[[1], [2]]" << "i64[2,1] {1, 2}";
        QTest::newRow("padded") << QByteArray("int64[1,4]") << "7 0..." << "i64[1,4] {7, 0, 0, 0}";
        QTest::newRow("beyond a double") << QByteArray("int64[1]") << "9007199254740993" << "i64[1] {9007199254740993}";
        QTest::newRow("reals") << QByteArray("float[3]") << ".5; -2e1; 3." << "f32[3] {0.5, -20, 3}";
        QTest::newRow("too few") << QByteArray("float[3]") << "1 2" << "takes 3 values, not 2";
        QTest::newRow("a word") << QByteArray("float[3]") << "1 two 3" << "'two', which is not a number";
    }

    void takesTypedValues() {
        QFETCH(QByteArray, type);
        QFETCH(QString, typed);
        QFETCH(QString, expected);
        WindowDriver ui;
        ui.openGraph("g (" + type + " x) => (" + type + " y) { y = Neg (x) }");
        const QString complaint = ui.type("x", typed);
        const QString outcome = complaint.isEmpty() ? valueOf(ui, "x") : complaint;
        VERIFY_HOLDS(outcome, expected);
    }

    void typedValuesSizeTheOtherInputs() {
        WindowDriver ui;
        ui.openGraph("g (int64[b,n] mask, int64[b,n] ids, int64[b,n] types) => (int64[b,n] y) { y = Mul (ids, mask) }");
        ui.press("Ctrl+I");
        ui.find<QLineEdit>("file:ids").setText("101 7592 102");
        ui.find<QLineEdit>("file:mask").setText("1...");
        QCOMPARE(ui.find<QLineEdit>("shape:types").placeholderText(), "[1,3]");
        ui.click("Use These Inputs");
        QCOMPARE(valueOf(ui, "mask"), "i64[1,3] {1, 1, 1}");
    }

    void anErrorGoesOnceItIsMended() {
        WindowDriver ui;
        ui.openGraph(leak("x", "0.5"));
        ui.press("Ctrl+I");
        ui.find<QLineEdit>("file:x").setText("1 2 3");
        ui.click("Use These Inputs");
        QVERIFY(ui.find<QLabel>("inputsError").isVisible());
        ui.find<QLineEdit>("file:x").setText("1 2");
        QVERIFY(!ui.find<QLabel>("inputsError").isVisible());
    }

    void previewsAPictureWithAMeanAndDeviationOfOnesOwn() {
        WindowDriver ui;
        ui.openGraph(twoInputs);
        ui.press("Ctrl+I");
        ui.find<QLineEdit>("file:image").setText(writeDot(ui));
        ui.find<QComboBox>("Values").setCurrentText("(pixel − mean) / std");
        ui.find<QLineEdit>("deviation").setText("0");
        VERIFY_HOLDS(ui.textOf("previewCaption"), "other than 0");
        ui.find<QLineEdit>("mean").setText("20");
        ui.find<QLineEdit>("deviation").setText("2, 1, 5");
        QTRY_VERIFY(ui.textOf("previewCaption").contains("from -5 to 2"));
        QVERIFY(!ui.find<QLabel>("picturePreview").pixmap().isNull());
        ui.click("Use These Inputs");
        QCOMPARE(valueOf(ui, "image"), "f32[1,3,1,1] {-5, 0, 2}");
    }

    void aDroppedFileFeedsTheInputThatItFits() {
        WindowDriver ui;
        ui.openGraph(twoInputs);
        ui.drop({ui.writeTensor("some.npy", "i64[2] {4, 5}")});
        QCOMPARE(ui.notices().message("dropped"), "some.npy feeds 'ids'.");
        ui.drop({writeDot(ui)});
        VERIFY_HOLDS(ui.notices().message("dropped"), "dot.png feeds 'image'");
        QCOMPARE(valueOf(ui, "ids"), "i64[2] {4, 5}");
        QVERIFY(ui.debugger().snapshot()->synthetic.empty());

        ui.drop({ui.writeTensor("odd.npy", "i64[5] {1, 2, 3, 4, 5}")});
        VERIFY_HOLDS(ui.notices().message("failure"), "odd.npy fits no input");
        QCOMPARE(valueOf(ui, "ids"), "i64[2] {4, 5}");
    }

    void aWrongWeightsFileIsRefusedAndARightOneCanBeChanged() {
        WindowDriver ui;
        const QString layers =
            irLayer(0, "Const", 0, 1, "element_type='i8' shape='2' offset='0' size='2'") + irResult(1);
        ui.open(ui.write("model.xml", "<net version='11'>" + irGraph(layers, "0:0>1:0").toUtf8() + "</net>"));
        ui.chooseFile(ui.write("short.bin", "\1"), [&] { ui.click("Locate…"); });
        VERIFY_HOLDS(ui.notices().message("open"), "short.bin cannot be its weights");
        QCOMPARE(settings::forModel(ui.debugger().facts().path).weightsPath, "");

        ui.chooseFile(ui.write("first.bin", "\1\2"), [&] { ui.click("Locate…"); });
        QCOMPARE(valueOf(ui, "Const_0"), "i8[2] {1, 2}");
        ui.chooseFile(ui.write("second.bin", "\3\4"), [&] { ui.click("Change…"); });
        QCOMPARE(valueOf(ui, "Const_0"), "i8[2] {3, 4}");
        ui.click("Forget");
        VERIFY_HOLDS(ui.notices().message("model"), "needs its weights");
    }

    void editsAreMarkedListedAndUndone() {
        WindowDriver ui;
        ui.openGraph("g (float[2] x) => (float[2] y) { [flip] p = Neg (x) [twice] q = Add (p, p) [last] y = Neg (q) }");
        ui.type("x", "1 2");
        ui.press("F10");
        ui.changeElement(0, "10");
        ui.press("F10");
        ui.changeElement(1, "7");
        ui.press("F5");
        QCOMPARE(ui.shownTensor(), "y = f32[2] {-20, -7}");
        QCOMPARE(ui.rows("edits"), (QStringList{" | p | [0] = 10 | 1", " | q | [1] = 7 | 2"}));
        const GraphPanel& graph = ui.debugPage().graph();
        QTRY_VERIFY(!graph.isLayingOut());
        const auto marked = [&] {
            return std::ranges::count(graph.canvas()->marks().boxes, true, &BoxMarks::isEdited);
        };
        QCOMPARE(marked(), 2);

        auto& list = ui.find<QTreeWidget>("edits");
        qobject_cast<QToolButton*>(list.itemWidget(list.topLevelItem(0), 0))->click();
        ui.settle();
        QCOMPARE(valueOf(ui, "y"), "f32[2] {2, -7}");
        ui.press("Ctrl+Z");
        QCOMPARE(ui.shownTensor(), "y = f32[2] {2, 4}");
        QCOMPARE(ui.rows("edits"), QStringList());
        QCOMPARE(marked(), 0);
    }

    void inputsFromTheCommandLineHoldForThisWindowAlone() {
        WindowDriver ui;
        ui.openGraph(leak("x", "0.5"));
        ui.type("x", "1 2");
        const QString model = ui.debugger().facts().path;
        ui.window.workspace().open({model}, {.inputs = writeArchive(ui, "f32[2] {-4, 6}")});
        ui.settle();
        QCOMPARE(valueOf(ui, "x"), "f32[2] {-4, 6}");
        ui.press("Ctrl+R");
        ui.enter("watches", "y");
        ui.press("F5");
        QCOMPARE(ui.shownTensor(), "y = f32[2] {-2, 6}");

        ui.open(model);
        ui.press("F5");
        QCOMPARE(ui.shownTensor(), "y = f32[2] {1, 2}");
        QCOMPARE(ui.rows("watches").size(), 1);
    }

    void missingInputsFromTheCommandLineAreReported() {
        WindowDriver ui;
        const QString model = ui.write("a.onnxtxt", onnxHeader + leak("x", "0.5"));
        ui.window.workspace().open({model}, {.inputs = ui.folder.filePath("gone.npz"), .map = "pairs.json"});
        ui.settle();
        VERIFY_HOLDS(ui.notices().message("failure"), "gone.npz");
        ui.press("Ctrl+D");
        QCOMPARE(ui.find<QLineEdit>("map").text(), QDir::current().filePath("pairs.json"));
    }

    void aComparisonTakesInputsAMapAndSamplesFromTheCommandLine() {
        WindowDriver ui;
        const QStringList files{ui.write("a.onnxtxt", onnxHeader + leak("x", "0.5")),
                                ui.write("b.onnxtxt", onnxHeader + leak("u", "0.25"))};
        const QString map = ui.write("map.json", R"({"x": "u"})");
        ui.window.workspace().open(files, {.inputs = writeArchive(ui, "f32[2] {4, 6}"), .map = map});
        ui.settle();
        QCOMPARE(ui.textOf("verdict"), "Match");
        QCOMPARE(ui.comparer().request().map, map);

        QVERIFY(QDir(ui.folder.path()).mkdir("set"));
        ui.writeTensor("set/positive.npy", "f32[2] {1, 2}");
        ui.writeTensor("set/negative.npy", "f32[2] {-1, 2}");
        ui.window.workspace().open(files, {.samples = ui.folder.filePath("set")});
        ui.settle();
        VERIFY_HOLDS(ui.textOf("verdictReason"), "Seen on negative.npy, of 2 samples");
    }
};

GRAPHSTEP_TEST(TestFeeding)
#include "test_feeding.moc"
