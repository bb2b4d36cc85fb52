#include "core/layout/graph_structure.h"

#include <algorithm>
#include <map>
#include <queue>

#include "core/base/text.h"
#include "core/graph/node_notes.h"
#include "core/graph/python_source.h"
#include "core/graph/traits.h"

namespace graphstep::layout {
namespace {

constexpr int smallestScope = 3;
constexpr std::size_t deepestScope = 24;
constexpr int mostNodesShownWhole = 400;
constexpr int comfortableBoxCount = 60;

// Shape arithmetic

bool isSmall(const TypeInfo& type) {
    constexpr std::int64_t longestShape = 8;
    return type.dims && (type.dims->empty() || (type.dims->size() == 1 && type.dims->front().isFixed() &&
                                                type.dims->front().extent <= longestShape));
}

bool couldBeShapeArithmetic(const Graph& graph, const Node& node, const std::vector<NodeRole>& roles) {
    const OperatorTraits traits = traitsOf(node);
    if (traits.readsOnlySizes) {
        return true;
    }
    if (node.inputs.empty() || !node.bodies.empty() || traits.isRandom) {
        return false;
    }
    bool fromShape = false;
    for (const ValueId input : node.dependencies()) {
        const ValueInfo& value = graph.value(input);
        const NodeRole role = value.producer != noNode ? roles[value.producer] : NodeRole::Compute;
        if (role == NodeRole::ShapeArithmetic) {
            fromShape = true;
        } else if (!value.weight && role != NodeRole::Constant) {
            return false;
        } else if (isFloat(value.type().dtype) && !isSmall(value.type())) {
            return false;
        }
    }
    return std::ranges::all_of(node.outputs, [&](ValueId output) {
        if (output == noValue) {
            return true;
        }
        const TypeInfo& type = graph.value(output).type();
        if (isFloat(type.dtype)) {
            return fromShape && isSmall(type);
        }
        return fromShape || type.dtype != DType::Unknown;
    });
}

}  // namespace

std::vector<NodeRole> findRoles(const Graph& graph) {
    std::vector<bool> isOutput(graph.values.size());
    for (const ValueId output : graph.outputs) {
        if (output != noValue) {
            isOutput[output] = true;
        }
    }
    std::vector<NodeRole> roles(graph.nodes.size(), NodeRole::Compute);
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        const Node& node = graph.nodes[id];
        // A folded node is shown by a later consumer, so one without any must keep its box.
        bool consumed = false;
        bool leaves = false;
        for (const ValueId output : node.outputs) {
            if (output != noValue) {
                const std::vector<NodeId>& consumers = graph.value(output).consumers;
                consumed = consumed || (!consumers.empty() && consumers.back() > id);
                leaves = leaves || isOutput[output];
            }
        }
        if (!consumed || leaves) {
            continue;
        }
        if (node.isConstant) {
            roles[id] = NodeRole::Constant;
        } else if (couldBeShapeArithmetic(graph, node, roles)) {
            roles[id] = NodeRole::ShapeArithmetic;
        }
    }
    return roles;
}

namespace {

// Scope paths

struct PathStep {
    std::string_view name;
    std::string_view moduleClass;
};

std::vector<PathStep> modulePath(const Node& node) {
    std::vector<PathStep> path;
    std::string_view outer;
    for (const auto& [whole, type] : pythonModulesOf(node)) {
        const bool isWithin = whole.size() > outer.size() + 1 && whole.starts_with(outer) && whole[outer.size()] == '.';
        if (!whole.empty()) {
            path.push_back({whole.substr(isWithin ? outer.size() + 1 : 0), type.substr(type.rfind('.') + 1)});
        }
        outer = whole;
    }
    return path;
}

/// Splits "layers.3.attn" into "layers.3" and "attn".
void appendDotted(std::string_view text, std::vector<PathStep>& path) {
    std::size_t start = 0;
    for (std::size_t i = 0; i <= text.size(); ++i) {
        const bool beforeIndex = i + 1 < text.size() && text[i + 1] >= '0' && text[i + 1] <= '9';
        if (i == text.size() || (text[i] == '.' && !beforeIndex)) {
            path.push_back({text.substr(start, i - start), {}});
            start = i + 1;
        }
    }
}

std::vector<PathStep> namePath(const Node& node) {
    constexpr std::string_view tracedModule = "__module.";
    std::vector<PathStep> path;
    const std::string_view noted = notes::find(node.metadata, notes::scopePath);
    const std::string_view whole = noted.empty() ? node.name : noted;
    if (noted.empty() && whole.find('#', whole.rfind('/') + 1) != std::string_view::npos) {
        return path;  // A made-up name.
    }
    for (const std::string_view part : split(whole.substr(0, whole.find(';')), '/')) {
        if (part.starts_with(tracedModule)) {
            appendDotted(part.substr(tracedModule.size()), path);
        } else if (!part.empty()) {
            path.push_back({part, {}});
        }
    }
    if (!path.empty()) {
        path.pop_back();
    }
    return path;
}

// The tree

constexpr ScopeId unscoped = -1;

ScopeId addScope(std::vector<Scope>& scopes, ScopeId parent, std::string scopeName, std::string_view moduleClass) {
    const auto id = ScopeId(scopes.size());
    scopes.push_back({.name = std::move(scopeName),
                      .moduleClass = std::string(moduleClass),
                      .parent = parent,
                      .depth = scopes[parent].depth + 1});
    scopes[parent].children.push_back(id);
    return id;
}

void growFromNames(const Graph& graph, GraphStructure& structure) {
    std::map<std::pair<ScopeId, std::string_view>, ScopeId> known;
    structure.scopes.emplace_back();
    structure.scopeOf.assign(graph.nodes.size(), unscoped);
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        const Node& node = graph.nodes[id];
        if (structure.roles[id] == NodeRole::Constant) {
            continue;
        }
        std::vector<PathStep> path = modulePath(node);
        if (path.empty()) {
            path = namePath(node);
        }
        if (path.empty() && !node.name.starts_with('/')) {
            continue;
        }
        path.resize(std::min(path.size(), deepestScope));
        ScopeId scope = rootScope;
        for (const PathStep& step : path) {
            const auto [entry, isNew] = known.try_emplace({scope, step.name});
            if (isNew) {
                entry->second = addScope(structure.scopes, scope, std::string(step.name), step.moduleClass);
            }
            scope = entry->second;
        }
        structure.scopeOf[id] = scope;
    }
}

NodeId firstConsumer(const Graph& graph, const Node& node) {
    NodeId first = noNode;
    for (const ValueId output : node.outputs) {
        if (output != noValue && !graph.value(output).consumers.empty()) {
            const NodeId consumer = graph.value(output).consumers.front();
            first = first == noNode ? consumer : std::min(first, consumer);
        }
    }
    return first;
}

/// Optimisers add nodes without a scope in the middle of one. Left outside, each would cut its scope in two.
void adoptStrays(const Graph& graph, GraphStructure& structure) {
    std::vector<ScopeId> above = structure.scopeOf;
    std::vector<ScopeId> below = structure.scopeOf;
    const auto count = NodeId(graph.nodes.size());
    for (NodeId id = 0; id < count; ++id) {
        if (above[id] != unscoped) {
            continue;
        }
        NodeId latest = noNode;
        for (const ValueId input : graph.nodes[id].dependencies()) {
            const NodeId producer = graph.value(input).producer;
            if (producer != noNode && above[producer] != unscoped) {
                latest = std::max(latest, producer);
            }
        }
        above[id] = latest != noNode ? above[latest] : unscoped;
    }
    for (NodeId id = count - 1; id >= 0; --id) {
        if (below[id] != unscoped) {
            continue;
        }
        const NodeId consumer = firstConsumer(graph, graph.nodes[id]);
        below[id] = consumer != noNode ? below[consumer] : unscoped;
        if (below[id] == unscoped) {
            structure.scopeOf[id] = rootScope;
        } else if (above[id] == unscoped) {
            // Work on constants and shapes belongs with its consumer; the start of the data's path does not.
            const bool isAside = structure.roles[id] != NodeRole::Compute ||
                                 std::ranges::all_of(graph.nodes[id].dependencies(), [&](ValueId input) {
                                     return graph.value(input).weight != nullptr;
                                 });
            structure.scopeOf[id] = isAside ? std::max(structure.scopeOf[consumer], rootScope) : rootScope;
        } else {
            structure.scopeOf[id] = structure.commonScope(above[id], below[id]);
        }
    }
}

/// Drops scopes that are tiny or hold everything, and joins one that only wraps another with it.
void prune(GraphStructure& structure) {
    const std::vector<Scope> raw = std::exchange(structure.scopes, std::vector<Scope>(1));
    std::vector<int> counts(raw.size());
    for (std::size_t id = 0; id < structure.scopeOf.size(); ++id) {
        counts[structure.scopeOf[id]] += structure.roles[id] != NodeRole::Constant ? 1 : 0;
    }
    for (auto id = ScopeId(raw.size()) - 1; id > rootScope; --id) {
        counts[raw[id].parent] += counts[id];
    }
    std::vector<ScopeId> kept(raw.size(), rootScope);
    for (ScopeId id = 1; id < std::ssize(raw); ++id) {
        const ScopeId parent = kept[raw[id].parent];
        kept[id] = parent;
        if (counts[id] < smallestScope) {
            continue;
        }
        if (counts[id] < counts[raw[id].parent]) {
            kept[id] = addScope(structure.scopes, parent, raw[id].name, raw[id].moduleClass);
        } else if (parent != rootScope) {
            structure.scopes[parent].name += "/" + raw[id].name;
            structure.scopes[parent].moduleClass = raw[id].moduleClass;
        }
    }
    for (ScopeId& scope : structure.scopeOf) {
        scope = kept[scope];
    }
}

void summarizeScopes(const Graph& graph, GraphStructure& structure) {
    std::vector<Scope>& scopes = structure.scopes;
    std::vector<std::size_t> signatures(scopes.size());
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        if (structure.roles[id] == NodeRole::Constant) {
            continue;
        }
        const std::string& op = graph.nodes[id].op;
        const OpCategory category = traitsOf(graph.nodes[id]).category;
        scopes[structure.scopeOf[id]].nodes.push_back(id);
        for (ScopeId scope = structure.scopeOf[id]; scope >= 0; scope = scopes[scope].parent) {
            if (scopes[scope].nodeCount++ == 0) {
                scopes[scope].firstNode = id;
            }
            ++scopes[scope].categoryCounts[int(category)];
            signatures[scope] += std::hash<std::string>()(op);
        }
    }
    for (const Scope& parent : scopes) {
        std::unordered_map<std::size_t, int> alike;
        for (const ScopeId child : parent.children) {
            scopes[child].repeatIndex = alike[signatures[child]]++;
        }
        for (const ScopeId child : parent.children) {
            scopes[child].repeatCount = alike[signatures[child]];
        }
    }
}

}  // namespace

NodeId GraphStructure::find(std::string_view nodeName) const {
    const auto found = nodeNamed.find(nodeName);
    return found != nodeNamed.end() ? found->second : noNode;
}

ScopeId GraphStructure::commonScope(ScopeId a, ScopeId b) const {
    while (a != b) {
        ScopeId& later = a > b ? a : b;
        later = scopes[later].parent;
    }
    return a;
}

std::string GraphStructure::path(ScopeId scope) const {
    const ScopeId parent = scopes[scope].parent;
    return parent > rootScope ? path(parent) + "/" + scopes[scope].name : scopes[scope].name;
}

std::vector<bool> GraphStructure::initiallyOpen() const {
    const int total = scopes[rootScope].nodeCount;
    std::vector<bool> open(scopes.size(), total <= mostNodesShownWhole);
    std::priority_queue<std::pair<int, ScopeId>> largest;
    largest.emplace(total, rootScope);
    for (std::size_t boxes = 1; !largest.empty();) {
        const ScopeId id = largest.top().second;
        const Scope& scope = scopes[id];
        largest.pop();
        const std::size_t boxesIfOpen = boxes - 1 + scope.nodes.size() + scope.children.size();
        if (id == rootScope || scope.nodeCount > total / 2 ||
            (scope.repeatCount == 1 && boxesIfOpen <= comfortableBoxCount)) {
            open[id] = true;
            boxes = boxesIfOpen;
            for (const ScopeId child : scope.children) {
                largest.emplace(scopes[child].nodeCount, child);
            }
        }
    }
    return open;
}

std::vector<bool> GraphStructure::outline() const {
    // A scope with most of the graph in it only wraps the parts.
    std::vector<bool> open;
    for (const Scope& scope : scopes) {
        open.push_back(scope.nodeCount > scopes[rootScope].nodeCount / 2);
    }
    return open;
}

ScopeId GraphStructure::collapsedAround(NodeId node, const std::vector<bool>& open) const {
    ScopeId outermost = rootScope;
    for (ScopeId scope = scopeOf[node]; scope != rootScope; scope = scopes[scope].parent) {
        outermost = open[scope] ? outermost : scope;
    }
    return outermost;
}

GraphStructure analyzeStructure(const Graph& graph) {
    GraphStructure structure;
    structure.roles = findRoles(graph);
    growFromNames(graph, structure);
    adoptStrays(graph, structure);
    prune(structure);
    summarizeScopes(graph, structure);
    structure.nodeNamed.reserve(graph.nodes.size());
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        structure.nodeNamed.emplace(graph.nodes[id].name, id);
    }
    return structure;
}

}  // namespace graphstep::layout
