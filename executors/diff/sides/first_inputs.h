#pragma once

#include <string>
#include <vector>

#include "executors/diff/sides/shared_inputs.h"

namespace graphstep::diff {

/// Inputs for A, by its names.
struct Stimulus {
    Feeds feeds;
    std::vector<std::string> madeUp;  ///< The inputs in `feeds` that are not the user's.
};

/// Generates what the other side has a say in: an input lies inside the range of its quantiser, and state that B hides
/// starts empty. The rest is left to bindInputs().
[[nodiscard]] Stimulus firstInputs(const Model& a, const Model& b, const Wiring& wiring, const Feeds& feeds);

/// Noise of mean 0 and deviation 1, moved to another mean and deviation and kept between two bounds.
[[nodiscard]] Tensor reshapeNoise(const Tensor& noise, const Statistics& wanted);

/// It quantises data with ranges that were fixed in advance, so that other magnitudes are outside what it declares.
[[nodiscard]] bool hasFixedRanges(const Model& model);

}  // namespace graphstep::diff
