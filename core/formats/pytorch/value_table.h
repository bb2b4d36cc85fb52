#pragma once

#include <string>
#include <unordered_map>

#include "core/formats/pytorch/aliasing.h"
#include "core/formats/pytorch/program_json.h"

namespace graphstep::pytorchformat {

/// The values of one graph by the file's names for them, with what the file declares of each.
class ValueTable {
public:
    /// `ranges` are the program's bounds on its symbols.
    ValueTable(Graph& graph, const Json& json, const Json& ranges) : graph_(graph), json_(json), ranges_(ranges) {}

    /// Adds the value if it is new.
    [[nodiscard]] ValueId named(const std::string& name);
    [[nodiscard]] bool declares(const std::string& name) const;
    /// Empty for anything but a tensor that the file names.
    [[nodiscard]] const MemoryLayout& layoutOf(ValueId id) { return layouts_[id]; }

private:
    [[nodiscard]] TypeInfo typeOf(const Json& meta) const;

    Graph& graph_;
    const Json& json_;
    const Json& ranges_;
    std::unordered_map<std::string, ValueId> ids_;
    std::unordered_map<ValueId, MemoryLayout> layouts_;
};

/// Of a tensor's entry in `tensor_values`, or in the list of weights.
[[nodiscard]] MemoryLayout layoutIn(const Json& meta);

}  // namespace graphstep::pytorchformat
