#include <QTest>
#include <set>

#include "core/base/text.h"
#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/registry.h"
#include "core/formats/tosa/tosa_dialect.h"
#include "core/graph/graph_builder.h"
#include "core/graph/unread.h"
#include "executors/ops/op_table.h"
#include "executors/ops/operator_set.h"
#include "executors/session.h"
#include "tests/support/test_registry.h"

using namespace graphstep;

namespace {

/// Of "onnx:Conv".
OperatorTraits traitsNamed(const QString& op) {
    return traitsOf(
        {.dialect = &dialectOfFormat(op.section(':', 0, 0).toStdString()), .op = op.section(':', 1).toStdString()});
}

/// A bare node for each meaning of each operator that runs.
std::vector<Node> everyOperator() {
    std::vector<Node> nodes;
    for (const Dialect* dialect : dialects()) {
        for (const SupportedOperator& op : supportedOperators(*dialect)) {
            for (const std::int64_t version : op.versions) {
                nodes.push_back(
                    {.name = "n", .dialect = dialect, .domain = op.domain, .op = op.name, .version = version});
            }
        }
    }
    return nodes;
}

ModelPointer modelOf(const Node& node) {
    auto model = std::make_shared<Model>(Model{.dialect = node.dialect});
    addValue(model->graph, "x");
    model->graph.nodes = {node};
    return model;
}

/// Whether a run and a check both name `part`, and a lenient run would get past it and say so.
bool isRefusedByName(const Node& node, const QString& part) {
    const auto names = [&](const std::string& words) { return QString::fromStdString(words).contains(part); };
    const ModelPointer model = modelOf(node);
    const std::vector<Diagnostic> found = allDiagnostics(*model);
    const Stop stop = Session(model, {}).advance(Motion::Continue);
    const ModelPointer lenient = leniently(model);
    const std::vector<std::string> ignored = ignoredParts(lenient->graph);
    return stop.reason == StopReason::Unsupported && names(stop.message) && found.size() == 1 &&
           names(found[0].message) && findOperator(lenient->graph.nodes[0]) != nullptr && ignored.size() == 1 &&
           names(ignored[0]);
}

}  // namespace

class TestDialects : public QObject {
    Q_OBJECT

private slots:
    void everyDialectIsComplete() {
        std::set<std::string_view> names;
        for (const Dialect* dialect : dialects()) {
            const std::string name(dialect->name);
            QVERIFY2(names.insert(dialect->name).second && &dialectOfFormat(name) == dialect, name.c_str());
            QVERIFY2(!dialect->title.empty() && !dialect->formats.empty() && !dialect->extensions.empty() &&
                         dialect->traits != nullptr,
                     name.c_str());
            QVERIFY2(dialect->isTable || operatorSetOf(*dialect) != nullptr,
                     (name + " has no row in executors/ops/op_table.cpp").c_str());
        }
    }

    void everyRunnableOperatorHasTraits() {
        QStringList unlisted;
        for (const Dialect* dialect : dialects()) {
            for (const SupportedOperator& op : supportedOperators(*dialect)) {
                const Node node{.dialect = dialect, .domain = op.domain, .op = op.name, .version = op.versions.back()};
                const OperatorTraits traits = traitsOf(node);
                // An identity is stateful only where it names a variable.
                const bool hidesState =
                    findOperator(node)->stateful && !traits.isStateful && traits.family != Family::Identity;
                if (traits.isGuessed || hidesState) {
                    unlisted << QString::fromStdString(std::string(dialect->name) + ":" + op.name);
                }
            }
        }
        QCOMPARE(unlisted.join(' '), "");
    }

    void everyOperatorRefusesAnUnknownAttribute() {
        QVERIFY(everyOperator().size() > 500);
        for (Node& node : everyOperator()) {
            QVERIFY2(findOperator(node) != nullptr, describeOperator(node).c_str());
            node.attributes.push_back({"frobnicate", std::int64_t{1}});
            QVERIFY2(isRefusedByName(node, "the attribute frobnicate=1"), describeOperator(node).c_str());
        }
    }

    void onlyOperatorsOfAnyNumberOfInputsTakeASurplusOne() {
        std::set<std::string> taking;
        for (Node& node : everyOperator()) {
            node.inputs.assign(20, noValue);
            node.inputs.push_back(0);
            if (!isRefusedByName(node, "input 20 of")) {
                taking.insert(node.op);
            }
        }
        QCOMPARE(join(std::vector(taking.begin(), taking.end()), " "),
                 std::string("ADD_N CONCAT CONCATENATION CONCAT_SHAPE COND_IF Concat Einsum FeatureVectorizer IF If "
                             "LSTM Loop Max Mean Min PACK QLinearConcat STABLEHLO_COMPOSITE Scan SequenceConstruct "
                             "SequenceMap Sum TensorIterator UNIDIRECTIONAL_SEQUENCE_LSTM WHILE WHILE_LOOP"));
    }

    void everyNumberedOperatorRefusesANewerVersion() {
        for (Node& node : everyOperator()) {
            if (operatorSetOf(*node.dialect)->newestVersion != nullptr) {
                node.version = 99;
                QVERIFY2(isRefusedByName(node, "operator set 99"), describeOperator(node).c_str());
            }
        }
    }

    void familiesSpanDialects_data() {
        QTest::addColumn<QString>("operators");
        QTest::newRow("conv")
            << "onnx:Conv onnx:QLinearConv openvino:GroupConvolution tosa:DEPTHWISE_CONV2D hidet:Conv2d tflite:CONV_2D";
        QTest::newRow("product") << "onnx:Gemm onnx:MatMulNBits openvino:MatMul tosa:FULLY_CONNECTED hidet:BatchMatmul";
        QTest::newRow("own name") << "onnx:Sigmoid openvino:Sigmoid tosa:SIGMOID hidet:Sigmoid tflite:LOGISTIC";
        QTest::newRow("comparison") << "onnx:GreaterOrEqual openvino:GreaterEqual tosa:GREATER_EQUAL";
        QTest::newRow("cast") << "onnx:Cast openvino:Convert tosa:CAST";
        QTest::newRow("loop") << "onnx:Scan openvino:TensorIterator tosa:WHILE_LOOP";
        QTest::newRow("unlisted") << "onnx:Frob_nicate tosa:FROBNICATE";
    }

    void familiesSpanDialects() {
        QFETCH(QString, operators);
        const OperatorTraits first = traitsNamed(operators.section(' ', 0, 0));
        QVERIFY(first.family != traitsNamed("onnx:Tanh").family);
        for (const QString& op : operators.split(' ')) {
            QVERIFY2(traitsNamed(op).family == first.family && traitsNamed(op).category == first.category,
                     qPrintable(op));
        }
    }

    void anUnlistedOperatorDrawsInTheColourOfItsName() {
        QVERIFY(traitsNamed("onnx:NhwcFusedConv").isGuessed);
        QVERIFY(traitsNamed("onnx:NhwcFusedConv").category == OpCategory::Layer);
        QVERIFY(traitsNamed("hidet:batch_matmul").category == OpCategory::Layer);
        QVERIFY(traitsNamed("onnx:Frobnicate").category == OpCategory::Other);
    }

    void attributesDecideWhetherAPackedProductRounds() {
        Node node{.dialect = &onnxformat::dialect, .domain = "com.microsoft", .op = "MatMulNBits"};
        QVERIFY(traitsOf(node).rounds == Rounding::None);
        QCOMPARE(int(traitsOf(node).packedBits), 4);
        node.attributes = {{"bits", std::int64_t{8}}, {"accuracy_level", std::int64_t{4}}};
        QVERIFY(traitsOf(node).rounds == Rounding::Operand);
        QCOMPARE(int(traitsOf(node).packedBits), 8);
    }
};

GRAPHSTEP_TEST(TestDialects)
#include "test_dialects.moc"
