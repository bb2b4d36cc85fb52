#include <QAbstractButton>
#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QDockWidget>
#include <QJsonArray>
#include <QJsonDocument>
#include <QLineEdit>
#include <QSpinBox>
#include <QStatusBar>
#include <QTest>
#include <QTreeWidget>

#include "app/gui/debug/debug_page.h"
#include "app/gui/debug/reproducer_menu.h"
#include "app/gui/debug/run_notices.h"
#include "app/gui/debug/tensor_panel.h"
#include "app/gui/shell/examples.h"
#include "core/base/files.h"
#include "core/formats/tensor_files.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"
#include "viewers/tensor/tensor_grid.h"
#include "viewers/theme.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

constexpr auto chain = R"(chain (float[n] x) => (float[n] y) <float[1] two = {2}> {
    [scale] scaled = Mul (x, two)
    [rectify] positive = LeakyRelu <alpha = 0.25> (scaled)
    [negate] y = Neg (positive)
})";

QJsonDocument readJson(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? QJsonDocument::fromJson(file.readAll()) : QJsonDocument();
}

}  // namespace

class TestMainWindow : public QObject {
    Q_OBJECT

private slots:
    void opensStepsInspectsAndExports() {
        WindowDriver ui;
        ui.openGraph(chain);
        QVERIFY(ui.window.windowTitle().startsWith("model.onnxtxt"));
        QCOMPARE(ui.feed("x", "f32[3] {-2, 0.5, 3}"), "");
        QCOMPARE(ui.currentNode(), "scale");

        ui.press("F10");
        QCOMPARE(ui.status(), "Ran scale. Next: rectify");
        QCOMPARE(ui.shownTensor(), "scaled = f32[3] {-4, 1, 6}");
        ui.selectNode("negate");
        QCOMPARE(ui.shownTensor(), "y = nothing");
        ui.press("F5");
        QCOMPARE(ui.shownTensor(), "y = f32[3] {1, -1, -6}");

        ui.selectNode("rectify");
        QCOMPARE(ui.shownTensor(), "positive = f32[3] {-1, 1, 6}");
        for (const char* part : {"INPUTS X scaled f32[3] -4 to 6", "OUTPUTS Y positive f32[3] -1 to 6", "alpha 0.25"}) {
            VERIFY_HOLDS(ui.inspected(), part);
        }
        QVERIFY(ui.inspected().endsWith("SHOW DOCUMENTATION"));
        ui.clickLink("inspector", "SHOW DOCUMENTATION");
        VERIFY_HOLDS(ui.inspected(), "DOCUMENTATION LeakyRelu");

        ui.press("Ctrl+E");
        ui.window.findChild<QLineEdit*>("tracePath")->setText(ui.folder.filePath("all.json"));
        ui.click("Export");
        const QJsonDocument trace = readJson(ui.folder.filePath("all.json"));
        QCOMPARE(trace["steps"].toArray().size(), 3);
        QCOMPARE(trace["steps"][2]["outputs"][0]["stats"]["min"].toDouble(), -6);

        ui.press("Ctrl+E");
        ui.window.findChild<QLineEdit*>("tracePath")->setText(ui.folder.filePath("some.json"));
        ui.window.findChild<QLineEdit*>("traceOps")->setText("Ne*, Absent");
        ui.window.findChild<QCheckBox*>("traceTensors")->setChecked(true);
        ui.click("Export");
        QCOMPARE(readJson(ui.folder.filePath("some.json"))["steps"].toArray().size(), 1);
        QVERIFY(QFile::exists(ui.folder.filePath("some.npz")));
    }

    void stepsOnGeneratedInputsAndSaysSo() {
        WindowDriver ui;
        ui.openGraph(chain);
        ui.selectValue("two");
        QCOMPARE(ui.shownTensor(), "two = f32[1] {2}");
        ui.press("F10");
        QCOMPARE(ui.currentNode(), "rectify");
        const auto* mark = ui.window.findChild<QAbstractButton*>("generated");
        QVERIFY(mark->isVisible());
        QCOMPARE(mark->text(), "1 generated input");

        ui.press("Ctrl+I");
        ui.window.findChild<QSpinBox*>("dim:n")->setValue(5);
        ui.click("Use These Inputs");
        QCOMPARE(describe(ui.tensorPanel().tensor()), "f32[5]");
        QCOMPARE(ui.feed("x", "f32[1] {1}"), "");
        QVERIFY(!mark->isVisible());
    }

    void feedsAPicture() {
        WindowDriver ui;
        ui.openGraph("g (float[1,3,1,1] x) => (float[1,3,1,1] y) { y = Neg (x) }");
        QImage picture(1, 1, QImage::Format_RGB32);
        picture.fill(qRgb(10, 20, 30));
        QVERIFY(picture.save(ui.folder.filePath("dot.png")));
        ui.press("Ctrl+I");
        ui.window.findChild<QLineEdit*>("file:x")->setText(ui.folder.filePath("dot.png"));
        ui.window.findChild<QComboBox*>("Values")->setCurrentText("0 to 255");
        ui.window.findChild<QComboBox*>("Channels")->setCurrentText("BGR");
        ui.click("Use These Inputs");
        QCOMPARE(ui.shownTensor(), "x = f32[1,3,1,1] {30, 20, 10}");
    }

    void anExportKeepsTheModelAndTheInputsUntilTheyAreClosed() {
        WindowDriver ui;
        ui.openGraph(chain);
        ui.feed("x", "f32[2] {-2, 3}");
        const std::string input = ui.debugger().remembered().inputs.files.at("x");
        for (const std::string& path : {input, ui.debugger().model()->path}) {
            QVERIFY(errorOf([&] { writeFile(path, "lost"); }).contains("will not be overwritten"));
        }
        ui.debugger().close();
        ui.settle();
        QTRY_COMPARE(errorOf([&] { writeFile(input, "free"); }).contains("will not be overwritten"), false);
    }

    void writesAReproducer() {
        WindowDriver ui;
        ui.openGraph(chain);
        ui.feed("x", "f32[2] {-2, 3}");
        ui.press("F5");
        const Graph* graph = &ui.debugger().model()->graph;
        ui.window.findChild<ReproducerMenu*>()->write(GraphSelection::ofNode(graph, 1),
                                                      GraphSelection::ofNode(graph, 2), ui.folder.path());
        ui.settle();
        const std::string data = ui.folder.filePath("reproducer-negate/test_data_set_0/").toStdString();
        QCOMPARE(literal(readTensorFile(data + "input_0.pb").at(0).value), "f32[2] {-4, 6}");
        QCOMPARE(literal(readTensorFile(data + "output_0.pb").at(0).value), "f32[2] {1, -6}");
    }

    void refusesAnInputAndKeepsTheRun() {
        WindowDriver ui;
        ui.openGraph(chain);
        ui.press("F10");
        const QString complaint = ui.feed("x", "f32[1,2] {1, 2}");
        QVERIFY2(complaint.contains("f32[n]") && complaint.contains("f32[1,2]"), qPrintable(complaint));
        ui.press("F10");
        QCOMPARE(ui.currentNode(), "negate");
    }

    void saysWhyAFileDoesNotOpenAndKeepsTheModel() {
        WindowDriver ui;
        ui.open(ui.folder.filePath("absent.onnx"));
        QVERIFY(ui.notices().message("open").contains("absent.onnx"));
        ui.openGraph(chain);
        ui.open(ui.write("letter.txt", "Dear reader"));
        QVERIFY(ui.notices().message("open").contains("letter.txt"));
        ui.press("F5");
        QCOMPARE(ui.status(), "Finished after 3 steps.");
    }

    void opensADroppedFileAndRemembersIt() {
        WindowDriver ui;
        const QString path = sourcePath("resources/examples/small_cnn.onnxtxt");
        ui.drop({path});
        QVERIFY(ui.window.windowTitle().startsWith("small_cnn.onnxtxt"));
        QCOMPARE(settings::recentFiles().value(0), QFileInfo(path).absoluteFilePath());
        ui.press("Ctrl+W");
        QCOMPARE(ui.window.windowTitle(), "graphstep");
    }

    void exportsTheGraphInTheBackground() {
        WindowDriver ui;
        ui.openGraph(chain);
        QAction* exporting = ui.debugPage().findChild<QAction*>("graphExport");
        QTRY_VERIFY(exporting->isEnabled());
        for (const char* name : {"graph.png", "graph.svg", "graph.pdf"}) {
            const QString path = ui.folder.filePath(name);
            QTimer::singleShot(0, &ui.window, [&] {
                auto* dialog = ui.window.findChild<QDialog*>();
                dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
                dialog->accept();
            });
            exporting->trigger();
            QCOMPARE(ui.window.statusBar()->currentMessage(), "Exporting the graph…");
            QTRY_COMPARE(ui.window.statusBar()->currentMessage(), "Exported the graph to " + path);
            QVERIFY(QFileInfo(path).size() > 1000);
        }
    }

    void everyExampleRunsToItsEnd() {
        WindowDriver ui;
        for (const Example& example : examples()) {
            if (example.counterpart != nullptr) {
                continue;
            }
            ui.window.findChild<QAbstractButton*>(example.file)->click();
            ui.settle();
            QCOMPARE(ui.rows("problems"), QStringList());
            ui.press("F5");
            QVERIFY2(ui.status().startsWith("Finished"), qPrintable(ui.status()));
            ui.press("Ctrl+W");
        }
    }

    void getsPastUnsupportedOperatorsWithADump() {
        WindowDriver ui;
        ui.openGraph(R"(custom (float[2] x) => (float[2] y) {
            [first] a = Neg (x)
            [warp] b = acme.Warp (a)
            [twist] c = acme.Twist (b)
            [last] y = Neg (c)
        })");
        RunNotices& notices = *ui.window.findChild<RunNotices*>();
        QVERIFY(notices.message("operators").contains("Warp") && notices.message("operators").contains("Twist"));
        ui.click("Show Problems");
        QCOMPARE(ui.rows("problems").size(), 2);
        ui.clickRow("problems", 1);
        QVERIFY(ui.inspected().contains("name twist"));

        ui.press("F5");
        QCOMPARE(ui.currentNode(), "warp");
        const std::string dump = ui.folder.filePath("dump.npz").toStdString();
        writeNpz(dump, {{"b", tensor("f32[2] {1, 2}")}, {"c", tensor("f32[2] {3, 4}")}});
        notices.supplyFrom(QString::fromStdString(dump));
        ui.settle();
        ui.press("F5");
        ui.click("Use dump.npz");
        ui.press("F5");
        QCOMPARE(ui.shownTensor(), "y = f32[2] {-3, -4}");
    }

    void runsPastAnUnreadAttributeOnlyOnRequest() {
        WindowDriver ui;
        ui.openGraph("g () => (float[2] y) <float[2] x = {1, 2}> { [flip] y = Neg <twice = 1> (x) }");
        const RunNotices& notices = *ui.window.findChild<RunNotices*>();
        QVERIFY(notices.message("unread").contains("does not read the attribute twice=1"));
        ui.press("F5");
        QCOMPARE(ui.currentNode(), "flip");
        QVERIFY(notices.message("stop").contains("twice=1"));
        ui.click("Run Anyway");
        QCOMPARE(ui.shownTensor(), "y = f32[2] {-1, -2}");
        QVERIFY(notices.message("unread").contains("this run ignores the attribute twice=1"));
    }

    void showsWhatAQuantisedWeightMeans() {
        WindowDriver ui;
        ui.openGraph(R"(q () => (float[2] y) <int8[2] w = {-3, 5}, float s = {0.5}, int8 z = {1}> {
            y = DequantizeLinear (w, s, z)
        })");
        ui.selectValue("w");
        QCOMPARE(ui.tensorPanel().findChild<TensorGrid*>()->cellText(0, 0), "-3 (-2)");
    }

    void namesStayText() {
        WindowDriver ui;
        ui.openGraph(R"(g (float[1] x) => (float[1] y) { ["<h1>&amp;"] y = Neg (x) })");
        ui.press("F10");
        QVERIFY2(ui.inspected().contains("name <h1>&amp;"), qPrintable(ui.inspected()));
    }

    void offersToReloadAChangedFile() {
        WindowDriver ui;
        ui.openGraph(chain);
        ui.write("model.onnxtxt",
                 R"(<ir_version: 9, opset_import: ["" : 18]> g (float[1] x) => (float[1] y) { y = Abs (x) })");
        QTRY_VERIFY(!ui.notices().message("changed").isEmpty());
        ui.click("Reload");
        QCOMPARE(ui.debugger().model()->graph.nodes.at(0).op, "Abs");
        QCOMPARE(ui.notices().message("changed"), "");
    }

    void remembersDocksAndTheme() {
        for (const bool second : {false, true}) {
            WindowDriver ui;
            ui.openGraph(chain);
            auto* dock = ui.window.findChild<QDockWidget*>("outlineDock");
            QCOMPARE(dock->isVisible(), second);
            QCOMPARE(Theme::instance().mode() == Theme::Mode::Dark, second);
            dock->toggleViewAction()->trigger();
            ui.window.findChild<QAction*>(second ? "theme-light" : "theme-dark")->trigger();
            ui.window.close();
            Theme::instance().apply(Theme::Mode::Light);
        }
    }

    void listsEachShortcutOnce() {
        WindowDriver ui;
        ui.press("F1");
        QStringList keys;
        for (QTreeWidgetItemIterator row(ui.window.findChild<QTreeWidget*>("shortcuts")); *row != nullptr; ++row) {
            keys << (*row)->text(1);
        }
        keys.removeAll("");
        QVERIFY(keys.contains("F10") && keys.contains("Ctrl+F"));
        QCOMPARE(keys.removeDuplicates(), 0);
    }
};

GRAPHSTEP_TEST(TestMainWindow)
#include "test_main_window.moc"
