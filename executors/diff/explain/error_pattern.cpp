#include "executors/diff/explain/error_pattern.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/report/difference.h"
#include "core/tensor/convert.h"
#include "executors/diff/evidence/reading.h"

namespace graphstep::diff {
namespace {

using Numbers = std::vector<double>;

/// With enough digits to tell it from 1.
std::string factorText(double factor) {
    return text("{:.{}g}", factor, int(std::clamp(3 - std::log10(std::abs(factor - 1)), 4.0, 12.0)));
}

std::string affinePattern(const Numbers& a, const Numbers& b, double tolerance, const Sides& sides) {
    const auto count = double(a.size());
    double sumA = 0;
    double sumB = 0;
    double squares = 0;
    double products = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        sumA += a[i];
        sumB += b[i];
        squares += a[i] * a[i];
        products += a[i] * b[i];
    }
    const auto residual = [&](double scale, double offset) {
        double sum = 0;
        for (std::size_t i = 0; i < a.size(); ++i) {
            sum += std::pow(a[i] * scale + offset - b[i], 2);
        }
        return std::sqrt(sum);
    };
    // A fit counts only if it leaves rounding, and takes away nearly all of the error.
    const auto fits = [&](double scale, double offset) {
        return residual(scale, offset) <=
               std::min(2 * tolerance * std::sqrt(squares) * std::max(1.0, std::abs(scale)), residual(1, 0) / 8);
    };
    if (std::ranges::count(b, b[0]) == std::ssize(b) && std::ranges::count(a, a[0]) != std::ssize(a)) {
        return text("{} is {:.6g} everywhere", sides.other, b[0]);
    }
    if (fits(products / squares, 0)) {
        return text("{} is {} times {}", sides.other, factorText(products / squares), sides.model);
    }
    if (fits(1, (sumB - sumA) / count)) {
        return text("{} is {} plus {:.4g}", sides.other, sides.model, (sumB - sumA) / count);
    }
    const double scale = (products - sumA * sumB / count) / (squares - sumA * sumA / count);
    const double offset = (sumB - scale * sumA) / count;
    return a.size() > 4 && fits(scale, offset)
               ? text("{} is {} times {} plus {:.4g}", sides.other, factorText(scale), sides.model, offset)
               : "";
}

/// A quantiser whose range is too narrow saturates.
std::string clippingPattern(const Numbers& a, const Numbers& b, double tolerance, const Sides& sides) {
    const auto [lowest, highest] = std::ranges::minmax(b);
    Numbers clipped = a;
    std::ranges::for_each(clipped, [&](double& x) { x = std::clamp(x, lowest, highest); });
    const Tensor actual = Tensor::vector(b);
    const bool fits = lowest < highest && measure(Tensor::vector(clipped), actual).relative <=
                                              std::min(2 * tolerance, measure(Tensor::vector(a), actual).relative / 8);
    return fits ? text("{} is clipped to [{:.4g}, {:.4g}] where {} spans [{:.4g}, {:.4g}]", sides.other, lowest,
                       highest, sides.model, std::ranges::min(a), std::ranges::max(a))
                : "";
}

std::string sliceName(const Shape& shape, std::size_t axis, std::int64_t index) {
    return axis == 1 && shape.size() == 4 ? text("channel {}", index) : text("index {} of axis {}", index, axis);
}

/// `wrong` has the positions of the elements that differ.
std::string placePattern(const Shape& shape, const std::vector<std::int64_t>& wrong) {
    if (wrong.size() == 1) {
        return "only the element " + describe(unravel(wrong[0], shape)) + " differs";
    }
    const Shape strides = stridesOf(shape);
    const auto indexOn = [&](std::size_t axis, std::int64_t flat) { return flat / strides[axis] % shape[axis]; };
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::int64_t first = indexOn(axis, wrong[0]);
        if (shape[axis] > 1 &&
            std::ranges::all_of(wrong, [&](std::int64_t flat) { return indexOn(axis, flat) == first; })) {
            return text("only {} differs", sliceName(shape, axis, first));
        }
    }
    // The two axes of a picture come last, or just before its channels.
    for (const std::size_t row : shape.size() == 4 ? std::vector<std::size_t>{2, 1} : std::vector<std::size_t>()) {
        std::int64_t depth = 0;
        for (const std::int64_t flat : wrong) {
            const std::int64_t y = indexOn(row, flat);
            const std::int64_t x = indexOn(row + 1, flat);
            depth = std::max(depth, 1 + std::min({y, x, shape[row] - 1 - y, shape[row + 1] - 1 - x}));
        }
        if (depth <= 3 && 4 * depth <= std::min(shape[row], shape[row + 1])) {
            return text("only the border differs, {} deep", counted(depth, "element"));
        }
    }
    const std::int64_t size = elementCount(shape);
    return std::ssize(wrong) * 10 < size
               ? text("only {} of {} elements differ", groupedDigits(std::ssize(wrong)), groupedDigits(size))
               : "";
}

/// Under rounding every element differs, so one slice stands out only by its share of the error.
std::string slicePattern(const Shape& shape, const Numbers& a, const Numbers& b, const Sides& sides) {
    const Reader reader(Tensor::of(shape, a), false);
    const Tensor other = Tensor::of(shape, b);
    const Reading reading = reader.read(other);
    constexpr double most = 0.8;
    constexpr std::size_t fewestSlices = 4;
    for (std::size_t axis = 0; axis < reading.axes.size(); ++axis) {
        const std::vector<Part>& slices = reading.axes[axis];
        const double whole = std::pow(reading.whole.error.size, 2) * double(slices.size());
        const auto worst = std::ranges::max_element(slices, {}, [](const Part& slice) { return slice.error.size; });
        if (slices.size() < fewestSlices || whole == 0 || worst->count < std::int64_t(fewestSlices)) {
            continue;
        }
        if (std::pow(worst->error.size, 2) > most * whole) {
            return text("nearly all of the error is in {}", sliceName(shape, axis, worst - slices.begin()));
        }
        const double offsets = std::accumulate(slices.begin(), slices.end(), 0.0, [](double sum, const Part& slice) {
            return sum + slice.error.offset * slice.error.offset;
        });
        if (offsets > most * whole) {
            return text("{} is {} plus a constant for each index of axis {}", sides.other, sides.model, axis);
        }
    }
    return {};
}

}  // namespace

std::string errorPattern(const Tensor& first, const Tensor& second, double tolerance, const Sides& sides) {
    const auto isReal = [](const Tensor& tensor) {
        return tensor.dtype() != DType::String && !isComplex(tensor.dtype());
    };
    if (!isReal(first) || !isReal(second) || first.size() < 2 || measure(first, second).nonFinite > 0) {
        return {};
    }
    Numbers a = toVector<double>(first);
    Numbers b = toVector<double>(second);
    double largest = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        // They are non-finite in the same places, which say nothing.
        a[i] = std::isfinite(a[i]) && std::isfinite(b[i]) ? a[i] : b[i] = 0;
        largest = std::max(largest, std::abs(a[i]));
    }
    std::vector<std::int64_t> wrong;
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (std::abs(a[i] - b[i]) > tolerance * largest) {
            wrong.push_back(std::int64_t(i));
        }
    }
    std::string pattern = affinePattern(a, b, tolerance, sides);
    if (pattern.empty() && wrong.size() > 1) {
        pattern = clippingPattern(a, b, tolerance, sides);
    }
    if (pattern.empty() && !wrong.empty()) {
        pattern = placePattern(first.shape(), wrong);
    }
    if (pattern.empty()) {
        pattern = slicePattern(first.shape(), a, b, sides);
    }
    if (pattern.empty() && tolerance < 0.01) {
        std::ranges::sort(a);
        std::ranges::sort(b);
        pattern = measure(Tensor::vector(a), Tensor::vector(b)).relative <= tolerance
                      ? text("{} has the same values in another order", sides.other)
                      : "";
    }
    return pattern;
}

}  // namespace graphstep::diff
