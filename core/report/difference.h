#pragma once

#include <cstdint>
#include <optional>

#include "core/tensor/value.h"

namespace graphstep {

/// An element passes if |b - a| <= atol + rtol * |a|.
struct ElementTolerance {
    double rtol = 0;
    double atol = 0;
};

/// How a value departs from its reference.
struct Difference {
    /// The L2 norm of the difference over that of the reference. Infinite if the sizes or any NaN or infinity differ.
    double relative = 0;
    double signal = 0;  ///< The root mean square of the reference's finite elements, and of their errors.
    double error = 0;
    double largest = 0;  ///< The reference's largest finite magnitude.
    double cosine = 1;
    double worst = 0;          ///< The largest finite difference of an element.
    double worstRelative = 0;  ///< `worst` over the reference's largest magnitude.
    /// Where a NaN or an infinity first differs, or else where `worst` is. -1 if the values are equal.
    std::int64_t worstIndex = -1;
    std::int64_t count = 0;
    std::int64_t unequal = 0;
    std::int64_t nonFinite = 0;  ///< Elements that are NaN or infinite on one side and otherwise on the other.
    std::int64_t outside = 0;    ///< Elements that fail the ElementTolerance, if one was given.
    bool sizesDiffer = false;
};

/// Compares elements in row-major order, whatever the shapes and the numeric types.
[[nodiscard]] Difference measure(const Value& reference, const Value& other,
                                 std::optional<ElementTolerance> tolerance = {});

/// A relative error as a signal-to-noise ratio. Infinite for no error.
[[nodiscard]] double decibels(double relativeError);

}  // namespace graphstep
