#include <QAction>
#include <QFile>
#include <QLabel>
#include <QLineEdit>
#include <QSignalSpy>
#include <QSvgRenderer>
#include <QTableView>
#include <QTemporaryDir>
#include <QTest>
#include <QTreeView>

#include "core/formats/read_model.h"
#include "tests/support/graph_sketch.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_canvas.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/graph/node_query.h"

using namespace graphstep;
using namespace graphstep::testing;
using layout::BoxKind;

namespace {

ModelPointer transformer() {
    GraphSketch sketch;
    return sketch.finish({sketch.transformer(60)});
}

ModelPointer convolutionAndBranch() {
    return modelFromText(R"(<ir_version: 8, opset_import: ["" : 17]>
        g (float[1,1,6,6] image, bool flag) => (float16[1,2,3,3] y) <float[2,1,2,2] kernel = {1,2,3,4,5,6,7,8}> {
            [conv] c = Conv<strides = [2, 2]>(image, kernel)
            [branch] b = If(flag) <
                then_branch = t () => (float[1,2,3,3] p) { [inner] p = Relu(c) },
                else_branch = e () => (float[1,2,3,3] q) { [other] q = Neg(c) }>
            [narrow] y = Cast<to = 10>(b)
        })");
}

/// A run of the main graph that stands before the named node.
std::shared_ptr<Snapshot> stoppedBefore(const ModelPointer& model, const std::string& nodeName) {
    auto snapshot = std::make_shared<Snapshot>(Snapshot{.model = model, .stop = {.reason = StopReason::Step}});
    const Node* node = findNode(*model, nodeName).node;
    snapshot->stack = {{.graph = &model->graph, .node = node}};
    snapshot->cursor = node - model->graph.nodes.data();
    GraphProgress& progress = snapshot->graphs[&model->graph];
    progress.nodes.assign(snapshot->cursor, {.executed = true, .durationUs = 2});
    progress.nodes.resize(model->graph.nodes.size());
    progress.values.resize(model->graph.values.size());
    return snapshot;
}

}  // namespace

class TestGraphPanel : public QObject {
    Q_OBJECT

    void settle() { QTRY_VERIFY_WITH_TIMEOUT(!panel_->isLayingOut(), 60000); }
    ModelPointer show(ModelPointer model) {
        panel_->setModel(model);
        settle();
        return model;
    }
    void trigger(const char* name) {
        panel_->findChild<QAction*>(name)->trigger();
        settle();
    }
    GraphCanvas& canvas() { return *panel_->canvas(); }
    const layout::Diagram& diagram() { return *canvas().diagram(); }
    layout::BoxId idOf(const std::string& node) { return diagram().boxOfNode.at(diagram().structure->find(node)); }
    const layout::Box& box(const std::string& node) { return diagram().boxes.at(idOf(node)); }
    QPoint onScreen(QPointF point) { return canvas().toWidget(point).toPoint(); }
    QPoint titleOf(const std::string& node) { return onScreen({box(node).rect.center().x, box(node).rect.y + 10}); }
    bool isInView(const std::string& node) {
        return box(node).kind == BoxKind::Node && canvas().visibleArea().contains(toQt(box(node).rect));
    }
    void click(QPoint position) {
        QTest::mouseClick(&canvas(), Qt::LeftButton, {}, position);
        settle();
    }
    std::string selected() {
        const GraphSelection selection = panel_->selection();
        return selection.isEmpty()  ? ""
               : selection.isNode() ? selection.graph->nodes[selection.node].name
                                    : "value " + selection.graph->value(selection.value).name();
    }

    std::unique_ptr<GraphPanel> panel_;

private slots:
    void init() {
        panel_ = std::make_unique<GraphPanel>();
        panel_->resize(900, 700);
        panel_->show();
    }
    void cleanup() { panel_.reset(); }

    void clicksSelectNodesEdgesAndWeights() {
        show(convolutionAndBranch());
        click(titleOf("conv"));
        QCOMPARE(selected(), "conv");
        click(onScreen(toQt(box("conv").rowRect(0).center())));
        QCOMPARE(selected(), "value kernel");
        const auto& wires = diagram().bands[0].wires;
        const layout::Curve curve = std::ranges::find(wires, idOf("narrow"), &layout::Wire::to)->curve;
        click(onScreen(toPath(curve).pointAtPercent(0.5)));
        QCOMPARE(selected(), "value b");
        const QSignalSpy toggles(panel_.get(), &GraphPanel::breakpointToggled);
        click(onScreen(breakpointSpot(box("narrow")).center()));
        QCOMPARE(toggles.value(0).value(0).toString(), "narrow");
        click({3, 3});
        QCOMPARE(selected(), "");
    }

    void keysFollowEdgesAndHistoryRetracesThem() {
        show(convolutionAndBranch());
        QVERIFY(panel_->selectNode("conv"));
        QTest::keyClick(&canvas(), Qt::Key_Down);
        QCOMPARE(selected(), "branch");
        QTest::keyClick(&canvas(), Qt::Key_Return);
        settle();
        QVERIFY(isInView("inner"));
        QVERIFY(panel_->findChild<QLabel*>("graphBreadcrumbs")->text().contains("branch: then_branch"));
        trigger("graphBack");
        QVERIFY(isInView("branch"));
        trigger("graphBack");
        QCOMPARE(selected(), "conv");
        trigger("graphForward");
        QCOMPARE(selected(), "branch");
    }

    void expandingKeepsTheViewSteady() {
        show(transformer());
        const std::string first = "/layers.20/attn/MatMul";
        panel_->centerOnNode(first);
        QCOMPARE(box(first).kind, BoxKind::Group);
        const QPoint before = titleOf(first);
        QTest::mouseDClick(&canvas(), Qt::LeftButton, {}, before);
        settle();
        QCOMPARE(box(first).title, "attn");
        QVERIFY((titleOf(first) - before).manhattanLength() <= 2);
    }

    void steppingOpensWhatItNeedsWithoutWaiting() {
        const ModelPointer model = transformer();
        panel_->setModel(model);
        panel_->setSnapshot(stoppedBefore(model, "/layers.9/mlp/Relu"));
        panel_->setSnapshot(stoppedBefore(model, "/layers.40/mlp/Relu"));
        QVERIFY(panel_->isLayingOut());
        settle();
        QVERIFY(isInView("/layers.40/mlp/Relu"));
        QCOMPARE(canvas().marks().flags.at(0).box, idOf("/layers.40/mlp/Relu"));
        QCOMPARE(canvas().marks().boxes[idOf("/layers.39/Add")].executed, 9);
        QCOMPARE(canvas().marks().boxes[idOf("/layers.41/Add")].waiting, 9);
    }

    void followsARunIntoABodyThatTheModelDoesNotOwn() {
        const ModelPointer model = show(convolutionAndBranch());
        GraphSketch sketch;
        const ModelPointer made = sketch.finish({sketch.node("expanded", "Exp", {sketch.input("x")})});
        auto snapshot = stoppedBefore(model, "narrow");
        snapshot->expansions = {{made, &made->graph}};
        snapshot->stack.push_back({&made->graph, snapshot->current(), "Cast", {}, made->graph.nodes.data()});
        snapshot->stop = {StopReason::Error, "expanded", "it failed"};
        panel_->setSnapshot(snapshot);
        settle();
        QVERIFY(isInView("expanded"));
        QCOMPARE(canvas().marks().flags.at(0).text, "failed");
        trigger("graphAscend");
        QCOMPARE(canvas().marks().flags.at(0).box, idOf("narrow"));
    }

    void aStubLeadsToItsSource() {
        show(transformer());
        panel_->centerOnNode("/layers.30/Add");
        const auto stub = std::ranges::find_if(diagram().boxes, [&](const layout::Box& candidate) {
            return candidate.kind == BoxKind::StubIn && canvas().visibleArea().contains(toQt(candidate.rect));
        });
        QVERIFY(stub != diagram().boxes.end());
        click(onScreen(toQt(stub->rect.center())));
        QCOMPARE(selected(), "value mask");
        QVERIFY(canvas().visibleArea().top() < 200);
    }

    void queries_data() {
        QTest::addColumn<QString>("query");
        QTest::addColumn<QString>("expected");
        QTest::newRow("part of a name") << "NARR" << "narrow";
        QTest::newRow("a weight") << "kernel" << "conv";
        QTest::newRow("inside a body") << "op:relu" << "inner";
        QTest::newRow("expression") << "/^(conv|oth.r)$/" << "conv other";
        QTest::newRow("dtype") << "dtype:f16" << "narrow";
        QTest::newRow("shape") << "shape:1x*x6x6" << "image";
        QTest::newRow("attribute") << "attr:strides=2,2" << "conv";
        QTest::newRow("another value") << "attr:strides=2" << "";
        QTest::newRow("every word") << "shape:2,3,3 op:n" << "conv other";
    }

    void queries() {
        QFETCH(QString, query);
        QFETCH(QString, expected);
        QStringList names;
        GraphFacts facts;
        facts.setModel(convolutionAndBranch());
        for (const GraphSelection& match : searchModel(facts, query)) {
            names << toQt(match.isNode() ? match.graph->nodes[match.node].name
                                         : match.graph->value(match.value).name());
        }
        QCOMPARE(names.join(' '), expected);
    }

    void findsWhatALineOfPythonMade() {
        GraphFacts facts;
        facts.setModel(readModel(sourcePath("resources/examples/pooling_net.pt2").toStdString()));
        QStringList names;
        for (const GraphSelection& match : searchModel(facts, "pooling_net.py:17")) {
            names << toQt(match.graph->nodes[match.node].name);
        }
        QCOMPARE(names.join(' '), "conv2d_1 batch_norm relu_1 add");
        QVERIFY(searchModel(facts, "net.py:17").empty());
    }

    void searchOpensWhatItFinds() {
        show(transformer());
        auto* search = panel_->findChild<QLineEdit*>("graphSearch");
        QTest::keyClicks(search, "layers.55/ op:softmax");
        QTest::keyClick(search, Qt::Key_Return);
        settle();
        QCOMPARE(selected(), "/layers.55/attn/Softmax");
        QVERIFY(isInView(selected()));
        search->setText("/(/");
        QTRY_VERIFY(panel_->findChild<QLabel*>("graphSearchCount")->text().contains("parenthesis"));
    }

    void figures() {
        GraphFacts facts;
        facts.setModel(convolutionAndBranch());
        const Graph& graph = facts.model->graph;
        QCOMPARE(facts.figure(Coloring::Flops, graph, 0), 2.0 * (2 * 3 * 3) * (2 * 2));
        QCOMPARE(facts.figure(Coloring::Parameters, graph, 0), 8.0);
        QCOMPARE(facts.figure(Coloring::OutputSize, graph, 2), 18.0 * 2);
        QVERIFY(qIsNaN(facts.figure(Coloring::Magnitude, graph, 0)));

        const auto snapshot = stoppedBefore(facts.model, "branch");
        const ValueId output = graph.nodes[0].outputs[0];
        snapshot->graphs[&graph].values[output] =
            std::make_shared<ValueSummary>(summarize(tensor("f32[3] {1, -7, nan}")));
        facts.snapshot = snapshot;
        QCOMPARE(describe(facts.type(graph, output)), "f32[3]");
        QCOMPARE(facts.figure(Coloring::Magnitude, graph, 0), 7.0);
        QCOMPARE(facts.figure(Coloring::NonFinite, graph, 0), 1.0);
    }

    void aGroupMatchesOnlyIfAllOfItDoes() {
        const ModelPointer model = show(transformer());
        NodeComparisons comparison;
        for (const Node& node : model->graph.nodes) {
            comparison[node.name] = {DiffStatus::Match, 0};
        }
        comparison.erase("/layers.1/mlp/Relu");
        comparison["/layers.2/mlp/Relu"] = {DiffStatus::Culprit, 0.5};
        panel_->setComparison(comparison);
        QCOMPARE(canvas().marks().coloring, Coloring::DiffStatus);
        QVERIFY(canvas().marks().boxes[idOf("/layers.0/Add")].status == DiffStatus::Match);
        QVERIFY(canvas().marks().boxes[idOf("/layers.1/Add")].status == DiffStatus::Unchecked);
        QVERIFY(canvas().marks().boxes[idOf("/layers.2/Add")].status == DiffStatus::Culprit);
    }

    void onlyTheUsersScrollingIsReported() {
        show(transformer());
        const QSignalSpy moves(panel_.get(), &GraphPanel::centralNodeChanged);
        panel_->centerOnNode("/layers.30/Add");
        QCOMPARE(moves.size(), 0);
        QTest::keyClick(&canvas(), Qt::Key_PageDown);
        QVERIFY(moves.value(0).value(0).toString().startsWith("/layers.3"));
    }

    void theTableSortsAndTheOutlineFollows() {
        const std::unique_ptr<QTableView> table(qobject_cast<QTableView*>(panel_->nodeTable()));
        const std::unique_ptr<QTreeView> outline(qobject_cast<QTreeView*>(panel_->outline()));
        table->show();
        outline->show();
        show(convolutionAndBranch());
        QCOMPARE(table->model()->rowCount(), 5);
        table->sortByColumn(4, Qt::AscendingOrder);  // Output size.
        table->selectRow(0);
        QCOMPARE(selected(), "narrow");
        QCOMPARE(outline->currentIndex().data().toString(), "narrow");
    }

    void exportsKeepNamesAsText() {
        GraphSketch sketch;
        show(sketch.finish({sketch.node("y", "</text><b>", {sketch.input("x & \x01")})}));
        const QTemporaryDir folder;
        const auto exported = [&](const char* name) {
            panel_->exportGraph(folder.filePath(name));
            QFile file(folder.filePath(name));
            return file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
        };
        QVERIFY(QSvgRenderer(exported("g.svg")).isValid());
        QVERIFY(exported("g.svg").contains("&lt;/text&gt;&lt;b&gt;"));
        QVERIFY(exported("g.pdf").startsWith("%PDF"));
        QVERIFY(QImage::fromData(exported("g.png")).height() > 100);
        QVERIFY(errorOf([&] { exported("g.bmp"); }).contains("must end in .svg"));
    }
};

GRAPHSTEP_TEST(TestGraphPanel)
#include "test_graph_panel.moc"
