#include "core/formats/pytorch/operands.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::pytorchformat {
namespace {

/// Holds a word for each input: "self", "tensors[2]", or "other#" for a number.
constexpr std::string_view operandsKey = "graphstep.operands";

}  // namespace

void addOperand(Node& node, ValueId value, const OperandName& name) {
    auto entry = std::ranges::find(node.metadata, operandsKey, &Metadata::value_type::first);
    if (entry == node.metadata.end()) {
        entry = node.metadata.emplace(entry, operandsKey, "");
    }
    std::string word = name.argument.empty() ? "operand" : name.argument;
    std::ranges::replace_if(word, [](char letter) { return letter <= ' ' || letter == '[' || letter == '#'; }, '?');
    entry->second += text("{}{}{}{}", node.inputs.empty() ? "" : " ", word, name.item ? text("[{}]", *name.item) : "",
                          name.isNumber ? "#" : "");
    node.inputs.push_back(value);
}

std::vector<OperandName> operandNames(const Node& node) {
    const auto entry = std::ranges::find(node.metadata, operandsKey, &Metadata::value_type::first);
    std::vector<OperandName> names;
    for (const std::string_view word : split(entry != node.metadata.end() ? entry->second : std::string_view(), ' ')) {
        const std::size_t open = word.find('[');
        names.push_back({std::string(word.substr(0, word.find_first_of("[#"))),
                         open != std::string_view::npos
                             ? parseInteger(word.substr(open + 1, word.find(']', open) - open - 1))
                             : std::nullopt,
                         word.ends_with('#')});
    }
    names.resize(std::min(names.size(), node.inputs.size()));
    return names;
}

ValueId operandNamed(const Node& node, std::string_view argument) {
    const std::vector<OperandName> names = operandNames(node);
    const auto found = std::ranges::find(names, argument, &OperandName::argument);
    return found != names.end() ? node.inputs[found - names.begin()] : noValue;
}

bool says(const Node& node, std::string_view attribute, std::string_view value) {
    const Attribute* found = node.findAttribute(attribute);
    return found != nullptr && describe(found->value) == value;
}

std::string_view baseName(std::string_view op) {
    const std::string_view name = op.substr(0, op.find('.'));
    return name.ends_with('_') && !name.ends_with("__") ? name.substr(0, name.size() - 1) : name;
}

bool isInPlace(const Node& node) {
    const std::string_view name = std::string_view(node.op).substr(0, node.op.find('.'));
    return node.domain != "_operator" &&
           (name != baseName(name) || isAmong(name, "__iand__ __ior__ __ixor__ __ilshift__ __irshift__"));
}

std::int64_t spatialAxesOf(std::string_view op) {
    const std::size_t digit = op.find_first_of("123");
    return digit != std::string_view::npos ? op[digit] - '0' : 0;
}

bool isAmong(std::string_view word, std::string_view words) {
    for (std::size_t begin = 0; begin < words.size();) {
        const std::size_t end = std::min(words.find(' ', begin), words.size());
        if (words.substr(begin, end - begin) == word) {
            return true;
        }
        begin = end + 1;
    }
    return false;
}

}  // namespace graphstep::pytorchformat
