#include "executors/diff/evidence/site_effects.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/diff/evidence/element_pairs.h"
#include "executors/diff/evidence/reading.h"
#include "executors/diff/policy/outputs.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/kernels/elementwise.h"

namespace graphstep::diff {
namespace {

/// A local error costs one region to compute again, which is little beside the run that it is added to.
constexpr std::int64_t mostKeptBytes = std::int64_t{32} << 20;

struct Group {
    std::size_t first = 0;
    std::size_t count = 0;
    double effect = 0;
};

/// In float32, and zero where it is not finite or both are masked.
Tensor finiteError(const Tensor& from, const Tensor& to, bool isMask) {
    Tensor error = Tensor::uninitialized(DType::F32, from.shape());
    const std::span<float> all = error.mutableData<float>();
    const float floor = isMask ? float(policy::maskLevel) : -INFINITY;
    parallelFor(error.size(), 8 * chunkElements, [&](std::int64_t begin, std::int64_t end) {
        const std::span<float> gaps = all.subspan(begin, end - begin);
        std::vector<float> starts(gaps.size());
        readInto(gaps, to, begin);
        readInto(std::span(starts), from, begin);
        for (std::size_t i = 0; i < gaps.size(); ++i) {
            const float gap = gaps[i] - starts[i];
            gaps[i] = std::isfinite(gap) && std::max(gaps[i], starts[i]) > floor ? gap : 0;
        }
    });
    return error;
}

}  // namespace

SiteEffects::SiteEffects(const Alignment& alignment, std::vector<ValueId> outputs, Damage damage)
    : alignment_(alignment),
      outputs_(std::move(outputs)),
      damage_(std::move(damage)),
      isNeeded_(ancestorsOf(*alignment.a().graph, outputs_)),
      kept_(std::min(alignment.scratchBytes(), mostKeptBytes)) {}

double SiteEffects::effectOf(const Errors& errors) const {
    std::vector<ValueId> sites;
    std::ranges::for_each(errors, [&](const auto& error) { sites.push_back(error.first); });
    return effectOf(sites, [&](ValueId id) { return errors.at(id); });
}

double SiteEffects::effectOf(std::span<const ValueId> sites, const std::function<Tensor(ValueId)>& errorOf) const {
    const Pass& a = alignment_.a();
    std::vector<bool> isSite(a.graph->values.size());
    std::ranges::for_each(sites, [&](ValueId id) { isSite[id] = true; });
    const auto withError = [&](ValueId id, const Value& value) -> Value {
        if (!isSite[id] || !value.isTensor()) {
            return value;
        }
        const Tensor& tensor = value.tensor();
        const Tensor error = errorOf(id);
        return error.dtype() != DType::Unknown && error.shape() == tensor.shape()
                   ? convert(kernels::add(convert(tensor, DType::F32), error), tensor.dtype())
                   : tensor;
    };
    std::vector<bool> isChanged = isSite;
    std::vector<NodeId> nodes;
    for (NodeId id = 0; id < std::ssize(a.graph->nodes); ++id) {
        const Node& node = a.graph->nodes[id];
        if (std::ranges::any_of(node.outputs, [&](ValueId value) { return value != noValue && isNeeded_[value]; }) &&
            std::ranges::any_of(node.dependencies(), [&](ValueId value) { return isChanged[value]; })) {
            nodes.push_back(id);
            std::ranges::for_each(node.outputs, [&](ValueId value) {
                if (value != noValue) {
                    isChanged[value] = true;
                }
            });
        }
    }
    const Experiment run = Experiment::on(a, nodes, outputs_, [&](ValueId id) { return withError(id, a.value(id)); });
    return damage_(run.runAll([&](const Step& step) {
        for (std::size_t i = 0; step.isTopLevel && i < step.outputs.size(); ++i) {
            if (step.node.output(i) != noValue) {
                step.outputs[i] = withError(run.cut.original[step.node.output(i)], step.outputs[i]);
            }
        }
    }));
}

Tensor SiteEffects::errorAt(const Link& site) {
    if (const Value* kept = kept_.find(site.a)) {
        return kept->tensor();
    }
    const Pass& a = alignment_.a();
    const Value expected = Experiment::on(a, alignment_.regionA(site.a).nodes, {&site.a, 1}, [this](ValueId id) {
                               return alignment_.hybrid(id);
                           }).run();
    const Value actual = alignment_.linedUp(site);
    if (!isNumeric(expected) || !isNumeric(actual) || expected.tensor().shape() != actual.tensor().shape()) {
        return {};
    }
    Tensor error = finiteError(expected.tensor(), actual.tensor(), a.masks[site.a]);
    kept_.put(site.a, error, site.a);
    return error;
}

std::vector<SiteEffects::Effect> SiteEffects::rank(std::span<const Link* const> sites, int mostRuns) {
    int runs = 0;
    const auto measured = [&](std::size_t first, std::size_t count) {
        std::vector<ValueId> ids;
        std::ranges::transform(sites.subspan(first, count), std::back_inserter(ids), &Link::a);
        ++runs;
        return Group{first, count, effectOf(ids, [this](ValueId id) { return errorAt(*alignment_.linkOfA(id)); })};
    };
    if (sites.size() <= 1) {
        return std::vector(sites.size(), Effect{sites.empty() ? 0 : measured(0, 1).effect, true});
    }
    std::vector<Group> groups;
    // Gives the half that costs more, or the earlier of two that are both ruinous.
    const auto halve = [&](const Group& group) {
        const Group early = groups.emplace_back(measured(group.first, group.count / 2));
        const Group late = groups.emplace_back(measured(group.first + early.count, group.count - early.count));
        return groups.size() - (policy::comesFirst(early.effect, late.effect) ? 2 : 1);
    };
    const auto takeOut = [&](std::size_t index) {
        const Group group = groups[index];
        groups.erase(groups.begin() + std::ptrdiff_t(index));
        return group;
    };
    std::size_t next = halve({0, sites.size()});
    while (groups[next].count > 1) {
        next = halve(takeOut(next));
    }
    while (runs < mostRuns) {
        const auto costliest =
            std::ranges::max_element(groups, {}, [](const Group& group) { return group.count > 1 ? group.effect : 0; });
        if (costliest->count == 1 || costliest->effect == 0) {
            break;
        }
        halve(takeOut(costliest - groups.begin()));
    }

    std::vector<Effect> effects(sites.size());
    for (const Group& group : groups) {
        double squares = 0;
        for (const Link* site : sites.subspan(group.first, group.count)) {
            squares += site->local->relative * site->local->relative;
        }
        for (std::size_t i = group.first; i < group.first + group.count; ++i) {
            effects[i] = {group.effect * sites[i]->local->relative / std::sqrt(squares), group.count == 1};
        }
    }
    return effects;
}

double SiteEffects::workOfRun() const {
    const Pass& a = alignment_.a();
    double work = 0;
    for (ValueId id = 0; id < std::ssize(a.graph->values); ++id) {
        const Weight* weight = a.graph->value(id).weight.get();
        const std::shared_ptr<const ValueSummary> summary = weight == nullptr ? a.summary(id) : nullptr;
        work += summary ? double(elementCount(summary->shape)) : weight != nullptr ? double(weight->size()) : 0;
    }
    return work;
}

}  // namespace graphstep::diff
