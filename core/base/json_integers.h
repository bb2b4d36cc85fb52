#pragma once

#include <cstdint>
#include <vector>

#include "core/base/error.h"

// The JSON library casts a float to an integer unchecked, so numbers from a file are read through these.
namespace graphstep {

[[nodiscard]] std::int64_t integerIn(const auto& json) {
    if (!json.is_number_integer()) {
        fail(ErrorKind::InvalidFile, "a whole number is expected in place of {}",
             json.is_number() ? json.dump() : json.type_name());
    }
    return json.template get<std::int64_t>();
}

[[nodiscard]] std::vector<std::int64_t> integersIn(const auto& list) {
    std::vector<std::int64_t> numbers;
    for (const auto& item : list) {
        numbers.push_back(integerIn(item));
    }
    return numbers;
}

}  // namespace graphstep
