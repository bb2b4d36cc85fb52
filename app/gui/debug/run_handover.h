#pragma once

#include <QString>
#include <optional>

#include "core/graph/model.h"
#include "executors/inputs/feeds.h"
#include "viewers/graph/graph_facts.h"

namespace graphstep {

/// What a debugger needs to repeat one side of a comparison up to a node.
struct RunHandover {
    ModelPointer model;
    Feeds feeds;
    std::vector<std::string> synthetic;  ///< Those among the feeds that were generated.
    KnownTypesPointer types;             ///< As the comparison saw them.
    const Node* node = nullptr;          ///< Null for the start.
    /// For a node in a body: it is wanted in its last pass before this cursor.
    std::optional<std::int64_t> before;
    QString origin;  ///< The side's letter.
};

}  // namespace graphstep
