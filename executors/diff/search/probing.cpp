#include "executors/diff/search/probing.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/base/error.h"
#include "core/base/text.h"
#include "executors/diff/policy/outputs.h"
#include "executors/diff/policy/search.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/diff/search/probe_plan.h"

namespace graphstep::diff {
namespace {

using Kind = Change::Kind;
using Outcome = ProbeRecord::Outcome;

/// Enough for the plan and for the parts of the probes that A rejects.
constexpr std::size_t mostProbes = 64;
constexpr int mostShrinkingRuns = 48;

double errorOf(const std::vector<OutputEvidence>& outputs) {
    double worst = 0;
    for (const OutputEvidence& output : outputs) {
        if (!output.isExplainedByTies) {
            worst = std::max({worst, output.difference.relative, policy::damageOf(output)});
        }
    }
    return worst;
}

Coarseness coarsenessOf(const Evidence& evidence) {
    return evidence.outputs.empty() ? Coarseness::Wide
                                    : std::ranges::max(evidence.outputs, {}, &OutputEvidence::coarseness).coarseness;
}

class Prober {
public:
    Prober(const Job& job, ExaminationPointer first)
        : job_(job),
          first_(std::move(first)),
          space_(ProbeSpace::of(job, *first_)),
          screen_(job, *first_, true),
          coarseness_(coarsenessOf(first_->findings.evidence)),
          firstError_(errorOf(first_->findings.evidence.outputs)),
          limit_(policy::suspectError(firstError_, coarseness_)) {}

    ExaminationPointer finish() {
        try {
            if (first_->findings.report.culprits.empty()) {
                search();
            } else {
                sharpenFirst();
            }
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::Cancelled) {
                throw;
            }
            first_->findings.report.isInterrupted = true;
            first_->findings.evidence.untested.push_back(
                text("the search was interrupted after {}", counted(std::ssize(record_.probes), "probe")));
        }
        record_.call = screen_.hasState() ? callOf(cause_) : 0;
        if (!witness_) {
            describeSearch();
            first_->findings.report.probing = std::move(record_);
            return std::move(first_);
        }
        describeWitness();
        DiffReport& report = witness_->findings.report;
        report.probing = std::move(record_);
        report.sampling = std::move(first_->findings.report.sampling);
        report.isInterrupted = first_->findings.report.isInterrupted;
        return std::move(witness_);
    }

private:
    struct Trial {
        Probe probe;
        double error = 0;
        std::size_t record = 0;
    };

    [[nodiscard]] bool makesCalls() {
        const auto hides = [](const Model& model) { return std::ranges::any_of(carriedBy(model), &Carried::isHidden); };
        const bool hidesA = hides(*job_.a);
        const bool hidesB = hides(*job_.b.model);
        if ((hidesA && job_.options.engineA.isReal()) || (hidesB && job_.options.engineB.isReal())) {
            first_->findings.report.notes.emplace_back(
                "an engine cannot be given hidden state, so only the first call is compared");
            return false;
        }
        return hidesA || hidesB || std::ranges::any_of(carriedBy(*job_.a), [&](const Carried& one) {
                   return space_.free.contains(one.in);
               });
    }

    /// None if it does not count.
    [[nodiscard]] std::optional<double> errorOn(const Probe& probe) {
        first_->standBy();
        const std::optional<Stimulus> inputs = inputsOf(probe, space_, screen_);
        const Screen::Result result = inputs ? screen_.run(inputs->feeds) : Screen::Result();
        const auto isHidden = [](const OutputEvidence& output) {
            return output.isReferenceNaN || output.hasNoFiniteValue;
        };
        if (result.isEndless) {
            first_->findings.evidence.untested.push_back(
                text("at {}, B does not finish: {}", describe(probe, space_), result.failure));
        }
        if (!inputs || !result.refusal.empty() || result.isEndless || std::ranges::any_of(result.outputs, isHidden)) {
            return std::nullopt;
        }
        const bool isOutside =
            job_.brief.tolerance && std::ranges::any_of(result.outputs, [](const OutputEvidence& output) {
                return policy::ruinOf(output, true).has_value();
            });
        return !result.failure.empty() ? INFINITY : std::max(errorOf(result.outputs), isOutside ? 2 * limit_ : 0);
    }

    void screen(const std::vector<Probe>& probes) {
        for (std::deque<Probe> waiting(probes.begin(), probes.end());
             !waiting.empty() && record_.probes.size() < mostProbes; waiting.pop_front()) {
            const Probe& probe = waiting.front();
            const std::string words = describe(probe, space_);
            job_.progress("Probing " + words,
                          0.6 + 0.3 * double(record_.probes.size()) / double(record_.probes.size() + waiting.size()));
            const std::optional<double> error = errorOn(probe);
            if (!error) {
                std::ranges::copy(simplerThan(probe, space_), std::back_inserter(waiting));
            } else if (*error > limit_) {
                suspects_.push_back({probe, *error, record_.probes.size()});
            }
            record_.probes.push_back({words, !error ? Outcome::Invalid : Outcome::Match, error.value_or(0)});
        }
    }

    [[nodiscard]] ExaminationPointer examine(const Probe& probe) {
        Brief brief = job_.brief;
        brief.ranksSites = false;
        const std::string stage = "Comparing at " + describe(probe, space_);
        const auto progress = [&](std::string_view, double) { job_.progress(stage, 0.9); };
        const Stimulus inputs = *inputsOf(probe, space_, screen_);
        screen_.standBy();
        auto examination =
            std::make_unique<Examination>(job_, inputs, Examination::Request{brief, progress, first_.get()});
        examination->standBy();
        return examination;
    }

    [[nodiscard]] bool showsFault(const Examination& examination, const Probe& probe) const {
        const bool isUnusual = std::ranges::any_of(probe, [](const Change& change) {
            return change.kind == Kind::Scale || change.kind == Kind::ExtremeIntegers || change.kind == Kind::Sign;
        });
        const Findings& findings = examination.findings;
        return policy::probeShowsFault(
            findings.evidence,
            findings.report.culprits.empty() ? std::nullopt : std::optional(findings.report.culprits[0].cause),
            isUnusual);
    }

    void search() {
        const std::vector<Probe> probes = planProbes(space_, coarseness_, makesCalls());
        const auto hasBranches = [&] { return !(record_.untakenBranches = screen_.untakenBranches()).empty(); };
        screen(probes);
        if (hasBranches()) {
            static_cast<void>(errorOn({}));
        }
        for (const Probe& signs : planSigns(space_)) {
            if (hasBranches() && std::ranges::count(probes, signs) == 0) {
                screen({signs});
            }
        }
        static_cast<void>(hasBranches());
        // A fault of an earlier call comes first, since later ones inherit it.
        std::ranges::stable_sort(suspects_, {},
                                 [](const Trial& trial) { return std::pair(callOf(trial.probe), -trial.error); });
        int spare = policy::mostSuspects;
        for (const Trial& trial : suspects_) {
            const bool isRuinous = trial.error > policy::driftLimit(coarseness_);
            if (!isRuinous && spare-- <= 0) {
                first_->findings.report.notes.push_back(
                    text("at {}, only the outputs were compared, and they are off by {}",
                         record_.probes[trial.record].inputs, errorText(trial.error)));
                continue;
            }
            ExaminationPointer examination = examine(trial.probe);
            if (showsFault(*examination, trial.probe)) {
                record_.probes[trial.record].outcome = Outcome::Diverge;
                adopt(std::move(examination), trial);
                return;
            }
            if (const std::string& obstacle = examination->findings.evidence.obstacle; !obstacle.empty()) {
                first_->findings.evidence.untested.push_back(
                    text("at {}, {}", record_.probes[trial.record].inputs, obstacle));
            }
            record_.probes[trial.record].outcome = isRuinous ? Outcome::Rounding : Outcome::Match;
        }
    }

    /// The first inputs have shown a fault. They may not reach it, or be larger than it needs.
    void sharpenFirst() {
        if (const Probe rows = planRows(space_); !rows.empty()) {
            const std::optional<double> error = errorOn(rows);
            if (ExaminationPointer examination = error ? examine(rows) : nullptr;
                examination && showsFault(*examination, rows)) {
                record_.probes.push_back({describe(rows, space_), Outcome::Diverge, *error});
                examination->findings.report.culprits.front().reason = first_->findings.report.culprits.front().reason;
                witness_ = std::move(examination);
                cause_ = rows;
            }
        } else if (job_.options.shrinksFirstInputs && firstError_ > policy::floatSlack) {
            const Probe smaller = withLeastSizes({}, firstError_ * policy::keptError);
            if (ExaminationPointer examination = smaller.empty() ? nullptr : examine(smaller);
                examination && blamesTheSame(*examination, *first_)) {
                witness_ = std::move(examination);
                shrunk_ = smaller;
            }
        }
    }

    [[nodiscard]] static bool blamesTheSame(const Examination& one, const Examination& other) {
        const std::vector<Culprit>& first = one.findings.report.culprits;
        const std::vector<Culprit>& second = other.findings.report.culprits;
        return !first.empty() && !second.empty() && first[0].cause == second[0].cause &&
               (first[0].b == second[0].b || std::ranges::find_first_of(first[0].b, second[0].b) != first[0].b.end());
    }

    [[nodiscard]] bool stillFails(const Probe& probe, double least) {
        job_.progress("Shrinking the inputs", 0.95);
        return shrinkingRuns_++ < mostShrinkingRuns && errorOn(probe).value_or(0) > least;
    }

    [[nodiscard]] Probe withoutNeedless(Probe probe, double least) {
        for (std::size_t i = probe.size(); i-- > 0 && probe.size() > 1 && shrinkingRuns_ < mostShrinkingRuns;) {
            Probe less = probe;
            less.erase(less.begin() + std::ptrdiff_t(i));
            probe = stillFails(less, least) ? less : probe;
        }
        return probe;
    }

    [[nodiscard]] Probe withLeastSizes(Probe probe, double least) {
        for (std::size_t i = 0; i < space_.sizes.all().size() && shrinkingRuns_ < mostShrinkingRuns; ++i) {
            const auto isOwn = [&](const Change& change) { return change.kind == Kind::Size && change.size == i; };
            const auto own = std::ranges::find_if(probe, isOwn);
            const std::int64_t first = space_.sizes.all()[i].first;
            const std::int64_t now = own != probe.end() ? std::int64_t(own->value) : first;
            const auto failsAt = [&](std::int64_t extent) {
                Probe less = probe;
                const auto size = std::ranges::find_if(less, isOwn);
                (size != less.end() ? *size : less.emplace_back(Change{.size = i})).value = double(extent);
                const bool fails = extent != first && space_.sizes.allows(i, extent) && stillFails(less, least);
                probe = fails ? less : probe;
                return fails;
            };
            // Doubling finds a small extent quickly, and halving the gap then finds the least.
            std::int64_t high = 1;
            while (high < now && !failsAt(high)) {
                high *= 2;
            }
            std::int64_t low = high / 2;
            for (high = std::min(high, now); high - low > 1;) {
                const std::int64_t middle = (low + high) / 2;
                (failsAt(middle) ? high : low) = middle;
            }
        }
        return probe;
    }

    void adopt(ExaminationPointer examination, const Trial& trial) {
        witness_ = std::move(examination);
        cause_ = trial.probe;
        const double least = std::max(limit_, std::min(trial.error, 1.0) * policy::keptError);
        const Probe needed = withoutNeedless(trial.probe, least);
        for (const Probe& smaller : {withLeastSizes(needed, least), needed}) {
            if (smaller == trial.probe) {
                return;
            }
            // A probe may show two faults, and then the one that needs less is as good a witness.
            if (ExaminationPointer again = examine(smaller);
                smaller == needed ? showsFault(*again, smaller) : blamesTheSame(*again, *witness_)) {
                witness_ = std::move(again);
                cause_.assign(smaller.begin(), smaller.begin() + std::ssize(needed));
                shrunk_.assign(smaller.begin() + std::ssize(needed), smaller.end());
                return;
            }
        }
    }

    void describeWitness() {
        Findings& findings = witness_->findings;
        Probe whole = cause_;
        whole.insert(whole.end(), shrunk_.begin(), shrunk_.end());
        record_.witness = describe(whole, space_);
        if (cause_.empty()) {
            findings.scope.push_back("it diverges on generated inputs, down to " + record_.witness);
            return;
        }
        findings.scope.push_back(
            text("it diverges at {}, and matches at {}", describe(cause_, space_), describeFirst(cause_, space_)));
        if (const std::optional<Reason> lack = whatOneSideLacks(); lack && !findings.report.culprits.empty()) {
            std::string& reason = findings.report.culprits.front().reason;
            reason = wording(*lack, job_.brief.sides) + "; " + reason;
        }
    }

    /// An input or a state that the witness needs, and that only one side uses.
    [[nodiscard]] std::optional<Reason> whatOneSideLacks() const {
        for (const Change& change : cause_) {
            if (space_.unread.contains(change.input)) {
                return Reason{Reason::Kind::UnreadInput, job_.a->graph.value(change.input).name()};
            }
        }
        const std::vector<Carried> inA = carriedBy(*job_.a);
        const std::vector<Carried> inB = carriedBy(*job_.b.model);
        const std::string a(job_.brief.sides.model);
        const std::string b(job_.brief.sides.other);
        if (callOf(cause_) == 1 || inA.empty() == inB.empty() || !space_.wiring.state.empty()) {
            return std::nullopt;
        }
        const Carried& kept = inA.empty() ? inB.front() : inA.front();
        return kept.isHidden ? std::optional(Reason{Reason::Kind::UnsharedState, kept.name, inA.empty() ? b : a,
                                                    inA.empty() ? a : b})
                             : std::nullopt;
    }

    void describeSearch() {
        Findings& findings = first_->findings;
        if (!findings.report.culprits.empty()) {
            if (screen_.hasState()) {
                findings.scope.emplace_back("this is in call 1");
            }
            return;
        }
        const auto count = [&](Outcome outcome) {
            return std::ranges::count(record_.probes, outcome, &ProbeRecord::outcome);
        };
        if (const std::int64_t valid = count(Outcome::Match) + count(Outcome::Rounding); valid > 0) {
            findings.scope.push_back(text("{} found no fault", counted(valid, "probe")));
        }
        if (const auto rough = std::ranges::find(record_.probes, Outcome::Rounding, &ProbeRecord::outcome);
            rough != record_.probes.end()) {
            findings.report.notes.push_back(text(
                "at {}, the outputs are off by {} although no node is at fault; made-up inputs cannot judge precision",
                rough->inputs, errorText(rough->error)));
        }
        if (!record_.untakenBranches.empty()) {
            findings.scope.push_back("never run: " + firstFew(record_.untakenBranches, 2));
        }
    }

    const Job& job_;
    ExaminationPointer first_;
    ProbeSpace space_;
    Screen screen_;
    Coarseness coarseness_;
    double firstError_;
    double limit_;
    Probing record_;
    std::vector<Trial> suspects_;
    ExaminationPointer witness_;
    Probe cause_;   ///< The changes that the witness needs.
    Probe shrunk_;  ///< Its other sizes that are less than at first.
    int shrinkingRuns_ = 0;
};

}  // namespace

ExaminationPointer probe(const Job& job, ExaminationPointer first) {
    if (!first->canBeRepeated() || first->findings.report.isInterrupted ||
        first->findings.evidence.firstReadsGeneratedWeight) {
        return first;
    }
    return Prober(job, std::move(first)).finish();
}

}  // namespace graphstep::diff
