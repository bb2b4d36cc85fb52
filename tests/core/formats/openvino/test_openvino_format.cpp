#include <QTest>

#include "executors/session.h"
#include "tests/support/ir_text.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

QString constant(int id, const QString& type, const QString& shape, int offset, int size) {
    return irLayer(
        id, "Const", 0, 1,
        QString("element_type='%1' shape='%2' offset='%3' size='%4'").arg(type, shape).arg(offset).arg(size));
}

QString outputOf(const ModelPointer& model, const Feeds& feeds = {}) {
    Session session(model, feeds);
    const Stop stop = session.advance(Motion::Continue);
    return stop.reason == StopReason::Finished ? literal(session.value(model->graph.value(model->graph.outputs.at(0))))
                                               : QString::fromStdString(stop.message);
}

QString sumWith(const QString& weight, const QString& edges = "0:0>2:0 1:0>2:1 2:2>3:0 3:1>4:0") {
    return irGraph(irParameter(0, "2") + weight + irLayer(2, "Add", 2, 1) + irLayer(3, "ReLU", 1, 1) + irResult(4),
                   edges);
}

}  // namespace

class TestOpenVinoFormat : public QObject {
    Q_OBJECT

private slots:
    void everyNameOfATensorIsKept() {
        const QString relu = irLayer(1, "ReLU", 1, 1).replace("<port id='1'/>", "<port id='1' names='a\\,b, c,d'/>");
        const ModelPointer model = irModel(irGraph(irParameter(0, "1") + relu + irResult(2), "0:0>1:0 1:1>2:0"));
        const Graph& graph = model->graph;
        QCOMPARE(graph.value(graph.outputs.at(0)).names, (std::vector<std::string>{"a,b", " c", "d"}));
        QCOMPARE(graph.value(graph.inputs.at(0)).name(), "Parameter_0");
    }

    void operandsFollowTheOrderOfPortsNotTheirIds() {
        const QString difference = irLayer(2, "Subtract", 2, 1).replace("<port id='0'/>", "<port id='7'/>");
        const ModelPointer model = irModel(
            irGraph(irParameter(1, "") + irParameter(0, "") + difference + irResult(3), "1:0>2:1 0:0>2:7 2:2>3:0"));
        QCOMPARE(model->graph.value(model->graph.inputs.at(0)).name(), "Parameter_1");
        QCOMPARE(
            outputOf(model, {.values = {{"Parameter_0", tensor("f32[] {5}")}, {"Parameter_1", tensor("f32[] {1}")}}}),
            "f32[] {4}");
    }

    void boundedShapes() {
        const ModelPointer model =
            irModel(irGraph(irParameter(0, "2,?,..8,3..4") + irParameter(1, "...") + irResult(2), "0:0>2:0"));
        const auto dims =
            model->graph.value(model->graph.inputs.at(0)).declared.dims.value_or(std::vector<Dimension>());
        QCOMPARE(
            (Shape{dims.at(0).extent, dims.at(1).extent, dims.at(2).highest, dims.at(3).lowest, dims.at(3).highest}),
            (Shape{2, -1, 8, 3, 4}));
        QVERIFY(!model->graph.value(model->graph.inputs.at(1)).declared.dims);
        const auto feed = [&](std::int64_t last) {
            return errorOf([&] {
                const Session session(model, {.values = {{"Parameter_0", Tensor::zeros(DType::F32, {2, 1, 1, last})},
                                                         {"Parameter_1", tensor("f32[] {0}")}}});
            });
        };
        QCOMPARE(feed(4), "no error");
        QVERIFY2(feed(5).contains("3..4"), qPrintable(feed(5)));
    }

    void constants_data() {
        QTest::addColumn<QString>("type");
        QTest::addColumn<QString>("shape");
        QTest::addColumn<QByteArray>("hex");
        QTest::addColumn<QString>("expected");
        QTest::newRow("u4, low nibble first, rows unpadded")
            << "u4" << "3,1" << QByteArray("f102") << "f32[3,1] {1, 15, 2}";
        QTest::newRow("i4") << "i4" << "2" << QByteArray("f8") << "f32[2] {-8, -1}";
        QTest::newRow("nf4") << "nf4" << "3" << QByteArray("700f") << "f32[3] {-1, 0, 1}";
        QTest::newRow("u2, low bits first") << "u2" << "4" << QByteArray("e4") << "f32[4] {0, 1, 2, 3}";
        QTest::newRow("u1, high bit first") << "u1" << "3" << QByteArray("c0") << "f32[3] {1, 1, 0}";
        QTest::newRow("f16") << "f16" << "2" << QByteArray("003c00c1") << "f32[2] {1, -2.5}";
        QTest::newRow("unaligned i64") << "i64" << "" << QByteArray("0201000000000000") << "f32[] {258}";
    }

    void constants() {
        QFETCH(QString, type);
        QFETCH(QString, shape);
        QFETCH(QByteArray, hex);
        const QString layers = constant(0, type, shape, 1, int(hex.size() / 2)) +
                               irLayer(1, "Convert", 1, 1, "destination_type='f32'") + irResult(2);
        QTEST(outputOf(irModel(irGraph(layers, "0:0>1:0 1:1>2:0"), QByteArray::fromHex("ff" + hex))), "expected");
    }

    void aDecompressedConstantIsOneWeight() {
        const QString convert = irLayer(1, "Convert", 1, 1, "destination_type='f32'")
                                    .replace("<port id='1'/>", "<port id='1' precision='FP32'/>");
        const ModelPointer model =
            irModel(irGraph(constant(0, "f16", "", 0, 2) + convert + irResult(2), "0:0>1:0 1:1>2:0"),
                    QByteArray::fromHex("003c"));
        QVERIFY(model->graph.nodes.at(1).isConstant);
    }

    void halfPrecisionV10ComputesInSingle() {
        const QString graph =
            sumWith(constant(1, "f16", "2", 0, 4)).replace("element_type='f32'", "element_type='f16'");
        QCOMPARE(outputOf(irModel(graph, QByteArray::fromHex("003c003c"), 10),
                          {.values = {{"Parameter_0", tensor("f32[2] {4096, 70000}")}}}),
                 "f32[2] {4097, 70001}");
    }

    void oldIrOpensButDoesNotRun() {
        const QString blobs = "<blobs><weights precision='FP32' offset='0' size='8'/></blobs>";
        const ModelPointer model =
            irModel(irGraph(irLayer(0, "Input", 0, 1) + irLayer(1, "ScaleShift", 1, 1, "", blobs), "0:0>1:0"),
                    QByteArray(8, 0), 7);
        QCOMPARE(totals(*model).parameters, 2);
        QCOMPARE(model->graph.outputs.size(), 1U);
        QVERIFY(errorOf([&] { const Session session(model, {}); }).contains("IR v7 can be viewed but not run"));
    }

    void aMissingBinIsNamed() {
        const ModelPointer model = irModel(sumWith(constant(1, "f32", "2", 0, 8)));
        QVERIFY(model->missingWeightsFile.ends_with("/model.bin"));
        QVERIFY(errorOf([&] {
                    const Session session(model, {});
                }).contains(QString::fromStdString(model->missingWeightsFile)));
    }

    void faults_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<QString>("layer");
        QTest::addColumn<QString>("words");
        const QString weight = constant(1, "f32", "2", 0, 8);
        QTest::newRow("edge to a missing port")
            << sumWith(weight, "0:0>2:0 1:0>2:9 2:2>3:0 3:1>4:0") << "Add_2" << "input port 9";
        QTest::newRow("edge from a missing port")
            << sumWith(weight, "0:0>2:0 1:0>2:1 2:9>3:0 3:1>4:0") << "Add_2" << "output port 9";
        QTest::newRow("edge from a missing layer")
            << sumWith(weight, "0:0>2:0 8:0>2:1 2:2>3:0 3:1>4:0") << "Add_2" << "layer 8";
        QTest::newRow("cycle") << sumWith(weight, "0:0>2:0 3:1>2:1 2:2>3:0 3:1>4:0") << "ReLU_3" << "cycle";
        QTest::newRow("beyond the .bin") << sumWith(constant(1, "f32", "2", 4, 8)) << "Const_1" << "model.bin";
        QTest::newRow("before the .bin") << sumWith(constant(1, "f32", "2", -4, 8)) << "Const_1" << "-4";
        QTest::newRow("size against shape") << sumWith(constant(1, "f32", "3", 0, 8)) << "Const_1" << "f32[3] takes 12";
    }

    void faults() {
        QFETCH(QString, graph);
        QFETCH(QString, words);
        const ModelPointer model = irModel(graph, QByteArray(8, 0));
        QVERIFY(model->hasErrors());
        const Diagnostic& first = model->diagnostics.at(0);
        QTEST(QString::fromStdString(first.node), "layer");
        QVERIFY2(QString::fromStdString(first.message).contains(words), first.message.c_str());
        QCOMPARE(model->graph.nodes.size(), 3U);
    }
};

GRAPHSTEP_TEST(TestOpenVinoFormat)
#include "test_openvino_format.moc"
