#include "core/graph/traits.h"

#include "core/graph/dialect.h"

namespace graphstep {

OperatorTraits traitsOf(const Node& node) {
    return node.dialect->traits(node);
}

bool isPlumbing(const Node& node) {
    switch (familyOf(node)) {
        case Family::Cast:
        case Family::Constant:
        case Family::Dequantize:
        case Family::Dropout:
        case Family::Expand:
        case Family::Identity:
        case Family::Reshape:
        case Family::Shape:
        case Family::Transpose:
            return true;
        default:
            return false;
    }
}

}  // namespace graphstep
