#include "app/gui/debug/debugger.h"

#include <QFileInfo>
#include <utility>

#include "core/base/files_in_use.h"
#include "core/base/parallel.h"
#include "core/formats/identify.h"
#include "core/formats/read_model.h"
#include "core/graph/node_notes.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

/// Tells a run that could not start from a command that failed in one.
struct StartFailure {
    Error error;
};

/// Whether every node that uses the value has run, so that changing it at the cursor would change nothing.
bool isSpent(const GraphSelection& value, const Snapshot& run) {
    const std::vector<NodeId>& consumers = value.graph->value(value.value).consumers;
    const bool mayRunAgain = value.graph != &run.model->graph && run.current() != nullptr;
    return !mayRunAgain && !consumers.empty() &&
           std::ranges::all_of(consumers, [&](NodeId node) { return run.progress(*value.graph, node).executed; });
}

std::int64_t stepOfLatest(const ValueInfo& info, const Session& session) {
    std::int64_t step = 0;
    for (const Occurrence& occurrence : session.occurrences(info)) {
        step = occurrence.step <= session.cursor() ? occurrence.step : step;
    }
    return step;
}

}  // namespace

/// The engine thread's side of one open model.
struct Debugger::Engine {
    ModelPointer model;
    InputChoices inputs;
    FilesInUse inputFiles;
    std::unique_ptr<Session> session;
    std::shared_ptr<TraceReplay> replay;  ///< In place of the session.

    // Written by the GUI thread.
    std::mutex mutex;
    std::vector<Breakpoint> newBreakpoints;
    std::atomic<bool> hasNewBreakpoints = false;

    std::vector<Breakpoint> breakpoints;

    void startWith(const InputChoices& choices) {
        const ReadingScope reading;
        session = std::make_unique<Session>(model, choices.load(*model), SessionOptions{.stepOverConstants = true});
        session->setBreakpoints(breakpoints);
        inputs = choices;
        inputFiles = reading.files();
    }

    [[nodiscard]] RunHistory* history() const {
        return replay ? static_cast<RunHistory*>(replay.get()) : session.get();
    }

    Session& started() {
        try {
            if (!session) {
                startWith(inputs);
            }
        } catch (const Error& error) {
            throw StartFailure{error};
        }
        if (hasNewBreakpoints.exchange(false)) {
            const std::scoped_lock lock(mutex);
            breakpoints = newBreakpoints;
            session->setBreakpoints(breakpoints);
        }
        return *session;
    }
};

struct Debugger::Task {
    QString title;
    RunControl control;
    std::atomic<bool> interrupted = false;
    std::atomic<double> fraction = -1;
};

Debugger::Debugger(QObject* parent) : QObject(parent) {}

Debugger::~Debugger() {
    interrupt();
}

void Debugger::startTask(const QString& title, std::function<Reply(Task&)> work, Failure failure) {
    const auto task = std::make_shared<Task>();
    task->title = title;
    task->control.onStep = [fraction = &task->fraction](const Node&, double done) { *fraction = done; };
    const auto finish = [this, task](const Reply& reply) {
        std::erase(tasks_, task);
        if (reply) {
            reply();
        }
        emit busyChanged();
    };
    const auto report = [this, failure = std::move(failure)](const Error& error) {
        if (failure) {
            failure(error);
        } else if (error.kind() != ErrorKind::Cancelled) {
            emit failed(sentence(error.what()));
        }
    };
    const auto run = [this, task, finish, work = std::move(work)]() -> Reply {
        const CancellationScope scope(&task->interrupted);
        throwIfCancelled();
        try {
            return [finish, reply = work(*task)] { finish(reply); };
        } catch (const StartFailure& start) {
            throwIfCancelled();
            return
                [this, finish, message = sentence(start.error.what())] { finish([&] { emit startFailed(message); }); };
        }
    };
    tasks_.push_back(task);
    queue_.post({}, run, [finish, report](const Error& error) { finish([&] { report(error); }); });
    emit busyChanged();
}

void Debugger::interrupt() {
    for (const std::shared_ptr<Task>& task : tasks_) {
        task->interrupted = true;
        task->control.pause = true;
    }
}

Debugger::Progress Debugger::progress() const {
    return tasks_.empty() ? Progress() : Progress{tasks_.front()->title, tasks_.front()->fraction};
}

Debugger::Reply Debugger::readTrace(const QString& path, const QString& modelPath, const Task& task) {
    const ReadingScope reading;
    const OpenedTrace opened = openTrace(path.toStdString(), modelPath.toStdString());
    const Model& model = *opened.replay->model();
    const ModelFacts facts{model.diagnostics, {}, totals(model), path, opened.origin};
    return [this, &task, facts, replay = reading.tiedTo(opened.replay), remembered = settings::forModel(path),
            show = publish(*opened.replay, true)] {
        if (!task.interrupted) {
            adopt(replay->model(), facts, remembered, replay);
            show();
        }
    };
}

void Debugger::open(const QString& path, const QString& companion, std::string signature) {
    interrupt();
    const QString absolute = QFileInfo(path).absoluteFilePath();
    if (signature.empty() && model_ && facts_.path == absolute && notes::signaturesOf(*model_).size() > 1) {
        signature = notes::find(model_->metadata, notes::signature);
    }
    const auto read = [this, absolute, companion, signature = std::move(signature)](Task& task) -> Reply {
        if (identify(absolute.toStdString()).kind == FileKind::Trace) {
            return readTrace(absolute, companion, task);
        }
        ModelSettings remembered = settings::forModel(absolute);
        if (!companion.isEmpty() || !QFileInfo::exists(qs(remembered.weightsPath))) {
            remembered.weightsPath = companion.toStdString();
        }
        const ModelPointer model = readModel(absolute.toStdString(), {remembered.weightsPath, signature});
        remembered.inputs.keepThoseOf(*model);
        const ModelFacts facts{allDiagnostics(*model), unsupportedOperators(*model), totals(*model), absolute};
        return [this, &task, model, facts, remembered, located = !companion.isEmpty()] {
            if (task.interrupted) {
                return;
            }
            adopt(model, facts, remembered);
            if (located) {
                remember();
            }
        };
    };
    startTask("Opening " + QFileInfo(path).fileName(), read, [this, absolute](const Error& error) {
        if (error.kind() != ErrorKind::Cancelled) {
            emit openFailed(absolute, qs(error.what()));
        }
    });
}

void Debugger::runLeniently() {
    interrupt();
    startTask("Preparing the model", [this, strict = model_, path = facts_.path](Task& task) -> Reply {
        const ModelPointer model = leniently(strict);
        const ModelFacts facts{allDiagnostics(*model), unsupportedOperators(*model), totals(*model), path};
        return [this, &task, model, facts] {
            if (!task.interrupted) {
                adopt(model, facts, remembered_);
                advance(Motion::Continue);
            }
        };
    });
}

void Debugger::close() {
    adopt(nullptr, {}, {});
    emit busyChanged();
}

void Debugger::adopt(ModelPointer model, ModelFacts facts, ModelSettings remembered,
                     std::shared_ptr<TraceReplay> replay) {
    // Whatever is still queued concerns the old model.
    interrupt();
    tasks_.clear();
    queue_.discardAll();
    // Freeing gigabytes takes a while, so the engine thread does it.
    queue_.post({}, [old = std::move(engine_)]() mutable -> Reply {
        old.reset();
        return {};
    });
    const ModelPointer shownUntilNow = std::exchange(model_, std::move(model));
    facts_ = std::move(facts);
    remembered_ = std::move(remembered);
    snapshot_.reset();
    lastNode_.clear();
    inputNotes_.clear();
    edited_ = false;
    if (model_) {
        engine_ = std::make_shared<Engine>();
        engine_->model = model_;
        engine_->replay = std::move(replay);
        engine_->inputs = remembered_.inputs;
        engine_->breakpoints = remembered_.breakpoints;
    }
    emit modelChanged();
    emit breakpointsChanged();
    emit watchesChanged();
    emit modelShown();
}

void Debugger::remember() {
    try {
        settings::storeForModel(facts_.path, remembered_);
    } catch (const Error& error) {
        emit failed("Breakpoints and inputs will not be remembered: " + qs(error.what()));
    }
}

Debugger::Reply Debugger::publish(const RunHistory& run, bool moved) {
    const auto* session = dynamic_cast<const Session*>(&run);
    const CancellationScope evenIfInterrupted(nullptr);
    return [this, moved, snapshot = run.snapshot(),
            notes = session != nullptr ? session->inputs().notes : std::vector<std::string>(),
            last = run.cursor() == 0 ? std::string() : run.step(run.cursor() - 1).node] {
        // Listeners hold pointers into the old snapshot's bodies until they have heard of the new one.
        const SnapshotPointer old = std::exchange(snapshot_, snapshot);
        lastNode_ = last;
        inputNotes_ = notes;
        emit snapshotChanged(moved);
    };
}

void Debugger::setInputs(const InputChoices& inputs, Reply accepted, Failure refused) {
    interrupt();
    const auto bind = [this, engine = engine_, inputs, accepted = std::move(accepted)](Task&) -> Reply {
        engine->startWith(inputs);
        return [this, inputs, accepted, show = publish(*engine->session, true)] {
            remembered_.inputs = inputs;
            edited_ = false;
            remember();
            show();
            if (accepted) {
                accepted();
            }
            emit inputsChanged();
        };
    };
    startTask("Preparing inputs", bind, std::move(refused));
}

void Debugger::setBreakpoints(std::vector<Breakpoint> breakpoints) {
    {
        const std::scoped_lock lock(engine_->mutex);
        engine_->newBreakpoints = breakpoints;
    }
    engine_->hasNewBreakpoints = true;
    remembered_.breakpoints = std::move(breakpoints);
    remember();
    emit breakpointsChanged();
}

void Debugger::setWatches(std::vector<std::string> watches) {
    remembered_.watches = std::move(watches);
    remember();
    emit watchesChanged();
}

void Debugger::move(const QString& title, std::function<void(Engine&, Task&)> motion) {
    // A key held down must not queue more steps than can be watched.
    constexpr std::size_t mostQueued = 4;
    if (!canStep() || tasks_.size() >= mostQueued) {
        return;
    }
    startTask(title, [this, engine = engine_, motion = std::move(motion)](Task& task) {
        const RunHistory& run = engine->replay ? *engine->history() : engine->started();
        // The session turns a pause into a stop of its own, which an outer cancellation would cut short.
        const CancellationScope leftToTheSession(nullptr);
        motion(*engine, task);
        return publish(run, true);
    });
}

void Debugger::start() {
    if (canRun() && !snapshot_) {
        startTask("Preparing inputs", [this, engine = engine_](Task&) { return publish(engine->started(), false); });
    }
}

void Debugger::advance(Motion motion) {
    move("Running", [motion](Engine& engine, Task& task) {
        if (engine.replay) {
            engine.replay->advance(motion);
            return;
        }
        // A run that has new breakpoints pauses to take them, and goes on.
        bool pausedForBreakpoints = false;
        task.control.onStep = [&](const Node&, double fraction) {
            task.fraction = fraction;
            if (motion == Motion::Continue && engine.hasNewBreakpoints) {
                task.control.pause = pausedForBreakpoints = true;
            }
        };
        while (engine.started().advance(motion, &task.control).reason == StopReason::Paused &&
               std::exchange(pausedForBreakpoints, false)) {
            task.control.pause = false;
            if (task.interrupted) {
                return;
            }
        }
    });
}

void Debugger::runTo(const Node& node) {
    move("Running", [&node, keepAlive = snapshot_](Engine& engine, Task& task) {
        engine.replay ? engine.replay->runTo(node) : engine.session->runTo(node, &task.control);
    });
}

void Debugger::seek(std::int64_t steps) {
    query("seek", [this, steps](RunHistory* run) -> Reply {
        if (run == nullptr) {
            return {};
        }
        run->seek(steps);
        return publish(*run, true);
    });
}

void Debugger::restart() {
    if (isTrace()) {
        seek(0);
    }
    if (!canRun()) {
        return;
    }
    interrupt();
    startTask("Restarting", [this, engine = engine_](Task&) -> Reply {
        engine->started().restart();
        return [this, show = publish(*engine->session, true)] {
            edited_ = false;
            show();
        };
    });
}

void Debugger::edit(const QString& title, bool moves, const std::function<void(Session&)>& change) {
    perform(title, [this, moves, change](Session& session, RunControl&) -> Reply {
        change(session);
        return [this, show = publish(session, moves)] {
            edited_ = true;
            show();
        };
    });
}

void Debugger::replace(const GraphSelection& value, const std::function<Tensor(const Tensor&)>& change) {
    edit("Replacing a tensor", false, [value, change, keepAlive = snapshot_](Session& session) {
        const ValueInfo& info = value.graph->value(value.value);
        const Tensor old = session.value(info).tensor();
        const Tensor replacement = change(old);
        const std::int64_t cursor = session.cursor();
        const bool rewinds = replacement.shape() == old.shape() && isSpent(value, *session.snapshot());
        if (rewinds) {
            session.seek(stepOfLatest(info, session));
        }
        try {
            session.replace(info, replacement);
        } catch (const Error&) {
            if (rewinds) {
                session.seek(cursor);
            }
            throw;
        }
    });
}

void Debugger::supply(const std::function<Values(const Graph&, const Node&)>& outputsOf) {
    edit("Supplying outputs", true, [outputsOf](Session& session) {
        const StackFrame frame = session.snapshot()->stack.back();
        if (frame.node == nullptr) {
            fail(ErrorKind::InvalidInput, "the run has ended, so there is no node to supply");
        }
        session.supply(outputsOf(*frame.graph, *frame.node));
    });
}

void Debugger::explain(const ValueInfo& info, const std::function<void(const std::optional<Explanation>&)>& present) {
    perform("Looking for the origin",
            [this, &info, present, keepAlive = snapshot_](Session& session, RunControl&) -> Reply {
                const std::optional<Explanation> found = session.explain(info);
                if (found && found->step && !session.step(*found->step).frames.empty()) {
                    session.seek(*found->step + 1);
                }
                return [present, found, keepAlive, show = publish(session, false)] {
                    show();
                    present(found);
                };
            });
}

void Debugger::perform(const QString& title, Command command) {
    startTask(title, [engine = engine_, command = std::move(command)](Task& task) {
        return command(engine->started(), task.control);
    });
}

void Debugger::query(const QString& key, std::function<Reply(RunHistory*)> read, Failure failure) {
    if (!failure) {
        failure = [this](const Error& error) { emit failed(sentence(error.what())); };
    }
    const auto work = [engine = engine_, read = std::move(read)] { return read(engine ? engine->history() : nullptr); };
    queue_.post(key, work, std::move(failure));
}

}  // namespace graphstep
