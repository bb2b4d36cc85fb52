#include "executors/ops/reading.h"

#include <algorithm>
#include <optional>

#include "core/base/text.h"
#include "core/graph/dialect.h"

namespace graphstep {
namespace {

bool matches(std::string_view pattern, std::string_view word) {
    return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1)) : word == pattern;
}

/// `list` is one of a Reading's. A body has no value.
bool isListed(std::string_view list, std::int64_t version, std::string_view name, const AttributeValue* value) {
    return std::ranges::any_of(split(list, ' '), [&](std::string_view item) {
        const std::size_t sign = item.find_first_of("<=");
        if (!matches(item.substr(0, sign), name)) {
            return false;
        }
        if (sign == std::string_view::npos) {
            return true;
        }
        const std::string_view condition = item.substr(sign + 1);
        return item[sign] == '<' ? version < parseInteger(condition)
                                 : value != nullptr && matches(condition, toLower(describe(*value)));
    });
}

/// What a row accounts for in one node.
class Account {
public:
    Account(const Node& node, const OpEntry& entry, const OperatorSet& set)
        : reading_(set.reading != nullptr ? set.reading(node, entry) : entry.reads),
          alwaysHarmless_(set.harmless),
          version_(set.newestVersion != nullptr ? std::min(node.version, set.newestVersion(node.domain))
                                                : node.version) {}

    [[nodiscard]] std::size_t inputs() const { return reading_.inputs; }
    [[nodiscard]] std::int64_t version() const { return version_; }
    [[nodiscard]] bool covers(const Attribute& attribute) const { return covers(attribute.name, &attribute.value); }
    [[nodiscard]] bool covers(const Body& body) const { return covers(body.role, nullptr); }

private:
    [[nodiscard]] bool covers(std::string_view name, const AttributeValue* value) const {
        return isListed(reading_.attributes, version_, name, value) ||
               isListed(reading_.harmless, version_, name, value) || isListed(alwaysHarmless_, version_, name, value);
    }

    Reading reading_;
    std::string_view alwaysHarmless_;
    std::int64_t version_;
};

}  // namespace

std::vector<std::string> beyondRow(const Node& node, const OpEntry& entry, const OperatorSet& set) {
    const Account account(node, entry, set);
    std::vector<std::string> parts;
    if (node.version > account.version()) {
        parts.push_back(text("operator set {}{}{}, which is newer than {}", versionText(*node.dialect, node.version),
                             node.domain.empty() ? "" : " of ", node.domain,
                             versionText(*node.dialect, account.version())));
    }
    for (const Attribute& attribute : node.attributes) {
        if (!account.covers(attribute)) {
            constexpr std::size_t longest = 40;
            const std::string value = describe(attribute.value, 4);
            parts.push_back(text("the attribute {}={} of {}", attribute.name, value.size() > longest ? "..." : value,
                                 describeOperator(node)));
        }
    }
    for (const Body& body : node.bodies) {
        if (!account.covers(body)) {
            parts.push_back(text("the graph {} of {}", body.role, describeOperator(node)));
        }
    }
    for (std::size_t input = account.inputs(); input < node.inputs.size(); ++input) {
        if (node.inputs[input] != noValue) {
            parts.push_back(text("input {} of {}", input, describeOperator(node)));
        }
    }
    return parts;
}

void trimToRow(Node& node, const OpEntry& entry, const OperatorSet& set) {
    const Account account(node, entry, set);
    node.version = account.version();
    std::erase_if(node.attributes, [&](const Attribute& attribute) { return !account.covers(attribute); });
    std::erase_if(node.bodies, [&](const Body& body) { return !account.covers(body); });
    node.inputs.resize(std::min(node.inputs.size(), account.inputs()));
}

}  // namespace graphstep
