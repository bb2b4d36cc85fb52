#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/graph/model.h"
#include "core/report/difference.h"
#include "core/report/search.h"
#include "core/trace/step_record.h"

namespace graphstep {

enum class Verdict : std::uint8_t { Match, Diverge, Inconclusive };
/// Why B diverges.
enum class Cause : std::uint8_t {
    Fault,      ///< It computes another function.
    Precision,  ///< It computes the same one, in types that ruin the result.
    Interface,  ///< It lacks an output, or gives one in another shape or place.
    Engine,     ///< The file is sound, and the engine that runs it is not.
};
enum class PairStatus : std::uint8_t {
    Match,
    Culprit,    ///< The nodes that compute it go wrong on their own.
    Inherited,  ///< It differs because something before it does.
};

enum class MatchedBy : std::uint8_t { Map, Input, Output, Name, Structure, Values };

[[nodiscard]] std::string_view name(Verdict verdict);
[[nodiscard]] std::string_view name(Cause cause);
[[nodiscard]] std::string_view name(PairStatus status);
[[nodiscard]] std::string_view name(MatchedBy how);

/// One side of a pair. For a dump or a trace, `graph` is A's and there are no nodes.
struct PairSide {
    const Graph* graph = nullptr;
    ValueId value = noValue;
    std::string tensor;
    std::string type;  ///< "f32[1,8]".
    std::vector<FrameRecord> frames;
    std::int64_t step = 0;  ///< The cursor, in that side's session, just after the tensor gets this value.
    /// Its region: the nodes that compute it from the pairs before it, in order.
    std::vector<const Node*> nodes;
};

struct TensorPair {
    PairSide a;
    PairSide b;
    MatchedBy matchedBy = MatchedBy::Name;
    PairStatus status = PairStatus::Match;
    Difference total;  ///< B's value against A's.
    /// B's value against what A's region makes of B's inputs. None if A's region cannot run on them.
    std::optional<Difference> local;
    double tolerance = 0;   ///< The local error that rounding explains.
    std::string precision;  ///< The coarsest type in the region: "f32", "f16", "f16 weights", "int8"...
    bool isOutput = false;
    std::string note;              ///< How B's tensor was lined up with A's, if it had to be.
    std::optional<double> effect;  ///< The damage that this region's rounding alone does to the outputs, from 0 to 1.
};

/// An output as a user of the model would judge it.
struct OutputComparison {
    std::string a;
    std::string b;
    double relativeError = 0;
    double maxAbsError = 0;
    double cosine = 1;
    std::optional<double> top1Agreement;  ///< Over the rows of scores, if it has such.
};

struct Culprit {
    std::optional<std::size_t> pair;  ///< None when a node of B fails to run.
    std::vector<std::string> a;       ///< The fewest nodes that can be blamed.
    std::vector<std::string> b;  ///< For a dump, the tensor. Empty if the fault is that of A's engine, or has no place.
    std::string reason;
    Cause cause = Cause::Fault;
};

struct NodeChange {
    enum class Kind : std::uint8_t { Removed, Added, Changed };

    Kind kind = Kind::Changed;
    std::string a;  ///< Node names; empty on the side that lacks it.
    std::string b;
    std::string op;
    std::vector<std::string> details;  ///< "axis is 3 in A and 2 in B".
    bool altersCurve = false;          ///< The first detail makes it another function of each element.
};

[[nodiscard]] std::string_view name(NodeChange::Kind kind);

/// How much of one side was checked. Weights, and what is computed from them alone, do not count.
struct Coverage {
    std::int64_t tensors = 0;
    std::int64_t pairedTensors = 0;
    std::int64_t nodes = 0;
    std::int64_t checkedNodes = 0;       ///< Those inside the region of a pair.
    std::vector<std::string> unchecked;  ///< Tensors with no pair.
};

struct ComparedSide {
    std::string path;
    std::string format;  ///< A model's, or "dump" or "trace".
    ModelPointer model;  ///< Null for a dump or a trace.
    Coverage coverage;
    std::vector<std::string> synthetic;
    std::string engine;  ///< "ONNX Runtime 1.24.2". Empty for the reference executor.
};

struct DiffReport {
    ComparedSide a;
    ComparedSide b;
    Verdict verdict = Verdict::Inconclusive;
    std::optional<Cause> cause;     ///< None unless it diverges.
    std::string summary;            ///< One sentence that gives the verdict and its ground.
    std::string scope;              ///< The part of it that says on which inputs the verdict holds. May be empty.
    std::vector<Culprit> culprits;  ///< In order of execution.
    std::vector<TensorPair> pairs;  ///< In A's order of execution.
    std::vector<OutputComparison> outputs;
    std::vector<std::size_t> precisionRanking;  ///< The pairs that have an effect, the largest first.
    std::vector<NodeChange> changes;
    std::vector<std::string> notes;
    Probing probing;
    std::optional<Sampling> sampling;  ///< With a set of samples, `outputs` are pooled over it.
    bool isInterrupted = false;        ///< The user stopped the search, and this is what it had found.
    bool isLossy = false;              ///< It matches, at a cost to the outputs that the summary gives.

    /// "Compared 31 pairs of tensors, which cover ...; 5 tensors are unchecked".
    [[nodiscard]] std::string coverageText() const;
};

/// The name by which a pair's region is known: its node with the largest weight, or else its tensor.
[[nodiscard]] std::string regionName(const PairSide& side);
/// The end of a lossy match's summary: "; most is lost at a, b, c". Empty if no layer has an effect.
[[nodiscard]] std::string costliestLayersText(const DiffReport& report);
/// "0", "3.1e-04" or "inf".
[[nodiscard]] std::string errorText(double relativeError);

/// "a, b and 3 more".
[[nodiscard]] std::string firstFew(const std::vector<std::string>& names, std::size_t most);

/// "12%", "0.34%".
[[nodiscard]] std::string percentText(double share);

[[nodiscard]] std::string toJsonText(const DiffReport& report);
/// One page with no script and no link.
[[nodiscard]] std::string toHtml(const DiffReport& report);

}  // namespace graphstep
