#pragma once

#include <cstdint>
#include <unordered_map>

#include "executors/inputs/feeds.h"
#include "executors/repair/splice.h"

namespace graphstep::repair {

/// Values by their keys, up to a number of bytes.
struct Memo {
    std::int64_t spareBytes = 0;
    std::unordered_map<std::uint64_t, Value> values;

    void offer(std::uint64_t key, const Value& value);
};

/// What both sides are fed for one sample.
struct SampleInputs {
    BoundInputs a;
    BoundInputs b;
    std::uint64_t seed = 0;
};

/// Runs splices, and computes nothing twice that it has room to keep.
class SpliceRun {
public:
    SpliceRun(std::int64_t memoryBudget, std::int64_t mostSteps) : weights_{memoryBudget}, mostSteps_(mostSteps) {}

    /// `earlier` holds values of other runs on the same inputs, and gets those of this one as far as it has room.
    /// Fails as a node does, and honours a CancellationScope.
    [[nodiscard]] Values run(const Splice& splice, const SampleInputs& inputs, Memo& earlier);

    [[nodiscard]] std::int64_t count() const { return count_; }
    void forgetWeights();

private:
    Memo weights_;  ///< And what is computed from them alone.
    std::int64_t mostSteps_;
    std::int64_t count_ = 0;
};

}  // namespace graphstep::repair
