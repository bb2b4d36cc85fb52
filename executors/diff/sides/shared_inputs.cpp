#include "executors/diff/sides/shared_inputs.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_set>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/value_meaning.h"
#include "core/graph/variables.h"
#include "core/report/report.h"
#include "core/tensor/convert.h"
#include "executors/diff/pairing/statistics_index.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/inputs/input_kinds.h"
#include "executors/inputs/input_names.h"

namespace graphstep::diff {
namespace {

/// Converters turn NCHW into NHWC, and add or drop axes of extent 1.
std::optional<LineUp> wayInto(const TypeInfo& wanted, const Shape& given) {
    if (wanted.admits(given)) {
        return LineUp();
    }
    for (const std::ptrdiff_t second : {std::ssize(given) - 1, std::ptrdiff_t{2}}) {
        Shape moved = given;
        if (given.size() >= 3) {
            std::rotate(moved.begin() + 1, moved.begin() + second, moved.end());
        }
        if (wanted.admits(moved)) {
            return channelMove(moved, given);
        }
    }
    const std::vector<LineUp> options =
        wanted.fixedShape() ? lineUps(*wanted.fixedShape(), given) : std::vector<LineUp>();
    return options.empty() ? std::nullopt : std::optional(options.front());
}

Value inFormOf(const ValueInfo& target, const ValueInfo& source, const Value& value) {
    return value.isTensor() ? inputLineUp(target, source, value.tensor())(value) : value;
}

bool couldBeTheSame(const ValueInfo& own, const ValueInfo& other) {
    const TypeInfo& a = own.type();
    const TypeInfo& b = other.type();
    if (a.dtype != DType::Unknown && b.dtype != DType::Unknown && isFloat(a.dtype) != isFloat(b.dtype) &&
        !storedQuantizationOf(own) && !storedQuantizationOf(other)) {
        return false;
    }
    if (const auto first = a.fixedShape(), second = b.fixedShape(); first && second) {
        return elementCount(*first) == elementCount(*second);
    }
    const auto agree = [](const Dimension& x, const Dimension& y) {
        return !x.isFixed() || !y.isFixed() || x.extent == y.extent;
    };
    if (!a.dims || !b.dims || std::ranges::equal(*a.dims, *b.dims, agree)) {
        return true;
    }
    const auto agreesWithChannelsLast = [&](std::vector<Dimension> first, const std::vector<Dimension>& second) {
        std::rotate(first.begin() + 1, first.begin() + 2, first.end());
        return std::ranges::equal(first, second, agree);
    };
    return a.dims->size() >= 3 && a.dims->size() == b.dims->size() &&
           (agreesWithChannelsLast(*a.dims, *b.dims) || agreesWithChannelsLast(*b.dims, *a.dims));
}

/// Where B fixes or bounds only some of the extents that A leaves open.
void adoptFixedExtents(const ValueInfo& own, const TypeInfo& other, GeneratedShapes& shapes, Feeds& feeds) {
    const std::optional<std::vector<Dimension>>& dims = own.type().dims;
    const bool isSettled = std::ranges::any_of(
        own.names, [&](const std::string& name) { return feeds.values.contains(name) || feeds.shapes.contains(name); });
    if (isSettled || !dims || !other.dims || dims->size() != other.dims->size()) {
        return;
    }
    Shape shape = shapes.of(own);
    if (wayInto(other, shape)) {
        return;
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const Dimension& wanted = (*other.dims)[axis];
        if (const Dimension& open = (*dims)[axis]; !open.isFixed() && !feeds.dims.contains(open.symbol)) {
            shape[axis] =
                wanted.isFixed()
                    ? wanted.extent
                    : std::max(wanted.lowest, wanted.highest < 0 ? shape[axis] : std::min(shape[axis], wanted.highest));
        }
    }
    if (own.type().admits(shape)) {
        feeds.shapes[own.name()] = shape;
        shapes.note(own, shape);
    }
}

bool holdsNothing(const Value& value) {
    const std::optional<Statistics> stats = value.isTensor() ? statistics(value.tensor()) : std::nullopt;
    return stats && stats->zeros == stats->count;
}

/// Each costs a run of B.
constexpr std::size_t mostPairings = 24;

/// Adds the ways to give each of B's remaining inputs one of A's, those that keep the order first.
void addPairings(const Model& a, const Model& b, const Ends& ends, InputPairings& pairings, int& budget) {
    if (ends.leftB.empty()) {
        pairings.options.push_back(ends.pairs);
        return;
    }
    for (const ValueId id : ends.leftA) {
        if (!couldBeTheSame(a.graph.value(id), b.graph.value(ends.leftB[0]))) {
            continue;
        }
        if (pairings.options.size() == mostPairings || --budget < 0) {
            pairings.isCutShort = true;
            return;
        }
        Ends rest = ends;
        rest.take({{id, ends.leftB[0]}});
        addPairings(a, b, rest, pairings, budget);
    }
}

}  // namespace

InputPairings pairInputs(const Model& a, const Model& b, const TensorMap& map, const StatePairs& state) {
    Ends ends(a.graph, a.graph.requiredInputs(), b.graph, b.graph.requiredInputs(), map);
    for (const StatePair& pair : state) {
        std::erase(ends.leftA, pair.a.in);
        std::erase(ends.leftB, pair.b.in);
    }
    std::erase_if(ends.leftA, [&](ValueId id) { return kindOf(a.graph.value(id)) == InputKind::Beams; });
    std::erase_if(ends.leftB, [&](ValueId id) { return kindOf(b.graph.value(id)) == InputKind::Beams; });
    // The map may feed an input of B with a weight of A.
    for (const auto& [idA, idB] : mappedValues(a.graph, b.graph, map)) {
        std::erase(ends.leftB, idB);
    }
    InputPairings pairings{.named = ends.pairs.size()};
    const auto fitting = [&](ValueId idB) {
        throwIfCancelled();
        return std::ranges::count_if(
            ends.leftA, [&](ValueId idA) { return couldBeTheSame(a.graph.value(idA), b.graph.value(idB)); });
    };
    // With so many, trying is hopeless, and converters keep their order.
    constexpr std::size_t mostTried = 64;
    if (ends.leftB.size() > mostTried && ends.leftA.size() == ends.leftB.size()) {
        std::ranges::transform(ends.leftA, ends.leftB, std::back_inserter(ends.pairs),
                               [](ValueId idA, ValueId idB) { return std::pair(idA, idB); });
        return {{ends.pairs}, pairings.named, true};
    }
    // If A has inputs to spare, a wrong choice among them could pass for a match.
    const auto doubtful = std::ranges::find_if(ends.leftB, [&](ValueId id) {
        return fitting(id) == 0 || (fitting(id) > 1 && ends.leftA.size() != ends.leftB.size());
    });
    if (int budget = 4096; doubtful == ends.leftB.end() && ends.leftB.size() <= mostTried) {
        addPairings(a, b, ends, pairings, budget);
    }
    if (pairings.options.empty()) {
        const std::string& name = b.graph.value(doubtful != ends.leftB.end() ? *doubtful : ends.leftB[0]).name();
        fail(ErrorKind::InvalidInput,
             "B's input '{}' cannot be matched with an input of A. A's inputs are {}; B's are {}. Pair them with "
             "--map map.json, a file such as {{\"{}\": \"{}\"}}",
             name, inputTypes(a), inputTypes(b),
             ends.leftA.empty() ? "a tensor of A" : a.graph.value(ends.leftA[0]).name(), name);
    }
    return pairings;
}

double strangeness(const Pass& a, const Pass& b) {
    const auto resultsOf = [](const Pass& pass) {
        std::vector<ValueId> ids;
        for (ValueId id = 0; id < std::ssize(pass.graph->values); ++id) {
            const auto summary =
                pass.roles[id] == Role::Data && pass.producer(id) != nullptr ? pass.summary(id) : nullptr;
            if (summary && summary->stats) {
                ids.push_back(id);
            }
        }
        return ids;
    };
    constexpr std::ptrdiff_t reach = 16;
    const StatisticsIndex own(a, resultsOf(a));
    double sum = 0;
    for (const ValueId id : resultsOf(b)) {
        throwIfCancelled();
        const Statistics other = *b.summary(id)->stats;
        double least = 1;
        for (const ValueId near : own.near(other, reach)) {
            const Statistics one = *a.summary(near)->stats;
            const double gap = std::abs(one.mean - other.mean) + std::abs(one.deviation - other.deviation) +
                               std::abs(one.min - other.min) + std::abs(one.max - other.max);
            least = gap == 0 ? 0 : std::min(least, gap / one.absMax());
        }
        sum += std::log(least + policy::plainRounding);
    }
    return sum;
}

bool canTake(const TypeInfo& wanted, const Shape& given) {
    return wayInto(wanted, given).has_value();
}

LineUp inputLineUp(const ValueInfo& target, const ValueInfo& source, const Tensor& given) {
    const std::optional<LineUp> move = areOpposite(target.layout, source.layout) && target.type().admits(given.shape())
                                           ? hiddenChannelMove(given.shape(), target.layout)
                                           : std::nullopt;
    LineUp way = move ? *move : wayInto(target.type(), given.shape()).value_or(LineUp());
    const std::optional<Quantization> from =
        given.dtype() == source.type().dtype ? storedQuantizationOf(source) : std::nullopt;
    const std::optional<Quantization> to = storedQuantizationOf(target);
    const bool keepsCodes = from && to && given.dtype() == target.type().dtype && areEqual(*from, *to);
    if (!keepsCodes && (from || isFloat(given.dtype())) && (to || isFloat(target.type().dtype))) {
        way.dequantize = from;
        way.quantize = to;
        way.codeType = target.type().dtype;
    }
    return way;
}

std::string describeFeeding(const ValueInfo& target, const ValueInfo& source, const Tensor& given) {
    LineUp way = inputLineUp(target, source, given);
    if (way.shape != given.shape()) {
        way.shape.reset();
    }
    const std::string how = way.describe();
    if (how.empty()) {
        return {};
    }
    std::int64_t clipped = 0;
    if (way.quantize && way.quantize->scale.size() == 1) {
        const Tensor ends =
            Tensor::vector<double>({double(lowestInteger(way.codeType)) - 1, double(highestInteger(way.codeType)) + 1});
        const double lowest = way.quantize->realValue(ends, 0);
        const double highest = way.quantize->realValue(ends, 1);
        clipped = std::ranges::count_if(toVector<double>(LineUp{way.dequantize}(given).tensor()),
                                        [&](double x) { return x < lowest || x > highest; });
    }
    return how + " for B" +
           (clipped > 0 ? text(", which clips {} of its values", percentText(double(clipped) / double(given.size())))
                        : "");
}

Feeds feedsForA(const Model& a, const Model& b, const ValuePairs& inputs, const Feeds& given) {
    Feeds feeds = given;
    std::unordered_set<std::string_view> namesInA;
    std::ranges::for_each(a.graph.values,
                          [&](const ValueInfo& info) { namesInA.insert(info.names.begin(), info.names.end()); });
    for (const auto& [idA, idB] : inputs) {
        const ValueInfo& own = a.graph.value(idA);
        const ValueInfo& other = b.graph.value(idB);
        for (const std::string& name : other.names) {
            if (auto entry =
                    !namesInA.contains(name) ? feeds.values.extract(name) : decltype(feeds.values)::node_type()) {
                feeds.values.emplace(own.name(), inFormOf(own, other, entry.mapped()));
            }
        }
        if (const std::optional<Shape> fixed = other.type().fixedShape(); fixed && own.type().admits(*fixed)) {
            feeds.shapes.emplace(own.name(), *fixed);
        }
    }
    GeneratedShapes shapes(a, feeds);
    for (const auto& [idA, idB] : inputs) {
        adoptFixedExtents(a.graph.value(idA), b.graph.value(idB).type(), shapes, feeds);
    }
    const std::vector<StateVariable> variables = variablesOf(a);
    for (const StateVariable& variable : variablesOf(b)) {
        if (std::ranges::count(variables, variable.name, &StateVariable::name) == 0 &&
            !namesInA.contains(variable.name)) {
            feeds.values.erase(variable.name);
        }
    }
    for (const ValueInfo& info : b.graph.values) {
        if (isElided(info) && !namesInA.contains(info.name())) {
            feeds.values.erase(info.name());
        }
    }
    return feeds;
}

std::vector<Loan> loansOf(const Model& a, const Model& b, const Wiring& wiring, const TensorMap& map) {
    std::vector<Loan> loans;
    for (const auto& [idA, idB] : wiring.inputs) {
        loans.push_back({idA, &b.graph.value(idB), b.graph.value(idB).name()});
    }
    for (const StatePair& pair : wiring.state) {
        loans.push_back(
            {pair.a.in, &b.graph.value(pair.b.in), pair.b.name, pair.b.isHidden, pair.a.isHidden ? pair.a.name : ""});
    }
    std::set<const ValueInfo*> served;
    std::ranges::for_each(loans, [&](const Loan& loan) { served.insert(loan.to); });
    const ValuePairs mapped = mappedValues(a.graph, b.graph, map);
    for (const ValueInfo* target : feedable(b)) {
        if ((!target->weight || isElided(*target)) && !served.contains(target)) {
            const auto partner =
                std::ranges::find_if(mapped, [&](const auto& pair) { return &b.graph.value(pair.second) == target; });
            loans.push_back(
                {partner != mapped.end() ? partner->first : a.graph.findValue(target->name()), target, target->name()});
        }
    }
    std::erase_if(loans, [](const Loan& loan) { return loan.from == noValue; });
    std::ranges::for_each(loans, [&](Loan& loan) { loan.source = &a.graph.value(loan.from); });
    return loans;
}

Feeds feedsForB(const Model& b, const std::vector<Loan>& loans, const ValueReader& valueOfA, const Feeds& given) {
    Feeds feeds{.seed = given.seed};
    const auto takeGiven = [&](const std::string& name) {
        if (const auto own = given.values.find(name); own != given.values.end()) {
            feeds.values.insert(*own);
        }
    };
    for (const ValueInfo* target : feedable(b)) {
        if (target->weight) {
            takeGiven(target->name());
        }
    }
    std::ranges::for_each(variablesOf(b), takeGiven, &StateVariable::name);
    for (const Loan& loan : loans) {
        const Value value = feeds.values.contains(loan.name) ? Value() : valueOfA(loan.from);
        const bool isAtStart = loan.variableOfA.empty()
                                   ? loan.isHiddenState && holdsNothing(value)
                                   : loan.isHiddenState && !given.values.contains(loan.variableOfA);
        if (!value.isAbsent() && !isAtStart) {
            feeds.values[loan.name] = inFormOf(*loan.to, *loan.source, value);
        }
    }
    return feeds;
}

}  // namespace graphstep::diff
