#include "executors/kernels/window.h"

#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

std::int64_t entry(const Shape& list, std::size_t axis, std::size_t rank, std::int64_t lowest, std::string_view role) {
    if (list.empty()) {
        return std::max<std::int64_t>(lowest, 0);
    }
    requireLength(list.size(), std::int64_t(rank), role);
    return requireInRange(list[axis], lowest, largestParameter, role);
}

// Everything but `input` and `output`.
WindowAxis parameters(const Window& window, std::size_t axis, std::size_t rank) {
    requireLength(window.kernel.size(), std::int64_t(rank), "the kernel shape");
    const bool padded = window.autoPad == AutoPad::Explicit;
    return {.input = 0,
            .output = 0,
            .kernel = entry(window.kernel, axis, rank, 1, "the kernel shape"),
            .stride = entry(window.strides, axis, rank, 1, "the strides"),
            .dilation = entry(window.dilations, axis, rank, 1, "the dilations"),
            .padBegin = padded ? entry(window.padsBegin, axis, rank, -largestParameter, "the pads") : 0,
            .padEnd = padded ? entry(window.padsEnd, axis, rank, -largestParameter, "the pads") : 0};
}

bool isSame(AutoPad mode) {
    return mode == AutoPad::SameUpper || mode == AutoPad::SameLower;
}

void sharePadding(WindowAxis& axis, std::int64_t total, AutoPad mode) {
    axis.padBegin = mode == AutoPad::SameUpper ? total / 2 : total - total / 2;
    axis.padEnd = total - axis.padBegin;
}

// The i in [0, count) for which first + i * step is in [0, extent).
Interval stepsInside(std::int64_t first, std::int64_t step, std::int64_t count, std::int64_t extent) {
    const std::int64_t begin = std::clamp<std::int64_t>(ceilDivide(-first, step), 0, count);
    return {begin, std::clamp(ceilDivide(extent - first, step), begin, count)};
}

}  // namespace

Interval WindowAxis::windowsInside(std::int64_t tap) const {
    return stepsInside(source(0, tap), stride, output, input);
}

Interval WindowAxis::tapsInside(std::int64_t window) const {
    return stepsInside(source(window, 0), dilation, kernel, input);
}

WindowAxes resolveWindow(const Window& window, const Shape& inputExtents) {
    WindowAxes axes;
    for (std::size_t i = 0; i < inputExtents.size(); ++i) {
        WindowAxis& axis = axes.emplace_back(parameters(window, i, inputExtents.size()));
        axis.input = requireInRange(inputExtents[i], 0, largestParameter, "a spatial extent");
        if (isSame(window.autoPad)) {
            axis.output = ceilDivide(axis.input, axis.stride);
            const std::int64_t missing = (axis.output - 1) * axis.stride + axis.span() - axis.input;
            sharePadding(axis, std::max<std::int64_t>(0, missing), window.autoPad);
            continue;
        }
        const std::int64_t padded = axis.input + axis.padBegin + axis.padEnd;
        const auto divide = window.partial == PartialWindow::Drop ? floorDivide : ceilDivide;
        axis.output = divide(padded - axis.span(), axis.stride) + 1;
        if (window.partial == PartialWindow::KeepIfInside && axis.source(axis.output - 1, 0) >= axis.input) {
            --axis.output;
        }
        if (axis.output < (axis.input == 0 ? 0 : 1)) {
            fail(ErrorKind::InvalidValue, "the window spans {} elements, but spatial axis {} has only {} with padding",
                 axis.span(), i, padded);
        }
    }
    return axes;
}

WindowAxes resolveTransposedWindow(const Window& window, const Shape& dataExtents, const Shape& outputPadding,
                                   const Shape& resultExtents) {
    WindowAxes axes;
    const std::size_t rank = dataExtents.size();
    for (std::size_t i = 0; i < rank; ++i) {
        WindowAxis& axis = axes.emplace_back(parameters(window, i, rank));
        axis.output = requireInRange(dataExtents[i], 0, largestParameter, "a spatial extent");
        const std::int64_t full = checkedAdd((axis.output - 1) * axis.stride,
                                             axis.span() + entry(outputPadding, i, rank, 0, "the output padding"));
        if (!resultExtents.empty() || isSame(window.autoPad)) {
            axis.input = resultExtents.empty() ? axis.output * axis.stride
                                               : entry(resultExtents, i, rank, 0, "the output shape");
            sharePadding(axis, std::max<std::int64_t>(0, full - axis.input), window.autoPad);
        } else {
            axis.input = checkedAdd(full, -axis.padBegin - axis.padEnd);
        }
        requireInRange(axis.input, 0, largestParameter, "a spatial extent of the result");
    }
    return axes;
}

Shape extentsOf(const WindowAxes& axes, std::int64_t WindowAxis::* member) {
    Shape extents;
    for (const WindowAxis& axis : axes) {
        extents.push_back(axis.*member);
    }
    return extents;
}

}  // namespace graphstep::kernels
