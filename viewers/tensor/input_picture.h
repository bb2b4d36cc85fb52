#pragma once

#include <QImage>

#include "core/tensor/tensor.h"

namespace graphstep {

/// Whether it has one or three channels before or after its rows and columns, and perhaps a batch.
[[nodiscard]] bool isPictureShape(const Shape& shape);
/// The first picture of the batch, stretched over its own range of values and shrunk to `longestSide`. Null for a
/// tensor of any other shape.
[[nodiscard]] QImage pictureOf(const Tensor& tensor, int longestSide);

}  // namespace graphstep
