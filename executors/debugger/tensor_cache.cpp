#include "executors/debugger/tensor_cache.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <unordered_set>

#include "core/base/parallel.h"

namespace graphstep {
namespace {

/// Dropping a value this small saves less than its recipe takes, and shapes and conditions are asked for often.
constexpr std::int64_t smallestDropped = 64;

}  // namespace

SlotPointer TensorCache::create() {
    auto slot = std::make_shared<Slot>();
    if (budget_) {
        all_.push_back(slot);
    }
    return slot;
}

SlotPointer TensorCache::keep(Value value) {
    SlotPointer slot = create();
    slot->value = std::move(value);
    return slot;
}

SlotPointer TensorCache::weight(const ValueInfo& info) {
    std::weak_ptr<Slot>& known = weights_[info.weight.get()];
    SlotPointer slot = known.lock();
    if (!slot) {
        known = slot = create();
        slot->isResident = false;
        slot->source = &info;
        slot->recipe = std::make_shared<const Recipe>(
            Recipe{.outputs = {slot.get()},
                   .compute = [weight = info.weight](std::span<const Value>) { return Values{weight->load()}; }});
    }
    return slot;
}

Slots TensorCache::record(const Slots& inputs, Values outputs, Computation compute) {
    Slots slots(outputs.size());
    std::ranges::generate(slots, [this] { return create(); });
    std::shared_ptr<Recipe> recipe;
    if (budget_) {
        recipe = std::make_shared<Recipe>(Recipe{.compute = std::move(compute), .serial = ++clock_});
        for (const SlotPointer& input : inputs) {
            recipe->inputs.push_back(input ? &input->root() : nullptr);
        }
    }
    for (std::size_t i = 0; i < slots.size(); ++i) {
        if (recipe) {
            recipe->outputs.push_back(slots[i].get());
            slots[i]->recipe = recipe;
            bytesSinceCheckpoint_ += outputs[i].byteSize();
        }
        admit(*slots[i], std::move(outputs[i]));
    }
    return slots;
}

SlotPointer TensorCache::pass(const SlotPointer& slot) {
    if (!budget_ || !slot) {
        return slot;
    }
    SlotPointer alias = create();
    alias->passedFrom = slot.get();
    alias->original = &slot->root();
    return alias;
}

void TensorCache::admit(Slot& slot, Value value) {
    slot.value = std::move(value);
    slot.isResident = true;
    slot.lastUse = ++clock_;
    if (const std::int64_t bytes = budget_ && slot.recipe->compute ? slot.value.byteSize() : 0;
        bytes >= smallestDropped) {
        droppable_.push_back(&slot);
        droppableBytes_ += bytes;
    }
}

Value TensorCache::get(Slot* slot) {
    if (slot == nullptr) {
        return {};
    }
    Slot& root = slot->root();
    root.lastUse = ++clock_;
    return root.isResident ? root.value : recompute(root);
}

Values TensorCache::get(const Slots& slots) {
    Values values;
    values.reserve(slots.size());
    for (const SlotPointer& slot : slots) {
        values.push_back(get(slot.get()));
    }
    return values;
}

const std::shared_ptr<const ValueSummary>& TensorCache::summary(Slot& slot) {
    Slot& root = slot.root();
    if (!root.summary) {
        const Value value = get(&root);
        // A step that has run must be able to finish its record.
        const CancellationScope uninterrupted(nullptr);
        root.summary = std::make_shared<const ValueSummary>(summarize(value));
    }
    return root.summary;
}

/// Runs the missing recipes once each, oldest first. What they still need is held here, out of reach of trim().
Value TensorCache::recompute(Slot& wanted) {
    struct Held {
        Value value;
        int uses = 0;
    };
    std::unordered_map<const Slot*, Held> held{{&wanted, {.uses = 1}}};
    std::vector<const Recipe*> recipes{wanted.recipe.get()};
    std::unordered_set<const Recipe*> planned{wanted.recipe.get()};
    for (std::size_t i = 0; i < recipes.size(); ++i) {
        for (const Slot* input : recipes[i]->inputs) {
            if (input != nullptr && held[input].uses++ == 0) {
                held[input].value = input->value;
                // Weights are loaded just before their use instead, or they would all be held at once.
                if (!input->isResident && input->recipe->serial != 0 && planned.insert(input->recipe.get()).second) {
                    recipes.push_back(input->recipe.get());
                }
            }
        }
    }
    std::ranges::sort(recipes, {}, &Recipe::serial);
    for (const Recipe* recipe : recipes) {
        throwIfCancelled();
        Values inputs;
        for (Slot* input : recipe->inputs) {
            const bool isUnloaded = input != nullptr && input->recipe && input->recipe->serial == 0;
            inputs.push_back(isUnloaded ? get(input) : held[input].value);
            if (--held[input].uses <= 0) {
                held.erase(input);
            }
        }
        Values outputs = recipe->compute(inputs);
        for (std::size_t i = 0; i < recipe->outputs.size(); ++i) {
            Slot& output = *recipe->outputs[i];
            if (const auto user = held.find(&output); user != held.end()) {
                user->second.value = outputs[i];
            }
            if (!output.isResident) {
                admit(output, std::move(outputs[i]));
            }
        }
        trim();
    }
    return held[&wanted].value;
}

std::vector<Slot*> TensorCache::liveSet() const {
    std::vector<Slot*> live;
    if (listLive_) {
        listLive_(live);
    }
    for (Slot*& slot : live) {
        slot = &slot->root();
    }
    return live;
}

void TensorCache::settle() {
    if (budget_ && bytesSinceCheckpoint_ > *budget_ / 4) {
        bytesSinceCheckpoint_ = 0;
        // Every second checkpoint ranks higher, every fourth higher still, so those that survive are evenly spread.
        const int level = 1 + std::countr_zero(++checkpoints_);
        for (Slot* slot : liveSet()) {
            slot->checkpointLevel = slot->source != nullptr ? 0 : std::max(slot->checkpointLevel, level);
        }
    }
    trim();
}

void TensorCache::trim() {
    // A quarter of the budget is cleared at a time, so that sorting costs little for each step.
    if (!budget_ || droppableBytes_ <= std::max(*budget_, bytesAfterTrim_ + *budget_ / 4)) {
        return;
    }
    const std::vector<Slot*> liveList = liveSet();
    const std::unordered_set<const Slot*> live(liveList.begin(), liveList.end());
    std::int64_t checkpointBytes = 0;
    for (const Slot* slot : droppable_) {
        checkpointBytes += slot->checkpointLevel > 0 && !live.contains(slot) ? slot->value.byteSize() : 0;
    }
    std::ranges::sort(droppable_, {},
                      [](const Slot* slot) { return std::tuple(slot->checkpointLevel, slot->lastUse); });
    const auto drop = [&](Slot* slot) {
        droppableBytes_ -= slot->value.byteSize();
        slot->value = {};
        slot->isResident = false;
    };
    for (Slot* slot : droppable_) {
        if (slot->checkpointLevel > 0 && checkpointBytes > *budget_ / 2 && !live.contains(slot)) {
            checkpointBytes -= slot->value.byteSize();
            drop(slot);
        }
    }
    for (Slot* slot : droppable_) {
        // A live weight is only a read away; a live activation might cost the whole run.
        if (droppableBytes_ > *budget_ / 4 * 3 && slot->isResident &&
            (slot->source != nullptr || !live.contains(slot))) {
            drop(slot);
        }
    }
    std::erase_if(droppable_, [](const Slot* slot) { return !slot->isResident; });
    bytesAfterTrim_ = droppableBytes_;
}

}  // namespace graphstep
