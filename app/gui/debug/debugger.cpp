#include "app/gui/debug/debugger.h"

#include <QFileInfo>
#include <utility>

#include "app/gui/debug/debug_engine.h"
#include "app/gui/debug/run_motions.h"
#include "app/gui/debug/weights_file.h"
#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "core/base/parallel.h"
#include "core/formats/identify.h"
#include "core/formats/read_model.h"
#include "core/graph/node_notes.h"
#include "viewers/widgets.h"

namespace graphstep {

namespace {

ModelFacts factsOf(const Model& model, const QString& path) {
    return {allDiagnostics(model), unsupportedOperators(model), totals(model), path};
}

/// A file of weights that does not fit is refused if the user has just chosen it, and otherwise forgotten.
ModelPointer readWithWeights(const std::string& path, const std::string& signature, std::string& weightsPath,
                             bool isNewChoice) {
    ModelPointer model = readModel(path, {weightsPath, signature});
    const std::string fault = weightsPath.empty() ? "" : weightsFault(*model, weightsPath);
    if (fault.empty()) {
        return model;
    }
    if (isNewChoice) {
        fail(ErrorKind::InvalidInput, "{} cannot be its weights: {}", fileName(weightsPath), fault);
    }
    weightsPath.clear();
    return readModel(path, {weightsPath, signature});
}

}  // namespace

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
        const ModelPointer model =
            readWithWeights(absolute.toStdString(), signature, remembered.weightsPath, !companion.isEmpty());
        remembered.inputs.keepThoseOf(*model);
        const ModelFacts facts = factsOf(*model, absolute);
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

void Debugger::forgetWeightsFile() {
    remembered_.weightsPath.clear();
    remember();
    open(facts_.path);
}

void Debugger::take(RunHandover run) {
    interrupt();
    startTask("Preparing the model", [this, run = std::move(run)](Task& task) -> Reply {
        ModelFacts facts = factsOf(*run.model, QFileInfo(qs(run.model->path)).absoluteFilePath());
        facts.handedSynthetic = run.synthetic;
        facts.handedTypes = run.types;
        return [this, &task, run, facts, remembered = settings::forModel(facts.path)] {
            if (task.interrupted) {
                return;
            }
            adopt(run.model, facts, remembered, nullptr, run.feeds);
            if (run.node == nullptr) {
                start();
                return;
            }
            move(
                "Running",
                [node = run.node, before = run.before](Engine& engine, Task& running) {
                    moveBefore(*engine.session, *node, before, running.control);
                },
                run.node);
        };
    });
}

void Debugger::runLeniently() {
    interrupt();
    startTask("Preparing the model", [this, strict = model_, path = facts_.path](Task& task) -> Reply {
        const ModelPointer model = leniently(strict);
        return [this, &task, model, facts = factsOf(*model, path)]() mutable {
            if (!task.interrupted) {
                facts.handedSynthetic = facts_.handedSynthetic;
                const std::optional<Feeds> feeds = facts.handedSynthetic ? engine_->handedOver : std::nullopt;
                const std::optional<InputChoices> stored = storedInputs_;
                adopt(model, facts, remembered_, nullptr, feeds);
                storedInputs_ = stored;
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
                     std::shared_ptr<TraceReplay> replay, std::optional<Feeds> handedOver) {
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
    storedInputs_.reset();
    snapshot_.reset();
    lastNode_.clear();
    inputNotes_.clear();
    setEdits({});
    if (model_) {
        engine_ = std::make_shared<Engine>();
        engine_->model = model_;
        engine_->replay = std::move(replay);
        engine_->inputs = remembered_.inputs;
        engine_->handedOver = std::move(handedOver);
        engine_->breakpoints = remembered_.breakpoints;
    }
    emit modelChanged();
    emit breakpointsChanged();
    emit watchesChanged();
    emit modelShown();
}

void Debugger::remember() {
    try {
        ModelSettings stored = remembered_;
        stored.inputs = storedInputs_.value_or(remembered_.inputs);
        settings::storeForModel(facts_.path, stored);
    } catch (const Error& error) {
        emit failed("Breakpoints and inputs will not be remembered: " + qs(error.what()));
    }
}

Debugger::Reply Debugger::publish(const RunHistory& run, bool moved) {
    const auto* session = dynamic_cast<const Session*>(&run);
    const CancellationScope evenIfInterrupted(nullptr);
    const SnapshotPointer snapshot = run.snapshot();
    return [this, moved, snapshot, notes = session != nullptr ? session->inputs().notes : std::vector<std::string>(),
            last = lastNodeOf(run, *snapshot)] {
        // Listeners hold pointers into the old snapshot's bodies until they have heard of the new one.
        const SnapshotPointer old = std::exchange(snapshot_, snapshot);
        if (facts_.handedSynthetic) {
            // The session was fed them, and cannot know that they are made up.
            auto marked = std::make_shared<Snapshot>(*snapshot);
            marked->synthetic = *facts_.handedSynthetic;
            snapshot_ = std::move(marked);
        }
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
            storedInputs_.reset();
            facts_.handedSynthetic.reset();
            setEdits({});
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

void Debugger::borrowInputs(const InputChoices& inputs) {
    storedInputs_ = std::exchange(remembered_.inputs, inputs);
    queue_.post({}, [engine = engine_, inputs]() -> Reply {
        engine->inputs = inputs;
        return {};
    });
    emit inputsChanged();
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

void Debugger::rememberLabelsFile(const QString& path) {
    remembered_.labelsPath = path.toStdString();
    remember();
}

void Debugger::move(const QString& title, std::function<void(Engine&, Task&)> motion, const Node* goal) {
    // A key held down must not queue more steps than can be watched.
    constexpr std::size_t mostQueued = 4;
    if (!canStep() || tasks_.size() >= mostQueued) {
        return;
    }
    startTask(title, [this, engine = engine_, motion = std::move(motion), goal](Task& task) {
        const RunHistory& run = engine->replay ? *engine->history() : engine->started();
        // The session turns a pause into a stop of its own, which an outer cancellation would cut short.
        const CancellationScope leftToTheSession(nullptr);
        motion(*engine, task);
        return [this, goal, show = publish(run, true)] {
            show();
            if (goal != nullptr && snapshot_->current() == goal) {
                emit reached();
            }
        };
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
    move(
        "Running",
        [&node, keepAlive = snapshot_](Engine& engine, Task& task) {
            engine.replay ? engine.replay->runTo(node) : engine.session->runTo(node, &task.control);
        },
        &node);
}

void Debugger::compute(const GraphSelection& value) {
    perform("Running", [this, value, keepAlive = snapshot_](Session& session, RunControl& control) {
        const CancellationScope leftToTheSession(nullptr);
        const ValueInfo& info = value.graph->value(value.value);
        if (info.producer != noNode) {
            movePast(session, value.graph->nodes[info.producer], control);
        } else if (value.graph != &session.model().graph && !info.consumers.empty()) {
            moveBefore(session, value.graph->nodes[info.consumers.front()], {}, control);
        }
        return publish(session, false);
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
            setEdits({});
            show();
        };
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
