#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/graph.h"

// How a call of a PyTorch operator is held in a Node. Arguments that are values are its inputs, in the call's order.
// The others are attributes, and None or an omitted one is neither.
namespace graphstep::pytorchformat {

/// The domain of the nodes that the reader adds, for what the file leaves unsaid.
inline constexpr std::string_view ownDomain = "graphstep";

/// Which argument an input is.
struct OperandName {
    std::string argument;
    std::optional<std::int64_t> item;  ///< Its position, if the argument is a list.
    bool isNumber = false;             ///< It is a Python number, which counts for less in type promotion.
};

void addOperand(Node& node, ValueId value, const OperandName& name);
/// One for each input that addOperand() gave the node.
[[nodiscard]] std::vector<OperandName> operandNames(const Node& node);
/// The input that is this argument, or noValue.
[[nodiscard]] ValueId operandNamed(const Node& node, std::string_view argument);

/// Whether the node has an attribute that reads so: "True", "0".
[[nodiscard]] bool says(const Node& node, std::string_view attribute, std::string_view value);

/// "add" for "add_.Tensor".
[[nodiscard]] std::string_view baseName(std::string_view op);
/// Whether the name says that it changes its first argument, as "add_.Tensor" and "__ior__.Tensor" do.
[[nodiscard]] bool isInPlace(const Node& node);
/// 2 for "max_pool2d" and "upsample_bilinear2d.vec"; 0 if the name does not say.
[[nodiscard]] std::int64_t spatialAxesOf(std::string_view op);

/// Whether `word` is one of `words`, which stand between spaces.
[[nodiscard]] bool isAmong(std::string_view word, std::string_view words);

}  // namespace graphstep::pytorchformat
