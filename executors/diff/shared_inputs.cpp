#include "executors/diff/shared_inputs.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "executors/inputs/input_names.h"

namespace graphstep::compare {
namespace {

std::string listOf(const Model& model) {
    std::vector<std::string> inputs;
    for (const ValueId id : model.graph.requiredInputs()) {
        inputs.push_back(text("'{}' {}", model.graph.value(id).name(), describe(model.graph.value(id).type())));
    }
    return inputs.empty() ? "none" : join(inputs, ", ");
}

/// Converters turn NCHW into NHWC, and add or drop axes of extent 1.
Value inShapeOf(const ValueInfo& target, const Value& value) {
    const std::optional<Shape> wanted = target.type().fixedShape();
    if (!value.isTensor() || !wanted) {
        return value;
    }
    const std::vector<LineUp> options = lineUps(*wanted, value.tensor().shape());
    return options.empty() ? value : options.front()(value);
}

}  // namespace

ValuePairs matchInputs(const Model& a, const Model& b, const TensorMap& map) {
    const std::vector<ValueId> required = b.graph.requiredInputs();
    ValuePairs pairs = matchEnds(a.graph, a.graph.requiredInputs(), b.graph, required, map);
    const ValuePairs mapped = mappedValues(a.graph, b.graph, map);
    for (const ValueId id : required) {
        const auto isThis = [&](const auto& pair) { return pair.second == id; };
        if (std::ranges::none_of(pairs, isThis) && std::ranges::none_of(mapped, isThis)) {
            std::vector<ValueId> free = a.graph.requiredInputs();
            std::erase_if(
                free, [&](ValueId own) { return std::ranges::count(pairs, own, &ValuePairs::value_type::first) > 0; });
            fail(ErrorKind::InvalidInput,
                 "B's input '{}' cannot be matched with an input of A. A's inputs are {}; B's are {}. Pair them with "
                 "--map map.json, a file such as {{\"{}\": \"{}\"}}",
                 b.graph.value(id).name(), listOf(a), listOf(b),
                 free.empty() ? "a tensor of A" : a.graph.value(free[0]).name(), b.graph.value(id).name());
        }
    }
    return pairs;
}

Feeds feedsForA(const Model& a, const Model& b, const ValuePairs& inputs, const Feeds& given) {
    Feeds feeds = given;
    for (const auto& [idA, idB] : inputs) {
        const ValueInfo& own = a.graph.value(idA);
        const ValueInfo& other = b.graph.value(idB);
        for (const std::string& name : other.names) {
            if (auto entry = std::ranges::count(own.names, name) == 0 && a.graph.findValue(name) == noValue
                                 ? feeds.values.extract(name)
                                 : decltype(feeds.values)::node_type()) {
                feeds.values.emplace(own.name(), inShapeOf(own, entry.mapped()));
            }
        }
        if (const std::optional<Shape> fixed = other.type().fixedShape(); fixed && own.type().admits(*fixed)) {
            feeds.shapes.emplace(own.name(), *fixed);
        }
    }
    for (const ValueInfo& info : b.graph.values) {
        if (isElided(info) && a.graph.findValue(info.name()) == noValue) {
            feeds.values.erase(info.name());
        }
    }
    return feeds;
}

Feeds feedsForB(Session& a, const Model& b, const ValuePairs& inputs, const TensorMap& map, const Feeds& given) {
    const Graph& graphA = a.model().graph;
    Feeds feeds{.seed = given.seed};
    const auto lend = [&](ValueId idA, const ValueInfo& target) {
        if (const Value value =
                idA != noValue && !feeds.values.contains(target.name()) ? a.value(graphA.value(idA)) : Value();
            !value.isAbsent()) {
            feeds.values[target.name()] = inShapeOf(target, value);
        }
    };
    for (const auto& [idA, idB] : inputs) {
        lend(idA, b.graph.value(idB));
    }
    const ValuePairs mapped = mappedValues(graphA, b.graph, map);
    for (const ValueInfo* target : feedable(b)) {
        if (const auto own = given.values.find(target->name()); own != given.values.end() && target->weight) {
            feeds.values.insert(*own);
        }
        if (!target->weight || isElided(*target)) {
            const auto partner =
                std::ranges::find_if(mapped, [&](const auto& pair) { return &b.graph.value(pair.second) == target; });
            lend(partner != mapped.end() ? partner->first : graphA.findValue(target->name()), *target);
        }
    }
    return feeds;
}

}  // namespace graphstep::compare
