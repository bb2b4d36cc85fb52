#include "executors/diff/search/probe_maker.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/diff/evidence/reading.h"
#include "executors/inputs/generation.h"

namespace graphstep::diff {
namespace {

using Kind = Change::Kind;

/// By ValueId: an output or the state depends on its elements, and not only on its shape.
std::vector<bool> readValues(const Model& model, std::vector<ValueId> results) {
    std::ranges::for_each(carriedBy(model),
                          [&](const Carried& one) { results.push_back(one.isHidden ? one.out : noValue); });
    std::erase(results, noValue);
    std::vector<bool> isRead(model.graph.values.size());
    std::ranges::for_each(results, [&](ValueId id) { isRead[id] = true; });
    for (const Node& node : model.graph.nodes | std::views::reverse) {
        if (!traitsOf(node).readsOnlySizes &&
            std::ranges::any_of(node.outputs, [&](ValueId id) { return id != noValue && isRead[id]; })) {
            std::ranges::for_each(node.dependencies(), [&](ValueId id) { isRead[id] = true; });
        }
    }
    return isRead;
}

std::set<ValueId> unreadInputs(const Job& job, const Wiring& wiring) {
    const Model& b = *job.b.model;
    const std::vector<bool> inA =
        readValues(*job.a, job.brief.outputs.empty() ? job.a->graph.outputs : job.brief.outputs);
    const std::vector<bool> inB = readValues(b, b.graph.outputs);
    std::set<ValueId> unread;
    std::ranges::copy_if(job.a->graph.requiredInputs(), std::inserter(unread, unread.end()),
                         [&](ValueId id) { return inA[id] && kindOf(job.a->graph.value(id)) != InputKind::Beams; });
    for (const Loan& loan : loansOf(*job.a, b, wiring, job.brief.map)) {
        if (inB[loan.to - b.graph.values.data()]) {
            unread.erase(loan.from);
        }
    }
    return unread;
}

/// Whether some state grows from one call to the next.
bool hasGrowingState(const Model& model, const Examination& first) {
    const Pass pass = first.a.pass();
    const auto hasPastAxis = [&](ValueId id) {
        const ValueInfo& input = model.graph.value(id);
        const std::size_t rank = input.type().dims ? input.type().dims->size() : 0;
        return std::ranges::any_of(std::views::iota(std::size_t{0}, rank), [&](std::size_t axis) {
            return !(*input.type().dims)[axis].isFixed() && axisKindOf(input, axis) == AxisKind::Past;
        });
    };
    return std::ranges::any_of(model.graph.requiredInputs(), hasPastAxis) ||
           std::ranges::any_of(carriedBy(model), [&](const Carried& one) {
               const auto before = pass.summary(one.in);
               const auto after = pass.summary(one.out);
               return before && after && elementCount(after->shape) > elementCount(before->shape);
           });
}

template <typename Number>
Tensor mapped(const Tensor& tensor, const std::function<Number(Number element, std::int64_t index)>& change) {
    std::vector<Number> values = toVector<Number>(tensor);
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = change(values[i], std::int64_t(i));
    }
    return convert(Tensor::of(tensor.shape(), values), tensor.dtype());
}

using Integer = std::int64_t;

/// The inputs of one call.
class CallMaker {
public:
    CallMaker(const Probe& probe, const ProbeSpace& space, int call, std::int64_t earlier)
        : probe_(probe),
          space_(space),
          graph_(space.job.a->graph),
          sizes_(call > 1 ? space.laterSizes : space.sizes),
          extents_(sizes_.firstExtents()),
          call_(call),
          earlier_(earlier) {
        std::int64_t tokens = 1;
        for (const Change& change : probe) {
            if (change.kind == Kind::Size) {
                extents_[change.size] = std::int64_t(change.value);
            }
            tokens = change.kind == Kind::Tokens ? std::int64_t(change.value) : tokens;
        }
        for (std::size_t i = 0; call > 1 && space.hasCache && i < extents_.size(); ++i) {
            const OpenSizes::Size& size = sizes_.all()[i];
            if (size.kind == AxisKind::Length && toLower(size.label).find("encoder") == std::string::npos &&
                sizes_.allows(i, tokens)) {
                extents_[i] = tokens;
            }
        }
    }

    void fill(Stimulus& stimulus) const {
        std::map<ValueId, std::vector<const Change*>> byInput;
        for (const Change& change : probe_) {
            if (change.input != noValue || change.kind == Kind::Scale || change.kind == Kind::Sign) {
                byInput[change.input].push_back(&change);
            }
        }
        for (const ValueId id : graph_.requiredInputs()) {
            throwIfCancelled();
            if (isNumeric(space_.firstValue(id)) && (space_.free.contains(id) || call_ > 1)) {
                Tensor tensor = plain(id);
                std::vector<const Change*> changes;
                std::ranges::merge(byInput[id], byInput[noValue], std::back_inserter(changes));
                std::ranges::for_each(changes, [&](const Change* change) { tensor = changed(id, tensor, *change); });
                stimulus.feeds.values[graph_.value(id).name()] = tensor;
                stimulus.madeUp.push_back(graph_.value(id).name());
            }
        }
    }

    /// The tokens that it brings.
    [[nodiscard]] std::int64_t length() const {
        const auto size = std::ranges::find_if(sizes_.all(), [](const OpenSizes::Size& one) {
            return one.kind == AxisKind::Length && toLower(one.label).find("encoder") == std::string::npos;
        });
        if (size != sizes_.all().end()) {
            return extents_[size - sizes_.all().begin()];
        }
        for (const ValueId id : graph_.requiredInputs()) {
            const Value& value = space_.firstValue(id);
            if (kindOf(graph_.value(id)) == InputKind::Positions && value.isTensor() && value.tensor().rank() > 0) {
                return value.tensor().dim(-1);
            }
        }
        return 1;
    }

private:
    [[nodiscard]] Tensor drawn(ValueId id, const Shape& shape) const {
        const Tensor& first = space_.firstValue(id).tensor();
        const Tensor noise = generateInput(graph_, graph_.value(id), shape, space_.first.seed + call_).tensor();
        const Statistics stats = *statistics(first);
        const bool isData = isFloat(first.dtype()) && kindOf(graph_.value(id)) == InputKind::Other;
        // Like the first inputs, which may be real ones or lie inside a quantiser's range.
        return isData && stats.deviation > 0 ? reshapeNoise(noise, stats) : noise;
    }

    /// In its new shape, and otherwise as near to the first inputs as it can be.
    [[nodiscard]] Tensor plain(ValueId id) const {
        const ValueInfo& input = graph_.value(id);
        const Tensor& first = space_.firstValue(id).tensor();
        const Shape shape = sizes_.shapeOf(id, extents_, earlier_);
        const InputKind kind = kindOf(input);
        const std::int64_t past = sizes_.addedPast(extents_) + earlier_;
        if (kind == InputKind::CacheSwitch) {
            return past > 0 ? Tensor::filled(first.dtype(), shape, 1) : first;
        }
        if (kind == InputKind::Positions && (past != 0 || shape != first.shape())) {
            const Integer start = past + (first.size() > 0 ? elementAs<Integer>(first, 0) : 0);
            const Integer bound = indexBound(graph_, input).value_or(INT32_MAX);
            return mapped<Integer>(Tensor::zeros(first.dtype(), shape), [&](Integer, Integer i) {
                return (start + (shape.empty() ? 0 : i % shape.back())) % bound;
            });
        }
        const bool isSetting = first.size() == 1 && kind != InputKind::Beams && !indexBound(graph_, input) &&
                               (!isFloat(first.dtype()) || shape == first.shape());
        if (isSetting) {
            return Tensor::filled(first.dtype(), shape, toScalar<double>(first));
        }
        return shape == first.shape() && (call_ == 1 || kind != InputKind::Other) ? first : drawn(id, shape);
    }

    [[nodiscard]] Integer extreme(ValueId id) const {
        Integer most = Integer(std::min<std::uint64_t>(highestInteger(graph_.value(id).type().dtype), INT64_MAX));
        for (auto [next, end] = space_.inputsOfB.equal_range(id); next != end; ++next) {
            if (const DType type = space_.job.b.model->graph.value(next->second).type().dtype; isInteger(type)) {
                most = Integer(std::min<std::uint64_t>(highestInteger(type), most));
            }
        }
        // Beyond 32 bits, or beyond what a float holds exactly, with room left for a little arithmetic.
        return most > INT32_MAX * Integer{2} ? (Integer{1} << 40) + 1 : std::min(most, (Integer{1} << 24) + 1);
    }

    [[nodiscard]] Tensor changed(ValueId id, const Tensor& tensor, const Change& change) const {
        const ValueInfo& input = graph_.value(id);
        if (change.kind == Kind::Scale || change.kind == Kind::Sign) {
            const bool isData = isFloat(tensor.dtype()) && kindOf(input) == InputKind::Other && tensor.size() > 1;
            return !isData ? tensor : mapped<double>(tensor, [&](double x, Integer) {
                return (change.kind == Kind::Sign ? std::abs(x) : x) * change.value;
            });
        }
        if (tensor.size() == 0) {
            return tensor;
        }
        const Integer length = tensor.rank() > 0 ? tensor.dim(-1) : 1;
        const Integer bound = indexBound(graph_, input).value_or(INT32_MAX);
        const auto with = [&](const std::function<Integer(Integer, Integer)>& rule) {
            return mapped<Integer>(tensor, rule);
        };
        switch (change.kind) {
            case Kind::Zeros:
                return with([](Integer x, Integer i) { return i % 4 == 2 ? 0 : x; });
            case Kind::Padding: {
                // A mask of zeros marks what to leave out, or is added to the scores.
                constexpr double veryLow = -1e4;
                const double pad = statistics(tensor)->absMax() > 0 ? 0 : isFloat(tensor.dtype()) ? veryLow : 1;
                // On the right, which every fused attention supports, and only in the last row of the batch.
                const Integer lastRow = tensor.rank() > 1 ? tensor.size() - tensor.size() / tensor.dim(0) : 0;
                return mapped<double>(tensor, [&](double x, Integer i) {
                    return i >= lastRow && i % length >= std::max<Integer>(1, length * 2 / 3) ? pad : x;
                });
            }
            case Kind::Positions:
                return with([&](Integer x, Integer i) { return (x + i % length + 3) % bound; });
            case Kind::Segments:
                return with(
                    [&](Integer x, Integer i) { return i % length >= length / 2 ? (x == 0 ? 1 % bound : 0) : x; });
            case Kind::EdgeIds:
                return with([&](Integer x, Integer i) { return i == 0 ? bound - 1 : i == 1 ? 0 : x; });
            case Kind::UnreachedRows: {
                const std::vector<Integer>& rows = space_.unreached->rows;
                return with([&](Integer, Integer i) { return rows[i % rows.size()]; });
            }
            case Kind::Switch:
                return Tensor::filled(tensor.dtype(), tensor.shape(), change.value);
            case Kind::NegativeIntegers:
                return with([](Integer x, Integer i) { return i % 3 != 2 ? -1 - std::abs(x % 64) - i % 7 : x; });
            case Kind::ExtremeIntegers:
                return with([&, most = extreme(id)](Integer x, Integer i) { return i % 2 == 0 ? most - i % 64 : x; });
            default:
                return drawn(id, tensor.shape());
        }
    }

    const Probe& probe_;
    const ProbeSpace& space_;
    const Graph& graph_;
    const OpenSizes& sizes_;
    OpenSizes::Extents extents_;
    int call_;
    std::int64_t earlier_;
};

/// What a change is, and what the first inputs have in its place.
std::pair<std::string, std::string> wordsFor(const Change& change, const ProbeSpace& space) {
    const std::string name = change.input != noValue ? "'" + space.job.a->graph.value(change.input).name() + "'" : "";
    switch (change.kind) {
        case Kind::Size: {
            const OpenSizes::Size& size = space.sizes.all()[change.size];
            return {text("{} {}", size.label, change.value), text("{} {}", size.label, size.first)};
        }
        case Kind::Call:
            return {text("call {}", change.value), "call 1"};
        case Kind::Tokens:
            return {text("{} new tokens", change.value), ""};
        case Kind::Padding:
            return {"padding in " + name, "no padding"};
        case Kind::Positions:
            return {"other positions in " + name, "the first positions"};
        case Kind::Segments:
            return {"other segments in " + name, "the first segments"};
        case Kind::EdgeIds:
            return {"the lowest and highest id in " + name, "other ids"};
        case Kind::UnreachedRows:
            return {text("id {} in {}", space.unreached->rows.front(), name), "other ids"};
        case Kind::Switch: {
            const Tensor& first = space.firstValue(change.input).tensor();
            return {text("{} = {}", name, elementText(Tensor::filled(first.dtype(), {}, change.value), 0)),
                    text("{} = {}", name, elementText(first, 0))};
        }
        case Kind::NegativeIntegers:
            return {"negative values in " + name, "the first values"};
        case Kind::Zeros:
            return {"zeros in " + name, "the first values"};
        case Kind::ExtremeIntegers:
            return {"very large values in " + name, "small ones"};
        case Kind::Redrawn:
            return {"other values in " + name, "the first values"};
        case Kind::Scale:
            return {text("inputs {} times as large", change.value), "their first size"};
        case Kind::Sign:
            return {change.value > 0   ? "positive inputs"
                    : change.value < 0 ? "negative inputs"
                                       : "inputs of zero",
                    "the first inputs"};
    }
    return {};
}

std::string listed(const Probe& probe, const ProbeSpace& space, bool isFirst) {
    std::vector<std::string> words;
    std::set<std::string> said;
    for (const Change& change : probe) {
        const auto [own, first] = wordsFor(change, space);
        if (const std::string& word = isFirst ? first : own; !word.empty() && said.insert(word).second) {
            words.push_back(word);
        }
    }
    constexpr std::size_t mostListed = 7;
    return firstFew(words, mostListed);
}

}  // namespace

ProbeSpace ProbeSpace::of(const Job& job, const Examination& first) {
    const Graph& graph = job.a->graph;
    const Feeds feeds = first.inputs();
    const std::vector<ValueId> inputs = graph.requiredInputs();
    const std::set<ValueId> unread = unreadInputs(job, first.wiring());
    std::set<ValueId> free;
    std::ranges::copy_if(inputs, std::inserter(free, free.end()), [&](ValueId id) {
        return job.options.probesGivenInputs || !first.isFed(graph.value(id)) ||
               kindOf(graph.value(id)) == InputKind::Beams;
    });
    const bool hasCache = hasGrowingState(*job.a, first);
    const OpenSizes sizes(*job.a, *job.b.model, first.wiring(), feeds, free, hasCache);
    const OpenSizes laterSizes(*job.a, *job.b.model, first.wiring(), {feeds.values}, {inputs.begin(), inputs.end()},
                               hasCache);
    free.insert(unread.begin(), unread.end());
    return {job,
            feeds,
            free,
            unread,
            first.wiring(),
            hasCache,
            sizes,
            laterSizes,
            first.findings.unreached,
            {first.wiring().inputs.begin(), first.wiring().inputs.end()}};
}

std::optional<Stimulus> inputsOf(const Probe& probe, const ProbeSpace& space, Screen& screen) {
    std::map<std::string, Value> state;
    std::int64_t earlier = 0;
    for (int call = 1;; ++call) {
        Stimulus stimulus{{.values = space.first.values, .seed = space.first.seed}};
        const CallMaker maker(probe, space, call, earlier);
        maker.fill(stimulus);
        std::ranges::for_each(state, [&](const auto& entry) { stimulus.feeds.values[entry.first] = entry.second; });
        if (call == callOf(probe)) {
            return stimulus;
        }
        Screen::Result result = screen.advance(stimulus.feeds);
        if (!result.refusal.empty() || !result.failure.empty()) {
            return std::nullopt;
        }
        result.state.merge(state);
        state = std::move(result.state);
        earlier += maker.length();
    }
}

std::string describe(const Probe& probe, const ProbeSpace& space) {
    return listed(probe, space, false);
}

std::string describeFirst(const Probe& probe, const ProbeSpace& space) {
    return listed(probe, space, true);
}

int callOf(const Probe& probe) {
    const auto call = std::ranges::find(probe, Kind::Call, &Change::kind);
    return call != probe.end() ? int(call->value) : 1;
}

}  // namespace graphstep::diff
