#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/graph/graph.h"

namespace graphstep::burnformat {

/// The keys by which a table's loader knows the initializers and Constant outputs of an ONNX graph. A key is the
/// tensor's name or, for an anonymous "onnx::" tensor, its consumers as "node#input", sorted and joined by "|".
class WeightKeys {
public:
    struct Found {
        ValueId value = noValue;
        bool isFallback = false;  ///< It is the same weight as another exporter names it, and is stored transposed.
    };

    explicit WeightKeys(const Graph& graph);

    [[nodiscard]] Found find(const std::string& key) const;
    [[nodiscard]] const std::string& keyOf(ValueId id) const { return keys_.at(id); }
    [[nodiscard]] std::vector<std::string> all() const;
    [[nodiscard]] std::vector<ValueId> weights() const;

private:
    std::map<ValueId, std::string> keys_;
    std::map<std::string, ValueId> ids_;
};

}  // namespace graphstep::burnformat
