#include "executors/repair/repair.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/onnx/model_writer.h"
#include "core/graph/dialect.h"
#include "core/graph/roles.h"
#include "core/graph/unread.h"
#include "executors/batch_run.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/repair/account.h"
#include "executors/repair/thresholds.h"
#include "executors/repair/verification.h"

namespace graphstep {
namespace repair {
namespace {

using Why = WidenedRegion::Why;

bool canWriteRepair(const Model& a, const Model& b) {
    return onnxformat::canBeSaved(a) && onnxformat::canBeSaved(b);
}

/// A region that a diff holds against B, by the names of its nodes.
struct Blame {
    std::vector<std::string> a;
    std::vector<std::string> b;
    Search::Requirement requirement;
};

/// A node in a body is taken with the node that runs it.
std::vector<std::string> outermostNodes(const PairSide& side) {
    std::vector<std::string> names;
    std::ranges::for_each(side.nodes, [&](const Node* node) { names.push_back(node->name); });
    return side.frames.empty() ? names : std::vector{side.frames.front().node};
}

/// With what they read that is computed from shapes alone, such as positions. A diff does not ask an engine for that.
std::vector<std::string> withSizeArithmetic(const Graph& graph, std::vector<std::string> names) {
    const std::vector<Role> roles = rolesOf(graph);
    std::vector<bool> isRead(graph.values.size());
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        if (std::ranges::any_of(node->outputs, [&](ValueId id) { return id != noValue && isRead[id]; })) {
            names.push_back(node->name);
        }
        if (std::ranges::count(names, node->name) > 0) {
            for (const ValueId id : node->dependencies()) {
                isRead[id] = roles[id] == Role::Sizes;
            }
        }
    }
    return names;
}

/// Faults and overflows, and regions too noisy to be tested. What rounding costs is for the search to find.
std::vector<Blame> blamesIn(const DiffReport& report, bool wantsMatch) {
    std::vector<Blame> blames;
    for (const Culprit& culprit : report.culprits) {
        const TensorPair* pair = culprit.pair ? &report.pairs[*culprit.pair] : nullptr;
        if (culprit.cause != Cause::Precision || (pair != nullptr && pair->local && pair->local->nonFinite > 0)) {
            Blame& blame = blames.emplace_back(
                Blame{culprit.a,
                      culprit.b,
                      {culprit.cause == Cause::Precision ? Why::Overflow : Why::Fault, culprit.reason}});
            // The culprit may lie before the region in which it shows, as a baked size does, or in a body.
            if (pair != nullptr) {
                std::ranges::copy(outermostNodes(pair->a), std::back_inserter(blame.a));
                std::ranges::copy(outermostNodes(pair->b), std::back_inserter(blame.b));
            }
        }
    }
    for (const TensorPair& pair : report.pairs) {
        if (wantsMatch && report.verdict == Verdict::Inconclusive && pair.local &&
            pair.local->relative > diff::policy::untestedError) {
            blames.push_back({outermostNodes(pair.a), {}, {Why::Rounding, "its rounding is as large as its result"}});
        }
    }
    return blames;
}

/// Why taking regions from A cannot help, whichever they are.
std::string obstacleIn(const diff::Examination& first, const Seams& seams) {
    const std::vector<Culprit>& culprits = first.findings.report.culprits;
    if (const auto found = std::ranges::find(culprits, Cause::Interface, &Culprit::cause); found != culprits.end()) {
        return found->reason + ", and a repair keeps B's inputs and outputs";
    }
    if (first.findings.evidence.isRandom) {
        return "the model draws random numbers, so no two runs can be compared";
    }
    for (const ValueId id : seams.a.graph.outputs) {
        if (std::ranges::count(seams.all, id, &Seam::a) == 0) {
            return text("no output of B can be given A's '{}'", seams.a.graph.value(id).name());
        }
    }
    return {};
}

void requireRealInputs(const diff::Examination& first, const Seams& seams) {
    const DiffReport& report = first.findings.report;
    const std::vector<std::string>& madeUp = report.a.synthetic.empty() ? report.b.synthetic : report.a.synthetic;
    if (constexpr std::size_t mostListed = 4; !madeUp.empty() && std::ranges::any_of(seams.all, &Seam::isNarrow)) {
        fail(ErrorKind::InvalidInput,
             "B rounds to a narrow type, and made-up values cannot judge that. Give real ones for {}, with --samples "
             "or --inputs",
             firstFew(madeUp, mostListed));
    }
}

/// What a lenient copy leaves out would be missing from the measurements, and from the file.
void requireWhollyRead(const Model& model) {
    requireSupported(model);
    if (const std::vector<std::string> parts = ignoredParts(model.graph); !parts.empty()) {
        fail(ErrorKind::Unsupported, "{} runs only by ignoring {}, so no repair could be trusted", model.path,
             parts.front());
    }
}

void requireScores(const Seams& seams, const Bench& bench) {
    const std::size_t sample = bench.searched.front();
    for (std::size_t i = 0; i < seams.gauged.size(); ++i) {
        const Value& own = bench.sample(sample).reference[i];
        if (seams.gauged[i].gauge(own, own).choices) {
            return;
        }
    }
    fail(ErrorKind::InvalidInput,
         "no output holds rows of scores, so top-1 agreement means nothing; aim at a cosine or at dB");
}

/// Proposes choices until the held-out samples and the checks of the file accept one.
class Rounds {
public:
    Rounds(const diff::Job& job, const Feeds& feeds, const RepairOptions& options, const Seams& seams, Bench& bench)
        : job_(job),
          feeds_(feeds),
          options_(options),
          seams_(seams),
          bench_(bench),
          shares_(seams),
          search_(job, seams, bench, shares_, options.goal.mostWidened),
          report_{.target = options.goal.target} {}

    Repair run(const std::vector<Blame>& blames) {
        take(blames);
        const Choice none(seams_.all.size());
        job_.progress("Measuring B", 0.15);
        const std::string obstacle =
            findChoice(blames.empty() && search_.scoreOf(none).meetsTarget() && reported(none).meetsTarget());
        search_.fillCurve();
        giveAccount(seams_, bench_, shares_, search_, reported(none), reported(search_.choice()), report_);
        report_.outcome = !obstacle.empty()         ? RepairReport::Outcome::Missed
                          : report_.regions.empty() ? RepairReport::Outcome::Unneeded
                                                    : RepairReport::Outcome::Repaired;
        report_.summary = summaryOf(report_, shares_.areNarrow(), obstacle);
        if (report_.heldOutMisses > 0) {
            report_.notes.push_back(
                text("the held-out samples turned down {}, so their figures flatter this one a little",
                     counted(report_.heldOutMisses, "earlier choice")));
        }
        return {std::move(report_), obstacle.empty() ? draft_ : nullptr};
    }

private:
    /// On the held-out samples, if there are any.
    const Score& reported(const Choice& choice) {
        if (bench_.heldOut.empty()) {
            return search_.scoreOf(choice);
        }
        const auto known = reported_.find(choice);
        return known != reported_.end() ? known->second
                                        : reported_.emplace(choice, bench_.score(choice, bench_.heldOut)).first->second;
    }

    /// Whether that takes any region more.
    bool take(const std::vector<Blame>& blames) {
        bool hasGrown = false;
        for (const Blame& blame : blames) {
            const bool isNamedInA = !blame.a.empty();
            for (const std::string& node : isNamedInA ? blame.a : blame.b) {
                for (const std::size_t seam : seams_.holding((isNamedInA ? seams_.a : seams_.b).graph, node)) {
                    if (blame.requirement.why != Why::Rounding || seams_.all[seam].isNarrow) {
                        hasGrown |= search_.require(seam, blame.requirement);
                    }
                }
            }
        }
        return hasGrown;
    }

    /// Gives why there is none.
    std::string findChoice(bool isGoodAsItIs) {
        std::string objection;
        std::optional<Choice> refused;
        for (int round = 0; round < policy::mostRounds; ++round) {
            bool isFound = true;
            if (round > 0 || !isGoodAsItIs) {
                search_.requireOverflows();
                isFound = search_.run();
            }
            if (refused == search_.choice()) {
                break;
            }
            draft_.reset();
            report_.verification = {};
            if (!isFound) {
                return whyMissed(search_.scoreOf(search_.choice()));
            }
            refused = search_.choice();
            objection = judgeOnHeldOut();
            if (objection.empty() && canWriteRepair(seams_.a, seams_.b)) {
                objection = judgeFile();
            }
            if (objection.empty() || isFinal_) {
                break;
            }
        }
        return objection;
    }

    [[nodiscard]] std::string whyMissed(const Score& score) const {
        if (!score.failure().empty()) {
            return "it fails at " + score.failure();
        }
        const Gauged& gauged = seams_.gauged[score.firstMiss().value_or(0)];
        for (std::size_t i = 0; i < seams_.all.size(); ++i) {
            const Seam& seam = seams_.all[i];
            const auto overflows = [&](std::size_t sample) {
                const std::map<std::size_t, double>& found = bench_.sample(sample).overflows;
                return found.contains(i) && found.at(i) > largestFloat(seam.encodingB.type);
            };
            if ((i == gauged.seam || !seam.hasRegion()) && std::ranges::any_of(bench_.searched, overflows)) {
                return text("'{}' overflows {}, and a repair keeps the types of B's inputs and outputs",
                            seams_.b.graph.value(seam.b).name(), name(seam.encodingB.type));
            }
        }
        return search_.isLimited()
                   ? text("it would take more than {} of B's narrow weights, which is what --max-widened allows",
                          percentText(options_.goal.mostWidened))
                   : text("'{}' misses it even with all of A's nodes, between inputs and outputs of B's types",
                          gauged.first.name);
    }

    std::string judgeOnHeldOut() {
        job_.progress("Trying the held-out samples", 0.75);
        const Score& score = reported(search_.choice());
        if (score.meetsTarget()) {
            return {};
        }
        ++report_.heldOutMisses;
        if (score.worstStrain() > policy::outlyingStrain * search_.scoreOf(search_.choice()).strain()) {
            search_.learnFrom(score.worstSample());
        }
        search_.tighten();
        return "what meets it in the search misses it on the held-out samples";
    }

    std::string judgeFile() {
        job_.progress("Writing a draft", 0.8);
        isFinal_ = true;
        try {
            draft_ = std::make_shared<const Draft>(spliceToWrite(seams_, search_.choice()).graph, seams_.b);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::Unsupported) {
                throw;
            }
            return error.what();
        }
        if (std::string fault = checkFile(*draft_->model(), seams_, bench_, search_.choice()); !fault.empty()) {
            return fault;
        }
        job_.progress("Verifying on ONNX Runtime", 0.82);
        const EngineFinding finding = checkOnEngine(options_.verifier, *draft_->model(), seams_, bench_);
        if (finding.isFaultOfFile) {
            return finding.whyNotRun;
        }
        isFinal_ = false;
        const std::string objection = judgeByEngine(finding);
        return objection.empty() ? judgeByDiff() : objection;
    }

    /// An engine fuses and rounds in its own way, and its answer is the one that users get. So it must meet the target
    /// too.
    std::string judgeByEngine(const EngineFinding& finding) {
        RepairVerification& verification = report_.verification;
        if (!finding.searched) {
            verification.engineCheck = "not checked: " + finding.whyNotRun;
            return {};
        }
        const auto figure = [&](const Score& score) {
            return figureText(figuresOf(seams_, score), score.damage(), options_.goal.target);
        };
        const Score& shown = finding.heldOut ? *finding.heldOut : *finding.searched;
        verification.engineOutputs = figuresOf(seams_, shown);
        verification.engineCheck = text("{} runs it, with {}", finding.engine, figure(shown));
        if (shown.meetsTarget() && finding.searched->meetsTarget()) {
            return {};
        }
        const bool missesOnSearched = !finding.searched->meetsTarget();
        const Score& missing = missesOnSearched ? *finding.searched : shown;
        const Score& own = missesOnSearched ? search_.scoreOf(search_.choice()) : reported(search_.choice());
        report_.heldOutMisses += missesOnSearched ? 0 : 1;
        if (missing.strain() <= policy::outlyingStrain * own.strain() || !take(blamesOnEngine(missing.worstSample()))) {
            search_.tighten();
        }
        return text("the reference executor meets it, but {} misses it with {}", finding.engine, figure(missing));
    }

    /// The search is blind to what only the engine loses, and a diff of the engine's own tensors is not.
    std::vector<Blame> blamesOnEngine(std::size_t sample) {
        CompareOptions options = optionsForDraft("Finding what ONNX Runtime loses");
        options.samples.clear();
        options.engineB = options_.verifier;
        const std::shared_ptr<const DiffReport> diff =
            compareDraft(feedsOf(seams_.a, bench_.sample(sample).inputs.a), options);
        std::vector<Blame> blames = blamesIn(*diff, false);
        if (!diff->precisionRanking.empty()) {
            const TensorPair& costliest = diff->pairs[diff->precisionRanking.front()];
            blames.push_back({withSizeArithmetic(seams_.a.graph, outermostNodes(costliest.a)),
                              {},
                              {Why::Rounding, "ONNX Runtime loses most in this part"}});
        }
        return blames;
    }

    [[nodiscard]] CompareOptions optionsForDraft(std::string_view stage) const {
        CompareOptions options = job_.options;
        options.onProgress = [this, stage](std::string_view, double fraction) {
            job_.progress(stage, 0.85 + 0.12 * fraction);
        };
        for (const SkippedSample& sample : bench_.skipped) {
            options.leftOutSamples.insert(sample.name);
        }
        std::erase_if(options.map,
                      [&](const auto& pair) { return draft_->model()->graph.findValue(pair.second) == noValue; });
        return options;
    }

    std::shared_ptr<const DiffReport> compareDraft(const Feeds& feeds, const CompareOptions& options) {
        bench_.forgetWeights();
        const Comparison comparison(job_.a, {draft_->model()->path, draft_->model()}, feeds, options);
        throwIfCancelled();
        return comparison.report();
    }

    /// A target of the user's own may be one that the diff calls ruined. No target excuses a fault or a NaN.
    std::string judgeByDiff() {
        const std::shared_ptr<const DiffReport> diff =
            compareDraft(feeds_, optionsForDraft("Verifying with a full diff"));
        report_.verification.verdict = diff->verdict;
        report_.verification.summary = diff->summary;
        const bool wantsMatch = options_.goal.target.kind == RepairTarget::Kind::Match;
        const std::vector<Blame> blames = blamesIn(*diff, wantsMatch);
        const bool isFinite = std::ranges::all_of(
            diff->outputs, [](const OutputComparison& output) { return std::isfinite(output.relativeError); });
        if (diff->verdict == Verdict::Match || (!wantsMatch && blames.empty() && isFinite)) {
            return {};
        }
        if (!take(blames) && diff->verdict == Verdict::Diverge) {
            search_.tighten();
        }
        return text("the full diff of the result says \"{}\"", diff->summary);
    }

    const diff::Job& job_;
    const Feeds& feeds_;
    const RepairOptions& options_;
    const Seams& seams_;
    Bench& bench_;
    WeightShares shares_;
    Search search_;
    RepairReport report_;
    std::map<Choice, Score> reported_;
    std::shared_ptr<const Draft> draft_;
    bool isFinal_ = false;  ///< No other choice would overcome the last objection.
};

}  // namespace
}  // namespace repair

void requireWritableRepair(const Model& a, const Model& b, const std::string& destination) {
    if (!repair::canWriteRepair(a, b)) {
        fail(ErrorKind::InvalidInput,
             "a repair can be written only if both models are ONNX, and these are {} and {}. Leave out -o to get the "
             "list of nodes to keep wide",
             a.dialect->title, b.dialect->title);
    }
    repair::requireWritable(destination, b);
}

Repair repairModel(const ModelPointer& a, const ModelPointer& b, const Feeds& feeds, const RepairOptions& options) {
    using namespace repair;
    requireWhollyRead(*a);
    requireWhollyRead(*b);
    diff::requireMapFits(*a, b.get(), options.comparison.map);
    diff::Job job{a, {b->path, b}, options.comparison, {.map = options.comparison.map}};
    job.options.engineA = job.options.engineB = {};
    // A round that starts over does not move the bar back.
    job.options.onProgress = [&, done = 0.0](std::string_view stage, double fraction) mutable {
        if (options.comparison.onProgress) {
            options.comparison.onProgress(stage, done = std::max(done, fraction));
        }
    };

    Samples samples(job, feeds);
    diff::ExaminationPointer first = samples.examineFirst();
    const Seams seams = seamsOf(job, *first);
    requireRealInputs(*first, seams);
    if (const std::string obstacle = obstacleIn(*first, seams); !obstacle.empty()) {
        return {{.summary = "no repair is possible: " + obstacle, .target = options.goal.target}};
    }
    const std::vector<Blame> blames = blamesIn(first->findings.report, false);
    const bool isMadeUp = first->findings.evidence.hasMadeUpInputs;
    Bench bench(job, seams, *first, options.goal.target);
    first.reset();
    bench.load(samples);
    if (options.goal.target.kind == RepairTarget::Kind::Top1) {
        requireScores(seams, bench);
    }

    Repair result = Rounds(job, feeds, options, seams, bench).run(blames);
    RepairReport& report = result.report;
    if (isMadeUp) {
        report.notes.emplace_back(
            "the inputs were generated, and the repair covers only the faults that they and the diff's probes show");
    } else if (report.heldOut.empty()) {
        report.notes.emplace_back(
            "no inputs were held out, so the repair may fit these alone; give many with --samples");
    }
    if (const std::size_t used = bench.size(); used + bench.skipped.size() < samples.size()) {
        report.notes.push_back(text("{} of the {} samples were used, to bound time and memory{}", used, samples.size(),
                                    report.verification.verdict ? "; the full diff ran on all" : ""));
    }
    return result;
}

}  // namespace graphstep
