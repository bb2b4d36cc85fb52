#include "executors/diff/evidence/rounding_sites.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/graph/node_notes.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "core/tensor/summary.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/kernels/elementwise.h"
#include "executors/ops/rounding.h"

namespace graphstep::diff {
namespace {

constexpr std::int64_t grain = 1 << 15;

/// The spacing of a type's values, relative to its range if it is an integer.
double spacingOf(DType type) {
    return isInteger(type) || type == DType::NF4 ? std::ldexp(4.0, -bitWidth(type)) : epsilon(type);
}

DType coarser(DType a, DType b) {
    return spacingOf(b) > spacingOf(a) ? b : a;
}

bool isNarrowFloat(DType type) {
    return isFloat(type) && bitWidth(type) <= 16 && type != DType::F8E8M0;  // A power of two is chosen, not rounded.
}

/// Which way to move, as 1 or -1: the same for the same key, as equal values round alike. Callers keep it out of
/// branches, which it would defeat half of the time.
int direction(std::uint64_t key, std::uint64_t seed) {
    key = (key + seed) * 0x9e3779b97f4a7c15;
    key = (key ^ key >> 32) * 0xd6e8feb86659fd93;
    return 2 * int(key >> 63) - 1;
}

/// A step that would leave the range goes the other way.
std::int64_t stepped(std::int64_t code, int step, std::int64_t lowest, std::int64_t highest) {
    const std::int64_t next = code + step;
    return next + 2 * std::abs(step) * (int(next < lowest) - int(next > highest));
}

template <typename T, typename Move>
Tensor moved(const Tensor& tensor, const Move& move) {
    Tensor result = Tensor::uninitialized(tensor.dtype(), tensor.shape());
    const std::span<const T> from = tensor.data<T>();
    const std::span<T> to = result.mutableData<T>();
    parallelFor(tensor.size(), grain, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
            to[i] = T(move(from[i], std::uint64_t(i)));
        }
    });
    return result;
}

Tensor movedIntegers(const Tensor& tensor, std::uint64_t seed, int steps = 1) {
    const std::int64_t lowest = lowestInteger(tensor.dtype());
    const auto highest = std::int64_t(highestInteger(tensor.dtype()));
    const auto move = [&](std::int64_t code, std::uint64_t i) {
        return stepped(code, steps * direction(i, seed), lowest, highest);
    };
    if (elementSize(tensor.dtype()) == 1) {
        return lowest < 0 ? moved<std::int8_t>(tensor, move) : moved<std::uint8_t>(tensor, move);
    }
    return convert(moved<std::int64_t>(convert(tensor, DType::I64), move), tensor.dtype());
}

Tensor movedFields(const Tensor& bytes, int bits, std::uint64_t seed) {
    const int highest = (1 << bits) - 1;
    return moved<std::uint8_t>(bytes, [&](int byte, std::uint64_t i) {
        for (int shift = 0; shift < 8; shift += bits) {
            const int field = byte >> shift & highest;
            byte += int(stepped(field, direction(i * 8 + shift, seed), 0, highest) - field) * (1 << shift);
        }
        return byte;
    });
}

/// Neighbouring codes are neighbouring values. Zero is exact, and what is not finite stays.
Tensor movedFloatCodes(const Tensor& tensor, std::uint64_t seed) {
    const DType type = tensor.dtype();
    if (type == DType::NF4) {
        return movedIntegers(tensor.reinterpreted(DType::U4), seed).reinterpreted(type);
    }
    const unsigned magnitudes = (1U << (bitWidth(type) - 1)) - 1;
    const Tensor largest = Tensor::filled(type, {}, largestFloat(type));
    const unsigned top = elementSize(type) == 1 ? largest.data<std::uint8_t>()[0] : largest.data<std::uint16_t>()[0];
    const auto move = [&](unsigned code, std::uint64_t) {
        const unsigned magnitude = code & magnitudes;
        const bool stays = magnitude == 0 || magnitude > top;
        return code + unsigned(!stays) * unsigned(stepped(magnitude, direction(code, seed), 0, top) - magnitude);
    };
    return elementSize(type) == 1 ? moved<std::uint8_t>(tensor, move) : moved<std::uint16_t>(tensor, move);
}

Tensor movedAs(const Tensor& tensor, DType type, std::uint64_t seed) {
    const double spacing = bitWidth(type) > 16 ? policy::wideSpacings * epsilon(DType::F32) : epsilon(type);
    const double largest = largestFloat(tensor.dtype()) / 2;
    const double least = type == DType::F16 ? 0x1p-24 : 0;
    Tensor result = Tensor::uninitialized(tensor.dtype(), tensor.shape());
    const std::size_t width = elementSize(tensor.dtype());
    parallelFor(tensor.size(), grain, [&](std::int64_t begin, std::int64_t end) {
        std::vector<double> values(end - begin);
        convertElements(tensor.dtype(), tensor.bytes() + begin * width, DType::F64, values.data(), end - begin);
        for (double& x : values) {
            const double step = std::min(std::abs(x), std::max(std::abs(x) * spacing, least));
            const int way = direction(std::bit_cast<std::uint64_t>(x), seed);
            // The lowest float, as a mask, has no room to move.
            x = std::abs(x) < largest ? x + way * step : x;
        }
        convertElements(DType::F64, values.data(), tensor.dtype(), result.mutableBytes() + begin * width, end - begin);
    });
    return result;
}

Tensor movedBy(const Tensor& tensor, const Tensor& step, std::uint64_t seed) {
    const Tensor signs = moved<float>(Tensor::zeros(DType::F32, tensor.shape()),
                                      [&](float, std::uint64_t i) { return float(direction(i, seed)); });
    return convert(kernels::add(convert(tensor, DType::F32), kernels::multiply(signs, step)), tensor.dtype());
}

/// Counts, exponents, masks and scales such as 0.5 are exact in any type, and a shape may depend on them.
bool isExact(const Tensor& tensor, bool isWeight) {
    constexpr std::int64_t fewSettings = 16;
    const double unit = isWeight && tensor.size() <= fewSettings ? 16 : 1;
    constexpr std::int64_t chunk = 256;
    std::array<double, chunk> values{};
    for (std::int64_t at = 0; at < tensor.size(); at += chunk) {
        const std::int64_t count = std::min(chunk, tensor.size() - at);
        convertElements(tensor.dtype(), tensor.bytes() + at * elementSize(tensor.dtype()), DType::F64, values.data(),
                        count);
        // A narrow float has only whole numbers from some size on.
        const double largest = std::min(2048.0, 0.25 / epsilon(tensor.dtype()));
        if (!std::all_of(values.begin(), values.begin() + count,
                         [&](double x) { return x * unit == std::trunc(x * unit) && std::abs(x) <= largest; })) {
            return false;
        }
    }
    return true;
}

int packedBitsOf(const Graph& graph, ValueId id) {
    for (const NodeId consumer : firstReaders(graph.value(id))) {
        const OperatorTraits traits = traitsOf(graph.nodes[consumer]);
        if (traits.packedBits > 0 && graph.nodes[consumer].input(std::max<int>(traits.weightInput, 0)) == id) {
            return traits.packedBits;
        }
    }
    return 0;
}

/// The type in which a stored weight has been rounded, or Unknown. Other integers are shapes, indices and zero points.
DType storedTypeOf(const Graph& graph, ValueId id) {
    const ValueInfo& info = graph.value(id);
    const DType type = !info.weight                         ? DType::Unknown
                       : info.widenedFrom != DType::Unknown ? info.widenedFrom
                                                            : info.weight->dtype();
    if (!isInteger(type)) {
        return isNarrowFloat(type) ? type : DType::Unknown;
    }
    if (const int bits = packedBitsOf(graph, id); bits > 0) {
        return bits == 2 ? DType::U2 : bits == 4 ? DType::U4 : DType::U8;
    }
    const auto multiplies = [&](NodeId consumer) {
        const OperatorTraits traits = traitsOf(graph.nodes[consumer]);
        const bool takesIntegers = traits.multipliesIntegers || traits.rounds == Rounding::Operand;
        return takesIntegers && bitWidth(type) <= 16 && info.weight->shape().size() >= 2;
    };
    // A table that is dequantised only after its rows are picked.
    const auto isPickedAndDequantized = [&](NodeId consumer) {
        const Node& node = graph.nodes[consumer];
        return node.input(0) == id && node.output(0) != noValue && traitsOf(node).movement != Movement::Computes &&
               graph.value(node.output(0)).quantization;
    };
    const bool isRounded = info.quantization || std::ranges::any_of(firstReaders(info), multiplies) ||
                           std::ranges::any_of(firstReaders(info), isPickedAndDequantized);
    return isRounded && bitWidth(type) <= 32 ? type : DType::Unknown;
}

bool isQuantizedInside(const Graph& graph, ValueId id) {
    return id != noValue && std::ranges::any_of(firstReaders(graph.value(id)), [&](NodeId consumer) {
               return graph.nodes[consumer].input(0) == id &&
                      traitsOf(graph.nodes[consumer]).rounds == Rounding::Operand;
           });
}

class Disturbance {
public:
    explicit Disturbance(const Trial& trial) : trial_(trial), seed_(trial.seed << 32) {}

    [[nodiscard]] Value ofGiven(const Graph& graph, ValueId id, const Value& value, bool isWeight) {
        if (!value.isTensor()) {
            return value;
        }
        const Tensor& tensor = value.tensor();
        const DType stored = !isWeight && std::ranges::count(trial_.roundedInputs, id) > 0 ? tensor.dtype()
                             : trial_.movesWeights                                         ? storedTypeOf(graph, id)
                                                                                           : DType::Unknown;
        if (isInteger(stored)) {
            return stored != tensor.dtype() && tensor.dtype() == DType::U8
                       ? movedFields(tensor, bitWidth(stored), nextSeed())
                       : movedIntegers(tensor, nextSeed());
        }
        if (!isFloat(tensor.dtype()) || isExact(tensor, isWeight)) {
            return value;
        }
        if (stored == tensor.dtype()) {
            return movedFloatCodes(tensor, nextSeed());
        }
        return stored != DType::Unknown ? movedAs(tensor, stored, nextSeed()) : ofWide(graph, id, tensor);
    }

    void operator()(const Step& step) {
        const OperatorTraits traits = traitsOf(step.node);
        for (std::size_t i = 0; i < step.outputs.size() && step.node.bodies.empty(); ++i) {
            if (!step.outputs[i].isTensor()) {
                continue;
            }
            const Tensor tensor = step.outputs[i].tensor();
            const bool quantizes = traits.rounds == Rounding::Result && i == 0;
            if (quantizes && isInteger(tensor.dtype())) {
                const bool interpolates = !notes::find(step.node.metadata, notes::interpolation).empty();
                step.outputs[i] = movedIntegers(tensor, nextSeed(), interpolates ? policy::interpolatedSteps : 1);
            } else if (const std::optional<Grid> grid = quantizes ? gridOf(viewOf(step)) : std::nullopt) {
                step.outputs[i] = movedBy(tensor, grid->step, nextSeed());
            } else if (isFloat(tensor.dtype()) && !isExact(tensor, false)) {
                const bool rounds = isNarrowFloat(tensor.dtype()) && traits.movement == Movement::Computes;
                step.outputs[i] =
                    ofWide(step.graph, step.node.output(i), rounds ? movedFloatCodes(tensor, nextSeed()) : tensor);
            }
        }
    }

private:
    [[nodiscard]] std::uint64_t nextSeed() { return ++seed_ * 0xbf58476d1ce4e5b9; }

    [[nodiscard]] static NodeView viewOf(const Step& step) {
        return {step.graph, step.node, [&step](ValueId id) {
                    const auto input = std::ranges::find(step.node.inputs, id);
                    const auto output = std::ranges::find(step.node.outputs, id);
                    return input != step.node.inputs.end()     ? step.input(input - step.node.inputs.begin())
                           : output != step.node.outputs.end() ? step.outputs[output - step.node.outputs.begin()]
                                                               : Value();
                }};
    }

    [[nodiscard]] Tensor ofWide(const Graph& graph, ValueId id, const Tensor& tensor) {
        if (isQuantizedInside(graph, id)) {
            const Statistics stats = *statistics(tensor);
            const double range = std::max(stats.max, 0.0) - std::min(stats.min, 0.0);
            return movedBy(tensor, Tensor::scalar(float(range / 255)), nextSeed());
        }
        return trial_.wideType != DType::Unknown && bitWidth(tensor.dtype()) > 16
                   ? movedAs(tensor, trial_.wideType, nextSeed())
                   : tensor;
    }

    const Trial& trial_;
    std::uint64_t seed_;
};

void absorbNode(const Graph& graph, const Node& node, const std::function<DType(ValueId)>& typeOf, bool makesWeight,
                Precision& precision) {
    DType& results = makesWeight ? precision.weights : precision.activations;
    const OperatorTraits traits = traitsOf(node);
    if (traits.rounds != Rounding::None) {
        const DType type = typeOf(node.output(0));
        results = coarser(results, type != DType::Unknown && bitWidth(type) <= 16 ? type : DType::I8);
    }
    for (const ValueId id : node.outputs) {
        results = isNarrowFloat(typeOf(id)) && !node.isConstant ? coarser(results, typeOf(id)) : results;
    }
    for (const ValueId id : node.dependencies()) {
        if (const DType stored = storedTypeOf(graph, id); stored != DType::Unknown) {
            precision.weights = coarser(precision.weights, stored);
        }
    }
    for (const Body& body : node.bodies) {
        const Graph& inner = *body.graph;
        const auto declared = [&](ValueId id) { return id != noValue ? inner.value(id).type().dtype : DType::Unknown; };
        std::ranges::for_each(inner.nodes,
                              [&](const Node& each) { absorbNode(inner, each, declared, makesWeight, precision); });
    }
}

}  // namespace

Coarseness Precision::coarseness() const {
    const DType type = coarser(activations, weights);
    return bitWidth(type) > 16 ? Coarseness::Wide : bitWidth(type) > 8 ? Coarseness::Half : Coarseness::Quantized;
}

std::string Precision::label() const {
    const DType type = coarser(activations, weights);
    const std::string word = isInteger(type) ? text("int{}", bitWidth(type)) : std::string(name(type));
    return spacingOf(weights) > spacingOf(activations) ? word + " weights" : word;
}

void Precision::absorb(const Precision& other) {
    activations = coarser(activations, other.activations);
    weights = coarser(weights, other.weights);
}

std::vector<NodeId> withMakers(const Pass& pass, const Region& region) {
    std::set<NodeId> nodes(region.nodes.begin(), region.nodes.end());
    std::vector<ValueId> waiting = region.stored;
    std::ranges::copy(region.sized, std::back_inserter(waiting));
    while (!waiting.empty()) {
        const ValueId id = waiting.back();
        waiting.pop_back();
        const ValueInfo& info = pass.graph->value(id);
        const bool mayRound = isFloat(pass.dtype(id)) || pass.isCode(id);
        if (!info.weight && info.producer != noNode && mayRound && nodes.insert(info.producer).second) {
            std::ranges::copy_if(
                pass.graph->nodes[info.producer].dependencies(), std::back_inserter(waiting), [&](ValueId input) {
                    return pass.roles[input] != Role::Data && !std::ranges::binary_search(region.frontier, input);
                });
        }
    }
    return {nodes.begin(), nodes.end()};
}

Precision precisionOf(const Pass& pass, std::span<const NodeId> nodes) {
    Precision precision;
    for (const NodeId id : nodes) {
        const Node& node = pass.graph->nodes[id];
        const bool makesWeight = node.output(0) != noValue && pass.roles[node.output(0)] == Role::Stored;
        absorbNode(*pass.graph, node, [&](ValueId value) { return pass.dtype(value); }, makesWeight, precision);
    }
    return precision;
}

DType typeBehind(const Value& dumped, const Value& reference) {
    if (!dumped.isTensor() || !isFloat(dumped.tensor().dtype())) {
        return DType::F32;
    }
    const auto fits = [](const Tensor& tensor, DType type) {
        const std::int64_t count = std::min<std::int64_t>(tensor.size(), 64);
        const Tensor head =
            Tensor::fromBytes(tensor.dtype(), {count}, {tensor.bytes(), count * elementSize(tensor.dtype())});
        return measure(head, convert(head, type)).unequal == 0 && measure(tensor, convert(tensor, type)).unequal == 0;
    };
    for (const DType type : {DType::BF16, DType::F16}) {
        // Zeros and small whole numbers fit every type, and say nothing about this one.
        if (reference.isTensor() && isFloat(reference.tensor().dtype()) && fits(dumped.tensor(), type) &&
            !fits(reference.tensor(), type) && !isExact(convert(dumped.tensor(), type), true)) {
            return type;
        }
    }
    return coarser(DType::F32, dumped.tensor().dtype());
}

bool drawsRandomNumbers(const Node& node) {
    return traitsOf(node).isRandom || std::ranges::any_of(node.bodies, [](const Body& body) {
               return std::ranges::any_of(body.graph->nodes, drawsRandomNumbers);
           });
}

Value runDisturbed(const Pass& pass, Experiment experiment, const Trial& trial) {
    Disturbance disturb(trial);
    const auto disturbed = [&](ValueId original, const Value& value) {
        return disturb.ofGiven(*pass.graph, original, value, pass.roles[original] != Role::Data);
    };
    for (auto& [id, value] : experiment.given) {
        value = disturbed(experiment.cut.original[id], value);
    }
    if (experiment.lend) {
        experiment.lend = [&, lend = experiment.lend](ValueId original) { return disturbed(original, lend(original)); };
    }
    const std::vector<const Graph*> graphs = allGraphs(experiment.cut.graph);
    for (const Graph* body : std::span(graphs).subspan(1)) {
        for (ValueId id = 0; id < std::ssize(body->values); ++id) {
            const ValueInfo& info = body->value(id);
            if (info.weight && info.weight->availability() == Weight::Availability::Stored) {
                experiment.inBodies[&info] = disturb.ofGiven(*body, id, info.weight->load(), true);
            }
        }
    }
    return experiment.run([&](const Step& step) {
        disturb(step);
        if (trial.then) {
            trial.then(step);
        }
    });
}

}  // namespace graphstep::diff
