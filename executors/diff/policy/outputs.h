#pragma once

#include <optional>

#include "executors/diff/policy/evidence.h"

// What does rounding cost at an output? Pure functions.
namespace graphstep::diff::policy {

/// The first way in which an output is no longer of use.
struct Ruin {
    enum class Kind : std::uint8_t { Tolerance, Whole, Centred, Slices, Choices, Discrete };

    Kind kind = Kind::Whole;
    std::size_t axis = 0;              ///< For Slices, as is the next.
    std::vector<std::int64_t> slices;  ///< Ascending.
};

[[nodiscard]] std::optional<Ruin> ruinOf(const OutputEvidence& output, bool hasElementTolerance);

/// The relative error that may build up over a whole model.
[[nodiscard]] double driftLimit(Coarseness coarseness);

/// One figure, from 0 to about 1, that rises with every kind of ruin. Sites are ranked by it.
[[nodiscard]] double damageOf(const OutputEvidence& output);

/// Whether the earlier of two sites is to be blamed first. Damage saturates, so of two that each ruin the outputs the
/// figures say little, and the later one's error was measured on values that the earlier had spoilt.
[[nodiscard]] bool comesFirst(double earlierDamage, double laterDamage);

}  // namespace graphstep::diff::policy
