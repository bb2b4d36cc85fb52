#include "core/graph/op_category.h"

namespace graphstep {

std::string_view name(OpCategory category) {
    switch (category) {
        case OpCategory::Layer:
            return "Layer";
        case OpCategory::Attention:
            return "Attention";
        case OpCategory::Activation:
            return "Activation";
        case OpCategory::Pool:
            return "Pooling";
        case OpCategory::Normalization:
            return "Normalisation";
        case OpCategory::Math:
            return "Arithmetic";
        case OpCategory::Reduction:
            return "Reduction";
        case OpCategory::Shape:
            return "Shape";
        case OpCategory::Tensor:
            return "Data movement";
        case OpCategory::Quantization:
            return "Type conversion";
        case OpCategory::Control:
            return "Control flow";
        case OpCategory::Constant:
            return "Constant";
        case OpCategory::Other:
            break;
    }
    return "Other";
}

}  // namespace graphstep
