#include "executors/diff/evidence/region_test.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/quantize.h"

namespace graphstep::diff {
namespace {

std::vector<NodeId> without(std::vector<NodeId> nodes, const std::vector<NodeId>& others) {
    std::erase_if(nodes, [&](NodeId id) { return std::ranges::count(others, id) > 0; });
    return nodes;
}

Experiment::Hook inTurn(const Experiment::Hook& first, const Experiment::Hook& second) {
    if (!first || !second) {
        return first ? first : second;
    }
    return [=](const Step& step) {
        first(step);
        second(step);
    };
}

/// The inputs that A's region gets in a narrower type than B's does.
std::vector<ValueId> roundedInputsOf(const Alignment& alignment, const Region& regionA) {
    std::vector<ValueId> ids = regionA.frontier;
    std::erase_if(ids, [&](ValueId id) {
        const Link& link = *alignment.linkOfA(id);
        const DType own = alignment.a().dtype(id);
        return !link.lineUp.quantize && (!isFloat(own) || bitWidth(own) > 16 || own == alignment.b().dtype(link.b));
    });
    return ids;
}

/// The narrowest type of the numbers that an engine or a dump gave for a region and its inputs.
DType typeOfDump(const Alignment& alignment, const Link& link) {
    return typeBehind(alignment.b().value(link.b), alignment.a().value(link.a));
}

double rms(const std::vector<double>& values) {
    return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                     double(std::max<std::size_t>(values.size(), 1)));
}

double medianMagnitude(const Tensor& tensor) {
    std::vector<float> sizes = toVector<float>(tensor);
    std::erase_if(sizes, [](float x) { return x == 0 || !std::isfinite(x); });
    std::ranges::for_each(sizes, [](float& x) { x = std::abs(x); });
    const auto middle = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, middle);
    return sizes.empty() ? 0 : *middle;
}

}  // namespace

Precision precisionOf(const Alignment& alignment, const Link& link, const Region& regionA, const Region& regionB) {
    const Pass& a = alignment.a();
    const Pass& b = alignment.b();
    Precision precision = precisionOf(a, withMakers(a, regionA));
    precision.absorb(b.hasOwnGraph() ? precisionOf(b, withMakers(b, regionB))
                                     : Precision{.activations = typeOfDump(alignment, link)});
    for (const ValueId id : roundedInputsOf(alignment, regionA)) {
        precision.absorb({.activations = a.dtype(id)});
    }
    return precision;
}

RegionTest::RegionTest(const Alignment& alignment, const Link& link, const RegionSetup& setup)
    : alignment_(alignment),
      link_(link),
      a_{&alignment.a(), alignment.regionA(link.a, setup.merged), link.a},
      b_{&alignment.b(), alignment.regionB(link.b, setup.merged), link.b},
      precision_(precisionOf(alignment, link, a_.region, b_.region)),
      roundedInputs_(roundedInputsOf(alignment, a_.region)),
      movesWeights_(alignment.b().origin != Origin::Engine) {
    const Pass& a = *a_.pass;
    const Pass& b = *b_.pass;
    const auto lacksScale = [](const Pass& pass, ValueId id) { return pass.isCode(id) && !pass.quantization(id); };
    usesCodes_ = lacksScale(a, link.a) || (a.isCode(link.a) && !isFloat(b.dtype(link.b)) && !b.quantization(link.b));
    if (b.hasOwnGraph()) {
        survey(b_, setup, true);
        b_.experiment = Experiment::on(b, b_.nodes, {&b_.root, 1}, [&](ValueId id) { return b.value(id); });
    } else {
        wideType_ = typeOfDump(alignment, link);
    }
    survey(a_, setup, false);
    a_.experiment = Experiment::on(a, a_.nodes, {&a_.root, 1}, [&](ValueId id) { return inputOfA(id, setup); });

    unclamped_ = inRealForm(a_, a_.experiment.run(bypassing(a_.experiment, a_.inner)));
    expected_ = inRange(unclamped_, true);
    const Value result = b_.inner.empty() ? b.value(b_.root) : b_.experiment.run(bypassing(b_.experiment, b_.inner));
    actual_ = inRange(inRealForm(b_, result), false);
    if (const std::optional<Tensor> numbers = numbersOf(expected_)) {
        reader_.emplace(*numbers, a.masks[link.a]);
    }
}

void RegionTest::survey(Side& side, const RegionSetup& setup, bool isB) const {
    const Pass& pass = *side.pass;
    const ValueId result = side.root;
    side.nodes = side.region.nodes;
    if (precision_.isWide()) {
        return;
    }
    side.grid = usesCodes_ ? std::nullopt : gridBehind(pass, side.region, result);
    // An engine rounds where the graph says, and a dump may.
    const bool leavesOut = alignment_.b().origin != Origin::Engine;
    for (Quantizer& quantizer : quantizersIn(pass, side.region, result)) {
        const std::vector<NodeId>& readers = pass.graph->value(quantizer.source).consumers;
        const bool isOnlyReader = std::ranges::none_of(readers, [&](NodeId id) {
            return id != quantizer.nodes[0] && std::ranges::binary_search(side.region.nodes, id) &&
                   !traitsOf(pass.graph->nodes[id]).readsOnlySizes;
        });
        if (quantizer.result == result) {
            if (side.grid && alignment_.b().hasOwnGraph()) {
                side.root = quantizer.source;
                side.nodes = without(side.nodes, quantizer.nodes);
                side.exit = std::move(quantizer);
            }
        } else if (isB && isOnlyReader && std::ranges::binary_search(side.region.frontier, quantizer.source)) {
            side.nodes = without(side.nodes, quantizer.nodes);
            side.entrances.push_back(std::move(quantizer));
        } else if (leavesOut && !setup.keepsInnerQuantizers && isFloat(pass.dtype(quantizer.result))) {
            side.inner.push_back(std::move(quantizer));
        }
    }
    if (isB && side.grid) {
        for (Tensor* bound : {&side.grid->step, &side.grid->lowest, &side.grid->highest}) {
            *bound = bound->size() == 1
                         ? bound->reshaped({})
                         : link_.lineUp.rearranged(kernels::broadcastTo(*bound, pass.summary(result)->shape));
        }
    }
}

Value RegionTest::inputOfA(ValueId id, const RegionSetup& setup) const {
    if (const auto weight = setup.weightsOfB.find(id); weight != setup.weightsOfB.end()) {
        return weight->second;
    }
    const Link* link = alignment_.linkOfA(id);
    const auto entrance = std::ranges::find(b_.entrances, link != nullptr ? link->b : noValue, &Quantizer::source);
    return entrance != b_.entrances.end() ? alignment_.inTypeOf(id, link->lineUp(b_.pass->real(entrance->result)))
                                          : alignment_.hybrid(id);
}

Value RegionTest::inRealForm(const Side& side, const Value& result) const {
    if (!result.isTensor()) {
        return result;
    }
    const bool isCode = !usesCodes_ && (isInteger(result.tensor().dtype()) || bitWidth(result.tensor().dtype()) <= 8);
    const std::optional<Quantization> meaning = isCode ? side.pass->quantization(side.root) : std::nullopt;
    const Tensor real = meaning ? kernels::dequantize(result.tensor(), *meaning) : result.tensor();
    return &side == &b_ ? link_.lineUp.rearranged(real) : real;
}

/// Each result is clipped to the range of either, and one that is not rounded is rounded as the other is.
Value RegionTest::inRange(const Value& real, bool isA) const {
    const Side& own = isA ? a_ : b_;
    const Side& other = isA ? b_ : a_;
    const std::shared_ptr<const ValueSummary> summary = a_.pass->summary(link_.a);
    const std::shared_ptr<const ValueSummary> summaryB = b_.pass->summary(link_.b);
    if (!isNumeric(real) || !summary || real.tensor().shape() != summary->shape ||
        elementCount(summaryB->shape) != real.tensor().size()) {
        return real;
    }
    Tensor tensor = real.tensor();
    if (other.grid) {
        tensor = other.isRounded() && !own.isRounded() ? snapped(tensor, *other.grid) : clamped(tensor, *other.grid);
    }
    return own.exit ? clamped(tensor, *own.grid) : tensor;
}

Value RegionTest::resultOf(const Experiment& changed, const Experiment::Hook& hook) const {
    return inRange(inRealForm(a_, changed.run(inTurn(hook, bypassing(changed, a_.inner)))), true);
}

std::vector<std::pair<Value, Value>> RegionTest::trial(std::uint64_t seed) {
    std::vector<std::pair<Value, Value>> results(2);
    for (Side* side : {&a_, &b_}) {
        const Pass& pass = *side->pass;
        const bool isA = side == &a_;
        if (!isA && !pass.hasOwnGraph()) {
            continue;
        }
        const std::vector<NodeId> nodes =
            without(withMakers(pass, side->region), without(side->region.nodes, side->nodes));
        const bool rounds = !precisionOf(pass, nodes).isWide() || (isA && !roundedInputs_.empty());
        // Beside a narrower type, the rounding of float32 is worth a run only once the first trials have failed.
        const bool isWideRun = isA && (precision_.isWide() || wideType_ != DType::F32 || seed >= 2);
        if (!rounds && !isWideRun) {
            continue;
        }
        if (!side->withMakers) {
            side->withMakers = Experiment::on(pass, nodes, {&side->root, 1}, [&](ValueId id) {
                const auto given = side->experiment.given.find(side->experiment.idOf(id));
                return given != side->experiment.given.end() ? given->second
                       : isA                                 ? alignment_.hybrid(id)
                                                             : pass.value(id);
            });
            const bool isAsRecorded = !isA && side->inner.empty();
            side->plain =
                inRealForm(*side, isAsRecorded ? pass.value(side->root)
                                               : side->withMakers->run(bypassing(*side->withMakers, side->inner)));
        }
        const Trial settings{.seed = 2 * seed + (isA ? 0 : 1),
                             .wideType = isA ? wideType_ : DType::Unknown,
                             .movesWeights = movesWeights_,
                             .roundedInputs = isA ? roundedInputs_ : std::vector<ValueId>(),
                             .then = bypassing(*side->withMakers, side->inner)};
        results[isA ? 0 : 1] = {side->plain, inRealForm(*side, runDisturbed(pass, *side->withMakers, settings))};
    }
    return results;
}

Reading RegionTest::completed(Reading reading) const {
    reading.isQuantized = precision_.coarseness() == Coarseness::Quantized;
    reading.step = usesCodes_ && !precision_.isWide() ? 1 : 0;
    for (const Side* side : {&a_, &b_}) {
        reading.step = side->isRounded() ? std::max(reading.step, statistics(side->grid->step)->max) : reading.step;
    }
    return reading;
}

Reading RegionTest::read(int trials) {
    const std::optional<Tensor> actual = numbersOf(actual_);
    if (!reader_ || !actual || measure(expected_, actual_).sizesDiffer) {
        return {.isComparable = false};
    }
    for (; trials_ < trials; ++trials_) {
        std::size_t source = 0;
        for (const auto& [plain, disturbed] : trial(trials_)) {
            if (const auto from = numbersOf(plain), to = numbersOf(disturbed); from && to) {
                reader_->addTrial(source, *from, *to, noisePerStep);
            }
            ++source;
        }
    }
    return completed(reader_->read(*actual));
}

bool RegionTest::differsOnlyAtTies(int trials) {
    if (!isNumeric(expected_) || !isNumeric(actual_) || expected_.tensor().size() != actual_.tensor().size()) {
        return false;
    }
    const auto unequal = [](const Value& first, const Value& second) {
        return kernels::compare(kernels::Comparison::NotEqual, convert(first.tensor(), DType::I64),
                                convert(second.tensor(), DType::I64).reshaped(first.tensor().shape()));
    };
    Tensor unexplained = unequal(expected_, actual_);
    for (int seed = 0; seed < trials && statistics(unexplained)->max > 0; ++seed) {
        for (const auto& [plain, disturbed] : trial(seed)) {
            if (isNumeric(plain) && isNumeric(disturbed) && plain.tensor().size() == unexplained.size() &&
                disturbed.tensor().size() == unexplained.size()) {
                const Tensor steady = kernels::unary(kernels::Unary::Not, unequal(plain, disturbed));
                unexplained = kernels::binary(kernels::Binary::And, unexplained, steady.reshaped(unexplained.shape()));
            }
        }
    }
    return statistics(unexplained)->max == 0;
}

Offsets RegionTest::offsets(double rounding) {
    const Reading reading = read(0);
    const Value truth = inRange(a_.pass->real(link_.a), true);
    if (!reading.isComparable || !isNumeric(expected_) || !isNumeric(truth) || reading.axes.empty() ||
        truth.tensor().shape() != expected_.tensor().shape()) {
        return {.size = INFINITY};
    }
    const Tensor& expected = expected_.tensor();
    std::size_t axis = 0;
    std::vector<double> means;
    // Channels lie along the second axis or the last.
    for (const std::size_t other : {std::min<std::size_t>(1, reading.axes.size() - 1), reading.axes.size() - 1}) {
        if (std::vector<double> along = reader_->offsets(actual_.tensor(), other); rms(along) > rms(means)) {
            axis = other;
            means = std::move(along);
        }
    }
    if (means.empty()) {
        return {.size = INFINITY};
    }
    Shape shape(expected.rank(), 1);
    shape[axis] = std::ssize(means);
    offsets_ = Tensor::of(shape, means);

    const double size = rms(means);
    const auto along = [&](const std::vector<double>& other) {
        return std::inner_product(means.begin(), means.end(), other.begin(), 0.0) / double(means.size()) / size;
    };
    // Both are A's region: on its own inputs, and on B's.
    const std::vector<double> drift = reader_->offsets(truth.tensor(), axis);
    const double ownRounding =
        std::hypot(rounding, reading.whole.noise.size, std::max(0.0, link_.local->error - reading.whole.error.size));
    Offsets result{.size = size,
                   .rounding = ownRounding,
                   .inherited = std::hypot(ownRounding, measure(truth, expected).error),
                   .residue = 1 - along(drift) / size,
                   .residueSpread = rms(drift) / size / std::sqrt(double(means.size()))};
    for (const ValueId id : a_.region.stored) {
        if (const Value weight = a_.pass->value(id); isNumeric(weight) && weight.tensor().size() == shape[axis]) {
            const std::vector<double> bias = toVector<double>(weight.tensor());
            result.biasCosine = std::max(result.biasCosine, rms(bias) > 0 ? std::abs(along(bias)) / rms(bias) : 0);
        }
    }
    return result;
}

Reading RegionTest::readWithoutOffsets() {
    return completed(reader_->read(kernels::subtract(convert(actual_.tensor(), DType::F64), *offsets_)));
}

std::vector<Clipping> RegionTest::clippings() const {
    std::vector<Clipping> all;
    if (b_.grid && isNumeric(unclamped_) && !a_.pass->masks[link_.a] && !measure(expected_, actual_).sizesDiffer) {
        all.push_back(clippingOf(unclamped_.tensor(), *b_.grid, false));
    }
    for (const auto* quantizers : {&b_.entrances, &b_.inner}) {
        for (const Quantizer& quantizer : *quantizers) {
            if (!b_.pass->masks[quantizer.source]) {
                all.push_back(
                    clippingOf(b_.pass->value(quantizer.source).tensor(), quantizer.grid, quantizers == &b_.inner));
            }
        }
    }
    return all;
}

std::vector<Loss> RegionTest::losses() const {
    const Pass& b = *b_.pass;
    const auto floats = [](const Value& value) { return convert(value.tensor(), DType::F32); };
    const auto onHybrid = [&](ValueId except) {
        return Experiment::on(*a_.pass, a_.region.nodes, {&link_.a, 1},
                              [&](ValueId id) { return id == except ? inputOfA(id, {}) : alignment_.hybrid(id); })
            .run();
    };
    const Value plain = onHybrid(noValue);
    const Value given = alignment_.linedUp(link_);
    if (!isNumeric(plain) || !isNumeric(given) || plain.tensor().shape() != given.tensor().shape()) {
        return {};
    }
    const auto lossAt = [&](Loss::Kind kind, const std::vector<NodeId>& nodes, const Tensor& source, const Grid& grid,
                            ValueId named, Tensor error) {
        return Loss{kind,
                    b.nodesOf({.nodes = nodes}),
                    std::move(error),
                    clippingOf(source, grid, kind == Loss::Kind::Inside),
                    statistics(grid.step)->max,
                    medianMagnitude(source),
                    b.label(named)};
    };
    std::vector<Loss> all;
    for (const Quantizer& entrance : b_.entrances) {
        if (const Value result = onHybrid(alignment_.linkOfB(entrance.source)->a);
            isNumeric(result) && result.tensor().shape() == plain.tensor().shape()) {
            all.push_back(lossAt(Loss::Kind::Entrance, entrance.nodes, b.value(entrance.source).tensor(), entrance.grid,
                                 entrance.source, kernels::subtract(floats(result), floats(plain))));
        }
    }
    if (b_.grid && isNumeric(unclamped_) && unclamped_.tensor().shape() == plain.tensor().shape()) {
        const std::vector<NodeId> nodes = b_.exit ? b_.exit->nodes : std::vector{b.graph->value(link_.b).producer};
        all.push_back(lossAt(Loss::Kind::Exit, nodes, unclamped_.tensor(), *b_.grid, b_.root,
                             kernels::subtract(snapped(unclamped_.tensor(), *b_.grid), floats(unclamped_))));
    }
    Tensor rest = kernels::subtract(floats(given), floats(plain));
    std::ranges::for_each(all, [&](const Loss& loss) { rest = kernels::subtract(rest, loss.error); });
    if (!b_.inner.empty() && isNumeric(actual_)) {
        // What the inner quantisers add together goes to the one that clips most, or else to the first.
        const Quantizer& worst = *std::ranges::max_element(b_.inner, {}, [&](const Quantizer& quantizer) {
            return clippingOf(b.value(quantizer.source).tensor(), quantizer.grid, true).loss;
        });
        const Tensor error =
            kernels::subtract(floats(inRange(inRealForm(b_, b.value(b_.root)), false)), floats(actual_));
        all.push_back(
            lossAt(Loss::Kind::Inside, worst.nodes, b.value(worst.source).tensor(), worst.grid, worst.source, error));
        rest = kernels::subtract(rest, error);
    }
    all.push_back({Loss::Kind::Inside, b.nodesOf({.nodes = b_.nodes}), rest});
    return all;
}

}  // namespace graphstep::diff
