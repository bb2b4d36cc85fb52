#include "core/formats/tflite/options.h"

#include <flatbuffers/flexbuffers.h>

#include <cstring>

#include "core/base/text.h"
#include "core/formats/tflite/builtins.h"
#include "core/formats/tflite/tflite_dialect.h"
#include "core/graph/unread.h"

namespace graphstep::tfliteformat {
namespace {

// Custom options can hold a whole model or vocabulary, and any number of operators can share them.
constexpr std::size_t largestFlexbuffer = 1 << 14;
constexpr std::size_t mostKeys = 64;
constexpr std::size_t longestText = 256;

AttributeValue flexValue(flexbuffers::Reference value) {
    if (value.IsIntOrUint() || value.IsBool()) {
        return value.AsInt64();
    }
    if (value.IsFloat()) {
        return value.AsDouble();
    }
    if (value.IsString()) {
        return value.AsString().str().substr(0, longestText);
    }
    const auto numbers = [](const auto& items) -> AttributeValue {
        std::vector<double> all;
        for (std::size_t i = 0; i < items.size() && i < longestText && items[i].IsNumeric(); ++i) {
            all.push_back(items[i].AsDouble());
        }
        return all.size() == items.size() ? AttributeValue(all) : counted(std::int64_t(items.size()), "item");
    };
    return value.IsTypedVector() ? numbers(value.AsTypedVector())
           : value.IsVector()    ? numbers(value.AsVector())
                                 : std::string("...");
}

/// Each key of a map becomes an attribute. Anything else is one attribute that gives its size.
void readFlexbuffer(std::string_view bytes, const std::string& prefix, std::string_view whole, Node& node) {
    if (bytes.empty()) {
        return;
    }
    if (bytes.size() <= largestFlexbuffer) {
        // The copy is aligned, and ends in a zero for the sake of keys.
        std::vector<std::uint8_t> copy(bytes.begin(), bytes.end());
        copy.push_back(0);
        std::vector<std::uint8_t> visited;
        if (flexbuffers::VerifyBuffer(copy.data(), bytes.size(), &visited)) {
            const flexbuffers::Reference root = flexbuffers::GetRoot(copy.data(), bytes.size());
            const flexbuffers::Map map = root.AsMap();
            if (root.IsMap() && map.size() <= mostKeys && map.Keys().size() == map.size()) {
                for (std::size_t i = 0; i < map.size(); ++i) {
                    const std::string_view key = map.Keys()[i].AsKey();
                    node.attributes.push_back(
                        {prefix + std::string(key.substr(0, longestText)), flexValue(map.Values()[i])});
                }
                return;
            }
        }
    }
    node.attributes.push_back({std::string(whole), counted(std::ssize(bytes), "byte")});
}

void readCustomOptions(const Record& op, std::string_view file, Node& node) {
    const std::int64_t offset = longOf(op, {9, "large_custom_options_offset"});
    const Blob blob = offset > 1 ? blobAt(offset, longOf(op, {10, "large_custom_options_size"}), std::ssize(file))
                                 : op.bytes({5, "custom_options"});
    const std::string_view bytes = blob.view(file);
    // MediaPipe stores a C struct here, although the file calls it a flexbuffer.
    if (std::int32_t numbers[3]; node.op == "Convolution2DTransposeBias" && bytes.size() == sizeof(numbers)) {
        std::memcpy(numbers, bytes.data(), sizeof(numbers));
        const std::string padding = numbers[0] == 1 ? "SAME" : numbers[0] == 2 ? "VALID" : std::to_string(numbers[0]);
        node.attributes = {
            {"padding", padding}, {"stride_w", std::int64_t{numbers[1]}}, {"stride_h", std::int64_t{numbers[2]}}};
    } else {
        readFlexbuffer(bytes, "", "custom_options", node);
    }
}

/// None for a list that is not there. `table` is null if the operator has none.
std::optional<AttributeValue> optionValue(const Record* table, Field field, const Option& option) {
    const auto number = [&](int width) {
        return table != nullptr ? table->integer(field, width).value_or(option.fallback) : option.fallback;
    };
    switch (option.kind) {
        case OptionKind::Integer:
            return number(4);
        case OptionKind::Long:
            return number(8);
        case OptionKind::Flag:
            return std::int64_t{number(1) != 0};
        case OptionKind::Real:
            // By its shortest digits, so that 0.2 is not shown as 0.20000000298.
            return parseReal(text("{}", floatFromBits(number(4)))).value_or(floatFromBits(number(4)));
        case OptionKind::Type:
            return std::string(name(elementType(number(1))));
        case OptionKind::Word: {
            const std::vector<std::string_view> words = wordsOf(option.name);
            return number(1) < std::ssize(words) ? std::string(words[number(1)]) : std::to_string(number(1));
        }
        case OptionKind::Text:
            return table != nullptr ? table->string(field) : std::string();
        case OptionKind::Integers:
        case OptionKind::Longs:
            return table != nullptr
                       ? std::optional<AttributeValue>(table->integers(field, option.kind == OptionKind::Longs ? 8 : 4))
                       : std::nullopt;
        case OptionKind::Reals: {
            const std::vector<float> values = table != nullptr ? floatsOf(*table, field) : std::vector<float>();
            return std::vector<double>(values.begin(), values.end());
        }
        default:
            return std::nullopt;
    }
}

/// The table that `known` describes, or null. Any other table that holds something is marked.
Record::Pointer findTable(const Record& op, const OptionTable& known, Node& node) {
    Record::Pointer found;
    for (const auto& [slot, base] : {std::pair(3, 0), std::pair(11, secondUnion)}) {
        const std::int64_t number = byteOf(op, {slot, "builtin_options_type"});
        Record::Pointer table = number != 0 ? op.child({slot + 1, "builtin_options"}) : nullptr;
        if (table && base + number == known.number) {
            found = std::move(table);
        } else if (table && !table->otherFields({}).empty()) {
            markUnread(node, text("the option table number {} on {}", number, node.op));
        }
    }
    return found;
}

}  // namespace

std::vector<SubgraphUse> readOptions(const Record& op, std::string_view file, Node& node) {
    if (node.domain == customDomain) {
        readCustomOptions(op, file, node);
        return {};
    }
    const OptionTable& known = optionTableOf(node.op);
    const Record::Pointer table = findTable(op, known, node);
    std::vector<SubgraphUse> uses;
    for (int slot = 0; slot < std::ssize(known.slots); ++slot) {
        const Option& option = known.slots[slot];
        const Field field{slot, option.name};
        if (option.kind == OptionKind::Subgraph) {
            uses.push_back({std::string(option.name), table ? intOf(*table, field) : 0});
        } else if (option.kind == OptionKind::Flexbuffer && table) {
            readFlexbuffer(table->bytes(field).view(file), text("{}.", option.name), option.name, node);
        } else if (option.name == "quantized_bias_type" && (!table || byteOf(*table, field) == 0)) {
            continue;  // Float32 is how it says that it is not set.
        } else if (std::optional<AttributeValue> value = optionValue(table.get(), field, option)) {
            node.attributes.push_back({std::string(option.name), *std::move(value)});
        }
    }
    if (table) {
        for (std::string& part : laterFields(*table, int(known.slots.size()), "the options of " + node.op)) {
            markUnread(node, std::move(part));
        }
    }
    return uses;
}

}  // namespace graphstep::tfliteformat
