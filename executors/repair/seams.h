#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/onnx/conversion_nodes.h"
#include "executors/diff/examination.h"

namespace graphstep::repair {

/// A pair of tensors at which one side's nodes can feed the other's, for inputs of any size. With it goes the region
/// that computes it from the seams before.
struct Seam {
    ValueId a = noValue;
    ValueId b = noValue;
    onnxformat::Encoding encodingA;
    onnxformat::Encoding encodingB;
    Shape permutation;  ///< From B's axes to A's. Empty if they are the same.

    diff::Region regionA;
    diff::Region regionB;
    std::vector<std::size_t> sources;  ///< The seams that either region reads.
    std::string precision;             ///< The coarsest type of B's region.
    bool isNarrow = false;
    double localError = 0;
    /// B's region is a quantiser alone, which stands for an activation of A.
    bool onlyRounds = false;
    bool isMask = false;

    [[nodiscard]] bool hasRegion() const { return !regionA.nodes.empty() || !regionB.nodes.empty(); }
    /// B's value as A would hold it.
    [[nodiscard]] Value inFormOfA(const Value& value) const;
};

/// A value by which a choice is judged: an output, or the scores among which one picks.
struct Gauged {
    std::size_t seam = 0;
    diff::OutputGauge gauge;
    diff::OutputEvidence first;  ///< For its name and its kind.
    bool isOutput = true;
};

struct Seams {
    const Model& a;
    const Model& b;
    std::vector<Seam> all;  ///< In A's order of execution.
    std::vector<Gauged> gauged;

    /// Those whose regions hold a node of that name.
    [[nodiscard]] std::vector<std::size_t> holding(const Graph& graph, const std::string& node) const;
};

/// By seam, whether A's region stands in the place of B's.
using Choice = std::vector<bool>;

/// The pairs of an examination that can serve. A must have run to its end.
[[nodiscard]] Seams seamsOf(const diff::Job& job, const diff::Examination& examination);

}  // namespace graphstep::repair
