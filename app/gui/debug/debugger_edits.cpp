#include <algorithm>

#include "app/gui/debug/debug_engine.h"
#include "app/gui/debug/run_motions.h"
#include "app/gui/debug/value_lookup.h"
#include "core/base/parallel.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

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

/// Makes the edit at the cursor, and notes that place in it.
RunEdit made(RunEdit edit, Session& session) {
    edit.keepsGraphsAlive = session.snapshot();
    edit.cursor = session.cursor();
    edit.next = edit.keepsGraphsAlive->current();
    edit.apply(session);
    return edit;
}

}  // namespace

void Debugger::edit(const QString& title, bool moves, const std::function<RunEdit(Session&)>& change) {
    perform(title, [this, moves, change](Session& session, RunControl&) -> Reply {
        const RunEdit latest = change(session);
        return [this, latest, show = publish(session, moves)] {
            // The run has forgotten what came after it.
            std::vector<RunEdit> kept = edits_;
            std::erase_if(
                kept, [&](const RunEdit& old) { return old.cursor + (old.subject.isNode() ? 1 : 0) > latest.cursor; });
            kept.push_back(latest);
            setEdits(std::move(kept));
            show();
        };
    });
}

void Debugger::setEdits(std::vector<RunEdit> edits) {
    if (!edits.empty() || !edits_.empty()) {
        const std::vector<RunEdit> shownUntilNow = std::exchange(edits_, std::move(edits));
        emit editsChanged();
    }
}

void Debugger::replace(const GraphSelection& value, const QString& description,
                       const std::function<Tensor(const Tensor&)>& change) {
    const ValueInfo* info = &value.graph->value(value.value);
    const RunEdit replacing{value, description, [info, change](Session& session) {
                                session.replace(*info, change(session.value(*info).tensor()));
                            }};
    edit("Replacing a tensor", false, [replacing, info, keepAlive = snapshot_](Session& session) {
        const SnapshotPointer before = session.snapshot();
        if (!isSpent(replacing.subject, *before)) {
            return made(replacing, session);
        }
        session.seek(stepOfLatest(*info, session));
        try {
            return made(replacing, session);
        } catch (const Error&) {
            session.seek(before->cursor);
            throw;
        }
    });
}

void Debugger::supply(const QString& description, const std::function<Values(const Graph&, const Node&)>& outputsOf) {
    edit("Supplying outputs", true, [description, outputsOf](Session& session) {
        const StackFrame frame = session.snapshot()->stack.back();
        if (frame.node == nullptr) {
            fail(ErrorKind::InvalidInput, "the run has ended, so there is no node to supply");
        }
        const auto apply = [outputs = outputsOf(*frame.graph, *frame.node), node = frame.node->name](Session& run) {
            if (const Node* next = run.snapshot()->current(); next == nullptr || next->name != node) {
                fail(ErrorKind::InvalidInput, "the run no longer comes to {} at that step", node);
            }
            run.supply(outputs);
        };
        return made({selectionOf(*frame.graph, *frame.node), description, apply}, session);
    });
}

void Debugger::undo(std::size_t index) {
    // A command that is under way may yet add to the list.
    if (index >= edits_.size() || isBusy()) {
        return;
    }
    std::vector<RunEdit> others = edits_;
    others.erase(others.begin() + std::ptrdiff_t(index));
    perform("Undoing the edit", [this, others](Session& session, RunControl& control) -> Reply {
        const CancellationScope leftToTheSession(nullptr);
        const SnapshotPointer before = session.snapshot();
        session.rewind();
        std::vector<RunEdit> kept;
        QString loss;
        for (const RunEdit& edit : others) {
            try {
                moveTo(session, edit.cursor, edit.next, control);
                if (session.cursor() != edit.cursor) {
                    fail(ErrorKind::InvalidInput, "the run stopped before that step");
                }
                edit.apply(session);
                kept.push_back(edit);
            } catch (const Error& error) {
                loss = "The edit of " + qs(edit.name()) + " and those after it are undone too: " + qs(error.what());
                break;
            }
        }
        moveTo(session, before->cursor, before->current(), control);
        return [this, kept, loss, show = publish(session, false)] {
            setEdits(kept);
            show();
            if (!loss.isEmpty()) {
                emit failed(loss);
            }
        };
    });
}

}  // namespace graphstep
