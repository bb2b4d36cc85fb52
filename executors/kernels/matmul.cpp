#include "executors/kernels/matmul.h"

#include <bit>

#include "executors/kernels/movement.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// Of operands of rank 2 or more.
class Product {
public:
    Product(const Tensor& a, const Tensor& b, const MatMulOptions& options)
        : size{a.dim(options.transposeA ? -1 : -2), b.dim(options.transposeB ? -2 : -1),
               a.dim(options.transposeA ? -2 : -1)} {
        if (const std::int64_t depthB = b.dim(options.transposeB ? -1 : -2); depthB != size.depth) {
            fail(ErrorKind::InvalidValue, "cannot multiply {} by {}: the inner extents {} and {} must be equal",
                 describe(a), describe(b), size.depth, depthB);
        }
        const Shape batchA = subShape(a.shape(), 0, a.rank() - 2);
        const Shape batchB = subShape(b.shape(), 0, b.rank() - 2);
        batch_ = broadcastShapes(batchA, batchB);
        shape = joined(batch_, {size.rows, size.columns});
        if (a.size() > 0 && elementCount(batchB) == 1 && !options.transposeA) {
            size.rows *= elementCount(batchA);
            batch_.clear();
        } else {
            stridesA_ = broadcastStrides(batchA, batch_);
            stridesB_ = broadcastStrides(batchB, batch_);
        }
    }

    /// Calls visit(tile, its size, its part of a, of b, of the result). The matrices are the first of their batches.
    template <typename T, typename Sum, typename F>
    void forEachPart(hot::Matrix<T> a, hot::Matrix<T> b, Sum* result, F visit) const {
        forEachTile(elementCount(batch_), size, [&](const Tile& tile) {
            std::int64_t itemA = 0;
            std::int64_t itemB = 0;
            for (std::int64_t axis = std::ssize(batch_), rest = tile.item; axis-- > 0; rest /= batch_[axis]) {
                itemA += rest % batch_[axis] * stridesA_[axis];
                itemB += rest % batch_[axis] * stridesB_[axis];
            }
            hot::Matrix<T> left = a;
            hot::Matrix<T> right = b;
            left.data += a.transposed ? itemA * size.depth * a.stride + tile.rows.begin
                                      : (itemA * size.rows + tile.rows.begin) * a.stride;
            right.data += itemB * size.depth * size.columns + tile.columns.begin * (b.transposed ? b.stride : 1);
            Sum* sums = result + (tile.item * size.rows + tile.rows.begin) * size.columns + tile.columns.begin;
            visit(tile, hot::GemmSize{tile.rows.size(), tile.columns.size(), size.depth}, left, right,
                  hot::Sums<Sum>{sums, size.columns});
        });
    }

    hot::GemmSize size;
    Shape shape;

private:
    Shape batch_;
    Shape stridesA_;  ///< In matrices, for each axis of `batch_`.
    Shape stridesB_;
};

template <typename T>
hot::Matrix<T> matrixOf(const Tensor& tensor, bool transposed) {
    return {tensor.data<T>().data(), tensor.dim(-1), transposed};
}

// For integers whose sums no float holds.
void multiplyWrapping(hot::GemmSize size, hot::Matrix<std::uint64_t> a, hot::Matrix<std::uint64_t> b,
                      hot::Sums<std::uint64_t> c) {
    const auto at = [](hot::Matrix<std::uint64_t> matrix, std::int64_t row, std::int64_t column) {
        return matrix.data[matrix.transposed ? column * matrix.stride + row : row * matrix.stride + column];
    };
    for (std::int64_t row = 0; row < size.rows; ++row) {
        std::uint64_t* sums = c.data + row * c.stride;
        std::fill_n(sums, size.columns, 0);
        for (std::int64_t k = 0; k < size.depth; ++k) {
            for (std::int64_t column = 0; column < size.columns; ++column) {
                sums[column] += at(a, row, k) * at(b, k, column);
            }
        }
    }
}

// Both operands have rank 2 or more.
Tensor multiplyMatrices(const Tensor& a, const Tensor& b, const MatMulOptions& options) {
    const Product product(a, b, options);
    DType type = computeType(a.dtype());
    if (a.size() == 0 || b.size() == 0) {
        return Tensor::zeros(a.dtype(), product.shape);
    }
    if (isInteger(type)) {
        type = exactProductType(a, b, product.size.depth);
        type = type == DType::Unknown ? DType::U64 : type;
    }
    Tensor result = Tensor::uninitialized(type, product.shape);
    const Tensor left = convert(a, type);
    const Tensor right = convert(b, type);
    const auto multiplyAs = [&]<typename T>(T, auto multiply) {
        product.forEachPart(matrixOf<T>(left, options.transposeA), matrixOf<T>(right, options.transposeB),
                            result.mutableData<T>().data(), [&](const Tile&, auto... parts) { multiply(parts...); });
    };
    if (type == DType::U64) {
        multiplyAs(std::uint64_t(), multiplyWrapping);
    } else {
        withRealType(type, [&](auto zero) { multiplyAs(zero, [](auto... parts) { hot::multiply(parts...); }); });
    }
    return convert(result, a.dtype());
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
    const Tensor result = multiplyMatrices(a.rank() == 1 ? unsqueeze(a, {0}) : a, b.rank() == 1 ? unsqueeze(b, {1}) : b,
                                           {options.transposeA && a.rank() > 1, options.transposeB && b.rank() > 1});
    return squeeze(result, joined(a.rank() == 1 ? Shape{-2} : Shape{}, b.rank() == 1 ? Shape{-1} : Shape{}));
}

Tensor matMul(const Factor& a, const Factor& b, const MatMulOptions& options) {
    auto ofA = ByteFactor::of(a, options.transposeA ? -1 : -2);
    const auto ofB = ByteFactor::of(b, options.transposeB ? -2 : -1);
    if (!ofA || !ofB) {
        return matMul(a.centred(), b.centred(), options);
    }
    const Tensor left = options.transposeA ? moveAxis(a.values, -1, -2) : a.values;
    const Product product(left, b.values, {.transposeB = options.transposeB});
    // The matrices of `a` may have become one.
    for (std::size_t row = 0; std::ssize(ofA->zeros) < product.size.rows; ++row) {
        ofA->zeros.push_back(std::int32_t(ofA->zeros[row]));
    }
    const Tensor words = inWholeWords(left, product.size.depth);
    Tensor result = Tensor::uninitialized(DType::I32, product.shape);
    product.forEachPart(matrixOf<std::uint8_t>(words, false), matrixOf<std::uint8_t>(b.values, options.transposeB),
                        result.mutableData<std::int32_t>().data(), [&](const Tile& tile, auto... parts) {
                            hot::multiply(parts..., ofA->codingFrom(tile.rows.begin),
                                          ofB->codingFrom(tile.columns.begin));
                        });
    return result;
}

bool BlockMatrix::canHold(std::int64_t bits, std::int64_t blockSize) {
    return (bits == 2 || bits == 4 || bits == 8) && blockSize >= 16 && std::has_single_bit(std::uint64_t(blockSize));
}

Tensor matMul(const Tensor& a, const BlockMatrix& b) {
    requireType(a, DType::F32, "the left operand");
    requireRankAtLeast(a, 1, "the left operand");
    requireLength(a.dim(-1), b.depth, "the left operand's last axis");
    const std::int64_t columns = b.scales.dim(0);
    const std::int64_t blocks = ceilDivide(b.depth, b.blockSize);
    const std::int64_t stride = checkedMultiply(blocks, b.blockSize * b.bits / 8);
    requireType(b.codes, DType::U8, "packed data");
    requireLength(b.codes.size(), checkedMultiply(columns, stride), "the packed weights");
    for (const Tensor& parameter : {b.scales, b.zeros.value_or(b.scales)}) {
        requireType(parameter, DType::F32, "a scale or zero point");
        requireShape(parameter, {columns, blocks}, "a scale or zero point");
    }
    Tensor result = Tensor::uninitialized(DType::F32, joined(subShape(a.shape(), 0, a.rank() - 1), {columns}));
    if (result.size() == 0) {
        return result;
    }
    forEachTile(1, {result.size() / columns, columns, b.depth}, [&](const Tile& tile) {
        const std::int64_t first = tile.columns.begin;
        const hot::BlockCodes codes{&b.codes.data<std::uint8_t>()[first * stride],
                                    int(b.bits),
                                    b.blockSize,
                                    blocks,
                                    &b.scales.data<float>()[first * blocks],
                                    b.zeros ? &b.zeros->data<float>()[first * blocks] : nullptr};
        hot::multiply({tile.rows.size(), tile.columns.size(), b.depth},
                      {&a.data<float>()[tile.rows.begin * b.depth], b.depth}, codes,
                      {&result.mutableData<float>()[tile.rows.begin * columns + first], columns});
    });
    return result;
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
