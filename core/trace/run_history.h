#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/trace/snapshot.h"
#include "core/trace/step_record.h"

namespace graphstep {

enum class Motion : std::uint8_t {
    Into,      ///< One node; stops at the first node of a body.
    Over,      ///< One node, with all its bodies.
    Out,       ///< Until the node that owns this body has finished.
    Continue,  ///< Until a breakpoint, a failure or the end.
    Back,      ///< Undoes one executed node.
};

/// One of the values that a tensor has had in a run: a body's tensors have one for each time that it ran.
struct Occurrence {
    std::vector<FrameRecord> frames;
    std::int64_t step = 0;                        ///< The earliest cursor at which it can be seen.
    std::shared_ptr<const ValueSummary> summary;  ///< Null for a weight and for a slice that a loop has cut.
};

/// The steps that a run has executed, and a cursor among them: what a live run and a saved one have in common.
class RunHistory {
public:
    virtual ~RunHistory() = default;

    /// Puts the cursor after `steps` steps, at most stepCount().
    virtual Stop seek(std::int64_t steps) = 0;

    [[nodiscard]] virtual SnapshotPointer snapshot() const = 0;
    [[nodiscard]] virtual std::int64_t cursor() const = 0;
    [[nodiscard]] virtual std::int64_t stepCount() const = 0;
    [[nodiscard]] virtual StepRecord step(std::int64_t index) const = 0;

    /// The latest value before the cursor. Stored weights always have one. Absent if there is none to be had.
    [[nodiscard]] virtual Value value(const ValueInfo& info) = 0;
    /// Every value that the tensor has had in the steps executed so far, in order.
    [[nodiscard]] virtual std::vector<Occurrence> occurrences(const ValueInfo& info) const = 0;
    [[nodiscard]] virtual Value value(const ValueInfo& info, std::size_t occurrence) = 0;
};

}  // namespace graphstep
