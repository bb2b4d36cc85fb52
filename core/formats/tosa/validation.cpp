#include <algorithm>
#include <functional>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tosa/operands.h"
#include "core/formats/tosa/signatures.h"
#include "core/tensor/convert.h"

namespace graphstep::tosaformat {
namespace {

constexpr ErrorKind invalid = ErrorKind::InvalidValue;

/// Goes through the operands in order, keeping the rows of types that admit all so far.
class TypeMatcher {
public:
    TypeMatcher(const Signature& signature, const Operands& op) : op_(op), bound_(signature.parameters.size()) {
        for (const TypeRow& row : signature.types) {
            if (op.node().version >= row.since && op.node().version < row.until) {
                rows_.push_back(&row);
            }
        }
    }

    void matchInput(std::size_t input) {
        const std::size_t parameter = op_.parameterOf(input);
        const TypeChoice repeated{.sameAs = parameter};
        match(op_.nameOf(input), op_.dtype(input), [&](const TypeRow& row) -> const TypeChoice& {
            return bound_[parameter] != DType::Unknown ? repeated : row.parameters[parameter];
        });
        bound_[parameter] = op_.dtype(input);
    }

    void match(std::string_view role, DType found, const std::function<const TypeChoice&(const TypeRow&)>& choiceIn) {
        std::set<DType> allowed;
        std::erase_if(rows_, [&](const TypeRow* row) {
            const std::vector<DType> types = typesOf(choiceIn(*row), *row);
            allowed.insert(types.begin(), types.end());
            return std::ranges::count(types, found) == 0;
        });
        if (rows_.empty()) {
            std::vector<std::string> names;
            for (const DType type : allowed) {
                names.emplace_back(name(type));
            }
            fail(invalid, "its {} is {}, and {} needs {}{}", role, name(found), op_.node().op,
                 names.size() > 1 ? "one of " : "",
                 join(names, ", ") + (bound_[0] != DType::Unknown ? text(" with {} data", name(bound_[0])) : ""));
        }
    }

private:
    [[nodiscard]] std::vector<DType> typesOf(const TypeChoice& choice, const TypeRow& row) const {
        if (!choice.sameAs) {
            return choice.types;
        }
        const DType same = bound_[*choice.sameAs];
        return same != DType::Unknown ? std::vector{same} : typesOf(row.parameters[*choice.sameAs], row);
    }

    const Operands& op_;
    std::vector<const TypeRow*> rows_;
    std::vector<DType> bound_;  ///< For each parameter; Unknown for one that is an attribute.
};

void checkTypes(const Signature& signature, const Operands& op) {
    TypeMatcher matcher(signature, op);
    for (std::size_t input = 0; input < op.inputCount(); ++input) {
        matcher.matchInput(input);
    }
    for (std::size_t output = 0; output < op.node().outputs.size(); ++output) {
        matcher.match("output", op.result(output).dtype, &TypeRow::result);
    }
    const std::string accumulator = op.word("acc_type") + op.word("accum_dtype");
    if (!accumulator.empty() && !signature.types.front().accumulator.types.empty()) {
        matcher.match("accumulator", typeNamed(accumulator), &TypeRow::accumulator);
    }
}

/// Only 8-bit integers may be offset, and unsigned 16-bit ones by half their range.
void checkZeroPoint(const Operands& op, std::string_view parameter) {
    const bool isOutput = parameter == "output_zp";
    const DType type = isOutput ? op.result().dtype : op.dtype(parameter == "weight_zp" || parameter == "b_zp" ? 1 : 0);
    const std::optional<Tensor> given = op.findArgument(parameter);
    if (!given) {
        return;
    }
    if (given->size() != 1) {
        fail(invalid, "its {} is {}, and a single value is needed", parameter, describe(*given));
    }
    const auto value = toScalar<double>(*given);
    const bool isUnsigned16 =
        type == DType::U16 || (type == DType::I16 && op.flag(isOutput ? "output_unsigned" : "input_unsigned"));
    if (value != 0 && type != DType::I8 && type != DType::U8 &&
        !(isUnsigned16 && (value == 32768 || value == -32768))) {
        fail(invalid, "its {} is {}, and for {} data it must be 0{}", parameter, value, name(type),
             isUnsigned16 ? " or 32768" : "");
    }
}

/// In the drafts of 1.0, MUL's shift has rank 0.
bool isDraftShift(const Operands& op, std::size_t input) {
    return op.node().op == "MUL" && op.type(input).dims->empty() &&
           std::ranges::count(op.node().metadata, draftKey,
                              [](const auto& entry) { return std::string_view(entry.first); }) > 0;
}

void checkArguments(const Signature& signature, const Operands& op) {
    for (const Parameter& parameter : signature.parameters) {
        const std::optional<std::size_t> input = parameter.isArgument ? op.inputFor(parameter.name) : std::nullopt;
        if (input && !parameter.isShape && op.node().version >= version10 && op.type(*input).dims &&
            op.type(*input).dims->size() != 1 && !isDraftShift(op, *input)) {
            fail(invalid, "its {} is {}, and rank 1 is needed", parameter.name, describe(op.type(*input)));
        }
        if (parameter.name.ends_with("_zp")) {
            checkZeroPoint(op, parameter.name);
        }
    }
    if (const std::string mode = op.word("nan_mode");
        !mode.empty() && mode != "UNKNOWN" && mode != "PROPAGATE" && mode != "IGNORE") {
        fail(invalid, "its nan_mode is {}, and it must be PROPAGATE or IGNORE", mode);
    }
    if (const std::string mode = op.word("rounding_mode");
        !mode.empty() && mode != "SINGLE_ROUND" && mode != "INEXACT_ROUND" && mode != "DOUBLE_ROUND") {
        fail(invalid, "its rounding_mode is {}, and it must be SINGLE_ROUND, INEXACT_ROUND or DOUBLE_ROUND", mode);
    }
}

using Types = std::vector<TypeInfo>;

Types typesOf(const Graph& graph, std::span<const ValueId> ids) {
    Types types;
    for (const ValueId id : ids) {
        types.push_back(id != noValue ? graph.value(id).declared : TypeInfo());
    }
    return types;
}

void requireMatching(const Types& found, std::string_view role, const Types& wanted, std::string_view other) {
    if (found.size() != wanted.size()) {
        fail(invalid, "{} number {}, but {} number {}", role, found.size(), other, wanted.size());
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
        const std::optional<Shape> shape = found[i].fixedShape();
        if (found[i].isKnown() && wanted[i].isKnown() &&
            (found[i].dtype != wanted[i].dtype || (shape && !wanted[i].admits(*shape)))) {
            fail(invalid, "at position {}, {} have {}, but {} have {}", i, role, describe(found[i]), other,
                 describe(wanted[i]));
        }
    }
}

void requireCondition(const TypeInfo& type, std::string_view role) {
    if (type.isKnown() && (type.dtype != DType::Bool || elementCount(type.fixedShape().value_or(Shape())) != 1)) {
        fail(invalid, "{} is {}, and a single bool is needed", role, describe(type));
    }
}

void checkBodies(const Graph& graph, const Node& node) {
    if (node.bodies.size() != 2) {
        fail(invalid, "{} needs 2 graphs, but has {}", node.op, node.bodies.size());
    }
    const bool isLoop = node.op == "WHILE_LOOP";
    Types inputs = typesOf(graph, node.inputs);
    const Types outputs = typesOf(graph, node.outputs);
    if (isLoop) {
        requireMatching(outputs, "its outputs", inputs, "its inputs");
    } else {
        requireCondition(inputs.front(), "its condition");
        inputs.erase(inputs.begin());
    }
    for (const Body& body : node.bodies) {
        const Types results = typesOf(*body.graph, body.graph->outputs);
        requireMatching(typesOf(*body.graph, body.graph->inputs), "the inputs of its " + body.role, inputs,
                        "those that it passes");
        if (!isLoop || &body != &node.bodies.front()) {
            requireMatching(results, "the outputs of its " + body.role, outputs, "its own");
        } else if (results.size() != 1) {
            fail(invalid, "its {} gives {}, and 1 is needed", body.role, counted(std::ssize(results), "output"));
        } else {
            requireCondition(results.front(), "the output of its " + body.role);
        }
    }
}

bool areTypesKnown(const Operands& op) {
    for (std::size_t input = 0; input < op.inputCount(); ++input) {
        if (op.dtype(input) == DType::Unknown) {
            return false;
        }
    }
    return std::ranges::none_of(op.node().outputs,
                                [&](ValueId id) { return op.graph().value(id).declared.dtype == DType::Unknown; });
}

bool areShapesKnown(const Signature& signature, const Operands& op) {
    for (std::size_t input = 0; input < op.inputCount(); ++input) {
        if (!op.type(input).fixedShape() || (signature.parameters[op.parameterOf(input)].isShape && !op.value(input))) {
            return false;
        }
    }
    return true;
}

Shape check(const Signature& signature, const Operands& op) {
    if (!signature.results) {
        checkBodies(op.graph(), op.node());
    }
    if (signature.rule == nullptr || !areTypesKnown(op)) {
        return {};
    }
    checkTypes(signature, op);
    checkArguments(signature, op);
    if (!areShapesKnown(signature, op)) {
        return {};
    }
    Shape shape = signature.rule(op);
    for (std::size_t output = 0; output < op.node().outputs.size(); ++output) {
        if (!op.result(output).admits(shape)) {
            fail(invalid, "its output is declared as {}, but its inputs and attributes give the shape {}",
                 describe(op.result(output)), describe(shape));
        }
    }
    return shape;
}

}  // namespace

void checkDeclared(const Graph& graph, const Node& node) {
    if (const Signature* signature = findSignature(node.op)) {
        check(*signature, Operands(*signature, graph, node, {}));
    }
}

CheckedCall checkCall(const Graph& graph, const Node& node, std::span<const Value> values) {
    const Signature* signature = findSignature(node.op);
    if (signature == nullptr) {
        fail(ErrorKind::Unsupported, "the operator is not supported");
    }
    const Operands op(*signature, graph, node, values);
    if (signature->rule != nullptr && !areTypesKnown(op)) {
        fail(ErrorKind::Unsupported, "the element type of an input or output is not supported");
    }
    return {op, check(*signature, op)};
}

}  // namespace graphstep::tosaformat
