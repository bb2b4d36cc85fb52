#include <QRegularExpression>
#include <QTest>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "executors/diff/comparison.h"
#include "executors/kernels/generate.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

ModelPointer model(const QString& graph) {
    const QString header = graph.startsWith('<') ? "" : R"(<ir_version: 10, opset_import: ["" : 21]>)";
    return modelFromText((header + graph).toStdString());
}

/// Every input of floats is fed, so that none counts as made up.
DiffReport compared(const QString& first, const QString& second, const CompareOptions& options = {}) {
    const ModelPointer a = model(first);
    Feeds feeds;
    for (const ValueId id : a->graph.requiredInputs()) {
        if (const ValueInfo& input = a->graph.value(id); isFloat(input.declared.dtype)) {
            feeds.values[input.name()] =
                convert(kernels::randomNormal(*input.declared.fixedShape(), id + 1), DType::F32);
        }
    }
    return *Comparison(a, {"b", model(second)}, feeds, options).report();
}

QString listed(const std::vector<double>& values) {
    QStringList words;
    std::ranges::for_each(values, [&](double x) { words << QString::number(x, 'g', 9); });
    return '{' + words.join(", ") + '}';
}

struct Layer {
    int bits = 8;
    double scale = 1;    ///< Times the right one, as are the next three.
    double channel = 1;  ///< The scale of channel 5.
    double bias = 1;
    double range = 1;  ///< Of the input's quantiser.
};

/// A product with a bias between two Tanh, in floats or quantised by the rule of the ONNX specification.
QString layer(const std::optional<Layer>& quantized = {}) {
    constexpr int width = 32;
    std::vector<double> weight = toVector<double>(kernels::randomNormal({width, width}, 11));
    std::vector<double> bias = toVector<double>(kernels::randomNormal({width}, 12));
    std::ranges::for_each(weight, [](double& x) { x /= 6; });
    std::ranges::for_each(bias, [&](double& x) { x *= 0.1 * (quantized ? quantized->bias : 1); });
    const QString ends = "g (float[64,32] x) => (float[64,32] y) <float[32] b = " + listed(bias);
    const QString tail = "[add] s = Add(m, b) [out] y = Tanh(s) }";
    if (!quantized) {
        return ends + ", float[32,32] w = " + listed(weight) + "> { t = Tanh(x) [mul] m = MatMul(t, w) " + tail;
    }
    std::vector<double> steps(width);
    for (int i = 0; i < width * width; ++i) {
        steps[i % width] = std::max(steps[i % width], std::abs(weight[i]) / ((1 << (quantized->bits - 1)) - 1));
    }
    for (int i = 0; i < width * width; ++i) {
        weight[i] = std::round(weight[i] / steps[i % width]) + 0.0;
    }
    std::ranges::for_each(steps, [&](double& step) { step *= quantized->scale; });
    steps[5] *= quantized->channel;
    return ends + ", int8[32,32] wq = " + listed(weight) + ", float[32] ws = " + listed(steps) +
           ", float ts = " + listed({quantized->range / 127}) + R"(, int8 zero = {0}> {
        t = Tanh(x)  [round] q = QuantizeLinear(t, ts, zero)  d = DequantizeLinear(q, ts, zero)
        [unpack] w = DequantizeLinear<axis = 1>(wq, ws)  [mul] m = MatMul(d, w) )" +
           tail;
}

}  // namespace

class TestComparison : public QObject {
    Q_OBJECT

private slots:
    void probesFindWhatTheFirstInputsHide_data() {
        QTest::addColumn<QString>("ends");
        QTest::addColumn<QString>("sound");
        QTest::addColumn<QString>("faulty");
        QTest::addColumn<QString>("witness");
        QTest::newRow("a length that is baked in")
            << "(float[1,length,4] x) => (float[1,1,4] y) <int64[1] axes = {1}, float eight = {8}>"
            << "[bad] y = ReduceMean(x, axes)" << "s = ReduceSum(x, axes) [bad] y = Div(s, eight)" << "length 1";
        QTest::newRow("a mask that is dropped")
            << "(float[batch,length,4] x, bool[batch,length] mask) => (float[batch,length,4] y) <int64[1] last = {2}, "
               "float z = {0}>"
            << "m = Unsqueeze(mask, last) [bad] y = Where(m, x, z)" << "[bad] y = Identity(x)"
            << "padding in 'mask', length 2";
        QTest::newRow("a remainder of another sign") << "(int64[6] x) => (int64[6] y) <int64 n = {4}>"
                                                     << "[bad] y = Mod(x, n)" << "[bad] y = Mod<fmod = 1>(x, n)"
                                                     << "negative values in 'x'";
        QTest::newRow("integers that are narrowed") << "(int64[6] x) => (int64[6] y)" << "y = Abs(x)"
                                                    << "[bad] n = Cast<to = 6>(x) a = Abs(n) y = Cast<to = 7>(a)"
                                                    << "very large values in 'x'";
        QTest::newRow("a state that is forgotten")
            << "(float[1,length] x, float[1,past_length] past) => (float[1,total] present)"
            << "[bad] present = Concat<axis = 1>(past, x)" << "[bad] present = Concat<axis = 1>(x, past)"
            << "past_length 1";
    }

    void probesFindWhatTheFirstInputsHide() {
        QFETCH(QString, ends);
        QFETCH(QString, sound);
        QFETCH(QString, faulty);
        QFETCH(QString, witness);
        const auto against = [&](const QString& nodes) {
            return *Comparison(model("g " + ends + "{" + sound + "}"), {"b", model("g " + ends + "{" + nodes + "}")},
                               {})
                        .report();
        };
        QCOMPARE(name(against(sound).verdict), "match");
        const DiffReport report = against(faulty);
        QVERIFY2(report.verdict == Verdict::Diverge, report.summary.c_str());
        QVERIFY2(std::ranges::count(report.culprits.at(0).b, "bad") == 1, report.summary.c_str());
        QVERIFY2(QString::fromStdString(report.probing.witness).startsWith(witness), report.probing.witness.c_str());
    }
    void findsWhatIsWrong_data() {
        QTest::addColumn<QString>("a");
        QTest::addColumn<QString>("b");
        QTest::addColumn<QString>("verdict");  // With its cause and the first node that it blames.
        QTest::addColumn<QString>("summary");
        const auto row = [](const char* name, const QString& a, const QString& b, const char* verdict,
                            const char* summary) {
            QTest::newRow(name) << a << b << QString(verdict) << QString(summary);
        };
        const QString one = "g (float[6,8] x) => (float[?,?] y) ";
        const QString two = "g (float[6,8] x) => (float[?,?] y, float[?,?] z) ";
        const QString picture = "g (float[1,3,4,5] x) => (float[?,?,?,?] y) ";

        row("sound in 8 bits", layer(), layer(Layer{}), "match", "lossy copy.*cosine.*top-1.*most is lost at mul");
        row("sound in 4 bits", layer(), layer(Layer{.bits = 4}), "match", "lossy copy");
        row("a quantised A", layer(Layer{}), layer(), "match", "lossy copy");
        row("a scale 2% off in 8 bits", layer(), layer(Layer{.scale = 1.02}), "diverge fault mul", "weight 'w'");
        row("a scale 8% off in 4 bits", layer(), layer(Layer{.bits = 4, .scale = 1.08}), "diverge fault mul", "");
        row("one channel in 8 bits", layer(), layer(Layer{.channel = 1.1}), "diverge fault mul", "index 5 of axis 1");
        row("a bias below the noise of 4 bits", layer(), layer(Layer{.bits = 4, .bias = 0}), "diverge fault add",
            "'b'");
        row("a range that clips", layer(), layer(Layer{.range = 0.5}), "diverge fault round", R"(clips \d+% .*\[-0.5)");
        row("a range that is far too wide", layer(), layer(Layer{.range = 200}), "diverge precision round",
            "step of 1.57");

        row("an output is missing", two + "{ y = Tanh(x) z = Exp(x) }", one + "{ y = Tanh(x) }", "diverge interface",
            "lacks the output 'z'.*--outputs");
        row("an output is flat", one + "{ y = Tanh(x) }",
            one + "{ t = Tanh(x) [flat] f = Flatten<axis = 0>(t) y = Identity(f) }", "diverge interface flat",
            R"(f32\[6,8\] in A and f32\[1,48\] in B)");
        row("outputs are exchanged", two + "{ y = Tanh(x) z = Exp(x) }", two + "{ z = Tanh(x) [exp] y = Exp(x) }",
            "diverge interface exp", "'y' and 'z' are exchanged");
        row("outputs are renamed and reordered", two + "{ y = Tanh(x) z = Exp(x) }",
            "g (float[6,8] x) => (float[?,?] p, float[?,?] q) { p = Exp(x) q = Tanh(x) }", "match", "'y' with 'q'");
        row("channels are last", picture + "{ y = Tanh(x) }",
            picture + "{ t = Tanh(x) y = Transpose<perm = [0, 2, 3, 1]>(t) }", "match", "channels in another place");
        row("channels are last in name only", picture + "{ y = Tanh(x) }",
            picture + "<int64[4] s = {1, 4, 5, 3}> { t = Tanh(x) [view] y = Reshape(t, s) }", "diverge fault",
            "another order");
        row("inputs are renamed and reordered",
            "g (float[9] l, float[9] r) => (float[9] y) { e = Exp(l) y = Sub(e, r) }",
            "g (float[9] p, float[9] q) => (float[9] y) { e = Exp(q) y = Sub(e, p) }", "match",
            "by trying: 'r' with 'p'");
        row("NaN on both sides", one + "{ l = Log(x) y = Tanh(l) }", one + "{ l = Log(x) y = Tanh(l) }", "inconclusive",
            "NaNs on both sides");
        row("random numbers", one + "{ y = RandomNormalLike(x) }", one + "{ n = Neg(x) y = RandomNormalLike(n) }",
            "inconclusive", "random numbers");

        const QString masked =
            "<float k = {%1}, float zero = {0}> { c = Less(x, zero) m = Where(c, k, zero) s = Add(x, m) ";
        row("a mask's spelling", one + masked.arg("-1e4") + "y = Softmax(s) }",
            one + masked.arg("-1e9") + "y = Softmax(s) }", "match", "");
        row("a number that is no mask", one + masked.arg("-1e4") + "y = Neg(s) }",
            one + masked.arg("-1e9") + "y = Neg(s) }", "diverge fault", "-10000 in A");

        row("a node is missing", one + "{ [gone] r = Relu(x) y = Sin(r) }", one + "{ y = Sin(x) }", "diverge fault",
            "the Relu 'gone' of A is missing in B");
        row("a node is added", one + "{ t = Tanh(x) y = Sin(t) }",
            one + "{ t = Tanh(x) [extra] r = Abs(t) y = Sin(r) }", "diverge fault extra", "B has Abs after 't'");
        row("preprocessing", one + "{ y = Sin(x) }", one + "<float k = {0.5}> { [mean] c = Sub(x, k) y = Sin(c) }",
            "diverge fault mean", "preprocessing is baked in");
        const QString colours = picture + "<float[1,3,1,1] w = {%1}> { [conv] y = Conv(x, w) }";
        row("channels are reversed", colours.arg("1, 2, 4"), colours.arg("4, 2, 1"), "diverge fault conv",
            "BGR for RGB");
        const QString softmax =
            R"(<ir_version: 8, opset_import: ["" : %1]> g (float[2,3,4] x) => (float[2,3,4] y) { [soft] y = Softmax(x) })";
        row("a default has changed", softmax.arg(11), softmax.arg(13), "diverge fault soft",
            "axis is 1 in A and 2 in B, since the default changed");
        const QString hashed =
            "g (float[4] x) => (int64[4] y) <float k = {1e10}> { m = Mul(x, k) i = Cast<to = 7>(m) %1 }";
        row("integers are narrowed", hashed.arg("y = Abs(i)"),
            hashed.arg("[narrow] n = Cast<to = 6>(i) w = Cast<to = 7>(n) y = Abs(w)"), "diverge fault narrow",
            "64-bit integers are narrowed to i32");
        const QString table =
            "g (float[1] x) => (float[1] y) <float[8] t = {1, 2, 3, 4, 5, 6, 7, %1}> { s = Sign(x) a = Abs(s) c = "
            "Cast<to = 7>(a) [look] y = Gather(t, c) }";
        row("a row that no input reaches", table.arg(8), table.arg(0), "diverge fault look",
            R"(do not reach it \(1 of 8 elements, the furthest at \[7\])");
        const QString moved =
            one + "<float k = {%1}, float j = {%2}> { u = Mul(x, k) r = Relu(u) n = Neg(r) y = Mul(n, j) }";
        row("a scale is moved under the old names", moved.arg(2).arg(3), moved.arg(6).arg(1), "match", "");
        const QString loop =
            R"(g (float[4] x) => (float[4] y) <int64 n = {300}, int64 late = {%1}, float half = {0.5}, float zero = {0}> {
            y = Loop(n, , x) <body = b (int64 i, bool go, float[4] state) => (bool go, float[4] next) {
                [when] skip = Equal(i, late)  step = Where(skip, zero, x)  h = Mul(state, half)  next = Add(h, step) }> })";
        row("a late iteration that the output forgets", loop.arg(-1), loop.arg(260), "diverge fault when",
            "iteration 260");
    }

    void findsWhatIsWrong() {
        QFETCH(QString, a);
        QFETCH(QString, b);
        QFETCH(QString, verdict);
        QFETCH(QString, summary);

        const DiffReport report = compared(a, b);

        const bool namesNode = verdict.count(' ') == 2 && !report.culprits.empty() && !report.culprits[0].b.empty();
        const QString found = QString::fromStdString(text("{}{}{}", name(report.verdict),
                                                          report.cause ? text(" {}", name(*report.cause)) : "",
                                                          namesNode ? " " + report.culprits[0].b[0] : ""));
        const QString said = QString::fromStdString(report.summary);
        QVERIFY2(found == verdict && said.contains(QRegularExpression(summary)), qPrintable(found + ": " + said));
    }

    void onlyTheNamedOutputsMatter() {
        const QString a = "g (float[6] x) => (float[6] y, float[6] z) { y = Tanh(x) e = Exp(x) z = Neg(e) }";
        const QString b = "g (float[6] x) => (float[6] y, float[6] z) { y = Tanh(x) e = Sin(x) z = Neg(e) }";
        QCOMPARE(compared(a, b, {.outputs = {"y"}}).verdict, Verdict::Match);
        QCOMPARE(compared(a, b, {.outputs = {"z"}}).verdict, Verdict::Diverge);
        QVERIFY(errorOf([&] { compared(a, b, {.outputs = {"e"}}); }).contains("has no output 'e'"));
    }

    void sitesAreRankedByTheirEffect() {
        // The first quantiser is a hundred times coarser, and what it rounds is then made a million times smaller.
        const QString ends =
            "g (float[500] x) => (float[500] y) <float tiny = {1e-6}, float coarse = {0.5}, float fine = {0.005}, int8 "
            "z = {0}> { ";
        const QString start = ends + "p = Sin(x) c = Cos(x) q = Mul(c, coarse) ";
        const QString tail = "s = Mul(%1, tiny) k = Neg(%2) y = Add(s, k) }";
        const QString rounds = R"(pq = QuantizeLinear(p, coarse, z) pd = DequantizeLinear(pq, coarse, z)
                                  qq = QuantizeLinear(q, fine, z) qd = DequantizeLinear(qq, fine, z) )";

        const DiffReport report = compared(start + tail.arg("p", "q"), start + rounds + tail.arg("pd", "qd"));

        QCOMPARE(report.verdict, Verdict::Match);
        const TensorPair& first = report.pairs[report.precisionRanking.at(0)];
        const TensorPair& second = report.pairs[report.precisionRanking.at(1)];
        QCOMPARE(first.a.tensor, "k");
        QVERIFY(second.local->relative > 10 * first.local->relative);
    }
};

GRAPHSTEP_TEST(TestComparison)
#include "test_comparison.moc"
