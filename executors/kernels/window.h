#pragma once

#include "core/tensor/shape.h"

namespace graphstep::kernels {

enum class AutoPad {
    Explicit,
    Valid,      ///< No padding.
    SameUpper,  ///< Enough for ceil(input / stride) outputs, with any odd element at the end.
    SameLower,  ///< The same, with any odd element at the beginning.
};

/// What becomes of a last window that runs past the padded input.
enum class PartialWindow {
    Drop,
    Keep,
    KeepIfInside,  ///< Kept unless it starts beyond the input proper.
};

/// A sliding window. Each list has an entry for each spatial axis, or is empty for ones (zeros for pads).
struct Window {
    Shape kernel;  ///< Convolutions take it from their weights and check it if it is given.
    Shape strides;
    Shape dilations;
    Shape padsBegin;  ///< Both are ignored unless `autoPad` is Explicit.
    Shape padsEnd;
    AutoPad autoPad = AutoPad::Explicit;
    PartialWindow partial = PartialWindow::Drop;
};

/// A half-open range.
struct Interval {
    std::int64_t begin;
    std::int64_t end;

    [[nodiscard]] std::int64_t size() const { return end - begin; }
};

/// A window's checked geometry on one axis.
struct WindowAxis {
    std::int64_t input;
    std::int64_t output;
    std::int64_t kernel;
    std::int64_t stride;
    std::int64_t dilation;
    std::int64_t padBegin;
    std::int64_t padEnd;

    /// The input elements from a window's first tap to its last.
    [[nodiscard]] std::int64_t span() const { return (kernel - 1) * dilation + 1; }
    /// The input position that a tap of a window reads; outside [0, input) in the padding.
    [[nodiscard]] std::int64_t source(std::int64_t window, std::int64_t tap) const {
        return window * stride + tap * dilation - padBegin;
    }
    /// The windows in which this tap reads the input proper, and the taps of this window that do.
    [[nodiscard]] Interval windowsInside(std::int64_t tap) const;
    [[nodiscard]] Interval tapsInside(std::int64_t window) const;
};

using WindowAxes = std::vector<WindowAxis>;

[[nodiscard]] WindowAxes resolveWindow(const Window& window, const Shape& inputExtents);

/// The geometry of the convolution that a transposed one undoes, so `input` is the extent of the transposed result.
/// `outputPadding` and `resultExtents` may be empty. Given extents override the pads: the surplus is split evenly,
/// with any odd element cut from the beginning unless `autoPad` is SameUpper.
[[nodiscard]] WindowAxes resolveTransposedWindow(const Window& window, const Shape& dataExtents,
                                                 const Shape& outputPadding, const Shape& resultExtents);

/// One member of each axis, such as `&WindowAxis::output`.
[[nodiscard]] Shape extentsOf(const WindowAxes& axes, std::int64_t WindowAxis::* member);

}  // namespace graphstep::kernels
