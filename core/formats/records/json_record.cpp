#include <algorithm>
#include <cctype>
#include <charconv>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/formats/pasted_text.h"
#include "core/formats/records/record.h"

namespace graphstep::records {
namespace {

using Json = nlohmann::json;

bool isWordLetter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
}

std::string strictWord(std::string_view word) {
    const char* end = word.data() + word.size();
    if (std::uint64_t number = 0;
        word.starts_with("0x") && std::from_chars(word.data() + 2, end, number, 16).ptr == end) {
        return std::to_string(number);
    }
    const bool isLiteral = (word[0] >= '0' && word[0] <= '9') || word == "true" || word == "false" || word == "null";
    return isLiteral ? std::string(word) : '"' + std::string(word) + '"';
}

/// Strict JSON with the same line numbers.
std::string strictJson(std::string_view source) {
    std::string strict;
    std::size_t lastSign = 0;  // In `strict`: the last character that is not blank.
    for (std::size_t at = 0; at < source.size();) {
        const std::string_view rest = source.substr(at);
        std::size_t length = 1;
        if (rest.starts_with("//") || rest.starts_with("/*")) {
            length =
                std::min(rest[1] == '/' ? rest.find('\n') : std::min(rest.find("*/", 2), rest.size()) + 2, rest.size());
            strict.append(std::ranges::count(rest.substr(0, length), '\n'), '\n');
        } else if (rest[0] == '"') {
            while (length < rest.size() && rest[length] != '"') {
                length += rest[length] == '\\' ? 2 : 1;
            }
            strict += rest.substr(0, ++length);
        } else if (isWordLetter(rest[0])) {
            length = std::ranges::find_if_not(rest, isWordLetter) - rest.begin();
            strict += strictWord(rest.substr(0, length));
        } else {
            if ((rest[0] == ']' || rest[0] == '}') && strict[lastSign] == ',') {
                strict[lastSign] = ' ';
            }
            strict += rest[0];
        }
        if (rest[0] != '/' && std::isspace(static_cast<unsigned char>(rest[0])) == 0) {
            lastSign = strict.size() - 1;
        }
        at += length;
    }
    return strict;
}

void require(bool isRight, const Json& value, Field field, std::string_view wanted) {
    if (!isRight) {
        fail(ErrorKind::InvalidFile, "'{}' holds {}, where {} is needed", field.name,
             value.is_primitive() ? value.dump().substr(0, 40) : text("an {}", value.type_name()), wanted);
    }
}

std::int64_t integerIn(const Json& value, Field field, int width) {
    if (value.is_boolean()) {
        return value.get<bool>() ? 1 : 0;
    }
    const std::int64_t highest = width == 1 ? UINT8_MAX : INT64_MAX >> (64 - 8 * width);
    const std::int64_t lowest = width == 1 ? 0 : -highest - 1;
    const bool fits = value.is_number_unsigned() ? value.get<std::uint64_t>() <= std::uint64_t(highest)
                                                 : value.is_number_integer() && value.get<std::int64_t>() >= lowest;
    if (!fits) {
        require(false, value, field, text("an integer in [{}, {}]", lowest, highest));
    }
    return value.get<std::int64_t>();
}

std::string stringIn(const Json& value, Field field) {
    require(value.is_string(), value, field, "a string");
    return value.get<std::string>();
}

class JsonRecord final : public Record {
public:
    JsonRecord(std::shared_ptr<const Json> root, const Json& object, Field field)
        : root_(std::move(root)), object_(object) {
        require(object.is_object(), object, field, "an object");
    }

    [[nodiscard]] std::optional<std::int64_t> integer(Field field, int width) const override {
        const Json* value = find(field);
        return value != nullptr ? std::optional(integerIn(*value, field, width)) : std::nullopt;
    }

    [[nodiscard]] std::vector<std::int64_t> integers(Field field, int width) const override {
        std::vector<std::int64_t> all;
        for (const Json& item : items(field)) {
            all.push_back(integerIn(item, field, width));
        }
        return all;
    }

    [[nodiscard]] std::string string(Field field) const override {
        const Json* value = find(field);
        return value != nullptr ? stringIn(*value, field) : std::string();
    }

    [[nodiscard]] std::vector<std::string> strings(Field field) const override {
        std::vector<std::string> all;
        for (const Json& item : items(field)) {
            all.push_back(stringIn(item, field));
        }
        return all;
    }

    [[nodiscard]] Blob bytes(Field field) const override {
        auto spelled = std::make_shared<std::string>();
        for (const Json& item : items(field)) {
            spelled->push_back(char(integerIn(item, field, 1)));
        }
        return {.size = std::ssize(*spelled), .spelled = spelled};
    }

    [[nodiscard]] Pointer child(Field field) const override {
        const Json* value = find(field);
        return value != nullptr ? std::make_unique<JsonRecord>(root_, *value, field) : nullptr;
    }

    [[nodiscard]] std::vector<Pointer> children(Field field) const override {
        std::vector<Pointer> all;
        for (const Json& item : items(field)) {
            all.push_back(std::make_unique<JsonRecord>(root_, item, field));
        }
        return all;
    }

    [[nodiscard]] std::string word(Field field, int width, std::span<const std::string_view> names) const override {
        const Json* value = find(field);
        if (value == nullptr || !value->is_string()) {
            return Record::word(field, width, names);
        }
        const auto spelled = value->get<std::string>();
        return spelled == "NONE" || spelled == "UNKNOWN" ? std::string() : spelled;
    }

    [[nodiscard]] std::vector<std::pair<std::string, std::string>> spelledFields() const override {
        std::vector<std::pair<std::string, std::string>> fields;
        for (const auto& [key, value] : object_.items()) {
            // Printing recurses, so nested values are not printed.
            const bool isFlat = std::all_of(value.begin(), value.end(), [](const Json& x) { return x.is_primitive(); });
            fields.emplace_back(key, value.is_string() ? value.get<std::string>() : isFlat ? value.dump() : "...");
        }
        return fields;
    }

    [[nodiscard]] std::vector<std::string> otherFields(std::span<const Field> known) const override {
        std::vector<std::string> names;
        for (const auto& [key, value] : object_.items()) {
            if (!value.is_null() && std::ranges::find(known, key, &Field::name) == known.end()) {
                names.push_back(key);
            }
        }
        return names;
    }

private:
    [[nodiscard]] const Json* find(Field field) const {
        const auto found = object_.find(field.name);
        return found != object_.end() && !found->is_null() ? &*found : nullptr;
    }

    [[nodiscard]] std::span<const Json> items(Field field) const {
        const Json* value = find(field);
        if (value == nullptr) {
            return {};
        }
        require(value->is_array(), *value, field, "a list");
        return value->get_ref<const Json::array_t&>();
    }

    std::shared_ptr<const Json> root_;
    const Json& object_;
};

}  // namespace

Record::Pointer openJson(std::string_view source) {
    const std::string strict = strictJson(source);
    try {
        const auto root = std::make_shared<const Json>(Json::parse(strict));
        return std::make_unique<JsonRecord>(root, *root, Field{0, "the file"});
    } catch (const Json::parse_error& error) {
        const std::string_view message = error.what();
        throw Error(ErrorKind::InvalidFile, std::string(message.substr(message.find(": ") + 2, 200)),
                    text("line {}", lineAt(strict, error.byte > 0 ? error.byte - 1 : 0)));
    } catch (const Json::exception& error) {
        fail(ErrorKind::InvalidFile, "the JSON cannot be read: {}", error.what());
    }
}

}  // namespace graphstep::records
