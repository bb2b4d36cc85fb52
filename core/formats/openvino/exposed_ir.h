#pragma once

#include <span>
#include <string>

#include "core/graph/model.h"

namespace graphstep::openvinoformat {

/// The model's own XML with a Result for each of `exposed`, and with exposedName() among the names of those, of its
/// inputs and of its outputs. The file's names would not do: they may be missing or used twice.
[[nodiscard]] std::string exposedIr(const Model& model, std::span<const ValueId> exposed);
[[nodiscard]] std::string exposedName(ValueId id);

}  // namespace graphstep::openvinoformat
