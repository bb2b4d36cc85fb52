#pragma once

#include <string>
#include <vector>

#include "core/graph/graph.h"

// What a file holds and graphstep does not read may change what a node computes, so it keeps the node from running.
// A part is named as in "the element <foo> of the file". The marks are entries of Node::metadata.
namespace graphstep {

/// For readers. What an adapter leaves unread needs no mark: it follows from the adapter's row.
void markUnread(Node& node, std::string part);
/// For a part that may bear on any node of the graph.
void markUnread(Graph& graph, const std::string& part);
[[nodiscard]] std::vector<std::string> markedUnread(const Node& node);

/// Replaces the marks of markUnread() with a record that the node runs as if `parts` were not there.
void markIgnored(Node& node, const std::vector<std::string>& parts);
[[nodiscard]] std::vector<std::string> ignoredParts(const Node& node);
/// Of every node at any depth, each once.
[[nodiscard]] std::vector<std::string> ignoredParts(const Graph& graph);

}  // namespace graphstep
