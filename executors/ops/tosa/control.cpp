#include "executors/ops/control_adapter.h"
#include "executors/ops/tosa/tosa_ops.h"

namespace graphstep::tosaops {
namespace {

using tosaformat::firstVersion;
using tosaformat::version10;

// The reader keeps bodies in the order of their attributes: then and else, or condition and body.

ControlPlan branch(const OpCall& op) {
    tosaformat::checkDeclared(op.graph(), op.node());
    return CallPlan::inOrder(op.node(), op.scalarInput<bool>(0) ? 0 : 1, 1);
}

ControlPlan loop(const OpCall& op) {
    tosaformat::checkDeclared(op.graph(), op.node());
    LoopPlan plan{.body = 1, .conditionBody = 0};
    for (std::size_t i = 0; i < op.inputCount(); ++i) {
        plan.inputs.push_back({.carriedFrom = i, .input = i});
        plan.outputs.push_back({.result = i, .initial = i});
    }
    return plan;
}

const std::string* variableOf(const OpCall& op, std::string_view access) {
    for (const auto& [key, name] : op.node().metadata) {
        if (key == access) {
            return &name;
        }
    }
    return nullptr;
}

/// Any of the three operators copies its input, which may be a variable, to its output, which may be one too.
Values copy(const OpCall& op) {
    tosaformat::checkDeclared(op.graph(), op.node());
    Value value;
    if (const std::string* name = variableOf(op, tosaformat::readsVariable)) {
        if (const auto stored = op.variables().find(*name); stored != op.variables().end()) {
            value = stored->second;
        } else if (!op.hasInput(0)) {
            fail(ErrorKind::InvalidValue, "the variable '{}' has no initial value, and nothing has written it", *name);
        }
    }
    if (value.isAbsent()) {
        value = op.value(0);
    }
    if (const std::string* name = variableOf(op, tosaformat::writesVariable)) {
        op.variables()[*name] = value;
    }
    return {value};
}

/// The tensor's declaration holds all there is to a variable.
Values declare(const OpCall& op) {
    if (op.outputCount() > 0) {
        fail(ErrorKind::Unsupported, "a VARIABLE with outputs is not supported; VARIABLE_READ gives its value");
    }
    return {};
}

constexpr OpEntry table[] = {
    {.name = "CONST", .since = firstVersion},
    {.name = "CONST_SHAPE", .since = 9},
    {.name = "COND_IF", .since = firstVersion, .control = &controlledBy<branch>},
    {.name = "WHILE_LOOP", .since = firstVersion, .control = &controlledBy<loop>},
    {.name = "IDENTITY", .since = firstVersion, .run = copy, .stateful = true},
    {.name = "VARIABLE", .since = version10, .run = declare},
    {.name = "VARIABLE_READ", .since = version10, .run = copy, .stateful = true},
    {.name = "VARIABLE_WRITE", .since = version10, .run = copy, .stateful = true},
};

}  // namespace

OpFamily controlOps() {
    return table;
}

}  // namespace graphstep::tosaops
