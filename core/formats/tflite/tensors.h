#pragma once

#include <set>

#include "core/formats/tflite/buffers.h"

namespace graphstep::tfliteformat {

/// A tensor of a subgraph. What is wrong with it is told at the nodes that use it.
struct TensorEntry {
    ValueInfo info;
    bool isVariable = false;  ///< A recurrent layer keeps its state here, and `info.weight` is how that starts.
    std::vector<Diagnostic> faults;
    std::vector<std::string> unread;
};

/// Every tensor gets a name of its own within the subgraph, and a variable one that is not among `variableNames`.
[[nodiscard]] std::vector<TensorEntry> readTensors(const Record& subgraph, Buffers& buffers,
                                                   std::set<std::string>& variableNames);

}  // namespace graphstep::tfliteformat
