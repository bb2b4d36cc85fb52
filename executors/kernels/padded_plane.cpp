#include "executors/kernels/padded_plane.h"

#include <numeric>

#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// Taps that are `phases` apart read the same elements, some windows later. So each axis becomes one line for each of
// its first taps, with what that tap would read if there were `length` windows.
struct Phases {
    std::int64_t count;
    std::int64_t length;
};

std::int64_t shiftOf(const WindowAxis& axis, std::int64_t tap, std::int64_t phases) {
    return (tap - tap % phases) * axis.dilation / axis.stride;
}

Phases phasesOf(const WindowAxis& axis) {
    const std::int64_t count = std::min(axis.kernel, axis.stride / std::gcd(axis.stride, axis.dilation));
    const std::int64_t length = axis.output + shiftOf(axis, axis.kernel - 1, count);
    // Taps that lie far apart share too little to be worth the gaps between them.
    const bool isSmaller = double(count) * double(length) <= double(axis.kernel) * double(axis.output);
    return isSmaller ? Phases{count, length} : Phases{axis.kernel, axis.output};
}

void append(std::vector<hot::Copy>& copies, hot::Copy next, std::int64_t step) {
    if (!copies.empty() && copies.back().to + copies.back().count == next.to &&
        copies.back().from + copies.back().count * step == next.from) {
        copies.back().count += next.count;
    } else if (next.count > 0) {
        copies.push_back(next);
    }
}

std::int64_t offsetIn(const Shape& position, const Shape& shape) {
    std::int64_t offset = 0;
    for (std::size_t i = 0; i < shape.size(); ++i) {
        offset = offset * shape[i] + (i < position.size() ? position[i] : 0);
    }
    return offset;
}

}  // namespace

PaddedPlane::PaddedPlane(const WindowAxes& axes)
    : inputs(elementCount(extentsOf(axes, &WindowAxis::input))),
      windows(elementCount(extentsOf(axes, &WindowAxis::output))),
      step(axes.back().stride) {
    const std::size_t rank = axes.size();
    Shape counts;
    Shape lengths;
    for (const WindowAxis& axis : axes) {
        const Phases phases = phasesOf(axis);
        counts.push_back(phases.count);
        lengths.push_back(phases.length);
        isInput = isInput && phases.count == 1 && axis.stride == 1 && axis.padBegin == 0 && phases.length == axis.input;
    }
    const Shape layout = joined(counts, lengths);
    requireAllocatable(DType::F64, layout);
    size = elementCount(layout);

    const Shape kernel = extentsOf(axes, &WindowAxis::kernel);
    Shape tap(rank);
    Shape position(2 * rank);
    do {
        for (std::size_t i = 0; i < rank; ++i) {
            position[i] = tap[i] % counts[i];
            position[rank + i] = shiftOf(axes[i], tap[i], counts[i]);
        }
        taps.push_back(offsetIn(position, layout));
    } while (advance(tap, kernel));

    WindowAxis last = axes.back();
    last.output = lengths.back();
    position.assign(2 * rank - 1, 0);
    std::int64_t start = 0;
    do {
        std::int64_t row = 0;
        for (std::size_t i = 0; i + 1 < rank && row >= 0; ++i) {
            const std::int64_t source = axes[i].source(position[rank + i], position[i]);
            row = source >= 0 && source < axes[i].input ? row * axes[i].input + source : -1;
        }
        if (row >= 0) {
            const Interval inside = last.windowsInside(position[rank - 1]);
            const std::int64_t from = row * last.input + last.source(inside.begin, position[rank - 1]);
            append(filling, {start + inside.begin, from, inside.size()}, step);
        }
        start += last.output;
    } while (advance(position, layout));

    const Shape outputs = extentsOf(axes, &WindowAxis::output);
    position.assign(rank - 1, 0);
    start = 0;
    do {
        append(windowRuns, {start, offsetIn(position, lengths), outputs.back()}, 1);
        start += outputs.back();
    } while (advance(position, outputs));
}

Tensor PaddedPlane::layOut(const Tensor& data, const Tensor& padding) const {
    const std::int64_t planes = data.size() / inputs;
    if (isInput) {
        return data.reshaped({planes, size});
    }
    Tensor result = Tensor::uninitialized(data.dtype(), {planes, size});
    withElementSize(data.dtype(), [&]<typename T>(T) {
        parallelFor(planes, grainFor(size), [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t plane = begin; plane < end; ++plane) {
                T* to = &result.mutableData<T>()[plane * size];
                std::fill_n(to, size, T(padding.data<T>()[0]));
                hot::copyAll(filling.data(), std::ssize(filling), step, sizeof(T), &data.data<T>()[plane * inputs], to);
            }
        });
    });
    return result;
}

void PaddedPlane::listWindows(Interval range, std::int64_t* offsets) const {
    auto run = std::ranges::upper_bound(windowRuns, range.begin, {}, &hot::Copy::to) - 1;
    for (std::int64_t window = range.begin; window < range.end; ++window) {
        run += window == run->to + run->count ? 1 : 0;
        *offsets++ = run->from + window - run->to;
    }
}

void foldPlanes(const PaddedPlane& plane, const Tensor& data, float padding, Tensor& result, const PlaneFold& fold) {
    const std::int64_t planes = data.size() / plane.inputs;
    const std::int64_t copies = result.size() / plane.windows / planes;
    // The gaps between rows of windows are computed too, which is quicker than stepping over them.
    const std::int64_t reach = plane.windowRuns.back().from + plane.windowRuns.back().count;
    const hot::Taps taps{plane.taps.data(), std::ssize(plane.taps)};
    const bool readsFloats = data.dtype() == DType::F32;
    const bool writesFloats = result.dtype() == DType::F32;
    const std::int64_t grain =
        std::max<std::int64_t>(grainFor(copies * plane.size), std::min<std::int64_t>(planes / 8, 4));
    parallelFor(planes, grain, [&](std::int64_t begin, std::int64_t end) {
        const std::int64_t between = std::max(readsFloats ? 0 : plane.inputs, writesFloats ? 0 : plane.windows);
        Tensor scratch = Tensor::uninitialized(DType::F32, {plane.size + reach + 2 * hot::tapOverrun + between});
        float* padded = scratch.mutableData<float>().data();
        float* folded = padded + plane.size + hot::tapOverrun;
        float* converted = folded + reach + hot::tapOverrun;
        std::fill(padded, folded, padding);
        for (std::int64_t input = begin; input < end; ++input) {
            const void* from = data.bytes() + input * plane.inputs * elementSize(data.dtype());
            if (!readsFloats) {
                convertElements(data.dtype(), from, DType::F32, converted, plane.inputs);
                from = converted;
            }
            hot::copyAll(plane.filling.data(), std::ssize(plane.filling), plane.step, sizeof(float), from, padded);
            for (std::int64_t output = input * copies; output < (input + 1) * copies; ++output) {
                fold(output, padded, taps, folded, reach);
                void* to = result.mutableBytes() + output * plane.windows * elementSize(result.dtype());
                hot::copyAll(plane.windowRuns.data(), std::ssize(plane.windowRuns), 1, sizeof(float), folded,
                             writesFloats ? to : converted);
                if (!writesFloats) {
                    convertElements(DType::F32, converted, result.dtype(), to, plane.windows);
                }
            }
        }
    });
}

}  // namespace graphstep::kernels
