#include "executors/diff/pairing/likeness.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "executors/diff/evidence/reading.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

constexpr std::int64_t sampleSize = 2048;

double quantile(std::vector<double> values, double share) {
    if (values.empty()) {
        return 0;
    }
    const auto nth = values.begin() + std::ptrdiff_t(share * double(values.size() - 1));
    auto first = values.begin();
    auto last = values.end();
    // The library's partition mispredicts every other branch, so the first rounds are done without one.
    constexpr int rounds = 8;
    for (int round = 0; round < rounds; ++round) {
        const double pivot = *nth;
        auto middle = first;
        for (auto next = first; next != last; ++next) {
            const bool isLess = *next < pivot;
            std::iter_swap(next, middle);
            middle += isLess ? 1 : 0;
        }
        (nth < middle ? last : first) = middle;
    }
    std::nth_element(first, nth, last);
    return *nth;
}

}  // namespace

Likeness::Likeness(const Tensor& tensor, bool isMask) : size_(tensor.size()), isMask_(isMask) {
    for (std::int64_t i = 0; i < std::min(size_, sampleSize); ++i) {
        // Multiples of the golden ratio fall in step with no axis.
        const double turns = double(i) * std::numbers::phi;
        const double spot = turns - double(std::int64_t(turns));
        positions_.push_back(size_ <= sampleSize ? i : std::int64_t(spot * double(size_)));
    }
    values_ = LineUp().at(tensor, positions_);
    std::vector<double> ordinary = values_;
    std::erase_if(ordinary, [&](double x) { return !std::isfinite(x) || (isMask && x <= policy::maskLevel); });
    median_ = quantile(ordinary, 0.5);
    const bool isPartlyMasked = !ordinary.empty() && ordinary.size() < values_.size();
    std::ranges::for_each(ordinary, [this](double& x) { x = std::abs(x - median_); });
    std::erase(ordinary, 0.0);
    scale_ = quantile(ordinary, 0.75);
    // A sparse tensor may show nothing in a sample, and is then compared as what it mostly is.
    isTelling_ = size_ >= 4 && (scale_ > 0 || isPartlyMasked);
}

double Likeness::unlikeness(const Value& other, const LineUp& lineUp) const {
    if (!isNumeric(other) || other.tensor().size() != size_) {
        return 1;
    }
    const std::vector<double> others = lineUp.at(other.tensor(), positions_);
    double sum = 0;
    double count = 0;
    for (std::size_t i = 0; i < values_.size(); ++i) {
        const double a = values_[i];
        const double b = others[i];
        if (a == b || (std::isnan(a) && std::isnan(b)) ||
            (isMask_ && a <= policy::maskLevel && b <= policy::maskLevel)) {
            count += a == median_ ? 0 : 1;  // The zeros that two sparse tensors share prove nothing.
        } else {
            const double gap = std::abs(a - b) / (scale_ + std::abs(a - median_) / 4 + 1e-3 * std::abs(median_));
            sum += gap < 1 ? gap * gap : 1;
            ++count;
        }
    }
    return count > 0 ? std::sqrt(sum / count) : 0;
}

}  // namespace graphstep::diff
