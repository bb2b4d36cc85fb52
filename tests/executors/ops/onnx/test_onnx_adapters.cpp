#include <QTest>
#include <random>

#include "core/base/error.h"
#include "executors/ops/onnx/onnx_ops.h"
#include "executors/ops/reading.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

using Ints = std::vector<std::int64_t>;

Attribute integer(const char* name, std::int64_t value) {
    return {name, value};
}

// The first output, or the error. An empty literal skips an input.
QString outcome(const NodeSpec& node, const QStringList& inputs) {
    Values values;
    for (const QString& input : inputs) {
        values.push_back(input.isEmpty() ? Value() : Value(tensor(input)));
    }
    try {
        return literal(runNode(node, values).at(0));
    } catch (const Error& error) {
        return QString::fromUtf8(error.what());
    }
}

void row(const char* name, const char* op, std::int64_t version, const QStringList& inputs, const char* expected,
         const std::vector<Attribute>& attributes = {}) {
    QTest::newRow(name) << NodeSpec{.op = op, .version = version, .attributes = attributes} << inputs << expected;
}

std::vector<const OpEntry*> allEntries() {
    std::vector<const OpEntry*> entries;
    for (const OpFamily family : onnxops::operators.families()) {
        for (const OpEntry& entry : family) {
            entries.push_back(&entry);
        }
    }
    return entries;
}

void addColumns() {
    QTest::addColumn<NodeSpec>("node");
    QTest::addColumn<QStringList>("inputs");
    QTest::addColumn<QString>("expected");
}

}  // namespace

class TestOnnxAdapters : public QObject {
    Q_OBJECT

private slots:
    void results_data() {
        addColumns();
        row("division truncates", "Div", 14, {"i32[2] {-7, 7}", "i32[] {2}"}, "i32[2] {-3, 3}");
        row("lowest integer over -1 wraps", "Div", 14, {"i64[] {-9223372036854775808}", "i64[] {-1}"},
            "i64[] {-9223372036854775808}");
        row("bytes wrap", "Add", 14, {"u8[] {200}", "u8[] {100}"}, "u8[] {44}");
        row("float16 overflows", "Mul", 14, {"f16[] {400}", "f16[] {400}"}, "f16[] {inf}");
        row("integer powers are exact", "Pow", 15, {"i64[] {3}", "i32[] {39}"}, "i64[] {4052555153018976267}");
        row("old broadcasting starts at an axis", "Add", 6, {"f32[2,2] {0, 0, 0, 0}", "f32[2] {1, 2}"},
            "f32[2,2] {1, 1, 2, 2}", {integer("broadcast", 1), integer("axis", 0)});
        row("old softmax flattens", "Softmax", 11, {"f32[1,2,2] {0, 0, 0, 0}"}, "f32[1,2,2] {0.25, 0.25, 0.25, 0.25}");
        row("new softmax does not", "Softmax", 13, {"f32[1,2,2] {0, 0, 0, 0}"}, "f32[1,2,2] {0.5, 0.5, 0.5, 0.5}");
        row("a masked score is exactly zero", "Softmax", 13, {"f32[2] {-inf, 3}"}, "f32[2] {0, 1}");
        row("exp at the extremes", "Exp", 13, {"f32[4] {-inf, -200, 200, inf}"}, "f32[4] {0, 0, inf, inf}");
        row("tanh at the extremes", "Tanh", 13, {"f32[4] {-inf, -20, 20, inf}"}, "f32[4] {-1, -1, 1, 1}");
        row("erf at the extremes", "Erf", 13, {"f32[4] {-inf, -20, 20, inf}"}, "f32[4] {-1, -1, 1, 1}");
        row("sigmoid at the extremes", "Sigmoid", 13, {"f32[4] {-inf, -200, 200, inf}"}, "f32[4] {0, 0, 1, 1}");
        row("Max keeps NaN", "Max", 13, {"f32[2] {nan, 1}", "f32[2] {1, nan}"}, "f32[2] {nan, nan}");
        row("Min keeps NaN", "Min", 13, {"f64[2] {nan, 1}", "f64[2] {1, nan}"}, "f64[2] {nan, nan}");
        row("Clip keeps NaN", "Clip", 13, {"f32[2] {nan, 9}", "f32[] {0}", "f32[] {6}"}, "f32[2] {nan, 6}");
        row("ReduceMax keeps NaN", "ReduceMax", 13, {"f32[3] {1, nan, 2}"}, "f32[1] {nan}");
        row("MaxPool keeps NaN", "MaxPool", 12, {"f32[1,1,4] {1, nan, 2, 3}"}, "f32[1,1,3] {nan, nan, 3}",
            {{"kernel_shape", Ints{2}}});
        row("an empty product is zeros", "MatMul", 13, {"f32[1,0] {}", "f32[0,2] {}"}, "f32[1,2] {0, 0}");
        row("an empty sum is zero", "ReduceSum", 13, {"f32[0,2] {}", "i64[1] {0}"}, "f32[1,2] {0, 0}");
        row("halves quantise to even", "QuantizeLinear", 21, {"f32[4] {0.5, 1.5, -300, inf}", "f32[] {1}", "i8[] {1}"},
            "i8[4] {1, 3, -128, 127}");
        row("text casts to a long integer", "Cast", 21, {"string[] {9007199254740993}"}, "i64[] {9007199254740993}",
            {integer("to", 7)});
    }

    void results() {
        QFETCH(NodeSpec, node);
        QFETCH(QStringList, inputs);
        QFETCH(QString, expected);
        QCOMPARE(outcome(node, inputs), expected);
    }

    void refusals_data() {
        addColumns();
        row("index", "Gather", 13, {"f32[2] {1, 2}", "i64[] {2}"}, "index 2 is outside [-2, 1]");
        row("zero divisor", "Mod", 13, {"i32[] {1}", "i32[] {0}"}, "divided by zero");
        row("mixed types", "Add", 14, {"f32[] {1}", "f16[] {1}"}, "found f32[] and f16[]");
        row("inner extents", "MatMul", 13, {"f32[1,2] {1, 2}", "f32[1,1] {1}"}, "2 and 1 must be equal");
        row("zero stride", "Conv", 11, {"f32[1,1,1] {1}", "f32[1,1,1] {1}"}, "the strides must be in [1, ",
            {{"strides", Ints{0}}});
        row("repeated axis", "Transpose", 13, {"f32[1,1] {1}"}, "axes must all differ", {{"perm", Ints{0, 0}}});
        row("axes in the old place", "ReduceMean", 18, {"f32[1] {1}"}, "'axes' must be input 1", {{"axes", Ints{0}}});
        row("endless range", "Range", 11, {"f32[] {0}", "f32[] {inf}", "f32[] {1}"}, "the length of a range");
    }

    void refusals() {
        QFETCH(NodeSpec, node);
        QFETCH(QStringList, inputs);
        QFETCH(QString, expected);
        const QString message = outcome(node, inputs);
        QVERIFY2(message.contains(expected), qPrintable(message));
    }

    void functionsPassNanOn() {
        for (const char* op :
             {"Abs",       "Celu", "Elu",        "Erf",      "Exp",  "Gelu",  "HardSigmoid",    "HardSwish",
              "LeakyRelu", "Log",  "LogSoftmax", "Mish",     "Relu", "Round", "Selu",           "Shrink",
              "Sigmoid",   "Sign", "Softmax",    "Softplus", "Sqrt", "Tanh",  "ThresholdedRelu"}) {
            for (const QString input : {"f16[1] {nan}", "f32[1] {nan}", "f64[1] {nan}"}) {
                QCOMPARE(op + outcome({.op = op, .version = 22}, {input}), op + input);
            }
        }
    }

    void zipMapGivesAMapForEachRow() {
        const NodeSpec node{.op = "ZipMap", .attributes = {{"classlabels_int64s", Ints{4, 7}}}, .domain = "ai.onnx.ml"};
        const Value maps = runNode(node, {tensor("f32[2,2] {1, 2, 3, 4}")}).at(0);
        QCOMPARE(maps.items().size(), 2);
        QCOMPARE(literal(maps.items()[1].items().at(0)), "i64[2] {4, 7}");
        QCOMPARE(literal(maps.items()[1].items().at(1)), "f32[2] {3, 4}");
    }

    void mapsBecomeRows() {
        const Value map = Value::map(tensor("i64[2] {2, 0}"), tensor("f32[2] {5, 7}"));
        const auto rowOf = [&](const char* op, const std::vector<Attribute>& attributes) {
            return literal(runNode({.op = op, .attributes = attributes, .domain = "ai.onnx.ml"}, {map}).at(0));
        };
        QCOMPARE(rowOf("DictVectorizer", {{"int64_vocabulary", Ints{0, 9, 2}}}), "f32[1,3] {7, 0, 5}");
        QCOMPARE(rowOf("CastMap", {}), "f32[1,2] {7, 5}");
        QCOMPARE(rowOf("CastMap", {{"map_form", std::string("SPARSE")}, integer("max_map", 4)}),
                 "f32[1,4] {7, 0, 5, 0}");
    }

    // Anything but a result or an Error, such as a crash or a library's exception, fails this test.
    void everyOperatorSurvivesNonsense() {
        std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
        const auto pick = [&]<typename T>(std::initializer_list<T> choices) {
            return choices.begin()[random() % choices.size()];
        };
        const auto number = [&] {
            return pick.operator()<std::int64_t>({0, 1, 1, 1, 2, 2, 3, -1, -2, INT64_MAX, INT64_MIN});
        };
        const auto numbers = [&](std::int64_t count) {
            Ints values(count);
            std::generate(values.begin(), values.end(), number);
            return values;
        };
        int results = 0;
        for (const OpEntry* entry : allEntries()) {
            for (int trial = 0; trial < 150 && entry->run != nullptr; ++trial) {
                NodeSpec node{.op = std::string(entry->name),
                              .version = pick({entry->since, std::int64_t{entry->domain.empty() ? 29 : 1}}),
                              .outputs = 1 + random() % 2,
                              .domain = std::string(entry->domain)};
                for (const char* name : {"axis", "group", "blocksize", "num_heads", "kv_num_heads", "num_groups",
                                         "size", "k", "to", "batch_dims", "block_size", "ceil_mode"}) {
                    if (random() % 3 == 0) {
                        node.attributes.push_back({name, number()});
                    }
                }
                for (const char* name : {"axes", "kernel_shape", "strides", "pads", "dilations", "perm", "shape"}) {
                    if (random() % 4 == 0) {
                        node.attributes.push_back({name, numbers(pick({1, 2, 2, 4}))});
                    }
                }
                Values inputs(pick({1, 1, 2, 2, 2, 3, 3, 4, 5, 9}));
                const std::size_t rank = random() % 5;
                for (Value& input : inputs) {
                    Shape shape(pick({rank, rank, rank, std::size_t{1}, std::size_t{0}}));
                    std::generate(shape.begin(), shape.end(), [&] { return pick({0, 1, 1, 1, 2, 2, 2, 2, 2, 4}); });
                    const DType type = pick({DType::F32, DType::F32, DType::F32, DType::F32, DType::I64, DType::I64,
                                             DType::U8, DType::Bool});
                    input = convert(Tensor::of(shape, numbers(elementCount(shape))), type);
                }
                // What the adapter does not read would only be refused before it.
                Node read{.dialect = node.dialect,
                          .domain = node.domain,
                          .version = node.version,
                          .attributes = node.attributes};
                trimToRow(read, *entry, onnxops::operators);
                node.attributes = read.attributes;
                inputs.resize(std::min(inputs.size(), entry->reads.inputs));
                results += errorOf([&] { (void)runNode(node, inputs); }) == "no error" ? 1 : 0;
            }
        }
        QVERIFY(results > 5000);
    }
};

GRAPHSTEP_TEST(TestOnnxAdapters)
#include "test_onnx_adapters.moc"
