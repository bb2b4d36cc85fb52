#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/graph/node_view.h"

namespace graphstep {

struct Setting {
    std::string value;
    bool isDefault = false;  ///< The node does not state it, so it follows from the operator's version.
};

using Settings = std::map<std::string, Setting>;

/// A node's settings in the form that all dialects share: under ONNX's names, with defaults filled in and axes counted
/// from the front, whether they are attributes or constant inputs. Empty if one is invalid, which a run reports.
[[nodiscard]] Settings settingsOf(const NodeView& view);

/// The attributes as written, less those that say nothing or that settingsOf() gives under another name.
[[nodiscard]] Settings writtenSettingsOf(const Node& node);

struct SettingDifference {
    std::string name;
    Setting a;  ///< "not set", as a default, for an attribute that only the other node has.
    Setting b;
};

/// Where two nodes of one family differ. Across operators, only settings that both can express are compared.
[[nodiscard]] std::vector<SettingDifference> differingSettings(const NodeView& a, const NodeView& b);

}  // namespace graphstep
