#include <QTest>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "executors/diff/judge.h"
#include "executors/kernels/generate.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::diff;
using namespace graphstep::testing;

namespace {

/// Counts what a comparison asks of a run, which all its work begins with.
class CountedRun : public Recording {
public:
    explicit CountedRun(const std::string& graph)
        : session_(modelFromText("<ir_version: 8, opset_import: [\"\" : 18]>\n" + graph), {}) {
        session_.advance(Motion::Continue);
        recording_ = recordingOf(session_);
    }

    Value value(const ValueInfo& info, const Frames& frames) override {
        ++reads;
        return recording_->value(info, frames);
    }
    std::shared_ptr<const ValueSummary> summary(const ValueInfo& info, const Frames& frames) override {
        ++reads;
        return recording_->summary(info, frames);
    }
    [[nodiscard]] Pass pass() { return Pass::ofMain(*this, session_.model().graph); }

    std::int64_t reads = 0;

private:
    Session session_;
    std::unique_ptr<Recording> recording_;
};

std::string weight(const std::string& name, const Shape& shape, int seed, double scale = 1) {
    std::vector<std::string> numbers;
    for (const double x : toVector<double>(kernels::randomNormal(shape, seed))) {
        numbers.push_back(text("{:.6f}", x * scale));
    }
    return text("float{} {} = {{{}}}", describe(shape), name, join(numbers, ", "));
}

/// In the copy, every matrix is 5% too large.
std::string layers(int count, bool isCopy) {
    const char* name = isCopy ? "b" : "a";
    std::vector<std::string> weights;
    std::string nodes = text("{}0 = Identity(x)\n", name);
    for (int i = 0; i < count; ++i) {
        weights.push_back(weight(text("w{}", i), {8, 8}, 2 * i, isCopy ? 0.315 : 0.3));
        weights.push_back(weight(text("c{}", i), {8}, 2 * i + 1));
        nodes += text("{0}m{1} = MatMul({0}{1}, w{1}) {0}s{1} = Add({0}m{1}, c{1}) {0}{2} = Tanh({0}s{1})\n", name, i,
                      i + 1);
    }
    return text("g (float[1,8] x) => (float[1,8] {}{}) <{}> {{ {} }}", name, count, join(weights, ", "), nodes);
}

/// Products of one input. The copy computes them in another order, and gets the one in the middle wrong.
std::string fan(int count, bool isCopy, bool isJoined) {
    const char* name = isCopy ? "b" : "a";
    std::vector<std::string> weights;
    std::vector<std::string> inOrder;
    std::vector<std::string> outputs;
    std::string nodes;
    for (int i = 0; i < count; ++i) {
        const int k = isCopy ? i * 7919 % count : i;
        weights.push_back(weight(text("w{}", i), {8}, i));
        inOrder.push_back(text("{}{}", name, i));
        outputs.push_back(text("float[1,8] {}{}", name, k));
        nodes += text("[n{1}] {0}{1} = {2}(x, w{1})\n", name, k, isCopy && k == count / 2 ? "Add" : "Mul");
    }
    nodes += isJoined ? text("y = Concat<axis = 0>({})", join(inOrder, ", ")) : "";
    return text("g (float[1,8] x) => ({}) <{}> {{ {} }}", isJoined ? text("float[{},8] y", count) : join(outputs, ", "),
                join(weights, ", "), nodes);
}

struct Outcome {
    std::int64_t reads = 0;
    std::vector<Culprit> culprits;
};

Outcome compared(const std::string& first, const std::string& second) {
    CountedRun a(first);
    CountedRun b(second);
    Findings findings;
    compareRuns(a.pass(), b.pass(), {{a.pass().graph->inputs[0], b.pass().graph->inputs[0]}}, {}, findings);
    return {a.reads + b.reads, findings.report.culprits};
}

}  // namespace

class TestGrowth : public QObject {
    Q_OBJECT

private slots:
    void aFaultInEveryLayer() {
        const Outcome small = compared(layers(30, false), layers(30, true));
        const Outcome large = compared(layers(300, false), layers(300, true));
        QCOMPARE(small.culprits.size(), 30U);
        QCOMPARE(large.culprits.size(), 300U);
        QCOMPARE_LT(large.reads, 15 * small.reads);
    }

    void aFanInAnotherOrder_data() {
        QTest::addColumn<bool>("isJoined");

        QTest::newRow("into one node") << true;
        QTest::newRow("into outputs") << false;
    }

    void aFanInAnotherOrder() {
        QFETCH(bool, isJoined);

        const Outcome small = compared(fan(600, false, isJoined), fan(600, true, isJoined));
        const Outcome large = compared(fan(6000, false, isJoined), fan(6000, true, isJoined));
        QCOMPARE(large.culprits.size(), 1U);
        QCOMPARE(large.culprits[0].b, std::vector<std::string>{"n3000"});
        QCOMPARE_LT(large.reads, 15 * small.reads);
    }
};

GRAPHSTEP_TEST(TestGrowth)
#include "test_growth.moc"
