#include "core/graph/attribute.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

template <typename T>
constexpr bool isList = false;
template <typename T>
constexpr bool isList<std::vector<T>> = true;

template <typename T>
constexpr std::string_view wantedWord() {
    if constexpr (isList<T>) {
        using Item = typename T::value_type;
        return std::is_integral_v<Item>         ? "a list of integers"
               : std::is_floating_point_v<Item> ? "a list of numbers"
                                                : "a list of strings";
    } else if constexpr (std::is_same_v<T, bool>) {
        return "true or false";
    } else if constexpr (std::is_arithmetic_v<T>) {
        return std::is_integral_v<T> ? "an integer" : "a number";
    } else {
        return std::is_same_v<T, Tensor> ? "a tensor" : std::is_same_v<T, TypeInfo> ? "a type" : "a string";
    }
}

template <typename To, typename From>
std::optional<To> coerce(const From& from) {
    if constexpr (std::is_same_v<To, From>) {
        return from;
    } else if constexpr (std::is_same_v<To, Tensor> && std::is_same_v<From, Weight::Pointer>) {
        return from->load();
    } else if constexpr (std::is_arithmetic_v<To> && std::is_same_v<From, std::int64_t>) {
        return To(from);
    } else if constexpr (std::is_integral_v<To> && std::is_same_v<From, double>) {
        return from == std::trunc(from) && std::abs(from) < 0x1p63 ? std::optional(To(from)) : std::nullopt;
    } else if constexpr (std::is_arithmetic_v<To> && std::is_same_v<From, std::string>) {
        if (const std::string word = toLower(trim(from)); word == "true" || word == "false") {
            return To(word == "true");
        }
        if (const std::optional<std::int64_t> integer = parseInteger(from)) {
            return To(*integer);
        }
        const std::optional<double> real = parseReal(from);
        return real ? coerce<To>(*real) : std::nullopt;
    } else if constexpr (isList<To> && std::is_same_v<From, std::string>) {
        std::string_view inner = trim(from);
        if ((inner.starts_with('[') && inner.ends_with(']')) || (inner.starts_with('(') && inner.ends_with(')'))) {
            inner = trim(inner.substr(1, inner.size() - 2));
        }
        inner.remove_suffix(inner.ends_with(',') ? 1 : 0);
        const std::vector<std::string_view> pieces = split(inner, ',');
        return coerce<To>(std::vector<std::string>(pieces.begin(), pieces.end()));
    } else if constexpr (isList<To> && isList<From>) {
        To list;
        for (const auto& item : from) {
            auto converted = coerce<typename To::value_type>(item);
            if (!converted) {
                return std::nullopt;
            }
            list.push_back(*std::move(converted));
        }
        return list;
    } else {
        return std::nullopt;
    }
}

template <typename T>
std::string describeAs(const T& value, std::size_t limit) {
    if constexpr (isList<T>) {
        std::vector<std::string> items;
        for (std::size_t i = 0; i < std::min(value.size(), limit); ++i) {
            items.push_back(describeAs(value[i], limit));
        }
        if (value.size() > limit) {
            items.push_back(text("... ({} in all)", groupedDigits(std::ssize(value))));
        }
        return "[" + join(items, ", ") + "]";
    } else if constexpr (std::is_same_v<T, Weight::Pointer>) {
        if (value->availability() == Weight::Availability::Stored &&
            value->size() <= std::min<std::int64_t>(limit, 16)) {
            return toText(value->load());
        }
        return describe(TypeInfo::of(value->dtype(), value->shape()));
    } else if constexpr (std::is_same_v<T, TypeInfo>) {
        return describe(value);
    } else if constexpr (std::is_same_v<T, double>) {
        // Most formats store 32 bits, whose shortest form is what the author typed.
        return double(float(value)) == value ? text("{}", float(value)) : text("{}", value);
    } else {
        return text("{}", value);
    }
}

}  // namespace

template <typename T>
T attributeAs(const Attribute& attribute) {
    std::optional<T> value = std::visit([](const auto& stored) { return coerce<T>(stored); }, attribute.value);
    if (!value) {
        fail(ErrorKind::InvalidValue, "the attribute {} is '{}', and {} is needed", attribute.name,
             describe(attribute.value, 8), wantedWord<T>());
    }
    return *std::move(value);
}

template bool attributeAs(const Attribute&);
template std::int64_t attributeAs(const Attribute&);
template double attributeAs(const Attribute&);
template std::string attributeAs(const Attribute&);
template std::vector<std::int64_t> attributeAs(const Attribute&);
template std::vector<double> attributeAs(const Attribute&);
template std::vector<std::string> attributeAs(const Attribute&);
template Tensor attributeAs(const Attribute&);
template TypeInfo attributeAs(const Attribute&);

std::string describe(const AttributeValue& value, std::size_t limit) {
    return std::visit([&](const auto& stored) { return describeAs(stored, limit); }, value);
}

}  // namespace graphstep
