#include "viewers/diff/slice_errors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "viewers/tensor/tensor_analysis.h"

namespace graphstep {
namespace {

std::vector<SliceError> errorsAlong(const Tensor& a, const Tensor& b, int axis) {
    const std::int64_t extent = a.dim(axis);
    const std::int64_t stride = stridesOf(a.shape())[axis];
    std::vector<double> energies(extent);
    std::vector<double> errors(extent);
    std::vector<double> others;
    scanReals(a, 0, a.size(), [&](std::int64_t first, std::span<const double> reals) {
        others.resize(reals.size());
        readReals(b, first, std::ssize(reals), others.data());
        for (std::int64_t i = 0; i < std::ssize(reals); ++i) {
            const std::int64_t index = (first + i) / stride % extent;
            const double gap = reals[i] - others[i];
            const bool areEqual = reals[i] == others[i] || (std::isnan(reals[i]) && std::isnan(others[i]));
            energies[index] += std::isfinite(reals[i]) ? reals[i] * reals[i] : 0;
            errors[index] += areEqual ? 0 : std::isfinite(gap) ? gap * gap : HUGE_VAL;
        }
        return true;
    });
    constexpr double largeError = 0.25;
    const double whole =
        std::sqrt(std::reduce(errors.begin(), errors.end()) / std::reduce(energies.begin(), energies.end()));
    std::vector<SliceError> slices;
    for (std::int64_t index = 0; index < extent; ++index) {
        const double relative = errors[index] == 0 ? 0 : std::sqrt(errors[index] / energies[index]);
        slices.push_back({axis, index, std::isnan(relative) ? HUGE_VAL : relative,
                          std::isfinite(relative) && relative >= std::max(largeError, 10 * whole)});
    }
    return slices;
}

}  // namespace

std::vector<SliceError> sliceErrors(const Tensor& a, const Tensor& b) {
    constexpr std::int64_t fewestElements = 16;
    constexpr std::size_t longestListed = 12;
    constexpr std::size_t worstFew = 3;
    std::vector<SliceError> all;
    for (int axis = 0; axis < a.rank(); ++axis) {
        if (a.dim(axis) > 1 && a.size() / a.dim(axis) >= fewestElements) {
            std::vector<SliceError> slices = errorsAlong(a, b, axis);
            std::ranges::stable_sort(slices, std::greater(), &SliceError::relative);
            slices.resize(slices.size() > longestListed ? worstFew : slices.size());
            all.insert(all.end(), slices.begin(), slices.end());
        }
    }
    std::ranges::stable_sort(all, std::greater(), &SliceError::relative);
    return all;
}

}  // namespace graphstep
