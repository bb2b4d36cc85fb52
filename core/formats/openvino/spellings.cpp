#include "core/formats/openvino/spellings.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::openvinoformat {

DType typeNamed(std::string_view word) {
    std::string lower = toLower(word);
    if (lower.starts_with("fp")) {
        lower.erase(1, 1);
    }
    return lower == "boolean"  ? DType::Bool
           : lower == "bin"    ? DType::U1
           : lower == "f8e4m3" ? DType::F8E4M3FN
                               : dtypeNamed(lower).value_or(DType::Unknown);
}

std::optional<std::vector<Dimension>> parseDimensions(std::string_view shape) {
    std::string_view list = trim(shape);
    if (list.starts_with('[') && list.ends_with(']')) {
        list = list.substr(1, list.size() - 2);
    }
    if (list == "...") {
        return std::nullopt;
    }
    const auto number = [&](std::string_view word, std::int64_t ifOpen) {
        const std::optional<std::int64_t> value =
            word.empty() || word == "?" || word == "-1" ? ifOpen : parseInteger(word);
        if (!value || *value < ifOpen) {
            fail(ErrorKind::InvalidFile, "'{}' in the shape '{}' is not an extent, '?' or a range such as 1..4", word,
                 shape);
        }
        return *value;
    };
    std::vector<Dimension> dims;
    for (const std::string_view word : split(list, ',')) {
        const std::size_t dots = word.find("..");
        dims.push_back(dots == std::string_view::npos ? Dimension{.extent = number(word, -1)}
                                                      : Dimension{.lowest = number(word.substr(0, dots), 0),
                                                                  .highest = number(word.substr(dots + 2), -1)});
    }
    return dims;
}

std::vector<std::string> parseNames(std::string_view names) {
    std::vector<std::string> list(1);
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i] == ',') {
            list.emplace_back();
        } else {
            list.back() += names[names.substr(i).starts_with("\\,") ? ++i : i];
        }
    }
    std::erase(list, "");
    return list;
}

}  // namespace graphstep::openvinoformat
