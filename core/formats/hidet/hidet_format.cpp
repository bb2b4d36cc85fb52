#include "core/formats/hidet/hidet_format.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/hidet/hidet_dialect.h"
#include "core/formats/hidet/task.h"
#include "core/formats/pasted_text.h"
#include "core/graph/graph_builder.h"
#include "core/tensor/convert.h"

namespace graphstep::hidetformat {
namespace {

using Json = nlohmann::json;
constexpr std::size_t npos = std::string_view::npos;

const Json& member(const Json& object, const char* key) {
    static const Json none;
    return object.is_object() && object.contains(key) ? object[key] : none;
}

/// Strings as they are, numbers as they are written, and nothing for the rest.
std::string textOf(const Json& value) {
    return value.is_string()                         ? value.get<std::string>()
           : value.is_number() || value.is_boolean() ? value.dump()
                                                     : std::string();
}

TypeInfo typeOf(const Json& type) {
    TypeInfo info{.dtype = typeNamed(textOf(member(type, "dataType")))};
    if (const Json& dimensions = member(member(type, "shape"), "dimensions"); dimensions.is_array()) {
        info.dims.emplace();
        for (const Json& dimension : dimensions) {
            const std::optional<std::int64_t> extent = parseInteger(textOf(dimension));
            info.dims->push_back(extent >= 0 ? Dimension{.extent = *extent} : Dimension{.symbol = textOf(dimension)});
        }
    }
    return info;
}

/// The file has a constant's value only at rank 0, as NumPy prints it.
Weight::Pointer weightOf(const TypeInfo& type, const std::string& written) {
    const std::optional<Shape> shape = type.fixedShape();
    if (!shape || type.dtype == DType::Unknown) {
        fail(ErrorKind::InvalidFile, "a constant is {}, and needs a known type and shape", describe(type));
    }
    const std::optional<std::int64_t> integer =
        written == "True" || written == "False" ? std::int64_t(written == "True") : parseInteger(written);
    if (const std::optional<double> real = parseReal(written); shape->empty() && (integer || real)) {
        return Weight::of(convert(integer ? Tensor::scalar(*integer) : Tensor::scalar(*real), type.dtype));
    }
    return Weight::elided(type.dtype, *shape);
}

class GraphReader {
public:
    explicit GraphReader(Model& model) : model_(model), graph_(model.graph) {}

    void read(const Json& json) {
        graph_.name = textOf(member(json, "name"));
        graph_.inputs = values(member(json, "inputs"), "");
        for (const Json& node : member(json, "nodes")) {
            throwIfCancelled();
            graph_.nodes.push_back(readNode(node));
        }
        graph_.outputs = values(member(json, "outputs"), "");
        // A port "output:N" only labels a tensor, which keeps its own name first.
        std::size_t position = 0;
        for (const Json& port : member(json, "outputs")) {
            if (const std::string label = textOf(member(port, "name"));
                position < graph_.outputs.size() && !label.empty() && !ids_.contains(label)) {
                graph_.values[graph_.outputs[position]].names.push_back(label);
            }
            position += member(port, "arguments").size();
        }
        model_.listedNodeCount = std::ssize(graph_.nodes);
        finishGraph(graph_, model_.diagnostics);
    }

private:
    std::vector<ValueId> values(const Json& ports, const std::string& node) {
        std::vector<ValueId> ids;
        for (const Json& port : ports) {
            for (const Json& argument : member(port, "arguments")) {
                const auto [entry, isNew] =
                    ids_.try_emplace(textOf(member(argument, "name")), ValueId(graph_.values.size()));
                if (isNew) {
                    define(entry->first, argument, node);
                }
                ids.push_back(entry->second);
            }
        }
        return ids;
    }

    void define(const std::string& name, const Json& argument, const std::string& node) {
        ValueInfo& value = graph_.values[addValue(graph_, name, typeOf(member(argument, "type")))];
        if (const Json& initializer = member(argument, "initializer"); !initializer.is_null()) {
            try {
                value.weight = weightOf(value.declared, textOf(member(initializer, "value")));
            } catch (const Error& error) {
                model_.diagnostics.push_back({.node = node, .message = text("'{}': {}", name, error.what())});
                value.weight = Weight::missing(value.declared.dtype, {}, error.what());
            }
        }
    }

    Node readNode(const Json& json) {
        const Json& type = member(json, "type");
        Node node{.dialect = &dialect, .op = textOf(type.is_object() ? member(type, "name") : type)};
        node.name = namer_.claim(textOf(member(json, "name")), "", node.op, graph_.nodes.size());
        node.inputs = values(member(json, "inputs"), node.name);
        node.outputs = values(member(json, "outputs"), node.name);
        for (const Json& attribute : member(json, "attributes")) {
            node.attributes.push_back({textOf(member(attribute, "name")), textOf(member(attribute, "value"))});
        }
        std::vector<std::string> lines;
        std::vector<std::string> expressions;
        for (const Json& line : member(json, "description")) {
            if (lines.emplace_back(textOf(line)).find(" where ") != npos) {
                expressions.emplace_back(trim(lines.back()));
            }
        }
        const std::string task = join(lines, "\n");
        node.metadata = {{std::string(expressionKey), join(expressions, "\n")}, {std::string(taskKey), task}};
        std::erase_if(node.metadata, [](const auto& entry) { return entry.second.empty(); });
        checkTask(node, task);
        return node;
    }

    void checkTask(const Node& node, const std::string& task) {
        if (std::ranges::any_of(std::array{": grid(", "TensorCompute(", "prologue:\n", "prologue: \n", "Epilogue("},
                                [&](const char* mark) { return task.find(mark) != npos; })) {
            if (model_.cannotRun.empty()) {
                model_.cannotRun =
                    "this export is from before September 2022 and can only be viewed: there an operator may hide "
                    "others that were fused into it. Export it again with a released Hidet";
                model_.diagnostics.push_back({Severity::Warning, node.name, model_.cannotRun});
            }
            return;
        }
        try {
            static_cast<void>(parseTask(task));
        } catch (const Error& error) {
            model_.diagnostics.push_back({Severity::Warning, node.name, error.what()});
        }
    }

    Model& model_;
    Graph& graph_;
    NodeNamer namer_;
    std::unordered_map<std::string, ValueId> ids_;
};

std::size_t start(std::string_view text) {
    // What names the format comes last and is lost if the file is cut off, so its first key decides.
    return findLine(text, [](std::string_view rest) {
        return rest.starts_with('{') && (trim(rest.substr(1, 64)).starts_with("\"graphs\"") ||
                                         rest.substr(0, 512).find("Converted from FlowGraph") != npos);
    });
}

Model read(const Source& source) {
    Json json;
    try {
        json = Json::parse(source.content);
    } catch (const Json::exception& error) {
        const std::string_view what = error.what();
        throw Error(ErrorKind::InvalidFile, std::string(what.substr(what.find("] ") + 2, 300)));
    }
    const Json& graphs = member(json, "graphs");
    if (!graphs.is_array() || graphs.empty() || textOf(member(json, "source")) != "Hidet") {
        fail(ErrorKind::InvalidFile,
             "this JSON is not Hidet's: it needs a graph in \"graphs\", and \"source\": \"Hidet\"");
    }
    Model model{
        .format = "hidet", .dialect = &dialect, .metadata = {{"description", textOf(member(json, "description"))}}};
    GraphReader(model).read(graphs[0]);
    const auto elided = std::ranges::count_if(model.graph.values, [](const ValueInfo& value) {
        return value.weight && value.weight->availability() == Weight::Availability::Elided;
    });
    if (elided > 0) {
        model.diagnostics.push_back(
            {.severity = Severity::Note,
             .message =
                 text("the file leaves out the values of {}; give them as a .npz keyed const:N, or they are generated",
                      counted(elided, "weight"))});
    }
    return model;
}

}  // namespace

const Format netronJson{.title = "Hidet netron JSON", .start = start, .read = read};

}  // namespace graphstep::hidetformat
