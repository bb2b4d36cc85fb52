#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor/summary.h"

namespace graphstep {

/// One level of the path from the main graph to a step: a body of `node`.
struct FrameRecord {
    std::string node;
    std::string body;
    std::optional<std::int64_t> iteration;  ///< Only in a loop.
    bool operator==(const FrameRecord&) const = default;
};

struct OutputRecord {
    std::string name;
    ValueSummary summary;
};

/// One execution of a node, told by names alone so that it outlives its model.
struct StepRecord {
    std::string node;
    std::string op;
    std::vector<FrameRecord> frames;  ///< Outermost first.
    std::vector<std::string> inputs;  ///< Empty where one is skipped.
    std::vector<OutputRecord> outputs;
    double durationUs = 0;
    bool supplied = false;             ///< The user gave the outputs; nothing was computed.
    std::vector<std::string> ignored;  ///< What a lenient run left out of the node; see core/graph/unread.h.
};

/// "Loop_25 (iteration 3) > If_7 (then_branch)".
[[nodiscard]] std::string describe(const std::vector<FrameRecord>& frames);

}  // namespace graphstep
