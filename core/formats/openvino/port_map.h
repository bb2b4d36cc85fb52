#pragma once

#include <map>
#include <pugixml.hpp>
#include <string>
#include <vector>

#include "core/graph/graph.h"

namespace graphstep::openvinoformat {

/// A body's graph, and the positions of its Parameter and Result layers by their ids.
struct BodyPorts {
    std::map<std::string, std::int64_t> parameters;
    std::map<std::string, std::int64_t> results;
};

/// Turns the port map of the body `role` into attributes that speak of positions rather than ids:
///   ROLE.inputs    for each input of the body, the node's input that feeds it; -1 for the iteration number
///   ROLE.outputs   for each output of the node, the body's result
///   ROLE.carried   for each input of the body, the result that it takes after the first iteration, or -1
///   ROLE.condition the result that ends a Loop
///   ROLE.slice.N   axis, start, end, stride and part size, for a sliced input N of the body
///   ROLE.join.N    the same, for a concatenated output N of the node
/// Fails if an entry refers to a port or a layer that is not there.
[[nodiscard]] std::vector<Attribute> readPortMap(pugi::xml_node layer, const std::string& role, const BodyPorts& body);

}  // namespace graphstep::openvinoformat
