#include <QTest>
#include <set>

#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/registry.h"
#include "core/formats/tosa/tosa_dialect.h"
#include "executors/ops/op_table.h"
#include "executors/ops/operator_set.h"
#include "tests/support/test_registry.h"

using namespace graphstep;

namespace {

/// Of "onnx:Conv".
OperatorTraits traitsNamed(const QString& op) {
    return traitsOf(
        {.dialect = &dialectOfFormat(op.section(':', 0, 0).toStdString()), .op = op.section(':', 1).toStdString()});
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

    void familiesSpanDialects_data() {
        QTest::addColumn<QString>("operators");
        QTest::newRow("conv")
            << "onnx:Conv onnx:QLinearConv openvino:GroupConvolution tosa:DEPTHWISE_CONV2D hidet:Conv2d";
        QTest::newRow("product") << "onnx:Gemm onnx:MatMulNBits openvino:MatMul tosa:FULLY_CONNECTED hidet:BatchMatmul";
        QTest::newRow("own name") << "onnx:Sigmoid openvino:Sigmoid tosa:SIGMOID hidet:Sigmoid";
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
