#pragma once

#include <functional>

#include "core/tensor/tensor.h"
#include "executors/kernels/hot/copies.h"
#include "executors/kernels/hot/taps.h"
#include "executors/kernels/window.h"

namespace graphstep::kernels {

/// A layout for one channel of an input, in which a window that slides over it needs no test and no stride: the
/// padding is written out, and elements that are a stride apart become neighbours. A tap of a window then lies at the
/// sum of the tap's offset and the window's.
struct PaddedPlane {
    /// There must be at least one window.
    explicit PaddedPlane(const WindowAxes& axes);

    /// [planes, size], for data that is [planes, inputs] under any shape. `padding` is one element of its type.
    [[nodiscard]] Tensor layOut(const Tensor& data, const Tensor& padding) const;
    /// Writes the offsets of these windows.
    void listWindows(Interval range, std::int64_t* offsets) const;

    std::int64_t inputs;
    std::int64_t windows;
    std::int64_t step;  ///< Between the sources of `filling`.
    std::int64_t size = 1;
    bool isInput = true;  ///< The input has this layout already.
    std::vector<std::int64_t> taps;
    std::vector<hot::Copy> filling;     ///< From the input to the plane.
    std::vector<hot::Copy> windowRuns;  ///< From offsets in the plane to positions in the result.
};

/// Calls `fold(result plane, padded plane, taps, results, count)` in float32 for each plane of `result`, whose
/// consecutive planes share those of `data` equally. Both may have any real type.
using PlaneFold = std::function<void(std::int64_t, const float*, hot::Taps, float*, std::int64_t)>;
void foldPlanes(const PaddedPlane& plane, const Tensor& data, float padding, Tensor& result, const PlaneFold& fold);

}  // namespace graphstep::kernels
