#include "core/formats/pytorch/graph_reader.h"

#include <algorithm>
#include <tuple>

#include "core/base/error.h"
#include "core/base/json_integers.h"
#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/pytorch/pytorch_dialect.h"
#include "core/graph/unread.h"

namespace graphstep::pytorchformat {
namespace {

/// The domain and the operator of "torch.ops.aten.add.Tensor", "torch.ops.aten.relu.default" or "_operator.add".
std::pair<std::string, std::string> splitTarget(std::string_view target) {
    constexpr std::string_view prefix = "torch.ops.";
    constexpr std::string_view plainOverload = ".default";
    target.remove_prefix(target.starts_with(prefix) ? prefix.size() : 0);
    target.remove_suffix(target.ends_with(plainOverload) ? plainOverload.size() : 0);
    const std::size_t dot = target.find('.');
    const std::string_view domain = dot != std::string_view::npos ? target.substr(0, dot) : "python";
    return {std::string(domain == "aten" ? "" : domain), std::string(target.substr(dot + 1))};
}

std::string writtenName(const Json& node) {
    if (const Json& name = optionalMember(node, "name"); name.is_string()) {
        return textIn(name);
    }
    const Json& outputs = listIn(member(node, "outputs"));
    if (outputs.empty()) {
        return {};
    }
    const auto [tag, value] = tagged(outputs[0]);
    const std::string* name =
        tag == "as_tensors" && !listIn(value).empty() ? &textIn(member(value[0], "name")) : valueNameIn(outputs[0]);
    return name != nullptr ? *name : "";
}

/// The file names no argument of an operator that takes graphs. The last name serves all further arguments.
std::string nameByPosition(const Node& node, std::size_t position) {
    constexpr std::pair<std::string_view, std::string_view> signatures[] = {
        {"cond", "pred true_fn false_fn operands"},
        {"while_loop", "cond_fn body_fn carried_inputs additional_inputs"},
        {"wrap_with_set_grad_enabled", "enable_grad body operands"},
        {"wrap_with_autocast", "device_type dtype enabled cache_enabled body operands"},
    };
    for (const auto& [op, signature] : signatures) {
        if (node.domain == "higher_order" && node.op == op) {
            const std::vector<std::string_view> names = split(signature, ' ');
            return std::string(names[std::min(position, names.size() - 1)]);
        }
    }
    return text("arg{}", position);
}

/// Numbers that other formats hold as constants are held so here too, which lets a diff compare them.
bool holdsAsConstant(const Node& node, std::string_view argument) {
    if (node.domain == "higher_order") {
        return isAmong(argument, "pred operands carried_inputs additional_inputs");
    }
    if (isAmong(node.domain, "_operator math torch")) {
        return true;
    }
    return node.domain == "quantized_decomposed" ? isAmong(argument, "scale zero_point")
                                                 : node.domain.empty() && isAmong(argument, "self other exponent");
}

/// "stack_trace" and "nn_module_stack" are what core/graph/python_source.h reads.
void readMetadata(Node& node, const Json& metadata) {
    for (const char* key : {"stack_trace", "nn_module_stack", "custom"}) {
        if (const Json& entry = optionalMember(metadata, key); entry.is_string() && textIn(entry) != "{}") {
            node.metadata.emplace_back(key, textIn(entry));
        }
    }
}

DType autocastWithin(const Node& node, DType outside) {
    if (node.op != "wrap_with_autocast") {
        return outside;
    }
    const auto word = [&](std::string_view name) {
        return node.findAttribute(name) != nullptr ? describe(node.findAttribute(name)->value) : "";
    };
    // Autocast for another device leaves the tensors alone, and then the declared types call for no cast.
    const DType usual = word("device_type") == "cpu" ? DType::BF16 : DType::F16;
    return word("enabled") == "False" ? outside : dtypeNamed(word("dtype")).value_or(usual);
}

}  // namespace

GraphReader::GraphReader(Graph& graph, const Json& json, ProgramContext& program, Nesting nesting)
    : graph_(graph),
      json_(json),
      program_(program),
      nesting_(std::move(nesting)),
      values_(graph, json, program.ranges),
      memory_(graph, program.namer) {}

void GraphReader::readNodes() {
    const Json& nodes = listIn(member(json_, "nodes"));
    // A graph's own nodes get their names before those of its bodies, which number theirs afresh.
    std::vector<std::string> names;
    for (const Json& node : nodes) {
        try {
            names.push_back(program_.namer.claim(writtenName(node), nesting_.parent,
                                                 splitTarget(textIn(member(node, "target"))).second, names.size()));
        } catch (const Error& error) {
            throw error.within(text("node {}", names.size()));
        }
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
        throwIfCancelled();
        try {
            readNode(nodes[i], names[i]);
        } catch (const Error& error) {
            throw error.within(names[i]);
        }
    }
}

ValueId GraphReader::valueOf(const Json& argument, const std::string& constantName) {
    if (const std::string* name = valueNameIn(argument)) {
        return values_.named(*name);
    }
    const auto [tag, value] = tagged(argument);
    const std::optional<Tensor> number = numberIn(tag.starts_with("as_sym") && value.is_object() ? value : argument);
    return number ? addValue(graph_, constantName, {}, Weight::of(*number)) : noValue;
}

void GraphReader::readNode(const Json& json, std::string name) {
    Node node{.name = std::move(name), .dialect = &dialect};
    std::tie(node.domain, node.op) = splitTarget(textIn(member(json, "target")));
    readMetadata(node, optionalMember(json, "metadata"));
    for (const auto& field : json.items()) {
        if (!isAmong(field.key(), "name target inputs outputs metadata is_hop_single_tensor_return")) {
            markUnread(node, text("the field \"{}\" of a node", field.key()));
        }
    }
    BodyEffects effects;
    std::size_t position = 0;
    for (const Json& input : listIn(member(json, "inputs"))) {
        const std::string& written = textIn(member(input, "name"));
        const std::string argumentName = written.empty() ? nameByPosition(node, position) : written;
        if (const auto [tag, value] = tagged(member(input, "arg")); tag == "as_graph") {
            effects = readBody(node, argumentName, value);
        } else {
            readArgument(node, argumentName, member(input, "arg"));
        }
        ++position;
    }
    readOutputs(node, listIn(member(json, "outputs")));
    std::ranges::for_each(node.inputs, [&](ValueId& id) { id = memory_.latestName(id); });
    noteLayout(node);
    noteAutocast(node);

    const std::vector<ValueId> named = node.inputs;
    if (!traitsOf(node).readsOnlySizes) {
        std::ranges::for_each(node.inputs, [&](ValueId& id) { id = id != noValue ? memory_.current(id) : id; });
    }
    const auto id = NodeId(graph_.nodes.size());
    graph_.nodes.push_back(std::move(node));
    if (graph_.nodes[id].bodies.empty()) {
        followMemory(id, named);
        followRunningStatistics(id, named);
    } else {
        followBody(id, named, effects);
    }
}

void GraphReader::readArgument(Node& node, const std::string& name, const Json& argument) {
    const auto [tag, value] = tagged(argument);
    if (valueNameIn(argument) != nullptr || (holdsAsConstant(node, name) && numberIn(argument))) {
        const bool isTensor = tag == "as_tensor" || tag == "as_optional_tensor" || tag == "as_custom_obj";
        addOperand(node, valueOf(argument, node.name + "." + name), {.argument = name, .isNumber = !isTensor});
    } else if (isAmong(tag, "as_tensors as_optional_tensors as_sym_ints as_sym_floats as_sym_bools")) {
        readList(node, name, argument);
    } else if (tag == "as_ints" && holdsAsConstant(node, name)) {
        for (const std::int64_t number : integersIn(listIn(value))) {
            addOperand(
                node,
                addValue(graph_, text("{}.{}", node.name, node.inputs.size()), {}, Weight::of(Tensor::scalar(number))),
                {.argument = name, .isNumber = true});
        }
    } else if (std::optional<AttributeValue> literal = literalIn(argument)) {
        node.attributes.push_back({name, *std::move(literal)});
    } else if (tag != "as_none" && tag != "as_optional_tensor") {
        markUnread(node, text("the argument {} of {}, which is written {}", name, node.op, tag));
    }
}

/// A list of numbers is an attribute, in which those that are computed stand by their names and are inputs too.
void GraphReader::readList(Node& node, const std::string& name, const Json& argument) {
    const auto [tag, items] = tagged(argument);
    const bool holdsNumbers = tag.starts_with("as_sym");
    std::vector<std::string> shown;
    for (std::int64_t i = 0; i < std::ssize(listIn(items)); ++i) {
        const std::string* valueName = tag == "as_tensors" ? &textIn(member(items[i], "name")) : valueNameIn(items[i]);
        if (valueName != nullptr || !holdsNumbers || holdsAsConstant(node, name)) {
            const ValueId id = valueName != nullptr ? values_.named(*valueName)
                                                    : valueOf(items[i], text("{}.{}[{}]", node.name, name, i));
            addOperand(node, id, {name, i, holdsNumbers});
        }
        if (holdsNumbers) {
            const std::optional<AttributeValue> literal = literalIn(items[i]);
            const double* real = literal ? std::get_if<double>(&*literal) : nullptr;
            shown.push_back(valueName != nullptr ? *valueName
                            : real != nullptr    ? text("{}", *real)
                                                 : describe(literal.value_or("?")));
        }
    }
    if (holdsNumbers && !holdsAsConstant(node, name)) {
        node.attributes.push_back({name, std::move(shown)});
    }
}

void GraphReader::readOutputs(Node& node, const Json& outputs) {
    for (const Json& output : outputs) {
        const auto [tag, value] = tagged(output);
        if (!value.is_array()) {
            const std::string* name = valueNameIn(output);
            node.outputs.push_back(name != nullptr ? values_.named(*name) : noValue);
            continue;
        }
        for (const Json& item : value) {
            const std::string* name = tag == "as_tensors" ? &textIn(member(item, "name")) : valueNameIn(item);
            node.outputs.push_back(name != nullptr ? values_.named(*name) : noValue);
        }
    }
}

GraphReader::BodyEffects GraphReader::readBody(Node& node, const std::string& role, const Json& argument) {
    if (nesting_.depth >= limits::bodyNesting) {
        fail(ErrorKind::Limit, "graphs are nested more than {} deep", limits::bodyNesting);
    }
    const Json& json = member(argument, "graph");
    auto body = std::make_shared<Graph>(Graph{.name = textIn(member(argument, "name"))});
    GraphReader reader(*body, json, program_, {node.name, nesting_.depth + 1, autocastWithin(node, nesting_.autocast)});
    SharedMemory& memory = reader.memory();
    for (const Json& input : listIn(member(json, "inputs"))) {
        const std::string* name = valueNameIn(input);
        body->inputs.push_back(name != nullptr ? reader.values().named(*name)
                                               : addValue(*body, text("input_{}", body->inputs.size())));
    }
    reader.readNodes();

    BodyEffects effects{.inputCount = body->inputs.size()};
    std::vector<ValueId> results;
    for (const Json& output : listIn(member(json, "outputs"))) {
        const ValueId id = reader.valueOf(output, text("output_{}", body->outputs.size()));
        body->outputs.push_back(id != noValue ? memory.current(id) : id);
        if (id == noValue) {
            continue;
        }
        const auto sharesWith = [&](ValueId other) { return memory.areShared(id, other); };
        const auto input = std::ranges::find_if(body->inputs, sharesWith);
        if (input != body->inputs.end() && memory.areAliases(id, *input)) {
            effects.aliases.emplace_back(body->outputs.size() - 1, input - body->inputs.begin());
        } else {
            effects.sharesOtherwise |=
                input != body->inputs.end() || memory.isLost(id) || std::ranges::any_of(results, sharesWith);
        }
        results.push_back(id);
    }
    for (std::size_t i = 0; i < body->inputs.size(); ++i) {
        if (memory.latestName(body->inputs[i]) != body->inputs[i]) {
            markUnread(node, text("the change of an operand's shape within the {} of {}", role, node.op));
        }
        if (!memory.isWritten(body->inputs[i])) {
            continue;
        }
        if (node.op.starts_with("wrap_with_")) {
            effects.writtenInputs.push_back(i);
            body->outputs.push_back(memory.current(body->inputs[i]));
        } else {
            markUnread(node, text("the write to an operand within the {} of {}", role, node.op));
        }
    }
    finishGraph(*body, program_.diagnostics);
    node.bodies.push_back({.role = role, .graph = std::move(body)});
    return effects;
}

/// as_strided addresses memory, and our tensors are all laid out alike.
void GraphReader::noteLayout(Node& node) {
    const ValueId input = node.input(0);
    if (input == noValue || !baseName(node.op).starts_with("as_strided")) {
        return;
    }
    const bool hasOffset =
        node.findAttribute("storage_offset") != nullptr || operandNamed(node, "storage_offset") != noValue;
    const MemoryLayout& layout = values_.layoutOf(input);
    if ((hasOffset && memory_.isPart(input)) ||
        (!layout.isContiguous() && !graph_.value(input).declared.fixedShape())) {
        markUnread(node, text("where '{}' lies in memory, which {} depends on", graph_.value(input).name(), node.op));
    } else if (!layout.isContiguous()) {
        node.attributes.push_back({"self_stride", layout.strides});
    }
}

/// The file has no casts under autocast. The type that it declares for the result shows which PyTorch makes.
void GraphReader::noteAutocast(Node& node) const {
    if (nesting_.autocast == DType::Unknown || node.input(0) == noValue || node.output(0) == noValue) {
        return;
    }
    const OperatorTraits traits = traitsOf(node);
    const DType result = graph_.value(node.output(0)).declared.dtype;
    const auto isOf = [&](ValueId id, DType type) { return id != noValue && graph_.value(id).declared.dtype == type; };
    const bool isProduct = traits.category == OpCategory::Layer || traits.category == OpCategory::Attention ||
                           baseName(node.op) == "prelu";
    const bool narrows = isProduct && (result == DType::F16 || result == DType::BF16) &&
                         std::ranges::any_of(node.inputs, [&](ValueId id) { return !isOf(id, result); });
    const bool widens =
        result == DType::F32 && node.bodies.empty() && traits.family != Family::Cast &&
        std::ranges::any_of(node.inputs, [&](ValueId id) { return isOf(id, DType::F16) || isOf(id, DType::BF16); });
    if (narrows || widens) {
        node.attributes.push_back({"autocast", std::string(name(result))});
    }
}

void GraphReader::followMemory(NodeId id, const std::vector<ValueId>& named) {
    const std::vector<ValueId> outputs = graph_.nodes[id].outputs;
    if (named.empty() || named[0] == noValue || outputs.empty()) {
        return;
    }
    const Aliasing aliasing = aliasingOf(graph_.nodes[id], values_.layoutOf(named[0]), values_.layoutOf(outputs[0]));
    if (aliasing == Aliasing::Opaque) {
        std::ranges::for_each(named, [&](ValueId input) { memory_.loseTrackOf(input); });
    }
    for (const ValueId output : outputs) {
        if (output == noValue) {
            continue;
        }
        if (output == outputs[0] && (aliasing == Aliasing::Same || isInPlace(graph_.nodes[id]))) {
            memory_.addSameObject(output, named[0], aliasing == Aliasing::View || aliasing == Aliasing::Overlapping);
        }
        if (aliasing == Aliasing::Same || aliasing == Aliasing::Whole) {
            memory_.addAlias(output, named[0]);
        } else if (aliasing == Aliasing::View || aliasing == Aliasing::Overlapping) {
            memory_.addView(output, named[0], id, aliasing == Aliasing::Overlapping);
        } else if (aliasing == Aliasing::Opaque) {
            memory_.loseTrackOf(output);
        } else if (aliasing == Aliasing::Written && output == outputs[0]) {
            memory_.addWrite(output, named[0], id);
        }
    }
}

/// In training, batch and instance normalisation write to their running statistics, which no name shows.
void GraphReader::followRunningStatistics(NodeId id, const std::vector<ValueId>& named) {
    const Node& node = graph_.nodes[id];
    if (!node.domain.empty() ||
        !isAmong(node.op, "batch_norm native_batch_norm _native_batch_norm_legit instance_norm") ||
        (!says(node, "training", "True") && !says(node, "use_input_stats", "True"))) {
        return;
    }
    const std::vector<OperandName> names = operandNames(node);
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (isAmong(names[i].argument, "running_mean running_var") && named[i] != noValue) {
            const ValueId later = memory_.addLaterValue(named[i]);
            graph_.nodes[id].outputs.push_back(later);
            memory_.addWrite(later, named[i], id);
        }
    }
}

void GraphReader::followBody(NodeId id, const std::vector<ValueId>& named, const BodyEffects& effects) {
    const bool isWrapper = graph_.nodes[id].op.starts_with("wrap_with_");
    if (!isWrapper || named.size() != effects.inputCount || std::ranges::count(named, noValue) > 0) {
        return;  // Branches and loops may not give their operands back, and a wrong count stops the run.
    }
    const std::size_t listed = graph_.nodes[id].bodies.back().graph->outputs.size() - effects.writtenInputs.size();
    graph_.nodes[id].outputs.resize(listed, noValue);
    const std::vector<ValueId> outputs = graph_.nodes[id].outputs;
    for (const std::size_t input : effects.writtenInputs) {
        // The body takes its inputs to be apart.
        if (std::ranges::count_if(named, [&](ValueId other) { return memory_.areShared(named[input], other); }) > 1) {
            memory_.loseTrackOf(named[input]);
        }
        const ValueId later = memory_.addLaterValue(named[input]);
        graph_.nodes[id].outputs.push_back(later);
        memory_.addWrite(later, named[input], id);
    }
    for (const auto& [output, input] : effects.aliases) {
        if (outputs[output] != noValue) {
            memory_.addAlias(outputs[output], named[input]);
        }
    }
    if (effects.sharesOtherwise) {
        std::ranges::for_each(named, [&](ValueId input) { memory_.loseTrackOf(input); });
        std::ranges::for_each(outputs, [&](ValueId output) { memory_.loseTrackOf(output); });
    }
}

}  // namespace graphstep::pytorchformat
