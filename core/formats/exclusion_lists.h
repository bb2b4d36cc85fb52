#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/graph/model.h"

namespace graphstep {

/// Nodes that a converter is to leave alone, in the form that it takes.
struct ExclusionList {
    std::string keyword;  ///< The converter's own: "nodes_to_exclude".
    std::string tool;
    std::vector<std::string> names;
    std::string before;  ///< The Python on either side of the list of names.
    std::string after;

    enum class Lines : std::uint8_t { One, OneForEachName };
    /// The whole argument. Any name stays a string.
    [[nodiscard]] std::string python(Lines lines) const;
};

/// Nodes that are to stay wide.
struct WideNodes {
    std::vector<const Node*> original;   ///< Of the model that was converted.
    std::vector<const Node*> converted;  ///< Of the result.
    /// Of the result too: the nodes on both sides of a quantiser that is to go.
    std::vector<const Node*> aroundQuantizers;
    bool areQuantized = false;  ///< Rather than narrow floats.
};

struct Exclusions {
    std::vector<ExclusionList> lists;
    std::string note;  ///< On nodes whose file gives them no name. May be empty.
};

/// A list for each converter that could have made `converted`.
[[nodiscard]] Exclusions exclusionsFor(const Model& converted, const WideNodes& nodes);

}  // namespace graphstep
