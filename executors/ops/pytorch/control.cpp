// Operators with bodies, and the state that the reader makes of mutated buffers.
#include <algorithm>

#include "executors/ops/control_adapter.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

ControlPlan branch(const OpCall& op) {
    return CallPlan::inOrder(op.node(), op.bodyIndex(op.scalarInput<bool>(0) ? "true_fn" : "false_fn"), 1);
}

ControlPlan loop(const OpCall& op) {
    LoopPlan plan{.body = op.bodyIndex("body_fn"), .conditionBody = op.bodyIndex("cond_fn")};
    for (const pytorchformat::OperandName& name : pytorchformat::operandNames(op.node())) {
        const std::size_t i = plan.inputs.size();
        const bool isCarried = name.argument == "carried_inputs";
        plan.inputs.push_back({.carriedFrom = isCarried ? std::optional(i) : std::nullopt, .input = i});
        if (isCarried) {
            plan.outputs.push_back({.result = i, .initial = i});
        }
    }
    return plan;
}

/// Gradients do not matter here, and the reader has marked the nodes that autocast changes.
ControlPlan wrapped(const OpCall& op) {
    return CallPlan::inOrder(op.node(), op.bodyIndex("body"), 0);
}

Values readValue(const OpCall& op) {
    const auto stored = op.variables().find(op.attribute<std::string>("variable_id"));
    return {stored != op.variables().end() ? stored->second : op.value(0)};
}

Values assign(const OpCall& op) {
    op.variables()[op.attribute<std::string>("variable_id")] = op.value(0);
    return {op.value(0)};
}

constexpr std::string_view higherOrder = "higher_order";

// clang-format off
constexpr OpEntry table[] = {
    {.domain = higherOrder, .name = "cond", .since = 0, .control = &controlledBy<branch>, .reads = {0, "pred true_fn false_fn operands"}},
    {.domain = higherOrder, .name = "while_loop", .since = 0, .control = &controlledBy<loop>, .reads = {0, "cond_fn body_fn carried_inputs additional_inputs"}},
    {.domain = higherOrder, .name = "wrap_with_set_grad_enabled", .since = 0, .control = &controlledBy<wrapped>, .reads = {0, "body operands", "enable_grad"}},
    {.domain = higherOrder, .name = "wrap_with_autocast", .since = 0, .control = &controlledBy<wrapped>, .reads = {0, "body operands device_type dtype enabled", "cache_enabled"}},
    {.domain = pytorchformat::ownDomain, .name = "ReadValue", .since = 0, .run = readValue, .reads = {0, "value variable_id"}, .stateful = true},
    {.domain = pytorchformat::ownDomain, .name = "Assign", .since = 0, .run = assign, .reads = {0, "value variable_id"}, .stateful = true},
};
// clang-format on

}  // namespace

OpFamily controlOps() {
    return table;
}

}  // namespace graphstep::pytorchops
