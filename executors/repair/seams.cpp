#include "executors/repair/seams.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/diff/evidence/rounding_sites.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/quantize.h"

namespace graphstep::repair {
namespace {

using diff::LineUp;
using diff::Pass;

/// A line-up moves only the axes longer than 1. The others keep their order, so that a batch stays one.
std::optional<Shape> permutationOf(const LineUp& lineUp, const Shape& a, const Shape& b) {
    if (a == b && lineUp.permutation.empty()) {
        return Shape();
    }
    Shape longAxes;
    Shape unitAxes;
    for (std::int64_t axis = 0; axis < std::ssize(b); ++axis) {
        (b[axis] == 1 ? unitAxes : longAxes).push_back(axis);
    }
    if (a.size() != b.size() || std::ranges::count(a, 1) != std::ssize(unitAxes)) {
        return std::nullopt;
    }
    Shape permutation;
    std::size_t units = 0;
    for (const std::int64_t extent : a) {
        const std::size_t nth = permutation.size() - units;
        permutation.push_back(extent == 1 ? unitAxes[units++]
                                          : longAxes[lineUp.permutation.empty() ? nth : lineUp.permutation.at(nth)]);
        if (b[permutation.back()] != extent) {
            return std::nullopt;
        }
    }
    return permutation;
}

/// A scale that is computed from the data belongs to the nodes that compute it.
bool hasFixedScale(const Pass& pass, ValueId id) {
    const std::optional<ValueQuantization>& meaning = pass.graph->value(id).quantization;
    return !meaning || meaning->scale.value == noValue || pass.roles[meaning->scale.value] == Role::Stored;
}

class SeamFinder {
public:
    explicit SeamFinder(const diff::Examination& examination)
        : examination_(examination), a_(examination.a.pass()), b_(examination.b.pass()) {}

    std::vector<Seam> find() {
        const diff::Findings& findings = examination_.findings;
        // Outputs come first, so that no other pair takes their tensors.
        for (const bool isOutput : {true, false}) {
            for (std::size_t i = 0; i < findings.report.pairs.size(); ++i) {
                const TensorPair& pair = findings.report.pairs[i];
                if (pair.a.graph == a_.graph && pair.b.graph == b_.graph && pair.isOutput == isOutput) {
                    addPair(pair, findings.lineUps[i]);
                }
            }
        }
        if (!examination_.b.isFinished()) {
            addUnreached();
        }
        std::ranges::stable_sort(seams_, {}, [&](const Seam& seam) { return a_.graph->value(seam.a).producer; });
        dropCrossed();
        describeRegions();
        return std::move(seams_);
    }

private:
    void add(Seam seam) {
        if (!ofA_.contains(seam.a) && !ofB_.contains(seam.b)) {
            ofA_.insert(seam.a);
            ofB_.insert(seam.b);
            seams_.push_back(std::move(seam));
        }
    }

    void addPair(const TensorPair& pair, const LineUp& lineUp) {
        const std::shared_ptr<const ValueSummary> own = a_.summary(pair.a.value);
        const std::shared_ptr<const ValueSummary> other = b_.summary(pair.b.value);
        if (!own || !other || own->kind != other->kind) {
            return;
        }
        Seam seam{.a = pair.a.value,
                  .b = pair.b.value,
                  .encodingA = {own->dtype, lineUp.quantize},
                  .encodingB = {other->dtype, lineUp.dequantize},
                  .localError = pair.local ? pair.local->relative : 0,
                  .isMask = a_.masks[pair.a.value]};
        const std::optional<Shape> permutation =
            own->kind == ValueKind::Tensor ? permutationOf(lineUp, own->shape, other->shape) : Shape();
        seam.permutation = permutation.value_or(Shape());
        const bool isAlike = own->dtype == other->dtype && !lineUp.quantize && !lineUp.dequantize;
        const bool isConvertible = own->kind == ValueKind::Tensor && onnxformat::isConvertible(seam.encodingA) &&
                                   onnxformat::isConvertible(seam.encodingB) && hasFixedScale(a_, seam.a) &&
                                   hasFixedScale(b_, seam.b);
        if ((isAlike || isConvertible) && (pair.isOutput || (permutation && isWorthCutting(seam, *own)))) {
            add(std::move(seam));
        }
    }

    [[nodiscard]] bool isWorthCutting(const Seam& seam, const ValueSummary& own) const {
        const DType type = seam.encodingB.type;
        if (a_.producer(seam.a) == nullptr) {
            return !a_.graph->value(seam.a).weight;
        }
        // B's sizes may be baked in, and be right on these inputs alone.
        const bool isListOfSizes = a_.roles[seam.a] == Role::Sizes && !isFloat(own.dtype) && own.shape.size() < 2;
        // A cast would turn a finite "minus infinity" into the real one, and a row that is all masked into NaN.
        const bool isWideMask = seam.isMask && isFloat(type) && own.stats && own.stats->min < -largestFloat(type);
        const bool isUnscaled = isFloat(own.dtype) && isInteger(type) && !seam.encodingB.meaning;
        return a_.roles[seam.a] != Role::Stored && b_.roles[seam.b] != Role::Stored && !isListOfSizes && !isWideMask &&
               !isUnscaled;
    }

    /// Past the node at which B fails there are no values to pair by. The experiments then test what the names say.
    void addUnreached() {
        const std::vector<ValueId>& outputsA = a_.graph->outputs;
        const std::vector<ValueId>& outputsB = b_.graph->outputs;
        std::map<std::string_view, ValueId> named;
        for (ValueId id = 0; id < std::ssize(b_.graph->values); ++id) {
            if (b_.roles[id] == Role::Data && b_.producer(id) != nullptr && !b_.summary(id)) {
                named.emplace(b_.graph->value(id).name(), id);
            }
        }
        const auto addIfTyped = [&](ValueId a, ValueId b) {
            Seam seam{a, b, {a_.dtype(a)}, {b_.graph->value(b).type().dtype}};
            if (seam.encodingA.type == seam.encodingB.type ||
                (isFloat(seam.encodingA.type) && isFloat(seam.encodingB.type))) {
                add(std::move(seam));
            }
        };
        for (ValueId id = 0; id < std::ssize(a_.graph->values); ++id) {
            const auto namesake = named.find(a_.graph->value(id).name());
            if (namesake != named.end() && a_.roles[id] == Role::Data && a_.producer(id) != nullptr &&
                (familyOf(*a_.producer(id)) == familyOf(*b_.producer(namesake->second)) ||
                 std::ranges::count(outputsA, id) > 0)) {
                addIfTyped(id, namesake->second);
            }
        }
        for (std::size_t i = 0; outputsA.size() == outputsB.size() && i < outputsA.size(); ++i) {
            addIfTyped(outputsA[i], outputsB[i]);
        }
    }

    /// Two seams that the sides reach in opposite orders would make a cycle. Both graphs are walked together, a seam
    /// being passed when both have reached it, and one that holds the walk up for good is dropped.
    void dropCrossed() {
        struct Walk {
            const Graph& graph;
            std::vector<std::size_t> waiting;  ///< By node, for so many values.
            std::map<ValueId, std::size_t> seamAt;
        };
        std::array walks{Walk{*a_.graph}, Walk{*b_.graph}};
        std::map<std::size_t, int> halfReached;  // With the side that has reached it.
        std::set<std::size_t> dropped;
        std::vector<std::pair<int, ValueId>> ready;
        const auto valueAt = [&](std::size_t seam, int side) { return side == 0 ? seams_[seam].a : seams_[seam].b; };
        const auto reach = [&](int side, ValueId id) {
            const auto seam = walks[side].seamAt.find(id);
            if (seam == walks[side].seamAt.end() || dropped.contains(seam->second)) {
                ready.emplace_back(side, id);
            } else if (halfReached.erase(seam->second) > 0) {
                ready.insert(ready.end(), {{side, id}, {1 - side, valueAt(seam->second, 1 - side)}});
            } else {
                halfReached[seam->second] = side;
            }
        };
        const auto finish = [&](int side, const Node& node) {
            std::ranges::for_each(node.outputs, [&](ValueId id) { id != noValue ? reach(side, id) : void(); });
        };
        for (const int side : {0, 1}) {
            for (std::size_t i = 0; i < seams_.size(); ++i) {
                walks[side].seamAt[valueAt(i, side)] = i;
            }
        }
        for (const int side : {0, 1}) {
            Walk& walk = walks[side];
            walk.waiting.resize(walk.graph.nodes.size());
            for (ValueId id = 0; id < std::ssize(walk.graph.values); ++id) {
                std::ranges::for_each(walk.graph.value(id).consumers, [&](NodeId reader) { ++walk.waiting[reader]; });
                if (walk.graph.value(id).producer == noNode) {
                    reach(side, id);
                }
            }
            for (std::size_t node = 0; node < walk.waiting.size(); ++node) {
                if (walk.waiting[node] == 0) {
                    finish(side, walk.graph.nodes[node]);
                }
            }
        }
        while (!ready.empty() || !halfReached.empty()) {
            if (ready.empty()) {
                const auto [seam, side] = *halfReached.begin();
                halfReached.erase(seam);
                dropped.insert(seam);
                ready.emplace_back(side, valueAt(seam, side));
            }
            const auto [side, id] = ready.back();
            ready.pop_back();
            for (const NodeId reader : walks[side].graph.value(id).consumers) {
                if (--walks[side].waiting[reader] == 0) {
                    finish(side, walks[side].graph.nodes[reader]);
                }
            }
        }
        std::for_each(dropped.rbegin(), dropped.rend(),
                      [&](std::size_t seam) { seams_.erase(seams_.begin() + std::ptrdiff_t(seam)); });
    }

    void describeRegions() {
        std::map<ValueId, std::size_t> atA;
        std::map<ValueId, std::size_t> atB;
        for (std::size_t i = 0; i < seams_.size(); ++i) {
            atA[seams_[i].a] = atB[seams_[i].b] = i;
        }
        for (Seam& seam : seams_) {
            if (a_.producer(seam.a) == nullptr && b_.producer(seam.b) == nullptr) {
                continue;
            }
            seam.regionA = a_.region(seam.a, [&](ValueId id) { return atA.contains(id); });
            seam.regionB = b_.region(seam.b, [&](ValueId id) { return atB.contains(id); });
            std::set<std::size_t> sources;
            std::ranges::for_each(seam.regionA.frontier, [&](ValueId id) { sources.insert(atA[id]); });
            std::ranges::for_each(seam.regionB.frontier, [&](ValueId id) { sources.insert(atB[id]); });
            seam.sources.assign(sources.begin(), sources.end());

            diff::Precision precision = diff::precisionOf(b_, diff::withMakers(b_, seam.regionB));
            // A node that only moves narrow values rounds nothing in B, and does between two wide neighbours.
            const auto absorb = [&](const Seam& end) {
                if (const DType type = end.encodingB.type;
                    end.encodingB.meaning || (isFloat(type) && bitWidth(type) < bitWidth(end.encodingA.type))) {
                    precision.absorb({.activations = type});
                }
            };
            absorb(seam);
            std::ranges::for_each(sources, [&](std::size_t source) { absorb(seams_[source]); });
            seam.precision = precision.label();
            seam.isNarrow = !precision.isWide();
            const diff::Nodes nodes = b_.nodesOf(seam.regionB);
            seam.onlyRounds = !nodes.empty() && !seam.encodingB.meaning &&
                              std::ranges::all_of(nodes, [](const Node* node) { return diff::onlyRounds(*node); });
        }
    }

    const diff::Examination& examination_;
    Pass a_;
    Pass b_;
    std::vector<Seam> seams_;
    std::set<ValueId> ofA_;
    std::set<ValueId> ofB_;
};

}  // namespace

Value Seam::inFormOfA(const Value& value) const {
    if (!value.isTensor()) {
        return value;
    }
    Tensor real = encodingB.meaning ? kernels::dequantize(value.tensor(), *encodingB.meaning) : value.tensor();
    if (!permutation.empty() && real.rank() == std::ssize(permutation)) {
        real = kernels::transpose(real, permutation);
    }
    return encodingA.meaning
               ? kernels::quantize(convert(real, DType::F32), *encodingA.meaning, {.target = encodingA.type})
               : real;
}

std::vector<std::size_t> Seams::holding(const Graph& graph, const std::string& node) const {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < all.size(); ++i) {
        const diff::Region& region = &graph == &a.graph ? all[i].regionA : all[i].regionB;
        if (std::ranges::any_of(region.nodes, [&](NodeId id) { return graph.nodes[id].name == node; })) {
            found.push_back(i);
        }
    }
    return found;
}

Seams seamsOf(const diff::Job& job, const diff::Examination& examination) {
    Seams seams{*job.a, *job.b.model, SeamFinder(examination).find()};
    const diff::Findings& findings = examination.findings;
    const Pass a = examination.a.pass();
    const bool isQuantized =
        std::ranges::any_of(seams.all, [](const Seam& seam) { return seam.precision.starts_with("int"); });
    for (std::size_t i = 0; i < seams.all.size(); ++i) {
        const ValueId id = seams.all[i].a;
        const bool isOutput = std::ranges::count(a.graph->outputs, id) > 0;
        const auto known = std::ranges::find(findings.outputPairs, id,
                                             [&](std::size_t pair) { return findings.report.pairs[pair].a.value; });
        if (known != findings.outputPairs.end()) {
            const auto nth = known - findings.outputPairs.begin();
            seams.gauged.push_back({i, findings.gauges[nth], findings.evidence.outputs[nth], isOutput});
        } else if (isOutput) {
            const diff::Coarseness coarseness = isQuantized ? diff::Coarseness::Quantized
                                                : std::ranges::any_of(seams.all, &Seam::isNarrow)
                                                    ? diff::Coarseness::Half
                                                    : diff::Coarseness::Wide;
            seams.gauged.push_back({i, diff::OutputGauge::of(a, id), {.name = a.label(id), .coarseness = coarseness}});
        }
    }
    // Picks are excused only while their scores are judged in their place.
    if (seams.gauged.size() < findings.outputPairs.size()) {
        std::ranges::for_each(seams.gauged, [](Gauged& gauged) { gauged.first.picksScores = false; });
    }
    std::ranges::stable_sort(seams.gauged, {}, [&](const Gauged& gauged) {
        return std::ranges::find(a.graph->outputs, seams.all[gauged.seam].a) - a.graph->outputs.begin();
    });
    return seams;
}

}  // namespace graphstep::repair
