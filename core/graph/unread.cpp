#include "core/graph/unread.h"

#include <set>
#include <string_view>

namespace graphstep {
namespace {

constexpr std::string_view unreadKey = "not read by graphstep";
constexpr std::string_view ignoredKey = "ignored by graphstep";

void mark(Node& node, std::string_view key, std::string part) {
    node.metadata.emplace(node.metadata.begin(), key, std::move(part));
}

/// In the order in which they were made.
std::vector<std::string> marks(const Node& node, std::string_view key) {
    std::vector<std::string> parts;
    for (const auto& [name, part] : node.metadata) {
        if (name == key) {
            parts.insert(parts.begin(), part);
        }
    }
    return parts;
}

}  // namespace

void markUnread(Node& node, std::string part) {
    mark(node, unreadKey, std::move(part));
}

void markUnread(Graph& graph, const std::string& part) {
    for (Node& node : graph.nodes) {
        markUnread(node, part);
    }
}

std::vector<std::string> markedUnread(const Node& node) {
    return marks(node, unreadKey);
}

void markIgnored(Node& node, const std::vector<std::string>& parts) {
    std::erase_if(node.metadata, [](const auto& entry) { return entry.first == unreadKey; });
    for (const std::string& part : parts) {
        mark(node, ignoredKey, part);
    }
}

std::vector<std::string> ignoredParts(const Node& node) {
    return marks(node, ignoredKey);
}

std::vector<std::string> ignoredParts(const Graph& graph) {
    std::vector<std::string> parts;
    std::set<std::string> seen;
    for (const Graph* each : allGraphs(graph)) {
        for (const Node& node : each->nodes) {
            for (std::string& part : ignoredParts(node)) {
                if (seen.insert(part).second) {
                    parts.push_back(std::move(part));
                }
            }
        }
    }
    return parts;
}

}  // namespace graphstep
