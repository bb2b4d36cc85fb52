#pragma once

#include "viewers/tensor/tensor_analysis.h"

namespace graphstep {

/// How the user wants values turned into a picture.
struct ColourScale {
    enum class Span : std::uint8_t { Tensor, Plane, Chosen };

    Span span = Span::Tensor;
    ValueRange chosen{0, 1};
    bool isLogarithmic = false;
    bool hasSquareCells = false;

    /// A value's place in `range`, from 0 to 1. A logarithmic range that holds zero is linear close to it.
    [[nodiscard]] double fraction(const ValueRange& range, double value) const;
};

}  // namespace graphstep
