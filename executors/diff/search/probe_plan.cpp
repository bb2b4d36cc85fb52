#include "executors/diff/search/probe_plan.h"

#include <algorithm>
#include <cmath>

#include "core/tensor/convert.h"
#include "executors/diff/evidence/reading.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

using Kind = Change::Kind;
using Extents = std::vector<std::int64_t>;

/// So that a model of ten thousand inputs does not get as many probes.
constexpr std::size_t mostAlone = 16;

/// The preferred first. None is 1, and sides are multiples of 32, which networks that halve a picture need.
Extents usualExtents(AxisKind kind) {
    switch (kind) {
        case AxisKind::Batch:
            return {2, 3, 4};
        case AxisKind::Past:
            return {5, 7, 9, 4, 3, 2};
        case AxisKind::Side:
            return {160, 192, 128, 96, 64, 32, 256, 320, 13, 7, 5};
        case AxisKind::Samples:
            return {640, 768, 1024, 256, 13, 7, 5};
        default:
            return {13, 11, 17, 19, 23, 29, 7, 6, 5, 4, 3, 2};
    }
}

/// Gives each size the first extent that it allows of those for its kind, and if `areDistinct` one of its own.
Probe withSizes(const OpenSizes& sizes, const std::function<Extents(AxisKind)>& extentsOf, bool areDistinct) {
    Probe probe;
    for (std::size_t i = 0; i < sizes.all().size(); ++i) {
        Extents extents = extentsOf(sizes.all()[i].kind);
        std::erase_if(extents,
                      [&](std::int64_t extent) { return extent == sizes.all()[i].first || !sizes.allows(i, extent); });
        const auto unused = std::ranges::find_if(extents, [&](std::int64_t extent) {
            return std::ranges::count(probe, double(extent), &Change::value) == 0;
        });
        if (!extents.empty()) {
            probe.push_back(
                {.value = double(areDistinct && unused != extents.end() ? *unused : extents[0]), .size = i});
        }
    }
    return probe;
}

Probe onlySizes(const OpenSizes& sizes, AxisKind kind, const Extents& extents, bool areDistinct = false) {
    return withSizes(sizes, [&](AxisKind each) { return each == kind ? extents : Extents(); }, areDistinct);
}

std::vector<ValueId> freeFloats(const ProbeSpace& space) {
    std::vector<ValueId> ids;
    std::ranges::copy_if(space.free, std::back_inserter(ids), [&](ValueId id) {
        const Value& value = space.firstValue(id);
        const bool isOnlyUnread = space.unread.contains(id) && space.free.size() == space.unread.size();
        return isNumeric(value) && isFloat(value.tensor().dtype()) && value.tensor().size() > 1 && !isOnlyUnread &&
               kindOf(space.job.a->graph.value(id)) == InputKind::Other;
    });
    return ids;
}

/// A tolerance of the user's own is for inputs of their size, and so are the ranges of a calibration.
bool mayLeaveFirstRange(const ProbeSpace& space) {
    const Job& job = space.job;
    return !freeFloats(space).empty() && !job.brief.tolerance && !hasFixedRanges(*job.a) &&
           !hasFixedRanges(*job.b.model);
}

/// The other values that a single number is worth trying at.
std::vector<double> settingsOf(const ProbeSpace& space, ValueId id) {
    const Graph& graph = space.job.a->graph;
    const Tensor& tensor = space.firstValue(id).tensor();
    const auto first = toScalar<double>(tensor);
    if (tensor.dtype() == DType::Bool) {
        return {1 - first};
    }
    if (kindOf(graph.value(id)) == InputKind::SampleRate) {
        return {first == 8000 ? 16000.0 : 8000.0};
    }
    std::vector<double> thresholds = thresholdsOf(graph, id);
    for (auto [next, end] = space.inputsOfB.equal_range(id); next != end; ++next) {
        std::ranges::copy(thresholdsOf(space.job.b.model->graph, next->second), std::back_inserter(thresholds));
    }
    std::set<double> values;
    for (const double threshold : thresholds) {
        values.insert({threshold, threshold == 0 && first >= 0 && isInteger(tensor.dtype()) ? 1
                                  : first > threshold                                       ? threshold - 1
                                                                                            : threshold + 1});
    }
    values.insert(isFloat(tensor.dtype()) ? first / 2 + 0.25 : first + 2);
    values.erase(first);
    return {values.begin(), values.end()};
}

/// A mask under another name, as an example has it. Floats that are all zero are more often a state.
bool isBlankMask(const Tensor& tensor) {
    const Statistics stats = *statistics(tensor);
    return tensor.size() > 1 && stats.min == stats.max &&
           (stats.min == 1 || (stats.min == 0 && !isFloat(tensor.dtype())));
}

/// Whether two of the probe's sizes belong to one free input.
bool changesAnInputTwice(const Probe& probe, const ProbeSpace& space) {
    std::map<ValueId, std::size_t> sizeOf;
    return std::ranges::any_of(probe, [&](const Change& change) {
        return std::ranges::any_of(space.sizes.all()[change.size].axes, [&](const auto& place) {
            return space.free.contains(place.first) &&
                   sizeOf.emplace(place.first, change.size).first->second != change.size;
        });
    });
}

struct Plan {
    Probe together;  ///< What real inputs have.
    Probe negative;
    Probe extreme;
    std::vector<Probe> alone;

    void add(const ProbeSpace& space, ValueId id) {
        const Graph& graph = space.job.a->graph;
        const ValueInfo& input = graph.value(id);
        const Tensor& first = space.firstValue(id).tensor();
        const InputKind kind = kindOf(input);
        const bool isSingle = input.type().fixedShape() ? first.size() == 1 : first.size() == 1 && first.rank() < 2;
        if (kind == InputKind::Mask || kind == InputKind::Positions || kind == InputKind::Segments) {
            together.push_back({kind == InputKind::Mask        ? Kind::Padding
                                : kind == InputKind::Positions ? Kind::Positions
                                                               : Kind::Segments,
                                id});
        } else if (indexBound(graph, input) && kind != InputKind::Beams && isInteger(first.dtype())) {
            together.push_back({Kind::EdgeIds, id});
        } else if (kind != InputKind::Beams) {
            for (const double value :
                 isSingle&& alone.size() < mostAlone ? settingsOf(space, id) : std::vector<double>()) {
                alone.push_back({{Kind::Switch, id, value}});
            }
            if (isBlankMask(first) && (!isInteger(first.dtype()) || isPlainInteger(graph, id))) {
                together.push_back({Kind::Padding, id});
            } else if (!isSingle && space.unread.contains(id)) {
                together.push_back({Kind::Redrawn, id});
            }
            // Bytes are generated over their whole range.
            if (kind == InputKind::Other && isInteger(first.dtype()) && bitWidth(first.dtype()) > 8 &&
                isPlainInteger(graph, id)) {
                extreme.push_back({Kind::ExtremeIntegers, id});
                if (isSignedInteger(first.dtype())) {
                    negative.push_back({Kind::NegativeIntegers, id});
                }
                if (!isSingle && statistics(first)->zeros == 0) {
                    negative.push_back({Kind::Zeros, id});
                }
            }
        }
    }
};

}  // namespace

std::vector<Probe> planProbes(const ProbeSpace& space, Coarseness coarseness, bool makesCalls) {
    Plan plan{.together = withSizes(space.sizes, usualExtents, true)};
    for (const ValueId id : space.free) {
        if (isNumeric(space.firstValue(id))) {
            plan.add(space, id);
        }
    }
    const bool canHoldState = makesCalls || space.wiring.state.empty();
    std::erase_if(plan.together, [&](const Change& change) {
        return !canHoldState && change.kind == Kind::Size && space.sizes.all()[change.size].kind == AxisKind::Past;
    });
    std::vector<Probe> probes;
    if (makesCalls) {
        probes = {{{.kind = Kind::Call, .value = 2}}, {{.kind = Kind::Call, .value = 3}}};
    }
    if (makesCalls && space.hasCache) {
        Probe& wide = probes.emplace_back(onlySizes(space.sizes, AxisKind::Batch, usualExtents(AxisKind::Batch)));
        wide.insert(wide.end(), {{.kind = Kind::Call, .value = 2}, {.kind = Kind::Tokens, .value = 3}});
    }
    probes.insert(probes.end(),
                  {plan.together, plan.negative, plan.extreme, onlySizes(space.sizes, AxisKind::Side, {97, 131}, true),
                   onlySizes(space.sizes, AxisKind::Length, {1})});
    // Windows, tables and masks that were cut at the traced length show only in a long input. Each more axis would
    // multiply its cost.
    if (const Probe longer = onlySizes(space.sizes, AxisKind::Length, {131, 67, 33});
        !changesAnInputTwice(longer, space)) {
        probes.push_back(longer);
    }
    plan.alone.resize(std::min(plan.alone.size(), mostAlone));
    std::ranges::copy(plan.alone, std::back_inserter(probes));
    if (mayLeaveFirstRange(space)) {
        // An example from torch.rand, or a picture, has no negative value.
        if (std::ranges::any_of(freeFloats(space),
                                [&](ValueId id) { return statistics(space.firstValue(id).tensor())->min >= 0; })) {
            probes.push_back({{.kind = Kind::Sign, .value = -1}});
        }
        probes.push_back({{.kind = Kind::Scale, .value = policy::largeInputs}});
        if (coarseness == Coarseness::Wide) {
            probes.push_back({{.kind = Kind::Scale, .value = policy::smallInputs}});
        }
    }
    std::erase(probes, Probe());
    return probes;
}

std::vector<Probe> planSigns(const ProbeSpace& space) {
    std::vector<Probe> probes;
    for (const double sign : {1, -1, 0}) {
        if (!freeFloats(space).empty()) {
            probes.push_back({{.kind = Kind::Sign, .value = sign}});
        }
    }
    for (const double sign : {1, -1}) {
        if (mayLeaveFirstRange(space)) {
            probes.push_back(
                {{.kind = Kind::Sign, .value = sign}, {.kind = Kind::Scale, .value = policy::largeInputs}});
        }
    }
    return probes;
}

Probe planRows(const ProbeSpace& space) {
    const Graph& graph = space.job.a->graph;
    Probe probe;
    for (const ValueId id : space.free) {
        if (space.unreached && !space.unreached->rows.empty() &&
            indexBound(graph, graph.value(id)) == space.unreached->extent) {
            probe.push_back({Kind::UnreachedRows, id});
        }
    }
    return probe;
}

std::vector<Probe> simplerThan(const Probe& probe, const ProbeSpace& space) {
    if (probe.size() < 2 || callOf(probe) > 1) {
        return {};
    }
    // Sizes that go by different names may still have to be equal.
    Probe uniform = probe;
    const auto kindOfSize = [&](const Change& change) { return space.sizes.all()[change.size].kind; };
    for (Change& change : uniform) {
        if (change.kind == Kind::Size) {
            change.value = std::ranges::find_if(probe, [&](const Change& other) {
                               return other.kind == Kind::Size && kindOfSize(other) == kindOfSize(change);
                           })->value;
        }
    }
    if (uniform != probe) {
        return {uniform};
    }
    std::vector<Probe> parts;
    for (const Change& change : probe) {
        const auto alike = std::ranges::find_if(parts, [&](const Probe& part) {
            return change.kind == Kind::Size && part[0].kind == Kind::Size && kindOfSize(part[0]) == kindOfSize(change);
        });
        (alike != parts.end() ? *alike : parts.emplace_back()).push_back(change);
    }
    if (parts.size() == 1) {
        parts.clear();
        std::ranges::for_each(probe, [&](const Change& change) { parts.push_back({change}); });
    }
    parts.resize(std::min(parts.size(), mostAlone));
    return parts;
}

}  // namespace graphstep::diff
