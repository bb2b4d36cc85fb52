#include "executors/diff/explain/error_pattern.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/report/difference.h"
#include "core/tensor/convert.h"
#include "executors/diff/evidence/element_pairs.h"
#include "executors/diff/evidence/reading.h"

namespace graphstep::diff {
namespace {

struct Totals {
    double sum = 0;
    double squares = 0;
    double lowest = INFINITY;
    double highest = -INFINITY;

    void add(double x) {
        sum += x;
        squares += x * x;
        lowest = std::min(lowest, x);
        highest = std::max(highest, x);
    }
};

/// Two tensors that are non-finite in the same places. Those say nothing, and are read as zeros.
struct Numbers {
    Numbers(const Tensor& own, const Tensor& other) : first(own), second(other) {
        forEach([this](std::int64_t, double x, double y) {
            a.add(x);
            b.add(y);
            products += x * y;
            error += (x - y) * (x - y);
        });
        error = std::sqrt(error);
    }

    template <typename Visit>
    void forEach(const Visit& visit) const {
        forEachPair(first, second, [&](std::int64_t i, double x, double y) {
            const bool isFinite = std::isfinite(x) && std::isfinite(y);
            visit(i, isFinite ? x : 0, isFinite ? y : 0);
        });
    }

    const Tensor& first;
    const Tensor& second;
    Totals a;
    Totals b;
    double products = 0;
    double error = 0;  ///< The norm of the difference.
};

/// With enough digits to tell it from 1.
std::string factorText(double factor) {
    return text("{:.{}g}", factor, int(std::clamp(3 - std::log10(std::abs(factor - 1)), 4.0, 12.0)));
}

std::string affinePattern(const Numbers& numbers, double tolerance, const Sides& sides) {
    const auto count = double(numbers.first.size());
    const double sumA = numbers.a.sum;
    const double sumB = numbers.b.sum;
    const double squares = numbers.a.squares;
    const double products = numbers.products;
    // A fit counts only if it leaves rounding, and takes away nearly all of the error.
    const auto fits = [&](double scale, double offset) {
        double left = 0;
        numbers.forEach([&](std::int64_t, double x, double y) { left += std::pow(x * scale + offset - y, 2); });
        return std::sqrt(left) <=
               std::min(2 * tolerance * std::sqrt(squares) * std::max(1.0, std::abs(scale)), numbers.error / 8);
    };
    if (numbers.b.lowest == numbers.b.highest && numbers.a.lowest != numbers.a.highest) {
        return text("{} is {:.6g} everywhere", sides.other, numbers.b.lowest);
    }
    if (fits(products / squares, 0)) {
        return text("{} is {} times {}", sides.other, factorText(products / squares), sides.model);
    }
    if (fits(1, (sumB - sumA) / count)) {
        return text("{} is {} plus {:.4g}", sides.other, sides.model, (sumB - sumA) / count);
    }
    const double scale = (products - sumA * sumB / count) / (squares - sumA * sumA / count);
    const double offset = (sumB - scale * sumA) / count;
    return count > 4 && fits(scale, offset)
               ? text("{} is {} times {} plus {:.4g}", sides.other, factorText(scale), sides.model, offset)
               : "";
}

/// A quantiser whose range is too narrow saturates.
std::string clippingPattern(const Numbers& numbers, double tolerance, const Sides& sides) {
    const double lowest = numbers.b.lowest;
    const double highest = numbers.b.highest;
    double left = 0;
    double squares = 0;
    numbers.forEach([&](std::int64_t, double x, double y) {
        const double clipped = std::clamp(x, lowest, highest);
        left += (clipped - y) * (clipped - y);
        squares += clipped * clipped;
    });
    const bool fits = lowest < highest && std::sqrt(left / squares) <=
                                              std::min(2 * tolerance, numbers.error / std::sqrt(numbers.a.squares) / 8);
    return fits ? text("{} is clipped to [{:.4g}, {:.4g}] where {} spans [{:.4g}, {:.4g}]", sides.other, lowest,
                       highest, sides.model, numbers.a.lowest, numbers.a.highest)
                : "";
}

std::string sliceName(const Shape& shape, std::size_t axis, std::int64_t index) {
    return axis == 1 && shape.size() == 4 ? text("channel {}", index) : text("index {} of axis {}", index, axis);
}

/// What the positions of the elements that differ have in common.
class Places {
public:
    explicit Places(const Shape& shape) : shape_(shape), strides_(stridesOf(shape)) {
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape[axis] > 1) {
                sharedAxes_.push_back(axis);
            }
        }
        if (shape.size() == 4) {
            borders_ = {{.row = 2}, {.row = 1}};
        }
    }

    void add(std::int64_t flat) {
        first_ = count_++ == 0 ? flat : first_;
        std::erase_if(sharedAxes_, [&](std::size_t axis) { return indexOn(axis, flat) != indexOn(axis, first_); });
        for (auto& [row, depth] : borders_) {
            const std::int64_t y = indexOn(row, flat);
            const std::int64_t x = indexOn(row + 1, flat);
            depth = std::max(depth, 1 + std::min({y, x, shape_[row] - 1 - y, shape_[row + 1] - 1 - x}));
        }
        std::erase_if(borders_, [&](const Border& border) {
            return border.depth > 3 || 4 * border.depth > std::min(shape_[border.row], shape_[border.row + 1]);
        });
    }

    [[nodiscard]] std::int64_t count() const { return count_; }

    [[nodiscard]] std::string pattern() const {
        if (count_ == 1) {
            return "only the element " + describe(unravel(first_, shape_)) + " differs";
        }
        if (!sharedAxes_.empty()) {
            return text("only {} differs", sliceName(shape_, sharedAxes_[0], indexOn(sharedAxes_[0], first_)));
        }
        if (!borders_.empty()) {
            return text("only the border differs, {} deep", counted(borders_[0].depth, "element"));
        }
        const std::int64_t size = elementCount(shape_);
        return count_ * 10 < size ? text("only {} of {} elements differ", groupedDigits(count_), groupedDigits(size))
                                  : "";
    }

private:
    /// The two axes of a picture come last, or just before its channels.
    struct Border {
        std::size_t row = 0;
        std::int64_t depth = 0;
    };

    [[nodiscard]] std::int64_t indexOn(std::size_t axis, std::int64_t flat) const {
        return flat / strides_[axis] % shape_[axis];
    }

    Shape shape_;
    Shape strides_;
    std::int64_t count_ = 0;
    std::int64_t first_ = 0;
    std::vector<std::size_t> sharedAxes_;
    std::vector<Border> borders_;
};

/// Under rounding every element differs, so one slice stands out only by its share of the error.
std::string slicePattern(const Tensor& first, const Tensor& second, const Sides& sides) {
    const Shape& shape = first.shape();
    const Reading reading = Reader(first, false).read(second);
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

template <typename Real>
Tensor sorted(const Tensor& tensor) {
    Tensor copy = Tensor::uninitialized(dtypeOf<Real>(), {tensor.size()});
    const std::span<Real> values = copy.mutableData<Real>();
    readInto(values, tensor, 0);
    std::ranges::replace_if(values, [](Real x) { return !std::isfinite(x); }, Real(0));
    std::uint16_t comparisons = 0;
    std::ranges::sort(values, [&](Real x, Real y) {
        if (++comparisons == 0) {
            throwIfCancelled();
        }
        return x < y;
    });
    return copy;
}

bool isReordered(const Numbers& numbers, double tolerance) {
    // No order brings two tensors nearer than their norms are, and sorting is dear.
    const double norm = std::sqrt(numbers.a.squares);
    if (std::abs(std::sqrt(numbers.b.squares) - norm) > 2 * tolerance * norm) {
        return false;
    }
    const auto inOrder = [](const Tensor& tensor) {
        return computeType(tensor.dtype()) == DType::F32 ? sorted<float>(tensor) : sorted<double>(tensor);
    };
    return measure(inOrder(numbers.first), inOrder(numbers.second)).relative <= tolerance;
}

}  // namespace

std::string errorPattern(const Tensor& first, const Tensor& second, double tolerance, const Sides& sides) {
    const auto isReal = [](const Tensor& tensor) {
        return tensor.dtype() != DType::String && !isComplex(tensor.dtype());
    };
    if (!isReal(first) || !isReal(second) || first.size() < 2 || measure(first, second).nonFinite > 0) {
        return {};
    }
    const Numbers numbers(first, second);
    std::string pattern = affinePattern(numbers, tolerance, sides);
    if (!pattern.empty()) {
        return pattern;
    }
    const double limit = tolerance * std::max(std::abs(numbers.a.lowest), std::abs(numbers.a.highest));
    Places wrong(first.shape());
    numbers.forEach([&](std::int64_t i, double x, double y) {
        if (std::abs(x - y) > limit) {
            wrong.add(i);
        }
    });
    if (wrong.count() > 1) {
        pattern = clippingPattern(numbers, tolerance, sides);
    }
    if (pattern.empty() && wrong.count() > 0) {
        pattern = wrong.pattern();
    }
    if (pattern.empty()) {
        pattern = slicePattern(first, second, sides);
    }
    if (pattern.empty() && tolerance < 0.01 && isReordered(numbers, tolerance)) {
        pattern = text("{} has the same values in another order", sides.other);
    }
    return pattern;
}

}  // namespace graphstep::diff
