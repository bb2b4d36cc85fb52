#include "executors/diff/comparison.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/burn/audit.h"
#include "core/formats/identify.h"
#include "core/formats/read_model.h"
#include "core/graph/node_notes.h"
#include "core/graph/unread.h"
#include "executors/diff/conclusion.h"
#include "executors/diff/engine_check.h"
#include "executors/diff/explain/diagnosis.h"
#include "executors/diff/explain/node_changes.h"
#include "executors/diff/judge.h"
#include "executors/diff/sides/dump_recording.h"
#include "executors/diff/sides/shared_inputs.h"
#include "executors/diff/summary_check.h"

namespace graphstep {

using namespace diff;

namespace {

bool isSameFile(const Model& a, const Model& b) {
    const auto isSame = [](const std::string& first, const std::string& second) {
        std::error_code gone;
        return std::filesystem::equivalent(first, second, gone);
    };
    return isSame(a.path, b.path) && std::ranges::equal(a.companionFiles, b.companionFiles, isSame);
}

std::vector<ValueId> outputsNamed(const Model& model, const std::vector<std::string>& names) {
    std::vector<ValueId> ids;
    for (const std::string& name : names) {
        const ValueId id = model.graph.findValue(name);
        if (id == noValue || std::ranges::count(model.graph.outputs, id) == 0) {
            std::vector<std::string> known;
            for (const ValueId output : model.graph.outputs) {
                known.push_back(output != noValue ? model.graph.value(output).name() : "");
            }
            fail(ErrorKind::InvalidInput, "{} has no output '{}'{}", model.path, name, suggestion(name, known));
        }
        ids.push_back(id);
    }
    return ids;
}

/// A node that fails because its weights cannot be read says nothing about the model.
void requireReadable(const Model& model, const Stop& stop) {
    const NodeLocation at = stop.reason == StopReason::Error ? findNode(model, stop.node) : NodeLocation();
    std::vector<ValueId> ids = at.node != nullptr ? at.node->dependencies() : std::vector<ValueId>();
    ids.push_back(at.node != nullptr ? at.node->output(0) : noValue);
    for (const ValueId id : ids) {
        const Weight* weight = id != noValue ? at.graph->value(id).weight.get() : nullptr;
        try {
            if (weight != nullptr && weight->availability() != Weight::Availability::Elided) {
                static_cast<void>(weight->load());
            }
        } catch (const Error& error) {
            throw error.within(stop.node);
        }
    }
}

/// One side that is a model.
struct Run {
    std::unique_ptr<Session> session;
    std::unique_ptr<Recording> recording;
    Stop stop;
    std::vector<const Node*> fromEngine;  ///< Nodes that only the side's engine can run.

    [[nodiscard]] Pass pass() const { return Pass::ofMain(*recording, session->model().graph); }
    [[nodiscard]] bool isFinished() const { return stop.reason == StopReason::Finished; }
};

}  // namespace

struct Comparison::State {
    CompareOptions options;
    Brief brief;
    Findings findings;
    Run a;
    Run b;
    std::shared_ptr<const DiffReport> result;

    [[nodiscard]] DiffReport& report() { return findings.report; }

    void progress(std::string_view stage, double fraction) const {
        throwIfCancelled();
        if (options.onProgress) {
            options.onProgress(stage, fraction);
        }
    }

    /// Runs as far as it can. `share` is how much of the whole comparison is done when it starts.
    Run run(const ModelPointer& model, const Engine& engine, const Feeds& feeds, std::string_view side,
            double share) const {
        Run result{.stop = {StopReason::Step}};
        try {
            result.session =
                std::make_unique<Session>(model, feeds, SessionOptions{.memoryBudget = options.memoryBudget / 2});
            const std::string stage = text("Running {}", side);
            EngineSupply supply(engine, *result.session);
            // Node by node of the main graph, so that the caller's CancellationScope stays in force.
            for (std::size_t done = 0; result.stop.reason == StopReason::Step; ++done) {
                progress(stage, share + double(done) / double(model->graph.nodes.size() + 1) / 4);
                result.stop = supply.advance();
            }
            result.fromEngine = supply.supplied();
            throwIfCancelled();
            requireReadable(*model, result.stop);
        } catch (const Error& error) {
            throw error.within(side);
        }
        result.recording = recordingOf(*result.session);
        return result;
    }

    void noteStop(const Run& side, std::string_view name) {
        if (!side.isFinished() && findings.evidence.obstacle.empty()) {
            findings.evidence.obstacle = text("{} stops at {}", name, side.stop.message);
        }
    }

    void runA(const Feeds& feeds, const Engine& engine) {
        a = run(report().a.model, engine, feeds, brief.sides.model, 0);
        noteStop(a, brief.sides.model);
        report().a.synthetic = a.session->inputs().synthetic;
        findings.evidence.hasMadeUpInputs = !report().a.synthetic.empty();
        std::ranges::copy(a.session->inputs().notes, std::back_inserter(report().notes));
    }

    /// Runs B with each way to pair the inputs, and keeps the one on which it is likest A.
    ValuePairs runB(const InputPairings& pairings, const Feeds& feeds) {
        const ModelPointer& model = report().b.model;
        const ValuePairs* chosen = nullptr;
        double least = 0;
        for (const ValuePairs& inputs : pairings.options) {
            Run tried;
            try {
                tried = run(model, options.engineB, feedsForB(*a.session, *model, inputs, brief.map, feeds), "B", 0.25);
            } catch (const Error& error) {
                const bool isLastHope = chosen == nullptr && &inputs == &pairings.options.back();
                if (error.kind() != ErrorKind::InvalidInput || isLastHope) {
                    throw;
                }
                continue;
            }
            const double strange = pairings.options.size() > 1 ? strangeness(a.pass(), tried.pass()) : 0;
            if (chosen == nullptr || strange < least - 1) {
                chosen = &inputs;
                least = strange;
                b = std::move(tried);
            }
        }
        noteStop(b, "B");
        report().b.synthetic = b.session->inputs().synthetic;
        describeInputs(pairings, *chosen);
        return *chosen;
    }

    void describeInputs(const InputPairings& pairings, const ValuePairs& inputs) {
        const Pass first = a.pass();
        const Pass second = b.pass();
        constexpr std::size_t mostListed = 4;
        std::vector<std::string> renamed;
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const auto [idA, idB] = inputs[i];
            if (i >= pairings.named && renamed.size() < mostListed) {
                renamed.push_back(text("'{}' with '{}'", first.label(idA), second.label(idB)));
            }
            const Value own = first.value(idA);
            const Value other = second.value(idB);
            if (own.isTensor() && other.isTensor() && own.tensor().shape() != other.tensor().shape()) {
                findings.adjustments.push_back(text("the input '{}' is {} in A, and is fed to B as {}",
                                                    first.label(idA), describe(own.tensor().shape()),
                                                    describe(other.tensor().shape())));
            }
        }
        const bool isReordered = inputs != pairings.options.front();
        if (!renamed.empty()) {
            (isReordered ? findings.adjustments : report().notes)
                .push_back(text("the inputs have other names{} in B, and are paired by {}: {}{}",
                                isReordered ? " and places" : "",
                                pairings.options.size() > 1 ? "trying" : "their types", join(renamed, ", "),
                                inputs.size() - pairings.named > mostListed ? " and so on" : ""));
        }
        if (pairings.isCutShort) {
            report().notes.emplace_back(
                "the inputs can be paired in more ways than were tried; name the pairs with --map");
        }
    }

    /// Puts the engine's tensors in the place of the reference's.
    EngineCheck useEngine(const Engine& engine, Session& reference, std::unique_ptr<Recording>& recording,
                          ComparedSide& side) {
        const Brief own{.tolerance = brief.tolerance,
                        .outputs = &reference == a.session.get() ? brief.outputs : std::vector<ValueId>()};
        EngineCheck check =
            checkEngine(engine, reference, own, [this](std::string_view stage) { progress(stage, 0.5); });
        recording = std::move(check.recording);
        side.engine = check.findings.report.b.engine;
        findings.evidence.obstacle = recording ? findings.evidence.obstacle : check.obstacle;
        return check;
    }

    void compareWithEngine(const Feeds& feeds) {
        runA(feeds, options.engineB);
        report().b.synthetic = report().a.synthetic;
        EngineCheck check = useEngine(options.engineB, *a.session, b.recording, report().b);
        Findings& found = check.findings;
        found.report.a = report().a;
        found.report.b = report().b;
        found.report.notes.insert(found.report.notes.begin(), report().notes.begin(), report().notes.end());
        found.evidence.obstacle = findings.evidence.obstacle;
        findings = std::move(found);
        if (!a.fromEngine.empty()) {
            const Node& first = *a.fromEngine.front();
            findings.evidence.untested.insert(
                findings.evidence.untested.begin(),
                text("only the engine can run {} ({}){}, so nothing is tested there", first.name,
                     describeOperator(first),
                     a.fromEngine.size() > 1 ? text(" and {} more", a.fromEngine.size() - 1) : ""));
        }
    }

    void compareModels(const Feeds& feeds) {
        const Model& first = *report().a.model;
        const Model& second = *report().b.model;
        if (!canRun(first, "A") || !canRun(second, "B")) {
            return;
        }
        if (&first == &second && !options.engineA.isReal() && options.engineB.isReal()) {
            compareWithEngine(feeds);
            return;
        }
        const InputPairings pairings = pairInputs(first, second, brief.map);
        runA(feedsForA(first, second, pairings.options.front(), feeds), options.engineA);
        const ValuePairs inputs = runB(pairings, feeds);
        const EngineCheck checkA =
            options.engineA.isReal() ? useEngine(options.engineA, *a.session, a.recording, report().a) : EngineCheck();
        const EngineCheck checkB =
            options.engineB.isReal() ? useEngine(options.engineB, *b.session, b.recording, report().b) : EngineCheck();
        if (a.recording && b.recording) {
            progress("Comparing", 0.5);
            compareRuns(a.pass(), b.pass(), inputs, brief, findings);
        }
        if (b.stop.reason == StopReason::Error && a.isFinished() && !options.engineB.isReal()) {
            blameFailure(second);
        }
        mergeEngineCheck(report(), checkA, true);
        mergeEngineCheck(report(), checkB, false);
        citeDiagnostics(first, second);
    }

    bool canRun(const Model& model, std::string_view side) {
        if (!model.missingWeightsFile.empty() && !model.cannotRun.empty()) {
            throw Error(ErrorKind::Io, model.cannotRun, std::string(side));
        }
        if (!model.cannotRun.empty()) {
            findings.evidence.obstacle = text("{} cannot run: {}", side, model.cannotRun);
        }
        return model.cannotRun.empty();
    }

    void blameFailure(const Model& model) {
        std::string reason = wording({.kind = Reason::Kind::Fails, .detail = b.stop.message}, brief.sides);
        if (const NodeLocation at = findNode(model, b.stop.node); at.graph == &model.graph) {
            const std::optional<Reason> baked = constantShapeOf(b.pass(), *at.node);
            reason = baked ? wording(*baked, brief.sides) + ", and " + reason : reason;
        }
        report().culprits.push_back({.b = {b.stop.node}, .reason = reason});
        findings.evidence.obstacle.clear();
    }

    /// What B's reader holds against a node that is blamed says more than its numbers do.
    void citeDiagnostics(const Model& first, const Model& second) {
        for (const Diagnostic& diagnostic : second.diagnostics) {
            if (diagnostic.severity != Severity::Error ||
                std::ranges::count(first.diagnostics, diagnostic.message, &Diagnostic::message) > 0) {
                continue;
            }
            const auto blamed = std::ranges::find_if(report().culprits, [&](const Culprit& culprit) {
                return std::ranges::count(culprit.b, diagnostic.node) > 0;
            });
            if (blamed != report().culprits.end()) {
                blamed->reason = diagnostic.message;
            } else {
                report().notes.push_back(text("B has an error{}: {}",
                                              diagnostic.node.empty() ? "" : " at " + diagnostic.node,
                                              diagnostic.message));
            }
        }
    }

    /// Feeds the model from the dump where the user has not, and gives the inputs that the dump holds.
    ValuePairs takeInputs(DumpRecording& dump, Feeds& feeds) {
        const Graph& graph = report().a.model->graph;
        ValuePairs inputs;
        for (const ValueId id : graph.requiredInputs()) {
            const ValueInfo& input = graph.value(id);
            const bool isFed =
                std::ranges::any_of(input.names, [&](const std::string& name) { return feeds.values.contains(name); });
            if (const Value dumped = dump.value(input, {}); !dumped.isAbsent()) {
                inputs.emplace_back(id, id);
                if (!isFed) {
                    feeds.values[input.name()] = dumped;
                }
            } else if (!isFed && dump.hasTensors()) {
                fail(ErrorKind::InvalidInput,
                     "{} does not hold the input '{}'. Feed the values that it was made with; generated ones would "
                     "differ",
                     report().b.path, input.name());
            }
        }
        return inputs;
    }

    /// A lenient run may have computed something other than its file means, so agreeing with it proves nothing.
    void noteIgnored(const std::vector<std::string>& parts, std::string_view side) {
        for (const std::string& part : parts) {
            findings.evidence.untested.push_back(text("{} ran leniently, ignoring {}", side, part));
        }
    }

    void compareWithDump(Feeds feeds) {
        const Model& model = *report().a.model;
        auto recording =
            std::make_unique<DumpRecording>(readDump(report().b.path, typesIn(model.graph)), model, brief.map);
        DumpRecording& dump = *recording;
        b.recording = std::move(recording);
        report().b.format = dump.dump().isTrace ? "trace" : "dump";
        noteIgnored({dump.dump().ignored.begin(), dump.dump().ignored.end()}, brief.sides.other);
        if (!canRun(model, brief.sides.model)) {
            return;
        }
        const ValuePairs inputs = takeInputs(dump, feeds);
        runA(feeds, options.engineA);
        dump.placeRest(a.pass());
        const EngineCheck check =
            options.engineA.isReal() ? useEngine(options.engineA, *a.session, a.recording, report().a) : EngineCheck();
        const Pass other = Pass::ofMain(dump, model.graph, Origin::Dump);
        progress("Comparing", 0.5);
        if (a.recording && dump.hasTensors()) {
            compareRuns(a.pass(), other, inputs, brief, findings);
            findings.evidence.lacksOutputs |= dump.dump().isTrace && report().outputs.empty();
        } else if (a.recording && dump.dump().isTrace) {
            judgeBySummaries(a.pass(), other, findings);
        }
        mergeEngineCheck(report(), check, true);

        std::set<std::string> unused;
        std::ranges::for_each(dump.dump().entries, [&](const auto& entry) { unused.insert(entry.first); });
        Coverage& coverage = report().b.coverage;
        coverage.tensors = std::ssize(unused);
        for (const TensorPair& pair : report().pairs) {
            if (pair.matchedBy == MatchedBy::Input && pair.status != PairStatus::Match) {
                fail(ErrorKind::InvalidInput,
                     "{} was made with another value of the input '{}' than the one that is fed", report().b.path,
                     pair.a.tensor);
            }
            coverage.pairedTensors += std::int64_t(unused.erase(pair.b.tensor));
        }
        coverage.unchecked.assign(unused.begin(), unused.end());
    }
};

Counterpart openCounterpart(const Model& a, const std::string& path, const std::string& weightsPath) {
    ModelPointer model = identify(path).isDump() ? nullptr : readModel(path, {weightsPath});
    // Of several entry points, that of the same name is A's counterpart.
    if (const std::string entry(notes::find(a.metadata, notes::signature));
        model && notes::find(model->metadata, notes::signature) != entry &&
        std::ranges::count(notes::signaturesOf(*model), entry) > 0) {
        model = readModel(path, {weightsPath, entry});
    }
    return {path, model && model->isTable() ? burnformat::bindTable(*model, a) : model};
}

Comparison::Comparison(const ModelPointer& a, const Counterpart& b, const Feeds& feeds, const CompareOptions& options)
    : state_(std::make_unique<State>(State{options})) {
    State& state = *state_;
    state.brief = {.tolerance = options.tolerance,
                   .outputs = outputsNamed(*a, options.outputs),
                   .sides = options.isReversed ? Sides{"B", "A"} : Sides{}};
    for (const auto& [first, second] : options.map) {
        state.brief.map.emplace(options.isReversed ? second : first, options.isReversed ? first : second);
    }
    DiffReport& report = state.report();
    report.a = {a->path, a->format, a};
    report.b = {b.path, b.model ? b.model->format : "", b.model};
    requireMapFits(*a, b.model.get(), state.brief.map);
    if (!b.model && options.engineB.isReal()) {
        fail(ErrorKind::InvalidInput, "{} holds tensors, not a model, so no engine can run it", b.path);
    }
    if (b.model && options.engineB.isReal() && isSameFile(*a, *b.model)) {
        report.b.model = a;
    }
    if (options.engineA.precision != DType::F32 ||
        (options.engineB.precision != DType::F32 && (report.b.model != a || options.engineA.isReal()))) {
        fail(ErrorKind::InvalidInput,
             "a narrow precision is judged against the reference executor's run of the same file: give that file as A "
             "and B, with --engine-b alone");
    }
    state.noteIgnored(ignoredParts(a->graph), state.brief.sides.model);
    if (b.model) {
        state.noteIgnored(ignoredParts(b.model->graph), state.brief.sides.other);
        state.compareModels(feeds);
        if (report.b.model != a) {
            report.changes = nodeChanges(*a, *b.model, report.pairs);
        }
    } else {
        state.compareWithDump(feeds);
    }
    state.findings.evidence.hasElementTolerance = options.tolerance.has_value();
    conclude(state.findings, options.isReversed);
    state.result = std::make_shared<const DiffReport>(std::move(report));
    state.options.onProgress = nullptr;
}

Comparison::~Comparison() = default;

std::shared_ptr<const DiffReport> Comparison::report() const {
    return state_->result;
}

Comparison::Tensors Comparison::tensors(std::size_t index) {
    const TensorPair& pair = state_->result->pairs.at(index);
    const auto [first, second] = state_->options.isReversed ? std::pair(&pair.b, &pair.a) : std::pair(&pair.a, &pair.b);
    const Value b = state_->b.recording->value(second->graph->value(second->value), second->frames);
    const std::vector<LineUp>& lineUps = state_->findings.lineUps;
    return {state_->a.recording->value(first->graph->value(first->value), first->frames),
            index < lineUps.size() ? lineUps[index](b) : b};
}

Session* Comparison::sessionA() {
    return state_->options.engineA.isReal() ? nullptr : state_->a.session.get();
}

Session* Comparison::sessionB() {
    return state_->options.engineB.isReal() ? nullptr : state_->b.session.get();
}

}  // namespace graphstep
