#include "executors/diff/pairing/anchors.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/python_source.h"
#include "core/graph/traits.h"

namespace graphstep::diff {
namespace {

/// OpenVINO names a tensor of PyTorch's after its node and its port.
constexpr std::string_view firstPortSuffix = ":0";

std::unordered_map<std::string, ValueId> idsByName(const Graph& graph) {
    std::unordered_map<std::string, ValueId> ids;
    for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
        for (const std::string& name : graph.value(id).names) {
            // A name that two tensors have names neither.
            if (const auto [entry, isNew] = ids.emplace(name, id); !isNew && entry->second != id) {
                entry->second = noValue;
            }
        }
    }
    return ids;
}

void requireName(const Model& model, const std::string& name, std::string_view side) {
    std::vector<std::string> names;
    for (const Graph* graph : allGraphs(model.graph)) {
        if (graph->findValue(name) != noValue) {
            return;
        }
        std::ranges::transform(graph->values, std::back_inserter(names), &ValueInfo::name);
    }
    fail(ErrorKind::InvalidInput, "the map names '{}', which {} does not have{}", name, side, suggestion(name, names));
}

/// The only result of a value's only consumer, if that is of this family.
ValueId resultOf(Family family, const Graph& graph, ValueId id) {
    if (id == noValue || graph.value(id).consumers.size() != 1) {
        return noValue;
    }
    const Node& node = graph.nodes[graph.value(id).consumers[0]];
    return familyOf(node) == family && node.input(0) == id && node.outputs.size() == 1 ? node.outputs[0] : noValue;
}

bool isClamp(const Node* node) {
    return node != nullptr && (familyOf(*node) == Family::Relu || familyOf(*node) == Family::Clip);
}

bool isAboutToBeClamped(const Graph& graph, ValueId id) {
    const std::vector<NodeId>& consumers = graph.value(id).consumers;
    return consumers.size() == 1 && isClamp(&graph.nodes[consumers[0]]);
}

/// The nodes that do work, by the call in Python that made them and by their job.
using Calls = std::map<std::string, std::map<Family, std::vector<const Node*>>>;

Calls callsIn(const Graph& graph) {
    Calls calls;
    for (const Node& node : graph.nodes) {
        if (std::string call = pythonCallOf(node); !call.empty() && !isPlumbing(node)) {
            calls[std::move(call)][familyOf(node)].push_back(&node);
        }
    }
    return calls;
}

/// For values of A, the value of B that the same call in Python makes by the same kind of node.
std::unordered_map<ValueId, ValueId> pairsByCall(const Graph& a, const Graph& b) {
    const Calls callsB = callsIn(b);
    const auto alikeInB = [&](const std::string& call, Family family) {
        const auto found = callsB.find(call);
        return found != callsB.end() && found->second.contains(family) ? found->second.at(family)
                                                                       : std::vector<const Node*>();
    };
    // A node that B lacks may have been folded into the one before it, as a batch normalisation is.
    const auto isKept = [&](NodeId id) {
        return isPlumbing(a.nodes[id]) || !alikeInB(pythonCallOf(a.nodes[id]), familyOf(a.nodes[id])).empty();
    };
    std::unordered_map<ValueId, ValueId> pairs;
    for (const auto& [call, byFamily] : callsB.empty() ? Calls() : callsIn(a)) {
        for (const auto& [family, own] : byFamily) {
            const std::vector<const Node*> others = alikeInB(call, family);
            for (std::size_t i = 0; own.size() == others.size() && i < own.size(); ++i) {
                const ValueId id = own[i]->output(0);
                if (id != noValue && others[i]->output(0) != noValue &&
                    std::ranges::all_of(a.value(id).consumers, isKept)) {
                    pairs[id] = others[i]->output(0);
                }
            }
        }
    }
    return pairs;
}

/// Exporters renumber tensors, so a name says nothing where the two nodes come from different calls.
bool comeFromOtherCalls(const Pass& a, ValueId idA, const Pass& b, ValueId idB) {
    // A quantiser that stands in for a clamp leaves the clamp's name to the node before it.
    const auto callOf = [](const Pass& pass, ValueId id, const Node* other) {
        const Node* maker = pass.producer(id);
        const Node* before = isClamp(maker) && !isClamp(other) ? pass.producer(maker->input(0)) : nullptr;
        return pythonCallOf(before != nullptr ? *before : *maker);
    };
    const std::string first = callOf(a, idA, b.producer(idB));
    const std::string second = first.empty() ? "" : callOf(b, idB, a.producer(idA));
    return !second.empty() && first != second;
}

}  // namespace

ValueId quantizedCopy(const Graph& graph, ValueId id) {
    const ValueId codes = resultOf(Family::Quantize, graph, id);
    const ValueId real = resultOf(Family::Dequantize, graph, codes);
    return real != noValue ? real : codes;
}

ValuePairs mappedValues(const Graph& a, const Graph& b, const TensorMap& map) {
    ValuePairs pairs;
    for (const auto& [nameA, nameB] : map) {
        if (const ValueId idA = a.findValue(nameA), idB = b.findValue(nameB); idA != noValue && idB != noValue) {
            pairs.emplace_back(idA, idB);
        }
    }
    return pairs;
}

void requireMapFits(const Model& a, const Model* b, const TensorMap& map) {
    for (const auto& [nameA, nameB] : map) {
        requireName(a, nameA, "A");
        if (b != nullptr) {
            requireName(*b, nameB, "B");
        }
    }
}

Ends::Ends(const Graph& a, std::vector<ValueId> idsA, const Graph& b, std::vector<ValueId> idsB, const TensorMap& map)
    : leftA(std::move(idsA)), leftB(std::move(idsB)) {
    std::erase(leftA, noValue);
    std::erase(leftB, noValue);
    std::unordered_map<std::string, ValueId> byName;
    for (const ValueId id : leftB) {
        std::ranges::for_each(b.value(id).names, [&](const std::string& name) { byName.emplace(name, id); });
    }
    std::unordered_set<ValueId> takenA;
    std::unordered_set<ValueId> takenB;
    for (const bool usesMap : {true, false}) {
        for (const ValueId id : leftA) {
            for (const std::string& name : a.value(id).names) {
                const auto mapped = map.find(name);
                const auto found = !usesMap
                                       ? byName.find(byName.contains(name) ? name : name + std::string(firstPortSuffix))
                                   : mapped != map.end() ? byName.find(mapped->second)
                                                         : byName.end();
                if (found != byName.end() && takenA.insert(id).second) {
                    pairs.emplace_back(id, found->second);
                    takenB.insert(found->second);
                }
            }
        }
        std::erase_if(byName, [&](const auto& entry) { return takenB.contains(entry.second); });
    }
    std::erase_if(leftA, [&](ValueId id) { return takenA.contains(id); });
    std::erase_if(leftB, [&](ValueId id) { return takenB.contains(id); });
}

void Ends::take(const ValuePairs& more) {
    std::unordered_set<ValueId> takenA;
    std::unordered_set<ValueId> takenB;
    for (const auto& [a, b] : more) {
        pairs.emplace_back(a, b);
        takenA.insert(a);
        takenB.insert(b);
    }
    std::erase_if(leftA, [&](ValueId id) { return takenA.contains(id); });
    std::erase_if(leftB, [&](ValueId id) { return takenB.contains(id); });
}

void linkMapped(Alignment& alignment, const TensorMap& map) {
    if (!alignment.b().hasOwnGraph()) {
        return;  // The map has already said which tensor of the dump is which.
    }
    for (const auto& [a, b] : mappedValues(*alignment.a().graph, *alignment.b().graph, map)) {
        // A mapped weight only lends its value. Its consumer is what must agree.
        if (alignment.a().roles[a] != Role::Stored) {
            alignment.link(a, b, MatchedBy::Map);
        }
    }
}

void linkByName(Alignment& alignment) {
    const Pass& a = alignment.a();
    const Pass& b = alignment.b();
    const auto isComputed = [](const Pass& pass, ValueId id) {
        return pass.producer(id) != nullptr && pass.roles[id] != Role::Stored && pass.summary(id);
    };
    if (!b.hasOwnGraph()) {
        for (ValueId id = 0; id < std::ssize(a.graph->values); ++id) {
            if (isComputed(a, id) && isComputed(b, id)) {
                alignment.link(id, id, b.recording->matchedBy(b.graph->value(id)));
            }
        }
        return;
    }
    const std::unordered_map<std::string, ValueId> ids = idsByName(*b.graph);
    const auto find = [&](const std::string& name) {
        const auto found = ids.find(name);
        return found != ids.end() && isComputed(b, found->second) ? found->second : noValue;
    };
    const std::unordered_map<ValueId, ValueId> byCall = pairsByCall(*a.graph, *b.graph);
    for (ValueId idA = 0; idA < std::ssize(a.graph->values); ++idA) {
        ValueId idB = noValue;
        for (const std::string_view suffix : {std::string_view(), quantizedSuffix, firstPortSuffix}) {
            for (const std::string& name : a.graph->value(idA).names) {
                idB = idB != noValue ? idB : find(name + std::string(suffix));
            }
        }
        if (const std::string& name = a.graph->value(idA).name(); idB == noValue && name.ends_with(quantizedSuffix)) {
            const ValueId plain = find(name.substr(0, name.size() - quantizedSuffix.size()));
            idB = plain != noValue && a.producer(idA) != nullptr && familyOf(*a.producer(idA)) != Family::Quantize &&
                          !isAboutToBeClamped(*b.graph, plain)
                      ? plain
                      : noValue;
        }
        if (idB != noValue && isComputed(a, idA) && comeFromOtherCalls(a, idA, b, idB)) {
            idB = noValue;
        }
        if (const auto called = byCall.find(idA);
            idB == noValue && called != byCall.end() && isComputed(b, called->second)) {
            idB = called->second;
        }
        if (idB == noValue || !isComputed(a, idA)) {
            continue;
        }
        const ValueId copyA = quantizedCopy(*a.graph, idA);
        const ValueId copyB = quantizedCopy(*b.graph, idB);
        if (copyB != noValue && isClamp(a.producer(idA)) && !isClamp(b.producer(idB))) {
            alignment.suggest(idA, isComputed(b, copyB) ? copyB : noValue);
        } else if (copyA != noValue && isClamp(b.producer(idB)) && !isClamp(a.producer(idA))) {
            alignment.suggest(copyA, idB);
        } else if (!b.isCode(idB) || !isAboutToBeClamped(*a.graph, idA) || a.isCode(idA)) {
            alignment.suggest(idA, idB);
        }
    }
}

}  // namespace graphstep::diff
