#include "core/formats/substitutes.h"

#include <span>
#include <string>
#include <string_view>

#include "core/formats/onnx/onnx_dialect.h"

namespace graphstep {
namespace {

// A graph may mix dialects, so ONNX's serve for all.
constexpr std::int64_t operatorSet = 17;
constexpr std::string_view unaryOperators[] = {"Identity", "Relu", "Sigmoid", "Tanh", "Erf",   "Abs", "Neg", "Exp",
                                               "Log",      "Sqrt", "Floor",   "Ceil", "Round", "Sin", "Cos"};
constexpr std::string_view binaryOperators[] = {"Add", "Sub", "Mul", "Div", "Max", "Min"};

std::span<const std::string_view> operatorsTaking(std::size_t inputs) {
    if (inputs > 2) {
        return {};
    }
    return inputs == 2 ? std::span<const std::string_view>(binaryOperators) : unaryOperators;
}

}  // namespace

std::vector<Node> substitutesFor(const Node& node) {
    std::vector<Node> substitutes;
    for (const std::string_view op : operatorsTaking(node.inputs.size())) {
        substitutes.push_back({.name = node.name,
                               .dialect = &onnxformat::dialect,
                               .op = std::string(op),
                               .version = operatorSet,
                               .inputs = node.inputs,
                               .outputs = node.outputs});
    }
    return substitutes;
}

}  // namespace graphstep
