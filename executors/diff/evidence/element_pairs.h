#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/parallel.h"
#include "core/tensor/convert.h"

namespace graphstep::diff {

/// Tensors are read as doubles so many elements at a time, rather than copied whole.
constexpr std::int64_t chunkElements = 2048;

template <typename Real>
void readInto(std::span<Real> values, const Tensor& tensor, std::int64_t start) {
    convertElements(tensor.dtype(), tensor.bytes() + start * elementSize(tensor.dtype()), dtypeOf<Real>(),
                    values.data(), std::ssize(values));
}

/// Visits each position with the elements of both, which are of one size. Honours a CancellationScope.
template <typename Visit>
void forEachPair(const Tensor& a, const Tensor& b, const Visit& visit) {
    std::vector<double> xs(std::min(a.size(), chunkElements));
    std::vector<double> ys(xs.size());
    for (std::int64_t start = 0; start < a.size(); start += chunkElements) {
        throwIfCancelled();
        const std::int64_t count = std::min(chunkElements, a.size() - start);
        readInto(std::span(xs).first(count), a, start);
        readInto(std::span(ys).first(count), b, start);
        for (std::int64_t i = 0; i < count; ++i) {
            visit(start + i, xs[i], ys[i]);
        }
    }
}

}  // namespace graphstep::diff
