#include "executors/diff/sides/body_replay.h"

#include <algorithm>

namespace graphstep::diff {

BodyReplay::BodyReplay(const Graph& graph, const Node& node, Values operands, Circumstances before,
                       std::optional<PassCounts> counts)
    : graph_(graph),
      node_(node),
      operands_(std::move(operands)),
      before_(std::move(before)),
      counts_(std::move(counts)) {}

Value BodyReplay::value(const ValueInfo& info, const Frames& frames) {
    BodyReplay* owner = ownerOf(frames);
    Slot* slot = owner != nullptr ? owner->find(info, frames.back()) : nullptr;
    return slot != nullptr ? owner->run_->cache().get(slot) : Value();
}

std::shared_ptr<const ValueSummary> BodyReplay::summary(const ValueInfo& info, const Frames& frames) {
    BodyReplay* owner = ownerOf(frames);
    Slot* slot = owner != nullptr ? owner->find(info, frames.back()) : nullptr;
    return slot != nullptr ? owner->run_->cache().summary(*slot) : nullptr;
}

std::int64_t BodyReplay::stepsTaken(const ValueInfo& info, const Frames& frames) {
    BodyReplay* owner = ownerOf(frames);
    return owner != nullptr && owner->find(info, frames.back()) != nullptr ? owner->stepsTaken_.at(&info) : 0;
}

Passes BodyReplay::passes(const Graph& body, const Frames& frames) {
    BodyReplay* owner = ownerOf(frames);
    if (owner == nullptr) {
        return {};
    }
    if (!owner->counts_) {
        LoneRun run(owner->graph_, owner->node_, owner->operands_, owner->before_);
        run.finish();
        owner->counts_ = run.passes();
    }
    Passes passes{frames, owner->counts_->byBody[&body]};
    if (owner->counts_->areIterations) {
        passes.first.back().iteration = 0;
    }
    return passes;
}

BodyReplay* BodyReplay::ownerOf(std::span<const FrameRecord> frames) {
    if (frames.size() == 1) {
        return this;
    }
    const auto owner = goTo(frames[0]) ? owners_.find(frames[1].node) : owners_.end();
    if (owner == owners_.end()) {
        return nullptr;
    }
    if (const auto& [node, before] = owner->second; !inner_ || &inner_->node_ != node) {
        Values operands;
        for (const ValueId id : node->dependencies()) {
            const ValueInfo& info = pass_->graph->value(id);
            Slot* slot = find(info, frames[0]);
            const auto given = std::ranges::find_if(
                *before.weights, [&](const auto& weight) { return weight.first->weight == info.weight; });
            operands.push_back(slot != nullptr || !info.weight  ? run_->cache().get(slot)
                               : given != before.weights->end() ? given->second
                                                                : Value(info.weight->load()));
        }
        inner_ = std::make_unique<BodyReplay>(*pass_->graph, *node, std::move(operands), before);
    }
    return inner_->ownerOf(frames.subspan(1));
}

Slot* BodyReplay::find(const ValueInfo& info, const FrameRecord& frame) {
    const auto found = goTo(frame) ? slots_.find(&info) : slots_.end();
    return found != slots_.end() ? found->second.get() : nullptr;
}

bool BodyReplay::goTo(const FrameRecord& frame) {
    const auto isWanted = [&](const Activation& pass) {
        return pass.iteration == frame.iteration && pass.role == frame.body;
    };
    if (pass_ && isWanted(*pass_)) {
        return true;
    }
    // Without a pass, the last search failed or was cancelled, and the run is anywhere.
    const bool liesAhead = pass_ && pass_->iteration < frame.iteration;
    pass_ = nullptr;
    slots_.clear();
    owners_.clear();
    inner_.reset();
    if (!liesAhead) {
        run_.emplace(graph_, node_, operands_, before_);
    }
    while (!run_->machine().isFinished()) {
        if (const Event event = run_->step();
            !event.isStep() && event.entered->depth == 1 && isWanted(*event.entered)) {
            record(event);
            return true;
        }
    }
    return false;
}

void BodyReplay::record(const Event& entry) {
    const Graph& body = *entry.entered->graph;
    const auto keep = [&](const std::vector<ValueId>& ids, std::span<const SlotPointer> slots) {
        for (std::size_t i = 0; i < ids.size(); ++i) {
            if (slots[i]) {
                slots_[&body.value(ids[i])] = slots[i];
                stepsTaken_[&body.value(ids[i])] = run_->machine().stepsTaken();
            }
        }
    };
    keep(body.inputs, entry.outputs);
    keep(body.captures, std::span(entry.outputs).subspan(body.inputs.size()));
    for (Position at = run_->machine().position(); at.activation->depth > 0; at = run_->machine().position()) {
        const bool isOwn = at.activation->depth == 1;
        if (isOwn && at.isNodeStart && !at.node->bodies.empty()) {
            owners_[at.node->name] = {at.node, run_->machine().circumstances()};
        }
        if (const Event event = run_->step(); isOwn && event.isStep()) {
            keep(at.node->outputs, event.outputs);
        }
    }
    pass_ = entry.entered;
}

}  // namespace graphstep::diff
