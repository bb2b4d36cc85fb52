#pragma once

#include <optional>
#include <vector>

#include "executors/diff/evidence/region_test.h"

namespace graphstep::diff {

/// A weight of A's region and the one of B's that looks like it.
struct WeightPair {
    ValueId a = noValue;
    ValueId b = noValue;
    Tensor own;
    Tensor other;  ///< Dequantised, and in the shape and type of `own`.
    /// `own`, with B's elements where those are further off than rounding takes them. None if there are no such.
    std::optional<Tensor> withStrays;
    std::int64_t strays = 0;
    bool isRoundedCopy = false;  ///< No element is further off than half a step.
};

/// Every form in which B's region holds a weight that could stand for this one.
struct WeightOfB {
    ValueId id = noValue;
    Tensor real;
    std::optional<Tensor> step;  ///< Known at once for a packed weight.
};

[[nodiscard]] std::vector<WeightOfB> weightsOfB(const Pass& b, const Region& region);

/// The ways to bring a weight of B into the shape of one of A's, a square matrix's transposition included.
[[nodiscard]] std::vector<LineUp> weightLineUps(const Shape& a, const Shape& b);

/// Compares corresponding weights whole. Those that are equal are left out. Unless `isThorough`, so is the question
/// whether one that is nearly equal is a rounded copy.
[[nodiscard]] std::vector<WeightPair> pairWeights(const Alignment& alignment, const Region& regionA,
                                                  const Region& regionB, bool isThorough);

/// A has weights with one number for each channel, and B has every one of them all but unchanged.
[[nodiscard]] bool keepsBiases(const Alignment& alignment, const Region& regionA, const Region& regionB,
                               const Offsets& offsets);

/// B has the weight of A's one node at another scale, and no node that could make up for it.
[[nodiscard]] bool hasScaledWeight(const Alignment& alignment, const Region& regionA, const Region& regionB);

}  // namespace graphstep::diff
