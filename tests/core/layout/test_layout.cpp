#include <QFile>
#include <QTemporaryDir>
#include <QTest>
#include <algorithm>
#include <random>

#include "core/layout/arrange.h"
#include "core/layout/labels.h"
#include "core/layout/sheets.h"
#include "tests/support/graph_sketch.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::layout;
using namespace graphstep::testing;

namespace {

double measure(std::string_view text, TextStyle /*style*/) {
    return 6.0 * double(text.size());
}

Diagram draw(const ModelPointer& model, ViewOptions options = {}, const ArrangeOptions& how = {}) {
    auto structure = std::make_shared<const GraphStructure>(analyzeStructure(model->graph));
    if (options.open.size() == 1) {
        options.open.assign(structure->scopes.size(), options.open[0]);
    }
    Diagram diagram = buildDiagram({model, &model->graph}, structure, options, measure);
    arrange(diagram, measure, how);
    return diagram;
}

const Box& boxOf(const Diagram& diagram, const std::string& node) {
    return diagram.boxes.at(diagram.boxOfNode.at(diagram.structure->find(node)));
}

std::ptrdiff_t countOf(const Diagram& diagram, BoxKind kind) {
    return std::ranges::count(diagram.boxes, kind, &Box::kind);
}

bool overlap(const Rect& a, const Rect& b, double allowed) {
    return a.x + allowed < b.right() && b.x + allowed < a.right() && a.y + allowed < b.bottom() &&
           b.y + allowed < a.bottom();
}

bool passesThrough(const Curve& curve, const Rect& rect) {
    for (std::size_t i = 0; i + 3 < curve.size(); i += 3) {
        for (int step = 0; step <= 10; ++step) {
            const double t = step / 10.0;
            const auto along = [&, s = 1 - t](double Point::* axis) {
                return s * s * s * curve[i].*axis + 3 * s * s * t * curve[i + 1].*axis +
                       3 * s * t * t * curve[i + 2].*axis + t * t * t * curve[i + 3].*axis;
            };
            if (overlap({along(&Point::x), along(&Point::y), 0, 0}, rect, 2)) {
                return true;
            }
        }
    }
    return false;
}

/// Follows the wires of a link from band to band, and says whether they join up.
bool isDrawnWhole(const Diagram& diagram, const Link& link) {
    std::vector<Point> ends;
    for (const Band& band : diagram.bands) {
        for (const Wire& wire : band.wires) {
            const Point start = wire.curve.front();
            const auto meets = [&](Point end) { return std::abs(end.x - start.x) + std::abs(end.y - start.y) < 1; };
            if (wire.value == link.value && (overlap({start.x, start.y, 0, 0}, diagram.boxes[link.from].rect, -2) ||
                                             std::ranges::any_of(ends, meets))) {
                if (wire.to == link.to) {
                    return true;
                }
                ends.push_back(wire.curve.back());
            }
        }
    }
    return false;
}

/// The first thing that makes the picture wrong or hard to read.
QString flawOf(const Diagram& diagram) {
    const auto named = [&](BoxId box) { return QString::fromStdString(diagram.nameOf(box)); };
    for (const Link& link : diagram.links) {
        if (!link.stub && diagram.boxes[link.from].rect.bottom() > diagram.boxes[link.to].rect.y) {
            return "the link to " + named(link.to) + " points upwards";
        }
        if (!link.stub && !isDrawnWhole(diagram, link)) {
            return "the link to " + named(link.to) + " is broken";
        }
    }
    for (const Band& band : diagram.bands) {
        for (const BoxId id : band.boxes) {
            const Rect& rect = diagram.boxes[id].rect;
            for (const BoxId other : band.boxes) {
                if (other != id && overlap(rect, diagram.boxes[other].rect, 0)) {
                    return named(id) + " overlaps " + named(other);
                }
            }
            for (const Wire& wire : band.wires) {
                if (wire.label.width > 0 && overlap(rect, wire.label, 0)) {
                    return "a label covers " + named(id);
                }
                if (wire.from != id && wire.to != id && passesThrough(wire.curve, rect)) {
                    return "a line passes through " + named(id);
                }
            }
        }
    }
    return {};
}

ModelPointer example(const QString& kind) {
    GraphSketch sketch;
    if (kind == "transformer") {
        return sketch.finish({sketch.transformer(50)});
    }
    std::vector<std::string> made{sketch.input("x")};
    if (kind == "cycle") {
        sketch.node("a", "Add", {"x", "b"});
        return sketch.finish({sketch.node("b", "Add", {"a", "b"})});
    }
    if (kind == "undefined") {
        return sketch.finish({sketch.node("a", "Add", {"x", "nowhere"}), "never", "x"});
    }
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    for (int i = 0; i < 450; ++i) {
        const auto recent = [&](std::size_t reach) {
            return made[made.size() - 1 - random() % std::min(reach, made.size())];
        };
        const std::vector<std::string> inputs = kind == "no edges" ? std::vector<std::string>()
                                                : kind == "fan"    ? std::vector<std::string>{"x"}
                                                : i % 4 == 0 ? std::vector{recent(2), recent(i % 40 == 0 ? 400 : 12)}
                                                             : std::vector{recent(2)};
        made.push_back(sketch.node("n" + std::to_string(i), "Sum", inputs));
    }
    return sketch.finish({kind == "fan" ? sketch.node("all", "Concat", made) : made.back()});
}

constexpr std::string_view escapedNames = "[label=\"&amp;lt;\", tooltip=\"a\\\"];\\\\N\"]";

}  // namespace

class TestLayout : public QObject {
    Q_OBJECT

private slots:
    void isReadable_data() {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<bool>("withGraphviz");
        for (const char* kind : {"transformer", "irregular", "fan", "no edges", "cycle", "undefined"}) {
            QTest::addRow("%s", kind) << kind << true;
            QTest::addRow("%s without Graphviz", kind) << kind << false;
        }
    }

    void isReadable() {
        QFETCH(QString, kind);
        QFETCH(bool, withGraphviz);
        const ModelPointer model = example(kind);
        const Diagram diagram = draw(model, {.open = {true}}, {.worker = withGraphviz ? "" : "no-such-worker"});
        QCOMPARE(flawOf(diagram), "");
        QCOMPARE(countOf(diagram, BoxKind::Node), std::ssize(model->graph.nodes));
        QCOMPARE(diagram.simpleBands, withGraphviz ? 0 : std::ssize(diagram.bands));
    }

    void fallsBackWhenTheWorkerMisbehaves_data() {
        QTest::addColumn<QString>("script");
        QTest::newRow("hangs") << "exec sleep 1000";
        QTest::newRow("dies") << "exit 1";
        QTest::newRow("stops halfway") << "cat >/dev/null; echo g 0 10 10; echo n 99999 1 1";
    }

    void fallsBackWhenTheWorkerMisbehaves() {
        QFETCH(QString, script);
        const QTemporaryDir folder;
        QFile worker(folder.filePath("worker"));
        QVERIFY(worker.open(QFile::WriteOnly, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner));
        worker.write("#!/bin/sh\n" + script.toUtf8());
        worker.close();
        const Diagram diagram =
            draw(example("undefined"), {},
                 {.worker = worker.fileName().toStdString(), .timeout = std::chrono::milliseconds(100)});
        QCOMPARE(diagram.simpleBands, 1);
        QCOMPARE(flawOf(diagram), "");
    }

    void canBeCancelled() {
        LayoutProgress progress;
        progress.cancel = true;
        QCOMPARE(errorOf([&] { draw(example("irregular"), {}, {.progress = &progress}); }), "the layout was cancelled");
    }

    void laysOutRepeatedLayersOnce() {
        GraphSketch sketch;
        const ModelPointer model = sketch.finish({sketch.transformer(300)});
        LayoutCache cache;
        LayoutProgress first;
        QVERIFY(draw(model, {.open = {true}}, {.cache = &cache, .progress = &first}).bands.size() > 30);
        QVERIFY(first.total <= 6);
        LayoutProgress second;
        draw(model, {.open = {true}}, {.cache = &cache, .progress = &second});
        QCOMPARE(second.total.load(), 0);
    }

    void aMaskBecomesStubs() {
        const Diagram diagram = draw(example("transformer"), {.open = {true}});
        QCOMPARE(countOf(diagram, BoxKind::StubIn), 49);  // The first layer keeps its line.
        QCOMPARE(std::ranges::find(diagram.boxes, BoxKind::StubOut, &Box::kind)->farEnds.size(), 49U);
    }

    void largeModelsOpenAsTheirLayers() {
        const Diagram diagram = draw(example("transformer"));
        QCOMPARE(countOf(diagram, BoxKind::Group), 50);
        const Box& layer = boxOf(diagram, "/layers.2/mlp/Relu");
        QCOMPARE(layer.title, "layers.2");
        QCOMPARE(layer.rows.back().text, "9 nodes · 3 of 50 alike");
        QCOMPARE(flawOf(diagram), "");
    }

    void scopesComeFromPyTorchMetadata() {
        GraphSketch sketch;
        std::string x = sketch.node("embed", "Relu", {sketch.input("x")});
        for (const std::string name : {"a", "b", "added by an optimiser", "c"}) {
            x = sketch.node(name, "Relu", {x});
            if (name.size() == 1) {
                sketch.last().metadata = {
                    {"pkg.torch.onnx.name_scopes", "['', 'net', 'net.blocks.0', 'relu']"},
                    {"pkg.torch.onnx.class_hierarchy", "['m.W', 'm.Net', 'm.Block', 'aten.relu']"}};
            }
        }
        const Diagram diagram = draw(sketch.finish({x}), {.open = {false}});
        const Box& group = boxOf(diagram, "added by an optimiser");
        QCOMPARE(group.title, "net/blocks.0");
        QCOMPARE(group.rows.front().label, "Block");
        QCOMPARE(group.rows.back().text, "4 nodes");
    }

    void weightsBecomeRows() {
        GraphSketch sketch;
        sketch.node("conv", "Conv", {sketch.input("x"), sketch.weight("w", Tensor::zeros(DType::F32, {64, 3, 7, 7}))});
        sketch.node("half", "Mul", {"conv", sketch.weight("k", tensor("f32[] {0.5}"))});
        sketch.node("s", "Constant", {});
        sketch.last().isConstant = true;
        sketch.node("flat", "Reshape", {"half", sketch.weight("s", tensor("i64[2] {1, -1}"))});
        const Diagram diagram = draw(sketch.finish({"flat"}));
        const auto row = [&](const char* node) {
            return boxOf(diagram, node).rows.at(0).label + " " + boxOf(diagram, node).rows.at(0).text;
        };
        QCOMPARE(row("conv"), "W 64×3×7×7");
        QCOMPARE(row("half"), "B = 0.5");
        QCOMPARE(row("flat"), "shape = [1, -1]");
        QCOMPARE(&boxOf(diagram, "s"), &boxOf(diagram, "flat"));
    }

    void shapeArithmeticFoldsOnRequest() {
        const ModelPointer model = modelFromText(R"(<ir_version: 8, opset_import: ["" : 17]>
            g (float[n,4] x) => (float[m] y) <int64[1] zero = {0}> {
                [shape] s = Shape(x)
                [size] n = ReduceProd(s)
                [relu] r = Relu(x)
                [flat] y = Reshape(r, n)
            })");
        QCOMPARE(countOf(draw(model), BoxKind::Node), 4);
        const Diagram folded = draw(model, {.foldShapeArithmetic = true});
        QCOMPARE(countOf(folded, BoxKind::Node), 2);
        QCOMPARE(boxOf(folded, "shape").title, "Reshape");
    }

    void focusKeepsTheNeighbourhood() {
        GraphSketch sketch;
        std::string x = sketch.input("x");
        for (int i = 0; i < 9; ++i) {
            x = sketch.node(std::to_string(i), "Relu", {x});
        }
        const Diagram diagram = draw(sketch.finish({x}), {.focus = 4, .focusRadius = 2});
        QCOMPARE(countOf(diagram, BoxKind::Node), 5);
        QCOMPARE(diagram.boxOfNode[1], noBox);
        QCOMPARE(diagram.boxOfNode[7], noBox);
    }

    void namesStayTextInDot() {
        GraphSketch sketch;
        const ModelPointer model = sketch.finish({sketch.node("a\"];\\N", "&lt;", {sketch.input("x")})});
        const std::string dot = toDot(layOutModel(model, true, measure));
        QVERIFY2(dot.find(escapedNames) != std::string::npos, dot.c_str());
    }

    void shorteningKeepsWholeCharacters() { QCOMPARE(shortened("αβγδεζηθ", 5), "αβ…ηθ"); }
};

GRAPHSTEP_TEST(TestLayout)
#include "test_layout.moc"
