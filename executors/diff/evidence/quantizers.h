#pragma once

#include <optional>
#include <vector>

#include "executors/diff/evidence/experiment.h"
#include "executors/diff/policy/evidence.h"
#include "executors/ops/rounding.h"

namespace graphstep::diff {

/// A node that rounds floats to a grid and does nothing else, with the one that turns them back if it is in the region.
/// What it did in a run is known exactly, so a test can leave it out rather than allow for its noise.
struct Quantizer {
    ValueId source = noValue;
    ValueId result = noValue;
    std::vector<NodeId> nodes;
    Grid grid;
};

/// Those of a region whose results were indeed their sources rounded, which they are not if two scales disagree.
[[nodiscard]] std::vector<Quantizer> quantizersIn(const Pass& pass, const Region& region, ValueId root);
/// A quantiser's result is read back with another zero point, which moves every value alike.
[[nodiscard]] bool hasShiftedQuantizer(const Pass& pass, const Region& region, ValueId root);

/// The grid on which a value lies because a node of the region has rounded it, or because it is made of integers.
[[nodiscard]] std::optional<Grid> gridBehind(const Pass& pass, const Region& region, ValueId id);

// Both give F32.
[[nodiscard]] Tensor clamped(const Tensor& values, const Grid& grid);
[[nodiscard]] Tensor snapped(const Tensor& values, const Grid& grid);

/// With `sparesNegatives`, a range that starts at zero is taken for a Relu.
[[nodiscard]] Clipping clippingOf(const Tensor& values, const Grid& grid, bool sparesNegatives);

/// Makes each of these quantisers of an experiment pass its source on unchanged, though not below a range that starts
/// at zero.
[[nodiscard]] Experiment::Hook bypassing(const Experiment& experiment, const std::vector<Quantizer>& quantizers);

}  // namespace graphstep::diff
