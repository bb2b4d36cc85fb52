#include "executors/diff/comparison.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/burn/audit.h"
#include "core/formats/identify.h"
#include "core/formats/read_model.h"
#include "executors/diff/engine_check.h"
#include "executors/diff/judge.h"
#include "executors/diff/node_changes.h"
#include "executors/diff/shared_inputs.h"
#include "executors/diff/summary_check.h"
#include "executors/diff/verdict.h"

namespace graphstep {

using namespace compare;

namespace {

bool isSameFile(const Model& a, const Model& b) {
    const auto isSame = [](const std::string& first, const std::string& second) {
        std::error_code gone;
        return std::filesystem::equivalent(first, second, gone);
    };
    return isSame(a.path, b.path) && std::ranges::equal(a.companionFiles, b.companionFiles, isSame);
}

}  // namespace

struct Comparison::State {
    CompareOptions options;
    std::shared_ptr<DiffReport> report = std::make_shared<DiffReport>();
    std::unique_ptr<Session> sessionA;
    std::unique_ptr<Session> sessionB;
    std::unique_ptr<Recording> recordingA;
    std::unique_ptr<Recording> recordingB;
    std::vector<LineUp> lineUps;
    std::string obstacle;

    void progress(std::string_view stage, double fraction) const {
        throwIfCancelled();
        if (options.onProgress) {
            options.onProgress(stage, fraction);
        }
    }

    /// Runs as far as it can. `share` is how much of the whole comparison is done when it starts.
    Stop run(std::unique_ptr<Session>& session, const ModelPointer& model, const Feeds& feeds, std::string_view side,
             double share) {
        session = std::make_unique<Session>(model, feeds, SessionOptions{.memoryBudget = options.memoryBudget / 2});
        const std::string stage = text("Running {}", side);
        // Node by node of the main graph, so that the caller's CancellationScope stays in force.
        Stop stop{StopReason::Step};
        for (std::size_t done = 0; stop.reason == StopReason::Step; ++done) {
            progress(stage, share + double(done) / double(model->graph.nodes.size() + 1) / 4);
            stop = session->advance(Motion::Over);
        }
        throwIfCancelled();
        if (stop.reason != StopReason::Finished && obstacle.empty()) {
            obstacle = text("{} stops at {}", side, stop.message);
        }
        return stop;
    }

    static Pass mainPass(Recording& recording, const Model& model, bool isDump = false) {
        return {&recording, &model.graph, {}, rolesOf(model.graph), isDump};
    }

    void judge(const Pass& b, const ValuePairs& inputs) {
        progress("Comparing", 0.5);
        Judge judge(*report, options.map, options.tolerance);
        judge.judgeMain(mainPass(*recordingA, *report->a.model), b, inputs);
        lineUps = judge.lineUps();
    }

    Stop runA(const Feeds& feeds) {
        Stop stop = run(sessionA, report->a.model, feeds, "A", 0);
        recordingA = recordingOf(*sessionA);
        report->a.synthetic = sessionA->inputs().synthetic;
        std::ranges::copy(sessionA->inputs().notes, std::back_inserter(report->notes));
        return stop;
    }

    /// Puts the engine's tensors in the place of the reference's.
    EngineCheck useEngine(const Engine& engine, Session& reference, std::unique_ptr<Recording>& recording,
                          ComparedSide& side) {
        EngineCheck check =
            checkEngine(engine, reference, options.tolerance, [this](std::string_view stage) { progress(stage, 0.5); });
        recording = std::move(check.recording);
        side.engine = check.report.b.engine;
        obstacle = recording ? obstacle : check.obstacle;
        return check;
    }

    void compareWithEngine(const Feeds& feeds) {
        runA(feeds);
        report->b.synthetic = report->a.synthetic;
        EngineCheck check = useEngine(options.engineB, *sessionA, recordingB, report->b);
        report->pairs = std::move(check.report.pairs);
        report->culprits = std::move(check.report.culprits);
        std::ranges::move(check.report.notes, std::back_inserter(report->notes));
    }

    void compareModels(const Feeds& feeds) {
        const Model& a = *report->a.model;
        const Model& b = *report->b.model;
        if (!a.cannotRun.empty() || !b.cannotRun.empty()) {
            obstacle = a.cannotRun.empty() ? "B cannot run: " + b.cannotRun : "A cannot run: " + a.cannotRun;
            return;
        }
        if (&a == &b && !options.engineA.isReal() && options.engineB.isReal()) {
            compareWithEngine(feeds);
            return;
        }
        const ValuePairs inputs = matchInputs(a, b, options.map);
        const Stop stopA = runA(feedsForA(a, b, inputs, feeds));
        Stop stopB;
        try {
            stopB = run(sessionB, report->b.model, feedsForB(*sessionA, b, inputs, options.map, feeds), "B", 0.25);
        } catch (const Error& error) {
            throw error.within("B");
        }
        recordingB = recordingOf(*sessionB);
        report->b.synthetic = sessionB->inputs().synthetic;
        const EngineCheck checkA =
            options.engineA.isReal() ? useEngine(options.engineA, *sessionA, recordingA, report->a) : EngineCheck();
        const EngineCheck checkB =
            options.engineB.isReal() ? useEngine(options.engineB, *sessionB, recordingB, report->b) : EngineCheck();
        if (recordingA && recordingB) {
            judge(mainPass(*recordingB, b), inputs);
        }
        if (stopB.reason == StopReason::Error && stopA.reason == StopReason::Finished && !options.engineB.isReal()) {
            report->culprits.push_back({.b = {stopB.node}, .reason = "it fails where A runs: " + stopB.message});
        }
        mergeEngineCheck(*report, checkA, true);
        mergeEngineCheck(*report, checkB, false);
        citeDiagnostics(a, b);
    }

    /// What B's reader holds against a node that is blamed says more than its numbers do.
    void citeDiagnostics(const Model& a, const Model& b) const {
        for (const Diagnostic& diagnostic : b.diagnostics) {
            if (diagnostic.severity != Severity::Error ||
                std::ranges::count(a.diagnostics, diagnostic.message, &Diagnostic::message) > 0) {
                continue;
            }
            const auto blamed = std::ranges::find_if(report->culprits, [&](const Culprit& culprit) {
                return std::ranges::count(culprit.b, diagnostic.node) > 0;
            });
            if (blamed != report->culprits.end()) {
                blamed->reason = diagnostic.message;
            } else {
                report->notes.push_back(text("B has an error{}: {}",
                                             diagnostic.node.empty() ? "" : " at " + diagnostic.node,
                                             diagnostic.message));
            }
        }
    }

    void compareWithDump(Feeds feeds) {
        const Model& a = *report->a.model;
        Dump dump = readDump(report->b.path);
        const bool hasTensors =
            std::ranges::any_of(dump.entries, [](const auto& entry) { return bool(entry.second.load); });
        report->b.format = dump.isTrace ? "trace" : "dump";
        std::set<std::string> unused;
        std::ranges::for_each(dump.entries, [&](const auto& entry) { unused.insert(entry.first); });
        recordingB = recordingOf(std::move(dump), a, options.map);
        if (!a.cannotRun.empty()) {
            obstacle = "A cannot run: " + a.cannotRun;
            return;
        }
        ValuePairs inputs;
        for (const ValueId id : a.graph.requiredInputs()) {
            const ValueInfo& input = a.graph.value(id);
            const bool isFed =
                std::ranges::any_of(input.names, [&](const std::string& name) { return feeds.values.contains(name); });
            if (const Value dumped = recordingB->value(input, {}); !dumped.isAbsent()) {
                inputs.emplace_back(id, id);
                if (!isFed) {
                    feeds.values[input.name()] = dumped;
                }
            } else if (!isFed && hasTensors) {
                fail(ErrorKind::InvalidInput,
                     "{} does not hold the input '{}'. Feed the values that it was made with; generated ones would "
                     "differ",
                     report->b.path, input.name());
            }
        }
        runA(feeds);
        const EngineCheck check =
            options.engineA.isReal() ? useEngine(options.engineA, *sessionA, recordingA, report->a) : EngineCheck();
        if (recordingA && hasTensors) {
            judge(mainPass(*recordingB, a, true), inputs);
        } else if (recordingA && report->b.format == "trace") {
            judgeBySummaries(mainPass(*recordingA, a), mainPass(*recordingB, a, true), *report);
        }
        mergeEngineCheck(*report, check, true);
        for (const TensorPair& pair : report->pairs) {
            if (pair.matchedBy == MatchedBy::Input && pair.status != PairStatus::Match) {
                fail(ErrorKind::InvalidInput,
                     "{} was made with another value of the input '{}' than the one that is fed", report->b.path,
                     pair.a.tensor);
            }
            report->b.coverage.pairedTensors += std::int64_t(unused.erase(pair.b.tensor));
        }
        report->b.coverage.tensors = report->b.coverage.pairedTensors + std::ssize(unused);
        report->b.coverage.unchecked.assign(unused.begin(), unused.end());
    }
};

Counterpart openCounterpart(const Model& a, const std::string& path, const std::string& weightsPath) {
    const ModelPointer model = identify(path).isDump() ? nullptr : readModel(path, {weightsPath});
    return {path, model && model->isTable() ? burnformat::bindTable(*model, a) : model};
}

Comparison::Comparison(const ModelPointer& a, const Counterpart& b, const Feeds& feeds, const CompareOptions& options)
    : state_(std::make_unique<State>(State{options})) {
    State& state = *state_;
    DiffReport& report = *state.report;
    report.a = {a->path, a->format, a};
    report.b = {b.path, b.model ? b.model->format : "", b.model};
    requireMapFits(*a, b.model.get(), options.map);
    if (!b.model && options.engineB.isReal()) {
        fail(ErrorKind::InvalidInput, "{} holds tensors, not a model, so no engine can run it", b.path);
    }
    if (b.model && options.engineB.isReal() && isSameFile(*a, *b.model)) {
        report.b.model = a;
    }
    if (b.model) {
        state.compareModels(feeds);
        if (report.b.model != a) {
            report.changes = nodeChanges(*a, *b.model, report.pairs);
        }
    } else {
        state.compareWithDump(feeds);
    }
    reachVerdict(report, state.obstacle);
    state.options.onProgress = nullptr;
}

Comparison::~Comparison() = default;

std::shared_ptr<const DiffReport> Comparison::report() const {
    return state_->report;
}

Comparison::Tensors Comparison::tensors(std::size_t index) {
    const TensorPair& pair = state_->report->pairs.at(index);
    const Value b = state_->recordingB->value(pair.b.graph->value(pair.b.value), pair.b.frames);
    return {state_->recordingA->value(pair.a.graph->value(pair.a.value), pair.a.frames),
            index < state_->lineUps.size() ? state_->lineUps[index](b) : b};
}

Session* Comparison::sessionA() {
    return state_->options.engineA.isReal() ? nullptr : state_->sessionA.get();
}

Session* Comparison::sessionB() {
    return state_->options.engineB.isReal() ? nullptr : state_->sessionB.get();
}

}  // namespace graphstep
