#include "executors/ops/loop_values.h"

#include <algorithm>

#include "core/base/error.h"

namespace graphstep {
namespace {

std::int64_t rowsBefore(const Shape& shape, std::int64_t axis) {
    return elementCount(std::span(shape).first(axis));
}

Tensor joinNothing(const JoinOptions& options) {
    if (options.piece.dtype == DType::Unknown) {
        fail(ErrorKind::InvalidValue,
             "the loop runs no iteration, and its body does not declare the type of its result");
    }
    Shape shape;
    for (const Dimension& dimension : options.piece.dims.value_or(std::vector<Dimension>())) {
        shape.push_back(std::max<std::int64_t>(dimension.extent, 0));
    }
    if (options.newAxis || shape.empty()) {
        shape.insert(shape.begin() + (options.piece.dims ? normalizeAxis(options.axis, std::ssize(shape) + 1) : 0), 0);
    } else {
        shape[normalizeAxis(options.axis, std::ssize(shape))] = 0;
    }
    return Tensor::uninitialized(options.piece.dtype, shape);
}

}  // namespace

Tensor sliceAlong(const Tensor& tensor, std::int64_t axis, std::int64_t begin, std::int64_t length) {
    axis = normalizeAxis(axis, tensor.rank());
    const std::int64_t extent = tensor.dim(axis);
    if (begin < 0 || length < 0 || begin > extent || length > extent - begin) {
        fail(ErrorKind::InvalidValue, "a slice of {} from {} is outside [0, {}] on axis {} of {}", length, begin,
             extent, axis, describe(tensor));
    }
    Shape shape = tensor.shape();
    shape[axis] = length;
    Tensor slice = Tensor::uninitialized(tensor.dtype(), shape);
    const std::int64_t stride = stridesOf(shape)[axis] * std::int64_t(elementSize(tensor.dtype()));
    for (std::int64_t row = 0, rows = slice.size() > 0 ? rowsBefore(shape, axis) : 0; row < rows; ++row) {
        std::copy_n(tensor.bytes() + (row * extent + begin) * stride, length * stride,
                    slice.mutableBytes() + row * length * stride);
    }
    return slice;
}

Tensor joinIterations(const Values& pieces, const JoinOptions& options) {
    if (pieces.empty()) {
        return joinNothing(options);
    }
    const Tensor& first = pieces.front().tensor();
    const std::int64_t axis = normalizeAxis(options.axis, first.rank() + (options.newAxis ? 1 : 0));
    Shape shape = first.shape();
    if (options.newAxis) {
        shape.insert(shape.begin() + axis, 1);
    }
    shape[axis] = 0;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        const Tensor& piece = pieces[i].tensor();
        Shape wanted = first.shape();
        if (!options.newAxis) {
            wanted[axis] = piece.dim(axis);
        }
        if (piece.dtype() != first.dtype() || piece.shape() != wanted) {
            fail(ErrorKind::InvalidValue, "iteration {} gives {}, which cannot be joined to the {} of iteration 0", i,
                 describe(piece), describe(first));
        }
        shape[axis] += options.newAxis ? 1 : wanted[axis];
    }
    Tensor joined = Tensor::uninitialized(first.dtype(), shape);
    std::byte* next = joined.mutableBytes();
    for (std::int64_t row = 0, rows = joined.size() > 0 ? rowsBefore(shape, axis) : 0; row < rows; ++row) {
        for (std::size_t i = 0; i < pieces.size(); ++i) {
            const Tensor& piece = pieces[options.reversed ? pieces.size() - 1 - i : i].tensor();
            const std::int64_t rowBytes = piece.byteSize() / rows;
            next = std::copy_n(piece.bytes() + row * rowBytes, rowBytes, next);
        }
    }
    return joined;
}

}  // namespace graphstep
