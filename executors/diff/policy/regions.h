#pragma once

#include "executors/diff/policy/evidence.h"

// Is B's region the same function as A's, apart from the rounding that the two declare? Pure functions.
namespace graphstep::diff::policy {

/// The largest ratio of an error to its limit, over the tensor, its slices, its elements, and their slopes and offsets.
/// Above 1, rounding does not explain it.
[[nodiscard]] double excess(const Reading& reading);

/// No further trial could clear it.
[[nodiscard]] bool isHopeless(const Reading& reading);

/// The error of the whole tensor that rounding explains.
[[nodiscard]] double allowedError(const Reading& reading);

/// Whether it passes only because the noise is as large as the signal.
[[nodiscard]] bool isUntested(const Reading& reading);

[[nodiscard]] bool isBiasCorrection(const Offsets& offsets);

/// Clipping is a fault if it is both of these. `effect` is what an experiment shows it to do to the outputs.
[[nodiscard]] bool isSevere(const Clipping& clipping);
[[nodiscard]] bool isCostly(double effect, const Clipping& felt);
/// It is both whatever its effect.
[[nodiscard]] bool isGross(const Clipping& clipping);

}  // namespace graphstep::diff::policy
