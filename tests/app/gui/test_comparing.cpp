#include <QAbstractButton>
#include <QComboBox>
#include <QDir>
#include <QFileDialog>
#include <QJsonDocument>
#include <QJsonValue>
#include <QLabel>
#include <QLineEdit>
#include <QTest>
#include <QTreeWidget>

#include "tests/app/gui/window_driver.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"
#include "viewers/diff/difference_viewer.h"
#include "viewers/diff/error_plot.h"
#include "viewers/diff/report_tabs.h"
#include "viewers/graph/graph_canvas.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/notice_bar.h"
#include "viewers/tensor/tensor_grid.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

QByteArray chain(const QByteArray& firstSlope, const QByteArray& secondSlope) {
    return R"(chain (float[3] x) => (float[3] y) {
        [first] p = LeakyRelu <alpha = )" +
           firstSlope + R"(> (x)
        [negate] q = Neg (p)
        [second] y = LeakyRelu <alpha = )" +
           secondSlope + "> (q) }";
}

GraphPanel& graph(const WindowDriver& ui, const char* side) {
    return *ui.window.findChild<GraphPanel*>(QString("graph") + side);
}

QString selected(const WindowDriver& ui) {
    QStringList names;
    for (const char* side : {"A", "B"}) {
        const GraphSelection target = graph(ui, side).selection();
        names << (target.isNode() ? QString::fromStdString(target.graph->nodes[target.node].name) : "-");
    }
    return names.join(" | ");
}

QString shown(const WindowDriver& ui, int part) {
    return literal(ui.window.findChild<DifferenceViewer*>()->tensors().parts[part].tensor);
}

void fillIn(WindowDriver& ui, const char* field, const QString& path) {
    ui.window.findChild<QLineEdit*>(field)->setText(path);
    ui.click("Compare");
}

/// A is the chain with slopes of a half, on {-4, 2, -8}.
void compareChainWith(WindowDriver& ui, const QString& counterpart) {
    ui.openGraph(chain("0.5", "0.5"));
    ui.feed("x", "f32[3] {-4, 2, -8}");
    ui.press("Ctrl+D");
    fillIn(ui, "counterpart", counterpart);
}

void exportTo(WindowDriver& ui, const QString& path) {
    ui.press("Ctrl+E");
    auto* dialog = ui.window.findChild<QFileDialog*>();
    dialog->setOption(QFileDialog::DontConfirmOverwrite);
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
    static_cast<QDialog*>(dialog)->accept();
    ui.settle();
}

QByteArray contentOf(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

}  // namespace

class TestComparing : public QObject {
    Q_OBJECT

private slots:
    void comparesPastAnUnreadAttributeOnlyOnRequest() {
        WindowDriver ui;
        compareChainWith(ui, ui.write("b.onnxtxt", onnxHeader + chain("0.5", "0.5, twice = 1")));
        QVERIFY(QString::fromStdString(ui.comparer().report()->summary).contains("does not read"));
        ui.click("Compare Anyway");
        QVERIFY(ui.comparer().report()->verdict == Verdict::Inconclusive);
        QVERIFY(QString::fromStdString(ui.comparer().report()->summary).contains("B ran leniently"));
    }

    void theExampleNamesItsPlantedFaultAndLinksItsGraphs() {
        WindowDriver ui;
        ui.window.findChild<QAbstractButton*>("residual_cnn.onnx")->click();
        ui.settle();
        QVERIFY2(ui.textOf("verdict").contains("Multiply_2787"), qPrintable(ui.textOf("verdict")));
        QVERIFY(ui.textOf("verdictReason").contains("pads"));
        QVERIFY(ui.textOf("verdictDetail").startsWith("Compared "));
        QVERIFY(selected(ui).endsWith("| Multiply_2787"));

        QTRY_VERIFY(!graph(ui, "A").isLayingOut() && !graph(ui, "B").isLayingOut());
        GraphCanvas& a = *graph(ui, "A").canvas();
        const Camera before = graph(ui, "B").canvas()->camera();
        a.scrollTo({a.camera().center + QPointF(0, 500), 0.75});
        QVERIFY(graph(ui, "B").canvas()->camera().center.y() > before.center.y() + 100);
        QCOMPARE(graph(ui, "B").canvas()->camera().zoom, 0.75);
    }

    void theExporterBugIsBlamedOnItsLine() {
        WindowDriver ui;
        ui.window.findChild<QAbstractButton*>("pooling_net.pt2")->click();
        ui.settle();
        QVERIFY2(ui.textOf("verdict").endsWith("pooling_net.py:18, in Block.pool"), qPrintable(ui.textOf("verdict")));
        QVERIFY(ui.textOf("verdictReason").contains("divisor_override is 4 in A and absent in B"));
    }

    void walksTheCulpritsAndShowsTheirDifference() {
        WindowDriver ui;
        compareChainWith(ui, ui.write("b.onnxtxt", onnxHeader + chain("0.25", "0.125")));
        QCOMPARE(ui.textOf("verdict"), "B departs from A at first");
        QVERIFY(ui.textOf("verdictReason").contains("alpha"));
        QCOMPARE(shown(ui, 0), "f32[3] {-2, 2, -4}");
        QCOMPARE(shown(ui, 1), "f32[3] {-1, 2, -2}");
        QCOMPARE(shown(ui, 2), "f32[3] {-1, 0, -2}");
        ui.click("Worst Element");
        for (const TensorGrid* grid : ui.window.findChild<DifferenceViewer*>()->findChildren<TensorGrid*>()) {
            QVERIFY(grid->isVisible());
            QCOMPARE(grid->currentElement(), 2);
        }
        ui.window.findChild<QAbstractButton*>("nextCulprit")->click();
        ui.settle();
        QCOMPARE(ui.textOf("verdict"), "B departs from A at second");
        QCOMPARE(selected(ui), "second | second");
        QCOMPARE(ui.window.findChild<QTreeView*>("changes")->model()->rowCount(), 2);
    }

    void keysGraphsPlotAndTableShareOnePair() {
        WindowDriver ui;
        compareChainWith(ui, ui.write("b.onnxtxt", onnxHeader + chain("0.25", "0.5")));
        ui.press("F10");
        QCOMPARE(selected(ui), "negate | negate");
        QCOMPARE(shown(ui, 1), "f32[3] {1, -2, 2}");
        ui.press("Shift+F10", 2);
        QCOMPARE(ui.textOf("pairPosition"), "Pair 1 of 4");
        ui.press("F5");
        QCOMPARE(selected(ui), "first | first");

        graph(ui, "B").selectNode("second");
        ui.settle();
        QCOMPARE(selected(ui), "second | second");
        QCOMPARE(shown(ui, 0), "f32[3] {2, -1, 4}");
        auto* plot = ui.window.findChild<ErrorPlot*>();
        QTest::mouseClick(plot, Qt::LeftButton, {}, QPoint(int(plot->xOf(2)), 50));
        QCOMPARE(selected(ui), "negate | negate");
        auto* table = ui.window.findChild<QTreeView*>("pairs");
        table->sortByColumn(ReportTabs::Decibels, Qt::AscendingOrder);
        table->setCurrentIndex(table->model()->index(0, 0));
        QCOMPARE(selected(ui), "first | first");
        // The error's norm is the root of 5, and A's the root of 24.
        QCOMPARE(table->model()->index(0, ReportTabs::Decibels).data().toString(), "6.8");
    }

    void comparesAgainOnOtherInputsAndClosesBackToTheModel() {
        WindowDriver ui;
        compareChainWith(ui, ui.write("b.onnxtxt", onnxHeader + chain("0.25", "0.5")));
        ui.feed("x", "f32[3] {1, 2, 3}");
        QCOMPARE(ui.textOf("verdict"), "Match");
        ui.press("Ctrl+W");
        ui.press("F10");
        QCOMPARE(ui.currentNode(), "negate");
    }

    void choosingAnEngineChecksItOnTheOpenModel() {
        WindowDriver ui;
        ui.openGraph(chain("0.5", "0.5"));
        ui.feed("x", "f32[3] {-4, 2, -8}");
        ui.press("Ctrl+D");
        ui.window.findChild<QComboBox*>("engineB")->setCurrentText("ONNX Runtime");
        ui.click("Compare");
        QCOMPARE(ui.textOf("verdict"), "Match");
        QVERIFY(ui.comparer().report()->b.engine.starts_with("ONNX Runtime 1."));
        graph(ui, "B").selectNode("second");
        ui.settle();
        QCOMPARE(shown(ui, 1), "f32[3] {2, -1, 4}");
    }

    void aDumpHasNoGraph() {
        WindowDriver ui;
        QDir(ui.folder.path()).mkdir("dump");
        ui.writeTensor("dump/p.npy", "f32[3] {-2, 2, -4}");
        ui.writeTensor("dump/q.npy", "f32[3] {2, -2, 5}");
        compareChainWith(ui, ui.folder.filePath("dump"));
        QCOMPARE(ui.textOf("verdict"), "B departs from A at q");
        QCOMPARE(selected(ui), "negate | -");
        QVERIFY(!graph(ui, "B").isVisible());
        ui.press("Shift+F10");
        QCOMPARE(shown(ui, 2), "f32[3] {0, 0, 0}");
    }

    void listsChangesWhenASideCannotRun() {
        WindowDriver ui;
        compareChainWith(ui, ui.write("b.onnxtxt", onnxHeader + chain("0.5", "0.5").replace("Neg", "acme.Odd")));
        QCOMPARE(ui.textOf("verdict"), "Inconclusive");
        auto* changes = ui.window.findChild<QTreeView*>("changes");
        changes->setCurrentIndex(changes->model()->index(0, 0));
        QCOMPARE(selected(ui), "negate | negate");
    }

    void offersAMapWhenInputsDoNotMatch() {
        WindowDriver ui;
        compareChainWith(ui,
                         ui.write("b.onnxtxt", onnxHeader + QByteArray("g (float[3] u, float[3] v) => (float[3] y) {"
                                                                       " y = LeakyRelu <alpha = 0.5> (v) }")));
        QVERIFY2(ui.textOf("verdictReason").contains("cannot be matched"), qPrintable(ui.textOf("verdictReason")));
        ui.click("Choose a Map…");
        fillIn(ui, "map", ui.write("map.json", R"({"x": "u", "q": "v"})"));
        QVERIFY2(ui.comparer().report(), qPrintable(ui.textOf("verdictReason")));
    }

    void cancelsAComparisonThatNeverEnds() {
        WindowDriver ui;
        const QString endless = ui.write("endless.onnxtxt", onnxHeader + QByteArray(R"(g (float[1] x) => (float[1] y)
            <int64 n = {9000000000000000000}, bool go = {1}> {
            y = Loop (n, go, x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
                w = Neg (v)
                d = Identity (c) }> })"));
        ui.window.workspace().open({endless, endless});
        QTRY_VERIFY(ui.comparer().isOpen() && ui.textOf("verdictReason") == "Running A…");
        ui.click("Cancel");
        QCOMPARE(ui.textOf("verdict"), "Cancelled");
    }

    void opensOnTheInputsThatAProbeFound() {
        WindowDriver ui;
        const QByteArray mean =
            "g (float[batch,4] x) => (float[batch,4] y) <int64[1] axes = {%1}> {"
            "[mean] m = ReduceMean(x, axes) [centre] y = Sub(x, m) }";
        ui.openGraph(QByteArray(mean).replace("%1", "1"));
        ui.press("Ctrl+D");
        fillIn(ui, "counterpart",
               ui.write("b.onnxtxt", onnxHeader + QByteArray(mean).replace("[1] axes = {%1}", "[2] axes = {0, 1}")));
        QVERIFY(ui.textOf("verdict").contains("mean"));
        QVERIFY2(ui.textOf("verdictReason").endsWith("It diverges at batch 2, and matches at batch 1"),
                 qPrintable(ui.textOf("verdictReason")));
        QVERIFY(shown(ui, 0).startsWith("f32[2,1]"));
    }

    void listsSamplesByErrorAndLoadsOneOnAClick() {
        WindowDriver ui;
        QVERIFY(QDir(ui.folder.path()).mkdir("set"));
        ui.writeTensor("set/positive.npy", "f32[3] {1, 2, 3}");
        ui.writeTensor("set/negative.npy", "f32[3] {-4, 2, -8}");
        ui.writeTensor("set/short.npy", "f32[2] {1, 2}");
        ui.openGraph(chain("0.5", "0.5"));
        ui.press("Ctrl+D");
        ui.window.findChild<QLineEdit*>("samplesPath")->setText(ui.folder.filePath("set"));
        fillIn(ui, "counterpart", ui.write("b.onnxtxt", onnxHeader + chain("0.25", "0.5")));
        auto* list = ui.window.findChild<QTreeWidget*>("samples");
        const auto click = [&](int row) {
            QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                              list->visualItemRect(list->topLevelItem(row)).center());
            ui.settle();
        };
        QCOMPARE(list->topLevelItem(1)->text(0), "negative.npy");
        QVERIFY(list->topLevelItem(3)->text(0).startsWith("short.npy is skipped"));
        QVERIFY(ui.textOf("verdictReason").contains("Seen on negative.npy, of 2 samples"));
        click(2);
        QCOMPARE(ui.textOf("verdict"), "Match");
        QCOMPARE(shown(ui, 0), "f32[3] {-0.5, -1, -1.5}");
        click(0);
        QVERIFY(ui.textOf("verdict").contains("first"));
    }

    void exportsReportsButNotOverItsOwnFiles() {
        WindowDriver ui;
        const QByteArray model = onnxHeader + chain("0.25", "0.5");
        const QString b = ui.write("b.onnxtxt", model);
        compareChainWith(ui, b);
        exportTo(ui, ui.folder.filePath("report.json"));
        QCOMPARE(QJsonDocument::fromJson(contentOf(ui.folder.filePath("report.json")))["verdict"].toString(),
                 "diverge");
        exportTo(ui, ui.folder.filePath("report.html"));
        QVERIFY(contentOf(ui.folder.filePath("report.html")).contains("</html>"));
        exportTo(ui, b);
        QCOMPARE(contentOf(b), model);
    }
};

GRAPHSTEP_TEST(TestComparing)
#include "test_comparing.moc"
