#include <QTest>
#include <random>

#include "core/base/error.h"
#include "executors/session.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

ModelPointer model(const std::string& graph) {
    return modelFromText("<ir_version: 8, opset_import: [\"\" : 18, \"custom\" : 1]>\n" + graph);
}

/// y = -(state after three rounds of state = state * 2 + x), and every state on the way.
ModelPointer loopModel() {
    return model(R"(g (float[2] x) => (float[2] y, float[3,2] all) <int64 n = {3}, float two = {2}> {
        [loop] last, all = Loop(n, , x) <body = b (int64 i, bool go, float[2] state) => (bool go, float[2] sum, float[2] sum) {
            [mul] doubled = Mul(state, two)
            [add] sum = Add(doubled, x)
        }>
        [neg] y = Neg(last)
    })");
}

Feeds feedX(const char* literal = "f32[2] {1, 10}") {
    return {.values = {{"x", tensor(literal)}}};
}

QString valueOf(Session& session, const std::string& name) {
    return literal(session.value(session.findValue(name)));
}

/// "add@1", or "end".
QString placeOf(const Session& session) {
    const StackFrame frame = session.snapshot()->stack.back();
    const std::string node = frame.node != nullptr ? frame.node->name : "end";
    return QString::fromStdString(frame.iteration ? text("{}@{}", node, *frame.iteration) : node);
}

/// A graph of residual steps with random operators and a loop, wide enough that its tensors can be dropped.
ModelPointer randomModel(unsigned seed) {
    std::mt19937 random(seed);
    std::string nodes = "v0 = Identity(x)\n";
    constexpr int count = 40;
    for (int i = 1; i < count; ++i) {
        const std::string near = text("v{}", i - 1);
        const std::string far = text("v{}", random() % i);
        const std::string options[] = {text("Add({}, {})", near, far), text("Tanh({})", near), text("Softmax({})", far),
                                       text("RandomNormalLike({})", near),
                                       text("Loop(n, , {0}) <body = b (int64 i, bool go, float[8,8] s) => (bool go, "
                                            "float[8,8] t{2}) {{ m{2} = MatMul(s, {1}) t{2} = Sin(m{2}) }}>",
                                            near, far, i)};
        nodes += text("v{} = {}\n", i, options[random() % std::size(options)]);
    }
    return model(text("g (float[8,8] x) => (float[8,8] v{}) <int64 n = {{3}}> {{ {} }}", count - 1, nodes));
}

}  // namespace

class TestSession : public QObject {
    Q_OBJECT

private slots:
    void motions_data() {
        QTest::addColumn<QString>("keys");
        QTest::addColumn<QString>("place");

        QTest::newRow("into enters a body") << "i" << "mul@0";
        QTest::newRow("over passes a whole loop") << "o" << "neg";
        QTest::newRow("over goes on to the next iteration") << "ioo" << "mul@1";
        QTest::newRow("out finishes the loop") << "iiu" << "neg";
        QTest::newRow("back crosses iterations") << "iiib" << "add@0";
        QTest::newRow("back re-enters a finished loop") << "ob" << "add@2";
        QTest::newRow("back stops at the start") << "ibbb" << "loop";
        QTest::newRow("forward again retraces") << "cbbbi" << "add@2";
        QTest::newRow("the end stays the end") << "cci" << "end";
    }

    void motions() {
        QFETCH(QString, keys);
        QFETCH(QString, place);
        Session session(loopModel(), feedX());
        for (const QChar key : keys) {
            session.advance(Motion(QString("ioucb").indexOf(key)));
        }
        QCOMPARE(placeOf(session), place);
    }

    void valuesFollowTheCursor() {
        Session session(loopModel(), feedX());
        QCOMPARE(session.advance(Motion::Continue).reason, StopReason::Finished);
        QCOMPARE(valueOf(session, "all"), "f32[3,2] {3, 30, 7, 70, 15, 150}");
        QCOMPARE(literal(session.value(session.findValue("doubled"), 1)), "f32[2] {6, 60}");
        session.seek(2);
        QCOMPARE(valueOf(session, "sum"), "f32[2] {3, 30}");
        QCOMPARE(valueOf(session, "y"), "absent");
        QCOMPARE(session.stepCount(), 8);
    }

    void replacing_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("value");
        QTest::addColumn<QString>("result");

        // Each is replaced just before mul in iteration 1, when the state is 3x.
        QTest::newRow("the state, but not the x that it began as") << "state" << "f32[2] {0, 0}" << "f32[2] {-3, -30}";
        QTest::newRow("the last iteration's result") << "sum" << "f32[2] {0, 0}" << "f32[2] {-3, -30}";
        QTest::newRow("a captured input") << "x" << "f32[2] {0, 0}" << "f32[2] {-12, -120}";
        QTest::newRow("a weight") << "two" << "f32[] {1}" << "f32[2] {-5, -50}";
    }

    void replacing() {
        QFETCH(QString, name);
        QFETCH(QString, value);
        QFETCH(QString, result);
        Session session(loopModel(), feedX());
        session.advance(Motion::Continue);
        session.seek(2);
        QCOMPARE(placeOf(session), "mul@1");
        session.replace(session.findValue(name.toStdString()), tensor(value));
        QCOMPARE(session.stepCount(), 2);
        session.advance(Motion::Continue);
        QCOMPARE(valueOf(session, "y"), result);

        // A later edit repeats the run up to its own place, which must keep the first.
        session.seek(4);
        session.replace(session.findValue("doubled"), tensor("f32[2] {9, 9}"));
        session.advance(Motion::Continue);
        QCOMPARE(valueOf(session, "y"), result);

        session.restart();
        session.advance(Motion::Continue);
        QCOMPARE(valueOf(session, "y"), "f32[2] {-15, -150}");
    }

    void breakpoints_data() {
        QTest::addColumn<QString>("rule");
        QTest::addColumn<QString>("place");

        QTest::newRow("first node") << "loop" << "loop";
        QTest::newRow("iteration") << "add if iteration == 1" << "add@1";
        QTest::newRow("operator") << "op:Neg" << "neg";
        QTest::newRow("condition, after the node") << "if absmax > 100" << "add@2";
        QTest::newRow("both clauses") << "op:Add if iteration == 1 and min >= 7" << "mul@2";
        QTest::newRow("never met") << "nan" << "end";
    }

    void breakpoints() {
        QFETCH(QString, rule);
        QFETCH(QString, place);
        Session session(loopModel(), feedX());
        session.setBreakpoints({parseBreakpoint(rule.toStdString())});
        session.advance(Motion::Continue);
        QCOMPARE(placeOf(session), place);
        QCOMPARE(describe(parseBreakpoint(rule.toStdString())), rule.toStdString());
    }

    void aFailedStepCommitsNothing() {
        Session session(model("g (float[2] x) => (float y) <int64 i = {5}> { a = Neg(x) [pick] y = Gather(a, i) }"),
                        feedX());
        const Stop stop = session.advance(Motion::Continue);
        QCOMPARE(stop.reason, StopReason::Error);
        QVERIFY2(stop.message.starts_with("pick (onnx Gather-18): "), stop.message.c_str());
        QCOMPARE(valueOf(session, "a"), "f32[2] {-1, -10}");
        session.replace(session.findValue("i"), tensor("i64[] {1}"));
        QCOMPARE(session.advance(Motion::Continue).reason, StopReason::Finished);
        QCOMPARE(valueOf(session, "y"), "f32[] {-10}");
    }

    void anUnsupportedOperatorStopsAndCanBeSupplied() {
        Session session(model("g (float[2] x) => (float[2] y) { a = Neg(x) b = custom.Odd(a) y = Add(a, b) }"),
                        feedX());
        QCOMPARE(session.advance(Motion::Continue).reason, StopReason::Unsupported);
        session.supply({tensor("f32[2] {5, 5}")});
        session.advance(Motion::Continue);
        QCOMPARE(valueOf(session, "y"), "f32[2] {4, -5}");
        QVERIFY(session.step(1).supplied);
    }

    void aLoopOfNoIterationsKeepsItsState() {
        Session session(loopModel(), feedX());
        session.replace(session.findValue("n"), tensor("i64[] {0}"));
        session.advance(Motion::Continue);
        QCOMPARE(valueOf(session, "y"), "f32[2] {-1, -10}");
        QCOMPARE(valueOf(session, "all"), "f32[0,2] {}");
    }

    void pausingLosesNothing() {
        Session session(loopModel(), feedX());
        RunControl control;
        control.onStep = [&](const Node& node, double) { control.pause = node.name == "add"; };
        QCOMPARE(session.advance(Motion::Continue, &control).reason, StopReason::Paused);
        QCOMPARE(session.stepCount(), 2);
        session.advance(Motion::Continue);
        QCOMPARE(valueOf(session, "y"), "f32[2] {-15, -150}");
    }

    void explanations_data() {
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<QString>("input");
        QTest::addColumn<QString>("message");

        QTest::newRow("a root") << "r = Sqrt(x) y = Neg(r)" << "f32[2] {4, -0.5}" << "Sqrt of -0.5 at [1]";
        QTest::newRow("an input") << "y = Neg(x)" << "f32[2] {1, nan}" << "the given value of 'x' holds a NaN at [1]";
        QTest::newRow("by way of an infinity")
            << "[exp] e = Exp(x) y = Div(e, e)" << "f32[2] {1, 100}"
            << "Div of inf and inf at [1]; the infinity comes from exp: Exp of 100 at [1]";
        QTest::newRow("not the branch that Where drops")
            << "a = Sqrt(x) n = Neg(x) b = Log(n) c = Less(x, n) y = Where(c, a, b)" << "f32[2] {2, -3}"
            << "Log of -2 at [0]";
    }

    void explanations() {
        QFETCH(QString, nodes);
        QFETCH(QString, input);
        QFETCH(QString, message);
        Session session(model("g (float[2] x) => (float[2] y) { " + nodes.toStdString() + " }"),
                        feedX(qPrintable(input)));
        session.advance(Motion::Continue);
        QCOMPARE(session.explain(session.findValue("y")).value().message, message.toStdString());
    }

    void aTinyBudgetGivesTheSameBitsBothWays() {
        for (unsigned seed = 0; seed < 6; ++seed) {
            const ModelPointer random = randomModel(seed);
            Session roomy(random, {});
            Session tiny(random, {}, {.memoryBudget = 1024});
            const auto compareLastStep = [&] {
                const OutputRecord output = roomy.step(roomy.cursor() - 1).outputs.at(0);
                return summarize(tiny.value(tiny.findValue(output.name))).hash == output.summary.hash;
            };
            while (roomy.advance(Motion::Into).reason == StopReason::Step) {
                tiny.advance(Motion::Into);
                QVERIFY(compareLastStep());
            }
            QCOMPARE(tiny.advance(Motion::Into).reason, StopReason::Finished);
            for (std::int64_t step = roomy.stepCount(); step > 0; --step) {
                roomy.seek(step);
                tiny.seek(step);
                QVERIFY(compareLastStep());
            }
        }
    }

    void foldedLoopsGiveTheSameBitsAndRandomNumbers() {
        for (unsigned seed = 0; seed < 6; ++seed) {
            const ModelPointer random = randomModel(seed);
            Session roomy(random, {});
            Session folded(random, {}, {.memoryBudget = 1024, .foldsLongLoops = true});
            roomy.advance(Motion::Continue);
            QCOMPARE(folded.advance(Motion::Continue).reason, StopReason::Finished);
            QCOMPARE(folded.stepCount(), std::ssize(random->graph.nodes));
            QCOMPARE(folded.stepsTaken(), roomy.stepCount());
            for (const ValueInfo& info : random->graph.values) {
                QCOMPARE(summarize(folded.value(info)).hash, summarize(roomy.value(info)).hash);
            }
        }
    }
};

GRAPHSTEP_TEST(TestSession)
#include "test_session.moc"
