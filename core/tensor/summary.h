#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "core/tensor/value.h"

namespace graphstep {

/// The real-valued figures cover finite elements only, and are NaN when there are none.
struct Statistics {
    double min = std::numeric_limits<double>::quiet_NaN();
    double max = std::numeric_limits<double>::quiet_NaN();
    double mean = std::numeric_limits<double>::quiet_NaN();
    double deviation = std::numeric_limits<double>::quiet_NaN();  ///< Of the population.
    std::int64_t count = 0;
    std::int64_t nan = 0;
    std::int64_t inf = 0;
    std::int64_t zeros = 0;

    /// The largest finite magnitude.
    [[nodiscard]] double absMax() const;
};

/// None for strings. A complex number counts as its two parts.
[[nodiscard]] std::optional<Statistics> statistics(const Tensor& tensor);

/// What stays known about a value after its elements are dropped.
struct ValueSummary {
    ValueKind kind = ValueKind::Absent;
    DType dtype = DType::Unknown;  ///< For a container, of its first tensor.
    Shape shape;                   ///< For a container, its length.
    std::int64_t byteSize = 0;
    std::uint64_t hash = 0;           ///< Of type, shape and elements.
    std::optional<Statistics> stats;  ///< For a container, over all its tensors.
};

[[nodiscard]] ValueSummary summarize(const Value& value);
[[nodiscard]] std::string describe(const ValueSummary& summary);

}  // namespace graphstep
