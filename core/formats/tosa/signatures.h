#pragma once

#include <string_view>
#include <vector>

#include "core/formats/tosa/operands.h"

namespace graphstep::tosaformat {

struct Parameter {
    std::string_view name;
    bool isArgument = false;  ///< It may be an attribute.
    bool isShape = false;     ///< An argument that decides the result's shape.
};

/// The types that one operand may have.
struct TypeChoice {
    std::vector<DType> types;
    std::optional<std::size_t> sameAs;  ///< That of an earlier parameter instead.
};

/// One allowed mix of types.
struct TypeRow {
    std::int64_t since = 0;
    std::int64_t until = INT64_MAX;
    std::vector<TypeChoice> parameters;
    TypeChoice result;
    TypeChoice accumulator;
};

/// Checks a node whose input shapes and shape arguments are known, and gives the shape of its results.
using ShapeRule = Shape (*)(const Operands&);

struct Signature {
    std::vector<Parameter> parameters;
    bool isVariadic = false;  ///< The last parameter repeats.
    std::optional<std::size_t> results;
    std::vector<TypeRow> types;  ///< Empty if any will do.
    ShapeRule rule = nullptr;
};

/// Null for an operator that is not known.
[[nodiscard]] const Signature* findSignature(std::string_view op);

/// The most inputs that a node can take, given the arguments that it has as attributes.
[[nodiscard]] std::size_t mostInputs(const Node& node);

/// The attributes that an operator has in any version, between spaces.
[[nodiscard]] std::string_view attributesOf(std::string_view op);

/// What each input of a node is for. Empty if the operator is not known, or the node has the wrong number.
[[nodiscard]] std::vector<std::string> operandNames(const Graph& graph, const Node& node);

}  // namespace graphstep::tosaformat
