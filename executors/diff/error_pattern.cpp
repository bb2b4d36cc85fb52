#include "executors/diff/error_pattern.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/report/difference.h"
#include "core/tensor/convert.h"

namespace graphstep::compare {
namespace {

using Numbers = std::vector<double>;

std::string affinePattern(const Numbers& a, const Numbers& b, double tolerance) {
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
        return text("B is {:.6g} everywhere", b[0]);
    }
    if (fits(products / squares, 0)) {
        return text("B is {:.4g} times A", products / squares);
    }
    if (fits(1, (sumB - sumA) / count)) {
        return text("B is A plus {:.4g}", (sumB - sumA) / count);
    }
    const double scale = (products - sumA * sumB / count) / (squares - sumA * sumA / count);
    const double offset = (sumB - scale * sumA) / count;
    return a.size() > 4 && fits(scale, offset) ? text("B is {:.4g} times A plus {:.4g}", scale, offset) : "";
}

/// A quantiser whose range is too narrow saturates.
std::string clippingPattern(const Numbers& a, const Numbers& b, double tolerance) {
    const auto [lowest, highest] = std::ranges::minmax(b);
    Numbers clipped = a;
    std::ranges::for_each(clipped, [&](double& x) { x = std::clamp(x, lowest, highest); });
    const Tensor actual = Tensor::vector(b);
    const bool fits = lowest < highest && measure(Tensor::vector(clipped), actual).relative <=
                                              std::min(2 * tolerance, measure(Tensor::vector(a), actual).relative / 8);
    return fits ? text("B is clipped to [{:.4g}, {:.4g}] where A spans [{:.4g}, {:.4g}]", lowest, highest,
                       std::ranges::min(a), std::ranges::max(a))
                : "";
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
            return axis == 1 && shape.size() == 4 ? text("only channel {} differs", first)
                                                  : text("only index {} of axis {} differs", first, axis);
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
        if (depth <= 3 && 2 * depth < std::min(shape[row], shape[row + 1])) {
            return text("only the border differs, {} deep", counted(depth, "element"));
        }
    }
    const std::int64_t size = elementCount(shape);
    return std::ssize(wrong) * 10 < size
               ? text("only {} of {} elements differ", groupedDigits(std::ssize(wrong)), groupedDigits(size))
               : "";
}

}  // namespace

std::string errorPattern(const Tensor& first, const Tensor& second, double tolerance) {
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
    std::string pattern = affinePattern(a, b, tolerance);
    if (pattern.empty() && wrong.size() > 1) {
        pattern = clippingPattern(a, b, tolerance);
    }
    if (pattern.empty() && !wrong.empty()) {
        pattern = placePattern(first.shape(), wrong);
    }
    if (pattern.empty() && tolerance < 0.01) {
        std::ranges::sort(a);
        std::ranges::sort(b);
        pattern = measure(Tensor::vector(a), Tensor::vector(b)).relative <= tolerance
                      ? "B has the same values in another order"
                      : "";
    }
    return pattern;
}

}  // namespace graphstep::compare
