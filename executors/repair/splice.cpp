#include "executors/repair/splice.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/base/error.h"
#include "core/formats/onnx/model_writer.h"
#include "core/graph/traits.h"
#include "core/graph/unique_names.h"

namespace graphstep::repair {
namespace {

enum Side : std::uint8_t { A, B };

std::uint64_t mixed(std::uint64_t key, std::uint64_t more) {
    key = (key ^ more) * 0x9e3779b97f4a7c15 + more;
    key = (key ^ key >> 32) * 0xd6e8feb86659fd93;
    return key ^ key >> 29;
}

Shape inverse(const Shape& permutation) {
    Shape back(permutation.size());
    for (std::size_t axis = 0; axis < permutation.size(); ++axis) {
        back[permutation[axis]] = std::int64_t(axis);
    }
    return back;
}

/// Builds backwards from the outputs, so that nothing dead gets in.
class Splicer {
public:
    Splicer(const Seams& seams, std::span<const Seam> cuts, const Choice& choice)
        : cuts_(cuts),
          choice_(choice),
          opset_(onnxformat::opsetOf(seams.b.graph)),
          sides_{Source(seams.a.graph), Source(seams.b.graph)},
          converted_(cuts.size(), noValue) {
        graph().name = seams.b.graph.name;
        for (std::size_t i = 0; i < cuts.size(); ++i) {
            sides_[A].seamAt[cuts[i].a] = sides_[B].seamAt[cuts[i].b] = std::ptrdiff_t(i);
        }
    }

    /// The value as that side's nodes would read it.
    ValueId need(Side side, ValueId id) {
        for (std::vector<Place> waiting{makerOf({side, id})}; !waiting.empty();) {
            const Place place = waiting.back();
            const std::size_t before = waiting.size();
            if (const Node* node = madeAt(place) == noValue ? producerOf(place) : nullptr) {
                std::vector<ValueId> operands = node->dependencies();
                std::ranges::reverse(operands);
                for (const ValueId operand : operands) {
                    if (const Place maker = makerOf({place.side, operand}); madeAt(maker) == noValue) {
                        waiting.push_back(maker);
                    }
                }
            }
            if (waiting.size() == before) {
                make(place);
                waiting.pop_back();
            }
        }
        return read({side, id}, false);
    }

    /// B's own come first, used or not. One that has a default is a weight, and goes with its readers.
    void addInputs() {
        for (const Side side : {B, A}) {
            for (const ValueId id : sides_[side].graph.inputs) {
                const bool isWeight = sides_[side].graph.value(id).weight != nullptr;
                if (side == B && !isWeight) {
                    make({side, id});
                }
                if (madeAt({side, id}) != noValue && (side == B || !isWeight)) {
                    graph().inputs.push_back(madeAt({side, id}));
                }
            }
        }
    }

    ValueId addCopy(ValueId source) {
        const ValueId copy = onnxformat::appendCopy(graph(), source, opset_);
        splice_.origins.resize(graph().values.size());
        return copy;
    }

    [[nodiscard]] Graph& graph() { return splice_.graph; }

    Splice finish() {
        for (NodeId id = 0; id < std::ssize(graph().nodes); ++id) {
            for (const ValueId output : graph().nodes[id].outputs) {
                if (output != noValue) {
                    graph().values[output].producer = id;
                }
            }
            for (const ValueId input : graph().nodes[id].dependencies()) {
                if (std::vector<NodeId>& readers = graph().values[input].consumers;
                    readers.empty() || readers.back() != id) {
                    readers.push_back(id);
                }
            }
        }
        return std::move(splice_);
    }

private:
    struct Place {
        Side side;
        ValueId id;
    };

    struct Source {
        explicit Source(const Graph& own)
            : graph(own), made(own.values.size(), noValue), seamAt(own.values.size(), -1) {}

        const Graph& graph;
        std::vector<ValueId> made;
        std::vector<std::ptrdiff_t> seamAt;
    };

    [[nodiscard]] ValueId madeAt(Place place) const { return sides_[place.side].made[place.id]; }

    [[nodiscard]] Place makerOf(Place place) const {
        const std::ptrdiff_t seam = sides_[place.side].seamAt[place.id];
        return seam < 0 ? place : choice_[seam] ? Place{A, cuts_[seam].a} : Place{B, cuts_[seam].b};
    }

    /// A constant's node is left out, so that it is stored like any other weight.
    [[nodiscard]] const Node* producerOf(Place place) const {
        const Graph& own = sides_[place.side].graph;
        const ValueInfo& info = own.value(place.id);
        const Node* node = info.producer != noNode ? &own.nodes[info.producer] : nullptr;
        return node != nullptr && info.weight && node->inputs.empty() ? nullptr : node;
    }

    ValueId read(Place place, bool readsOnlySizes) {
        const Place maker = makerOf(place);
        if (maker.side == place.side) {
            return madeAt(maker);
        }
        const std::ptrdiff_t index = sides_[place.side].seamAt[place.id];
        const Seam& seam = cuts_[index];
        const ValueId source = madeAt(maker);
        if (readsOnlySizes && seam.permutation.empty()) {
            return source;
        }
        if (converted_[index] == noValue) {
            converted_[index] = place.side == A
                                    ? onnxformat::appendConversion(graph(), source, seam.encodingB, seam.permutation,
                                                                   seam.encodingA, opset_)
                                    : onnxformat::appendConversion(graph(), source, seam.encodingA,
                                                                   inverse(seam.permutation), seam.encodingB, opset_);
            for (std::uint64_t key = mixed(splice_.origins[source].key, index);
                 splice_.origins.size() < graph().values.size();) {
                splice_.origins.push_back({.key = key = mixed(key, 1)});
            }
            // Some dialects' operators find a tensor's type and scale beside it.
            if (converted_[index] != source) {
                ValueInfo& result = graph().values[converted_[index]];
                result = unlinked(sides_[place.side].graph.value(place.id), result.names);
            }
        }
        return converted_[index];
    }

    static ValueInfo unlinked(ValueInfo info, const std::vector<std::string>& names) {
        info.names = names;
        info.producer = noNode;
        info.consumers.clear();
        if (info.quantization &&
            (info.quantization->scale.value != noValue || info.quantization->zeroPoint.value != noValue)) {
            info.quantization.reset();
        }
        return info;
    }

    ValueId addValueOf(Place place, std::uint64_t key) {
        const ValueInfo& info = sides_[place.side].graph.value(place.id);
        graph().values.push_back(unlinked(info, info.names));
        splice_.origins.push_back({&info, place.side == A, mixed(mixed(key, place.side + 1), place.id + 1)});
        return sides_[place.side].made[place.id] = ValueId(graph().values.size() - 1);
    }

    /// What its node reads has been made.
    void make(Place place) {
        if (madeAt(place) != noValue) {
            return;
        }
        const Node* original = producerOf(place);
        if (original == nullptr) {
            addValueOf(place, 0);
            return;
        }
        Node node = *original;
        const bool readsOnlySizes = traitsOf(node).readsOnlySizes;
        std::uint64_t key = 1;
        const auto rewire = [&](std::vector<ValueId>& ids) {
            for (ValueId& id : ids) {
                id = id != noValue ? read({place.side, id}, readsOnlySizes) : noValue;
                key = mixed(key, id != noValue ? splice_.origins[id].key : 0);
            }
        };
        rewire(node.inputs);
        std::ranges::for_each(node.bodies, [&](Body& body) { rewire(body.captures); });
        for (ValueId& id : node.outputs) {
            id = id != noValue ? addValueOf({place.side, id}, key) : noValue;
        }
        graph().nodes.push_back(std::move(node));
    }

    std::span<const Seam> cuts_;
    const Choice& choice_;
    std::int64_t opset_;
    std::array<Source, 2> sides_;
    std::vector<ValueId> converted_;  ///< By seam, for the side that does not compute it.
    Splice splice_;
};

}  // namespace

Splice spliceToMeasure(const Seams& seams, const Choice& choice) {
    Splicer splicer(seams, seams.all, choice);
    for (const Gauged& gauged : seams.gauged) {
        const ValueId output = splicer.need(B, seams.all[gauged.seam].b);
        splicer.graph().outputs.push_back(output);
    }
    splicer.addInputs();
    return splicer.finish();
}

Splice spliceToWrite(const Seams& seams, const Choice& choice) {
    Splicer splicer(seams, seams.all, choice);
    Graph& building = splicer.graph();
    std::ranges::for_each(seams.b.graph.outputs, [&](ValueId id) { splicer.need(B, id); });
    onnxformat::avoidReservedNames(building);
    for (const ValueId id : seams.b.graph.outputs) {
        const ValueInfo& declared = seams.b.graph.value(id);
        ValueId output = splicer.need(B, id);
        const auto isInputOfB = [&](ValueId input) {
            return seams.b.graph.value(input).names == building.value(output).names;
        };
        if (building.value(output).names != declared.names && (std::ranges::count(building.outputs, output) > 0 ||
                                                               std::ranges::any_of(seams.b.graph.inputs, isInputOfB))) {
            output = splicer.addCopy(output);
        }
        building.values[output].names = declared.names;
        building.values[output].declared = declared.declared;
        building.outputs.push_back(output);
    }
    splicer.addInputs();
    Splice splice = splicer.finish();

    std::vector<ValueId> first = splice.graph.inputs;
    first.insert(first.end(), splice.graph.outputs.begin(), splice.graph.outputs.end());
    for (const ValueId id : first) {
        ValueInfo& value = splice.graph.values[id];
        if (splice.origins[id].isOfA && value.producer == noNode && !value.weight) {
            fail(ErrorKind::Unsupported, "A's nodes need its input '{}', which B does not have", value.name());
        }
        if (value.declared.dims) {
            value.inferred = {};
        }
    }
    // A's tensors keep their names, by which a later diff pairs them.
    for (ValueId id = 0; id < std::ssize(splice.origins); ++id) {
        if (splice.origins[id].isOfA) {
            first.push_back(id);
        }
    }
    makeNamesUnique(splice.graph, first);
    return splice;
}

Splice spliceOfA(const Seams& seams, std::span<const ValueId> outputs) {
    const Choice none;
    Splicer splicer(seams, {}, none);
    for (const ValueId id : outputs) {
        const ValueId output = splicer.need(A, id);
        splicer.graph().outputs.push_back(output);
    }
    splicer.addInputs();
    return splicer.finish();
}

}  // namespace graphstep::repair
