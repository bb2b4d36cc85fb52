#include "app/gui/debug/timeline_feed.h"

#include <map>

#include "app/gui/debug/debugger.h"
#include "core/layout/graph_structure.h"
#include "viewers/timeline.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

/// For the engine thread alone, which fills it before it reads any step.
using Structure = std::shared_ptr<layout::GraphStructure>;

Timeline::Plan planOf(const Graph& graph, const layout::GraphStructure& structure, bool canRun) {
    Timeline::Plan plan{.layers = std::vector<QString>(graph.nodes.size()), .canRun = canRun};
    const std::vector<bool> outline = structure.outline();
    QString layer;
    // From the end, so that constants and shape arithmetic go with the node that they lead up to.
    for (auto id = NodeId(graph.nodes.size()) - 1; id >= 0; --id) {
        const Node& node = graph.nodes[id];
        if (structure.roles[id] == layout::NodeRole::Compute) {
            const layout::ScopeId scope = structure.collapsedAround(id, outline);
            layer = scope != layout::rootScope ? qs(structure.scopes[scope].name)
                    : node.bodies.empty()      ? QString()
                                               : qs(node.name);
        }
        plan.layers[id] = layer;
        plan.hasBodies |= !node.bodies.empty();
    }
    return plan;
}

std::vector<TimelineStep> readSteps(const RunHistory& history, std::int64_t first,
                                    const layout::GraphStructure& structure) {
    // In batches, so that what the user asks for next does not wait for a long run's history.
    const std::int64_t end = std::min(history.stepCount(), first + 5000);
    std::vector<TimelineStep> steps;
    std::map<std::string, QString> labels;
    for (std::int64_t index = first; index < end; ++index) {
        const StepRecord record = history.step(index);
        QString& label = labels[record.node];
        if (label.isNull()) {
            label = qs(record.node + " (" + record.op + ')');
        }
        TimelineStep step{.label = label,
                          .node = structure.find(record.frames.empty() ? record.node : record.frames.front().node),
                          .depth = int(record.frames.size()),
                          .durationUs = float(record.durationUs)};
        for (const FrameRecord& frame : record.frames) {
            step.iteration = step.iteration < 0 ? frame.iteration.value_or(-1) : step.iteration;
        }
        for (const OutputRecord& output : record.outputs) {
            step.hasNaN |= output.summary.stats && output.summary.stats->nan > 0;
            step.hasInf |= output.summary.stats && output.summary.stats->inf > 0;
        }
        steps.push_back(std::move(step));
    }
    return steps;
}

class TimelineFeed : public QObject {
public:
    TimelineFeed(Debugger& debugger, Timeline* timeline) : QObject(timeline), debugger_(debugger), timeline_(timeline) {
        connect(timeline, &Timeline::seekRequested, &debugger, &Debugger::seek);
        connect(timeline, &Timeline::runRequested, this, [this](int node) {
            if (node >= 0) {
                debugger_.runTo(debugger_.model()->graph.nodes[node]);
            }
        });
        connect(&debugger, &Debugger::modelChanged, this, &TimelineFeed::fetchPlan);
        // Undoing an edit runs the same steps again, to other results.
        connect(&debugger, &Debugger::editsChanged, this, [this] { timeline_->setPosition(0, 0); });
        connect(&debugger, &Debugger::snapshotChanged, this, [this] {
            timeline_->setPosition(debugger_.snapshot()->cursor, debugger_.snapshot()->stepCount);
            fetchSteps();
        });
    }

private:
    void fetchPlan() {
        timeline_->setPosition(0, 0);
        timeline_->setPlan({});
        structure_ = std::make_shared<layout::GraphStructure>();
        if (!debugger_.canStep()) {
            return;
        }
        debugger_.query("plan", [this, model = debugger_.model(), structure = structure_,
                                 canRun = debugger_.canRun()](RunHistory*) {
            *structure = layout::analyzeStructure(model->graph);
            return [this, plan = planOf(model->graph, *structure, canRun)] { timeline_->setPlan(plan); };
        });
    }

    void fetchSteps() {
        debugger_.query(
            "timeline",
            [this, structure = structure_, first = timeline_->knownSteps()](RunHistory* history) -> Debugger::Reply {
                if (history == nullptr || first >= history->stepCount()) {
                    return {};
                }
                return [this, steps = readSteps(*history, first, *structure)] {
                    timeline_->append(steps);
                    fetchSteps();
                };
            });
    }

    Debugger& debugger_;
    Timeline* timeline_;
    Structure structure_;
};

}  // namespace

QWidget* makeTimeline(Debugger& debugger) {
    auto* timeline = new Timeline;
    new TimelineFeed(debugger, timeline);
    return timeline;
}

}  // namespace graphstep
