#include "core/formats/openvino/openvino_format.h"

#include <algorithm>
#include <pugixml.hpp>
#include <set>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/openvino/bin_file.h"
#include "core/formats/openvino/odd_widths.h"
#include "core/formats/openvino/openvino_dialect.h"
#include "core/formats/openvino/port_map.h"
#include "core/formats/openvino/pre_process.h"
#include "core/formats/openvino/spellings.h"
#include "core/formats/openvino/unread_xml.h"
#include "core/formats/pasted_text.h"
#include "core/graph/graph_builder.h"
#include "core/graph/unread.h"
#include "core/tensor/convert.h"

namespace graphstep::openvinoformat {
namespace {

using Xml = pugi::xml_node;

constexpr int firstRunnableVersion = 10;
constexpr int lastKnownVersion = 11;

std::string_view valueOf(Xml element, const char* attribute) {
    return element.attribute(attribute).value();
}

std::int64_t integerOf(Xml element, const char* attribute) {
    const std::optional<std::int64_t> number = parseInteger(valueOf(element, attribute));
    if (!number) {
        fail(ErrorKind::InvalidFile, "its {} is '{}', and an integer is needed", attribute,
             valueOf(element, attribute));
    }
    return *number;
}

void collectMetadata(Xml parent, const std::string& prefix, Metadata& metadata, int depth = 0) {
    for (const Xml entry : parent.children()) {
        const std::string key =
            prefix + (entry.attribute("name").empty() ? entry.name() : entry.attribute("name").value());
        if (!entry.attribute("value").empty() || entry.first_child().empty()) {
            metadata.emplace_back(key, valueOf(entry, "value"));
        } else if (depth < 8) {
            collectMetadata(entry, key + ".", metadata, depth + 1);
        }
    }
}

void moveToFront(std::vector<std::string>& names, std::string_view preferred) {
    if (const auto found = std::ranges::find(names, preferred); found != names.end()) {
        std::rotate(names.begin(), found, found + 1);
    }
}

/// A layer of the graph being read, with its ports by id.
struct Layer {
    Xml xml;
    std::string name;
    std::vector<std::string_view> inputPorts;
    std::vector<std::string_view> outputPorts;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;

    [[nodiscard]] std::string_view type() const { return valueOf(xml, "type"); }
    [[nodiscard]] bool isParameter() const { return type() == "Parameter" || type() == "Input"; }
};

class IrReader {
public:
    IrReader(const Source& source, Model& model, int version) : model_(model), bin_(source, model), version_(version) {}

    Graph read(Xml net, const std::string& parent, int depth, BodyPorts& ports) {
        if (depth > limits::bodyNesting) {
            fail(ErrorKind::Limit, "bodies are nested more than {} deep", limits::bodyNesting);
        }
        Graph graph{.name = std::string(valueOf(net, "name"))};
        std::vector<Layer> layers;
        const auto listed = net.child("layers").children("layer");
        limits::requireNodeCount(std::distance(listed.begin(), listed.end()));
        for (const Xml xml : listed) {
            throwIfCancelled();
            layers.push_back(
                declare(graph, xml,
                        namer_.claim(std::string(valueOf(xml, "name")), parent, valueOf(xml, "type"), layers.size())));
        }
        connect(layers, net.child("edges"));
        std::vector<std::string> unread = unreadOfGraph(net);
        for (Layer& layer : layers) {
            for (std::size_t i = 0; i < layer.inputs.size(); ++i) {
                if (layer.inputs[i] == noValue) {
                    layer.inputs[i] = addValue(graph, text("{} port {}", layer.name, layer.inputPorts[i]));
                }
            }
            if (layer.isParameter() && layer.outputs.size() == 1) {
                ports.parameters.emplace(valueOf(layer.xml, "id"), graph.inputs.size());
                graph.inputs.push_back(layer.outputs[0]);
                guarded(layer.name, [&] { readParameter(layer, graph.values[layer.outputs[0]]); });
            } else if (layer.type() == "Result" && layer.inputs.size() == 1) {
                ports.results.emplace(valueOf(layer.xml, "id"), graph.outputs.size());
                graph.outputs.push_back(layer.inputs[0]);
                nameResult(layer, graph.values[layer.inputs[0]]);
            } else {
                graph.nodes.push_back(readNode(graph, layer, depth));
                continue;
            }
            std::ranges::move(unreadOfLayer(layer.xml), std::back_inserter(unread));
        }
        if (const Xml preProcess = net.child("pre-process"); !preProcess.empty() && version_ >= firstRunnableVersion) {
            const std::string fault = guarded("", [&] { subtractMeans(graph, layers, preProcess); });
            model_.cannotRun = model_.cannotRun.empty() ? fault : model_.cannotRun;
        }
        if (version_ > lastKnownVersion && depth == 0) {
            unread.push_back(text("IR v{}, which is newer than v{}", version_, lastKnownVersion));
        }
        for (const std::string& part : std::set(unread.begin(), unread.end())) {
            if (version_ >= firstRunnableVersion) {
                markUnread(graph, part);
            }
        }
        if (ports.parameters.size() != graph.inputs.size() || ports.results.size() != graph.outputs.size()) {
            ports = {};  // Ids that repeat cannot be mapped; connect() has reported them.
        }
        deferAssignments(graph);
        finishGraph(graph, model_.diagnostics);
        markDecompression(graph);
        for (ValueId id = 0; version_ < firstRunnableVersion && id < std::ssize(graph.values); ++id) {
            if (graph.value(id).consumers.empty() && graph.value(id).producer != noNode) {
                graph.outputs.push_back(id);  // Old IR has no Result layers.
            }
        }
        return graph;
    }

private:
    /// A fault in one layer is a diagnostic, and the rest of the graph still opens. Gives the fault's text.
    std::string guarded(const std::string& layer, const std::function<void()>& action) {
        try {
            action();
            return {};
        } catch (const Error& error) {
            const bool isValid = error.kind() == ErrorKind::Unsupported;
            model_.diagnostics.push_back({isValid ? Severity::Warning : Severity::Error, layer, error.what()});
            if (isValid && model_.cannotRun.empty()) {
                model_.cannotRun = text("{}: {}", layer, error.what());
            }
            return error.what();
        }
    }

    /// In v10, f16 only says how constants are stored: the runtime takes, computes and gives f32.
    [[nodiscard]] DType computedAs(DType type) const {
        return version_ == 10 && type == DType::F16 ? DType::F32 : type;
    }

    Layer declare(Graph& graph, Xml xml, std::string name) {
        Layer layer{.xml = xml, .name = std::move(name)};
        for (const Xml port : xml.child("input").children("port")) {
            layer.inputPorts.push_back(valueOf(port, "id"));
        }
        layer.inputs.assign(layer.inputPorts.size(), noValue);
        const auto ports = xml.child("output").children("port");
        for (const Xml port : ports) {
            TypeInfo type{
                .dtype = computedAs(typeNamed(valueOf(port.attribute("precision").empty() ? xml : port, "precision")))};
            type.dims.emplace();
            for (const Xml dim : port.children("dim")) {
                type.dims->push_back(
                    {.extent = std::max<std::int64_t>(parseInteger(dim.child_value()).value_or(-1), -1)});
            }
            const bool isOnly = std::next(ports.begin()) == ports.end();
            const ValueId id =
                addValue(graph, isOnly ? layer.name : text("{}.{}", layer.name, layer.outputs.size()), std::move(type));
            if (std::vector<std::string> names = parseNames(valueOf(port, "names")); !names.empty()) {
                graph.values[id].names = std::move(names);
            }
            layer.outputPorts.push_back(valueOf(port, "id"));
            layer.outputs.push_back(id);
        }
        return layer;
    }

    void connect(std::vector<Layer>& layers, Xml edges) {
        std::unordered_map<std::string_view, Layer*> byId;
        for (Layer& layer : layers) {
            if (const auto [entry, isNew] = byId.emplace(valueOf(layer.xml, "id"), &layer); !isNew) {
                model_.diagnostics.push_back(
                    {.node = layer.name,
                     .message = text("its id {} is also that of {}", entry->first, entry->second->name)});
            }
        }
        for (const Xml edge : edges.children("edge")) {
            const auto find = [&](const char* end) {
                return byId.contains(valueOf(edge, end)) ? byId[valueOf(edge, end)] : nullptr;
            };
            const Layer* from = find("from-layer");
            Layer* to = find("to-layer");
            if (from == nullptr || to == nullptr) {
                model_.diagnostics.push_back(
                    {.node = to != nullptr     ? to->name
                             : from != nullptr ? from->name
                                               : "",
                     .message =
                         text("an edge {} layer {}, which does not exist", to != nullptr ? "comes from" : "goes to",
                              valueOf(edge, to != nullptr ? "from-layer" : "to-layer"))});
                continue;
            }
            const auto source = std::ranges::find(from->outputPorts, valueOf(edge, "from-port"));
            const auto target = std::ranges::find(to->inputPorts, valueOf(edge, "to-port"));
            if (source == from->outputPorts.end()) {
                model_.diagnostics.push_back(
                    {.node = from->name,
                     .message = text("an edge to {} leaves its output port {}, which it does not have", to->name,
                                     valueOf(edge, "from-port"))});
            } else if (target == to->inputPorts.end()) {
                model_.diagnostics.push_back(
                    {.node = to->name,
                     .message = text("an edge from {} goes to its input port {}, which it does not have", from->name,
                                     valueOf(edge, "to-port"))});
            } else if (ValueId& input = to->inputs[target - to->inputPorts.begin()]; input != noValue) {
                model_.diagnostics.push_back(
                    {.node = to->name, .message = text("two edges go to its input port {}", *target)});
            } else {
                input = from->outputs[source - from->outputPorts.begin()];
            }
        }
    }

    void readParameter(const Layer& layer, ValueInfo& value) const {
        const Xml data = layer.xml.child("data");
        moveToFront(value.names, layer.name);
        if (!data.attribute("element_type").empty()) {
            value.declared.dtype = computedAs(typeNamed(valueOf(data, "element_type")));
        }
        if (!data.attribute("shape").empty()) {
            value.declared.dims = parseDimensions(valueOf(data, "shape"));
        }
    }

    /// The runtime puts a Subtract between an input and all that reads it, and so does this.
    void subtractMeans(Graph& graph, const std::vector<Layer>& layers, Xml preProcess) try {
        const Layer& source = preProcessedInput(graph, layers, trim(valueOf(preProcess, "reference-layer-name")));
        const ValueId input = source.outputs[0];
        const TypeInfo type = graph.value(input).declared;
        const Weight::Pointer means = readMeans(preProcess, type, bin_);
        if (!means) {
            return;
        }
        const std::string name = namer_.claim(source.name + "/pre-process", "", "Subtract", layers.size());
        const ValueId stored = addValue(graph, name + "/means", TypeInfo::of(means->dtype(), means->shape()), means);
        const ValueId centred = addValue(graph, name, type);
        for (Node& node : graph.nodes) {
            std::ranges::replace(node.inputs, input, centred);
        }
        std::ranges::replace(graph.outputs, input, centred);
        graph.nodes.insert(graph.nodes.begin(), {.name = name,
                                                 .dialect = &dialect,
                                                 .op = "Subtract",
                                                 .version = 1,
                                                 .inputs = {input, stored},
                                                 .outputs = {centred},
                                                 .metadata = {{"layer id", std::string(valueOf(source.xml, "id"))}}});
    } catch (const Error& error) {
        throw error.within("<pre-process>");
    }

    /// Without a name it is the first input of rank 4, or else the first.
    static const Layer& preProcessedInput(const Graph& graph, const std::vector<Layer>& layers, std::string_view name) {
        const Layer* first = nullptr;
        for (const Layer& layer : layers) {
            if (!layer.isParameter() || layer.outputs.size() != 1) {
                continue;
            }
            const auto& dims = graph.value(layer.outputs[0]).declared.dims;
            if (name.empty() ? dims && dims->size() == 4 : name == valueOf(layer.xml, "name")) {
                return layer;
            }
            first = first != nullptr ? first : &layer;
        }
        if (first == nullptr || !name.empty()) {
            fail(ErrorKind::InvalidFile, "it refers to '{}', which is no input", name);
        }
        return *first;
    }

    static void nameResult(const Layer& layer, ValueInfo& value) {
        moveToFront(value.names, layer.name.substr(0, layer.name.rfind("/sink_port_")));
        for (const std::string& name : parseNames(valueOf(layer.xml, "output_names"))) {
            if (std::ranges::count(value.names, name) == 0) {
                value.names.push_back(name);
            }
            moveToFront(value.names, name);
        }
    }

    Node readNode(Graph& graph, const Layer& layer, int depth) {
        Node node{.name = layer.name,
                  .dialect = &dialect,
                  .op = std::string(layer.type()),
                  .inputs = layer.inputs,
                  .outputs = layer.outputs};
        const std::string_view opset = valueOf(layer.xml, "version");
        const std::optional<std::int64_t> number =
            opset.starts_with("opset") ? parseInteger(opset.substr(5)) : std::nullopt;
        node.domain = number ? "" : opset;
        node.version = number.value_or(version_ < firstRunnableVersion ? 0 : 1);
        for (const pugi::xml_attribute attribute : layer.xml.child("data").attributes()) {
            const bool isWidened = std::string_view(attribute.name()) == "destination_type" && version_ == 10 &&
                                   typeNamed(attribute.value()) == DType::F16;
            node.attributes.push_back({attribute.name(), std::string(isWidened ? "f32" : attribute.value())});
        }
        collectMetadata(layer.xml.child("rt_info"), "", node.metadata);
        node.metadata.emplace_back("layer id", valueOf(layer.xml, "id"));

        if (version_ < firstRunnableVersion) {
            guarded(node.name, [&] { readBlobs(graph, layer.xml, node); });
        } else {
            for (std::string& part : unreadOfLayer(layer.xml)) {
                markUnread(node, std::move(part));
            }
        }
        if (version_ >= firstRunnableVersion && (node.op == "Const" || node.op == "Constant") &&
            node.outputs.size() == 1) {
            ValueInfo& value = graph.values[node.outputs[0]];
            if (const std::string fault = guarded(node.name, [&] { readConstant(layer.xml.child("data"), value); });
                !fault.empty()) {
                value.weight = Weight::missing(value.declared.dtype, {}, fault);
                guarded(node.name, [&] {
                    value.weight =
                        Weight::missing(value.declared.dtype, value.declared.fixedShape().value_or(Shape()), fault);
                });
            }
            node.isConstant = true;
        }
        for (const char* role : {"then_body", "else_body", "body"}) {
            if (const Xml body = layer.xml.child(role)) {
                BodyPorts ports;
                node.bodies.push_back(
                    {.role = role, .graph = std::make_shared<const Graph>(read(body, node.name, depth + 1, ports))});
                guarded(node.name, [&] {
                    std::ranges::move(readPortMap(layer.xml, role, ports), std::back_inserter(node.attributes));
                });
            }
        }
        return node;
    }

    void readConstant(Xml data, ValueInfo& value) {
        const DType type = typeNamed(valueOf(data, "element_type"));
        const std::optional<Shape> shape = TypeInfo{.dims = parseDimensions(valueOf(data, "shape"))}.fixedShape();
        const int oddWidth = oddWidthOf(valueOf(data, "element_type"));
        if ((type == DType::Unknown && oddWidth == 0) || type == DType::String || !shape) {
            fail(shape ? ErrorKind::Unsupported : ErrorKind::InvalidFile,
                 "a constant of type '{}' and shape '{}' cannot be read", valueOf(data, "element_type"),
                 valueOf(data, "shape"));
        }
        const std::int64_t offset = integerOf(data, "offset");
        const std::int64_t size = integerOf(data, "size");
        Weight::Pointer weight = oddWidth > 0 ? readOddWidth(bin_, oddWidth, *shape, offset, size, model_.metadata)
                                              : bin_.weight(type, *shape, offset, size);
        if (computedAs(type) != type && weight->availability() == Weight::Availability::Stored) {
            weight =
                Weight::computed(DType::F32, *shape, [stored = weight] { return convert(stored->load(), DType::F32); });
            value.widenedFrom = type;
        }
        value.declared = TypeInfo::of(weight->dtype(), *shape);
        value.weight = std::move(weight);
    }

    /// Before v10 a layer holds its own weights, flat and with no shape.
    void readBlobs(Graph& graph, Xml layer, Node& node) {
        const Xml holder = layer.child("blobs").empty() ? layer : layer.child("blobs");
        for (const Xml blob : holder.children()) {
            const DType type = typeNamed(valueOf(blob.attribute("precision").empty() ? layer : blob, "precision"));
            if (!blob.attribute("size").empty() && type != DType::Unknown) {
                const std::int64_t size = integerOf(blob, "size");
                const Weight::Pointer weight =
                    bin_.weight(type, {size / std::int64_t(elementSize(type))}, integerOf(blob, "offset"), size);
                node.inputs.push_back(addValue(graph, text("{}/{}", node.name, blob.name()), {}, weight));
            }
        }
    }

    /// No edge leads from a ReadValue to its Assign, yet it must see the value from the run before.
    static void deferAssignments(Graph& graph) {
        const auto lastRead = std::find_if(graph.nodes.rbegin(), graph.nodes.rend(),
                                           [](const Node& node) { return node.op == "ReadValue"; });
        std::stable_partition(graph.nodes.begin(), lastRead.base(),
                              [](const Node& node) { return node.op != "Assign"; });
    }

    static void markDecompression(Graph& graph) {
        for (Node& node : graph.nodes) {
            if (node.op == "Convert" && node.inputs.size() == 1 && node.outputs.size() == 1) {
                const Weight::Pointer& source = graph.value(node.inputs[0]).weight;
                const DType result = graph.value(node.outputs[0]).declared.dtype;
                node.isConstant = source && isFloat(result) && bitWidth(source->dtype()) <= bitWidth(result);
            }
        }
    }

    Model& model_;
    BinFile bin_;
    int version_;
    NodeNamer namer_;
};

std::size_t start(std::string_view text) {
    return findLine(text, [](std::string_view rest) {
        const auto opensNet = [](std::string_view tag) {
            return tag.starts_with("<net ") || tag.starts_with("<Net ") || tag.starts_with("<net>");
        };
        return opensNet(rest) ||
               (rest.starts_with("<?xml") && rest.substr(0, 4096).find("<net") != std::string_view::npos);
    });
}

Model read(const Source& source) {
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed = document.load_buffer(source.content.data(), source.content.size(),
                                                                   pugi::parse_default, pugi::encoding_utf8);
        !parsed) {
        const bool isAtEnd =
            trim(source.content.substr(std::min<std::size_t>(parsed.offset + 1, source.content.size()))).empty();
        fail(ErrorKind::InvalidFile, "line {}: the XML is {}: {}", lineAt(source.content, parsed.offset),
             isAtEnd ? "cut off" : "malformed", toLower(parsed.description()));
    }
    const Xml net = document.document_element();
    if (net.child("layers").empty()) {
        fail(ErrorKind::InvalidFile, "the OpenVINO IR has no <layers>");
    }
    const int version = net.attribute("version").as_int();
    const auto layers = net.child("layers").children("layer");
    Model model{.format = "openvino",
                .dialect = &dialect,
                .listedNodeCount = std::distance(layers.begin(), layers.end()),
                .metadata = {{"IR version", std::to_string(version)}, {"name", std::string(valueOf(net, "name"))}}};
    collectMetadata(net.child("rt_info"), "", model.metadata);
    collectMetadata(net.child("meta_data"), "", model.metadata);
    std::erase_if(model.metadata, [](const auto& entry) { return entry.second.empty(); });
    if (version < firstRunnableVersion) {
        model.cannotRun = text(
            "IR v{} can be viewed but not run: its layers predate the operator sets of v10, and OpenVINO itself no "
            "longer loads it. Convert the source model again",
            version);
        model.diagnostics.push_back({.severity = Severity::Warning, .message = model.cannotRun});
    }
    BodyPorts ports;
    model.graph = IrReader(source, model, version).read(net, "", 0, ports);
    return model;
}

}  // namespace

const Format ir{.title = "OpenVINO IR", .start = start, .read = read};

}  // namespace graphstep::openvinoformat
