#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/graph.h"

namespace graphstep::hidetformat {

/// The keys in Node::metadata of a node's computations, one to a line, and of the whole text of its Task.
inline constexpr std::string_view expressionKey = "expression";
inline constexpr std::string_view taskKey = "task";

/// Empty if the node has no such entry.
[[nodiscard]] std::string_view metadataOf(const Node& node, std::string_view key);

/// "float32", "hidet.int64", "half". Unknown if it is no element type.
[[nodiscard]] DType typeNamed(std::string_view word);

struct Expression {
    enum class Kind : std::uint8_t {
        Literal,    ///< `text` is the number, and `type` its type.
        Variable,   ///< An index, a `let` name or a symbolic dimension.
        Element,    ///< `text`[operands].
        Operator,   ///< `text` is such as "+", "!" or "?", on one, two or three operands.
        Call,       ///< `text` is the function without its "generic_".
        Cast,       ///< To `type`.
        Let,        ///< variables[0] is operands[0] in operands[1].
        Reduce,     ///< `text` is the kind. The operands are the extents of `variables`, and then the body.
        ArgReduce,  ///< Likewise.
    };

    Kind kind = Kind::Literal;
    std::string text;
    DType type = DType::Unknown;
    std::vector<std::string> variables;
    std::vector<Expression> operands;
};

struct TaskTensor {
    std::string name;
    DType type = DType::Unknown;
    std::vector<Expression> shape;
    std::vector<std::string> axes;  ///< For a computation: the indices in `value`.
    Expression value;
};

/// What a node computes, element by element.
struct Task {
    std::vector<TaskTensor> parameters;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<TaskTensor> computations;  ///< In dependency order.
};

/// Fails with the line and the column of what it cannot read.
[[nodiscard]] Task parseTask(std::string_view text);
[[nodiscard]] Expression parseExpression(std::string_view text);

}  // namespace graphstep::hidetformat
