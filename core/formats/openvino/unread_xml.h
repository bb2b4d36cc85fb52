#pragma once

#include <pugixml.hpp>
#include <string>
#include <vector>

// What an IR holds beyond what its reader reads or knows to be only a note, worded for markUnread().
namespace graphstep::openvinoformat {

/// Of a <net> or a body, and its <pre-process>, without its layers.
[[nodiscard]] std::vector<std::string> unreadOfGraph(pugi::xml_node graph);
/// Of a <layer>, without its bodies. The attributes in <data> are its adapter's concern, if it has one.
[[nodiscard]] std::vector<std::string> unreadOfLayer(pugi::xml_node layer);

}  // namespace graphstep::openvinoformat
