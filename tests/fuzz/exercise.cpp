#include "tests/fuzz/exercise.h"

#include <chrono>
#include <thread>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/layout/diagram.h"
#include "executors/ops/op_table.h"
#include "executors/session.h"

namespace graphstep::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr int mostSteps = 100;

/// Work that has not noticed its cancellation by libFuzzer's timeout is a fault: Pause and Ctrl+C would not stop it.
class Watchdog {
public:
    Watchdog() {
        std::thread([this] {
            for (;; std::this_thread::sleep_for(50ms)) {
                if (++ticks_ > 6) {
                    control.pause = true;
                }
            }
        }).detach();
    }

    void rewind() {
        ticks_ = 0;
        control.pause = false;
    }

    RunControl control;

private:
    std::atomic<int> ticks_ = 0;
};

Watchdog& watchdog() {
    static Watchdog& only = *new Watchdog;
    return only;
}

}  // namespace

void attempt(const std::function<void()>& work) {
    watchdog().rewind();
    const CancellationScope scope(&watchdog().control.pause);
    try {
        work();
    } catch (const Error&) {           // NOLINT(bugprone-empty-catch)
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    }
}

void inspect(const ModelPointer& model) {
    static_cast<void>(totals(*model));
    static_cast<void>(allDiagnostics(*model));
    for (const Graph* graph : allGraphs(model->graph)) {
        throwIfCancelled();
        const auto structure = std::make_shared<const layout::GraphStructure>(layout::analyzeStructure(*graph));
        static_cast<void>(layout::buildDiagram({model, graph}, structure, {.showAttributes = true},
                                               [](std::string_view line, layout::TextStyle) { return line.size(); }));
    }
}

void run(const ModelPointer& model) {
    Session session(model, {}, {.memoryBudget = 1 << 20});
    for (int steps = 0; steps < mostSteps; ++steps) {
        if (session.advance(Motion::Into, &watchdog().control).reason != StopReason::Step) {
            break;
        }
    }
    static_cast<void>(session.snapshot());
    for (const ValueId id : model->graph.outputs) {
        if (id != noValue) {
            static_cast<void>(session.explain(model->graph.value(id)));
        }
    }
    session.advance(Motion::Back);
    readValues(session, *model);
}

void readValues(RunHistory& history, const Model& model) {
    for (const Graph* graph : allGraphs(model.graph)) {
        for (const ValueInfo& info : graph->values) {
            throwIfCancelled();
            static_cast<void>(history.occurrences(info));
            static_cast<void>(history.value(info));
        }
    }
}

}  // namespace graphstep::fuzz
