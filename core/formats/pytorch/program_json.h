#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "core/graph/attribute.h"

// The JSON of an exported program. Each accessor fails with what is missing or of the wrong kind.
namespace graphstep::pytorchformat {

using Json = nlohmann::json;

/// Takes the bare Infinity and NaN that older versions write, as strings.
[[nodiscard]] Json parseJson(std::string_view content);

/// Null if there is none.
[[nodiscard]] const Json& optionalMember(const Json& object, const std::string& key);
[[nodiscard]] const Json& member(const Json& object, const std::string& key);
[[nodiscard]] const Json& listIn(const Json& json);
const Json& listIn(Json&& json) = delete;
[[nodiscard]] const std::string& textIn(const Json& json);

/// An object with one key, which says what its value is: {"as_int": 3}.
struct Tagged {
    std::string_view tag;
    const Json& value;
};
[[nodiscard]] Tagged tagged(const Json& json);

/// The name of the value that an argument stands for, or null if it is no single value.
[[nodiscard]] const std::string* valueNameIn(const Json& argument);
/// An argument that holds no values. None for None, and for a kind that graphstep does not know.
[[nodiscard]] std::optional<AttributeValue> literalIn(const Json& argument);
/// An argument that is one written number, as an I64, F64 or Bool scalar.
[[nodiscard]] std::optional<Tensor> numberIn(const Json& argument);

}  // namespace graphstep::pytorchformat
