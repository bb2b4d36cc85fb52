#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/graph/graph.h"
#include "core/tensor/summary.h"

namespace graphstep {

struct Recipe;

/// One value of a run. Its elements may be dropped, if it knows how to get them back.
struct Slot {
    Value value;
    bool isResident = true;
    std::shared_ptr<const Recipe> recipe;  ///< Null for a value that is always kept.
    /// For a value passed into or out of a body: the slot that it came from, and the first of that chain.
    Slot* passedFrom = nullptr;
    Slot* original = nullptr;
    std::shared_ptr<const ValueSummary> summary;
    const ValueInfo* source = nullptr;  ///< The input or weight that it is, or the tensor that the user replaced.
    std::int64_t step = -1;             ///< The step that computed it.
    bool isComputed = false;            ///< By a node, rather than fed or stored.
    std::uint64_t lastUse = 0;
    int checkpointLevel = 0;
    /// For a weight, and what a few nodes make of weights alone: how many nodes that takes. Otherwise -1.
    int weightDistance = -1;

    [[nodiscard]] bool isWeightLike() const { return weightDistance >= 0; }
    [[nodiscard]] Slot& root() { return original != nullptr ? *original : *this; }
};

using SlotPointer = std::shared_ptr<Slot>;
using Slots = std::vector<SlotPointer>;  ///< Null for a skipped input or output.
using Computation = std::function<Values(std::span<const Value>)>;

struct Recipe {
    std::vector<Slot*> inputs;
    std::vector<Slot*> outputs;
    Computation compute;
    std::uint64_t serial = 0;  ///< Greater than that of every recipe that it depends on.
};

/// Makes the slots of a run. With a budget it keeps them all, dropping elements to stay within it and recomputing
/// them on demand. Without one it remembers nothing, and a value is freed with the last pointer to its slot.
class TensorCache {
public:
    explicit TensorCache(std::optional<std::int64_t> budget) : budget_(budget) {}

    [[nodiscard]] SlotPointer keep(Value value);
    /// The same slot for as long as one is in use. Loaded by get().
    [[nodiscard]] SlotPointer weight(const ValueInfo& info);
    /// Slots for `outputs`, which `compute` has just given for `inputs` and would give again.
    [[nodiscard]] Slots record(const Slots& inputs, Values outputs, Computation compute);
    /// The same value under a new identity, so that replacing it leaves the old one alone.
    [[nodiscard]] SlotPointer pass(const SlotPointer& slot);

    [[nodiscard]] Value get(Slot* slot);
    [[nodiscard]] Values get(const Slots& slots);
    const std::shared_ptr<const ValueSummary>& summary(Slot& slot);

    /// `lister` appends the slots that the steps still to come will read.
    void setLiveSet(std::function<void(std::vector<Slot*>&)> lister) { listLive_ = std::move(lister); }
    /// Called between steps: takes a checkpoint if one is due, and drops what is over the budget.
    void settle();
    /// Says how much of the budget the run's other records take.
    void setOverhead(std::int64_t bytes) { overhead_ = bytes; }
    /// Drops elements until at most `bytes` are left, beside what is live. The budget stays as it is.
    void shrinkTo(std::int64_t bytes);

    [[nodiscard]] std::size_t slotCount() const { return all_.size(); }
    /// Frees the slots made after the first `count`. Nothing may refer to them any more.
    void forgetAfter(std::size_t count);

private:
    [[nodiscard]] SlotPointer create();
    void admit(Slot& slot, Value value);
    Value recompute(Slot& wanted);
    [[nodiscard]] std::vector<Slot*> liveSet() const;
    /// What it could drop, and the weight-like part of that, without what was asked for last.
    [[nodiscard]] std::pair<std::int64_t, std::int64_t> bytesBesideLast() const;
    void trim();
    void keepWithin(std::int64_t room, std::int64_t roomForWeights);
    void recount();

    std::optional<std::int64_t> budget_;
    Slots all_;
    std::unordered_map<const Weight*, std::weak_ptr<Slot>> weights_;
    std::vector<Slot*> droppable_;
    std::function<void(std::vector<Slot*>&)> listLive_;
    std::int64_t droppableBytes_ = 0;
    std::int64_t weightBytes_ = 0;  ///< The part of those that is weight-like.
    std::int64_t bytesAfterTrim_ = 0;
    std::int64_t weightBytesAfterTrim_ = 0;
    std::int64_t overhead_ = 0;
    /// What was asked for last. It stays whatever its size, as it is in use and the next request often follows from it.
    const Slot* lastResult_ = nullptr;
    const Slot* lastWeight_ = nullptr;
    std::int64_t bytesSinceCheckpoint_ = 0;
    std::uint64_t checkpoints_ = 0;
    std::uint64_t clock_ = 0;
};

}  // namespace graphstep
