#include "core/formats/openvino/unread_xml.h"

#include <algorithm>
#include <set>
#include <span>
#include <string_view>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::openvinoformat {
namespace {

/// What some elements may hold. A child that has no rule of its own is a note, or is looked at elsewhere.
struct Rule {
    std::string_view elements;
    std::string_view attributes;
    std::string_view children;
};

constexpr std::string_view anything = "*";

constexpr Rule graphRules[] = {
    {"net Net", "name version batch", "layers edges pre-process rt_info meta_data quantization_parameters"},
    {"body then_body else_body", "", "layers edges rt_info"},
    {"layers", "", "layer"},
    {"edges", "", "edge"},
    {"edge", "from-layer from-port to-layer to-port", ""},
    {"pre-process", "mean-precision reference-layer-name", "channel"},
    {"channel", "id", "mean"},
    {"mean", "value offset size", ""},
};

constexpr Rule layerRules[] = {
    {"layer", "id name type version precision output_names",
     "data input output rt_info body then_body else_body port_map then_port_map else_port_map back_edges"},
    {"data", anything, ""},
    {"port_map then_port_map else_port_map", "", "input output"},
    {"input output", "external_port_id internal_layer_id axis start end stride part_size purpose", "port"},
    {"port", "id precision names", "dim rt_info"},
    {"back_edges", "", "edge"},
    {"edge", "from-layer from-port to-layer to-port", ""},
};

bool lists(std::string_view list, std::string_view word) {
    return list == anything || std::ranges::count(split(list, ' '), word) > 0;
}

void collect(pugi::xml_node element, std::span<const Rule> rules, std::string_view owner,
             std::set<std::string>& parts) {
    const auto rule =
        std::ranges::find_if(rules, [&](const Rule& each) { return lists(each.elements, element.name()); });
    if (rule == rules.end()) {
        return;
    }
    for (const pugi::xml_attribute attribute : element.attributes()) {
        if (!lists(rule->attributes, attribute.name())) {
            parts.insert(text("the attribute {} of <{}> in {}", attribute.name(), element.name(), owner));
        }
    }
    for (const pugi::xml_node child : element.children()) {
        if (child.type() != pugi::node_element) {
            continue;
        }
        if (lists(rule->children, child.name())) {
            collect(child, rules, owner, parts);
        } else {
            parts.insert(text("the element <{}> in {}", child.name(), owner));
        }
    }
}

}  // namespace

std::vector<std::string> unreadOfGraph(pugi::xml_node graph) {
    std::set<std::string> parts;
    collect(graph, graphRules, "the IR", parts);
    return {parts.begin(), parts.end()};
}

std::vector<std::string> unreadOfLayer(pugi::xml_node layer) {
    const std::string_view type = layer.attribute("type").value();
    std::set<std::string> parts;
    collect(layer, layerRules, type, parts);
    if (type == "Parameter" || type == "Result") {
        for (const pugi::xml_attribute attribute : layer.child("data").attributes()) {
            if (!lists("element_type shape", attribute.name())) {
                parts.insert(text("the attribute {} of {}", attribute.name(), type));
            }
        }
    }
    return {parts.begin(), parts.end()};
}

}  // namespace graphstep::openvinoformat
