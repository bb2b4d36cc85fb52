#pragma once

#include <cstdint>
#include <vector>

#include "executors/repair/splice.h"

namespace graphstep::repair {

/// What choices cost in B's narrow weights, counted in elements. If B has none, all its weights count.
class WeightShares {
public:
    /// The seams must outlive it.
    explicit WeightShares(const Seams& seams);

    /// That a region reads. A weight that two read counts for both.
    [[nodiscard]] double ofRegion(std::size_t seam) const { return regions_[seam]; }
    /// That are no longer in the splice.
    [[nodiscard]] double widenedIn(const Splice& splice) const;
    [[nodiscard]] bool areNarrow() const { return areNarrow_; }

private:
    [[nodiscard]] double counted(const ValueInfo& value) const;
    [[nodiscard]] double inBodiesOf(const Node& node) const;
    [[nodiscard]] double keptIn(const Splice& splice) const;

    bool areNarrow_ = true;
    double total_ = 0;
    std::vector<double> regions_;
};

/// As a file packs them, bodies included.
[[nodiscard]] std::int64_t weightBytesOf(const Graph& graph);

}  // namespace graphstep::repair
