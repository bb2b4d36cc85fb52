#include "executors/diff/pairing/line_up.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "core/base/text.h"
#include "core/report/difference.h"
#include "core/tensor/convert.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/quantize.h"

namespace graphstep::diff {
namespace {

constexpr std::size_t mostLineUps = 6;

Shape withoutOnes(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

void addPermutations(const Shape& wanted, const Shape& given, Shape& chosen, std::vector<Shape>& found) {
    if (chosen.size() == wanted.size()) {
        found.push_back(chosen);
    }
    for (std::int64_t axis = 0; chosen.size() < wanted.size() && axis < std::ssize(given) && found.size() < mostLineUps;
         ++axis) {
        if (given[axis] == wanted[chosen.size()] && std::ranges::count(chosen, axis) == 0) {
            chosen.push_back(axis);
            addPermutations(wanted, given, chosen, found);
            chosen.pop_back();
        }
    }
}

bool isPerTensor(const std::optional<Quantization>& quantization) {
    return !quantization || quantization->scale.size() == 1;
}

Shape beforePermuting(std::span<const std::int64_t> positions, const Shape& shape, const Shape& permutation) {
    const Shape strides = stridesOf(shape);
    Shape sources(positions.size());
    for (std::size_t i = 0; i < positions.size(); ++i) {
        std::int64_t rest = positions[i];
        for (std::size_t axis = permutation.size(); axis-- > 0; rest /= shape[permutation[axis]]) {
            sources[i] += rest % shape[permutation[axis]] * strides[permutation[axis]];
        }
    }
    return sources;
}

Tensor elementsAt(const Tensor& tensor, std::span<const std::int64_t> positions) {
    Tensor picked = Tensor::uninitialized(tensor.dtype(), {std::ssize(positions)});
    const std::size_t width = elementSize(tensor.dtype());
    const std::byte* from = tensor.bytes();
    std::byte* to = picked.mutableBytes();
    const auto copy = [&](auto bytes) {
        for (std::size_t i = 0; i < positions.size(); ++i) {
            std::memcpy(to + i * bytes, from + positions[i] * bytes, bytes);
        }
    };
    // Nearly every element misses the cache, and only plain loads wait for many at once.
    width == sizeof(float) ? copy(std::integral_constant<std::size_t, sizeof(float)>()) : copy(width);
    return picked;
}

}  // namespace

Tensor LineUp::rearranged(const Tensor& b) const {
    Tensor tensor = b;
    if (const Shape longAxes = withoutOnes(b.shape()); !permutation.empty() && permutation.size() == longAxes.size()) {
        tensor = kernels::transpose(b.reshaped(longAxes), permutation);
    }
    return shape && elementCount(*shape) == tensor.size() ? tensor.reshaped(*shape) : tensor;
}

Value LineUp::operator()(const Value& b) const {
    if (!b.isTensor()) {
        return b;
    }
    const Tensor real = rearranged(dequantize ? kernels::dequantize(b.tensor(), *dequantize) : b.tensor());
    return quantize ? kernels::quantize(convert(real, DType::F32), *quantize, {.target = codeType}) : real;
}

std::vector<double> LineUp::at(const Tensor& b, std::span<const std::int64_t> positions) const {
    if (!isPerTensor(dequantize) || !isPerTensor(quantize)) {
        return LineUp().at((*this)(b).tensor(), positions);
    }
    const Shape longAxes = withoutOnes(b.shape());
    const bool isPermuted = !permutation.empty() && permutation.size() == longAxes.size();
    const Tensor picked = elementsAt(b, isPermuted ? beforePermuting(positions, longAxes, permutation) : positions);
    if (!dequantize && !quantize) {
        return toVector<double>(picked);
    }
    const auto scalar = [](std::optional<Quantization> one) {
        if (one) {
            one = {one->scale.reshaped({}),
                   one->zeroPoint ? std::optional(one->zeroPoint->reshaped({})) : std::nullopt};
        }
        return one;
    };
    const LineUp numbers{.dequantize = scalar(dequantize), .quantize = scalar(quantize), .codeType = codeType};
    return toVector<double>(numbers(picked).tensor());
}

std::string LineUp::describe() const {
    std::vector<std::string> words;
    if (dequantize || quantize) {
        words.emplace_back(!quantize ? "dequantised" : dequantize ? "requantised" : "quantised");
    }
    if (shape) {
        words.emplace_back(permutation.empty() ? "reshaped" : "transposed");
    }
    return join(words, ", ");
}

std::optional<LineUp> channelMove(const Shape& a, const Shape& b) {
    if (a.size() != b.size() || a.size() < 3) {
        return std::nullopt;
    }
    for (const std::ptrdiff_t second : {std::ssize(b) - 1, std::ptrdiff_t{2}}) {
        Shape axes(b.size());
        std::iota(axes.begin(), axes.end(), 0);
        std::rotate(axes.begin() + 1, axes.begin() + second, axes.end());
        if (!std::ranges::equal(a, axes, {}, {}, [&](std::int64_t axis) { return b[axis]; })) {
            continue;
        }
        Shape permutation;
        for (const std::int64_t axis : axes) {
            if (b[axis] != 1) {
                permutation.push_back(axis - std::count(b.begin(), b.begin() + axis, 1));
            }
        }
        return LineUp{.permutation = std::ranges::is_sorted(permutation) ? Shape() : permutation, .shape = a};
    }
    return std::nullopt;
}

bool areEqual(const Quantization& a, const Quantization& b) {
    const auto zeroPointOf = [](const Quantization& one) {
        return one.zeroPoint.value_or(Tensor::zeros(DType::I32, one.scale.shape()));
    };
    return measure(a.scale, b.scale).relative == 0 && measure(zeroPointOf(a), zeroPointOf(b)).relative == 0;
}

bool areOpposite(TensorLayout a, TensorLayout b) {
    return a != b && a != TensorLayout::Unknown && b != TensorLayout::Unknown;
}

std::optional<LineUp> hiddenChannelMove(const Shape& shape, TensorLayout wanted) {
    if (shape.size() < 3 || shape[1] == 1 ||
        std::ranges::count(shape.begin() + 1, shape.end(), shape[1]) != std::ssize(shape) - 1) {
        return std::nullopt;
    }
    Shape permutation(withoutOnes(shape).size());
    std::iota(permutation.begin(), permutation.end(), 0);
    const auto second = permutation.end() - (std::ssize(shape) - 1);
    std::rotate(second, wanted == TensorLayout::ChannelsFirst ? permutation.end() - 1 : second + 1, permutation.end());
    return LineUp{.permutation = permutation, .shape = shape};
}

std::vector<LineUp> lineUps(const Shape& a, const Shape& b) {
    if (a == b || elementCount(a) != elementCount(b)) {
        return std::vector<LineUp>(a == b ? 1 : 0);
    }
    const Shape wanted = withoutOnes(a);
    const Shape given = withoutOnes(b);
    std::vector<Shape> permutations;
    if (Shape chosen; std::ranges::is_permutation(wanted, given)) {
        addPermutations(wanted, given, chosen, permutations);
    }
    std::vector<LineUp> all;
    for (const Shape& permutation : permutations) {
        all.push_back({.permutation = std::ranges::is_sorted(permutation) ? Shape() : permutation, .shape = a});
    }
    if (const std::optional<LineUp> move = channelMove(a, b)) {
        std::erase_if(all, [&](const LineUp& other) { return other.permutation == move->permutation; });
        all.insert(all.begin(), *move);
    }
    if (wanted != given) {
        all.push_back({.shape = a});
    }
    return all;
}

std::vector<LineUp> lineUps(const Pass& a, ValueId idA, const Shape& shapeA, const Pass& b, ValueId idB) {
    const std::shared_ptr<const ValueSummary> other = b.summary(idB);
    if (!other || other->kind != ValueKind::Tensor) {
        return {};
    }
    std::vector<LineUp> all = lineUps(shapeA, other->shape);
    if (all.empty()) {
        return all;
    }
    const TensorLayout layout = a.graph->value(idA).layout;
    if (const std::optional<LineUp> move = shapeA == other->shape && areOpposite(layout, b.graph->value(idB).layout)
                                               ? hiddenChannelMove(shapeA, layout)
                                               : std::nullopt) {
        all.insert(all.begin(), *move);
    }
    const DType type = a.dtype(idA);
    std::optional<Quantization> own = isInteger(type) && bitWidth(type) <= 16 ? a.quantization(idA) : std::nullopt;
    std::optional<Quantization> theirs = b.quantization(idB);
    if (isInteger(type) && isInteger(other->dtype) && (!own || !theirs || areEqual(*own, *theirs))) {
        return all;
    }
    if (!isFloat(other->dtype) && !theirs) {
        own.reset();
    }
    if (!own && bitWidth(type) <= 8) {
        theirs.reset();
    }
    for (LineUp& lineUp : all) {
        lineUp.dequantize = theirs;
        lineUp.quantize = own;
        lineUp.codeType = type;
    }
    return all;
}

}  // namespace graphstep::diff
