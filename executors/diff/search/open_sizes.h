#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "executors/diff/sides/shared_inputs.h"
#include "executors/inputs/input_kinds.h"

namespace graphstep::diff {

/// The extents of A's inputs that may be varied. Axes that must agree are one size, and a mask is as long as the past
/// and the new together.
class OpenSizes {
public:
    struct Size {
        std::string label;  ///< "batch", "length", or the model's own symbol.
        AxisKind kind = AxisKind::Length;
        std::int64_t first = 0;  ///< Its extent in the first inputs.
        bool isFixed = false;    ///< By the user, or by an input that is not free.
        std::vector<std::pair<ValueId, std::size_t>> axes;
    };
    /// One for each size.
    using Extents = std::vector<std::int64_t>;

    /// `first` holds every input of A. `hasCache`: a call sees the tokens of the calls before it.
    OpenSizes(const Model& a, const Model& b, const Wiring& wiring, const Feeds& first, const std::set<ValueId>& free,
              bool hasCache);

    [[nodiscard]] const std::vector<Size>& all() const { return sizes_; }
    [[nodiscard]] Extents firstExtents() const;
    /// Whether the user and both sides allow that extent.
    [[nodiscard]] bool allows(std::size_t size, std::int64_t extent) const;

    /// `earlier`: the tokens of earlier calls.
    [[nodiscard]] Shape shapeOf(ValueId input, const Extents& extents, std::int64_t earlier = 0) const;
    /// By how much the cache is longer than in the first inputs.
    [[nodiscard]] std::int64_t addedPast(const Extents& extents) const;

private:
    void add(ValueId input, std::size_t axis, bool isFixed, const Feeds& first);
    void keepDerived();
    [[nodiscard]] std::int64_t growthOf(AxisKind kind, const Extents& extents) const;

    const Graph& a_;
    std::map<ValueId, const TypeInfo*> typesInB_;
    std::map<ValueId, Shape> shapes_;
    std::set<ValueId> masks_;  ///< Those whose last axis covers the cache too.
    std::vector<Size> sizes_;
    std::map<std::string, std::size_t> positions_;
    std::multimap<ValueId, std::pair<std::size_t, std::size_t>> sizeOfAxis_;
};

}  // namespace graphstep::diff
