#pragma once

#include <string>

#include "core/report/difference.h"
#include "executors/diff/pass.h"

namespace graphstep::compare {

/// The coarsest types that feed a region, and the errors that they explain. docs/diff.md has the table.
struct Precision {
    DType activations = DType::F32;  ///< I8 where they are quantised.
    DType weights = DType::F32;
    bool bothQuantized = false;  ///< Then only a tie that rounds the other way explains a difference.

    [[nodiscard]] bool isQuantized() const;
    /// The relative error that a region always may have.
    [[nodiscard]] double tolerance() const;
    /// Whether a difference is within `limit`, a relative error.
    [[nodiscard]] bool explains(const Difference& difference, double limit) const;
    /// The relative error that may build up over a whole model.
    [[nodiscard]] double driftTolerance() const;
    [[nodiscard]] std::string label() const;
    void absorb(const Precision& other);
};

[[nodiscard]] Precision precisionOf(const Pass& pass, const Region& region);
[[nodiscard]] Precision precisionOf(const Pass& a, const Region& regionA, const Pass& b, const Region& regionB,
                                    ValueId resultB);

}  // namespace graphstep::compare
