#include "core/formats/openvino/exposed_ir.h"

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/formats/openvino/openvino_format.h"
#include "core/formats/pasted_text.h"

namespace graphstep::openvinoformat {
namespace {

using Xml = pugi::xml_node;

/// The runtime applies a <pre-process> between an input and its readers, so a new reader gives the result a port.
Xml addCopy(Xml parameter) {
    constexpr const char* id = "2147483647";
    Xml copy = parameter.parent().append_copy(parameter);
    copy.attribute("id") = id;
    copy.attribute("name") = "graphstep_pre_process";
    copy.attribute("type") = "Convert";
    copy.child("data").append_attribute("destination_type") = parameter.child("data").attribute("element_type").value();
    copy.prepend_child("input").append_child("port").append_attribute("id") = 0;
    Xml port = copy.child("output").child("port");
    port.attribute("id") = 1;
    port.remove_attribute("names");
    Xml edge = parameter.parent().parent().child("edges").append_child("edge");
    edge.append_attribute("from-layer") = parameter.attribute("id").value();
    edge.append_attribute("from-port") = parameter.child("output").child("port").attribute("id").value();
    edge.append_attribute("to-layer") = id;
    edge.append_attribute("to-port") = 0;
    return port;
}

/// The output port that each value of the main graph leaves.
std::map<ValueId, Xml> portsOf(const Graph& graph, Xml layers) {
    std::map<ValueId, Xml> ports;
    std::map<std::string, Xml> byId;
    std::size_t inputs = 0;
    for (const Xml layer : layers.children("layer")) {
        byId[layer.attribute("id").value()] = layer;
        if (std::string_view(layer.attribute("type").value()) == "Parameter" && inputs < graph.inputs.size()) {
            ports[graph.inputs[inputs++]] = layer.child("output").child("port");
        }
    }
    for (const Node& node : graph.nodes) {
        const Xml layer = byId[node.metadata.back().second];
        const bool isPreProcess = std::string_view(layer.attribute("type").value()) == "Parameter";
        Xml port = isPreProcess ? addCopy(layer) : layer.child("output").child("port");
        for (const ValueId output : node.outputs) {
            ports[output] = std::exchange(port, port.next_sibling("port"));
        }
    }
    return ports;
}

void addResult(Xml net, Xml port, std::int64_t id) {
    Xml result = net.child("layers").append_child("layer");
    result.append_attribute("id") = static_cast<long long>(id);
    result.append_attribute("name") = text("graphstep_result_{}", id).c_str();
    result.append_attribute("type") = "Result";
    result.append_attribute("version") = "opset1";
    result.append_child("input").append_child("port").append_attribute("id") = 0;
    Xml edge = net.child("edges").append_child("edge");
    edge.append_attribute("from-layer") = port.parent().parent().attribute("id").value();
    edge.append_attribute("from-port") = port.attribute("id").value();
    edge.append_attribute("to-layer") = static_cast<long long>(id);
    edge.append_attribute("to-port") = 0;
}

}  // namespace

std::string exposedName(ValueId id) {
    return text("graphstep_tensor_{}", id);
}

std::string exposedIr(const Model& model, std::span<const ValueId> exposed) {
    std::vector<Diagnostic> notes;
    std::string content = unwrapListing(decodeText(InputFile::open(model.path)->bytes()), notes);
    pugi::xml_document document;
    if (const std::size_t start = ir.start(content); start != std::string::npos) {
        dropSurroundings(content, start, notes);
        document.load_buffer(content.data(), content.size(), pugi::parse_default, pugi::encoding_utf8);
    }
    const Xml net = document.document_element();
    std::int64_t nextId = 0;
    std::int64_t count = 0;
    for (Xml layer : net.child("layers").children("layer")) {
        nextId = std::max<std::int64_t>(nextId, layer.attribute("id").as_int() + std::int64_t{1});
        layer.remove_attribute("output_names");  // They would hide the names of the port.
        ++count;
    }
    if (count != model.listedNodeCount) {
        fail(ErrorKind::Io, "{} has changed since it was opened; open it again", model.path);
    }
    std::map<ValueId, Xml> ports = portsOf(model.graph, net.child("layers"));
    std::set<ValueId> named(exposed.begin(), exposed.end());
    named.insert(model.graph.inputs.begin(), model.graph.inputs.end());
    named.insert(model.graph.outputs.begin(), model.graph.outputs.end());
    for (const ValueId id : named) {
        ports[id].remove_attribute("names");
        ports[id].append_attribute("names") = exposedName(id).c_str();
    }
    for (const ValueId id : exposed) {
        addResult(net, ports[id], nextId++);
    }
    std::ostringstream stream;
    document.save(stream, "", pugi::format_raw);
    return std::move(stream).str();
}

}  // namespace graphstep::openvinoformat
