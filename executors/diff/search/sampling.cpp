#include "executors/diff/search/sampling.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "executors/diff/policy/outputs.h"
#include "executors/diff/policy/search.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/diff/search/screen.h"

namespace graphstep::diff {
namespace {

Quantiles quantilesOf(std::vector<double> values) {
    std::ranges::sort(values);
    return {values.front(), values[values.size() / 2], values.back()};
}

std::optional<std::size_t> pairOf(const DiffReport& report, ValueId site) {
    const auto found = std::ranges::find_if(
        report.pairs, [&](const TensorPair& pair) { return pair.a.value == site && pair.a.frames.empty(); });
    return found != report.pairs.end() ? std::optional<std::size_t>(found - report.pairs.begin()) : std::nullopt;
}

/// What the examined samples say about rounding, by value of A.
class Ballot {
public:
    void add(const Findings& findings) {
        const DiffReport& report = findings.report;
        ++samples_;
        for (const std::size_t pair : report.precisionRanking) {
            sites_[report.pairs[pair].a.value].effect += *report.pairs[pair].effect;
        }
        if (const std::optional<Culprit>& clipping = findings.clipping) {
            sites_[report.pairs[*clipping->pair].a.value].clips.push_back(*clipping);
        }
        if (const std::optional<Culprit>& costliest = findings.costliestSite) {
            sites_[report.pairs[*costliest->pair].a.value].costs.push_back(*costliest);
        }
    }

    void applyTo(Findings& findings) const {
        DiffReport& report = findings.report;
        report.precisionRanking.clear();
        findings.costliestSite.reset();
        std::pair<std::size_t, double> most;
        for (const auto& [id, site] : sites_) {
            const std::optional<std::size_t> pair = pairOf(report, id);
            if (!pair || !report.pairs[*pair].local) {
                continue;
            }
            report.pairs[*pair].effect = site.effect / double(samples_);
            report.precisionRanking.push_back(*pair);
            if (const std::pair votes(site.costs.size(), site.effect); !site.costs.empty() && votes > most) {
                most = votes;
                findings.costliestSite = site.costs.front();
                findings.costliestSite->pair = pair;
            }
            if (2 * site.clips.size() > samples_) {
                report.pairs[*pair].status = PairStatus::Culprit;
                report.culprits.push_back(site.clips.front());
                report.culprits.back().pair = pair;
            }
        }
        std::ranges::stable_sort(report.precisionRanking, std::greater(), [&](std::size_t pair) {
            return std::pair(findings.costliestSite && findings.costliestSite->pair == pair,
                             *report.pairs[pair].effect);
        });
        if (!report.culprits.empty()) {
            report.precisionRanking.clear();
        }
    }

private:
    struct Site {
        double effect = 0;
        std::vector<Culprit> clips;
        std::vector<Culprit> costs;
    };

    std::map<ValueId, Site> sites_;
    std::size_t samples_ = 0;
};

}  // namespace

/// The outputs of every sample, as a few numbers each.
class Sampler::Survey {
public:
    explicit Survey(bool hasElementTolerance) : hasElementTolerance_(hasElementTolerance) {}

    void add(std::size_t index, const std::string& name, const Screen::Result& result) {
        SampleRecord record{index, name, result.failure.empty() ? 0 : INFINITY};
        for (const OutputEvidence& output : result.outputs) {
            if (output.name.empty()) {
                continue;
            }
            const OutputComparison figures = figuresOf(output);
            Output& all = outputs_[output.name];
            all.pool.add(output, hasElementTolerance_);
            if (all.errors.empty() || figures.relativeError > all.worstError) {
                all.worstError = figures.relativeError;
                all.worstSample = name;
            }
            all.errors.push_back(figures.relativeError);
            all.cosines.push_back(figures.cosine);
            if (figures.top1Agreement) {
                record.top1Agreement = std::min(*figures.top1Agreement, record.top1Agreement.value_or(1));
            }
            if (!output.isExplainedByTies) {
                record.relativeError = std::max(record.relativeError, figures.relativeError);
                record.cosine = std::min(record.cosine, figures.cosine);
            }
        }
        sampling.samples.push_back(std::move(record));
    }

    [[nodiscard]] bool isRuined() const {
        return std::ranges::any_of(outputs_, [&](const auto& output) {
            return policy::ruinOf(output.second.pool.decisive(), hasElementTolerance_).has_value();
        });
    }

    void applyTo(Findings& findings) {
        for (OutputEvidence& output : findings.evidence.outputs) {
            if (const auto all = outputs_.find(output.name); all != outputs_.end()) {
                output = all->second.pool.decisive();
            }
        }
        for (OutputComparison& output : findings.report.outputs) {
            if (const auto all = outputs_.find(output.a); all != outputs_.end()) {
                const std::string other = output.b;
                output = figuresOf(all->second.pool.pooled());
                output.b = other;
                sampling.spreads.push_back({output.a, quantilesOf(all->second.errors), quantilesOf(all->second.cosines),
                                            all->second.worstSample});
            }
        }
        sampling.shown = findings.report.sampling->shown;
        const bool restsOnOne = !findings.report.culprits.empty() && !findings.clipping;
        const std::string count = counted(std::ssize(sampling.samples), "sample");
        findings.scope = {restsOnOne ? text("seen on {}, of {}", sampling.shown, count)
                          : sampling.samples.empty() || sampling.samples[0].relativeError == 0
                              ? "over " + count
                              : text("over {}, of which the worst is {} with an error of {}", count,
                                     sampling.samples[0].name, errorText(sampling.samples[0].relativeError))};
        if (!sampling.skipped.empty()) {
            findings.scope.push_back(text("{} more could not be used", sampling.skipped.size()));
        }
        findings.report.sampling = std::move(sampling);
    }

    Sampling sampling;

private:
    struct Output {
        policy::Pool pool;
        std::vector<double> errors;
        std::vector<double> cosines;
        double worstError = 0;
        std::string worstSample;
    };

    bool hasElementTolerance_;
    std::map<std::string, Output> outputs_;
};

Feeds loadSample(const Job& job, SampleSet& set, std::size_t index, const Feeds& shared) {
    if (job.options.leftOutSamples.contains(set.name(index))) {
        fail(ErrorKind::InvalidInput, "it is left out");
    }
    try {
        return set.load(index, *job.a, shared);
    } catch (const Error& error) {
        try {
            return set.load(index, *job.b.model, shared);
        } catch (const Error&) {
            throw Error(error.kind() == ErrorKind::Cancelled ? error.kind() : ErrorKind::InvalidInput, error.message(),
                        error.place());
        }
    }
}

ExaminationPointer Sampler::examine(std::size_t index, const Brief& brief, const Examination* earlier, double share) {
    const std::string name = set_.name(index);
    const auto progress = [&](std::string_view, double) { job_.progress("Comparing on " + name, share); };
    auto examination =
        std::make_unique<Examination>(job_, Stimulus{load(index)}, Examination::Request{brief, progress, earlier});
    examination->findings.report.sampling = Sampling{.shown = name};
    return examination;
}

ExaminationPointer Sampler::examineOne(std::size_t index, const Examination& earlier) {
    ExaminationPointer examination = examine(index, job_.brief, &earlier, 0);
    examination->findings.scope = {text("on {} alone", set_.name(index))};
    return examination;
}

/// It shows how the two sides pair.
ExaminationPointer Sampler::examineFirst(std::vector<SkippedSample>& skipped) {
    Brief brief = job_.brief;
    brief.ranksSites = false;
    for (std::size_t index = 0; index < set_.size(); ++index) {
        try {
            ExaminationPointer first = examine(index, brief, nullptr, 0);
            if (first->a.stop.reason != StopReason::Error) {
                return first;
            }
            skipped.push_back({set_.name(index), first->a.stop.message});
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::InvalidInput) {
                throw;
            }
            skipped.push_back({set_.name(index), error.what()});
        }
    }
    failWithNoSample(skipped);
}

/// A fault is one on any sample. What rounding costs differs from one to the next, so several are asked.
void Sampler::blameOnSet(ExaminationPointer& shown, const Survey& survey) {
    const std::vector<SampleRecord>& samples = survey.sampling.samples;
    Brief brief = job_.brief;
    brief.isOfSet = true;
    brief.isOfRuinedSet = survey.isRuined();
    ExaminationPointer worst = examine(samples.front().index, brief, shown.get(), 0.8);
    if (worst->findings.report.culprits.empty() && !shown->findings.report.culprits.empty()) {
        return;
    }
    shown = std::move(worst);
    if (shown->findings.report.precisionRanking.empty()) {
        return;
    }
    Ballot ballot;
    ballot.add(shown->findings);
    const std::size_t count = std::min(samples.size(), policy::examinedSamples);
    for (std::size_t i = 1; i < count; ++i) {
        ExaminationPointer other = examine(samples[i * samples.size() / count].index, brief, shown.get(),
                                           0.8 + 0.2 * double(i) / double(count));
        if (!other->findings.report.culprits.empty()) {
            shown = std::move(other);
            return;
        }
        ballot.add(other->findings);
    }
    ballot.applyTo(shown->findings);
}

ExaminationPointer Sampler::examineSet() {
    Survey survey(job_.brief.tolerance.has_value());
    Sampling& sampling = survey.sampling;
    ExaminationPointer shown = examineFirst(sampling.skipped);
    const auto sortByError = [&] {
        std::ranges::stable_sort(sampling.samples, std::greater(), &SampleRecord::relativeError);
    };
    const std::size_t start = sampling.skipped.size();
    try {
        if (shown->canBeRepeated()) {
            shown->standBy();
            Screen screen(job_, *shown, false);
            for (std::size_t index = start; index < set_.size(); ++index) {
                job_.progress(text("Sample {} of {}", index + 1, set_.size()),
                              0.8 * double(index) / double(set_.size()));
                Screen::Result result;
                try {
                    result = screen.run(load(index));
                } catch (const Error& error) {
                    if (error.kind() != ErrorKind::InvalidInput) {
                        throw;
                    }
                    result.refusal = error.what();
                }
                if (result.refusal.empty()) {
                    survey.add(index, set_.name(index), result);
                } else {
                    sampling.skipped.push_back({set_.name(index), result.refusal});
                }
            }
        }
        sortByError();
        if (!sampling.samples.empty()) {
            blameOnSet(shown, survey);
        }
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::Cancelled) {
            throw;
        }
        sortByError();
        shown->findings.report.isInterrupted = true;
        shown->findings.evidence.obstacle = text("the comparison was interrupted after {} of {}",
                                                 sampling.samples.size(), counted(std::int64_t(set_.size()), "sample"));
    }
    if (sampling.samples.empty()) {
        survey.add(start, set_.name(start), {.outputs = shown->findings.evidence.outputs});
    }
    survey.applyTo(shown->findings);
    return shown;
}

}  // namespace graphstep::diff
