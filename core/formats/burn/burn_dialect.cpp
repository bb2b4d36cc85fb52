#include "core/formats/burn/burn_dialect.h"

#include "core/formats/burn/burn_format.h"

namespace graphstep::burnformat {
namespace {

/// A row's operator says where its tensor comes from. All but "Param" are the model's literals.
OperatorTraits rowTraits(const Node& node) {
    return {.family = node.op == "Param" ? Family::Parameter : Family::Constant, .category = OpCategory::Constant};
}

constexpr const Format* formats[] = {&weightTable};

}  // namespace

constinit const Dialect dialect{
    .name = "burn",
    .title = "Burn",
    .formats = formats,
    .extensions = "mlir txt rs",
    .isTable = true,
    .traits = rowTraits,
};

}  // namespace graphstep::burnformat
