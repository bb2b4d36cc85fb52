#include "executors/diff/engine_check.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/diff/judge.h"
#include "executors/diff/policy/outputs.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/engines/bisection.h"
#include "executors/engines/engine_run.h"

namespace graphstep::diff {
namespace {

/// What the engine did not give has no summary, and so is never paired. Its value is the reference's, for reruns.
class EngineRecording : public Recording {
public:
    EngineRecording(EngineRun run, DType precision, Session& reference)
        : run_(std::move(run)),
          precision_(precision),
          graph_(reference.model().graph),
          reference_(recordingOf(reference)) {}

    Value value(const ValueInfo& info, const Frames& frames) override {
        if (!frames.empty()) {
            return {};
        }
        return run_.values.contains(idOf(info)) ? given(info) : reference_->value(info, frames);
    }

    std::shared_ptr<const ValueSummary> summary(const ValueInfo& info, const Frames& frames) override {
        if (!frames.empty() || info.producer == noNode) {
            return frames.empty() ? reference_->summary(info, frames) : nullptr;
        }
        const auto [entry, isNew] = summaries_.try_emplace(idOf(info));
        if (const Value value = isNew ? given(info) : Value(); !value.isAbsent()) {
            entry->second = std::make_shared<const ValueSummary>(summarize(value));
        }
        return entry->second;
    }

    std::int64_t step(const ValueInfo& info, const Frames& frames) override { return reference_->step(info, frames); }
    std::int64_t stepsTaken(const ValueInfo& info, const Frames& frames) override {
        return reference_->stepsTaken(info, frames);
    }
    [[nodiscard]] bool hasBodies() const override { return false; }

private:
    [[nodiscard]] ValueId idOf(const ValueInfo& info) const { return ValueId(&info - graph_.values.data()); }

    /// An engine that computes in 16 bits widens what it exposes. The diff judges a tensor by its type.
    [[nodiscard]] Value given(const ValueInfo& info) const {
        const Value value = run_.value(idOf(info));
        return value.isTensor() && value.tensor().dtype() == DType::F32 ? Value(convert(value.tensor(), precision_))
                                                                        : value;
    }

    EngineRun run_;
    DType precision_;
    const Graph& graph_;
    std::unique_ptr<Recording> reference_;
    std::map<ValueId, std::shared_ptr<const ValueSummary>> summaries_;
};

/// The floats between a dequantiser and a quantiser stay hidden. They exist only on paper: exposing them would replace
/// the integer kernels, which are what is to be tested, with float ones.
std::vector<ValueId> exposable(const Pass& pass) {
    const Graph& graph = *pass.graph;
    const auto quantizes = [&](NodeId id) {
        const Family family = familyOf(graph.nodes[id]);
        return (family == Family::Quantize && graph.nodes[id].outputs.size() == 1) || family == Family::FakeQuantize;
    };
    std::vector<ValueId> tensors;
    for (const Node& node : graph.nodes) {
        const bool dequantizes = familyOf(node) == Family::Dequantize;
        std::ranges::copy_if(node.outputs, std::back_inserter(tensors), [&](ValueId id) {
            return id != noValue && pass.roles[id] == Role::Data && !dequantizes &&
                   !std::ranges::all_of(graph.value(id).consumers, quantizes) &&
                   std::ranges::count(graph.outputs, id) == 0;
        });
    }
    return tensors;
}

/// Such a processor has no fast exact product of 8-bit integers.
bool hasAvx2WithoutVnni() {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && !__builtin_cpu_supports("avxvnni") &&
           !__builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

bool multipliesBytes(const std::vector<const Node*>& region) {
    bool multiplies = false;
    bool quantizes = false;
    for (const Node* node : region) {
        const OperatorTraits traits = traitsOf(*node);
        multiplies |=
            traits.family == Family::Conv || traits.family == Family::ConvTranspose || traits.family == Family::MatMul;
        quantizes |= traits.multipliesIntegers || traits.rounds != Rounding::None;
    }
    return multiplies && quantizes;
}

class Investigation {
public:
    Investigation(const Engine& engine, Session& reference, const Brief& brief,
                  const std::function<void(std::string_view)>& onStage)
        : engine_(engine),
          session_(reference),
          graph_(reference.model().graph),
          recording_(recordingOf(reference)),
          pass_(Pass::ofMain(*recording_, graph_)),
          tensors_(exposable(pass_)),
          brief_{.tolerance = brief.tolerance, .outputs = brief.outputs, .ranksSites = false},
          onStage_(onStage) {}

    EngineCheck conclude() {
        const EngineRun plain = run("Running {}", {});
        if (plain.ending == EngineRun::Ending::Hung || tensors_.empty()) {
            return plain.isFinished() ? judged(plain) : failed(plain);
        }
        const EngineRun exposed = run("Running {} with its tensors exposed", {tensors_});
        if (!exposed.isFinished()) {
            EngineCheck check = plain.isFinished() ? judged(plain) : failed(plain);
            if (plain.isFinished()) {
                check.findings.report.notes.push_back("only the outputs are compared: with its tensors exposed, " +
                                                      exposed.message);
            }
            return check;
        }
        const double change = outputDistance(graph_, exposed, plain);
        const Coarseness coarseness = wholePrecision().coarseness();
        const double drift = policy::driftLimit(coarseness);
        // In float32 a fusion changes next to nothing. In narrow types it skips roundings, as it may.
        const double limit = coarseness == Coarseness::Wide ? policy::floatSlack : drift;
        if (change <= limit) {
            return judged(exposed);
        }
        if (plain.isFinished() && distanceFromReference(plain) < distanceFromReference(exposed) / 2) {
            EngineCheck check = judged(exposed);
            check.findings.report.notes.push_back(text(
                "exposing its tensors changes the outputs of {} by {}; with none exposed they are within {} of the "
                "reference, so an optimisation steers around the fault",
                plain.engine, errorText(change), errorText(distanceFromReference(plain))));
            return check;
        }
        return blameOptimisation(plain, exposed, limit, change > drift);
    }

private:
    EngineRun run(std::format_string<const std::string_view&> stage, const Exposure& exposure) const {
        onStage_(text(stage, title(engine_.kind)));
        return runEngine(engine_, session_.model(), session_.inputs(), exposure);
    }

    [[nodiscard]] Precision wholePrecision() const {
        std::vector<NodeId> all(graph_.nodes.size());
        std::iota(all.begin(), all.end(), 0);
        // The engine has the same weights, so theirs is no rounding.
        Precision precision{.activations = precisionOf(pass_, all).activations};
        precision.absorb({.activations = engine_.precision});
        return precision;
    }

    [[nodiscard]] double distanceFromReference(const EngineRun& run) const {
        EngineRun reference;
        for (const ValueId id : graph_.outputs) {
            reference.values[id] = [this, id] { return pass_.value(id); };
        }
        return outputDistance(graph_, reference, run);
    }

    [[nodiscard]] EngineCheck judged(const EngineRun& run) const {
        onStage_("Comparing");
        EngineCheck check{std::make_unique<EngineRecording>(run, engine_.precision, session_)};
        check.findings.report.b.engine = run.engine;
        ValuePairs inputs;
        std::ranges::for_each(graph_.requiredInputs(), [&](ValueId id) { inputs.emplace_back(id, id); });
        compareRuns(pass_, Pass::ofMain(*check.recording, graph_, Origin::Engine), inputs, brief_, check.findings);
        for (TensorPair& pair : check.findings.report.pairs) {
            pair.b.nodes = pair.a.nodes;
        }
        for (Culprit& culprit : check.findings.report.culprits) {
            culprit.b = culprit.a;
            culprit.cause = Cause::Engine;
        }
        const std::vector<Culprit>& culprits = check.findings.report.culprits;
        if (!culprits.empty() && culprits[0].pair &&
            multipliesBytes(check.findings.report.pairs[*culprits[0].pair].a.nodes) && hasAvx2WithoutVnni()) {
            check.findings.report.notes.emplace_back(
                "this processor has AVX2 without VNNI, where 8-bit kernels add pairs of products in 16 bits and can "
                "saturate; "
                "weights of 7 bits (reduce_range) avoid that");
        }
        return check;
    }

    /// A refusal says nothing about the numbers. Any other failure is a fault, if the reference gets through.
    [[nodiscard]] EngineCheck failed(const EngineRun& run) const {
        EngineCheck check{.obstacle = run.message};
        check.findings.report.b.engine = run.engine;
        const auto isKnown = [this](ValueId id) { return !pass_.value(id).isAbsent(); };
        if (run.ending != EngineRun::Ending::Refused && std::ranges::all_of(graph_.outputs, isKnown)) {
            Culprit& culprit =
                check.findings.report.culprits.emplace_back(Culprit{.reason = run.message, .cause = Cause::Engine});
            for (const Node& node : graph_.nodes) {
                if (run.message.find("'" + node.name + "'") != std::string::npos) {
                    culprit.a = culprit.b = {node.name};
                }
            }
        }
        return check;
    }

    [[nodiscard]] std::vector<std::string> nodesAround(const HiddenRange& hidden) const {
        std::set<NodeId> nodes;
        for (const ValueId id : {tensors_[hidden.first], tensors_[hidden.last]}) {
            nodes.insert(graph_.value(id).producer);
            nodes.insert(graph_.value(id).consumers.begin(), graph_.value(id).consumers.end());
        }
        std::vector<std::string> names;
        std::ranges::for_each(nodes, [&](NodeId id) { names.push_back(graph_.nodes[id].name); });
        return names;
    }

    /// The run in which only the fused tensors are hidden still has the fault, and pins it between two pairs.
    EngineCheck blameOptimisation(const EngineRun& plain, const EngineRun& exposed, double limit, bool isBeyondDrift) {
        const auto goesWrong = [&](const std::vector<ValueId>& tensors) {
            return outputDistance(graph_, exposed, run("Bisecting the optimisations of {}", {tensors, false})) > limit;
        };
        const HiddenRange hidden = bisect(tensors_, goesWrong);
        const EngineRun narrowed = run("Running {} with the fault narrowed down", {hidden.othersOf(tensors_)});
        EngineCheck check = judged(narrowed.isFinished() ? narrowed : exposed);
        std::vector<Culprit>& culprits = check.findings.report.culprits;
        const ValueInfo& cure = graph_.value(tensors_[hidden.last]);
        const auto hidesCure = [&](const Culprit& culprit) {
            const std::vector<const Node*>& region = check.findings.report.pairs[*culprit.pair].a.nodes;
            return narrowed.isFinished() && std::ranges::count(region, &graph_.nodes[cure.producer]) > 0;
        };
        auto blamed = std::ranges::find_if(culprits, hidesCure);
        if (blamed == culprits.end()) {
            if (!isBeyondDrift) {
                return judged(exposed);
            }
            const std::string effect =
                plain.isFinished() ? text("the outputs move by {}", errorText(outputDistance(graph_, exposed, plain)))
                                   : plain.message;
            blamed = culprits.insert(culprits.begin(), {.reason = effect, .cause = Cause::Engine});
        }
        blamed->a = blamed->b = nodesAround(hidden);
        blamed->reason = text("a graph optimisation of {} is at fault, since exposing '{}' cures it; {}", plain.engine,
                              cure.name(), blamed->reason);
        if (hidden.last + 1 < tensors_.size() &&
            goesWrong({tensors_.begin(), tensors_.begin() + std::ptrdiff_t(hidden.last) + 1})) {
            check.findings.report.notes.push_back(text("optimisations after '{}' change the outputs too", cure.name()));
        }
        return check;
    }

    const Engine& engine_;
    Session& session_;
    const Graph& graph_;
    std::unique_ptr<Recording> recording_;
    Pass pass_;
    std::vector<ValueId> tensors_;
    Brief brief_;
    const std::function<void(std::string_view)>& onStage_;
};

}  // namespace

EngineCheck checkEngine(const Engine& engine, Session& reference, const Brief& brief,
                        const std::function<void(std::string_view stage)>& onStage) {
    return Investigation(engine, reference, brief, onStage).conclude();
}

Stop EngineSupply::advance() {
    const std::int64_t start = reference_.cursor();
    Stop stop = reference_.advance(Motion::Over);
    if (stop.reason != StopReason::Unsupported || !engine_.isReal()) {
        return stop;
    }
    const Graph& graph = reference_.model().graph;
    if (!run_) {
        Exposure all;
        for (const Node& node : graph.nodes) {
            std::ranges::copy_if(node.outputs, std::back_inserter(all.tensors),
                                 [&](ValueId id) { return id != noValue && !node.isConstant; });
        }
        run_ = runEngine(engine_, reference_.model(), reference_.inputs(), all);
    }
    reference_.seek(start);  // What is lacking may lie in a body, of which an engine shows only the results.
    const Node* node = reference_.snapshot()->current();
    Values outputs;
    for (const ValueId id : node->outputs) {
        if (outputs.emplace_back(run_->value(id)).isAbsent() && id != noValue) {
            return stop;
        }
    }
    supplied_.push_back(node);
    return reference_.supply(outputs);
}

void mergeEngineCheck(DiffReport& report, const EngineCheck& check, bool isSideA) {
    std::ranges::copy(check.findings.report.notes, std::back_inserter(report.notes));
    if (check.findings.report.culprits.empty()) {
        return;
    }
    const std::string_view side = isSideA ? "A" : "B";
    const auto pairSide = isSideA ? &TensorPair::a : &TensorPair::b;
    const auto nodes = isSideA ? &Culprit::a : &Culprit::b;
    for (const Culprit& found : check.findings.report.culprits) {
        const std::string reason = text("the engine of {}, not its file: {}", side, found.reason);
        const ValueId value = found.pair ? check.findings.report.pairs[*found.pair].a.value : noValue;
        const auto pair = std::ranges::find_if(report.pairs, [&](const TensorPair& each) {
            return (each.*pairSide).value == value && (each.*pairSide).frames.empty();
        });
        const auto same = std::ranges::find_if(report.culprits, [&](const Culprit& culprit) {
            return std::ranges::find_first_of(culprit.*nodes, found.a) != (culprit.*nodes).end();
        });
        const bool sidesAgree =
            !report.pairs.empty() &&
            std::ranges::count(report.pairs, PairStatus::Match, &TensorPair::status) == std::ssize(report.pairs);
        if (sidesAgree || (pair != report.pairs.end() && pair->status == PairStatus::Match)) {
            report.notes.push_back(text("the sides agree, but {} departs from the reference executor at {}: {}", side,
                                        join(found.a, ", "), found.reason));
        } else if (same != report.culprits.end()) {
            (*same).*nodes = found.a;
            same->reason = reason;
            same->cause = Cause::Engine;
        } else {
            Culprit& added = report.culprits.emplace_back(Culprit{.reason = reason, .cause = Cause::Engine});
            added.*nodes = found.a;
            if (pair != report.pairs.end() && pair->local) {
                pair->status = PairStatus::Culprit;
                added.pair = pair - report.pairs.begin();
            }
        }
    }
    std::ranges::stable_sort(report.culprits, {},
                             [&](const Culprit& culprit) { return culprit.pair.value_or(report.pairs.size()); });
}

}  // namespace graphstep::diff
