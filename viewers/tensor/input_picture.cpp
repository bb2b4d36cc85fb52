#include "viewers/tensor/input_picture.h"

#include <algorithm>

#include "viewers/tensor/picture_source.h"

namespace graphstep {

namespace {

bool isColourCount(std::int64_t extent) {
    return extent == 1 || extent == 3;
}

}  // namespace

bool isPictureShape(const Shape& shape) {
    return (shape.size() == 3 || shape.size() == 4) && (isColourCount(shape.end()[-3]) || isColourCount(shape.back()));
}

QImage pictureOf(const Tensor& tensor, int longestSide) {
    if (!isPictureShape(tensor.shape()) || tensor.size() == 0 || tensor.dtype() == DType::String) {
        return {};
    }
    const int rank = int(tensor.rank());
    const bool isLast = !isColourCount(tensor.dim(-3));
    const TensorSlice slice{tensor, rank - (isLast ? 3 : 2), rank - (isLast ? 2 : 1), rank - (isLast ? 1 : 3),
                            Shape(rank, 0)};
    const PictureSource source(slice, PictureKind::Rgb, ValueRange::of(tensor, *statistics(tensor)), qRgb(0, 0, 0),
                               qRgb(0, 0, 0));
    const std::int64_t block = std::max(slice.rows(), slice.columns()) / (4 * longestSide) + 1;
    const QImage whole = source.render({.bottom = slice.rows() - 1, .right = slice.columns() - 1}, block, block);
    return std::max(whole.width(), whole.height()) > longestSide
               ? whole.scaled(longestSide, longestSide, Qt::KeepAspectRatio, Qt::SmoothTransformation)
               : whole;
}

}  // namespace graphstep
