#include "core/formats/arrays/json_arrays.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/arrays/npy.h"
#include "core/tensor/convert.h"

namespace graphstep::arrays {
namespace {

using Json = nlohmann::json;
using Leaves = std::vector<const Json*>;

constexpr std::string_view nonFiniteWords[] = {"NaN", "Infinity", "-Infinity"};

/// Python writes these words bare, which JSON does not allow.
std::string withQuotedWords(std::string_view json) {
    std::string result;
    bool inString = false;
    for (std::size_t at = 0; at < json.size();) {
        const auto isHere = [&](std::string_view word) { return !inString && json.substr(at).starts_with(word); };
        if (const auto* word = std::ranges::find_if(nonFiniteWords, isHere); word != std::end(nonFiniteWords)) {
            result.append("\"").append(*word).append("\"");
            at += word->size();
        } else {
            const std::size_t length = json[at] == '\\' ? 2 : 1;
            inString ^= json[at] == '"';
            result.append(json.substr(at, length));
            at += length;
        }
    }
    return result;
}

std::string shown(const Json& json) {
    return json.is_array() ? text("a list of {}", json.size()) : json.is_object() ? "an object" : json.dump();
}

void gather(const Json& json, const Shape& shape, std::size_t axis, Leaves& leaves) {
    const bool isLeaf = axis == shape.size();
    if (isLeaf ? json.is_array() : !json.is_array() || std::ssize(json) != shape[axis]) {
        fail(ErrorKind::InvalidFile, "the lists are uneven: the first ones give the shape {}, and axis {} also has {}",
             describe(shape), axis, shown(json));
    }
    if (isLeaf) {
        leaves.push_back(&json);
        return;
    }
    for (const Json& item : json) {
        gather(item, shape, axis + 1, leaves);
    }
}

double realOf(const Json& leaf) {
    if (leaf.is_number()) {
        return leaf.get<double>();
    }
    if (leaf.is_boolean()) {
        return leaf.get<bool>() ? 1 : 0;
    }
    if (!leaf.is_string() || std::ranges::count(nonFiniteWords, leaf.get<std::string>()) == 0) {
        fail(ErrorKind::InvalidFile, "a number is expected in place of {}", shown(leaf));
    }
    return parseReal(leaf.get<std::string>()).value_or(std::nan(""));
}

Tensor integersOf(const Leaves& leaves, const Shape& shape) {
    constexpr double exactBelow = 0x1p53;
    std::vector<std::int64_t> numbers;
    bool isLarge = false;
    bool isNegative = false;
    for (const Json* leaf : leaves) {
        const double real = realOf(*leaf);
        if (!leaf->is_number_integer() && (real != std::trunc(real) || std::abs(real) >= exactBelow)) {
            fail(ErrorKind::InvalidFile, "a whole number is expected in place of {}", shown(*leaf));
        }
        numbers.push_back(leaf->is_number_integer() ? leaf->get<std::int64_t>() : std::int64_t(real));
        isLarge |= real > 0 && numbers.back() < 0;
        isNegative |= real < 0;
    }
    if (isLarge && isNegative) {
        fail(ErrorKind::InvalidFile, "no integer type holds both negative numbers and those from 2^63 up");
    }
    return Tensor::of(shape, numbers).reinterpreted(isLarge ? DType::U64 : DType::I64);
}

DType writtenType(const Leaves& leaves) {
    const auto all = [&](auto holds) { return !leaves.empty() && std::ranges::all_of(leaves, holds); };
    if (all([](const Json* leaf) { return leaf->is_boolean(); })) {
        return DType::Bool;
    }
    if (all([](const Json* leaf) { return leaf->is_number_integer(); })) {
        return DType::I64;
    }
    return all([](const Json* leaf) { return leaf->is_string(); }) ? DType::String : DType::F64;
}

Tensor fromLists(const Json& json, DType wanted) {
    Shape shape;
    for (const Json* list = &json; list != nullptr && list->is_array();
         list = list->empty() ? nullptr : &list->front()) {
        shape.push_back(std::ssize(*list));
        if (std::ssize(shape) > limits::rank) {
            fail(ErrorKind::Limit, "the lists are nested more than {} deep", limits::rank);
        }
    }
    Leaves leaves;
    gather(json, shape, 0, leaves);
    const DType written = writtenType(leaves);
    const DType type = wanted == DType::Unknown ? written : wanted;
    if (type == DType::String && (written == type || leaves.empty())) {
        std::vector<std::string> strings;
        for (const Json* leaf : leaves) {
            strings.push_back(leaf->get<std::string>());
        }
        return Tensor::fromStrings(shape, strings);
    }
    if (isInteger(type) || type == DType::Bool) {
        const Tensor integers = integersOf(leaves, shape);
        return written == DType::Bool ? convert(integers, written) : integers;
    }
    std::vector<double> reals;
    for (const Json* leaf : leaves) {
        reals.push_back(realOf(*leaf));
    }
    return Tensor::of(shape, reals);
}

/// Polygraphy keeps an array as a .npy in base64, and an output's inside one more object.
Tensor tensorOf(const Json& json, DType wanted) {
    if (!json.is_object()) {
        return fromLists(json, wanted);
    }
    const Json& holder = json.contains("values") ? json["values"] : json;
    std::string npy;
    if (!holder.contains("array") || !absl::Base64Unescape(holder["array"].get_ref<const std::string&>(), &npy)) {
        fail(ErrorKind::InvalidFile, "an object stands in place of lists of numbers, and is no array of Polygraphy's");
    }
    return parseNpy(npy, wanted);
}

const Json* arraysIn(const Json& root) {
    if (const Json::json_pointer outputs("/lst/0/1/0/outputs"); root.contains(outputs)) {
        return &root.at(outputs);
    }
    return root.is_array() && !root.empty() && root.front().is_object() ? &root.front() : &root;
}

}  // namespace

std::vector<NamedValue> parseJsonArrays(std::string_view json, const WantedType& wanted) {
    try {
        const Json root = Json::parse(withQuotedWords(json));
        const Json& named = *arraysIn(root);
        if (!named.is_object()) {
            return {{.value = fromLists(named, wanted(""))}};
        }
        std::vector<NamedValue> values;
        for (const auto& [key, array] : named.items()) {
            try {
                values.push_back({key, tensorOf(array, wanted(key))});
            } catch (const Error& error) {
                throw error.within(text("array '{}'", key));
            }
        }
        return values;
    } catch (const Json::exception& error) {
        fail(ErrorKind::InvalidFile, "the JSON is malformed: {}", error.what());
    }
}

std::vector<std::string> shardsOf(std::string_view index) {
    try {
        const Json root = Json::parse(index);
        std::set<std::string> shards;
        for (const Json& file : root.at("weight_map")) {
            shards.insert(file.get<std::string>());
        }
        return {shards.begin(), shards.end()};
    } catch (const Json::exception& error) {
        fail(ErrorKind::InvalidFile, "the index of safetensors files is malformed: {}", error.what());
    }
}

}  // namespace graphstep::arrays
