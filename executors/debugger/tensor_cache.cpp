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
/// Reading a weight again into memory that was just freed costs about as much as touching new memory to keep it.
constexpr std::int64_t mostWeightBytes = std::int64_t{32} << 20;
/// Enough to unpack, scale and transpose a weight.
constexpr int farthestFromWeights = 8;

int weightDistanceAfter(const Slots& inputs) {
    int distance = -1;
    for (const SlotPointer& input : inputs) {
        if (input && !input->root().isWeightLike()) {
            return -1;
        }
        distance = input ? std::max(distance, input->root().weightDistance + 1) : distance;
    }
    return distance <= farthestFromWeights ? distance : -1;
}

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
        slot->weightDistance = 0;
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
    const int weightDistance = budget_ ? weightDistanceAfter(inputs) : -1;
    for (std::size_t i = 0; i < slots.size(); ++i) {
        if (recipe) {
            slots[i]->weightDistance = weightDistance;
            recipe->outputs.push_back(slots[i].get());
            slots[i]->recipe = recipe;
            bytesSinceCheckpoint_ += slots[i]->isWeightLike() ? 0 : outputs[i].byteSize();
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
        weightBytes_ += slot.isWeightLike() ? bytes : 0;
    }
}

Value TensorCache::get(Slot* slot) {
    if (slot == nullptr) {
        return {};
    }
    Slot& root = slot->root();
    root.lastUse = ++clock_;
    if (budget_) {
        (root.isWeightLike() ? lastWeight_ : lastResult_) = &root;
    }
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
    trim();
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
        inputs.clear();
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
            slot->checkpointLevel = slot->isWeightLike() ? 0 : std::max(slot->checkpointLevel, level);
        }
    }
    trim();
}

std::pair<std::int64_t, std::int64_t> TensorCache::bytesBesideLast() const {
    const auto bytesOf = [](const Slot* slot) {
        const std::int64_t bytes =
            slot != nullptr && slot->recipe && slot->recipe->compute ? slot->value.byteSize() : 0;
        return bytes >= smallestDropped ? bytes : 0;
    };
    return {droppableBytes_ - bytesOf(lastResult_) - bytesOf(lastWeight_), weightBytes_ - bytesOf(lastWeight_)};
}

void TensorCache::trim() {
    if (!budget_) {
        return;
    }
    // A part of the room is cleared at a time, so that sorting costs little for each step.
    const std::int64_t room = std::max(*budget_ - overhead_, *budget_ / 8);
    const std::int64_t roomForWeights = std::min(room / 2, mostWeightBytes);
    if (const auto [bytes, weightBytes] = bytesBesideLast();
        bytes > std::max(room, bytesAfterTrim_ + room / 4) ||
        weightBytes > std::max(roomForWeights, weightBytesAfterTrim_ + roomForWeights / 2)) {
        keepWithin(room / 4 * 3, roomForWeights / 2);
    }
}

void TensorCache::shrinkTo(std::int64_t bytes) {
    if (droppableBytes_ > bytes) {
        lastResult_ = lastWeight_ = nullptr;
        keepWithin(bytes, 0);
    }
}

/// Keeps each value that still fits, the most useful first, so that a large one never pushes out many small ones.
void TensorCache::keepWithin(std::int64_t room, std::int64_t roomForWeights) {
    const std::vector<Slot*> liveList = liveSet();
    const std::unordered_set<const Slot*> live(liveList.begin(), liveList.end());
    // A live weight is only a read away; a live activation might cost the whole run.
    const auto stays = [&](const Slot* slot) {
        return slot == lastResult_ || slot == lastWeight_ || (!slot->isWeightLike() && live.contains(slot));
    };
    const std::int64_t whole = room;
    std::int64_t roomForCheckpoints = room / 3 * 2;
    std::vector<Slot*> others;
    for (Slot* slot : droppable_) {
        if (!stays(slot)) {
            others.push_back(slot);
        } else if (const std::int64_t bytes = slot->value.byteSize(); bytes <= whole) {
            room -= bytes;  // A larger one is what its operator needs, and making room for it would not help.
        }
    }
    std::ranges::sort(others, std::greater(),
                      [](const Slot* slot) { return std::tuple(slot->checkpointLevel, slot->lastUse); });
    for (Slot* slot : others) {
        const std::int64_t bytes = slot->value.byteSize();
        const bool isCheckpoint = slot->checkpointLevel > 0;
        const bool isIdleWeight = slot->isWeightLike() && !live.contains(slot);
        if (bytes <= (isCheckpoint ? roomForCheckpoints : isIdleWeight ? std::min(room, roomForWeights) : room)) {
            room -= bytes;
            roomForCheckpoints -= isCheckpoint ? bytes : 0;
            roomForWeights -= isIdleWeight ? bytes : 0;
        } else {
            slot->value = {};
            slot->isResident = false;
        }
    }
    recount();
}

void TensorCache::recount() {
    std::erase_if(droppable_, [](const Slot* slot) { return !slot->isResident; });
    droppableBytes_ = weightBytes_ = 0;
    for (const Slot* slot : droppable_) {
        droppableBytes_ += slot->value.byteSize();
        weightBytes_ += slot->isWeightLike() ? slot->value.byteSize() : 0;
    }
    std::tie(bytesAfterTrim_, weightBytesAfterTrim_) = bytesBesideLast();
}

void TensorCache::forgetAfter(std::size_t count) {
    std::ranges::for_each(std::span(all_).subspan(count), [](const SlotPointer& slot) { slot->isResident = false; });
    lastResult_ = lastWeight_ = nullptr;
    recount();
    all_.resize(count);
}

}  // namespace graphstep
