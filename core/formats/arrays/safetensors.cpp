#include "core/formats/arrays/safetensors.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/json_integers.h"
#include "core/base/text.h"
#include "core/tensor/packing.h"

namespace graphstep::arrays {
namespace {

std::uint64_t headerLength(std::string_view bytes) {
    std::uint64_t length = 0;
    std::memcpy(&length, bytes.data(), sizeof length);
    return length;
}

DType typeNamed(const std::string& word) {
    std::string spelling = toLower(word);
    std::erase(spelling, '_');
    const std::optional<DType> type = word == "F8_E4M3" ? DType::F8E4M3FN
                                      : word == "F4"    ? DType::F4E2M1
                                                        : dtypeNamed(spelling);
    if (!type) {
        fail(ErrorKind::Unsupported, "the safetensors type '{}' cannot be read", word);
    }
    return *type;
}

}  // namespace

bool isSafetensors(std::string_view bytes) {
    return bytes.size() > 9 && bytes[8] == '{' && headerLength(bytes) <= bytes.size() - 8;
}

std::vector<NamedValue> parseSafetensors(std::string_view bytes) {
    const std::string_view data = bytes.substr(8 + headerLength(bytes));
    std::vector<NamedValue> values;
    try {
        const auto header = nlohmann::json::parse(bytes.substr(8, headerLength(bytes)));
        for (const auto& [key, entry] : header.items()) {
            if (key == "__metadata__") {
                continue;
            }
            const std::uint64_t begin = integerIn(entry.at("data_offsets").at(0));
            const std::uint64_t end = integerIn(entry.at("data_offsets").at(1));
            if (begin > end || end > data.size()) {
                fail(ErrorKind::InvalidFile, "'{}' lies at bytes {} to {}, and the data has {}", key, begin, end,
                     data.size());
            }
            const DType type = typeNamed(entry.at("dtype").get<std::string>());
            values.push_back({key, unpack(type, integersIn(entry.at("shape")), data.substr(begin, end - begin))});
        }
    } catch (const nlohmann::json::exception& error) {
        fail(ErrorKind::InvalidFile, "the safetensors header is malformed: {}", error.what());
    }
    return values;
}

}  // namespace graphstep::arrays
