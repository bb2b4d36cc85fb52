#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/graph/type_info.h"
#include "core/graph/weight.h"

namespace graphstep {

using AttributeValue = std::variant<std::int64_t, double, std::string, std::vector<std::int64_t>, std::vector<double>,
                                    std::vector<std::string>, Weight::Pointer, TypeInfo>;

struct Attribute {
    std::string name;
    AttributeValue value;
};

/// The attribute as T: bool, std::int64_t, double, std::string, a vector of one of the last three, Tensor or TypeInfo.
/// Text is parsed ("1, 2", "[1, 2]", "1.0", "True"), since some formats store nothing else. Fails if it is no T.
template <typename T>
[[nodiscard]] T attributeAs(const Attribute& attribute);

/// The value as a person would write it, with long lists cut after `limit` items.
[[nodiscard]] std::string describe(const AttributeValue& value, std::size_t limit = 64);

}  // namespace graphstep
