#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTabBar>
#include <QTest>
#include <QTextBrowser>
#include <QTreeView>

#include "app/gui/debug/tensor_panel.h"
#include "app/gui/debug/value_lookup.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"
#include "viewers/diff/difference_viewer.h"
#include "viewers/diff/error_plot.h"
#include "viewers/diff/pair_scatter.h"
#include "viewers/diff/report_tabs.h"
#include "viewers/graph/graph_canvas.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/tensor/histogram_view.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

QByteArray dense(const QByteArray& weight, const QByteArray& slope) {
    return "g (float[n,2] x) => (float[n,2] y) <float[2,2] w = {" + weight + R"(}> {
        [flip] p = Neg (x)
        [dense] q = MatMul (p, w)
        [leak] y = LeakyRelu <alpha = )" +
           slope + "> (q) }";
}

constexpr auto exact = R"(g (float[512] x) => (float[512] y) {
    [flip] p = Neg (x)
    [bend] y = Tanh (p) })";

/// Its steps of a quarter cost a few percent of values from -1 to 1.
constexpr auto rounded = R"(g (float[512] x) => (float[512] y) <float step = {0.25}, int8 zero = {0}> {
    [flip] exact = Neg (x)
    [round] code = QuantizeLinear (exact, step, zero)
    [restore] p = DequantizeLinear (code, step, zero)
    [bend] y = Tanh (p) })";

QString ramp() {
    QStringList numbers;
    for (int i = 0; i < 512; ++i) {
        numbers << QString::number((i - 256) / 256.0, 'g', 9);
    }
    return "f32[512] {" + numbers.join(", ") + '}';
}

void compare(WindowDriver& ui, const QByteArray& a, const QByteArray& b, const QString& input) {
    ui.openGraph(a);
    QCOMPARE(ui.feed("x", input), "");
    ui.window.workspace().compareWith({ui.write("b.onnxtxt", onnxHeader + b)});
    ui.settle();
}

QStringList panes(const WindowDriver& ui) {
    QStringList shown;
    for (const PairTensors::Part& part : ui.find<DifferenceViewer>().tensors().parts) {
        shown << literal(part.tensor);
    }
    return shown;
}

void showTab(WindowDriver& ui, const QString& title) {
    auto& tabs = ui.find<QTabBar>("differenceTabs");
    while (tabs.tabText(tabs.currentIndex()) != title) {
        tabs.setCurrentIndex((tabs.currentIndex() + 1) % tabs.count());
    }
    ui.settle();
}

}  // namespace

class TestFindingCauses : public QObject {
    Q_OBJECT

private slots:
    void marksTheAttributeThatDiffers() {
        WindowDriver ui;
        compare(ui, dense("1, 2, 3, 4", "0.5"), dense("1, 2, 3, 4", "0.25"), "f32[1,2] {1, 2}");
        VERIFY_HOLDS(ui.textOf("pairInspector"), "≠ alpha 0.5 0.25");
        ui.find<GraphPanel>("graphA").selectNode("dense");
        ui.settle();
        VERIFY_HOLDS(ui.textOf("pairInspector"), "equal");
        QVERIFY(!ui.textOf("pairInspector").contains("≠"));
    }

    void marksNoSettingThatOnlyOneDialectHas() {
        WindowDriver ui;
        ui.find<QAbstractButton>("residual_cnn.onnx").click();
        ui.settle();
        VERIFY_HOLDS(ui.textOf("pairInspector"), "≠ pads");
        VERIFY_HOLDS(ui.textOf("pairInspector"), "auto_pad");
        QVERIFY(!ui.textOf("pairInspector").contains("≠ auto_pad"));
    }

    void showsABlamedWeightFromTheInspectorAndFromTheGraph() {
        WindowDriver ui;
        compare(ui, dense("1, 2, 3, 4", "0.5"), dense("1, 3, 2, 4", "0.5"), "f32[1,2] {1, 2}");
        const QStringList outputs{"f32[1,2] {-7, -10}", "f32[1,2] {-5, -11}", "f32[1,2] {-2, 1}"};
        const QStringList weights{"f32[2,2] {1, 2, 3, 4}", "f32[2,2] {1, 3, 2, 4}", "f32[2,2] {0, -1, 1, 0}"};
        QCOMPARE(panes(ui), outputs);
        VERIFY_HOLDS(ui.textOf("pairInspector"), "≠");
        ui.clickLink("pairInspector", "1, 3, 2, 4");
        QCOMPARE(panes(ui), weights);
        ui.click("Show the Output");
        QCOMPARE(panes(ui), outputs);
        ui.find<GraphPanel>("graphB").select(findValueNamed(*ui.comparer().report()->b.model, nullptr, "w"));
        ui.settle();
        QCOMPARE(panes(ui), weights);
    }

    void aWeightThatBUsesTransposedIsNotCalledEqual() {
        WindowDriver ui;
        const QByteArray a = dense("1, -2, 3, 0", "0.5");
        compare(ui, a, QByteArray(a).replace("MatMul", "Gemm <transB = 1>"), "f32[1,2] {1, 2}");
        VERIFY_HOLDS(ui.textOf("verdictReason"), "is transposed");
        QVERIFY(!ui.textOf("pairInspector").contains("equal"));
        ui.clickLink("pairInspector", "1, -2, 3, 0");
        QCOMPARE(panes(ui).back(), "f32[2,2] {0, -5, 5, 0}");
    }

    void namesStayTextInTheInspector() {
        WindowDriver ui;
        const auto marked = [](QByteArray graph) { return graph.replace("[leak]", R"(["<i>&lt;"])"); };
        compare(ui, marked(dense("1, 2, 3, 4", "0.5")), marked(dense("1, 2, 3, 4", "0.25")), "f32[1,2] {1, 2}");
        VERIFY_HOLDS(ui.textOf("pairInspector"), "<i>&lt;");
    }

    void debugsBAtTheCulpritAndComesBack() {
        WindowDriver ui;
        compare(ui, dense("1, 2, 3, 4", "0.5"), dense("1, 2, 3, 4", "0.25"), "f32[1,2] {1, 2}");
        const QString position = ui.textOf("pairPosition");
        ui.click("Debug B from Here");
        QPointer<MainWindow> other;
        for (QWidget* window : QApplication::topLevelWidgets()) {
            if (auto* main = qobject_cast<MainWindow*>(window); main != nullptr && main != &ui.window) {
                other = main;
            }
        }
        QVERIFY(other);
        const Debugger& debugger = other->workspace().debugger();
        QTRY_VERIFY(debugger.isIdle() && debugger.snapshot());
        QVERIFY(other->windowTitle().startsWith("b.onnxtxt"));
        QCOMPARE(debugger.snapshot()->current()->name, "leak");
        VERIFY_HOLDS(other->findChild<QTextBrowser*>("inspector")->toPlainText().simplified(), "y f32[1,2]");
        QTRY_COMPARE(other->findChild<TensorPanel*>()->title(), "q");
        QTRY_VERIFY(debugger.isIdle());
        QCOMPARE(literal(other->findChild<TensorPanel*>()->tensor()), "f32[1,2] {-7, -10}");

        for (QPushButton* button : other->findChildren<QPushButton*>()) {
            if (button->text() == "Back to the Comparison") {
                button->click();
                break;
            }
        }
        QTRY_VERIFY(!other);
        QCOMPARE(ui.textOf("pairPosition"), position);
    }

    void knowsTheObservedShapes() {
        WindowDriver ui;
        compare(ui, dense("1, 2, 3, 4", "0.5"), dense("1, 2, 3, 4", "0.25"), "f32[3,2] {1, 2, 3, 4, 5, 6}");
        for (const Side side : bothSides) {
            const DiffReport& report = *ui.comparer().report();
            const Graph& graph = (side == SideA ? report.a : report.b).model->graph;
            QCOMPARE(describe(ui.comparer().observedTypes(side)->at(&graph.value(graph.findValue("q")))), "f32[3,2]");
        }
    }

    void aLossyMatchGivesItsCostAndItsWorstLayer() {
        WindowDriver ui;
        compare(ui, exact, rounded, ramp());
        QVERIFY2(ui.comparer().report()->isLossy, ui.comparer().report()->summary.c_str());
        QVERIFY(ui.textOf("verdict") != "Match");
        VERIFY_HOLDS(ui.textOf("verdict") + ui.textOf("verdictReason"), "%");
        VERIFY_HOLDS(ui.textOf("costliestLayers"), "Most is lost at bend");
        QVERIFY(!ui.find<QTreeView>("pairs").isColumnHidden(ReportTabs::Effect));

        auto& graph = ui.find<GraphPanel>("graphA");
        QTRY_VERIFY(!graph.isLayingOut());
        const auto effectOf = [&](const char* node) {
            const layout::Diagram& diagram = *graph.canvas()->diagram();
            return graph.canvas()->marks().boxes[diagram.boxOfNode[diagram.structure->find(node)]].figure;
        };
        QCOMPARE(graph.canvas()->marks().coloring, Coloring::Effect);
        QVERIFY(effectOf("bend") > 0.05);
        QVERIFY(!(effectOf("flip") > 1e-3));
    }

    void plotsAQuantisersStepsAndItsStaircase() {
        WindowDriver ui;
        compare(ui, exact, rounded, ramp());
        ui.clickLink("pairInspector", "Show the histogram");
        QVERIFY(ui.find<QWidget>("pairHistogram").isVisible());
        const Distribution& shown = static_cast<HistogramView&>(ui.find<QWidget>("pairHistogram")).distribution();
        QVERIFY(shown.steps);
        QCOMPARE(shown.steps->step, 0.25);
        QCOMPARE(shown.steps->range.low, -32);
        QCOMPARE(shown.steps->range.high, 31.75);
        QCOMPARE(shown.clipped, 0);

        // B's output takes a value for each of the nine quarters from -1 to 1.
        ui.press("F5");
        showTab(ui, "Scatter");
        const Scatter& scatter = static_cast<ScatterView&>(ui.find<QWidget>("scatter")).scatter();
        std::set<std::size_t> treads;
        for (std::size_t cell = 0; cell < scatter.counts.size(); ++cell) {
            if (scatter.counts[cell] > 0) {
                treads.insert(cell / Scatter::side);
            }
        }
        QCOMPARE(treads.size(), 9);
    }

    void pointsToTheSliceThatLargerValuesHide() {
        // Pixels up to 640 beside scores below 1, which a step of 4 rounds to nothing.
        WindowDriver ui;
        QStringList rows;
        for (int row = 1; row <= 32; ++row) {
            rows << QString("%1, 0.%2").arg(row * 20).arg(row + 50);
        }
        compare(ui, "g (float[32,2] x) => (float[32,2] y) { [pass] y = Identity (x) }",
                R"(g (float[32,2] x) => (float[32,2] y) <float step = {4}, uint8 zero = {0}> {
                    [round] code = QuantizeLinear (x, step, zero)
                    [restore] y = DequantizeLinear (code, step, zero) })",
                "f32[32,2] {" + rows.join(", ") + '}');
        ui.click("Axis 1 at 1 Is 100% Off");
        const Distribution& shown = static_cast<HistogramView&>(ui.find<QWidget>("pairHistogram")).distribution();
        QCOMPARE(shown.second.counts.front(), 32);
        QCOMPARE(shown.first.counts.front(), 0);
        QCOMPARE(shown.first.range.high, 4);
    }

    void thePlotLeavesOutShapeArithmetic() {
        WindowDriver ui;
        const QByteArray model = R"(g (float[n,2] x) => (float[n,2] y) {
            [flip] p = Neg (x)
            [measure] size = Shape (p)
            [reshape] y = Reshape (p, size) })";
        compare(ui, model, model, "f32[1,2] {1, 2}");
        const auto nameOf = [](const TensorPair& pair) { return pair.a.graph->value(pair.a.value).name(); };
        const std::vector<TensorPair>& pairs = ui.comparer().report()->pairs;
        QCOMPARE(std::ranges::count(pairs, "size", nameOf), 1);
        QStringList plotted;
        for (const std::size_t pair : ui.find<ErrorPlot>().plottedPairs()) {
            plotted << QString::fromStdString(nameOf(pairs[pair]));
        }
        QCOMPARE(plotted, (QStringList{"x", "p", "y"}));
    }

    void recentRemembersAComparison() {
        WindowDriver ui;
        compare(ui, dense("1, 2, 3, 4", "0.5"), dense("1, 2, 3, 4", "0.25"), "f32[1,2] {1, 2}");
        WindowDriver later;
        for (QAbstractButton* card : later.window.findChildren<QAbstractButton*>()) {
            if (card->accessibleName() == "model.onnxtxt against b.onnxtxt") {
                card->click();
                break;
            }
        }
        later.settle();
        QCOMPARE(later.textOf("verdict"), "B departs from A at leak");
        QCOMPARE(panes(later).front(), "f32[1,2] {-3.5, -5}");
    }
};

GRAPHSTEP_TEST(TestFindingCauses)
#include "test_finding_causes.moc"
