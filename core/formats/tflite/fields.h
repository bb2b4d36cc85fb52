#pragma once

#include <algorithm>
#include <bit>

#include "core/base/error.h"
#include "core/formats/records/record.h"

// The kinds of field that TFLite has and Record does not spell out.
namespace graphstep::tfliteformat {

using records::Blob;
using records::Field;
using records::Record;

[[nodiscard]] inline std::int64_t byteOf(const Record& table, Field field) {
    return table.integer(field, 1).value_or(0);
}

[[nodiscard]] inline std::int64_t intOf(const Record& table, Field field) {
    return table.integer(field, 4).value_or(0);
}

[[nodiscard]] inline std::int64_t longOf(const Record& table, Field field) {
    return table.integer(field, 8).value_or(0);
}

[[nodiscard]] inline float floatFromBits(std::int64_t bits) {
    return std::bit_cast<float>(std::int32_t(bits));
}

[[nodiscard]] inline std::vector<float> floatsOf(const Record& table, Field field) {
    std::vector<float> values;
    for (const std::int64_t bits : table.integers(field, 4)) {
        values.push_back(floatFromBits(bits));
    }
    return values;
}

/// The fields that are set from slot `known` on, as "the field in slot 7 of <owner>".
[[nodiscard]] inline std::vector<std::string> laterFields(const Record& table, int known, std::string_view owner) {
    std::vector<Field> slots;
    for (int slot = 0; slot < known; ++slot) {
        slots.push_back({slot, {}});
    }
    std::vector<std::string> parts = table.otherFields(slots);
    for (std::string& part : parts) {
        part = text("the field {} of {}", part, owner);
    }
    return parts;
}

/// Bytes that lie after the flatbuffer proper. Fails unless the file holds them.
[[nodiscard]] inline Blob blobAt(std::int64_t offset, std::int64_t size, std::int64_t fileSize) {
    if (offset < 0 || size < 0 || offset > fileSize || size > fileSize - offset) {
        fail(ErrorKind::InvalidFile, "its {} bytes at offset {} pass the end of the file, which has {}", size, offset,
             fileSize);
    }
    return {size, offset};
}

}  // namespace graphstep::tfliteformat
