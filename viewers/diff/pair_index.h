#pragma once

#include <array>
#include <memory>
#include <optional>
#include <unordered_map>

#include "core/report/report.h"
#include "viewers/graph/graph_selection.h"

namespace graphstep {

/// The first few pairs of the precision ranking, in the order of the effects that are shown with them.
[[nodiscard]] std::vector<std::size_t> costliestPairs(const DiffReport& report);

using ReportPointer = std::shared_ptr<const DiffReport>;

enum Side : std::uint8_t { SideA, SideB };
inline constexpr std::array bothSides{SideA, SideB};

[[nodiscard]] inline Side opposite(Side side) {
    return side == SideA ? SideB : SideA;
}
[[nodiscard]] inline const PairSide& sideOf(const TensorPair& pair, Side side) {
    return side == SideA ? pair.a : pair.b;
}
[[nodiscard]] DiffStatus diffStatus(PairStatus status);

/// Finds the way between a report's pairs and the nodes of its two graphs.
class PairIndex {
public:
    explicit PairIndex(ReportPointer report);

    /// The pair that checks a node or a tensor. Of a loop's many, the first of the worst status.
    [[nodiscard]] std::optional<std::size_t> pairOf(Side side, const GraphSelection& target) const;
    /// The node that stands for a pair: the one that is blamed, or else the last of its region. For an input, the
    /// tensor.
    [[nodiscard]] GraphSelection subjectOf(Side side, std::size_t pair) const;
    /// The node of the other side that plays this one's part; empty if there is none.
    [[nodiscard]] std::string partnerOf(Side side, const std::string& node) const;
    [[nodiscard]] const NodeComparisons& colours(Side side) const { return colours_[side]; }

private:
    void add(Side side, std::size_t index);
    [[nodiscard]] const std::vector<std::string>& blamed(Side side, std::size_t pair) const;

    ReportPointer report_;
    std::unordered_map<std::size_t, const Culprit*> culprits_;
    std::array<std::unordered_map<std::string, std::size_t>, 2> byNode_;
    std::array<std::unordered_map<const ValueInfo*, std::size_t>, 2> byValue_;
    std::array<std::unordered_map<std::string, std::string>, 2> changedInto_;
    std::array<NodeComparisons, 2> colours_;
};

}  // namespace graphstep
