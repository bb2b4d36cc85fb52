#pragma once

#include "core/formats/tflite/fields.h"
#include "core/graph/graph.h"

namespace graphstep::tfliteformat {

struct SubgraphUse {
    std::string role;
    std::int64_t index = 0;
};

/// Gives `node` the options of its operator's table as attributes, with defaults filled in, and marks what is not
/// read. `file` is the content of the model's file. Returns the subgraphs that the options name.
[[nodiscard]] std::vector<SubgraphUse> readOptions(const Record& op, std::string_view file, Node& node);

}  // namespace graphstep::tfliteformat
