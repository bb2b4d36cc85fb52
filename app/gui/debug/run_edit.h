#pragma once

#include <QString>
#include <functional>

#include "core/trace/snapshot.h"
#include "viewers/graph/graph_selection.h"

namespace graphstep {

class Session;

/// A change that the user has made to a run, in a form that can be made again.
struct RunEdit {
    GraphSelection subject;  ///< The value that was replaced, or the node whose outputs were supplied.
    QString description;
    std::function<void(Session&)> apply;  ///< At the place below.
    std::int64_t cursor = 0;
    const Node* next = nullptr;
    SnapshotPointer keepsGraphsAlive;

    [[nodiscard]] const std::string& name() const {
        return subject.isNode() ? subject.graph->nodes[subject.node].name : subject.graph->value(subject.value).name();
    }
};

}  // namespace graphstep
