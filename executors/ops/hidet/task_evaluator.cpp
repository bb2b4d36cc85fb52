#include "executors/ops/hidet/task_evaluator.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "executors/kernels/support.h"
#include "executors/ops/hidet/scalar_math.h"

namespace graphstep::hidetops {
namespace {

using hidetformat::Expression;
using hidetformat::TaskTensor;
using Kind = Expression::Kind;

/// An expression ready to run, given the values of its variables by slot.
struct Term {
    DType type;
    std::function<Scalar(Scalar* slots)> run;
};

Term converted(Term term, DType type) {
    if (term.type == type) {
        return term;
    }
    return {type, [run = std::move(term.run), from = term.type, type](Scalar* slots) {
                return castScalar(run(slots), from, type);
            }};
}

Term constant(DType type, Scalar value) {
    return {type, [value](Scalar*) { return value; }};
}

/// Turns expressions into terms over the tensors and symbols known so far.
class Compiler {
public:
    std::map<std::string, Tensor> tensors;
    std::map<std::string, std::int64_t> symbols;

    /// Makes `variable` visible until as many pop() calls.
    std::size_t push(const std::string& variable, DType type) {
        scope_.emplace_back(variable, type);
        slotCount_ = std::max(slotCount_, scope_.size());
        return scope_.size() - 1;
    }
    void pop(std::size_t count) { scope_.resize(scope_.size() - count); }
    [[nodiscard]] std::size_t slotCount() const { return slotCount_; }

    Shape shapeOf(const TaskTensor& tensor) {
        Shape shape;
        for (const Expression& extent : tensor.shape) {
            const Term term = converted(compile(extent), DType::I64);
            shape.push_back(term.run(std::vector<Scalar>(slotCount_).data()).integer);
        }
        return shape;
    }

    Term compile(const Expression& expression) {
        switch (expression.kind) {
            case Kind::Literal:
                return constant(expression.type, castScalar({parseReal(expression.text).value_or(0),
                                                             parseInteger(expression.text).value_or(0)},
                                                            expression.type, expression.type));
            case Kind::Variable:
                return variable(expression.text);
            case Kind::Element:
                return element(expression);
            case Kind::Cast:
                kernels::requireLength(expression.operands.size(), 1, "a cast's operands");
                static_cast<void>(computeType(expression.type));
                return converted(compile(expression.operands[0]), expression.type);
            case Kind::Let:
                return let(expression);
            case Kind::Reduce:
            case Kind::ArgReduce:
                return reduction(expression);
            default:
                return expression.text == "?" || expression.text == "&&" || expression.text == "||"
                           ? choice(expression)
                           : operation(expression);
        }
    }

private:
    Term variable(const std::string& name) {
        for (std::size_t slot = scope_.size(); slot-- > 0;) {
            if (scope_[slot].first == name) {
                return {scope_[slot].second, [slot](Scalar* slots) { return slots[slot]; }};
            }
        }
        if (!symbols.contains(name)) {
            fail(ErrorKind::Unsupported, "its expression uses '{}', which is no index and no dimension of its inputs",
                 name);
        }
        return constant(DType::I32, {.integer = symbols[name]});
    }

    Term element(const Expression& expression) {
        if (!tensors.contains(expression.text)) {
            fail(ErrorKind::InvalidValue, "its expression reads '{}', which is not defined", expression.text);
        }
        const Tensor& stored = tensors[expression.text];
        kernels::requireLength(expression.operands.size(), stored.rank(), "the indices of '" + expression.text + "'");
        std::vector<Term> indices;
        for (const Expression& index : expression.operands) {
            const Term term = compile(index);
            indices.push_back(isFloat(term.type) ? converted(term, DType::I64) : term);
        }
        const auto read = [tensor = kernels::widen(stored), indices = std::move(indices),
                           name = expression.text](Scalar* slots) {
            std::int64_t flat = 0;
            for (std::size_t axis = 0; axis < indices.size(); ++axis) {
                const std::int64_t index = indices[axis].run(slots).integer;
                const std::int64_t extent = tensor.shape()[axis];
                if (index < 0 || index >= extent) {
                    fail(ErrorKind::InvalidValue, "index {} is outside [0, {}] for axis {} of '{}' {}", index,
                         extent - 1, axis, name, describe(tensor.shape()));
                }
                flat = flat * extent + index;
            }
            return tensor.dtype() == DType::F32   ? Scalar{tensor.data<float>()[flat]}
                   : tensor.dtype() == DType::F64 ? Scalar{tensor.data<double>()[flat]}
                                                  : Scalar{.integer = tensor.data<std::int64_t>()[flat]};
        };
        return {stored.dtype(), read};
    }

    Term let(const Expression& expression) {
        Term value = compile(expression.operands[0]);
        const std::size_t slot = push(expression.variables[0], value.type);
        Term body = compile(expression.operands[1]);
        pop(1);
        return {body.type, [slot, value = std::move(value.run), body = std::move(body.run)](Scalar* slots) {
                    slots[slot] = value(slots);
                    return body(slots);
                }};
    }

    /// Only the chosen side runs, because the condition is what keeps a padded read inside its tensor.
    Term choice(const Expression& expression) {
        Term condition = converted(compile(expression.operands[0]), DType::Bool);
        Term whenTrue =
            expression.text == "||" ? constant(DType::Bool, {.integer = 1}) : compile(expression.operands[1]);
        Term whenFalse = expression.text == "&&" ? constant(DType::Bool, {}) : compile(expression.operands.back());
        const DType type = expression.text == "?" ? commonType(whenTrue.type, whenFalse.type) : DType::Bool;
        return {type, [test = std::move(condition.run), yes = converted(std::move(whenTrue), type).run,
                       no = converted(std::move(whenFalse), type).run](Scalar* slots) {
                    return test(slots).integer != 0 ? yes(slots) : no(slots);
                }};
    }

    Term operation(const Expression& expression) {
        std::vector<Term> operands;
        DType common = DType::Bool;
        for (const Expression& operand : expression.operands) {
            common = commonType(common, operands.emplace_back(compile(operand)).type);
        }
        const ScalarOperation how = scalarOperation(expression.text, operands.size(), common);
        for (Term& operand : operands) {
            operand = converted(std::move(operand), how.operandType);
        }
        return {how.resultType, [how, operands = std::move(operands)](Scalar* slots) {
                    std::array<Scalar, 3> values{};
                    for (std::size_t i = 0; i < operands.size(); ++i) {
                        values[i] = operands[i].run(slots);
                    }
                    const Scalar result = how.apply(values[0], values[1], values[2]);
                    return how.resultType == DType::Bool ? result : castScalar(result, how.resultType, how.resultType);
                }};
    }

    Term reduction(const Expression& expression) {
        const std::map<std::string, std::string_view> combiners{{"sum", "+"},     {"average", "+"}, {"avg", "+"},
                                                                {"product", "*"}, {"prod", "*"},    {"max", "max"},
                                                                {"min", "min"},   {"and", "min"},   {"or", "max"}};
        const std::string& kind = expression.text;
        if (!combiners.contains(kind) || (expression.kind == Kind::ArgReduce && kind != "max" && kind != "min")) {
            fail(ErrorKind::Unsupported, "its expression has a reduction of the kind '{}', which is not supported",
                 kind);
        }
        std::vector<Term> extents;
        for (std::size_t i = 0; i < expression.variables.size(); ++i) {
            extents.push_back(converted(compile(expression.operands[i]), DType::I64));
        }
        const std::size_t first = scope_.size();
        std::ranges::for_each(expression.variables, [this](const std::string& index) { push(index, DType::I32); });
        Term body = compile(expression.operands.back());
        pop(expression.variables.size());
        body = kind == "and" || kind == "or" ? converted(std::move(body), DType::Bool) : body;

        const DType type = body.type;
        const bool findsPosition = expression.kind == Kind::ArgReduce;
        const ScalarFunction combine = scalarOperation(combiners.at(kind), 2, type).apply;
        const bool isMean = kind == "average" || kind == "avg";
        const Scalar ofNothing = combiners.at(kind) == "*" || kind == "and" ? Scalar{1, 1} : Scalar{};
        return {
            findsPosition ? DType::I64 : type,
            [=, extents = std::move(extents), body = std::move(body.run)](Scalar* slots) {
                Shape shape;
                std::ranges::for_each(extents, [&](const Term& extent) { shape.push_back(extent.run(slots).integer); });
                const std::int64_t count = elementCount(shape);
                Shape position(shape.size());
                Scalar total = ofNothing;
                std::int64_t best = 0;
                for (std::int64_t i = 0; i < count; ++i, kernels::advance(position, shape)) {
                    for (std::size_t axis = 0; axis < position.size(); ++axis) {
                        slots[first + axis].integer = position[axis];
                    }
                    const Scalar next = i == 0 ? body(slots) : combine(total, body(slots), {});
                    const bool hasChanged = isFloat(type) ? next.real != total.real && !kernels::isNan(total.real)
                                                          : next.integer != total.integer;
                    best = hasChanged ? i : best;
                    total = next;
                    if (i % 65536 == 65535) {
                        throwIfCancelled();
                    }
                }
                total = isMean ? Scalar{total.real / double(count), total.integer / std::max<std::int64_t>(count, 1)}
                               : total;
                return findsPosition ? Scalar{.integer = best} : castScalar(total, type, type);
            }};
    }

    std::vector<std::pair<std::string, DType>> scope_;
    std::size_t slotCount_ = 0;
};

void bindInputs(const hidetformat::Task& task, const std::vector<Tensor>& inputs, Compiler& compiler) {
    kernels::requireLength(inputs.size(), std::ssize(task.inputs), "the inputs");
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        compiler.tensors[task.inputs[i]] = inputs[i];
    }
    std::vector<TaskTensor> declared = task.parameters;
    std::erase_if(declared, [&](const TaskTensor& parameter) { return !compiler.tensors.contains(parameter.name); });
    for (const TaskTensor& parameter : declared) {
        const Tensor& given = compiler.tensors[parameter.name];
        kernels::requireRank(given, std::ssize(parameter.shape), "'" + parameter.name + "'");
        for (std::size_t axis = 0; axis < parameter.shape.size(); ++axis) {
            if (parameter.shape[axis].kind == Kind::Variable) {
                compiler.symbols.emplace(parameter.shape[axis].text, given.shape()[axis]);
            }
        }
    }
    // The expression has its extents built in, so it would silently misread a tensor of another shape.
    for (const TaskTensor& parameter : declared) {
        kernels::requireShape(compiler.tensors[parameter.name], compiler.shapeOf(parameter),
                              "'" + parameter.name + "'");
    }
}

Tensor compute(const TaskTensor& computation, Compiler& compiler) {
    const Shape shape = compiler.shapeOf(computation);
    kernels::requireLength(computation.axes.size(), std::ssize(shape), "the indices of '" + computation.name + "'");
    std::ranges::for_each(computation.axes, [&](const std::string& axis) { compiler.push(axis, DType::I32); });
    const Term term = converted(compiler.compile(computation.value), computation.type);
    compiler.pop(computation.axes.size());

    const bool isReal = isFloat(computeType(computation.type));
    Tensor result = Tensor::uninitialized(isReal ? DType::F64 : DType::I64, shape);
    parallelFor(result.size(), 256, [&](std::int64_t begin, std::int64_t end) {
        std::vector<Scalar> slots(compiler.slotCount());
        Shape position = unravel(begin, shape);
        for (std::int64_t i = begin; i < end; ++i, kernels::advance(position, shape)) {
            for (std::size_t axis = 0; axis < position.size(); ++axis) {
                slots[axis].integer = position[axis];
            }
            if (const Scalar value = term.run(slots.data()); isReal) {
                result.mutableData<double>()[i] = value.real;
            } else {
                result.mutableData<std::int64_t>()[i] = value.integer;
            }
        }
    });
    return convert(result, computation.type);
}

}  // namespace

Values evaluateTask(const hidetformat::Task& task, const std::vector<Tensor>& inputs) {
    Compiler compiler;
    bindInputs(task, inputs, compiler);
    for (const TaskTensor& computation : task.computations) {
        compiler.tensors[computation.name] = compute(computation, compiler);
    }
    Values outputs;
    for (const std::string& output : task.outputs) {
        if (!compiler.tensors.contains(output)) {
            fail(ErrorKind::Unsupported, "its task does not say how '{}' is computed", output);
        }
        outputs.emplace_back(compiler.tensors[output]);
    }
    return outputs;
}

}  // namespace graphstep::hidetops
