#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/dtype.h"

// What the numbers in a file stand for: operators, their option tables and element types.
namespace graphstep::tfliteformat {

/// "CONV_2D", or "BUILTIN_250" for a code that is not known.
[[nodiscard]] std::string builtinName(std::int64_t code);

/// Unknown for a variant and for a code that is not known. A resource is its variable's name, so a String.
[[nodiscard]] DType elementType(std::int64_t code);

/// Added to the number of an option table that belongs to an operator's second union.
inline constexpr int secondUnion = 1000;

enum class OptionKind : char {
    Integer = 'i',
    Long = 'l',
    Flag = 'b',
    Real = 'f',
    Text = 's',
    Integers = 'I',
    Longs = 'L',
    Reals = 'F',
    Type = 't',
    Word = 'w',      ///< A member of an enumeration.
    Subgraph = 'g',  ///< Becomes a body, whose role is the field's name.
    Flexbuffer = 'x',
    Retired = '-',
};

struct Option {
    std::string_view name;
    OptionKind kind = OptionKind::Retired;
    std::int64_t fallback = 0;
};

struct OptionTable {
    int number = 0;  ///< In its union. 0 if the operator has no options that we know.
    std::vector<Option> slots;
};

[[nodiscard]] const OptionTable& optionTableOf(std::string_view op);

/// The members of the enumeration in an option of kind Word, from 0 on.
[[nodiscard]] std::vector<std::string_view> wordsOf(std::string_view option);

/// For four operators the file lists the data after a shape, an axis or indices. A node has it first, as in every
/// other dialect, and that input in its place. This gives the file's position of the data.
[[nodiscard]] std::size_t positionOfData(std::string_view op);

/// In the node's order. May be short or empty.
[[nodiscard]] std::vector<std::string> operandNames(std::string_view op);

}  // namespace graphstep::tfliteformat
