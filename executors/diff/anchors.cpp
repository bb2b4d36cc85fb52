#include "executors/diff/anchors.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/traits.h"

namespace graphstep::compare {
namespace {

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

bool couldBeTheSame(const TypeInfo& a, const TypeInfo& b) {
    if (a.dtype != DType::Unknown && b.dtype != DType::Unknown && isFloat(a.dtype) != isFloat(b.dtype)) {
        return false;
    }
    if (const auto first = a.fixedShape(), second = b.fixedShape(); first && second) {
        return elementCount(*first) == elementCount(*second);
    }
    return !a.dims || !b.dims || std::ranges::equal(*a.dims, *b.dims, [](const Dimension& x, const Dimension& y) {
        return !x.isFixed() || !y.isFixed() || x.extent == y.extent;
    });
}

/// The output of the quantiser that is a tensor's only consumer.
ValueId quantizedCopy(const Graph& graph, ValueId id) {
    const std::vector<NodeId>& consumers = graph.value(id).consumers;
    const bool isQuantized = !consumers.empty() && std::ranges::all_of(consumers, [&](NodeId consumer) {
        const Node& node = graph.nodes[consumer];
        return familyOf(node) == Family::Quantize && node.input(0) == id && node.outputs.size() == 1;
    });
    return isQuantized ? graph.nodes[consumers[0]].outputs[0] : noValue;
}

}  // namespace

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

ValuePairs matchEnds(const Graph& a, std::vector<ValueId> idsA, const Graph& b, std::vector<ValueId> idsB,
                     const TensorMap& map) {
    std::erase(idsA, noValue);
    std::erase(idsB, noValue);
    ValuePairs pairs;
    const auto take = [&](const std::function<bool(ValueId, ValueId)>& fits, bool mustBeAlone) {
        for (std::size_t i = 0; i < idsA.size();) {
            const auto fitsThis = [&](ValueId idB) { return fits(idsA[i], idB); };
            const auto found = std::ranges::find_if(idsB, fitsThis);
            if (found == idsB.end() ||
                (mustBeAlone && std::ranges::count_if(idsB, fitsThis) + std::ranges::count_if(idsA, [&](ValueId idA) {
                                    return fits(idA, *found);
                                }) > 2)) {
                ++i;
                continue;
            }
            pairs.emplace_back(idsA[i], *found);
            idsB.erase(found);
            idsA.erase(idsA.begin() + std::ptrdiff_t(i));
        }
    };
    const ValuePairs mapped = mappedValues(a, b, map);
    take([&](ValueId x, ValueId y) { return std::ranges::count(mapped, std::pair(x, y)) > 0; }, false);
    take(
        [&](ValueId x, ValueId y) {
            return std::ranges::find_first_of(a.value(x).names, b.value(y).names) != a.value(x).names.end();
        },
        false);
    const auto hasType = [&](ValueId x, ValueId y) { return couldBeTheSame(a.value(x).type(), b.value(y).type()); };
    take(hasType, true);
    if (idsA.size() == idsB.size()) {
        take(hasType, false);
    }
    return pairs;
}

void linkByName(Alignment& alignment) {
    const Pass& a = alignment.a();
    const Pass& b = alignment.b();
    const std::unordered_map<std::string, ValueId> ids = idsByName(*b.graph);
    ValuePairs pairs;
    std::size_t odd = 0;
    for (ValueId idA = 0; idA < std::ssize(a.graph->values); ++idA) {
        if (a.roles[idA] == Role::Stored || a.producer(idA) == nullptr || !a.summary(idA)) {
            continue;
        }
        ValueId idB = b.isDump ? idA : noValue;
        // ONNX Runtime's quantiser adds the suffix.
        for (const std::string_view suffix : {"", "_quantized"}) {
            for (const std::string& name : a.graph->value(idA).names) {
                const auto found = ids.find(name + std::string(suffix));
                idB = idB == noValue && found != ids.end() ? found->second : idB;
            }
        }
        if (idB == noValue || !b.summary(idB) || b.producer(idB) == nullptr) {
            continue;
        }
        // Converters rewrite arithmetic on sizes and reuse its names. A wrong size shows in the tensor that gets it.
        if (!b.isDump && a.roles[idA] == Role::Sizes && measure(a.value(idA), b.value(idB)).relative > 0) {
            continue;
        }
        // A quantiser may stand in for a Relu, so the tensor is complete only after it.
        if (const ValueId copy = quantizedCopy(*b.graph, idB);
            copy != noValue && quantizedCopy(*a.graph, idA) == noValue && b.summary(copy)) {
            idB = copy;
        }
        if (isFloat(a.summary(idA)->dtype) && isInteger(b.summary(idB)->dtype) && isAboutToBeClipped(*a.graph, idA)) {
            continue;
        }
        const bool hasSize = elementCount(a.summary(idA)->shape) == elementCount(b.summary(idB)->shape);
        const auto position = [](const Pass& pass, ValueId id) {
            const std::vector<ValueId>& outputs = pass.producer(id)->outputs;
            return std::ranges::find(outputs, id) - outputs.begin();
        };
        // Where numbered names have slipped, a name lands on another output of the same node.
        const bool isSameFamily = familyOf(*a.producer(idA)) == familyOf(*b.producer(idB));
        const bool hasSlipped =
            isSameFamily && position(a, idA) != position(b, idB) && measure(a.value(idA), b.value(idB)).relative > 0.01;
        if ((hasSize || isSameFamily) && !hasSlipped) {
            pairs.emplace_back(idA, idB);
        } else {
            ++odd;
        }
    }
    // Two exports that number their tensors share many names by chance.
    for (const auto& [idA, idB] : odd * 4 <= pairs.size() ? pairs : ValuePairs()) {
        alignment.link(idA, idB, MatchedBy::Name);
    }
}

}  // namespace graphstep::compare
