#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "core/formats/records/record.h"

namespace graphstep::tosaformat {

using records::Field;

enum class FieldKind { Flag, Integer, List, ShortList, Text, Bytes, Element, Type, ResizeMode, NanMode, Rounding };

struct AttributeField {
    Field field;
    FieldKind kind;
    bool isAddition;  ///< Early files of the layout lack it, so it has no default.
};

struct AttributeTable {
    std::string_view name;
    std::vector<AttributeField> fields;
};

/// How one generation of files numbers its operators and types, and lays out its attributes.
struct Layout {
    std::string_view title;
    // Each list starts at number 1.
    std::vector<std::string_view> operators;
    std::vector<std::string_view> types;
    std::vector<std::string_view> tableNames;
    std::map<std::string_view, AttributeTable> tableOfOperator;  ///< Only for operators that have attributes.
    bool hasTablePerOperator = false;
};

/// 0.60 to 0.90.
[[nodiscard]] const Layout& earlyLayout();
/// The first drafts of 1.0, which keep the early operator numbers.
[[nodiscard]] const Layout& candidateLayout();
/// 1.0 and 1.1.
[[nodiscard]] const Layout& finalLayout();

/// The members of the enumeration that a field of this kind holds.
[[nodiscard]] std::span<const std::string_view> wordsOf(FieldKind kind, const Layout& layout);

}  // namespace graphstep::tosaformat
