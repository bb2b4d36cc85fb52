#pragma once

#include <cstdint>

namespace graphstep::diff {

/// How one budget is shared out. One examination or one screen is at work at a time, and the others stand idle.
struct MemoryShares {
    std::int64_t whole = std::int64_t{2} << 30;

    /// For each side of the one at work.
    [[nodiscard]] std::int64_t side() const { return whole / 8 * 3; }
    /// For the results of experiments that may be needed again.
    [[nodiscard]] std::int64_t scratch() const { return whole / 16; }
    /// For each side of an idle examination, of which there are at most two.
    [[nodiscard]] std::int64_t idleSide() const { return whole / 32; }
};

}  // namespace graphstep::diff
