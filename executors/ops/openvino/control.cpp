#include <algorithm>

#include "executors/kernels/support.h"
#include "executors/ops/control_adapter.h"
#include "executors/ops/loop_values.h"
#include "executors/ops/openvino/openvino_ops.h"

// The attributes that stand for port maps are described in core/formats/openvino/port_map.h.

namespace graphstep::openvinoops {
namespace {

ControlPlan branch(const OpCall& op) {
    const std::string role = op.scalarInput<bool>(0) ? "then_body" : "else_body";
    const auto inputs = op.attribute<Integers>(role + ".inputs");
    const auto outputs = op.attribute<Integers>(role + ".outputs");
    return CallPlan{.body = op.bodyIndex(role),
                    .inputs = {inputs.begin(), inputs.end()},
                    .results = {outputs.begin(), outputs.end()}};
}

struct Slicing {
    std::int64_t axis;
    std::int64_t start;
    std::int64_t end;
    std::int64_t stride;
    std::int64_t part;
};

std::optional<Slicing> slicingOf(const OpCall& op, const std::string& attribute) {
    if (!op.hasAttribute(attribute)) {
        return std::nullopt;
    }
    const auto fields = op.attribute<Integers>(attribute);
    kernels::requireLength(fields.size(), 5, attribute);
    return Slicing{fields[0], fields[1], fields[2], fields[3], fields[4]};
}

/// Also lowers the plan's trip count to the number of slices.
LoopInput slicedInput(const OpCall& op, std::size_t input, const Slicing& slicing, LoopPlan& plan) {
    // Bounds lie between elements, so -1 is after the last.
    const std::int64_t extent = op.input(input).dim(slicing.axis);
    const auto bound = [&](std::int64_t at) {
        return kernels::requireInRange(at, -extent - 1, extent, "a slice's bound") + (at < 0 ? extent + 1 : 0);
    };
    const std::int64_t start = bound(slicing.start);
    const std::int64_t part = kernels::requireInRange(slicing.part, 1, kernels::largestParameter, "part_size");
    const std::int64_t count = kernels::exactQuotient(std::abs(bound(slicing.end) - start), part, "the sliced length");
    plan.tripCount = std::min(count, plan.tripCount.value_or(count));
    const auto slice = [slicing, start](const Value& whole, std::int64_t iteration) {
        const std::int64_t begin =
            slicing.stride > 0 ? start + iteration * slicing.part : start - (iteration + 1) * slicing.part;
        return sliceAlong(whole.tensor(), slicing.axis, begin, slicing.part);
    };
    return {.compute = slice, .input = input};
}

LoopInput counter(const TypeInfo& declared) {
    const DType type = isInteger(declared.dtype) ? declared.dtype : DType::I64;
    const Shape shape(declared.dims && !declared.dims->empty() ? 1 : 0, 1);
    return {.compute = [type, shape](const Value&, std::int64_t iteration) {
        return convert(Tensor::scalar(iteration), type).reshaped(shape);
    }};
}

LoopPlan iterate(const OpCall& op, std::optional<std::int64_t> tripCount) {
    LoopPlan plan{.body = op.bodyIndex("body"), .tripCount = tripCount};
    const Graph& body = *op.node().bodies[plan.body].graph;
    const auto inputs = op.attribute<Integers>("body.inputs");
    const auto carried = op.attribute<Integers>("body.carried");
    kernels::requireLength(inputs.size(), std::ssize(body.inputs), "the port map's inputs");
    kernels::requireLength(carried.size(), std::ssize(body.inputs), "the back edges");
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i] < 0) {
            plan.inputs.push_back(counter(body.value(body.inputs[i]).declared));
        } else if (const std::optional<Slicing> slicing = slicingOf(op, text("body.slice.{}", i))) {
            plan.inputs.push_back(slicedInput(op, inputs[i], *slicing, plan));
        } else {
            plan.inputs.push_back(
                {.carriedFrom = carried[i] >= 0 ? std::optional<std::size_t>(carried[i]) : std::nullopt,
                 .input = inputs[i]});
        }
    }
    for (const std::int64_t result : op.attribute<Integers>("body.outputs")) {
        const std::optional<Slicing> slicing = slicingOf(op, text("body.join.{}", plan.outputs.size()));
        LoopOutput& output = plan.outputs.emplace_back(LoopOutput{.result = std::size_t(result)});
        if (slicing) {
            const ValueId piece =
                body.outputs[kernels::requireInRange(result, 0, std::ssize(body.outputs) - 1, "a result")];
            const JoinOptions options{.axis = slicing->axis,
                                      .newAxis = false,
                                      .reversed = slicing->stride < 0,
                                      .piece = body.value(piece).declared};
            output.join = [options](const Values& pieces) { return joinIterations(pieces, options); };
        } else if (const auto edge = std::ranges::find(carried, result); edge != carried.end()) {
            output.initial = inputs[edge - carried.begin()];
        }
    }
    return plan;
}

ControlPlan tensorIterator(const OpCall& op) {
    LoopPlan plan = iterate(op, std::nullopt);
    plan.tripCount = plan.tripCount.value_or(1);
    return plan;
}

ControlPlan loop(const OpCall& op) {
    const std::int64_t trips = op.scalarInput<bool>(1) ? op.scalarInput<std::int64_t>(0) : 0;
    LoopPlan plan = iterate(op, trips >= 0 ? std::optional(trips) : std::nullopt);
    if (op.hasAttribute("body.condition")) {
        plan.condition = op.attribute<std::int64_t>("body.condition");
    }
    return plan;
}

/// Gives what the run before assigned: the reader puts every Assign after the ReadValue layers of its graph.
Values readValue(const OpCall& op) {
    const Variables& variables = op.variables();
    if (const auto stored = variables.find(op.attribute<std::string>("variable_id")); stored != variables.end()) {
        return {stored->second};
    }
    if (op.hasInput(0)) {
        return {op.value(0)};
    }
    Shape shape;
    for (const Dimension& dimension : op.declaredOutput(0).dims.value_or(std::vector<Dimension>())) {
        shape.push_back(std::max<std::int64_t>(dimension.extent, 0));
    }
    return {Tensor::zeros(op.declaredOutput(0).dtype, shape)};
}

Values assign(const OpCall& op) {
    op.variables()[op.attribute<std::string>("variable_id")] = op.value(0);
    return {op.value(0)};
}

constexpr OpEntry table[] = {
    {.name = "Const", .reads = {0, "element_type offset shape size"}},
    {.name = "Constant", .reads = {0, "element_type offset shape size"}},
    {.name = "If",
     .since = 8,
     .control = &controlledBy<branch>,
     .reads = {anyNumber, "else_body else_body.inputs else_body.outputs then_body then_body.inputs then_body.outputs"}},
    {.name = "Loop", .since = 5, .control = &controlledBy<loop>, .reads = {anyNumber, "body body.*"}},
    {.name = "TensorIterator", .control = &controlledBy<tensorIterator>, .reads = {anyNumber, "body body.*"}},
    {.name = "ReadValue",
     .since = 3,
     .run = readValue,
     .reads = {1, "variable_id", "variable_shape variable_type"},
     .stateful = true},
    {.name = "Assign", .since = 3, .run = assign, .reads = {1, "variable_id"}, .stateful = true},
};

}  // namespace

OpFamily controlOps() {
    return table;
}

}  // namespace graphstep::openvinoops
