#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/graph/graph.h"

namespace graphstep::tosaformat {

/// Node::version counts tenths: 6 for 0.60, 10 for 1.0.
inline constexpr std::int64_t firstVersion = 6;
inline constexpr std::int64_t version10 = 10;
inline constexpr std::int64_t version11 = 11;

/// Keys of Node::metadata, whose value is the name of the variable's tensor.
inline constexpr std::string_view readsVariable = "reads variable";
inline constexpr std::string_view writesVariable = "writes variable";
/// A key of Node::metadata on a MUL from a draft of 1.0, whose value is the file's version.
inline constexpr std::string_view draftKey = "draft";

/// Unknown for a type that graphstep cannot hold. A SHAPE is a vector of I64.
[[nodiscard]] DType typeNamed(std::string_view name);

struct Signature;

/// A node's inputs and arguments, whichever version it follows. An argument, such as a zero point or the start of a
/// slice, is an attribute in some versions and an input in others.
class Operands {
public:
    /// `values` are the inputs of a run. Without them, the declared types and the constants are all that is known.
    /// Fails if the node has the wrong number of inputs or outputs.
    Operands(const Signature& signature, const Graph& graph, const Node& node, std::span<const Value> values);

    [[nodiscard]] const Graph& graph() const { return graph_; }
    [[nodiscard]] const Node& node() const { return node_; }
    [[nodiscard]] std::size_t inputCount() const { return types_.size(); }
    [[nodiscard]] const TypeInfo& type(std::size_t input) const { return types_[input]; }
    [[nodiscard]] DType dtype(std::size_t input = 0) const { return types_[input].dtype; }
    /// Only for an input whose shape is fixed.
    [[nodiscard]] Shape shape(std::size_t input = 0) const { return types_[input].fixedShape().value(); }
    [[nodiscard]] const TypeInfo& result(std::size_t output = 0) const;
    /// The position of an input among the signature's parameters, and its name there.
    [[nodiscard]] std::size_t parameterOf(std::size_t input) const { return parameters_[input]; }
    [[nodiscard]] std::string_view nameOf(std::size_t input) const;
    /// The input that gives an argument, unless an attribute does.
    [[nodiscard]] std::optional<std::size_t> inputFor(std::string_view name) const;

    /// None if only a run can tell.
    [[nodiscard]] std::optional<Tensor> value(std::size_t input) const;
    /// An attribute comes as I64, or as F64 if it is real.
    [[nodiscard]] std::optional<Tensor> findArgument(std::string_view name) const;
    // These fail where findArgument() has nothing.
    [[nodiscard]] Tensor argument(std::string_view name) const;
    [[nodiscard]] Shape list(std::string_view name) const;
    [[nodiscard]] std::int64_t integer(std::string_view name) const;
    // False or empty if the node has no such attribute.
    [[nodiscard]] bool flag(std::string_view name) const;
    [[nodiscard]] std::string word(std::string_view name) const;

private:
    [[nodiscard]] const Attribute* attributeFor(std::string_view name) const;

    const Signature& signature_;
    const Graph& graph_;
    const Node& node_;
    std::span<const Value> values_;
    std::vector<TypeInfo> types_;
    std::vector<std::size_t> parameters_;
};

/// Fails with the first validity rule that a node breaks, as far as its file tells. Unknown operators pass.
void checkDeclared(const Graph& graph, const Node& node);

struct CheckedCall {
    Operands operands;
    Shape resultShape;  ///< Empty for an operator with bodies.
};

/// Applies the same rules to the inputs of a run, so that no kernel is given an invalid node.
[[nodiscard]] CheckedCall checkCall(const Graph& graph, const Node& node, std::span<const Value> values);

}  // namespace graphstep::tosaformat
