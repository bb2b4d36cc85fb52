#pragma once

#include <cstdint>
#include <vector>

#include "core/graph/graph.h"

namespace graphstep::diff {

/// One way in which a probe differs from the first inputs.
struct Change {
    enum class Kind : std::uint8_t {
        Size,    ///< `size` has the extent `value`.
        Call,    ///< It is call number `value` of a model with state.
        Tokens,  ///< The calls after the first bring `value` tokens, not one.
        // These are of `input`.
        Padding,
        Positions,
        Segments,
        EdgeIds,        ///< The first and the last row of its table.
        UnreachedRows,  ///< The rows of its table that differ in B.
        Switch,         ///< It is `value`.
        NegativeIntegers,
        Zeros,
        ExtremeIntegers,
        Redrawn,
        // These are of every float that is free.
        Scale,  ///< Times `value`.
        Sign,   ///< All have that of `value`.
    };

    Kind kind = Kind::Size;
    ValueId input = noValue;
    double value = 0;
    std::size_t size = 0;  ///< A position in OpenSizes::all().

    bool operator==(const Change&) const = default;
};

using Probe = std::vector<Change>;

}  // namespace graphstep::diff
