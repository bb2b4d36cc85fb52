#include "core/formats/pytorch/program_json.h"

#include <algorithm>
#include <limits>

#include "core/base/error.h"
#include "core/base/json_integers.h"
#include "core/formats/pytorch/element_types.h"

namespace graphstep::pytorchformat {
namespace {

std::string withQuotedNonFinites(std::string_view content) {
    std::string quoted;
    std::size_t copied = 0;
    bool isInString = false;
    for (std::size_t at = 0; at < content.size(); ++at) {
        const char letter = content[at];
        if (isInString || letter == '"') {
            at += letter == '\\' ? 1 : 0;
            isInString = isInString != (letter == '"');
            continue;
        }
        for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
            if (letter == word[0] && content.substr(at).starts_with(word)) {
                quoted += text("{}\"{}\"", content.substr(copied, at - copied), word);
                copied = at + word.size();
                at = copied - 1;
            }
        }
    }
    return quoted.append(content.substr(copied));
}

double realIn(const Json& json) {
    if (json.is_number()) {
        return json.get<double>();
    }
    const std::string& word = textIn(json);
    if (word != "Infinity" && word != "-Infinity" && word != "NaN") {
        fail(ErrorKind::InvalidFile, "a number is expected in place of '{}'", word.substr(0, 40));
    }
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return word == "NaN" ? std::numeric_limits<double>::quiet_NaN() : word == "Infinity" ? infinity : -infinity;
}

std::string flagIn(const Json& json) {
    if (!json.is_boolean()) {
        fail(ErrorKind::InvalidFile, "true or false is expected in place of {}", json.type_name());
    }
    return json.get<bool>() ? "True" : "False";
}

template <typename Read>
auto itemsIn(const Json& list, Read read) {
    std::vector<std::decay_t<decltype(read(list))>> items;
    for (const Json& item : listIn(list)) {
        items.push_back(read(item));
    }
    return items;
}

std::string wordFor(const Json& code, std::initializer_list<std::string_view> words) {
    const std::int64_t index = integerIn(code);
    return index > 0 && index <= std::ssize(words) ? std::string(words.begin()[index - 1]) : std::to_string(index);
}

}  // namespace

Json parseJson(std::string_view content) {
    try {
        return Json::parse(withQuotedNonFinites(content));
    } catch (const Json::exception& error) {
        const std::string_view what = error.what();
        throw Error(ErrorKind::InvalidFile, std::string(what.substr(what.find("] ") + 2, 300)));
    }
}

const Json& optionalMember(const Json& object, const std::string& key) {
    static const Json none;
    const auto found = object.find(key);
    return found != object.end() ? *found : none;
}

const Json& member(const Json& object, const std::string& key) {
    const Json& found = optionalMember(object, key);
    if (found.is_null()) {
        fail(ErrorKind::InvalidFile, "\"{}\" is missing", key);
    }
    return found;
}

const Json& listIn(const Json& json) {
    if (!json.is_array()) {
        fail(ErrorKind::InvalidFile, "a list is expected in place of {}", json.type_name());
    }
    return json;
}

const std::string& textIn(const Json& json) {
    if (!json.is_string()) {
        fail(ErrorKind::InvalidFile, "a string is expected in place of {}", json.type_name());
    }
    return json.get_ref<const std::string&>();
}

Tagged tagged(const Json& json) {
    if (!json.is_object() || json.size() != 1) {
        fail(ErrorKind::InvalidFile, "an object with one key is expected in place of this {}", json.type_name());
    }
    return {json.begin().key(), json.begin().value()};
}

const std::string* valueNameIn(const Json& argument) {
    const auto [tag, value] = tagged(argument);
    if (tag == "as_tensor" || tag == "as_custom_obj") {
        // Some versions write an optional tensor as its bare name.
        return &textIn(value.is_string() ? value : member(value, "name"));
    }
    if (tag == "as_sym_int" || tag == "as_sym_float" || tag == "as_sym_bool" || tag == "as_optional_tensor") {
        const auto [innerTag, inner] = tagged(value);
        return innerTag == "as_name"     ? &textIn(inner)
               : innerTag == "as_tensor" ? &textIn(member(inner, "name"))
                                         : nullptr;
    }
    return tag == "as_name" ? &textIn(value) : nullptr;
}

std::optional<AttributeValue> literalIn(const Json& argument) {
    const auto [tag, value] = tagged(argument);
    if (tag == "as_int") {
        return integerIn(value);
    }
    if (tag == "as_ints") {
        return integersIn(listIn(value));
    }
    if (tag == "as_float") {
        return realIn(value);
    }
    if (tag == "as_floats") {
        return itemsIn(value, realIn);
    }
    if (tag == "as_bool") {
        return flagIn(value);
    }
    if (tag == "as_bools") {
        return itemsIn(value, flagIn);
    }
    if (tag == "as_string" || tag == "as_operator") {
        return textIn(value);
    }
    if (tag == "as_strings") {
        return itemsIn(value, textIn);
    }
    if (tag == "as_scalar_type") {
        return std::string(name(typeWithCode(integerIn(value))));
    }
    if (tag == "as_device") {
        return textIn(member(value, "type"));
    }
    if (tag == "as_layout") {
        return wordFor(value,
                       {"sparse_coo", "sparse_csr", "sparse_csc", "sparse_bsr", "sparse_bsc", "mkldnn", "strided"});
    }
    if (tag == "as_memory_format") {
        return wordFor(value, {"contiguous_format", "channels_last", "channels_last_3d", "preserve_format"});
    }
    const bool isSymbolic = tag == "as_sym_int" || tag == "as_sym_float" || tag == "as_sym_bool";
    return isSymbolic && !tagged(value).tag.starts_with("as_sym") ? literalIn(value) : std::nullopt;
}

std::optional<Tensor> numberIn(const Json& argument) {
    const auto [tag, value] = tagged(argument);
    if (tag == "as_int") {
        return Tensor::scalar(integerIn(value));
    }
    if (tag == "as_float") {
        return Tensor::scalar(realIn(value));
    }
    return tag == "as_bool" ? std::optional(Tensor::scalar(flagIn(value) == "True")) : std::nullopt;
}

}  // namespace graphstep::pytorchformat
