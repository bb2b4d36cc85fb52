#include "core/formats/trait_table.h"

#include <algorithm>
#include <limits>

#include "core/base/text.h"

namespace graphstep {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

bool isSet(const Node& node, std::string_view flag) {
    const Attribute* attribute = node.findAttribute(flag);
    const std::string value = attribute != nullptr ? toLower(describe(attribute->value)) : "";
    return value == "1" || value.find("true") != std::string::npos;
}

}  // namespace

TraitTable::TraitTable(std::span<const TraitRow> rows) {
    for (const TraitRow& row : rows) {
        for (const std::string_view op : split(row.operators, ' ')) {
            OperatorTraits& traits = byName_[op] = row.traits;
            if (row.family != Family::OwnName) {
                traits.family = row.family;
            } else if (traits.family == Family::OwnName) {
                traits.family = familyNamed(op);
            }
        }
    }
}

OperatorTraits TraitTable::of(const Node& node) const {
    const auto found = byName_.find(node.op);
    return found != byName_.end() && !node.callsFunction ? found->second : guessTraits(node.op);
}

double cost::elements(const std::vector<double>& extents, std::size_t first) {
    double count = 1;
    for (std::size_t i = first; i < extents.size(); ++i) {
        count *= extents[i];
    }
    return count;
}

double cost::product(const Node& node, const OperandExtents& extents) {
    const std::vector<double> left = extents.input(0);
    const std::size_t fromEnd = isSet(node, "transA") || isSet(node, "transpose_a") ? 2 : 1;
    return left.empty() ? unknown : elements(extents.output) * left[left.size() - std::min(fromEnd, left.size())];
}

double cost::convolution(const Node& node, const OperandExtents& extents, std::size_t outer) {
    const OperatorTraits traits = traitsOf(node);
    const std::vector<double> kernel = extents.input(std::max<int>(traits.weightInput, 1));
    if (kernel.size() < 3) {
        return unknown;
    }
    return elements(traits.family == Family::ConvTranspose ? extents.input(0) : extents.output) *
           elements(kernel, outer);
}

double cost::plainConvolution(const Node& node, const OperandExtents& extents) {
    return convolution(node, extents, 1);
}

}  // namespace graphstep
