#include "executors/diff/sides/shared_state.h"

#include <algorithm>
#include <cmath>

namespace graphstep::diff {
namespace {

/// A side's state, less the inputs that the other side takes too.
std::vector<Carried> ownState(const Model& model, const std::vector<ValueId>& unpairedInputs) {
    std::vector<Carried> state = carriedBy(model);
    std::erase_if(state,
                  [&](const Carried& one) { return !one.isHidden && std::ranges::count(unpairedInputs, one.in) == 0; });
    return state;
}

/// Where names do not tie inputs to outputs, the other side's variables may: OpenVINO calls one by both names. Failing
/// that, as many spare inputs and outputs as there are variables belong together in order.
void addUnnamed(std::vector<Carried>& state, const Graph& graph, std::vector<ValueId> inputs,
                std::vector<ValueId> outputs, const std::vector<Carried>& others) {
    const auto add = [&](ValueId in, ValueId out) {
        if (std::ranges::count(state, in, &Carried::in) == 0) {
            state.push_back({in, out, graph.value(in).name()});
        }
    };
    for (const Carried& other : others) {
        for (const ValueId in : other.isHidden ? inputs : std::vector<ValueId>()) {
            const std::string& name = graph.value(in).name();
            const ValueId out =
                other.name.starts_with(name) ? graph.findValue(other.name.substr(name.size())) : noValue;
            if (out != noValue && std::ranges::count(graph.outputs, out) > 0) {
                add(in, out);
            }
        }
    }
    const auto hidden = std::size_t(std::ranges::count(others, true, &Carried::isHidden));
    if (state.empty() && hidden > 0 && inputs.size() >= hidden && outputs.size() >= hidden) {
        for (std::size_t i = hidden; i > 0; --i) {
            add(inputs[inputs.size() - i], outputs[outputs.size() - i]);
        }
    }
}

bool couldBeTheSame(const ValueInfo& a, const ValueInfo& b) {
    const std::optional<Shape> first = a.type().fixedShape();
    const std::optional<Shape> second = b.type().fixedShape();
    return !first || !second || elementCount(*first) == elementCount(*second);
}

}  // namespace

StatePairs pairState(const Model& a, const Model& b, const TensorMap& map) {
    const Ends inputs(a.graph, a.graph.requiredInputs(), b.graph, b.graph.requiredInputs(), map);
    const Ends outputs(a.graph, a.graph.outputs, b.graph, b.graph.outputs, map);
    std::vector<Carried> leftA = ownState(a, inputs.leftA);
    std::vector<Carried> leftB = ownState(b, inputs.leftB);
    if (inputs.leftA.size() > inputs.leftB.size()) {
        addUnnamed(leftA, a.graph, inputs.leftA, outputs.leftA, leftB);
    } else if (inputs.leftB.size() > inputs.leftA.size()) {
        addUnnamed(leftB, b.graph, inputs.leftB, outputs.leftB, leftA);
    }

    StatePairs pairs;
    const auto pairIf = [&](bool isGuess, const auto& belong) {
        std::erase_if(leftA, [&](const Carried& own) {
            const auto other = std::ranges::find_if(
                leftB, [&](const Carried& each) { return (own.isHidden || each.isHidden) && belong(own, each); });
            if (other == leftB.end()) {
                return false;
            }
            pairs.push_back({own, *other, isGuess});
            leftB.erase(other);
            return true;
        });
    };
    const ValuePairs mapped = mappedValues(a.graph, b.graph, map);
    const auto isNamedAfter = [](const Carried& variable, const Graph& graph, const Carried& fed) {
        return std::ranges::any_of(graph.value(fed.out).names,
                                   [&](const std::string& out) { return variable.name == fed.name + out; });
    };
    const auto startsWith = [](const Carried& variable, const Carried& fed) {
        return variable.name.starts_with(fed.name) &&
               variable.name.find_first_of("0123456789", fed.name.size()) != fed.name.size();
    };
    pairIf(false,
           [&](const Carried& x, const Carried& y) { return std::ranges::count(mapped, std::pair(x.in, y.in)) > 0; });
    pairIf(false, [&](const Carried& x, const Carried& y) {
        return x.name == y.name || isNamedAfter(y, a.graph, x) || isNamedAfter(x, b.graph, y);
    });
    pairIf(false, [&](const Carried& x, const Carried& y) { return startsWith(y, x) || startsWith(x, y); });
    pairIf(true, [&](const Carried& x, const Carried& y) {
        return couldBeTheSame(a.graph.value(x.in), b.graph.value(y.in));
    });
    return pairs;
}

bool settleGuesses(StatePairs& pairs, const Pass& a, const Pass& b) {
    bool hasChanged = false;
    for (auto pair = pairs.begin(); pair != pairs.end(); ++pair) {
        const auto gap = [&](const StatePair& other) {
            return other.isGuessed ? measure(a.real(pair->a.out), b.real(other.b.out)).relative : INFINITY;
        };
        if (const auto nearest = pair->isGuessed ? std::ranges::min_element(pair, pairs.end(), {}, gap) : pair;
            nearest != pair) {
            std::swap(pair->b, nearest->b);
            hasChanged = true;
        }
    }
    return hasChanged;
}

}  // namespace graphstep::diff
