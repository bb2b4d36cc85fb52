#include "executors/inputs/generation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/tensor/convert.h"
#include "executors/inputs/input_kinds.h"

namespace graphstep {
namespace {

/// Random numbers addressed by position (SplitMix64), so they are the same on any thread and any standard library.
class Noise {
public:
    Noise(std::uint64_t seed, std::string_view name) : key_(seed) {
        for (const char letter : name) {
            key_ = bits(std::uint8_t(letter));
        }
    }

    [[nodiscard]] std::uint64_t bits(std::int64_t index) const {
        std::uint64_t x = key_ + (index + 1) * 0x9e3779b97f4a7c15;
        x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
        x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
        return x ^ (x >> 31);
    }

    [[nodiscard]] double normal(std::int64_t index) const {
        const std::uint64_t x = bits(index);
        return std::sqrt(-2 * std::log((double(x >> 32) + 1) * 0x1p-32)) *
               std::cos(std::numbers::pi * double(x & 0xffffffff) * 0x1p-31);
    }

private:
    std::uint64_t key_;
};

Tensor tabulate(DType type, const Shape& shape, const std::function<double(std::int64_t)>& element) {
    Tensor tensor = Tensor::uninitialized(type, shape);
    parallelFor(tensor.size(), 4096, [&](std::int64_t begin, std::int64_t end) {
        std::vector<double> chunk(end - begin);
        std::ranges::generate(chunk, [&, index = begin]() mutable { return element(index++); });
        convertElements(DType::F64, chunk.data(), type, tensor.mutableBytes() + begin * elementSize(type), end - begin);
    });
    return tensor;
}

Tensor generateIntegers(const Graph& graph, const ValueInfo& input, const Shape& shape, const Noise& noise) {
    const DType type = input.type().dtype;
    const InputKind kind = kindOf(input);
    const std::optional<std::int64_t> bound = indexBound(graph, input);
    if (kind == InputKind::Segments || kind == InputKind::Offset) {
        return Tensor::zeros(type, shape);
    }
    if ((kind == InputKind::Positions || kind == InputKind::Beams) && !shape.empty()) {
        const std::int64_t most = kind == InputKind::Beams ? INT32_MAX : bound.value_or(INT32_MAX);
        return tabulate(type, shape, [&](std::int64_t i) { return double(i % shape.back() % most); });
    }
    if (kind == InputKind::SampleRate) {
        return Tensor::filled(type, shape, 16000);
    }
    if (!bound && elementCount(shape) == 1) {
        return Tensor::filled(type, shape, 1);  // A count, a length or a switch.
    }
    // Narrow types hold pixels or quantised values; wide ones hold ids, which must stay small to be valid.
    const bool isData = !bound && bitWidth(type) <= 8;
    const std::int64_t lowest = isData ? lowestInteger(type) : 0;
    const std::uint64_t count = std::min<std::uint64_t>(
        isData ? 256 : bound.value_or(10), std::min<std::uint64_t>(highestInteger(type), INT32_MAX) - lowest + 1);
    return tabulate(type, shape, [&](std::int64_t i) { return double(lowest + std::int64_t(noise.bits(i) % count)); });
}

Tensor generateTensor(const Graph& graph, const ValueInfo& input, const Shape& shape, const Noise& noise) {
    const DType type = input.type().dtype;
    if (type == DType::String) {
        Tensor words = Tensor::uninitialized(type, shape);
        std::ranges::generate(words.mutableData<StringHandle>(),
                              [&, i = 0]() mutable { return StringHandle(text("word{}", noise.bits(i++) % 10)); });
        return words;
    }
    if (kindOf(input) == InputKind::Mask) {
        return Tensor::filled(type, shape, 1);
    }
    if (type == DType::Bool) {
        const bool isSwitch = elementCount(shape) == 1;
        return tabulate(type, shape, [&](std::int64_t i) {
            return double(isSwitch ? kindOf(input) != InputKind::CacheSwitch : noise.bits(i) % 2);
        });
    }
    return isInteger(type) ? generateIntegers(graph, input, shape, noise)
                           : tabulate(type, shape, [&](std::int64_t i) { return noise.normal(i); });
}

std::int64_t usualExtent(AxisKind kind) {
    switch (kind) {
        case AxisKind::Past:
            return 0;
        case AxisKind::Batch:
            return 1;
        case AxisKind::Channels:
            return 3;
        case AxisKind::Length:
            return 8;
        case AxisKind::Side:
            return 224;
        case AxisKind::Samples:
            return 512;
    }
    return 1;
}

}  // namespace

Value generateInput(const Graph& graph, const ValueInfo& input, const Shape& shape, std::uint64_t seed) {
    const TypeInfo& type = input.type();
    if (type.dtype == DType::Unknown || std::ranges::count(type.containers, ValueKind::Map) > 0) {
        fail(ErrorKind::InvalidInput, "the input '{}' is {}, which cannot be generated; give it a value", input.name(),
             describe(type));
    }
    Value value = generateTensor(graph, input, shape, Noise(seed, input.name()));
    for (auto kind = type.containers.rbegin(); kind != type.containers.rend(); ++kind) {
        value = *kind == ValueKind::Optional ? Value::optional(value) : Value::sequence({value});
    }
    return value;
}

Tensor generateWeight(const ValueInfo& weight, std::uint64_t seed) {
    const Shape& shape = weight.weight->shape();
    const DType type = weight.weight->dtype();
    const Noise noise(seed, weight.name());
    if (!isFloat(type)) {
        return tabulate(type, shape, [&](std::int64_t i) { return double(noise.bits(i) % 2); });
    }
    // A vector may be a variance or a scale, so it is kept positive.
    if (std::ranges::count_if(shape, [](std::int64_t extent) { return extent > 1; }) <= 1) {
        return tabulate(type, shape, [&](std::int64_t i) { return 0.5 + double(noise.bits(i) >> 40) * 0x1p-25; });
    }
    const std::int64_t fanIn = shape.size() == 2 ? shape[0] : elementCount(std::span(shape).subspan(1));
    return tabulate(type, shape, [&](std::int64_t i) { return noise.normal(i) / std::sqrt(double(fanIn)); });
}

std::int64_t defaultExtent(const ValueInfo& input, std::size_t axis) {
    const Dimension& dimension = (*input.type().dims)[axis];
    const std::int64_t usual = usualExtent(axisKindOf(input, axis));
    return std::max(dimension.highest >= 0 ? std::min(usual, dimension.highest) : usual, dimension.lowest);
}

}  // namespace graphstep
