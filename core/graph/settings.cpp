#include "core/graph/settings.h"

#include "core/base/error.h"
#include "core/graph/dialect.h"

namespace graphstep {
namespace {

constexpr std::size_t longestList = 16;

/// Adds the attributes that are written differently, unless both sides already have a setting of that name: the common
/// form wins, since it knows the defaults and that -1 is the last axis.
void addWritten(const Node& a, const Node& b, Settings& first, Settings& second) {
    const Settings writtenA = writtenSettingsOf(a);
    const Settings writtenB = writtenSettingsOf(b);
    const auto find = [](const Node& node, const std::string& name) {
        const Attribute* attribute = node.findAttribute(name);
        return attribute != nullptr ? Setting{describe(attribute->value, longestList)} : Setting{"not set", true};
    };
    for (const Settings* written : {&writtenA, &writtenB}) {
        for (const auto& [name, setting] : *written) {
            if (!first.contains(name) || !second.contains(name)) {
                first[name] = find(a, name);
                second[name] = find(b, name);
            }
        }
    }
}

}  // namespace

Settings settingsOf(const NodeView& view) {
    try {
        return view.node.dialect->settings != nullptr ? view.node.dialect->settings(view) : Settings();
    } catch (const Error&) {
        return {};
    }
}

Settings writtenSettingsOf(const Node& node) {
    Settings settings;
    for (const Attribute& attribute : node.attributes) {
        if (node.dialect->isRedundant == nullptr || !node.dialect->isRedundant(node, attribute.name)) {
            settings[attribute.name] = {describe(attribute.value, longestList)};
        }
    }
    return settings;
}

std::vector<SettingDifference> differingSettings(const NodeView& a, const NodeView& b) {
    Settings first = settingsOf(a);
    Settings second = settingsOf(b);
    if (a.node.dialect == b.node.dialect && a.node.op == b.node.op) {
        addWritten(a.node, b.node, first, second);
    }
    std::vector<SettingDifference> differences;
    for (const auto& [name, setting] : first) {
        if (const auto other = second.find(name); other != second.end() && other->second.value != setting.value) {
            differences.push_back({name, setting, other->second});
        }
    }
    return differences;
}

}  // namespace graphstep
