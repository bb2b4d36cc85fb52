#pragma once

#include <span>
#include <string>

#include "core/layout/sheets.h"
#include "viewers/graph/graph_facts.h"

namespace graphstep {

struct ThemeColors;

/// Fails unless the path ends in .svg, .png, .pdf, .dot or .json.
void requireExportFormat(const std::string& path);

/// Writes the sheets in the format that the path's extension names. Returns a remark for the user, or nothing.
std::string exportSheets(const std::string& path, std::span<const layout::Sheet> sheets, const GraphFacts& facts,
                         Coloring coloring, const ThemeColors& colors);

}  // namespace graphstep
