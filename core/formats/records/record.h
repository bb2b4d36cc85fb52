#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The tables of a flatbuffer, read without code generated from a schema.
namespace graphstep::records {

/// A flatbuffer finds a field by its position in its table, and JSON by its name.
struct Field {
    int slot;
    std::string_view name;
};

/// Bytes that stay in the model's file, or that were spelled out in it as numbers.
struct Blob {
    std::int64_t size = 0;
    std::int64_t fileOffset = 0;
    std::shared_ptr<const std::string> spelled;

    /// `file` is the content of the model's file.
    [[nodiscard]] std::string_view view(std::string_view file) const {
        return spelled ? std::string_view(*spelled) : file.substr(fileOffset, size);
    }
};

/// One table of a file in either encoding. An absent field is empty; a malformed one fails.
class Record {
public:
    using Pointer = std::unique_ptr<Record>;
    virtual ~Record() = default;

    /// `width` is the size of a number in a flatbuffer, in bytes. Only those of one byte are unsigned.
    [[nodiscard]] virtual std::optional<std::int64_t> integer(Field field, int width) const = 0;
    [[nodiscard]] virtual std::vector<std::int64_t> integers(Field field, int width) const = 0;
    [[nodiscard]] virtual std::string string(Field field) const = 0;
    [[nodiscard]] virtual std::vector<std::string> strings(Field field) const = 0;
    [[nodiscard]] virtual Blob bytes(Field field) const = 0;
    /// Null if absent.
    [[nodiscard]] virtual Pointer child(Field field) const = 0;
    [[nodiscard]] virtual std::vector<Pointer> children(Field field) const = 0;

    /// A member of an enumeration that `names` lists from 1 on. Empty for 0, and the number if it has no name.
    [[nodiscard]] virtual std::string word(Field field, int width, std::span<const std::string_view> names) const {
        const std::int64_t number = integer(field, width).value_or(0);
        if (number == 0) {
            return {};
        }
        return number > 0 && number <= std::ssize(names) ? std::string(names[number - 1]) : std::to_string(number);
    }
    /// Each field's name and its value as text, if the encoding names its fields.
    [[nodiscard]] virtual std::vector<std::pair<std::string, std::string>> spelledFields() const { return {}; }
    /// The fields that are set and are not among `known`, by name or else by slot.
    [[nodiscard]] virtual std::vector<std::string> otherFields(std::span<const Field> known) const = 0;
};

/// Every offset is verified before it is followed. The records refer to `bytes`.
[[nodiscard]] Record::Pointer openFlatbuffer(std::string_view bytes);
/// JSON as flatc reads it: keys and enumerators need no quotes, and comments and trailing commas are allowed.
[[nodiscard]] Record::Pointer openJson(std::string_view source);

}  // namespace graphstep::records
