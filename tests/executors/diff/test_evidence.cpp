#include <QTest>
#include <cmath>
#include <numeric>

#include "core/tensor/convert.h"
#include "executors/diff/evidence/outputs.h"
#include "executors/diff/evidence/reading.h"
#include "executors/diff/pairing/likeness.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/generate.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::diff;
using namespace graphstep::testing;

class TestEvidence : public QObject {
    Q_OBJECT

private slots:
    void aReadingSeparatesOffsetAndSlope() {
        // Row 0 is 1.5 times the signal, whose mean is 0 and deviation 2. Row 1 is the signal plus 3.
        const Reading reading = Reader(tensor("f32[2,4] {-2, 2, -2, 2, -2, 2, -2, 2}"), false)
                                    .read(tensor("f32[2,4] {-3, 3, -3, 3, 1, 5, 1, 5}"));
        const std::vector<Part>& rows = reading.axes[0];
        QCOMPARE(rows[0].error.slope, 1.0);
        QCOMPARE(rows[0].error.offset, 0.0);
        QCOMPARE(rows[1].error.slope, 0.0);
        QCOMPARE(rows[1].error.offset, 3.0);
        QCOMPARE(rows[0].otherVariation, 3.0);
        QCOMPARE(reading.whole.error.size, std::sqrt(5.0));
        QCOMPARE(reading.axes[1][0].worst, 3.0);
    }

    void trialsOfOneSourceAreAveragedAndSourcesAdded() {
        const Tensor zeros = tensor("f32[2] {0, 0}");
        Reader reader(tensor("f32[2] {1, 2}"), false);
        reader.addTrial(0, zeros, tensor("f32[2] {2, -2}"), 0.5);
        reader.addTrial(0, zeros, tensor("f32[2] {7, -7}"), 1);
        reader.addTrial(1, zeros, tensor("f32[2] {12, 12}"), 1);
        QCOMPARE(reader.read(zeros).whole.noise.size, 13.0);
    }

    void masksAreEqualOnlyWhereTheyAreMasks() {
        const Tensor one = tensor("f32[3] {0.5, -10000, -inf}");
        const Tensor other = tensor("f32[3] {0.5, -3e38, -65504}");
        QCOMPARE(distance(one, other, true).relative, 0.0);
        QVERIFY(std::isinf(distance(one, other, false).relative));
        QVERIFY(distance(one, tensor("f32[3] {0.5, 0, -inf}"), true).relative > 0.5);
    }

    void anOutlierOrAnOffsetDoesNotMakeTensorsAlike_data() {
        QTest::addColumn<double>("outlier");
        QTest::addColumn<double>("offset");
        QTest::newRow("plain") << 0.0 << 0.0;
        QTest::newRow("one massive activation") << 20000.0 << 0.0;
        QTest::newRow("a common offset") << 0.0 << -200.0;
    }

    void anOutlierOrAnOffsetDoesNotMakeTensorsAlike() {
        QFETCH(double, outlier);
        QFETCH(double, offset);
        const auto drawn = [&](std::uint64_t seed) {
            Tensor values = kernels::add(kernels::randomNormal({1000}, seed), Tensor::scalar(offset));
            values.mutableData<double>()[7] += outlier;
            return values;
        };
        const Likeness likeness(drawn(1), false);
        QCOMPARE(likeness.unlikeness(drawn(1)), 0.0);
        QVERIFY(likeness.unlikeness(kernels::add(drawn(1), kernels::scaled(kernels::randomNormal({1000}, 3), 0.1))) <
                0.15);
        QVERIFY(likeness.unlikeness(drawn(2)) > 0.5);
    }

    void aSampleOfALineUpEqualsTheWhole() {
        const Tensor given = kernels::randomNormal({2, 1, 3, 4, 3}, 5);
        std::vector<std::int64_t> positions(given.size());
        std::iota(positions.begin(), positions.end(), 0);
        const std::vector<LineUp> options = lineUps({3, 2, 3, 4}, given.shape());
        QCOMPARE(options.size(), 3U);
        for (const LineUp& lineUp : options) {
            QCOMPARE(lineUp.at(given, positions), toVector<double>(lineUp(given).tensor()));
        }
    }

    void onlyChannelsMayMove() {
        QVERIFY(channelMove({1, 3, 8, 6}, {1, 8, 6, 3}));
        QVERIFY(channelMove({2, 8, 6, 3}, {2, 3, 8, 6}));
        QVERIFY(!channelMove({1, 3, 8, 6}, {1, 3, 6, 8}));
        QVERIFY(!channelMove({4, 5}, {5, 4}));
        QCOMPARE(literal((*channelMove({1, 2, 1, 3}, {1, 1, 3, 2}))(tensor("i32[1,1,3,2] {0, 1, 2, 3, 4, 5}"))),
                 "i32[1,2,1,3] {0, 2, 4, 1, 3, 5}");
    }

    void choicesAreMeasuredByRow() {
        // The second row is (1/2, 1/2) against (1/4, 3/4) but for a hair, and diverges by ln(4/3) / 2.
        const OutputEvidence output =
            OutputGauge()(tensor("f32[2,2] {5, 0, 1e-6, 0}"), tensor("f32[2,2] {7, 2, 0, 1.0986123}"));
        QCOMPARE(output.choices->agreement, 0.5);
        QVERIFY(std::abs(output.choices->divergence - std::log(4.0 / 3) / 4) < 1e-5);
        QCOMPARE(measure(tensor("f32[2] {3, 4}"), tensor("f32[2] {4, 3}")).cosine, 0.96);
    }
};

GRAPHSTEP_TEST(TestEvidence)
#include "test_evidence.moc"
