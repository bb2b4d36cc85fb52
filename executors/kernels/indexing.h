#pragma once

#include "core/tensor/tensor.h"

/// Indices have any integer type, and negative ones count from the end. Data has any element type.
namespace graphstep::kernels {

enum class OutOfRange { Fail, Zero };

struct GatherOptions {
    std::int64_t axis = 0;
    std::int64_t batchDims = 0;  ///< Leading dimensions shared by data and indices; at most `axis`.
    OutOfRange outOfRange = OutOfRange::Fail;
};

/// Picks slices of `data` along an axis. Result shape: data[:axis] + indices[batchDims:] + data[axis+1:].
[[nodiscard]] Tensor gather(const Tensor& data, const Tensor& indices, const GatherOptions& options);

/// result[i][j] = data[indices[i][j]][j] for axis 0, and likewise for others. The result has the shape of `indices`.
[[nodiscard]] Tensor gatherElements(const Tensor& data, const Tensor& indices, std::int64_t axis);

/// The last axis of `indices` holds positions in the axes of `data` that follow the `batchDims` shared ones.
/// Result shape: indices[:-1] + data[batchDims + indices[-1]:].
[[nodiscard]] Tensor gatherNd(const Tensor& data, const Tensor& indices, std::int64_t batchDims = 0);

/// How an update meets the value in place. Updates apply in row-major order, so of repeated indices the last wins.
enum class ScatterMode { Replace, Add, Subtract, Multiply, Max, Min };

// Each returns a copy of `data` with `updates` at the places that the gather of the same name would read.
[[nodiscard]] Tensor scatter(const Tensor& data, const Tensor& indices, const Tensor& updates, std::int64_t axis,
                             ScatterMode mode = ScatterMode::Replace);
[[nodiscard]] Tensor scatterElements(const Tensor& data, const Tensor& indices, const Tensor& updates,
                                     std::int64_t axis, ScatterMode mode = ScatterMode::Replace);
[[nodiscard]] Tensor scatterNd(const Tensor& data, const Tensor& indices, const Tensor& updates,
                               ScatterMode mode = ScatterMode::Replace);

struct OneHotOptions {
    std::int64_t depth = 0;
    std::int64_t axis = -1;       ///< Of the result.
    bool negativeFromEnd = true;  ///< Otherwise a negative index selects nothing, as one past the depth never does.
};
/// `off` and `on` are single elements of the result's type.
[[nodiscard]] Tensor oneHot(const Tensor& indices, const Tensor& off, const Tensor& on, const OneHotOptions& options);

/// I64 [rank, count]: the positions of the elements that are not zero, in row-major order.
[[nodiscard]] Tensor nonZero(const Tensor& data);

/// The slices along `axis` for which the Bool vector `keep`, which may be shorter than the axis, is true.
[[nodiscard]] Tensor compress(const Tensor& data, const Tensor& keep, std::int64_t axis);

}  // namespace graphstep::kernels
