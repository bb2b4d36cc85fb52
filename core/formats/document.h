#pragma once

#include <cstdint>
#include <string>

#include "core/graph/model.h"

namespace graphstep {

/// What a model's file is to its reader, whatever the format. It decides how the programs present it.
enum class DocumentKind : std::uint8_t {
    Graph,
    WeightTable,  ///< Binds the weights of another model, and has no graph of its own. See TableDocument.
};

[[nodiscard]] DocumentKind kindOf(const Model& model);
/// From the head of the file alone. What cannot be read counts as a graph, and opening it gives the reason.
[[nodiscard]] DocumentKind kindOfFile(const std::string& path);

}  // namespace graphstep
