#include "executors/debugger/event.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/graph/dialect.h"
#include "core/graph/unread.h"

namespace graphstep {

std::vector<FrameRecord> Activation::frames() const {
    std::vector<FrameRecord> records;
    for (const Activation* level = this; level->parent; level = level->parent.get()) {
        records.push_back({level->owner->name, level->role, level->iteration});
    }
    std::ranges::reverse(records);
    return records;
}

std::optional<std::int64_t> Activation::innermostIteration() const {
    return iteration || !parent ? iteration : parent->innermostIteration();
}

std::string Position::describe() const {
    const std::string outer = graphstep::describe(activation->frames());
    return text("{}{}{} ({} {})", outer, outer.empty() ? "" : " > ", node->name, node->dialect->name,
                describeOperator(*node));
}

StepRecord recordOf(const Event& step, TensorCache& cache) {
    const Node& node = step.node();
    StepRecord record{.node = node.name,
                      .op = node.op,
                      .frames = step.position.activation->frames(),
                      .durationUs = step.durationUs,
                      .supplied = step.isSupplied,
                      .ignored = ignoredParts(node)};
    for (const ValueId id : node.inputs) {
        record.inputs.push_back(id != noValue ? step.graph().value(id).name() : std::string());
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        if (step.outputs[i]) {
            record.outputs.push_back({step.graph().value(node.outputs[i]).name(), *cache.summary(*step.outputs[i])});
        }
    }
    return record;
}

}  // namespace graphstep
