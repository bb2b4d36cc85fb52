#include "executors/kernels/hot/gemm.h"

#include <Eigen/Core>

namespace graphstep::hot {
namespace {

template <typename T, int Order>
using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Order>;

template <typename T, int Order>
using View = Eigen::Map<const Dense<T, Order>, Eigen::Unaligned, Eigen::OuterStride<>>;

template <typename T, int OrderA, int OrderB>
void addOrdered(GemmSize size, Matrix<T> a, Matrix<T> b, T* c, std::int64_t stride) {
    const View<T, OrderA> left(a.data, size.rows, size.depth, Eigen::OuterStride<>(a.stride));
    const View<T, OrderB> right(b.data, size.depth, size.columns, Eigen::OuterStride<>(b.stride));
    Eigen::Map<Dense<T, Eigen::RowMajor>, Eigen::Unaligned, Eigen::OuterStride<>> result(c, size.rows, size.columns,
                                                                                         Eigen::OuterStride<>(stride));
    result.noalias() += left * right;
}

template <typename T>
void add(GemmSize size, Matrix<T> a, Matrix<T> b, T* c, std::int64_t stride) {
    if (size.rows == 0 || size.columns == 0 || size.depth == 0) {
        return;
    }
    constexpr int plain = Eigen::RowMajor;
    constexpr int flipped = Eigen::ColMajor;
    if (a.transposed) {
        (b.transposed ? addOrdered<T, flipped, flipped> : addOrdered<T, flipped, plain>)(size, a, b, c, stride);
    } else {
        (b.transposed ? addOrdered<T, plain, flipped> : addOrdered<T, plain, plain>)(size, a, b, c, stride);
    }
}

}  // namespace

void addProduct(GemmSize size, Matrix<float> a, Matrix<float> b, float* c, std::int64_t stride) {
    add(size, a, b, c, stride);
}

void addProduct(GemmSize size, Matrix<double> a, Matrix<double> b, double* c, std::int64_t stride) {
    add(size, a, b, c, stride);
}

}  // namespace graphstep::hot
