#include "executors/diff/examination.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/unread.h"
#include "executors/diff/dumped_outputs.h"
#include "executors/diff/explain/diagnosis.h"
#include "executors/diff/judge.h"
#include "executors/diff/sides/dump_recording.h"
#include "executors/diff/summary_check.h"

namespace graphstep::diff {
namespace {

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

}  // namespace

void Job::progress(std::string_view stage, double fraction) const {
    throwIfCancelled();
    if (options.onProgress) {
        options.onProgress(stage, fraction);
    }
}

Examination::Examination(const Job& job, const Stimulus& given, Request request)
    : job_(job),
      brief_(std::move(request.brief)),
      progress_(std::move(request.progress)),
      stimulus_(given),
      chosenShapes_(given.feeds.shapes) {
    if (request.earlier != nullptr) {
        request.earlier->standBy();
    }
    report().a = {job.a->path, job.a->format, job.a};
    report().b = {job.b.path, job.b.model ? job.b.model->format : "", job.b.model};
    findings.evidence.hasElementTolerance = brief_.tolerance.has_value();
    noteIgnored(ignoredParts(job.a->graph), brief_.sides.model);
    if (job.b.model) {
        noteIgnored(ignoredParts(job.b.model->graph), brief_.sides.other);
        compareModels(given, request.earlier);
    } else {
        compareWithDump(given.feeds);
    }
    madeUp_.insert(stimulus_.madeUp.begin(), stimulus_.madeUp.end());
    progress_ = nullptr;
}

bool Examination::canBeRepeated() const {
    return job_.b.model && a.session && a.isFinished() && a.fromEngine.empty() && b.fromEngine.empty() &&
           findings.evidence.obstacle.empty() && !findings.evidence.isRandom;
}

void Examination::standBy() const {
    for (const Run* side : {&a, &b}) {
        if (side->session) {
            side->session->shrinkCacheTo(brief_.memory.idleSide());
        }
    }
}

bool Examination::isFed(const ValueInfo& input) const {
    return !madeUp_.contains(input.name()) && std::ranges::any_of(input.names, [&](const std::string& name) {
        return stimulus_.feeds.values.contains(name);
    });
}

Feeds Examination::inputs() const {
    Feeds feeds = stimulus_.feeds;
    feeds.shapes = chosenShapes_;
    if (a.session) {
        for (const auto& [info, value] : a.session->inputs().values) {
            std::ranges::for_each(info->names, [&](const std::string& name) { feeds.values.erase(name); });
            feeds.values[info->name()] = value;
        }
    }
    return feeds;
}

/// Runs as far as it can. `share` is how much of the whole comparison is done when it starts.
Examination::Run Examination::run(const ModelPointer& model, const Engine& engine, const Feeds& feeds,
                                  std::string_view side, double share) const {
    Run result{.stop = {StopReason::Step}};
    try {
        result.session = std::make_unique<Session>(
            model, feeds,
            SessionOptions{.memoryBudget = brief_.memory.side(), .foldsLongLoops = true, .summarizesWeights = false});
        const std::string stage = text("Running {}", side);
        EngineSupply supply(engine, *result.session);
        // Node by node of the main graph, so that the caller's CancellationScope stays in force.
        for (std::size_t done = 0; result.stop.reason == StopReason::Step; ++done) {
            progress_(stage, share + double(done) / double(model->graph.nodes.size() + 1) / 4);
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

void Examination::noteStop(const Run& side, std::string_view name) {
    if (!side.isFinished() && findings.evidence.obstacle.empty()) {
        findings.evidence.obstacle = text("{} stops at {}", name, side.stop.message);
    }
}

void Examination::runA(const Feeds& feeds, const Engine& engine) {
    a = run(report().a.model, engine, feeds, brief_.sides.model, 0);
    noteStop(a, brief_.sides.model);
    report().a.synthetic = stimulus_.madeUp;
    std::ranges::copy(a.session->inputs().synthetic, std::back_inserter(report().a.synthetic));
    findings.evidence.hasMadeUpInputs = !report().a.synthetic.empty();
    std::ranges::copy(a.session->inputs().notes, std::back_inserter(report().notes));
}

Examination::Run Examination::runB(const Feeds& feeds) const {
    const Pass first = a.pass();
    const std::vector<Loan> loans = loansOf(*job_.a, *job_.b.model, wiring_, brief_.map);
    const auto lend = [&](ValueId id) { return first.value(id); };
    return run(job_.b.model, job_.options.engineB, feedsForB(*job_.b.model, loans, lend, feeds), "B", 0.25);
}

/// Runs B with each way to pair the inputs, and keeps the one on which it is likest A.
void Examination::findWiring(const Feeds& feeds) {
    const ValuePairs* chosen = nullptr;
    double least = 0;
    for (const ValuePairs& inputs : pairings_.options) {
        if (b.session) {
            b.session->shrinkCacheTo(brief_.memory.idleSide());
        }
        Run tried;
        try {
            wiring_.inputs = inputs;
            tried = runB(feeds);
        } catch (const Error& error) {
            const bool isLastHope = chosen == nullptr && &inputs == &pairings_.options.back();
            if (error.kind() != ErrorKind::InvalidInput || isLastHope) {
                throw;
            }
            continue;
        }
        const double strange = pairings_.options.size() > 1 ? strangeness(a.pass(), tried.pass()) : 0;
        if (chosen == nullptr || strange < least - 1) {
            chosen = &inputs;
            least = strange;
            b = std::move(tried);
        }
    }
    wiring_.inputs = *chosen;
    if (a.isFinished() && b.isFinished() && settleGuesses(wiring_.state, a.pass(), b.pass())) {
        b = {};
        b = runB(feeds);
    }
}

void Examination::describeInputs() {
    const InputPairings& pairings = pairings_;
    const ValuePairs& inputs = wiring_.inputs;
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
            findings.adjustments.push_back(text("the input '{}' is {} in A, and is fed to B as {}", first.label(idA),
                                                describe(own.tensor().shape()), describe(other.tensor().shape())));
        }
        if (own.isTensor() && other.isTensor()) {
            if (const std::string how =
                    describeFeeding(second.graph->value(idB), first.graph->value(idA), own.tensor());
                !how.empty()) {
                findings.adjustments.push_back(text("the input '{}' is {}", first.label(idA), how));
            }
        }
    }
    const bool isReordered = inputs != pairings.options.front();
    if (!renamed.empty()) {
        (isReordered ? findings.adjustments : report().notes)
            .push_back(text("the inputs have other names{} in B, and are paired by {}: {}{}",
                            isReordered ? " and places" : "", pairings.options.size() > 1 ? "trying" : "their types",
                            join(renamed, ", "), inputs.size() - pairings.named > mostListed ? " and so on" : ""));
    }
    if (!wiring_.state.empty()) {
        const StatePair& one = wiring_.state.front();
        report().notes.push_back(text("state is paired{}: '{}' with '{}'{}", one.isGuessed ? " by its values" : "",
                                      one.a.name, one.b.name,
                                      wiring_.state.size() > 1 ? text(" and {} more", wiring_.state.size() - 1) : ""));
    }
    if (pairings.isCutShort) {
        report().notes.emplace_back("the inputs can be paired in more ways than were tried; name the pairs with --map");
    }
}

/// Puts the engine's tensors in the place of the reference's.
EngineCheck Examination::useEngine(const Engine& engine, Session& reference, std::unique_ptr<Recording>& recording,
                                   ComparedSide& side) {
    const Brief own{.tolerance = brief_.tolerance,
                    .outputs = &reference == a.session.get() ? brief_.outputs : std::vector<ValueId>(),
                    .memory = brief_.memory};
    EngineCheck check = checkEngine(engine, reference, own, [this](std::string_view stage) { progress_(stage, 0.5); });
    recording = std::move(check.recording);
    side.engine = check.findings.report.b.engine;
    findings.evidence.obstacle = recording ? findings.evidence.obstacle : check.obstacle;
    return check;
}

void Examination::compareWithEngine(const Feeds& feeds) {
    runA(feeds, job_.options.engineB);
    report().b.synthetic = report().a.synthetic;
    EngineCheck check = useEngine(job_.options.engineB, *a.session, b.recording, report().b);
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
            text("only the engine can run {} ({}){}, so nothing is tested there", first.name, describeOperator(first),
                 a.fromEngine.size() > 1 ? text(" and {} more", a.fromEngine.size() - 1) : ""));
    }
}

void Examination::compareModels(const Stimulus& given, const Examination* earlier) {
    const Model& first = *job_.a;
    const Model& second = *job_.b.model;
    if (!canRun(first, "A") || !canRun(second, "B")) {
        return;
    }
    if (earlier != nullptr) {
        pairings_ = earlier->pairings_;
        wiring_ = earlier->wiring_;
    } else {
        wiring_.state = pairState(first, second, brief_.map);
        pairings_ = pairInputs(first, second, brief_.map, wiring_.state);
        wiring_.inputs = pairings_.options.front();
    }
    stimulus_ = firstInputs(first, second, wiring_, feedsForA(first, second, wiring_.inputs, given.feeds));
    std::ranges::copy(given.madeUp, std::back_inserter(stimulus_.madeUp));
    if (&first == &second && !job_.options.engineA.isReal() && job_.options.engineB.isReal()) {
        compareWithEngine(stimulus_.feeds);
        return;
    }
    runA(stimulus_.feeds, job_.options.engineA);
    if (earlier != nullptr) {
        b = runB(given.feeds);
    } else {
        findWiring(given.feeds);
    }
    noteStop(b, "B");
    report().b.synthetic = b.session->inputs().synthetic;
    describeInputs();
    ValuePairs inputs = wiring_.inputs;
    for (const StatePair& pair : wiring_.state) {
        inputs.emplace_back(pair.a.in, pair.b.in);
        brief_.stored.emplace_back(pair.a.out, pair.b.out);
        if (!brief_.outputs.empty()) {
            brief_.outputs.push_back(pair.a.out);
        }
    }
    const EngineCheck checkA = job_.options.engineA.isReal()
                                   ? useEngine(job_.options.engineA, *a.session, a.recording, report().a)
                                   : EngineCheck();
    const EngineCheck checkB = job_.options.engineB.isReal()
                                   ? useEngine(job_.options.engineB, *b.session, b.recording, report().b)
                                   : EngineCheck();
    if (a.recording && b.recording) {
        progress_("Comparing", 0.5);
        compareRuns(a.pass(), b.pass(), inputs, brief_, findings);
    }
    if (b.stop.reason == StopReason::Error && a.isFinished() && !job_.options.engineB.isReal()) {
        blameFailure(second);
    }
    mergeEngineCheck(report(), checkA, true);
    mergeEngineCheck(report(), checkB, false);
    citeDiagnostics(first, second);
}

bool Examination::canRun(const Model& model, std::string_view side) {
    if (!model.missingWeightsFile.empty() && !model.cannotRun.empty()) {
        throw Error(ErrorKind::Io, model.cannotRun, std::string(side));
    }
    if (!model.cannotRun.empty()) {
        findings.evidence.obstacle = text("{} cannot run: {}", side, model.cannotRun);
    }
    return model.cannotRun.empty();
}

void Examination::blameFailure(const Model& model) {
    std::string reason = wording({.kind = Reason::Kind::Fails, .detail = b.stop.message}, brief_.sides);
    if (const NodeLocation at = findNode(model, b.stop.node); at.graph == &model.graph) {
        const std::optional<Reason> baked = constantShapeOf(b.pass(), *at.node);
        reason = baked ? wording(*baked, brief_.sides) + ", and " + reason : reason;
    }
    report().culprits.push_back({.b = {b.stop.node}, .reason = reason});
    findings.evidence.obstacle.clear();
}

/// What B's reader holds against a node that is blamed says more than its numbers do.
void Examination::citeDiagnostics(const Model& first, const Model& second) {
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
                                          diagnostic.node.empty() ? "" : " at " + diagnostic.node, diagnostic.message));
        }
    }
}

/// Feeds the model from the dump where the user has not, and gives the inputs that the dump holds.
ValuePairs Examination::takeInputs(DumpRecording& dump, Feeds& feeds) {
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
void Examination::noteIgnored(const std::vector<std::string>& parts, std::string_view side) {
    for (const std::string& part : parts) {
        findings.evidence.untested.push_back(text("{} ran leniently, ignoring {}", side, part));
    }
}

void Examination::compareWithDump(Feeds feeds) {
    const Model& model = *report().a.model;
    auto recording =
        std::make_unique<DumpRecording>(readDump(report().b.path, typesIn(model.graph)), model, brief_.map);
    DumpRecording& dump = *recording;
    b.recording = std::move(recording);
    report().b.format = dump.dump().isTrace ? "trace" : "dump";
    noteIgnored({dump.dump().ignored.begin(), dump.dump().ignored.end()}, brief_.sides.other);
    if (!canRun(model, brief_.sides.model)) {
        return;
    }
    const ValuePairs inputs = takeInputs(dump, feeds);
    stimulus_.feeds = feeds;
    runA(feeds, job_.options.engineA);
    dump.placeRest(a.pass());
    const EngineCheck check = job_.options.engineA.isReal()
                                  ? useEngine(job_.options.engineA, *a.session, a.recording, report().a)
                                  : EngineCheck();
    const Pass other = Pass::ofMain(dump, model.graph, Origin::Dump);
    progress_("Comparing", 0.5);
    if (a.recording && dump.hasTensors()) {
        compareRuns(a.pass(), other, inputs, brief_, findings);
        findings.evidence.lacksOutputs |= dump.dump().isTrace && report().outputs.empty();
    } else if (a.recording && dump.dump().isTrace) {
        judgeBySummaries(a.pass(), other, findings);
    }
    mergeEngineCheck(report(), check, true);
    checkDumpedOutputs(dump, model.graph, brief_, job_.options.isReversed, findings);

    std::set<std::string> unused;
    std::ranges::for_each(dump.dump().entries, [&](const auto& entry) { unused.insert(entry.first); });
    Coverage& coverage = report().b.coverage;
    coverage.tensors = std::ssize(unused);
    for (const TensorPair& pair : report().pairs) {
        if (pair.matchedBy == MatchedBy::Input && pair.status != PairStatus::Match) {
            fail(ErrorKind::InvalidInput, "{} was made with another value of the input '{}' than the one that is fed",
                 report().b.path, pair.a.tensor);
        }
        coverage.pairedTensors += std::int64_t(unused.erase(pair.b.tensor));
    }
    coverage.unchecked.assign(unused.begin(), unused.end());
}

}  // namespace graphstep::diff
