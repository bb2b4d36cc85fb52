#include "executors/kernels/matmul.h"

#include "executors/kernels/hot/gemm.h"
#include "executors/kernels/hot/rows.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// Large enough that repacking the operands for each tile costs little, small enough to share out.
constexpr std::int64_t tileRows = 256;
constexpr std::int64_t tileColumns = 192;

struct Product {
    hot::GemmSize size;
    MatMulOptions options;
    Shape batch;
    Shape stridesA;  ///< In matrices, for each axis of `batch`.
    Shape stridesB;
};

template <typename T>
const T* elementOf(hot::Matrix<T> matrix, std::int64_t row, std::int64_t column) {
    return matrix.data + (matrix.transposed ? column * matrix.stride + row : row * matrix.stride + column);
}

template <typename T>
void addTile(hot::GemmSize size, hot::Matrix<T> a, hot::Matrix<T> b, T* c, std::int64_t stride) {
    if constexpr (std::is_floating_point_v<T>) {
        hot::addProduct(size, a, b, c, stride);
    } else {
        for (std::int64_t row = 0; row < size.rows; ++row) {
            for (std::int64_t k = 0; k < size.depth; ++k) {
                for (std::int64_t column = 0; column < size.columns; ++column) {
                    c[row * stride + column] += *elementOf(a, row, k) * *elementOf(b, k, column);
                }
            }
        }
    }
}

template <typename T>
void multiplyAll(const Product& product, const Tensor& a, const Tensor& b, Tensor& result) {
    const hot::GemmSize size = product.size;
    const std::int64_t down = ceilDivide(size.rows, tileRows);
    const std::int64_t across = ceilDivide(size.columns, tileColumns);
    const std::int64_t height = ceilDivide(size.rows, down);
    const std::int64_t grain = grainFor(height * std::min(size.columns, tileColumns) * size.depth / 8);
    parallelFor(elementCount(product.batch) * down * across, grain, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t task = begin; task < end; ++task) {
            const std::int64_t item = task / (down * across);
            const std::int64_t row = task / across % down * height;
            const std::int64_t column = task % across * tileColumns;
            hot::Matrix<T> left{a.data<T>().data(), a.shape().back(), product.options.transposeA};
            hot::Matrix<T> right{b.data<T>().data(), b.shape().back(), product.options.transposeB};
            for (std::int64_t axis = std::ssize(product.batch), rest = item; axis-- > 0; rest /= product.batch[axis]) {
                left.data += rest % product.batch[axis] * product.stridesA[axis] * size.rows * size.depth;
                right.data += rest % product.batch[axis] * product.stridesB[axis] * size.depth * size.columns;
            }
            left.data = elementOf(left, row, 0);
            right.data = elementOf(right, 0, column);
            const hot::GemmSize tile{std::min(height, size.rows - row), std::min(tileColumns, size.columns - column),
                                     size.depth};
            T* target = result.mutableData<T>().data() + (item * size.rows + row) * size.columns + column;
            for (std::int64_t i = 0; i < tile.rows; ++i) {
                std::fill_n(target + i * size.columns, tile.columns, T{});
            }
            addTile(tile, left, right, target, size.columns);
        }
    });
}

// Both operands have rank 2 or more.
Tensor multiplyMatrices(const Tensor& a, const Tensor& b, const MatMulOptions& options) {
    const Shape batchA = subShape(a.shape(), 0, a.rank() - 2);
    const Shape batchB = subShape(b.shape(), 0, b.rank() - 2);
    Product product{.size = {a.dim(options.transposeA ? -1 : -2), b.dim(options.transposeB ? -2 : -1),
                             a.dim(options.transposeA ? -2 : -1)},
                    .options = options,
                    .batch = broadcastShapes(batchA, batchB)};
    const Shape shape = joined(product.batch, {product.size.rows, product.size.columns});
    DType type = computeType(a.dtype());
    if (a.size() == 0 || b.size() == 0) {
        return Tensor::zeros(a.dtype(), shape);
    }
    if (elementCount(batchB) == 1 && !options.transposeA) {
        product.size.rows *= elementCount(batchA);
        product.batch.clear();
    } else {
        product.stridesA = broadcastStrides(batchA, product.batch);
        product.stridesB = broadcastStrides(batchB, product.batch);
    }
    if (isInteger(type)) {
        type = exactProductType(a, b, product.size.depth);
        type = type == DType::Unknown ? DType::U64 : type;
    }
    Tensor result = Tensor::uninitialized(type, shape);
    const auto multiply = type == DType::F32   ? multiplyAll<float>
                          : type == DType::F64 ? multiplyAll<double>
                                               : multiplyAll<std::uint64_t>;
    multiply(product, convert(a, type), convert(b, type), result);
    return convert(result, a.dtype());
}

double largestMagnitude(const Tensor& integers) {
    if (integers.dtype() == DType::I32) {
        return double(hot::largestMagnitude(integers.data<std::int32_t>().data(), integers.size()));
    }
    constexpr std::int64_t chunk = 1024;
    double buffer[chunk];
    double largest = 0;
    for (std::int64_t at = 0; at < integers.size(); at += chunk) {
        const std::int64_t count = std::min(chunk, integers.size() - at);
        convertElements(integers.dtype(), integers.bytes() + at * elementSize(integers.dtype()), DType::F64, buffer,
                        count);
        for (const double value : std::span(buffer, count)) {
            largest = std::max(largest, std::abs(value));
        }
    }
    return largest;
}

// Gaussian elimination with partial pivoting, in place.
double eliminate(double* matrix, std::int64_t order) {
    double result = 1;
    for (std::int64_t k = 0; k < order; ++k) {
        throwIfCancelled();
        double* top = matrix + k * order;
        double* pivot = top;
        for (double* row = top; row < matrix + order * order; row += order) {
            pivot = std::abs(row[k]) > std::abs(pivot[k]) ? row : pivot;
        }
        if (pivot != top) {
            std::swap_ranges(top, top + order, pivot);
            result = -result;
        }
        result *= top[k];
        for (double* row = top + order; row < matrix + order * order; row += order) {
            const double factor = top[k] != 0 ? row[k] / top[k] : row[k];
            for (std::int64_t column = k; column < order; ++column) {
                row[column] -= factor * top[column];
            }
        }
    }
    return result;
}

}  // namespace

Tensor matMul(const Tensor& a, const Tensor& b, const MatMulOptions& options) {
    requireSameType(a, b);
    requireRankAtLeast(a, 1, "the left operand");
    requireRankAtLeast(b, 1, "the right operand");
    const MatMulOptions effective{options.transposeA && a.rank() > 1, options.transposeB && b.rank() > 1};
    const Tensor left = a.rank() == 1 ? unsqueeze(a, {0}) : a;
    const Tensor right = b.rank() == 1 ? unsqueeze(b, {1}) : b;
    const std::int64_t depthA = left.dim(effective.transposeA ? -2 : -1);
    const std::int64_t depthB = right.dim(effective.transposeB ? -1 : -2);
    if (depthA != depthB) {
        fail(ErrorKind::InvalidValue, "cannot multiply {} by {}: the inner extents {} and {} must be equal",
             describe(a), describe(b), depthA, depthB);
    }
    const Tensor result = multiplyMatrices(left, right, effective);
    return squeeze(result, joined(a.rank() == 1 ? Shape{-2} : Shape{}, b.rank() == 1 ? Shape{-1} : Shape{}));
}

DType exactProductType(const Tensor& a, const Tensor& b, std::int64_t depth) {
    const double bound = largestMagnitude(a) * largestMagnitude(b) * double(depth);
    return bound < 0x1p24 ? DType::F32 : bound < 0x1p53 ? DType::F64 : DType::Unknown;
}

Tensor determinant(const Tensor& matrices) {
    requireFloat(matrices, "the matrices");
    requireRankAtLeast(matrices, 2, "the matrices");
    const std::int64_t order = matrices.dim(-1);
    const Shape batch = subShape(matrices.shape(), 0, matrices.rank() - 2);
    requireShape(matrices, joined(batch, {order, order}), "square matrices");
    std::vector<double> values = toVector<double>(matrices);
    Tensor result = Tensor::uninitialized(DType::F64, batch);
    for (std::int64_t item = 0; item < result.size(); ++item) {
        result.mutableData<double>()[item] = eliminate(values.data() + item * order * order, order);
    }
    return convert(result, matrices.dtype());
}

}  // namespace graphstep::kernels
