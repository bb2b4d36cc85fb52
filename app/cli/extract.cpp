#include "executors/extract.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "core/base/error.h"
#include "core/graph/model_lookup.h"
#include "executors/opening.h"

namespace graphstep::cli {

ExitCode extract(const Arguments& arguments) {
    const ModelPointer model = openModel(arguments.model, arguments.feeds.weights, arguments.feeds.signature);
    const NodeLocation first = requireNode(*model, arguments.node);
    const NodeLocation last = arguments.lastNode.empty() ? first : requireNode(*model, arguments.lastNode);
    if (last.graph != first.graph || last.node < first.node) {
        fail(ErrorKind::InvalidInput, "{} does not follow {} in the same graph", last.node->name, first.node->name);
    }
    Session session(model, loadFeeds(*model, arguments.feeds), {.memoryBudget = arguments.feeds.memory});
    reportInputs(*model, session.inputs());
    session.setBreakpoints({{.node = first.node->name, .iteration = arguments.iteration}});
    if (const Stop stop = session.advance(Motion::Continue, Progress().control());
        stop.reason != StopReason::Breakpoint) {
        fail(stop.reason == StopReason::Paused ? ErrorKind::Cancelled : ErrorKind::InvalidInput,
             "the run does not reach {}{}: {}", first.node->name,
             arguments.iteration ? text(" in iteration {}", *arguments.iteration) : "",
             stop.message.empty() ? text("it has {}", name(stop.reason)) : stop.message);
    }
    print(writeReproducer(session, *first.graph, *first.node, *last.node, arguments.output));
    return Done;
}

}  // namespace graphstep::cli
