#pragma once

#include <array>
#include <string>

#include "core/graph/graph.h"
#include "viewers/tensor/distribution.h"
#include "viewers/tensor/tensor_analysis.h"

namespace graphstep {

/// A, B and A−B, ready to be shown. Making it passes over every element, so it is done off the GUI thread.
struct PairTensors {
    struct Part {
        Tensor tensor;
        std::string whyNot;  ///< If there is no tensor.
        ValueRange range;    ///< One for A and B together; that of the difference has zero in its middle.
    };

    std::array<Part, 3> parts;
    std::int64_t worst = -1;  ///< A row-major position; -1 if no element differs.
    std::string item;         ///< "[2]", if the values are containers: the item that differs most.

    TensorLayout layout = TensorLayout::Unknown;  ///< A's.
    std::optional<QuantizerSteps> steps;          ///< Of the quantiser that rounds B.

    [[nodiscard]] static PairTensors of(const Value& a, const Value& b);
};

}  // namespace graphstep
