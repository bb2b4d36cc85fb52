#include "executors/kernels/inverse.h"

#include "executors/kernels/generate.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

/// Gauss-Jordan elimination with partial pivoting, on a matrix that has the identity to its right.
void reduceRows(double* rows, std::int64_t order) {
    const std::int64_t width = 2 * order;
    for (std::int64_t column = 0; column < order; ++column) {
        throwIfCancelled();
        double* pivot = rows + column * width;
        for (double* row = pivot + width; row != rows + order * width; row += width) {
            if (std::abs(row[column]) > std::abs(pivot[column])) {
                std::swap_ranges(row, row + width, pivot);
            }
        }
        std::transform(pivot, pivot + width, pivot, [divisor = pivot[column]](double x) { return x / divisor; });
        for (double* row = rows; row != rows + order * width; row += width) {
            if (row != pivot) {
                std::transform(row, row + width, pivot, row,
                               [factor = row[column]](double x, double y) { return x - factor * y; });
            }
        }
    }
}

}  // namespace

Tensor invertMatrices(const Tensor& matrices) {
    requireFloat(matrices, "the matrices");
    requireRankAtLeast(matrices, 2, "the matrices");
    const std::int64_t order = matrices.dim(-1);
    requireShape(matrices, joined(subShape(matrices.shape(), 0, matrices.rank() - 2), {order, order}),
                 "square matrices");
    if (matrices.size() == 0) {
        return matrices;
    }
    Tensor rows =
        concat({convert(matrices, DType::F64), broadcastTo(eye(DType::F64, order, order, 0), matrices.shape())}, -1);
    for (std::int64_t first = 0; first < rows.size(); first += 2 * order * order) {
        reduceRows(&rows.mutableData<double>()[first], order);
    }
    return convert(slice(rows, {{-1, order, 2 * order}}), matrices.dtype());
}

}  // namespace graphstep::kernels
