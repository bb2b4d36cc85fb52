#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

namespace graphstep {

// For .cpp files only: the JSON header is slow to compile.

using Json = nlohmann::ordered_json;

/// Strict JSON has no word for a non-finite number, so those are strings.
[[nodiscard]] inline Json jsonNumber(double value) {
    if (std::isfinite(value)) {
        return value;
    }
    return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
}

/// Names come from files and need not be UTF-8; bad bytes become U+FFFD.
[[nodiscard]] inline std::string jsonText(const Json& value, int indent = -1) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace graphstep
