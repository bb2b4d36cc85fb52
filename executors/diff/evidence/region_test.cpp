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

std::vector<NodeId> without(std::vector<NodeId> nodes, std::vector<NodeId> others) {
    std::ranges::sort(others);
    std::erase_if(nodes, [&](NodeId id) { return std::ranges::binary_search(others, id); });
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

/// A trial can move the lowest code only up. Where that code is a Relu's zero, half of all results would rise together,
/// and a wrong scale would pass for that noise.
Value keptOnFloor(const Value& plain, const Value& disturbed, const Grid& grid) {
    if (!isNumeric(plain) || !isNumeric(disturbed) || plain.tensor().shape() != disturbed.tensor().shape()) {
        return disturbed;
    }
    const Tensor height = kernels::subtract(convert(plain.tensor(), DType::F32), grid.lowest);
    const Tensor isOnFloor = kernels::compare(kernels::Comparison::Less, kernels::add(height, height), grid.step);
    const Tensor rise = kernels::multiply(convert(isOnFloor, DType::F32), grid.step);
    return clamped(kernels::subtract(convert(disturbed.tensor(), DType::F32), rise), grid);
}

double rms(const std::vector<double>& values) {
    return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                     double(std::max<std::size_t>(values.size(), 1)));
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
        b_.experiment = Experiment::on(b, b_.nodes, {&b_.root, 1}, [this](ValueId id) { return b_.pass->value(id); });
    } else {
        wideType_ = typeOfDump(alignment, link);
    }
    survey(a_, setup, false);
    a_.experiment =
        Experiment::on(a, a_.nodes, {&a_.root, 1}, [this, setup](ValueId id) { return inputOfA(id, setup); });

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
        } else if (isB && isOnlyReader && std::ranges::binary_search(side.region.frontier, quantizer.source) &&
                   std::ranges::binary_search(a_.region.frontier, alignment_.linkOfB(quantizer.source)->a)) {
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
            const Experiment& own = side->experiment;
            std::map<ValueId, ValueId> inputs;
            for (ValueId id = 0; id < std::ssize(own.cut.original); ++id) {
                if (own.cut.graph.value(id).producer == noNode) {
                    inputs[own.cut.original[id]] = id;
                }
            }
            side->withMakers = Experiment::on(pass, nodes, {&side->root, 1}, [this, &own, isA, inputs](ValueId id) {
                if (const auto input = inputs.find(id); input != inputs.end()) {
                    return own.input(input->second);
                }
                return isA ? alignment_.hybrid(id) : b_.pass->value(id);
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
        const Value disturbed = inRealForm(*side, runDisturbed(pass, *side->withMakers, settings));
        results[isA ? 0 : 1] = {side->plain,
                                side->isRounded() ? keptOnFloor(side->plain, disturbed, *side->grid) : disturbed};
    }
    return results;
}

Reading RegionTest::completed(Reading reading) const {
    reading.trials = trials_;
    reading.isQuantized = precision_.coarseness() == Coarseness::Quantized;
    reading.step = usesCodes_ && !precision_.isWide() ? 1 : 0;
    for (const Side* side : {&a_, &b_}) {
        reading.step = side->isRounded() ? std::max(reading.step, statistics(side->grid->step)->max) : reading.step;
    }
    return reading;
}

Reading RegionTest::read(int trials) {
    if (reading_ && trials <= trials_) {
        return *reading_;
    }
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
    return reading_.emplace(completed(reader_->read(*actual)));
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
    const auto couldBeBias = [&](ValueId id) {
        const Value weight = b_.pass->value(id);
        return weight.isTensor() && weight.tensor().size() == std::ssize(means) &&
               (isFloat(weight.tensor().dtype()) || weight.tensor().dtype() == DType::I32);
    };
    if (means.empty() || std::ranges::none_of(b_.pass->weightsOf(b_.region), couldBeBias)) {
        return {.size = INFINITY};
    }
    Shape shape(expected.rank(), 1);
    shape[axis] = std::ssize(means);
    offsets_ = Tensor::of(shape, means);

    const double size = rms(means);
    const auto along = [&](const std::vector<double>& other) {
        return std::inner_product(means.begin(), means.end(), other.begin(), 0.0) / double(means.size()) / size;
    };
    const auto count = double(means.size());
    const double largest = std::ranges::max(means, {}, [](double x) { return std::abs(x); });
    const double mean = std::accumulate(means.begin(), means.end(), 0.0) / count;
    // What the local error holds beside the offsets is the rounding at the entrance. That of codes counts steps.
    const double local = a_.pass->isCode(link_.a) ? reading.whole.error.size : link_.local->error;
    const double ownRounding =
        std::hypot(rounding, reading.whole.noise.size, std::sqrt(std::max(0.0, local * local - size * size)));
    Offsets result{.size = size,
                   .rounding = ownRounding,
                   .inherited = std::hypot(ownRounding, measure(truth, expected).error),
                   .channels = std::ssize(means),
                   .concentration = std::max(largest * largest / count, mean * mean) / (size * size)};
    // A wrong scale moves each channel by a share of its mean, so those count as a bias here.
    std::vector<std::vector<double>> biases{reader_->offsets(Tensor::zeros(DType::F32, expected.shape()), axis)};
    for (const ValueId id : a_.region.stored) {
        if (const Value weight = a_.pass->value(id); isNumeric(weight) && weight.tensor().size() == shape[axis]) {
            biases.push_back(toVector<double>(weight.tensor()));
        }
    }
    for (const std::vector<double>& bias : biases) {
        if (rms(bias) > 0 && std::abs(along(bias)) / rms(bias) > result.biasCosine) {
            result.biasCosine = std::abs(along(bias)) / rms(bias);
            result.biasShare = size / rms(bias);
        }
    }
    return result;
}

Reading RegionTest::readWithoutOffsets() {
    return completed(reader_->read(kernels::subtract(convert(actual_.tensor(), DType::F64), *offsets_)));
}

}  // namespace graphstep::diff
