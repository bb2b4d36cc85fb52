#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor/value.h"

namespace graphstep {

struct Dimension {
    std::int64_t extent = -1;   ///< -1 when it is not fixed.
    std::string symbol;         ///< Such as "batch"; may be empty.
    std::int64_t lowest = 0;    ///< Bounds on an extent that is not fixed.
    std::int64_t highest = -1;  ///< -1 when there is none.

    [[nodiscard]] bool isFixed() const { return extent >= 0; }
    [[nodiscard]] bool admits(std::int64_t actual) const;
    bool operator==(const Dimension&) const = default;
};

/// What a file or shape inference says about a value, any part of which may be unknown.
struct TypeInfo {
    /// Containers around the tensor, outermost first. Empty for a plain tensor.
    std::vector<ValueKind> containers;
    DType dtype = DType::Unknown;
    std::optional<std::vector<Dimension>> dims;  ///< None when the rank is unknown.

    [[nodiscard]] static TypeInfo of(DType type, const Shape& shape);
    [[nodiscard]] bool isKnown() const { return dtype != DType::Unknown || dims.has_value(); }
    [[nodiscard]] std::optional<Shape> fixedShape() const;
    [[nodiscard]] bool admits(const Shape& shape) const;
    bool operator==(const TypeInfo&) const = default;
};

/// "224", "batch", "1..4" or "?".
[[nodiscard]] std::string describe(const Dimension& dimension);
/// "f32[batch,3,224,224]", "sequence<f32[?]>", or "f32[...]" for an unknown rank.
[[nodiscard]] std::string describe(const TypeInfo& type);

}  // namespace graphstep
