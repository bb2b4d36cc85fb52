#include "executors/diff/evidence/weights.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "core/base/parallel.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/quantize.h"

namespace graphstep::diff {
namespace {

/// A table may be dequantised only after its rows are picked.
std::optional<Quantization> meaningOf(const Pass& pass, ValueId id) {
    std::optional<Quantization> meaning = pass.quantization(id);
    for (const NodeId consumer : firstReaders(pass.graph->value(id))) {
        const Node& node = pass.graph->nodes[consumer];
        if (!meaning && node.input(0) == id && node.output(0) != noValue &&
            traitsOf(node).movement != Movement::Computes) {
            meaning = pass.quantization(node.output(0));
            meaning = meaning && meaning->scale.size() == 1 ? meaning : std::nullopt;
        }
    }
    return meaning;
}

Tensor realOf(const Pass& pass, ValueId id, const Tensor& stored) {
    const std::optional<Quantization> meaning = meaningOf(pass, id);
    return meaning ? kernels::dequantize(stored, *meaning) : stored;
}

/// For each element, the distance to the next value that B could have stored.
Tensor stepsOf(const Pass& b, const WeightOfB& weight) {
    if (weight.step) {
        return *weight.step;
    }
    const Experiment makers = Experiment::on(b, withMakers(b, {.stored = {weight.id}}), {&weight.id, 1},
                                             [&](ValueId id) { return b.value(id); });
    const Value moved = runDisturbed(b, makers, {});
    return !isNumeric(moved)
               ? Tensor::zeros(DType::F32, weight.real.shape())
               : kernels::unary(kernels::Unary::Abs,
                                kernels::subtract(convert(realOf(b, weight.id, moved.tensor()), DType::F32),
                                                  convert(weight.real, DType::F32)));
}

using Bits = std::uint32_t;
using FourBits = Bits __attribute__((vector_size(4 * sizeof(Bits))));

/// Not zero where a square of 4 by 4 differs from the transpose of another.
FourBits gapsInSquare(const Bits* a, std::int64_t strideA, const Bits* b, std::int64_t strideB) {
    const auto row = [](const Bits* start) {
        FourBits four;
        std::memcpy(&four, start, sizeof four);
        return four;
    };
    const auto low = [](FourBits x, FourBits y) { return __builtin_shufflevector(x, y, 0, 4, 1, 5); };
    const auto high = [](FourBits x, FourBits y) { return __builtin_shufflevector(x, y, 2, 6, 3, 7); };
    const FourBits evenLow = low(row(b), row(b + 2 * strideB));
    const FourBits evenHigh = high(row(b), row(b + 2 * strideB));
    const FourBits oddLow = low(row(b + strideB), row(b + 3 * strideB));
    const FourBits oddHigh = high(row(b + strideB), row(b + 3 * strideB));
    return (row(a) ^ low(evenLow, oddLow)) | (row(a + strideA) ^ high(evenLow, oddLow)) |
           (row(a + 2 * strideA) ^ low(evenHigh, oddHigh)) | (row(a + 3 * strideA) ^ high(evenHigh, oddHigh));
}

/// `a` is a matrix of float32 with so many rows and columns, both multiples of 4.
bool isTransposeOf(const Tensor& a, const Tensor& b, std::int64_t rows, std::int64_t columns) {
    constexpr std::int64_t block = 16;
    const Bits* first = a.data<Bits>().data();
    const Bits* second = b.data<Bits>().data();
    std::atomic<bool> differs = false;
    parallelFor(rows, 4 * block, [&](std::int64_t begin, std::int64_t end) {
        FourBits gaps{};
        for (std::int64_t left = 0; left < columns; left += block) {
            const std::int64_t right = std::min(left + block, columns);
            for (std::int64_t row = begin; row < end; row += 4) {
                for (std::int64_t column = left; column < right; column += 4) {
                    gaps |= gapsInSquare(first + row * columns + column, columns, second + column * rows + row, rows);
                }
            }
        }
        if ((gaps[0] | gaps[1] | gaps[2] | gaps[3]) != 0) {
            differs = true;
        }
    });
    return !differs;
}

/// Most weights are equal, and many of those are stored transposed, so that case makes no copy.
bool haveSameBits(const Tensor& a, const Tensor& b, const LineUp& form) {
    if (a.dtype() != b.dtype()) {
        return false;
    }
    if (form.permutation == Shape{1, 0} && a.dtype() == DType::F32 && a.size() > 0) {
        const std::int64_t columns = *std::ranges::find_if(b.shape(), [](std::int64_t extent) { return extent != 1; });
        if (const std::int64_t rows = a.size() / columns; rows % 4 == 0 && columns % 4 == 0) {
            return isTransposeOf(a, b, rows, columns);
        }
    }
    const Tensor lined = form.rearranged(b);
    return std::memcmp(a.bytes(), lined.bytes(), a.byteSize()) == 0;
}

void findStrays(const Pass& b, const WeightOfB& weight, const LineUp& lineUp, bool isThorough, WeightPair& pair) {
    const Difference difference = measure(pair.own, pair.other);
    const double slack = policy::weightSlack * difference.signal;
    if (!isThorough && difference.worst <= slack && difference.nonFinite == 0) {
        return;
    }
    const Tensor steps = lineUp.rearranged(stepsOf(b, weight));
    const Tensor own = convert(pair.own, DType::F32);
    const Tensor other = convert(pair.other, DType::F32);
    Tensor mixed = Tensor::fromBytes(DType::F32, own.shape(), {own.bytes(), std::size_t(own.byteSize())});
    const std::span<float> values = mixed.mutableData<float>();
    const std::span<const float> others = other.data<float>();
    const std::span<const float> step = steps.data<float>();
    pair.isRoundedCopy = true;
    for (std::size_t i = 0; i < values.size(); ++i) {
        pair.isRoundedCopy &= std::abs(values[i] - others[i]) <=
                              policy::roundedCopySteps * step[i] + policy::plainRounding * difference.signal;
        const double limit = policy::weightSteps * step[i] + slack + policy::partSlack * std::abs(values[i]);
        if (std::isfinite(values[i]) && !(std::abs(values[i] - others[i]) <= limit)) {
            values[i] = others[i];
            ++pair.strays;
        }
    }
    pair.withStrays = pair.strays > 0 ? std::optional(convert(mixed, pair.own.dtype())) : std::nullopt;
}

std::vector<Tensor> realWeightsOf(const Pass& pass, const Region& region) {
    std::vector<Tensor> weights;
    for (const ValueId id : region.stored) {
        if (const Value weight = pass.real(id); weight.isTensor() && isFloat(weight.tensor().dtype())) {
            weights.push_back(weight.tensor());
        }
    }
    return weights;
}

bool hasTwin(const Tensor& own, const std::vector<WeightOfB>& others,
             const std::function<bool(const Difference&)>& fits) {
    return std::ranges::any_of(others, [&](const WeightOfB& other) {
        return other.real.size() == own.size() && isFloat(other.real.dtype()) && fits(measure(own, other.real));
    });
}

}  // namespace

std::vector<WeightOfB> weightsOfB(const Pass& b, const Region& region) {
    std::vector<WeightOfB> all;
    for (const Node* node : b.nodesOf(region)) {
        const OperatorTraits traits = traitsOf(*node);
        if (const auto unpacked = traits.packedBits > 0 ? unpackedWeightOf(b.view(*node)) : std::nullopt) {
            all.push_back({node->input(std::max<int>(traits.weightInput, 0)), unpacked->real, unpacked->step});
        }
    }
    for (const ValueId id : b.weightsOf(region)) {
        if (const Value value = b.value(id); isNumeric(value) && std::ranges::count(all, id, &WeightOfB::id) == 0) {
            all.push_back({id, realOf(b, id, value.tensor())});
        }
    }
    return all;
}

std::vector<LineUp> weightLineUps(const Shape& a, const Shape& b) {
    std::vector<LineUp> options = lineUps(a, b);
    if (a.size() == 2 && a == b && a[0] == a[1] && a[0] > 1) {
        options.push_back({.permutation = {1, 0}});
    }
    // A 3 by 3 kernel over three colours has one shape in both layouts.
    if (a == b) {
        for (const TensorLayout layout : {TensorLayout::ChannelsFirst, TensorLayout::ChannelsLast}) {
            if (const std::optional<LineUp> move = hiddenChannelMove(a, layout)) {
                options.push_back(*move);
            }
        }
    }
    return options;
}

std::vector<WeightPair> pairWeights(const Alignment& alignment, const Region& regionA, const Region& regionB,
                                    bool isThorough) {
    const Pass& a = alignment.a();
    const Pass& b = alignment.b();
    std::vector<WeightPair> pairs;
    const std::vector<WeightOfB> others = regionA.stored.empty() ? std::vector<WeightOfB>() : weightsOfB(b, regionB);
    for (const ValueId id : regionA.stored) {
        const Value own = others.empty() || a.masks[id] ? Value() : a.value(id);
        if (!own.isTensor() || !isFloat(own.tensor().dtype())) {
            continue;
        }
        const Likeness likeness(own.tensor(), false);
        const WeightOfB* nearest = nullptr;
        LineUp form;
        double least = policy::alikeWeights;
        for (const WeightOfB& other : others) {
            for (const LineUp& lineUp : weightLineUps(own.tensor().shape(), other.real.shape())) {
                const double unlikeness = isFloat(other.real.dtype()) ? likeness.unlikeness(other.real, lineUp) : 1;
                if (unlikeness < least) {
                    least = unlikeness;
                    nearest = &other;
                    form = lineUp;
                }
            }
        }
        if (nearest != nullptr && (least > 0 || !haveSameBits(own.tensor(), nearest->real, form))) {
            WeightPair& pair = pairs.emplace_back(WeightPair{
                id, nearest->id, own.tensor(), convert(form.rearranged(nearest->real), own.tensor().dtype())});
            findStrays(b, *nearest, form, isThorough, pair);
        }
    }
    return pairs;
}

bool keepsBiases(const Alignment& alignment, const Region& regionA, const Region& regionB, const Offsets& offsets) {
    const std::vector<WeightOfB> others = weightsOfB(alignment.b(), regionB);
    std::vector<Tensor> biases = realWeightsOf(alignment.a(), regionA);
    std::erase_if(biases, [&](const Tensor& weight) { return weight.size() != offsets.channels; });
    return !biases.empty() && std::ranges::all_of(biases, [&](const Tensor& own) {
        return hasTwin(own, others,
                       [&](const Difference& gap) { return gap.error < policy::leastBiasChange * offsets.size; });
    });
}

bool hasScaledWeight(const Alignment& alignment, const Region& regionA, const Region& regionB) {
    const auto scales = [](const Node* node) {
        return familyOf(*node) == Family::Mul || familyOf(*node) == Family::Div;
    };
    if (regionA.nodes.size() != 1 || std::ranges::any_of(alignment.b().nodesOf(regionB), scales)) {
        return false;
    }
    // Most of the difference lies along the weight itself, where rounding puts next to none.
    const auto isScaled = [](const Difference& gap) {
        return gap.relative > policy::wrongWeightScale &&
               2 * std::sqrt(std::max(0.0, 1 - gap.cosine * gap.cosine)) < gap.relative;
    };
    const std::vector<WeightOfB> others = weightsOfB(alignment.b(), regionB);
    return std::ranges::any_of(realWeightsOf(alignment.a(), regionA), [&](const Tensor& own) {
        const bool isMatrix = std::ranges::count_if(own.shape(), [](std::int64_t extent) { return extent > 1; }) > 1;
        return isMatrix && hasTwin(own, others, isScaled);
    });
}

}  // namespace graphstep::diff
