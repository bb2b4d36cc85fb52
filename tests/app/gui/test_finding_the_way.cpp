#include <QAbstractButton>
#include <QAction>
#include <QDockWidget>
#include <QSettings>
#include <QSpinBox>
#include <QTest>

#include "app/gui/debug/debug_page.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/test_registry.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_canvas.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/graph/scope_names.h"
#include "viewers/timeline.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

constexpr int layerCount = 6;

/// Layers of a dozen nodes each, named as PyTorch's exporter names them.
QByteArray layered() {
    QString nodes;
    int value = 0;
    for (; value < layerCount * 12; ++value) {
        nodes += QString("[\"/encoder/layer.%1/Neg_%2\"] v%3 = Neg (v%2)\n").arg(value / 12).arg(value).arg(value + 1);
    }
    return QString("g (float[2] v0) => (float[2] v%1) { %2 }").arg(value).arg(nodes).toUtf8();
}

constexpr auto doubling = R"(g (float[1] x) => (float[1] y) <int64 n = {3}, bool go = {1}> {
    [loop] last = Loop (n, go, x) <body = body (int64 i, bool c, float[1] v) => (bool d, float[1] twice) {
        [double] twice = Add (v, v)
        [again] d = Identity (c)
    }>
    [after] y = Neg (last) })";

GraphCanvas& laidOut(WindowDriver& ui) {
    const GraphPanel& graph = ui.debugPage().graph();
    static_cast<void>(QTest::qWaitFor([&] { return !graph.isLayingOut(); }, 60'000));
    return *graph.canvas();
}

void trigger(WindowDriver& ui, const char* action) {
    ui.debugPage().findChild<QAction*>(action)->trigger();
    laidOut(ui);
}

QStringList spansOf(const WindowDriver& ui) {
    QStringList titles;
    for (const Timeline::Span& span : ui.find<Timeline>().spans()) {
        titles << span.title;
    }
    return titles;
}

}  // namespace

class TestFindingTheWay : public QObject {
    Q_OBJECT

private slots:
    void aModelOpensOnItsOutlineAndStaysThereWhenFed() {
        WindowDriver ui;
        ui.openGraph(layered());
        ui.type("v0", "1 2");
        const GraphCanvas& canvas = laidOut(ui);
        QCOMPARE(std::ranges::count(canvas.diagram()->boxes, layout::BoxKind::Group, &layout::Box::kind), layerCount);
        QVERIFY(canvas.visibleArea().contains(toQt(canvas.diagram()->bounds)));
        QVERIFY(ui.debugPage().findChild<QAction*>("graphFoldShapes")->isChecked());
    }

    void aComparisonOfOutlinesOpensBothCloseToTheCulprit() {
        WindowDriver ui;
        ui.window.workspace().open({ui.write("a.onnxtxt", onnxHeader + layered()),
                                    ui.write("b.onnxtxt", onnxHeader + layered().replace("Neg (v40)", "Exp (v40)"))});
        ui.settle();
        for (const char* side : {"graphA", "graphB"}) {
            const auto& graph = ui.find<GraphPanel>(side);
            QTRY_VERIFY(!graph.isLayingOut());
            QVERIFY(graph.selection().isNode());
            QCOMPARE(graph.canvas()->camera().zoom, 1);
        }
    }

    void fitNamesTheScopesAndCollapsingThenFillsTheView() {
        WindowDriver ui;
        ui.openGraph(layered());
        const GraphCanvas& canvas = laidOut(ui);
        trigger(ui, "graphExpandAll");
        trigger(ui, "graphFit");
        QVERIFY(canvas.camera().zoom < smallestReadableZoom);
        const QPointF origin = canvas.toWidget({});
        const QTransform toView(canvas.camera().zoom, 0, 0, canvas.camera().zoom, origin.x(), origin.y());
        const auto names = placeScopeNames(*canvas.diagram(), toView, canvas.rect(), QFontMetricsF(canvas.font()));
        QCOMPARE(std::ranges::count_if(names, [](const ScopeName& name) { return name.text.contains("layer."); }),
                 layerCount);

        trigger(ui, "graphCollapseAll");
        const QRectF whole = toQt(canvas.diagram()->bounds);
        QVERIFY(canvas.visibleArea().contains(whole));
        QVERIFY(whole.height() > canvas.visibleArea().height() / 2);
    }

    void theTimelineShowsTheWholeRunWithItsLayersAndIterations() {
        WindowDriver ui;
        ui.openGraph(layered());
        ui.press("F10");
        auto& timeline = ui.find<Timeline>();
        QCOMPARE(timeline.length(), 12 * layerCount);
        QCOMPARE(spansOf(ui), (QStringList{"layer.0", "layer.1", "layer.2", "layer.3", "layer.4", "layer.5"}));
        QTest::mouseClick(&timeline, Qt::LeftButton, {}, {timeline.width() * 55 / 100, 5});
        ui.settle();
        VERIFY_HOLDS(ui.currentNode(), "layer.3");

        ui.openGraph(doubling);
        ui.press("F5");
        QCOMPARE(spansOf(ui), (QStringList{"loop #0", "loop #1", "loop #2", ""}));
    }

    void shapesAreKnownOnceTheDimensionsAreChosen() {
        WindowDriver ui;
        ui.openGraph(R"(g (float[n,2] x) => (int64[m] y) {
            [flip] p = Neg (x)
            [measure] size = Shape (p)
            [count] total = ReduceProd (size)
            [flatten] flat = Reshape (p, total)
            [narrow] y = Cast <to = 7> (flat) })");
        ui.press("Ctrl+I");
        ui.find<QSpinBox>("dim:n").setValue(5);
        ui.click("Use These Inputs");
        ui.selectNode("narrow");
        QCOMPARE(ui.currentNode(), "flip");
        VERIFY_HOLDS(ui.inspected(), "flat f32[10]");
        VERIFY_HOLDS(ui.inspected(), "to i64");
    }

    void aStepShowsTheNodeThatRanAndNotTheNextOnesConstant() {
        WindowDriver ui;
        ui.openGraph(R"(g (float[1] x) => (float[1] y) {
            [flip] p = Neg (x)
            [three] k = Constant <value = float[1] {3}> ()
            [scale] y = Mul (p, k) })");
        ui.type("x", "2");
        ui.press("F10");
        QCOMPARE(ui.status(), "Ran flip. Next: scale");
        QCOMPARE(ui.shownTensor(), "p = f32[1] {-2}");
    }

    void thePassHoldsForAnOperandAndALoopTakesItsBodysTime() {
        WindowDriver ui;
        ui.openGraph(doubling);
        ui.type("x", "1");
        ui.press("F5");
        ui.selectNode("double");
        ui.find<QSpinBox>("occurrence").setValue(1);
        ui.settle();
        QCOMPARE(ui.shownTensor(), "twice = f32[1] {4}");
        ui.clickLink("inspector", "v");
        QCOMPARE(ui.shownTensor(), "v = f32[1] {2}");

        ui.selectNode("loop");
        VERIFY_HOLDS(ui.inspected(), "ran in");
        QVERIFY(!ui.inspected().contains("ran in 0.0 "));
    }

    void aFailedNodeSaysSo() {
        WindowDriver ui;
        ui.openGraph("g (float[2] x, int64[1] i) => (float[1] y) { [pick] y = Gather (x, i) }");
        ui.type("i", "9");
        ui.press("F5");
        VERIFY_HOLDS(ui.inspected(), "failed");
        QVERIFY(!ui.inspected().contains("runs next"));
    }

    void enterOpensACard() {
        WindowDriver ui;
        QTest::keyClick(&ui.find<QAbstractButton>("newton_loop.onnxtxt"), Qt::Key_Return);
        ui.settle();
        QVERIFY(ui.window.windowTitle().startsWith("newton_loop"));
    }

    void eachWindowHasItsOwnModelAndRun() {
        WindowDriver ui;
        ui.openGraph(doubling);
        ui.press("F10");
        const QPointer other = &ui.window.openWindow();
        other->workspace().open({ui.write("other.onnxtxt", onnxHeader + layered())});
        QTRY_VERIFY(other->windowTitle().startsWith("other.onnxtxt"));
        other->close();
        QTRY_VERIFY(!other);
        QCOMPARE(ui.currentNode(), "after");
    }

    void everyPageFitsAScreenOf800By500() {
        WindowDriver ui;
        ui.window.resize(800, 500);
        for (const char* example : {"small_cnn.onnxtxt", "residual_cnn.onnx"}) {
            ui.find<QAbstractButton>(example).click();
            ui.settle();
            QCOMPARE(ui.window.size(), QSize(800, 500));
            QVERIFY(ui.window.rect().contains(ui.window.centralWidget()->geometry()));
        }
    }

    void theLastReleasesSettingsOpenWhole() {
        const QSettings old(sourcePath("tests/app/gui/fixtures/window_1.ini"), QSettings::IniFormat);
        for (const QString& key : old.allKeys()) {
            settings::setValue(key, old.value(key));
        }
        WindowDriver ui;
        QCOMPARE(settings::recentFiles(), (QStringList{"/models/a.onnx", "/models/b.xml"}));
        ui.openGraph(doubling);
        QVERIFY(ui.find<QDockWidget>("outlineDock").isVisible());
        // The panels that it does not know join the lists.
        QDockWidget& stack = ui.find<QDockWidget>("callStackDock");
        const QList<QDockWidget*> tabs = qobject_cast<QMainWindow*>(stack.parent())->tabifiedDockWidgets(&stack);
        QVERIFY(tabs.contains(&ui.find<QDockWidget>("outputsDock")) &&
                tabs.contains(&ui.find<QDockWidget>("editsDock")));
    }
};

GRAPHSTEP_TEST(TestFindingTheWay)
#include "test_finding_the_way.moc"
