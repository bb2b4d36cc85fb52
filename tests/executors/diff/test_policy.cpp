#include <QTest>
#include <functional>

#include "executors/diff/policy/decide.h"
#include "executors/diff/policy/regions.h"
#include "executors/diff/policy/search.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::diff;

namespace {

/// Whether the policy objects to evidence in which one figure has this value.
using Objection = std::function<bool(double)>;

constexpr std::int64_t many = 1'000'000;

/// A signal of 1 with a noise of 0.01, of which a thousandth is a slope and as much an offset, and no error.
Reading quietReading(bool isQuantized = true) {
    const Part whole{.count = many, .signal = 1, .variation = 1, .noise = {0.01, 1e-5, 1e-5}};
    Part slice = whole;
    slice.count = many / 100;
    return {.whole = whole,
            .axes = {std::vector<Part>(100, slice)},
            .largest = 4,
            .worstNoise = 0.04,
            .isQuantized = isQuantized};
}

Reading exactReading() {
    Reading reading = quietReading(false);
    reading.whole.noise = {};
    reading.worstNoise = 0;
    for (Part& slice : reading.axes[0]) {
        slice.noise = {};
    }
    return reading;
}

Objection inRegion(const Reading& start, const std::function<void(Reading&, double)>& change) {
    return [=](double value) {
        Reading reading = start;
        change(reading, value);
        return policy::excess(reading) > 1;
    };
}

/// A quantised output whose values reach 4, with 20 slices and an error that is large enough to matter.
OutputEvidence soundOutput() {
    const Part slice{.count = 20, .signal = 1, .variation = 1, .otherVariation = 1, .worst = 1, .error = {0.1}};
    return {.name = "y",
            .coarseness = Coarseness::Quantized,
            .difference = {.relative = 0.1, .worst = 1, .count = 400},
            .centredError = 0.2,
            .reading = {.axes = {std::vector<Part>(20, slice)}, .largest = 4}};
}

Objection atOutput(const std::function<void(OutputEvidence&, double)>& change) {
    return [=](double value) {
        OutputEvidence output = soundOutput();
        change(output, value);
        return policy::ruinOf(output, false).has_value();
    };
}

void spoil(OutputEvidence& output, int slices, const std::function<void(Part&)>& change) {
    std::for_each_n(output.reading.axes[0].begin(), slices, change);
}

Objection toOffsets(const std::function<void(Offsets&, double)>& change) {
    return [=](double value) {
        Offsets offsets{.size = 0.02, .rounding = 0.01, .inherited = 0.05, .channels = 64, .concentration = 0.1};
        change(offsets, value);
        return !policy::isBiasCorrection(offsets);
    };
}

Objection toClipping(const std::function<void(Clipping&, double)>& change) {
    return [=](double value) {
        Clipping clipping{.share = 0.1, .loss = 0.2};
        change(clipping, value);
        return policy::isSevere(clipping);
    };
}

Evidence soundEvidence() {
    return {.outputs = {soundOutput()}, .hasCompared = true};
}

}  // namespace

using Change = std::function<void(Evidence&)>;

class TestPolicy : public QObject {
    Q_OBJECT

private slots:
    void eachThresholdHasTwoSides_data() {
        QTest::addColumn<Objection>("objects");
        QTest::addColumn<double>("sound");
        QTest::addColumn<double>("wrong");
        const auto row = [](const char* name, const Objection& objects, double sound, double wrong) {
            QTest::newRow(name) << objects << sound << wrong;
        };
        using R = Reading&;
        Reading stepped = quietReading();
        stepped.step = 0.1;

        row("float32, whole", inRegion(exactReading(), [](R r, double x) { r.whole.error.size = x; }), 9e-5, 1.1e-4);
        row("float32, one element", inRegion(exactReading(), [](R r, double x) { r.whole.worst = x; }), 1.5e-3, 1.7e-3);
        row("float32, one slice", inRegion(exactReading(), [](R r, double x) { r.axes[0][3].error.size = x; }), 4e-4,
            4.3e-4);
        row("float32, a slice that is nearly zero",
            inRegion(exactReading(), [](R r, double x) { r.axes[0][3] = {.count = 100, .error = {x}}; }), 9e-6, 1.1e-5);
        row("noise, whole", inRegion(quietReading(), [](R r, double x) { r.whole.error.size = x; }), 0.034, 0.037);
        row("noise, four elements",
            inRegion(quietReading(),
                     [](R r, double x) { r.whole = {.count = 4, .signal = 1, .error = {x}, .noise = {0.01}}; }),
            0.054, 0.057);
        row("noise, one element", inRegion(quietReading(), [](R r, double x) { r.whole.worst = x; }), 0.27, 0.29);
        row("noise, one slice", inRegion(quietReading(), [](R r, double x) { r.axes[0][3].error.size = x; }), 0.069,
            0.072);
        row("a slope below a quantiser's noise",
            inRegion(quietReading(), [](R r, double x) { r.whole.error.slope = x; }), 0.004, 0.0045);
        row("an offset below a quantiser's noise",
            inRegion(quietReading(), [](R r, double x) { r.whole.error.offset = x; }), 0.004, 0.0045);
        row("a slope in a narrow float", inRegion(quietReading(false), [](R r, double x) { r.whole.error.slope = x; }),
            0.0195, 0.021);
        row("a slope in one channel", inRegion(quietReading(), [](R r, double x) { r.axes[0][3].error.slope = x; }),
            0.014, 0.015);
        row("offsets in every channel",
            inRegion(
                quietReading(),
                [](R r, double x) { std::ranges::for_each(r.axes[0], [=](Part& slice) { slice.error.offset = x; }); }),
            0.004, 0.0045);
        row("a slope before a quantiser", inRegion(stepped, [](R r, double x) { r.whole.error.slope = x; }), 0.028,
            0.03);
        row("an offset before a quantiser", inRegion(stepped, [](R r, double x) { r.whole.error.offset = x; }), 0.053,
            0.056);
        row("one step in a flat channel", inRegion(stepped, [](R r, double x) { r.axes[0][3].error.offset = x; }), 0.11,
            0.12);
        row("too few elements for a slope",
            inRegion(quietReading(),
                     [](R r, double x) {
                         r.whole.count = std::int64_t(x);
                         r.whole.error.slope = 0.01;
                     }),
            7, 8);
        row(
            "noise as large as the signal",
            [](double x) { return policy::isUntested({.whole = {.count = 100, .signal = 1, .error = {x}}}); }, 0.45,
            0.55);

        row(
            "enough trials",
            [](double x) {
                Reading reading = quietReading(false);
                reading.trials = 8;
                reading.whole.error.size = x;
                return policy::isHopeless(reading);
            },
            0.1, 0.11);
        row("a correction's size", toOffsets([](Offsets& o, double x) { o.size = x; }), 0.07, 0.08);
        row("offsets in one channel", toOffsets([](Offsets& o, double x) { o.concentration = x; }), 0.75, 0.85);
        row("one channel within the layer's rounding", toOffsets([](Offsets& o, double x) {
                o.concentration = 1;
                o.size = x;
            }),
            0.014, 0.016);
        row("too few channels for a pattern", toOffsets([](Offsets& o, double x) {
                o.biasCosine = 1;
                o.channels = std::int64_t(x);
            }),
            11, 12);
        row("a small layer's whole bias", toOffsets([](Offsets& o, double x) {
                o.biasCosine = 1;
                o.channels = 4;
                o.biasShare = x;
            }),
            0.65, 0.75);
        row("offsets that are the bias", toOffsets([](Offsets& o, double x) { o.biasCosine = x; }), 0.85, 0.95);
        row("the share that is clipped", toClipping([](Clipping& c, double x) { c.share = x; }), 0.019, 0.021);
        row("the norm that is clipped", toClipping([](Clipping& c, double x) { c.loss = x; }), 0.045, 0.055);
        row("the effect of clipping", [](double x) { return policy::isCostly(x, {.loss = 0.1}); }, 0.055, 0.065);
        row("clipping whose effect is hidden", [](double x) { return policy::isCostly(0, {.loss = x}); }, 0.14, 0.16);
        row(
            "clipping of many values", [](double x) { return policy::isCostly(0, {.share = x, .loss = 0.1}); }, 0.09,
            0.11);
        row(
            "a probe of a float copy", [](double x) { return x > policy::suspectError(1e-3, Coarseness::Wide); },
            3.9e-3, 4.1e-3);
        row(
            "a probe of an exact copy", [](double x) { return x > policy::suspectError(0, Coarseness::Wide); }, 0.9e-4,
            1.1e-4);
        row(
            "a probe of a lossy copy", [](double x) { return x > policy::suspectError(0.1, Coarseness::Quantized); },
            0.14, 0.16);

        using O = OutputEvidence&;
        row("drift in float32", atOutput([](O o, double x) {
                o.coarseness = Coarseness::Wide;
                o.difference.relative = x;
            }),
            1.9e-3, 2.1e-3);
        row("drift in 16 bits", atOutput([](O o, double x) {
                o.coarseness = Coarseness::Half;
                o.difference.relative = x;
            }),
            0.09, 0.11);
        row("drift in 8 bits", atOutput([](O o, double x) { o.difference.relative = x; }), 0.33, 0.37);
        row("drift without the offset", atOutput([](O o, double x) { o.centredError = x; }), 0.33, 0.37);
        row("drift of probabilities", atOutput([](O o, double x) {
                o.choices = {.classes = 10, .areProbabilities = true};
                o.difference.relative = x;
            }),
            0.65, 0.75);
        row("an error that no one reads", atOutput([](O o, double x) {
                o.centredError = 1;
                o.difference.worst = x;
            }),
            0.045, 0.055);
        row("a slice's error", atOutput([](O o, double x) { spoil(o, 2, [=](Part& s) { s.error.size = x; }); }), 0.45,
            0.55);
        row("a short slice's error", atOutput([](O o, double x) {
                spoil(o, 2, [=](Part& s) {
                    s.count = 8;
                    s.error.size = x;
                });
            }),
            0.75, 0.85);
        row("a slice's length", atOutput([](O o, double x) {
                spoil(o, 2, [=](Part& s) {
                    s.count = std::int64_t(x);
                    s.error.size = 1;
                });
            }),
            3, 4);
        row("the share of ruined slices",
            atOutput([](O o, double x) { spoil(o, int(x), [](Part& s) { s.error.size = 1; }); }), 1, 2);
        row("a sparse slice", atOutput([](O o, double x) {
                spoil(o, 2, [=](Part& s) {
                    s.zeros = std::int64_t(x);
                    s.error.size = 1;
                });
            }),
            11, 10);
        row("one flattened slice", atOutput([](O o, double x) {
                spoil(o, 1, [=](Part& s) {
                    s.count = 32;
                    s.otherVariation = x;
                });
            }),
            0.11, 0.09);
        row("top-1 agreement",
            atOutput([](O o, double x) { o.choices = {.classes = 10, .agreement = x, .divergence = 0.2}; }), 0.8, 0.75);
        row("flips at near ties",
            atOutput([](O o, double x) { o.choices = {.classes = 10, .agreement = 0, .divergence = x}; }), 0.14, 0.16);
        row("flips of large scores", atOutput([](O o, double x) {
                o.choices = {.classes = 10, .agreement = 0, .divergence = 1};
                o.centredError = x;
            }),
            0.09, 0.11);
        row("perplexity", atOutput([](O o, double x) { o.choices = {.classes = 50000, .divergence = x}; }), 0.23, 0.27);
        row("integers that flip", atOutput([](O o, double x) {
                o.isDiscrete = true;
                o.difference.unequal = std::int64_t(x);
            }),
            100, 101);
    }

    void eachThresholdHasTwoSides() {
        QFETCH(Objection, objects);
        QFETCH(double, sound);
        QFETCH(double, wrong);
        QVERIFY(!objects(sound));
        QVERIFY(objects(wrong));
    }

    void decides_data() {
        QTest::addColumn<Change>("change");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const Change& change, const char* expected) {
            QTest::newRow(name) << change << QString(expected);
        };
        using E = Evidence&;
        const auto ruin = [](E e) { e.outputs[0].difference.relative = 1; };
        row("nothing against it", [](E) {}, "match");
        row("a fault", [](E e) { e.findings = {Cause::Fault, Cause::Interface}; }, "diverge fault");
        row("a lost output", [](E e) { e.findings = {Cause::Interface}; }, "diverge interface");
        row(
            "a fault before a stop",
            [](E e) {
                e.findings = {Cause::Fault};
                e.obstacle = "B stops";
            },
            "diverge fault");
        row(
            "a generated weight",
            [](E e) {
                e.findings = {Cause::Fault};
                e.firstReadsGeneratedWeight = true;
            },
            "inconclusive");
        row("a stop", [](E e) { e.obstacle = "A stops"; }, "inconclusive");
        row("no pairs", [](E e) { e.hasCompared = false; }, "inconclusive");
        row("no outputs", [](E e) { e.lacksOutputs = true; }, "inconclusive");
        row("an untested region", [](E e) { e.untested = {"noise"}; }, "inconclusive");
        row("NaN on both sides", [](E e) { e.outputs[0].sharedNans = 1; }, "inconclusive");
        row("infinite on both sides", [](E e) { e.outputs[0].hasNoFiniteValue = true; }, "inconclusive");
        row("a ruined output", ruin, "diverge precision");
        row(
            "ruined and untested",
            [=](E e) {
                ruin(e);
                e.untested = {"noise"};
            },
            "diverge precision");
        row(
            "ruined on made-up inputs",
            [=](E e) {
                ruin(e);
                e.hasMadeUpInputs = true;
            },
            "inconclusive");
        row(
            "ruined by random numbers",
            [=](E e) {
                ruin(e);
                e.isRandom = true;
            },
            "inconclusive");
        row(
            "within the user's tolerance",
            [=](E e) {
                ruin(e);
                e.hasElementTolerance = true;
            },
            "match");
        row(
            "outside the user's tolerance",
            [](E e) {
                e.hasElementTolerance = true;
                e.outputs[0].difference.outside = 1;
            },
            "diverge precision");
    }

    void decides() {
        QFETCH(Change, change);
        QFETCH(QString, expected);
        Evidence evidence = soundEvidence();
        change(evidence);

        const policy::Decision decision = policy::decide(evidence);

        std::string found(name(decision.verdict));
        found += decision.cause ? " " + std::string(name(*decision.cause)) : "";
        QCOMPARE(QString::fromStdString(found), expected);
    }

    void theEarlierOfTwoRuinousSitesComesFirst() {
        QVERIFY(policy::comesFirst(0.4, 0.9));
        QVERIFY(!policy::comesFirst(0.3, 0.9));
        QVERIFY(policy::comesFirst(0.02, 0.01));
    }
};

GRAPHSTEP_TEST(TestPolicy)
#include "test_policy.moc"
