#pragma once

#include <optional>

#include "executors/diff/policy/evidence.h"
#include "executors/diff/sides/pass.h"

namespace graphstep::diff {

/// How to read one output of A. It outlives the run that it was taken from.
struct OutputGauge {
    std::optional<Quantization> meaning;
    TensorLayout layout = TensorLayout::Unknown;
    bool isDiscrete = false;

    [[nodiscard]] static OutputGauge of(const Pass& a, ValueId id);

    /// Measures an output against its reference: whole, without the rows' offsets, by slices and by its choices. Its
    /// name and how coarse it is are the caller's to fill in.
    [[nodiscard]] OutputEvidence operator()(const Value& reference, const Value& other,
                                            std::optional<ElementTolerance> tolerance = {}) const;
};

/// The figures that a user reads.
[[nodiscard]] OutputComparison figuresOf(const OutputEvidence& output);

}  // namespace graphstep::diff
