#pragma once

#include <array>
#include <functional>

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

/// Consecutive elements of a result, and where each operand's elements for them lie.
struct Run {
    std::int64_t position;
    std::int64_t length;
    std::array<std::int64_t, 3> offset;
    std::array<std::int64_t, 3> step;
};

/// Covers a result of this shape with runs that are as long as possible, in parallel. `strides` has an entry for
/// each of up to three operands.
void forEachRun(const Shape& shape, const std::vector<Shape>& strides, const std::function<void(const Run&)>& visit);

/// The strides that read a tensor of shape `from` as if it were broadcast to `to`, which it must fit.
[[nodiscard]] Shape broadcastStrides(const Shape& from, const Shape& to);

/// Copies out a strided view of `data`. The caller sees to it that the view stays inside.
[[nodiscard]] Tensor copyView(const Tensor& data, const Shape& shape, const Shape& strides, std::int64_t offset = 0);

/// For each of `positions`, that slice of `data` along `axis`, or the single element `fill` (zero if null) where the
/// position is negative. The caller sees to it that no position is too large.
[[nodiscard]] Tensor pickAlong(const Tensor& data, std::int64_t axis, std::span<const std::int64_t> positions,
                               const Tensor* fill = nullptr);

}  // namespace graphstep::kernels
