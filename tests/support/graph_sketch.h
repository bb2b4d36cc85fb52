#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/graph/model.h"

namespace graphstep::testing {

/// Builds graphs that need only be drawn, not run. Each node has one output, which shares its name.
class GraphSketch {
public:
    std::string input(const std::string& name, const Shape& shape = {1, 8});
    std::string weight(const std::string& name, Tensor tensor);
    /// An input that nothing has defined yet may be defined later, or never.
    std::string node(const std::string& name, const std::string& op, const std::vector<std::string>& inputs);
    [[nodiscard]] Node& last() { return graph_.nodes.back(); }
    /// Layers of nine nodes in scopes "layers.N/attn" and "layers.N/mlp", all fed by one mask. Returns the last value.
    std::string transformer(int layers);
    [[nodiscard]] ModelPointer finish(const std::vector<std::string>& outputs);

private:
    ValueId value(const std::string& name);

    Graph graph_;
    std::unordered_map<std::string, ValueId> values_;
};

}  // namespace graphstep::testing
