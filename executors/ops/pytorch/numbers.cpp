// Python's own numbers, which compute symbolic sizes, and the assertions about them. Each is a scalar of type Bool, I64
// or F64.
#include "executors/kernels/elementwise.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

DType numberType(const Call& call, DType atLeast) {
    return promoted(promoted(call.tensorAt(0).dtype(), call.tensorAt(1).dtype()), atLeast);
}

template <Binary Operation, DType AtLeast = DType::I64>
Values combine(const Call& call) {
    const bool isNegativePower = Operation == Binary::Power && toScalar<double>(call.tensorAt(1)) < 0;
    const DType type = numberType(call, isNegativePower ? DType::F64 : AtLeast);
    return {binary(Operation, convert(call.tensorAt(0), type), convert(call.tensorAt(1), type))};
}

template <Comparison Relation>
Values relate(const Call& call) {
    const DType type = numberType(call, DType::I64);
    return {compare(Relation, convert(call.tensorAt(0), type), convert(call.tensorAt(1), type))};
}

template <DType Type>
Values converted(const Call& call) {
    return {convert(call.tensorAt(0), Type)};
}

Values item(const Call& call) {
    const DType type = call.self().dtype();
    requireSingleElement(call.self());
    return {convert(call.self().reshaped({}), isFloat(type) ? DType::F64 : isInteger(type) ? DType::I64 : type)};
}

Values assertTrue(const Call& call) {
    if (!toScalar<bool>(call.self())) {
        fail(ErrorKind::InvalidValue, "the program's assertion fails: {}",
             call.op().attribute<std::string>("assert_msg", "a value is zero"));
    }
    return {};
}

Values assertInRange(const Call& call) {
    const bool isSize = call.op().node().op.ends_with("for_size");
    requireInRange(call.integer("size"), call.integer("min", isSize ? 0 : INT64_MIN), call.integer("max", INT64_MAX),
                   "the size");
    return {};
}

/// The export has checked the type, which no input can change.
Values assertShape(const Call& call) {
    if (call.has("size")) {
        requireShape(call.tensor("a"), call.integers("size"), "the tensor");
    }
    return {};
}

constexpr std::string_view python = "_operator";

// clang-format off
constexpr Overloads table[] = {
    {"sym_size.int", "dim", [](const Call& call) -> Values { return {Tensor::scalar(call.self().dim(call.integer("dim")))}; }},
    {"sym_numel", "", [](const Call& call) -> Values { return {Tensor::scalar(call.self().size())}; }},
    {"item _local_scalar_dense", "", item},
    {"_assert_scalar _assert_async _assert_async.msg", "assert_msg", assertTrue},
    {"sym_constrain_range sym_constrain_range_for_size", "size min max", assertInRange},
    {"_assert_tensor_metadata", "a size stride dtype", assertShape},

    {"add", "a b", combine<Binary::Add>, python},
    {"sub", "a b", combine<Binary::Subtract>, python},
    {"mul", "a b", combine<Binary::Multiply>, python},
    {"truediv", "a b", combine<Binary::Divide, DType::F64>, python},
    {"floordiv", "a b", combine<Binary::FloorDivide>, python},
    {"mod", "a b", combine<Binary::Modulo>, python},
    {"pow", "a b", combine<Binary::Power>, python},
    {"and_", "a b", combine<Binary::And, DType::Bool>, python},
    {"or_", "a b", combine<Binary::Or, DType::Bool>, python},
    {"lshift", "a b", combine<Binary::ShiftLeft>, python},
    {"rshift", "a b", combine<Binary::ShiftRight>, python},
    {"neg", "a", [](const Call& call) -> Values { return {unary(Unary::Negate, call.tensorAt(0))}; }, python},
    {"eq", "a b", relate<Comparison::Equal>, python},
    {"ne", "a b", relate<Comparison::NotEqual>, python},
    {"lt", "a b", relate<Comparison::Less>, python},
    {"le", "a b", relate<Comparison::LessOrEqual>, python},
    {"gt", "a b", relate<Comparison::Greater>, python},
    {"ge", "a b", relate<Comparison::GreaterOrEqual>, python},
    {"trunc", "x", converted<DType::I64>, "math"},
    {"sym_float", "a", converted<DType::F64>, "torch"},
    {"sym_int", "a", converted<DType::I64>, "torch"},
    {"sym_max", "a b", combine<Binary::Max>, "torch"},
    {"sym_min", "a b", combine<Binary::Min>, "torch"},
    {"sym_not", "a", [](const Call& call) -> Values { return {Tensor::scalar(!toScalar<bool>(call.tensorAt(0)))}; }, "torch"},
    {"sym_ite", "b t f", [](const Call& call) -> Values { return {call.tensorAt(toScalar<bool>(call.tensorAt(0)) ? 1 : 2)}; }, "torch"},
    {"_sym_sqrt", "a", [](const Call& call) -> Values { return {unary(Unary::Sqrt, convert(call.tensorAt(0), DType::F64))}; }, "torch"},
};
// clang-format on

}  // namespace

OverloadTable numberOps() {
    return table;
}

}  // namespace graphstep::pytorchops
