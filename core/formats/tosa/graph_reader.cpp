#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/formats/tosa/document.h"
#include "core/formats/tosa/operands.h"
#include "core/formats/tosa/tosa_dialect.h"
#include "core/graph/graph_builder.h"
#include "core/graph/unread.h"

namespace graphstep::tosaformat {
namespace {

/// Every use of a block is a graph of its own, so blocks that use each other twice would multiply without this.
constexpr int mostUsesOfBlock = 1000;

/// A block on its way to becoming a graph.
struct Scope {
    const Block& block;
    Scope* outer;
    Graph graph;
    std::set<std::string> defined;  ///< By the block's inputs and operators.
    std::unordered_map<std::string, ValueId> ids;
    std::unordered_map<std::string, ValueId> lastWrites;  ///< Of variables.
    std::vector<ValueId> captured;                        ///< In the outer graph.

    /// The nearest declaration of a name.
    [[nodiscard]] const TensorEntry* find(const std::string& name) const {
        const auto found = block.tensors.find(name);
        return found != block.tensors.end() ? &found->second : outer != nullptr ? outer->find(name) : nullptr;
    }

    [[nodiscard]] const TensorEntry* findVariable(const std::string& name) const {
        const TensorEntry* tensor = find(name);
        return tensor != nullptr && tensor->isVariable ? tensor : nullptr;
    }

    [[nodiscard]] bool canSee(const std::string& name) const {
        return defined.contains(name) || (outer != nullptr && outer->canSee(name));
    }

    ValueId valueOf(const std::string& name) {
        const auto [known, isNew] = ids.try_emplace(name, ValueId(graph.values.size()));
        if (isNew) {
            const TensorEntry* tensor = find(name);
            const bool isVariable = findVariable(name) != nullptr;
            addValue(graph, name, tensor != nullptr ? tensor->type : TypeInfo(), isVariable ? tensor->data : nullptr);
            if (!isVariable && !defined.contains(name) && outer != nullptr && outer->canSee(name)) {
                graph.captures.push_back(known->second);
                captured.push_back(outer->valueOf(name));
            }
        }
        return known->second;
    }
};

bool isStoredConstant(std::string_view op) {
    return op == "CONST" || op == "CONST_SHAPE";
}

class GraphReader {
public:
    GraphReader(const Document& document, Model& model) : document_(document), model_(model) {
        // An attribute names a block or a region. Block names need not be unique across regions, so regions win.
        for (const Block& block : document.blocks) {
            blocks_.emplace(block.region, &block);
        }
        for (const Block& block : document.blocks) {
            blocks_.emplace(block.name, &block);
        }
    }

    void readEntry() {
        const auto main = blocks_.find("main");
        Scope scope{main != blocks_.end() ? *main->second : document_.blocks.front(), nullptr};
        read(scope, "", 0);
        for (const std::string& part : document_.unread) {
            markUnread(scope.graph, part);
        }
        model_.graph = std::move(scope.graph);
        model_.listedNodeCount = std::ssize(scope.block.operators);
    }

private:
    void report(const std::string& node, std::string message) {
        model_.diagnostics.push_back({.node = node, .message = std::move(message)});
    }

    void refuseToRun(const Node& node, const std::string& message, Severity severity) {
        model_.diagnostics.push_back({severity, node.name, message});
        if (model_.cannotRun.empty()) {
            model_.cannotRun = text("{}: {}", node.name, message);
        }
    }

    void read(Scope& scope, const std::string& parent, int depth) {
        const Block& block = scope.block;
        Graph& graph = scope.graph;
        graph.name = block.name;
        scope.defined.insert(block.inputs.begin(), block.inputs.end());
        if (scope.defined.size() != block.inputs.size()) {
            report(parent, text("block '{}' lists an input more than once", block.name));
        }
        for (const OperatorEntry& entry : block.operators) {
            scope.defined.insert(entry.outputs.begin(), entry.outputs.end());
        }
        for (const std::string& name : block.inputs) {
            graph.inputs.push_back(scope.valueOf(name));
            if (scope.find(name) == nullptr) {
                report(parent, text("the input '{}' of block '{}' is not among its tensors", name, block.name));
            }
        }
        for (const OperatorEntry& entry : block.operators) {
            throwIfCancelled();
            Node node = readNode(scope, entry, namer_.claim("", parent, entry.op, graph.nodes.size()));
            readBodies(scope, node, depth);
            graph.nodes.push_back(std::move(node));
        }
        for (const std::string& name : block.outputs) {
            const auto written = scope.lastWrites.find(name);
            graph.outputs.push_back(written != scope.lastWrites.end() ? written->second : scope.valueOf(name));
        }
        for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
            try {
                if (block.operators[i].fault.empty()) {
                    checkDeclared(graph, graph.nodes[i]);
                }
            } catch (const Error& error) {
                report(graph.nodes[i].name, error.what());
            }
        }
        finishGraph(graph, model_.diagnostics);
    }

    Node readNode(Scope& scope, const OperatorEntry& entry, std::string name) {
        Node node{.name = std::move(name),
                  .dialect = &dialect,
                  .op = entry.op,
                  .version = document_.version,
                  .attributes = entry.attributes,
                  .isConstant = isStoredConstant(entry.op)};
        if (!entry.location.empty()) {
            node.metadata.emplace_back("location", entry.location);
        }
        if (entry.op == "MUL" && !document_.draft.empty()) {
            node.metadata.emplace_back(draftKey, document_.draft);
        }
        for (const std::string& part : entry.unread) {
            markUnread(node, part);
        }
        if (!entry.fault.empty()) {
            refuseToRun(node, entry.fault, Severity::Error);
        }
        for (const std::string& input : entry.inputs) {
            const TensorEntry* variable = scope.findVariable(input);
            // A read takes the initial value as its input, and gives it until something else has been written.
            node.inputs.push_back(variable != nullptr && !variable->data ? noValue : scope.valueOf(input));
            if (variable != nullptr) {
                noteVariable(node, readsVariable, *variable);
            }
        }
        for (const std::string& output : entry.outputs) {
            if (const TensorEntry* variable = scope.findVariable(output)) {
                node.outputs.push_back(scope.lastWrites[output] = addValue(scope.graph, output, variable->type));
                noteVariable(node, writesVariable, *variable);
                continue;
            }
            node.outputs.push_back(scope.valueOf(output));
            const TensorEntry* tensor = scope.find(output);
            if (tensor == nullptr) {
                report(node.name, text("its output '{}' is not among the block's tensors", output));
            } else if (node.isConstant && tensor->data) {
                scope.graph.values[node.outputs.back()].weight = tensor->data;
            } else if (node.isConstant && tensor->type.dtype != DType::Unknown) {
                report(node.name,
                       tensor->fault.empty() ? text("the constant '{}' has no data", output) : tensor->fault);
            }
        }
        return node;
    }

    void noteVariable(Node& node, std::string_view key, const TensorEntry& variable) {
        node.metadata.emplace_back(key, variable.name);
        if (!variable.variableName.empty()) {
            node.metadata.emplace_back("variable_name", variable.variableName);
        }
        if (!variable.fault.empty()) {
            report(node.name, text("the variable '{}': {}", variable.name, variable.fault));
        }
        if (node.op != "IDENTITY" && !node.op.starts_with("VARIABLE")) {
            refuseToRun(node,
                        text("using the variable '{}' in {} is not supported; IDENTITY, VARIABLE_READ and "
                             "VARIABLE_WRITE can use it",
                             variable.name, node.op),
                        Severity::Warning);
        }
    }

    void readBodies(Scope& scope, Node& node, int depth) {
        for (const Attribute& attribute : node.attributes) {
            const auto* target = std::get_if<std::string>(&attribute.value);
            if (target == nullptr || !(attribute.name.ends_with("_graph") || attribute.name.ends_with("_branch"))) {
                continue;
            }
            const auto found = blocks_.find(*target);
            if (found == blocks_.end()) {
                report(node.name,
                       text("its {} is '{}', and no region or block has that name", attribute.name, *target));
                continue;
            }
            const Scope* user = &scope;
            while (user != nullptr && &user->block != found->second) {
                user = user->outer;
            }
            if (user != nullptr) {
                report(node.name, text("its {} is '{}', which it is itself part of", attribute.name, *target));
                continue;
            }
            if (depth >= limits::bodyNesting || ++uses_[found->second] > mostUsesOfBlock) {
                fail(ErrorKind::Limit, "the block '{}' is nested more than {} deep or used more than {} times", *target,
                     limits::bodyNesting, mostUsesOfBlock);
            }
            Scope inner{*found->second, &scope};
            read(inner, node.name, depth + 1);
            node.bodies.push_back(
                {attribute.name, std::make_shared<const Graph>(std::move(inner.graph)), std::move(inner.captured)});
        }
    }

    const Document& document_;
    Model& model_;
    NodeNamer namer_;
    std::unordered_map<std::string, const Block*> blocks_;
    std::unordered_map<const Block*, int> uses_;
};

}  // namespace

void buildGraph(const Document& document, Model& model) {
    GraphReader(document, model).readEntry();
}

}  // namespace graphstep::tosaformat
