#pragma once

#include <string>

#include "core/formats/burn/module_tree.h"

namespace graphstep {

struct ThemeColors;

/// Writes a weight table's tree in the format that the path's extension names. Its edges only say what holds what.
/// Returns a remark for the user, or nothing.
std::string exportTree(const std::string& path, const Model& table, const burnformat::ModuleTree& tree,
                       const ThemeColors& colors);

}  // namespace graphstep
