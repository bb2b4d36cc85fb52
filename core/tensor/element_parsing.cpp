#include "core/tensor/element_parsing.h"

#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

Tensor parseWhole(DType type, const std::string& written) {
    std::uint64_t large = 0;
    const char* end = written.data() + written.size();
    if (const auto [stop, error] = std::from_chars(written.data(), end, large);
        error == std::errc() && stop == end && large <= highestInteger(type)) {
        return convert(Tensor::scalar(large), type);
    }
    if (const auto number = parseInteger(written); number && *number < 0 && *number >= lowestInteger(type)) {
        return convert(Tensor::scalar(*number), type);
    }
    fail(ErrorKind::InvalidInput, "'{}' is not a whole number in [{}, {}], as {} needs", written, lowestInteger(type),
         highestInteger(type), name(type));
}

}  // namespace

Tensor parseElement(DType type, std::string_view written) {
    if (type == DType::String) {
        return Tensor::fromStrings({}, std::vector{std::string(written)});
    }
    const std::string word = toLower(trim(written));
    if (word == "true" || word == "false") {
        return parseElement(type, word == "true" ? "1" : "0");
    }
    if (isInteger(type)) {
        return parseWhole(type, word);
    }
    if (type == DType::Bool) {
        if (word != "1" && word != "0") {
            fail(ErrorKind::InvalidInput, "'{}' is not true, false, 1 or 0", written);
        }
        return Tensor::scalar(word == "1");
    }
    if (!isFloat(type)) {
        fail(ErrorKind::Unsupported, "elements of {} cannot be typed in; replace the tensor from a file", name(type));
    }
    const std::optional<double> real = parseReal(word);
    if (!real) {
        fail(ErrorKind::InvalidInput, "'{}' is not a number, nan or inf", written);
    }
    Tensor element = convert(Tensor::scalar(*real), type);
    if (std::isfinite(*real) && !std::isfinite(toScalar<double>(element))) {
        fail(ErrorKind::InvalidInput, "{} is beyond the largest {}, which is {}", written, name(type),
             largestFloat(type));
    }
    return element;
}

}  // namespace graphstep
