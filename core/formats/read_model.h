#pragma once

#include <string>

#include "core/graph/model.h"

namespace graphstep {

struct ReadOptions {
    /// The separate weights file of a format that has one, when it is not beside the model.
    std::string weightsPath;
    /// The entry point to open, in a file that names several. Empty for the first.
    std::string signature;
};

/// Opens a model of any format, chosen by content. Fails only if there is nothing to show; lesser faults are
/// diagnostics. Honours a CancellationScope.
[[nodiscard]] ModelPointer readModel(const std::string& path, const ReadOptions& options = {});

}  // namespace graphstep
