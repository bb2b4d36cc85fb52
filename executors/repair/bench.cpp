#include "executors/repair/bench.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/graph/traits.h"
#include "executors/repair/thresholds.h"

namespace graphstep::repair {
namespace {

/// Neither says anything about the inputs or the choice.
void passOnUnlessOwn(const Error& error) {
    if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::Io) {
        throw Error(error.kind(), error.message(), error.place());
    }
}

double workOfRun(const diff::Pass& pass, std::int64_t steps) {
    constexpr double workOfStep = 5000;
    constexpr double multiplyAddsPerElement = 20;
    const auto extentsOf = [&](ValueId id) {
        const Weight* weight = id != noValue ? pass.graph->value(id).weight.get() : nullptr;
        const std::shared_ptr<const ValueSummary> summary = weight == nullptr ? pass.summary(id) : nullptr;
        const Shape shape = weight != nullptr ? weight->shape() : summary ? summary->shape : Shape();
        return std::vector<double>(shape.begin(), shape.end());
    };
    const auto elementsOf = [&](ValueId id) {
        double count = 1;
        std::ranges::for_each(extentsOf(id), [&](double extent) { count *= extent; });
        return count;
    };
    double work = workOfStep * double(steps);
    for (const Node& node : pass.graph->nodes) {
        if (node.output(0) == noValue || pass.roles[node.output(0)] == Role::Stored) {
            continue;
        }
        // A quantised copy also rounds each result, and reads it back.
        work += 3 * elementsOf(node.output(0));
        if (const OperatorTraits traits = traitsOf(node); traits.multiplyAdds != nullptr) {
            const double products = traits.multiplyAdds(
                node, {[&](std::size_t i) { return extentsOf(node.input(i)); }, extentsOf(node.output(0))});
            work += (std::isfinite(products) ? products / multiplyAddsPerElement : 0) + elementsOf(node.input(1));
        }
    }
    return work;
}

/// With A's nodes among B's, a loop may never end.
std::int64_t stepAllowance(const diff::Examination& first) {
    return 100'000 + 32 * (first.a.session->stepCount() + first.b.session->stepCount());
}

bool canOverflow(const Seam& seam) {
    const DType type = seam.encodingB.type;
    return isFloat(type) && isFloat(seam.encodingA.type) && bitWidth(type) < bitWidth(seam.encodingA.type) &&
           bitWidth(type) <= 16;
}

}  // namespace

Bench::Bench(const diff::Job& job, const Seams& seams, const diff::Examination& first, RepairTarget target)
    : job_(job),
      seams_(seams),
      target_(target),
      work_(workOfRun(first.a.pass(), first.a.session->stepCount())),
      runs_(job.options.memoryBudget / 2, stepAllowance(first)) {
    const diff::Pass a = first.a.pass();
    for (const Gauged& gauged : seams.gauged) {
        const std::shared_ptr<const ValueSummary> summary = a.summary(seams.all[gauged.seam].a);
        constexpr double passesOfMeasuring = 6;
        bytesOfSample_ += summary->byteSize;
        work_ += passesOfMeasuring * double(summary->byteSize);
    }
    for (const ValueId id : a.graph->requiredInputs()) {
        bytesOfSample_ += a.value(id).byteSize();
    }
}

Bench::Sample Bench::prepare(Samples& source, std::size_t index, const Splice& ofA,
                             std::span<const std::size_t> watched) {
    Sample sample{source.name(index), source.bind(index)};
    Memo none;
    sample.reference = runs_.run(ofA, sample.inputs, none);
    for (std::size_t i = 0; i < watched.size(); ++i) {
        const Seam& seam = seams_.all[watched[i]];
        const Value& value = sample.reference[seams_.gauged.size() + i];
        const Statistics stats = value.isTensor() ? statistics(value.tensor()).value_or(Statistics()) : Statistics();
        // A mask is meant to be hugely negative.
        const double largest = seam.isMask ? stats.max : stats.absMax();
        if (largest * policy::overflowHeadroom > largestFloat(seam.encodingB.type)) {
            sample.overflows[watched[i]] = largest;
        }
    }
    sample.reference.resize(seams_.gauged.size());
    for (std::size_t i = 0; i < sample.reference.size(); ++i) {
        requireNoNaN(summarize(sample.reference[i]), seams_.gauged[i].first.name);
    }
    return sample;
}

void Bench::load(Samples& source) {
    std::vector<ValueId> wanted;
    std::ranges::for_each(seams_.gauged, [&](const Gauged& gauged) { wanted.push_back(seams_.all[gauged.seam].a); });
    std::vector<std::size_t> watched;
    for (std::size_t i = 0; i < seams_.all.size(); ++i) {
        if (canOverflow(seams_.all[i])) {
            watched.push_back(i);
            wanted.push_back(seams_.all[i].a);
        }
    }
    const Splice ofA = spliceOfA(seams_, wanted);

    const auto byWork =
        std::clamp(std::size_t(policy::workOfSamples / work_), policy::fewestSamples, policy::mostSamples);
    const auto byMemory = std::max(std::size_t(job_.options.memoryBudget / 4 / bytesOfSample_), policy::heldOutEvery);
    const std::size_t count = std::min({source.size(), byWork, byMemory});
    for (std::size_t i = 0; i < count; ++i) {
        job_.progress(text("Running A on sample {} of {}", i + 1, count), 0.1 + 0.05 * double(i) / double(count));
        // Each stands for a stretch of the set, and the next in that stretch takes the place of one that is of no use.
        for (std::size_t index = i * source.size() / count; index < (i + 1) * source.size() / count; ++index) {
            try {
                samples_.push_back(prepare(source, index, ofA, watched));
                break;
            } catch (const Error& error) {
                passOnUnlessOwn(error);
                if (source.size() == 1) {
                    throw;
                }
                skipped.push_back({source.name(index), error.what()});
            }
        }
    }
    if (samples_.empty()) {
        failWithNoSample(skipped);
    }
    for (std::size_t i = 0; i < samples_.size(); ++i) {
        (i % policy::heldOutEvery == 1 ? heldOut : searched).push_back(i);
    }
}

std::vector<diff::OutputEvidence> Bench::measure(const Values& values, std::size_t sample) const {
    // Picks are excused only while their scores are judged in their place.
    const bool hasScores = std::ranges::none_of(values, &Value::isAbsent);
    std::vector<diff::OutputEvidence> outputs;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (values[i].isAbsent()) {
            continue;
        }
        const Gauged& gauged = seams_.gauged[i];
        const Value& own = samples_[sample].reference[i];
        const Value other = seams_.all[gauged.seam].inFormOfA(values[i]);
        diff::OutputEvidence& output = outputs.emplace_back(gauged.gauge(own, other));
        if (own.isTensor() && other.isTensor() && own.tensor().shape() != other.tensor().shape()) {
            output.difference.relative = INFINITY;
            output.difference.sizesDiffer = true;
        }
        output.name = gauged.first.name;
        output.coarseness = gauged.first.coarseness;
        output.picksScores = gauged.first.picksScores;
        output.isExplainedByTies = output.picksScores && hasScores;
    }
    return outputs;
}

Values Bench::run(const Choice& choice, std::size_t sample) {
    Memo none;
    return runs_.run(spliceToMeasure(seams_, choice), samples_[sample].inputs, none);
}

Score Bench::score(const Choice& choice, std::span<const std::size_t> samples) {
    const Splice splice = spliceToMeasure(seams_, choice);
    Score score(target_);
    for (const std::size_t sample : samples) {
        try {
            score.add(sample, measure(runs_.run(splice, samples_[sample].inputs, kept_[sample]), sample));
        } catch (const Error& error) {
            passOnUnlessOwn(error);
            score.addFailure(sample, error.what());
        }
    }
    return score;
}

Score Bench::scoreAndKeep(const Choice& choice, std::span<const std::size_t> samples) {
    for (const std::size_t sample : samples) {
        kept_[sample] = {.spareBytes = job_.options.memoryBudget / 4 / std::ssize(samples)};
    }
    Score result = score(choice, samples);
    std::ranges::for_each(kept_, [](auto& entry) { entry.second.spareBytes = 0; });
    return result;
}

}  // namespace graphstep::repair
