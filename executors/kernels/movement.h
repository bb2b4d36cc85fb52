#pragma once

#include "core/tensor/tensor.h"

/// Kernels that rearrange elements without reading them. Any element type.
namespace graphstep::kernels {

/// Axis i of the result is axis permutation[i] of `data`.
[[nodiscard]] Tensor transpose(const Tensor& data, const Shape& permutation);
/// Takes one axis out and puts it back so that it is axis `to` of the result.
[[nodiscard]] Tensor moveAxis(const Tensor& data, std::int64_t from, std::int64_t to);

/// Python's begin:end:step on one axis: negative bounds count from the end, and bounds past an end are clamped.
struct SliceRange {
    std::int64_t axis;
    std::int64_t begin;
    std::int64_t end;
    std::int64_t step = 1;
};
/// Axes that have no range are kept whole.
[[nodiscard]] Tensor slice(const Tensor& data, const std::vector<SliceRange>& ranges);
/// The slice at one position, without that axis.
[[nodiscard]] Tensor sliceAt(const Tensor& data, std::int64_t axis, std::int64_t position);
[[nodiscard]] Tensor reverse(const Tensor& data, const Shape& axes);

/// `data` must stretch to exactly `shape`. For NumPy's two-way rule, pass broadcastShapes() of both.
[[nodiscard]] Tensor broadcastTo(const Tensor& data, const Shape& shape);
/// One count for each axis.
[[nodiscard]] Tensor tile(const Tensor& data, const Shape& repeats);

[[nodiscard]] Tensor concat(const std::vector<Tensor>& parts, std::int64_t axis);
/// Joins tensors of one shape along a new axis.
[[nodiscard]] Tensor stack(const std::vector<Tensor>& parts, std::int64_t axis);
/// `extents` add up to that of the axis.
[[nodiscard]] std::vector<Tensor> split(const Tensor& data, std::int64_t axis, const Shape& extents);
/// `count` must divide the extent of the axis.
[[nodiscard]] std::vector<Tensor> splitEvenly(const Tensor& data, std::int64_t axis, std::int64_t count);

enum class PadMode {
    Constant,
    Edge,       ///< a a | a b c
    Reflect,    ///< c b | a b c
    Symmetric,  ///< b a | a b c
    Wrap,       ///< b c | a b c
};

struct PadOptions {
    Shape before;  ///< One count for each axis. Negative counts crop, before anything is added.
    Shape after;
    PadMode mode = PadMode::Constant;
    const Tensor* value = nullptr;  ///< One element of the data's type; zero if null.
};
[[nodiscard]] Tensor pad(const Tensor& data, const PadOptions& options);

/// Whether the position in a block or the original channel varies slowest along the packed channel axis.
enum class BlockOrder { BlocksFirst, DepthFirst };
/// Both take [N, C, spatial...].
[[nodiscard]] Tensor depthToSpace(const Tensor& data, std::int64_t block, BlockOrder order);
[[nodiscard]] Tensor spaceToDepth(const Tensor& data, std::int64_t block, BlockOrder order);

enum class Triangle { Upper, Lower };
/// Zeroes what lies outside a triangle of the last two axes. A positive `diagonal` lies above the main one.
[[nodiscard]] Tensor keepTriangle(const Tensor& data, Triangle triangle, std::int64_t diagonal);

/// For each batch item, reverses the first lengths[item] slices along `timeAxis`.
[[nodiscard]] Tensor reverseSequences(const Tensor& data, const Shape& lengths, std::int64_t batchAxis,
                                      std::int64_t timeAxis);

}  // namespace graphstep::kernels
