#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/graph/model.h"
#include "executors/inputs/feeds.h"

namespace graphstep {

[[nodiscard]] bool isElided(const ValueInfo& info);
/// The main graph's inputs, and then the weights that the file leaves out.
[[nodiscard]] std::vector<const ValueInfo*> feedable(const Model& model);
[[nodiscard]] std::vector<std::string> feedableNames(const Model& model);
/// Fails with the nearest name and a list of the inputs.
[[nodiscard]] const ValueInfo& inputNamed(const Model& model, const std::string& name);
/// The input's extents as far as the model or `feeds` settle them, and -1 elsewhere. None if its rank is unknown.
[[nodiscard]] std::optional<Shape> settledShape(const ValueInfo& input, const Feeds& feeds);
/// "'x' f32[1,3], ... and 56 more", or "none".
[[nodiscard]] std::string inputTypes(const Model& model);
/// "Its inputs are 'x' f32[1,3], ...".
[[nodiscard]] std::string inputList(const Model& model);

}  // namespace graphstep
