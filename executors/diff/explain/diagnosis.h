#pragma once

#include <optional>
#include <vector>

#include "core/graph/traits.h"
#include "executors/diff/evidence/weights.h"
#include "executors/diff/explain/reason.h"

namespace graphstep::diff {

/// Says why a link's region goes wrong, and narrows the blame to the fewest of its nodes. A reason is given only if it
/// is read off the nodes or proved: A's region is changed in that way, and then gives B's result.
class Diagnosis {
public:
    Diagnosis(const Alignment& alignment, const Link& link, double tolerance, const Sides& sides);

    [[nodiscard]] Culprit conclude() const;
    [[nodiscard]] Culprit blameUnreached(const WeightPair& weight) const;

private:
    struct Finding {
        std::vector<Reason> reasons;
        Nodes a;  ///< Empty to blame the region's working nodes.
        Nodes b;
        Cause cause = Cause::Fault;
    };
    using Result = std::optional<Finding>;

    // diagnosis.cpp
    [[nodiscard]] Culprit culpritOf(const Finding& finding, const std::string& symptom) const;
    [[nodiscard]] bool reproduces(const Experiment& changed, const Experiment::Hook& hook = {}) const;
    [[nodiscard]] bool isActual(const Value& result) const;
    [[nodiscard]] bool isSmall() const;
    void addPassedOver(Nodes& blamed) const;
    [[nodiscard]] Nodes counterpart(const Node* node) const;
    [[nodiscard]] Finding blaming(const Node* node, Reason reason) const;
    [[nodiscard]] std::string symptom(bool isAllThereIs) const;
    [[nodiscard]] Nodes readersInB(ValueId weight) const;
    /// The node of the experiment that is a copy of this one of A.
    [[nodiscard]] std::optional<std::size_t> positionOf(const Node* node) const;

    // read_reasons.cpp: what the nodes and their recorded values show.
    [[nodiscard]] Result overflow() const;
    [[nodiscard]] Result narrowing() const;
    [[nodiscard]] Result settings() const;
    [[nodiscard]] bool areSettingsHarmless(const Node& own, const Node& other) const;
    [[nodiscard]] Result scalesDisagree() const;
    [[nodiscard]] Result narrowRange() const;
    [[nodiscard]] Result gateOrder() const;
    [[nodiscard]] Result preprocessing() const;

    // node_reasons.cpp: experiments on the nodes.
    [[nodiscard]] Result wiring() const;
    [[nodiscard]] Result swappedOperands() const;
    [[nodiscard]] Result reversedChannels() const;
    [[nodiscard]] bool servesAnotherPair(ValueId made) const;
    [[nodiscard]] Result addedBefore() const;
    [[nodiscard]] Result addedAfter() const;
    [[nodiscard]] Result droppedSetting() const;
    [[nodiscard]] Result missingNode() const;
    [[nodiscard]] Result otherOperator() const;

    // layout_reasons.cpp. The first two correct what settings() has read off two nodes.
    void restateAxes(const Node& own, const Node& other, std::vector<Reason>& reasons) const;
    void restatePadding(const Node& own, const Node& other, std::vector<Reason>& reasons) const;
    [[nodiscard]] Result wrongOrder() const;

    // operand_reasons.cpp: experiments on the weights and sizes.
    [[nodiscard]] Result otherSize() const;
    [[nodiscard]] Finding originOfSize(ValueId own, ValueId other) const;
    [[nodiscard]] Result transposedWeight() const;
    [[nodiscard]] Result otherWeight() const;
    [[nodiscard]] Result finiteMask() const;

    const Alignment& alignment_;
    const Pass& a_;
    const Pass& b_;
    const Link& link_;
    double tolerance_;
    Sides sides_;
    RegionTest test_;
    Nodes nodesA_;
    Nodes nodesB_;
    Difference difference_;  ///< Between the test's two results.
};

[[nodiscard]] std::vector<std::string> namesOf(const Nodes& nodes);
[[nodiscard]] Nodes ofFamily(Nodes nodes, Family family);
[[nodiscard]] Nodes readersOf(Nodes nodes, ValueId value);
/// Without the plumbing, unless that is all or there are few.
[[nodiscard]] Nodes working(Nodes nodes);
/// "3" or "{1, 2, 3}", cut short if it is long.
[[nodiscard]] std::string valuesText(const Tensor& tensor);

/// That a node which sets a shape has it as a constant. None for any other node.
[[nodiscard]] std::optional<Reason> constantShapeOf(const Pass& pass, const Node& node);

}  // namespace graphstep::diff
