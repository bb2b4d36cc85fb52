#include <QTest>

#include "core/formats/openvino/openvino_dialect.h"
#include "core/formats/tosa/tosa_dialect.h"
#include "core/graph/graph_builder.h"
#include "core/graph/roles.h"
#include "core/graph/subgraph.h"
#include "core/graph/value_meaning.h"
#include "executors/kernels/quantize.h"
#include "executors/ops/rounding.h"
#include "tests/support/ir_text.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

ModelPointer onnx(const std::string& graph, int opset = 21) {
    return modelFromText("<ir_version: 10, opset_import: [\"\": " + std::to_string(opset) +
                         ", \"com.microsoft\": 1]>\ng " + graph);
}

ValueReader weightsOf(const Graph& graph) {
    return [&graph](ValueId id) { return graph.value(id).weight ? Value(graph.value(id).weight->load()) : Value(); };
}

NodeView lastNode(const Graph& graph) {
    return {graph, graph.nodes.back(), weightsOf(graph)};
}

const ValueInfo& named(const Graph& graph, const char* name) {
    return graph.value(graph.findValue(name));
}

QString realValues(const Graph& graph, const char* name, const Tensor& stored) {
    const std::optional<Quantization> quantization = quantizationOf(named(graph, name), weightsOf(graph));
    return quantization && quantization->fits(stored) ? literal(kernels::dequantize(stored, *quantization)) : "none";
}

/// Step, lowest and highest.
QString gridText(const Graph& graph) {
    const std::optional<Grid> grid = gridOf(lastNode(graph));
    return grid ? literal(grid->step) + " " + literal(grid->lowest) + " " + literal(grid->highest) : "none";
}

/// A graph of any dialect, built by hand.
struct Draft {
    const Dialect& dialect;
    Graph graph;

    ValueId weight(const char* name, const char* elements) {
        return addValue(graph, name, {}, Weight::of(tensor(elements)));
    }
    ValueId node(const char* op, std::vector<ValueId> inputs, DType type, const Shape& shape,
                 std::vector<Attribute> attributes = {}) {
        const ValueId output = addValue(graph, op, TypeInfo::of(type, shape));
        graph.nodes.push_back({.name = op,
                               .dialect = &dialect,
                               .op = op,
                               .version = 8,
                               .inputs = std::move(inputs),
                               .outputs = {output},
                               .attributes = std::move(attributes)});
        return output;
    }
    const Graph& finish() {
        std::vector<Diagnostic> diagnostics;
        finishGraph(graph, diagnostics);
        return graph;
    }
};

QString differences(const Graph& a, const Graph& b) {
    QStringList lines;
    for (const SettingDifference& difference : differingSettings(lastNode(a), lastNode(b))) {
        lines << QString::fromStdString(difference.name + ": " + difference.a.value + " against " +
                                        difference.b.value) +
                     (difference.a.isDefault ? " (A's default)" : "") +
                     (difference.b.isDefault ? " (B's default)" : "");
    }
    return lines.join(", ");
}

}  // namespace

class TestMeanings : public QObject {
    Q_OBJECT

private slots:
    void aScaleSurvivesAReshapeOnlyIfItIsOne() {
        const ModelPointer model = onnx(R"((float[2,2] x) => (uint8[2,2] a, uint8[2,2] b)
            <float s = {0.5}, uint8 z = {10}, float[2] ss = {1, 2}, uint8[2] zz = {0, 1}> {
                p = QuantizeLinear(x, s, z)
                a = Transpose(p)
                q = QuantizeLinear<axis = 0>(x, ss, zz)
                b = Transpose(q)
            })");
        const Tensor stored = tensor("u8[2,2] {10, 12, 14, 16}");
        QCOMPARE(realValues(model->graph, "a", stored), "f32[2,2] {0, 1, 2, 3}");
        QCOMPARE(realValues(model->graph, "q", stored), "f32[2,2] {10, 12, 26, 30}");
        QCOMPARE(realValues(model->graph, "b", stored), "none");
        QCOMPARE(literal(gridOf({model->graph, model->graph.nodes[0], weightsOf(model->graph)})->highest),
                 "f32[] {122.5}");
    }

    void findsTheScaleOfADynamicallyQuantisedWeight() {
        const ModelPointer model = onnx(R"((float[1,2] x) => (float[1,2] y)
            <int8[2,2] w = {1, 2, 3, 4}, float[2] ws = {0.5, 2}, int8[2] wz = {0, 1}> {
                q, s, z = DynamicQuantizeLinear(x)
                both = Mul(s, ws)
                sums = MatMulInteger(q, w, z, wz)
                real = Cast<to = 1>(sums)
                y = Mul(real, both)
            })");
        const Graph& graph = model->graph;
        QCOMPARE(realValues(graph, "w", named(graph, "w").weight->load()), "f32[2,2] {0.5, 2, 1.5, 6}");
        QCOMPARE(named(graph, "q").quantization->scale.value, graph.findValue("s"));
        QVERIFY(!named(graph, "sums").quantization);
    }

    void readsOpenVinosCompressedWeights_data() {
        QTest::addColumn<QString>("scale");
        QTest::addColumn<QString>("expected");
        QTest::newRow("one") << "f32[] {2}" << "f32[2,2,2] {0, 2, 4, 6, 8, 10, 12, 14}";
        QTest::newRow("by row") << "f32[2,1,1] {1, 2}" << "f32[2,2,2] {0, 1, 2, 3, 8, 10, 12, 14}";
        QTest::newRow("by group") << "f16[2,2,1] {1, 2, 3, 4}" << "f32[2,2,2] {0, 1, 4, 6, 12, 15, 24, 28}";
    }

    void readsOpenVinosCompressedWeights() {
        QFETCH(QString, scale);
        QFETCH(QString, expected);
        Draft draft{openvinoformat::dialect};
        const ValueId stored = draft.weight("w", "u8[2,2,2] {1, 2, 3, 4, 5, 6, 7, 8}");
        const ValueId zero = draft.node("Convert", {draft.weight("z", "u8[] {1}")}, DType::F32, {});
        const ValueId real = draft.node("Convert", {stored}, DType::F32, {2, 2, 2});
        const ValueId centred = draft.node("Subtract", {real, zero}, DType::F32, {2, 2, 2});
        draft.node("Multiply", {centred, draft.weight("s", qPrintable(scale))}, DType::F32, {2, 2, 2});
        const Graph& graph = draft.finish();
        QCOMPARE(realValues(graph, "w", graph.value(stored).weight->load()), expected);
    }

    void aTosaTensorMeansWhatItIsTurnedInto() {
        Draft draft{tosaformat::dialect};
        const ValueId stored = draft.node("RESCALE", {}, DType::I8, {2});
        const ValueId real = draft.node("CAST", {stored}, DType::F32, {2});
        const ValueId centred = draft.node("SUB", {real, draft.weight("z", "f32[1] {-128}")}, DType::F32, {2});
        draft.node("MUL", {centred, draft.weight("s", "f32[1] {0.5}")}, DType::F32, {2});
        QCOMPARE(realValues(draft.finish(), "RESCALE", tensor("i8[2] {-128, 0}")), "f32[2] {0, 64}");
    }

    void aScaleStoredOnTheTensorSurvivesACut() {
        Draft draft{onnxformat::dialect};
        const ValueId stored = draft.weight("w", "i8[1] {4}");
        draft.graph.values[stored].quantization = {.scale = {.stored = Weight::of(tensor("f32[] {0.25}"))}};
        const ValueId copy = draft.node("Identity", {stored}, DType::I8, {1});
        const Subgraph cut = cutSubgraph(draft.finish(), std::vector<NodeId>{0}, std::vector{copy});
        QCOMPARE(realValues(cut.graph, "Identity", tensor("i8[1] {4}")), "f32[1] {1}");
    }

    void givesTheGridOfAQuantiser() {
        const ModelPointer model = onnx(R"((float[1,2,3] x) => (int8[1,2,3] y)
            <float[2] s = {0.5, 2}, int8[2] z = {0, -128}> { y = QuantizeLinear(x, s, z) })");
        QCOMPARE(gridText(model->graph), "f32[1,2,1] {0.5, 2} f32[1,2,1] {-64, 0} f32[1,2,1] {63.5, 510}");

        Draft draft{openvinoformat::dialect};
        const ValueId low = draft.weight("low", "f32[] {-1}");
        const ValueId high = draft.weight("high", "f32[] {1}");
        draft.node("FakeQuantize", {noValue, low, high, low, high}, DType::F32, {4}, {{"levels", std::string("5")}});
        QCOMPARE(gridText(draft.finish()), "f32[] {0.5} f32[] {-1} f32[] {1}");
    }

    void unpacksFourBitWeights() {
        // Low fields come first, and the zero point is 8 unless it is given.
        const ModelPointer product = onnx(R"((float[1,3] x) => (float[1,2] y)
            <uint8[2,1,8] w = {152, 10, 0, 0, 0, 0, 0, 0, 103, 5, 0, 0, 0, 0, 0, 0}, float[2] s = {0.5, -2}> {
                y = com.microsoft.MatMulNBits<K = 3, N = 2, bits = 4, block_size = 16>(x, w, s)
            })");
        const std::optional<UnpackedWeight> weight = unpackedWeightOf(lastNode(product->graph));
        QVERIFY(weight);
        QCOMPARE(literal(weight->real), "f32[3,2] {0, 2, 0.5, 4, 1, 6}");
        QCOMPARE(literal(weight->step), "f32[3,2] {0.5, 2, 0.5, 2, 0.5, 2}");

        const ModelPointer lookup = onnx(R"((int64[1] x) => (float[1,2] y)
            <uint8[2,1] w = {152, 103}, float[2,1] s = {0.5, 2}> {
                y = com.microsoft.GatherBlockQuantized<block_size = 16>(w, x, s)
            })");
        const std::optional<UnpackedWeight> table = unpackedWeightOf(lastNode(lookup->graph));
        QVERIFY(table);
        QCOMPARE(literal(table->real), "f32[2,2] {0, 0.5, -2, -4}");
        QCOMPARE(literal(table->step), "f32[2,2] {0.5, 0.5, 2, 2}");
    }

    void aLayoutSpreadsFromAConvolutionUntilAxesMove() {
        const ModelPointer model = onnx(R"((float[1,1,2,2] x) => (float[1,2,2,1] y) <float[1,1,1,1] w = {1}> {
                before = Neg(x)
                conv = Conv(before, w)
                after = Relu(conv)
                y = Transpose<perm = [0, 2, 3, 1]>(after)
            })");
        QVERIFY(channelAxis(named(model->graph, "x").layout, 4) == 1);
        QVERIFY(channelAxis(named(model->graph, "after").layout, 4) == 1);
        QVERIFY(!channelAxis(named(model->graph, "y").layout, 4));

        Draft draft{tosaformat::dialect};
        draft.node("CONV2D", {}, DType::F32, {1, 2, 2, 3});
        QVERIFY(channelAxis(named(draft.finish(), "CONV2D").layout, 4) == 3);
    }

    void aDropoutIsRandomOnlyInTraining() {
        const ModelPointer model = onnx(R"((bool asked) => (float a, float b, float c)
            <float w = {1}, float ratio = {0.5}, bool no = {0}, bool yes = {1}> {
                a = Dropout(w, ratio, no)
                b = Dropout(w, ratio, yes)
                c = Dropout(w, ratio, asked)
            })");
        const Graph& graph = model->graph;
        QVERIFY(!traitsOf(graph.nodes[0]).isRandom);
        QVERIFY(traitsOf(graph.nodes[1]).isRandom && traitsOf(graph.nodes[2]).isRandom);
        QVERIFY(rolesOf(graph)[graph.findValue("a")] == Role::Stored);
        QVERIFY(rolesOf(graph)[graph.findValue("b")] == Role::Data);
    }

    void remembersThatAWeightWasWidened() {
        const QString layers =
            irLayer(0, "Const", 0, 1, "element_type='f16' shape='1' offset='0' size='2'") + irResult(1);
        const ModelPointer model = irModel(irGraph(layers, "0:0>1:0"), QByteArray(2, 0), 10);
        const ValueInfo& weight = model->graph.value(model->graph.outputs.at(0));
        QVERIFY(weight.weight->dtype() == DType::F32 && weight.widenedFrom == DType::F16);
    }

    void settingsKnowTheirDefaults_data() {
        QTest::addColumn<QString>("a");
        QTest::addColumn<int>("opsetA");
        QTest::addColumn<QString>("b");
        QTest::addColumn<QString>("expected");
        QTest::newRow("a default that changed")
            << "Softmax(x)" << 11 << "Softmax(x)"
            << "axis: 1 against 2 (A's default) (B's default), the span: axes 1 to 2 together against one axis";
        QTest::newRow("the default written out") << "Softmax<axis = 2>(x)" << 21 << "Softmax(x)" << "";
        QTest::newRow("layer norm") << "LayerNormalization(x, x)" << 21
                                    << "LayerNormalization<axis = 2, epsilon = 0.001>(x, x)"
                                    << "epsilon: 1e-05 against 0.001 (A's default)";
        QTest::newRow("training") << "BatchNormalization(x, x, x, x, x)" << 21
                                  << "BatchNormalization<training_mode = 1>(x, x, x, x, x)"
                                  << "training_mode: 0 against 1 (A's default)";
        QTest::newRow("scatter") << "ScatterND(x, x, x)" << 21 << "ScatterND<reduction = \"add\">(x, x, x)"
                                 << "reduction: none against add (A's default)";
        QTest::newRow("cast") << "Cast<to = 7>(x)" << 21 << "Cast<to = 6>(x)" << "to: i64 against i32";
        QTest::newRow("only written") << "Trilu(x)" << 21 << "Trilu<upper = 0>(x)"
                                      << "upper: not set against 0 (A's default)";
    }

    void settingsKnowTheirDefaults() {
        QFETCH(QString, a);
        QFETCH(int, opsetA);
        QFETCH(QString, b);
        QFETCH(QString, expected);
        const auto graph = [](const QString& call) {
            return "(float[2,2,2] x) => (y) { y = " + call.toStdString() + " }";
        };
        QCOMPARE(differences(onnx(graph(a), opsetA)->graph, onnx(graph(b))->graph), expected);
    }

    void settingsCompareAcrossDialects() {
        const ModelPointer model = onnx("(float[2,2] x, int64[1] i) => (y) { y = Gather<axis = -1>(x, i) }");
        Draft draft{openvinoformat::dialect};
        draft.node("Gather", {draft.weight("x", "f32[1,1] {0}"), noValue, draft.weight("axis", "i64[] {0}")},
                   DType::F32, {});
        QCOMPARE(differences(model->graph, draft.finish()), "axis: 1 against 0");
    }
};

GRAPHSTEP_TEST(TestMeanings)
#include "test_meanings.moc"
