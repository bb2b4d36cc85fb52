#include <map>
#include <set>
#include <utility>

#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/tflite/builtins.h"
#include "core/formats/tflite/options.h"
#include "core/formats/tflite/tensors.h"
#include "core/formats/tflite/tflite_dialect.h"
#include "core/graph/graph_builder.h"
#include "core/graph/node_notes.h"
#include "core/graph/unread.h"
#include "core/tensor/convert.h"

namespace graphstep::tfliteformat {
namespace {

constexpr int modelSlots = 10;
constexpr int subgraphSlots = 6;
constexpr int operatorSlots = 14;
constexpr std::int64_t schemaVersion = 3;
/// Every use of a subgraph is a graph of its own, so subgraphs that use each other twice would multiply without this.
constexpr int mostUsesOfSubgraph = 1000;
/// Of a text that every node may repeat.
constexpr std::size_t longestLabel = 500;

struct OperatorCode {
    std::string domain;
    std::string name;
    std::int64_t version = 1;
};

OperatorCode readCode(const Record& table) {
    // Old files fill only the byte, and new ones cap it at 127.
    const std::int64_t code = std::max<std::int64_t>(std::int8_t(byteOf(table, {0, "deprecated_builtin_code"})),
                                                     intOf(table, {3, "builtin_code"}));
    OperatorCode result{.name = builtinName(code), .version = std::max<std::int64_t>(intOf(table, {2, "version"}), 1)};
    if (const std::string custom = table.string({1, "custom_code"}); result.name == "CUSTOM" && !custom.empty()) {
        result.domain = customDomain;
        result.name = custom.substr(0, longestLabel);
    }
    return result;
}

/// A subgraph on its way to becoming a graph.
struct Scope {
    std::int64_t index;
    const Scope* outer;
    std::string parent;  ///< The node that runs it.
    bool runsOnce;
    Graph graph;
    std::map<std::int64_t, ValueId> ids;  ///< By the file's index of the tensor.
    std::set<ValueId> unpacked;           ///< Constants that a node has only widened or made dense.
    std::set<std::string> initializedVariables;
};

class ModelReader {
public:
    ModelReader(const Record& root, const Source& source, Model& model)
        : root_(root),
          source_(source),
          model_(model),
          buffers_(root, source, model),
          subgraphs_(root.children({2, "subgraphs"})) {
        for (const Record::Pointer& code : root.children({1, "operator_codes"})) {
            codes_.push_back(readCode(*code));
        }
    }

    void read() {
        const Record::Pointer signature = chooseSignature();
        const std::int64_t entry = signature ? intOf(*signature, {4, "subgraph_index"}) : 0;
        if (entry < 0 || entry >= std::ssize(subgraphs_)) {
            fail(ErrorKind::InvalidFile, "subgraph {} is needed, and the file has {}", entry, subgraphs_.size());
        }
        Scope scope{entry, nullptr, "", false};
        readGraph(scope, 0);
        if (signature) {
            addSignatureNames(*signature, scope);
        }
        std::vector<std::string> unread = laterFields(root_, modelSlots, "the model");
        if (const std::int64_t version = intOf(root_, {0, "version"}); version != schemaVersion) {
            unread.push_back(text("version {} of the schema", version));
        }
        for (const std::string& part : unread) {
            markUnread(scope.graph, part);
        }
        model_.listedNodeCount = std::ssize(scope.graph.nodes);
        model_.graph = std::move(scope.graph);
        readMetadata();
    }

private:
    void report(const std::string& node, std::string message) {
        model_.diagnostics.push_back({.node = node, .message = std::move(message)});
    }

    /// The one that is asked for, or else that of the first subgraph. Null if there is none.
    Record::Pointer chooseSignature() {
        const std::string& wanted = source_.options.signature;
        Record::Pointer chosen;
        std::vector<std::string> others;
        for (Record::Pointer& signature : root_.children({7, "signature_defs"})) {
            std::string key = signature->string({2, "signature_key"});
            if (!chosen && (wanted.empty() ? intOf(*signature, {4, "subgraph_index"}) == 0 : key == wanted)) {
                model_.metadata.emplace_back(notes::signature, key);
                chosen = std::move(signature);
            } else {
                others.push_back(std::move(key));
            }
        }
        if (!chosen && !wanted.empty()) {
            fail(ErrorKind::InvalidInput, "there is no signature '{}'; the file has {}", wanted,
                 others.empty() ? "none" : join(others, ", "));
        }
        for (const std::string& key : others) {
            model_.metadata.emplace_back(notes::otherSignature, key);
        }
        if (wanted.empty() && !others.empty()) {
            model_.diagnostics.push_back(
                {Severity::Note, "",
                 text("the first subgraph is open; --signature opens another entry point: {}", join(others, ", "))});
        }
        return chosen;
    }

    /// A signature's names for inputs and outputs are second names of their tensors.
    void addSignatureNames(const Record& signature, Scope& scope) {
        std::set<std::string> taken;
        for (const ValueInfo& value : scope.graph.values) {
            taken.insert(value.name());
        }
        for (const Field ports : {Field{0, "inputs"}, Field{1, "outputs"}}) {
            for (const Record::Pointer& port : signature.children(ports)) {
                const std::string alias = port->string({0, "name"});
                const auto found = scope.ids.find(intOf(*port, {1, "tensor_index"}));
                if (found != scope.ids.end() && !alias.empty() && taken.insert(alias).second) {
                    scope.graph.values[found->second].names.push_back(alias);
                }
            }
        }
    }

    void readMetadata() {
        if (std::string description = root_.string({3, "description"}); !description.empty()) {
            model_.metadata.emplace_back("description", std::move(description));
        }
        for (const Record::Pointer& entry : root_.children({6, "metadata"})) {
            std::string key = entry->string({0, "name"});
            try {
                const std::string_view content = buffers_.content(intOf(*entry, {1, "buffer"}));
                const std::string_view head = content.substr(0, longestLabel);
                const std::string_view words = head.substr(0, head.find_last_not_of('\0') + 1);
                const bool isText = std::ranges::all_of(words, [](char c) { return c >= ' ' && c <= '~'; });
                model_.metadata.emplace_back(key, isText ? std::string(words) : byteSize(std::ssize(content)));
            } catch (const Error& error) {
                model_.diagnostics.push_back({Severity::Warning, "", text("the metadata '{}': {}", key, error.what())});
            }
        }
    }

    std::vector<TensorEntry>& tensorsOf(const Scope& scope) {
        const auto [entry, isNew] = tensors_.try_emplace(scope.index);
        if (isNew) {
            entry->second = readTensors(*subgraphs_[scope.index], buffers_, variableNames_);
        }
        return entry->second;
    }

    /// `user` is the node that lists the tensor, or null for the subgraph itself.
    ValueId valueOf(Scope& scope, std::int64_t index, Node* user) {
        std::vector<TensorEntry>& tensors = tensorsOf(scope);
        const std::string& place = user != nullptr ? user->name : scope.parent;
        if (index == -1 && user != nullptr) {
            return noValue;
        }
        const bool exists = index >= 0 && index < std::ssize(tensors);
        const auto [known, isNew] = scope.ids.try_emplace(index, ValueId(scope.graph.values.size()));
        if (!exists) {
            report(place, text("it names tensor {}, and subgraph {} has {}", index, scope.index, tensors.size()));
            return isNew ? addValue(scope.graph, text("tensor#{}", index)) : known->second;
        }
        TensorEntry& tensor = tensors[index];
        if (isNew) {
            scope.graph.values.push_back(tensor.info);
        }
        if (user != nullptr) {
            for (Diagnostic& fault : std::exchange(tensor.faults, {})) {
                model_.diagnostics.push_back({fault.severity, place, std::move(fault.message)});
            }
            if (!tensor.unread.empty()) {
                markUnread(*user, tensor.unread.front());
            }
        }
        return known->second;
    }

    void readGraph(Scope& scope, int depth) {
        const Record& subgraph = *subgraphs_[scope.index];
        Graph& graph = scope.graph;
        graph.name = subgraph.string({4, "name"});
        if (graph.name.empty()) {
            graph.name = text("subgraph {}", scope.index);
        }
        for (const std::int64_t index : subgraph.integers({1, "inputs"}, 4)) {
            ValueInfo& input = graph.values[graph.inputs.emplace_back(valueOf(scope, index, nullptr))];
            // Old files do not say whether an empty shape is a scalar's, and LiteRT takes it to be.
            if (depth == 0 && !input.declared.dims) {
                input.declared.dims.emplace();
            }
        }
        const std::vector<Record::Pointer> operators = subgraph.children({3, "operators"});
        limits::requireNodeCount(operators.size());
        for (const Record::Pointer& op : operators) {
            throwIfCancelled();
            graph.nodes.push_back(readNode(scope, *op, depth));
        }
        for (const std::int64_t index : subgraph.integers({2, "outputs"}, 4)) {
            graph.outputs.push_back(valueOf(scope, index, nullptr));
        }
        for (const std::string& part : laterFields(subgraph, subgraphSlots, "a subgraph")) {
            markUnread(graph, part);
        }
        fillEmptyConstants(graph);
        markStateReadElsewhere(scope);
        finishGraph(graph, model_.diagnostics);
    }

    /// A constant of no elements has an empty buffer, just like a tensor that is computed.
    static void fillEmptyConstants(Graph& graph) {
        std::set<ValueId> defined(graph.inputs.begin(), graph.inputs.end());
        for (const Node& node : graph.nodes) {
            defined.insert(node.outputs.begin(), node.outputs.end());
        }
        for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
            ValueInfo& value = graph.values[id];
            const std::optional<Shape> shape = value.declared.fixedShape();
            if (!value.weight && !defined.contains(id) && shape && std::ranges::count(*shape, 0) > 0 &&
                value.declared.dtype != DType::Unknown) {
                value.weight = Weight::of(Tensor::zeros(value.declared.dtype, *shape));
            }
        }
    }

    /// A layer overwrites its state in place. Any other reader of that tensor would get only its first value from us.
    void markStateReadElsewhere(Scope& scope) {
        std::set<ValueId> states;
        for (const auto& [index, id] : scope.ids) {
            if (index >= 0 && index < std::ssize(tensorsOf(scope)) && tensorsOf(scope)[index].isVariable) {
                states.insert(id);
            }
        }
        const auto isState = [&](ValueId id) { return states.contains(id); };
        for (Node& node : scope.graph.nodes) {
            const bool reads = !traitsOf(node).isStateful && std::ranges::any_of(node.inputs, isState);
            if (reads || std::ranges::any_of(node.outputs, isState)) {
                markUnread(node, "a variable tensor as an operand of " + node.op);
            }
        }
        if (std::ranges::any_of(scope.graph.outputs, isState)) {
            markUnread(scope.graph, "a variable tensor as an output of a subgraph");
        }
    }

    Node readNode(Scope& scope, const Record& op, int depth) {
        const std::int64_t number = intOf(op, {0, "opcode_index"});
        const bool hasCode = number >= 0 && number < std::ssize(codes_);
        const OperatorCode code = hasCode ? codes_[number] : OperatorCode{.name = "UNKNOWN"};
        Node node{.name = namer_.claim("", scope.parent, code.name, scope.graph.nodes.size()),
                  .dialect = &dialect,
                  .domain = code.domain,
                  .op = code.name,
                  .version = code.version};
        if (!hasCode) {
            report(node.name, text("it names operator code {}, and the file has {}", number, codes_.size()));
        }
        for (const std::int64_t index : op.integers({1, "inputs"}, 4)) {
            node.inputs.push_back(valueOf(scope, index, &node));
        }
        for (const std::int64_t index : op.integers({2, "outputs"}, 4)) {
            if (const ValueId id = node.outputs.emplace_back(valueOf(scope, index, &node)); id != noValue) {
                scope.graph.values[id].weight = nullptr;
            }
        }
        if (const std::size_t data = node.domain.empty() ? positionOfData(node.op) : 0; data < node.inputs.size()) {
            std::swap(node.inputs[0], node.inputs[data]);
        }
        for (std::string& part : laterFields(op, operatorSlots, node.op)) {
            markUnread(node, std::move(part));
        }
        std::vector<SubgraphUse> uses;
        try {
            uses = readOptions(op, source_.content, node);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::InvalidFile) {
                throw;
            }
            report(node.name, text("its options: {}", error.what()));
            markUnread(node, "the damaged options of " + node.op);
        }
        readIntermediates(scope, op, node);
        for (const SubgraphUse& use : uses) {
            readBody(scope, use, node, depth);
        }
        if (node.domain.empty()) {
            interpret(scope, node);
        }
        annotate(scope.graph, node);
        return node;
    }

    /// An integer LSTM lists tensors that hold no data, for the scales of what it computes inside.
    void readIntermediates(const Scope& scope, const Record& op, Node& node) {
        const std::vector<TensorEntry>& tensors = tensorsOf(scope);
        std::vector<double> scales;
        std::vector<std::int64_t> zeros;
        for (const std::int64_t index : op.integers({8, "intermediates"}, 4)) {
            const ValueQuantization given = index >= 0 && index < std::ssize(tensors)
                                                ? tensors[index].info.quantization.value_or(ValueQuantization())
                                                : ValueQuantization();
            const auto single = [](const Weight::Pointer& weight) {
                return weight && weight->size() == 1 ? toScalar<double>(weight->load()) : 0;
            };
            scales.push_back(single(given.scale.stored));
            zeros.push_back(std::int32_t(std::clamp<double>(single(given.zeroPoint.stored), INT32_MIN, INT32_MAX)));
        }
        if (std::ranges::any_of(scales, [](double scale) { return scale != 0; })) {
            node.attributes.push_back({"intermediate_scales", scales});
            node.attributes.push_back({"intermediate_zero_points", zeros});
        }
    }

    void readBody(const Scope& scope, const SubgraphUse& use, Node& node, int depth) {
        const Scope* user = &scope;
        while (user != nullptr && user->index != use.index) {
            user = user->outer;
        }
        if (user != nullptr || use.index < 0 || use.index >= std::ssize(subgraphs_)) {
            report(node.name, text("its {} is subgraph {}, {}", use.role, use.index,
                                   user != nullptr ? "which it is itself part of" : "which the file lacks"));
            return;
        }
        if (depth >= limits::bodyNesting || ++uses_[use.index] > mostUsesOfSubgraph) {
            fail(ErrorKind::Limit, "subgraph {} is nested more than {} deep or used more than {} times", use.index,
                 limits::bodyNesting, mostUsesOfSubgraph);
        }
        Scope inner{use.index, &scope, node.name, scope.runsOnce || node.op == "CALL_ONCE"};
        readGraph(inner, depth + 1);
        node.bodies.push_back({use.role, std::make_shared<const Graph>(std::move(inner.graph))});
    }

    /// What some builtins mean to the rest of the product.
    static void interpret(Scope& scope, Node& node) {
        Graph& graph = scope.graph;
        const auto word = [&](std::string_view attribute) {
            const Attribute* found = node.findAttribute(attribute);
            return found != nullptr ? attributeAs<std::string>(*found).substr(0, longestLabel) : std::string();
        };
        const ValueInfo* source = node.input(0) != noValue ? &graph.value(node.input(0)) : nullptr;
        if (node.op == "VAR_HANDLE" && node.output(0) != noValue) {
            // A handle is its variable's name, and so a constant.
            const std::string variable =
                word("container") + (word("container").empty() ? "" : "/") + word("shared_name");
            ValueInfo& handle = graph.values[node.output(0)];
            handle.weight = Weight::of(Tensor::fromStrings({}, {&variable, 1}));
            handle.declared = TypeInfo::of(DType::String, {});
            node.isConstant = true;
        } else if (node.op == "ASSIGN_VARIABLE" && scope.runsOnce) {
            node.attributes.push_back({std::string(initializesAttribute), std::int64_t{1}});
            const std::optional<std::string> variable = variableOf(graph, node);
            if (!variable || !scope.initializedVariables.insert(*variable).second) {
                markUnread(node, "a second assignment to a variable under CALL_ONCE");
            }
        } else if (node.op == "DENSIFY" || node.op == "DEQUANTIZE") {
            node.isConstant = source != nullptr && (source->weight || scope.unpacked.contains(node.input(0)));
            if (node.isConstant) {
                scope.unpacked.insert(node.output(0));
            }
        } else if (node.op == "STABLEHLO_COMPOSITE" && node.bodies.size() == 1) {
            node.callsFunction = true;
            node.metadata.emplace_back(notes::callee, word("name"));
        }
    }

    static void annotate(const Graph& graph, Node& node) {
        const Attribute* activation = node.findAttribute("fused_activation_function");
        // That of a recurrent layer is part of its cell.
        if (activation != nullptr && describe(activation->value) != "NONE" && !traitsOf(node).isStateful) {
            node.metadata.emplace_back(notes::fusedActivation, describe(activation->value));
        }
        if (const std::string_view arithmetic = arithmeticOf(graph, node); !arithmetic.empty()) {
            node.metadata.emplace_back(arithmeticKey, arithmetic);
            if (const std::string_view how = interpolationOf(graph, node); !how.empty()) {
                node.metadata.emplace_back(notes::interpolation, how);
            }
        }
        if (node.output(0) != noValue) {
            const std::string_view whole = std::string_view(graph.value(node.output(0)).name()).substr(0, longestLabel);
            if (const std::string_view first = whole.substr(0, whole.find(';'));
                first.find('/') != std::string_view::npos) {
                node.metadata.emplace_back(notes::scopePath, first);
            }
        }
    }

    const Record& root_;
    const Source& source_;
    Model& model_;
    Buffers buffers_;
    std::vector<Record::Pointer> subgraphs_;
    std::vector<OperatorCode> codes_;
    NodeNamer namer_;
    std::map<std::int64_t, std::vector<TensorEntry>> tensors_;  ///< By subgraph, as is the next.
    std::map<std::int64_t, int> uses_;
    std::set<std::string> variableNames_;
};

Model readFlatbuffer(const Source& source) {
    Model model{.format = "tflite", .dialect = &dialect};
    const Record::Pointer root = records::openFlatbuffer(source.content);
    ModelReader(*root, source, model).read();
    return model;
}

bool isFlatbuffer(std::string_view bytes) {
    return bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3";
}

}  // namespace

const Format flatbuffer{.title = "TFLite", .matches = isFlatbuffer, .hasMagicNumber = true, .read = readFlatbuffer};

}  // namespace graphstep::tfliteformat
