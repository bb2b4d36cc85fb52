#include <QTest>

#include "executors/session.h"
#include "tests/support/ir_text.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

/// Feeds Parameter_0, Parameter_1...
Feeds feedsOf(const QStringList& literals) {
    Feeds feeds;
    for (const QString& given : literals) {
        feeds.values["Parameter_" + std::to_string(feeds.values.size())] = tensor(given);
    }
    return feeds;
}

QString finish(Session& session) {
    const Stop stop = session.advance(Motion::Continue);
    if (stop.reason != StopReason::Finished) {
        return QString::fromStdString(stop.message);
    }
    QStringList outputs;
    for (const ValueId id : session.model().graph.outputs) {
        outputs << literal(session.value(session.model().graph.value(id)));
    }
    return outputs.join("; ");
}

/// Where one step into a body leads: "body 2: Add_12".
QString stepInto(Session& session) {
    session.advance(Motion::Into);
    const StackFrame frame = session.snapshot()->stack.back();
    return QString::fromStdString(frame.role + (frame.iteration ? " " + std::to_string(*frame.iteration) : "") + ": " +
                                  (frame.node != nullptr ? frame.node->name : ""));
}

QString mapped(const QString& side, int port, int layer, const QString& more = {}) {
    return QString("<%1 external_port_id='%2' internal_layer_id='%3' %4/>").arg(side).arg(port).arg(layer).arg(more);
}

QString branch(const QString& role, const QString& op, int outputPort) {
    return QString("<%1_port_map>%2</%1_port_map><%1_body>%3</%1_body>")
        .arg(role, mapped("input", 1, 10) + mapped("output", outputPort, 12),
             irGraph(irParameter(10, "1") + irLayer(11, op, 1, 1) + irResult(12), "10:0>11:0 11:1>12:0"));
}

}  // namespace

class TestOpenVinoControl : public QObject {
    Q_OBJECT

private slots:
    void branches() {
        // The else branch counts the outputs from 0, as some writers do.
        const QString layer = irLayer(2, "If-8", 2, 1, "", branch("then", "Negative", 2) + branch("else", "Sqrt", 0));
        const ModelPointer model = irModel(irGraph(
            irParameter(0, "", "boolean") + irParameter(1, "1") + layer + irResult(3), "0:0>2:0 1:0>2:1 2:2>3:0"));
        Session yes(model, feedsOf({"bool[] {1}", "f32[1] {9}"}));
        QCOMPARE(stepInto(yes), "then_body: Negative_11");
        QCOMPARE(finish(yes), "f32[1] {-9}");
        Session no(model, feedsOf({"bool[] {0}", "f32[1] {9}"}));
        QCOMPARE(stepInto(no), "else_body: Sqrt_11");
        QCOMPARE(finish(no), "f32[1] {3}");
    }

    void tensorIterator_data() {
        QTest::addColumn<QString>("slicing");
        QTest::addColumn<QString>("expected");
        QTest::newRow("forwards") << "axis='1'" << "f32[1,1] {17}; f32[1,3] {11, 13, 17}";
        QTest::newRow("backwards") << "axis='1' start='-1' end='0' stride='-1'"
                                   << "f32[1,1] {17}; f32[1,3] {17, 16, 14}";
    }

    void tensorIterator() {
        QFETCH(QString, slicing);
        const QString body =
            irGraph(irParameter(10, "1,1") + irParameter(11, "1,1") + irLayer(12, "Add", 2, 1) + irResult(13),
                    "10:0>12:0 11:0>12:1 12:2>13:0");
        const QString inner = "<port_map>" + mapped("input", 0, 10, slicing) + mapped("input", 1, 11) +
                              mapped("output", 2, 13) + mapped("output", 3, 13, slicing) +
                              "</port_map><back_edges><edge from-layer='13' to-layer='11'/></back_edges><body>" + body +
                              "</body>";
        const QString layers = irParameter(0, "1,3") + irParameter(1, "1,1") +
                               irLayer(2, "TensorIterator", 2, 2, "", inner) + irResult(3) + irResult(4);
        Session session(irModel(irGraph(layers, "0:0>2:0 1:0>2:1 2:2>3:0 2:3>4:0")),
                        feedsOf({"f32[1,3] {1, 2, 4}", "f32[1,1] {10}"}));
        QCOMPARE(stepInto(session), "body 0: Add_12");
        QCOMPARE(stepInto(session), "body 1: Add_12");
        QTEST(finish(session), "expected");
    }

    void loop_data() {
        QTest::addColumn<QString>("trips");
        QTest::addColumn<QString>("expected");
        QTest::newRow("the trip count ends it") << "i64[] {2}" << "i64[] {11}";
        QTest::newRow("the iteration that ends it counts") << "i64[] {-1}" << "i64[] {16}";
        QTest::newRow("no iteration") << "i64[] {0}" << "i64[] {10}";
    }

    /// Adds the iteration number to a sum for as long as that is below 15.
    void loop() {
        QFETCH(QString, trips);
        const QString body =
            irGraph(irParameter(10, "", "i64") + irParameter(11, "", "i64") + irParameter(12, "", "i64") +
                        irLayer(13, "Add", 2, 1) + irLayer(14, "Less", 2, 1) + irResult(15) + irResult(16),
                    "10:0>13:0 11:0>13:1 13:2>14:0 12:0>14:1 13:2>15:0 14:2>16:0");
        const QString inner = "<port_map>" + mapped("input", -1, 10, "purpose='current_iteration'") +
                              mapped("input", 2, 11) + mapped("input", 3, 12) + mapped("output", 4, 15) +
                              mapped("output", -1, 16, "purpose='execution_condition'") +
                              "</port_map><back_edges><edge from-layer='15' to-layer='11'/></back_edges><body>" + body +
                              "</body>";
        const QString layers = irParameter(0, "", "i64") + irParameter(1, "", "boolean") + irParameter(2, "", "i64") +
                               irParameter(3, "", "i64") + irLayer(4, "Loop-5", 4, 1, "", inner) + irResult(5);
        Session session(irModel(irGraph(layers, "0:0>4:0 1:0>4:1 2:0>4:2 3:0>4:3 4:4>5:0")),
                        feedsOf({trips, "bool[] {1}", "i64[] {10}", "i64[] {15}"}));
        QCOMPARE(stepInto(session), trips.contains("{0}") ? ": " : "body 0: Add_13");
        QTEST(finish(session), "expected");
    }

    void variablesLastAcrossRuns() {
        const QString layers = irParameter(0, "1") + irLayer(1, "ReadValue-6", 1, 1, "variable_id='sum'") +
                               irLayer(2, "Add", 2, 1) + irLayer(3, "Assign-6", 1, 1, "variable_id='sum'") +
                               irResult(4);
        const ModelPointer model = irModel(irGraph(layers, "0:0>1:0 0:0>2:0 1:1>2:1 2:2>3:0 2:2>4:0"));
        Session session(model, feedsOf({"f32[1] {3}"}));
        QCOMPARE(finish(session), "f32[1] {6}");
        session.seek(0);
        QCOMPARE(finish(session), "f32[1] {6}");
        session.restart();
        QCOMPARE(finish(session), "f32[1] {9}");

        // An edit runs the later steps again, and they must not see what this same run has assigned.
        session.seek(0);
        session.replace(session.findValue("Parameter_0"), tensor("f32[1] {100}"));
        QCOMPARE(finish(session), "f32[1] {106}");

        Session another(model, feedsOf({"f32[1] {3}"}));
        QCOMPARE(finish(another), "f32[1] {6}");
    }
};

GRAPHSTEP_TEST(TestOpenVinoControl)
#include "test_openvino_control.moc"
