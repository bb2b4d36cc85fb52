#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/graph/traits.h"

// What a dialect writes its operators' traits with.
namespace graphstep {

struct TraitRow {
    std::string_view operators;  ///< Their names, between spaces.
    OperatorTraits traits;
    Family family = Family::OwnName;  ///< Replaces that of `traits`, so that rows can share those.
};

class TraitTable {
public:
    explicit TraitTable(std::span<const TraitRow> rows);

    /// Guessed for an operator that no row lists, and for a call of a function, whose name promises nothing.
    [[nodiscard]] OperatorTraits of(const Node& node) const;

private:
    std::unordered_map<std::string_view, OperatorTraits> byName_;
};

/// From the name alone, so that a vendor's variant of a known operator still draws in its colour.
[[nodiscard]] OperatorTraits guessTraits(const std::string& op);

/// Rules for OperatorTraits::multiplyAdds.
namespace cost {

[[nodiscard]] double product(const Node& node, const OperandExtents& extents);
/// The kernel's first `outer` axes choose the output's channel, or the input's if the convolution is transposed.
[[nodiscard]] double convolution(const Node& node, const OperandExtents& extents, std::size_t outer);
[[nodiscard]] double plainConvolution(const Node& node, const OperandExtents& extents);

/// Of the extents from `first` on.
[[nodiscard]] double elements(const std::vector<double>& extents, std::size_t first = 0);

}  // namespace cost

/// The traits that operators of most dialects have.
namespace usual {

using enum OpCategory;

inline constexpr OperatorTraits arithmetic{.category = Math, .isElementwise = true};
inline constexpr OperatorTraits comparison{.category = Math, .isElementwise = true, .isComparison = true};
inline constexpr OperatorTraits activation{.category = Activation, .isElementwise = true};
inline constexpr OperatorTraits reduction{.category = Reduction, .reducesAxes = true};
inline constexpr OperatorTraits cast{.family = Family::Cast, .category = Quantization, .isElementwise = true};
inline constexpr OperatorTraits castLike{
    .family = Family::Cast, .category = Quantization, .isElementwise = true, .takesTypeOfSecondInput = true};
inline constexpr OperatorTraits identity{
    .family = Family::Identity, .category = Shape, .movement = Movement::Copies, .isElementwise = true};
inline constexpr OperatorTraits copying{.category = Shape, .movement = Movement::Copies};
inline constexpr OperatorTraits picking{.category = Tensor, .movement = Movement::Picks};
inline constexpr OperatorTraits where{
    .family = Family::Where, .category = Tensor, .movement = Movement::Picks, .isElementwise = true};
inline constexpr OperatorTraits sizes{.family = Family::Shape, .category = Shape, .readsOnlySizes = true};
inline constexpr OperatorTraits random{.category = Constant, .isRandom = true};
inline constexpr OperatorTraits product{
    .family = Family::MatMul, .category = Layer, .weightInput = 1, .multiplyAdds = cost::product};

[[nodiscard]] constexpr OperatorTraits convolution(
    TensorLayout layout, decltype(OperatorTraits::multiplyAdds) rule = cost::plainConvolution) {
    return {.family = Family::Conv, .category = Layer, .layout = layout, .weightInput = 1, .multiplyAdds = rule};
}

[[nodiscard]] constexpr OperatorTraits pooling(TensorLayout layout, Movement movement = Movement::Computes) {
    return {.category = Pool, .movement = movement, .layout = layout};
}

}  // namespace usual

}  // namespace graphstep
