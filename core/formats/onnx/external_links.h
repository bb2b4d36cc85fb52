#pragma once

#include <string>

#include "core/graph/model.h"

namespace graphstep::onnxformat {

/// The bytes of a binary model, in which each external location is the very file that was read for it, relative to
/// realFolderOf() its companion files. An engine knows nothing of --weights, and follows no link out of a folder.
[[nodiscard]] std::string withResolvedLocations(const Model& model);

}  // namespace graphstep::onnxformat
