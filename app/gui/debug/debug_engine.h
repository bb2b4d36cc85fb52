#pragma once

#include <atomic>
#include <mutex>

#include "app/gui/debug/debugger.h"
#include "core/base/files_in_use.h"

// For the files that implement Debugger.
namespace graphstep {

/// Tells a run that could not start from a command that failed in one.
struct StartFailure {
    Error error;
};

/// The engine thread's side of one open model.
struct Debugger::Engine {
    ModelPointer model;
    InputChoices inputs;
    std::optional<Feeds> handedOver;  ///< For the first run, in place of `inputs`.
    FilesInUse inputFiles;
    std::unique_ptr<Session> session;
    std::shared_ptr<TraceReplay> replay;  ///< In place of the session.

    // Written by the GUI thread.
    std::mutex mutex;
    std::vector<Breakpoint> newBreakpoints;
    std::atomic<bool> hasNewBreakpoints = false;

    std::vector<Breakpoint> breakpoints;

    void startWith(const Feeds& feeds) {
        session = std::make_unique<Session>(model, feeds, SessionOptions{.stepOverConstants = true});
        session->setBreakpoints(breakpoints);
    }

    void startWith(const InputChoices& choices) {
        const ReadingScope reading;
        startWith(choices.load(*model));
        inputs = choices;
        inputFiles = reading.files();
    }

    [[nodiscard]] RunHistory* history() const {
        return replay ? static_cast<RunHistory*>(replay.get()) : session.get();
    }

    Session& started() {
        try {
            if (!session) {
                handedOver ? startWith(*handedOver) : startWith(inputs);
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

}  // namespace graphstep
