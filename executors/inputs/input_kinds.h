#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/graph/graph.h"

// What an input and its axes are for, judged by names, types and uses.
namespace graphstep {

enum class InputKind : std::uint8_t {
    Other,
    Mask,
    Positions,
    Segments,
    Offset,
    SampleRate,
    Beams,        ///< The row of a cache that each row of the batch continues.
    CacheSwitch,  ///< True once the cache holds something.
};

[[nodiscard]] InputKind kindOf(const ValueInfo& input);

enum class AxisKind : std::uint8_t { Batch, Past, Channels, Side, Samples, Length };

/// Of an axis that the input leaves open.
[[nodiscard]] AxisKind axisKindOf(const ValueInfo& input, std::size_t axis);

/// The rows of the smallest table that the value indexes, looking through nodes that only reshape or cast it.
[[nodiscard]] std::optional<std::int64_t> indexBound(const Graph& graph, const ValueInfo& value);

/// The integers are only computed with. They never become an index, a size or a count, so any value is valid.
[[nodiscard]] bool isPlainInteger(const Graph& graph, ValueId input);

/// The constants that the input is compared with, and 0 if it is read as a truth value.
[[nodiscard]] std::vector<double> thresholdsOf(const Graph& graph, ValueId input);

}  // namespace graphstep
