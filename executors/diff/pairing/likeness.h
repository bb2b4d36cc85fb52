#pragma once

#include <vector>

#include "core/tensor/summary.h"
#include "executors/diff/pairing/line_up.h"

namespace graphstep::diff {

/// A sample of a tensor, to tell quickly which others look like it. Each element counts for at most 1, on the scale of
/// the usual element, so that neither an outlier nor a common offset makes different tensors alike.
class Likeness {
public:
    /// `tensor` is numeric.
    Likeness(const Tensor& tensor, bool isMask);

    /// Tiny and uniform tensors equal each other by chance.
    [[nodiscard]] bool isTelling() const { return isTelling_; }
    /// From 0 for the same values to 1. `other` is of the same size, or the result is 1.
    [[nodiscard]] double unlikeness(const Value& other, const LineUp& lineUp = {}) const;

private:
    std::int64_t size_;
    bool isMask_;
    std::vector<std::int64_t> positions_;
    std::vector<double> values_;
    double median_ = 0;
    double scale_ = 0;
    bool isTelling_ = false;
};

}  // namespace graphstep::diff
