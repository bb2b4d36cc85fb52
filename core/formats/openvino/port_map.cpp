#include "core/formats/openvino/port_map.h"

#include <algorithm>

#include "core/base/error.h"

namespace graphstep::openvinoformat {
namespace {

using Integers = std::vector<std::int64_t>;

std::int64_t positionOf(const std::map<std::string, std::int64_t>& layers, pugi::xml_attribute id,
                        std::string_view type) {
    const auto found = layers.find(id.value());
    if (found == layers.end()) {
        fail(ErrorKind::InvalidFile, "its port map refers to layer '{}', which is no {} of its body", id.value(), type);
    }
    return found->second;
}

Integers portIds(pugi::xml_node ports) {
    Integers ids;
    for (const pugi::xml_node port : ports.children("port")) {
        ids.push_back(port.attribute("id").as_llong());
    }
    return ids;
}

std::int64_t portPosition(const Integers& ids, std::int64_t id) {
    const auto found = std::ranges::find(ids, id);
    if (found == ids.end()) {
        fail(ErrorKind::InvalidFile, "its port map refers to port {}, which it does not have", id);
    }
    return found - ids.begin();
}

Integers slicing(pugi::xml_node entry) {
    return {entry.attribute("axis").as_llong(), entry.attribute("start").as_llong(0),
            entry.attribute("end").as_llong(-1), entry.attribute("stride").as_llong(1),
            entry.attribute("part_size").as_llong(1)};
}

}  // namespace

std::vector<Attribute> readPortMap(pugi::xml_node layer, const std::string& role, const BodyPorts& body) {
    constexpr std::int64_t unmapped = -2;
    const pugi::xml_node map = layer.child((role.substr(0, role.size() - 4) + "port_map").c_str());
    std::vector<Attribute> attributes;

    const Integers inputPorts = portIds(layer.child("input"));
    Integers inputs(body.parameters.size(), unmapped);
    for (const pugi::xml_node entry : map.children("input")) {
        const std::int64_t parameter = positionOf(body.parameters, entry.attribute("internal_layer_id"), "Parameter");
        const std::int64_t port = entry.attribute("external_port_id").as_llong();
        // The iteration number may be mapped to a port as well, and then its purpose wins.
        if (inputs[parameter] != -1) {
            inputs[parameter] = port < 0 || !entry.attribute("purpose").empty() ? -1 : portPosition(inputPorts, port);
        }
        if (!entry.attribute("axis").empty()) {
            attributes.push_back({text("{}.slice.{}", role, parameter), slicing(entry)});
        }
    }

    // Some writers count outputs from 0 rather than by their port ids, so ascending order is what binds them.
    std::map<std::int64_t, pugi::xml_node> entries;
    for (const pugi::xml_node entry : map.children("output")) {
        if (const std::int64_t port = entry.attribute("external_port_id").as_llong(); port >= 0) {
            entries[port] = entry;
        }
        if (std::string_view(entry.attribute("purpose").value()) == "execution_condition") {
            attributes.push_back(
                {role + ".condition", positionOf(body.results, entry.attribute("internal_layer_id"), "Result")});
        }
    }
    Integers outputs;
    for (const auto& [port, entry] : entries) {
        if (!entry.attribute("axis").empty()) {
            attributes.push_back({text("{}.join.{}", role, outputs.size()), slicing(entry)});
        }
        outputs.push_back(positionOf(body.results, entry.attribute("internal_layer_id"), "Result"));
    }
    if (std::ranges::count(inputs, unmapped) > 0 || outputs.size() != portIds(layer.child("output")).size()) {
        fail(ErrorKind::InvalidFile, "its port map leaves a Parameter of its {} or one of its outputs unconnected",
             role);
    }

    if (role == "body") {
        Integers carried(inputs.size(), -1);
        for (const pugi::xml_node edge : layer.child("back_edges").children("edge")) {
            carried[positionOf(body.parameters, edge.attribute("to-layer"), "Parameter")] =
                positionOf(body.results, edge.attribute("from-layer"), "Result");
        }
        attributes.push_back({role + ".carried", std::move(carried)});
    }
    attributes.push_back({role + ".inputs", std::move(inputs)});
    attributes.push_back({role + ".outputs", std::move(outputs)});
    return attributes;
}

}  // namespace graphstep::openvinoformat
