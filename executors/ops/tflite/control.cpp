#include "core/base/error.h"
#include "core/formats/tflite/tflite_dialect.h"
#include "executors/kernels/support.h"
#include "executors/ops/control_adapter.h"
#include "executors/ops/tflite/tflite_ops.h"

namespace graphstep::tfliteops {
namespace {

ControlPlan branch(const OpCall& op) {
    return CallPlan::inOrder(op.node(), op.bodyIndex(op.scalarInput<bool>(0) ? "then" : "else"), 1);
}

ControlPlan loop(const OpCall& op) {
    LoopPlan plan{.body = op.bodyIndex("body"), .conditionBody = op.bodyIndex("cond")};
    for (std::size_t i = 0; i < op.inputCount(); ++i) {
        plan.inputs.push_back({.carriedFrom = i, .input = i});
        plan.outputs.push_back({.result = i, .initial = i});
    }
    return plan;
}

/// The body runs in every call, and its assignments leave alone the variables that have a value. So one that the user
/// feeds is kept too.
ControlPlan initialize(const OpCall& op) {
    return CallPlan::inOrder(op.node(), op.bodyIndex("init"), 0);
}

/// A composite that has its body is a call of a function, and never comes here.
ControlPlan composite(const OpCall& op) {
    return CallPlan::inOrder(op.node(), op.bodyIndex("decomposition"), 0);
}

std::string variableName(const OpCall& op) {
    kernels::requireType(op.input(0), DType::String, "the variable's handle");
    requireSingleElement(op.input(0));
    return elementText(op.input(0), 0);
}

Values readVariable(const OpCall& op) {
    const std::string name = variableName(op);
    const auto kept = op.variables().find(name);
    if (kept == op.variables().end()) {
        fail(ErrorKind::InvalidValue, "the variable '{}' is read, and nothing has assigned it", name);
    }
    return asDeclared(op, {kept->second});
}

Values assignVariable(const OpCall& op) {
    const std::string name = variableName(op);
    if (const Tensor& value = op.input(1); op.hasAttribute(tfliteformat::initializesAttribute)) {
        op.variables().try_emplace(name, value);
    } else {
        op.variables()[name] = value;
    }
    return {};
}

constexpr OpEntry table[] = {
    {.name = "IF", .control = &controlledBy<branch>, .reads = {anyNumber, "then else"}},
    {.name = "WHILE", .control = &controlledBy<loop>, .reads = {anyNumber, "cond body"}},
    {.name = "CALL_ONCE", .control = &controlledBy<initialize>, .reads = {0, "init"}},
    {.name = "STABLEHLO_COMPOSITE",
     .control = &controlledBy<composite>,
     .reads = {anyNumber, "decomposition", "name version attributes*"}},
    {.name = "VAR_HANDLE", .reads = {0, "container shared_name"}},
    {.name = "READ_VARIABLE", .run = readVariable, .stateful = true},
    {.name = "ASSIGN_VARIABLE",
     .run = assignVariable,
     .reads = {2, tfliteformat::initializesAttribute},
     .stateful = true},
};

}  // namespace

OpFamily controlOps() {
    return table;
}

}  // namespace graphstep::tfliteops
