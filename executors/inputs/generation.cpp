#include "executors/inputs/generation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
    const std::string lower = toLower(name);
    return std::ranges::any_of(words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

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

constexpr Family keepsIndices[] = {Family::Reshape, Family::Cast, Family::Expand, Family::Identity};

/// A bound on the indices that a gather may take from a table of this shape.
std::optional<std::int64_t> indexedExtent(const Node& gather, const Shape& table) {
    if (table.empty()) {
        return std::nullopt;
    }
    if (const std::int8_t axis = traitsOf(gather).indexedAxis; axis >= 0 && axis < std::ssize(table)) {
        return table[axis];
    }
    // Some dialects give the axis as an input; the table's least extent is then a safe bound.
    const Attribute* axis = gather.findAttribute("axis");
    const bool isFirstAxis = axis != nullptr ? describe(axis->value) == "0" : gather.inputs.size() == 2;
    return isFirstAxis ? table[0] : std::ranges::min(table);
}

/// The rows of the smallest table that the value indexes, looking through nodes that only reshape or cast it.
std::optional<std::int64_t> indexBound(const Graph& graph, const ValueInfo& value, int depth = 0) {
    std::optional<std::int64_t> bound;
    for (const NodeId consumer : value.consumers) {
        const Node& node = graph.nodes[consumer];
        std::optional<std::int64_t> found;
        const OperatorTraits traits = traitsOf(node);
        if (traits.family == Family::Gather && node.inputs.size() > 1 && node.inputs[0] != noValue &&
            &graph.value(node.inputs[0]) != &value) {
            found = indexedExtent(node, graph.value(node.inputs[0]).type().fixedShape().value_or(Shape()));
        } else if (depth < 4 && std::ranges::count(keepsIndices, traits.family) > 0 && node.output(0) != noValue) {
            found = indexBound(graph, graph.value(node.outputs[0]), depth + 1);
        }
        if (found > 0) {
            bound = std::min(*found, bound.value_or(*found));
        }
    }
    return bound;
}

Tensor generateIntegers(const Graph& graph, const ValueInfo& input, const Shape& shape, const Noise& noise) {
    const std::string& name = input.name();
    const DType type = input.type().dtype;
    const std::optional<std::int64_t> bound = indexBound(graph, input);
    if (mentions(name, {"token_type", "segment", "offset"})) {
        return Tensor::zeros(type, shape);
    }
    if (mentions(name, {"position"}) && !shape.empty()) {
        return tabulate(type, shape,
                        [&](std::int64_t i) { return double(i % shape.back() % bound.value_or(INT32_MAX)); });
    }
    if (name == "sr" || mentions(name, {"sample_rate", "sampling_rate"})) {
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
    if (mentions(input.name(), {"mask"})) {
        return Tensor::filled(type, shape, 1);
    }
    if (type == DType::Bool) {
        const bool isSwitch = elementCount(shape) == 1;
        return tabulate(type, shape, [&](std::int64_t i) {
            return double(isSwitch ? !mentions(input.name(), {"cache"}) : noise.bits(i) % 2);
        });
    }
    return isInteger(type) ? generateIntegers(graph, input, shape, noise)
                           : tabulate(type, shape, [&](std::int64_t i) { return noise.normal(i); });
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
    const TypeInfo& type = input.type();
    const std::vector<Dimension>& dims = *type.dims;
    const Dimension& dimension = dims[axis];
    const auto choose = [&]() -> std::int64_t {
        if (mentions(dimension.symbol, {"past"}) && !mentions(dimension.symbol, {"+"})) {
            return 0;
        }
        if (mentions(dimension.symbol, {"batch"}) ||
            (axis == 0 && !mentions(dimension.symbol, {"seq", "len", "time"}))) {
            return 1;
        }
        if (mentions(input.name(), {"past", "cache"})) {
            return 0;
        }
        if (mentions(dimension.symbol, {"chan"})) {
            return 3;
        }
        if (dims.size() == 4 && !mentions(dimension.symbol, {"seq"}) && !mentions(input.name(), {"mask"})) {
            return axis == 1 && !dims[3].isFixed() ? 3 : 224;  // A picture.
        }
        if (dimension.symbol.empty() && axis == 1 && dims.size() == 3 &&
            mentions(input.name(), {"state", "h0", "c0"})) {
            return 1;  // A recurrent state keeps its batch in the middle.
        }
        return isFloat(type.dtype) && dims.size() == 2 && !mentions(input.name(), {"mask"}) ? 512
                                                                                            : 8;  // Samples, or tokens.
    };
    return std::max(dimension.highest >= 0 ? std::min(choose(), dimension.highest) : choose(), dimension.lowest);
}

}  // namespace graphstep
