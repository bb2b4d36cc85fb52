#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/graph/model.h"

namespace graphstep {

/// Hands out the names by which users know the nodes of one model.
class NodeNamer {
public:
    /// Keeps a made-up name from taking one that the file uses further on.
    void reserve(const std::string& fileName) { reserved_.insert(fileName); }
    /// `fileName` if it is new and not empty, otherwise "<parent>/<op>#<index>" (no parent at the top level).
    [[nodiscard]] std::string claim(const std::string& fileName, std::string_view parent, std::string_view op,
                                    std::size_t index);

private:
    std::unordered_set<std::string> taken_;
    std::unordered_set<std::string> reserved_;
};

/// Appends a value and returns its id.
ValueId addValue(Graph& graph, std::string valueName, TypeInfo declared = {}, Weight::Pointer weight = nullptr);

/// The last step of every reader, for each graph: puts nodes in execution order and fills in producers,
/// consumers, and the quantisations and layouts that follow from the nodes. Cycles, values made twice and values that
/// nothing defines become diagnostics; the graph stays drawable.
void finishGraph(Graph& graph, std::vector<Diagnostic>& diagnostics);

}  // namespace graphstep
