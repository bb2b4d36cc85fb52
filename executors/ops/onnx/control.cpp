#include <algorithm>
#include <array>

#include "executors/ops/control_adapter.h"
#include "executors/ops/loop_values.h"
#include "executors/ops/onnx/onnx_ops.h"

namespace graphstep::onnxops {
namespace {

using Integers = std::vector<std::int64_t>;

ControlPlan branch(const OpCall& op) {
    return CallPlan::inOrder(op.node(), op.bodyIndex(op.scalarInput<bool>(0) ? "then_branch" : "else_branch"), 1);
}

LoopOutput stacked(const Graph& body, std::size_t result, JoinOptions options) {
    if (result < body.outputs.size() && body.outputs[result] != noValue) {
        options.piece = body.value(body.outputs[result]).type();
    }
    return {.result = result, .join = [options](const Values& pieces) { return joinIterations(pieces, options); }};
}

/// Exporters declare the counter and the condition as scalars or as one-element vectors.
Shape singleElementShape(const Graph& body, std::size_t input) {
    const bool isVector =
        input < body.inputs.size() && body.value(body.inputs[input]).declared.fixedShape() == Shape{1};
    return isVector ? Shape{1} : Shape{};
}

ControlPlan loop(const OpCall& op) {
    LoopPlan plan{.body = op.bodyIndex("body")};
    const Graph& body = *op.node().bodies[plan.body].graph;
    const std::size_t carried = std::max<std::size_t>(op.inputCount(), 2) - 2;
    if (op.hasInput(0)) {
        plan.tripCount = op.scalarInput<std::int64_t>(0);
    }
    if (!op.scalarInput<bool>(1, true)) {
        plan.tripCount = 0;
    }
    // With no condition input the specification ignores the body's, but runtimes obey it and exporters rely on that.
    plan.condition = 0;
    plan.inputs.push_back({.compute = [shape = singleElementShape(body, 0)](const Value&, std::int64_t iteration) {
        return Tensor::scalar(iteration).reshaped(shape);
    }});
    plan.inputs.push_back(
        {.carriedFrom = 0, .compute = [shape = singleElementShape(body, 1)](const Value&, std::int64_t) {
             return Tensor::scalar(true).reshaped(shape);
         }});
    for (std::size_t i = 0; i < carried; ++i) {
        plan.inputs.push_back({.carriedFrom = i + 1, .input = i + 2});
    }
    for (std::size_t i = 0; i < op.outputCount(); ++i) {
        plan.outputs.push_back(i < carried ? LoopOutput{.result = i + 1, .initial = i + 2} : stacked(body, i + 1, {}));
    }
    return plan;
}

std::int64_t entryOf(const OpCall& op, std::string_view attribute, std::size_t index) {
    const auto list = op.attribute<Integers>(attribute, {});
    if (!list.empty() && index >= list.size()) {
        fail(ErrorKind::InvalidValue, "the attribute {} has {} entries, and {} are needed", attribute, list.size(),
             index + 1);
    }
    return list.empty() ? 0 : list[index];
}

Tensor entryAlong(const Tensor& tensor, std::int64_t axis, std::int64_t index) {
    const Tensor slice = sliceAlong(tensor, axis, index, 1);
    Shape shape = slice.shape();
    shape.erase(shape.begin() + normalizeAxis(axis, tensor.rank()));
    return slice.reshaped(shape);
}

Tensor withBatchAxis(const Tensor& tensor) {
    Shape shape = tensor.shape();
    shape.insert(shape.begin(), 1);
    return tensor.reshaped(shape);
}

/// `first` is the position of the first state among the node's inputs.
LoopPlan scanPlan(const OpCall& op, std::size_t first, std::string_view directions) {
    LoopPlan plan{.body = op.bodyIndex("body")};
    const auto scanned = op.attribute<std::int64_t>("num_scan_inputs");
    if (scanned < 1 || scanned > std::int64_t(op.inputCount() - first)) {
        fail(ErrorKind::InvalidValue, "num_scan_inputs is {}, outside [1, {}]", scanned, op.inputCount() - first);
    }
    const std::size_t states = op.inputCount() - first - scanned;
    for (std::size_t i = 0; i < states; ++i) {
        plan.inputs.push_back({.carriedFrom = i, .input = first + i});
    }
    for (std::size_t i = 0; i < std::size_t(scanned); ++i) {
        const std::size_t input = first + states + i;
        const std::int64_t axis = first > 0 ? 1 : entryOf(op, "scan_input_axes", i);
        const std::int64_t length = op.input(input).dim(axis);
        if (plan.tripCount.value_or(length) != length) {
            fail(ErrorKind::InvalidValue, "input {} has {} entries to scan, and those before it have {}", input, length,
                 *plan.tripCount);
        }
        plan.tripCount = length;
        const auto slice = [axis, length, reversed = entryOf(op, directions, i) != 0](const Value& whole,
                                                                                      std::int64_t iteration) {
            return entryAlong(whole.tensor(), axis, reversed ? length - 1 - iteration : iteration);
        };
        plan.inputs.push_back({.compute = slice, .input = input});
    }
    for (std::size_t i = 0; i < op.outputCount(); ++i) {
        plan.outputs.push_back(i < states
                                   ? LoopOutput{.result = i, .initial = first + i}
                                   : stacked(*op.node().bodies[plan.body].graph, i,
                                             {.axis = entryOf(op, "scan_output_axes", i - states),
                                              .reversed = entryOf(op, "scan_output_directions", i - states) != 0}));
    }
    return plan;
}

ControlPlan scan9(const OpCall& op) {
    return scanPlan(op, 0, "scan_input_directions");
}

/// Scan-8 has a batch axis in front of everything, which the body does not see.
ControlPlan scan8(const OpCall& op) {
    if (op.input(1).dim(0) != 1 || op.hasInput(0)) {
        fail(ErrorKind::Unsupported, "Scan-8 is supported for a batch of 1 without sequence_lens; the batch is {}",
             op.input(1).dim(0));
    }
    LoopPlan plan = scanPlan(op, 1, "directions");
    for (LoopInput& input : plan.inputs) {
        input.compute = [inner = input.compute](const Value& whole, std::int64_t iteration) {
            return entryAlong((inner ? inner(whole, iteration) : whole).tensor(), 0, 0);
        };
    }
    for (LoopOutput& output : plan.outputs) {
        output.join = [inner = output.join](const Values& pieces) {
            return withBatchAxis((inner ? inner(pieces) : pieces.empty() ? Value() : pieces.back()).tensor());
        };
    }
    return plan;
}

constexpr std::array<OpEntry, 5> table{{
    {.name = "Constant",
     .reads = {0, "sparse_value value value_float value_floats value_int value_ints value_string value_strings"}},
    {.name = "If", .control = &controlledBy<branch>, .reads = {1, "else_branch then_branch"}},
    {.name = "Loop", .control = &controlledBy<loop>, .reads = {anyNumber, "body"}},
    {.name = "Scan",
     .since = 8,
     .control = &controlledBy<scan8>,
     .reads = {anyNumber, "body directions num_scan_inputs"}},
    {.name = "Scan",
     .since = 9,
     .control = &controlledBy<scan9>,
     .reads = {anyNumber,
               "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions"}},
}};

}  // namespace

OpFamily controlOps() {
    return table;
}

}  // namespace graphstep::onnxops
