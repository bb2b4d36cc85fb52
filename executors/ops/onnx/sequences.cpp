#include "executors/kernels/movement.h"
#include "executors/kernels/shapes.h"
#include "executors/ops/control_adapter.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

const Values& sequenceInput(const OpCall& op) {
    if (op.value(0).kind() != ValueKind::Sequence) {
        fail(ErrorKind::InvalidValue, "input 0 must be a sequence; found {}", describe(op.value(0)));
    }
    return op.value(0).items();
}

// `highest` is also the default.
std::int64_t positionInput(const OpCall& op, std::size_t index, std::int64_t highest) {
    const std::int64_t length = std::ssize(sequenceInput(op));
    const std::int64_t position =
        requireInRange(op.scalarInput<std::int64_t>(index, highest), -length, highest, "the position");
    return position < 0 ? position + length : position;
}

Values sequenceEmptyOp(const OpCall&) {
    return {Value::sequence({})};
}

Values sequenceConstructOp(const OpCall& op) {
    Values items;
    for (const Tensor& item : op.inputs()) {
        requireSameType(op.input(0), item);
        items.emplace_back(item);
    }
    return {Value::sequence(std::move(items))};
}

Values sequenceLengthOp(const OpCall& op) {
    return {Tensor::scalar<std::int64_t>(std::ssize(sequenceInput(op)))};
}

Values sequenceAtOp(const OpCall& op) {
    const Values& items = sequenceInput(op);
    requireInteger(op.input(1), "the position");
    return {items[positionInput(op, 1, std::ssize(items) - 1)]};
}

Values sequenceInsertOp(const OpCall& op) {
    Values items = sequenceInput(op);
    if (!items.empty()) {
        requireSameType(items.front().tensor(), op.input(1));
    }
    items.emplace(items.begin() + positionInput(op, 2, std::ssize(items)), op.input(1));
    return {Value::sequence(std::move(items))};
}

Values sequenceEraseOp(const OpCall& op) {
    Values items = sequenceInput(op);
    items.erase(items.begin() + positionInput(op, 1, std::ssize(items) - 1));
    return {Value::sequence(std::move(items))};
}

Values splitToSequenceOp(const OpCall& op) {
    const Tensor& data = op.input(0);
    const std::int64_t axis = intAttribute(op, "axis", 0);
    Shape extents;
    if (op.hasInput(1) && op.input(1).rank() > 0) {
        extents = op.integers(1);
    } else {
        const std::int64_t each = requireInRange(op.scalarInput<std::int64_t>(1, 1), 1, largestParameter, "split");
        requireInRange(data.dim(axis) / each, 0, 1 << 24, "the number of parts");
        for (std::int64_t rest = data.dim(axis); rest > 0; rest -= each) {
            extents.push_back(std::min(each, rest));
        }
    }
    const bool keepAxis = op.hasInput(1) || flagAttribute(op, "keepdims", true);
    Values items;
    for (const Tensor& part : split(data, axis, extents)) {
        items.emplace_back(keepAxis ? part : squeeze(part, {axis}));
    }
    return {Value::sequence(std::move(items))};
}

Values concatFromSequenceOp(const OpCall& op) {
    std::vector<Tensor> parts;
    for (const Value& item : sequenceInput(op)) {
        parts.push_back(item.tensor());
    }
    return {(flagAttribute(op, "new_axis") ? stack : concat)(parts, intAttribute(op, "axis"))};
}

ControlPlan planSequenceMap(const OpCall& op) {
    const std::int64_t length = std::ssize(sequenceInput(op));
    LoopPlan plan{.body = op.bodyIndex("body"), .tripCount = length};
    const Graph& body = *op.node().bodies[plan.body].graph;
    requireLength(body.inputs.size(), std::int64_t(op.inputCount()), "the body's list of inputs");
    requireLength(body.outputs.size(), std::int64_t(op.outputCount()), "the body's list of outputs");
    for (std::size_t i = 0; i < op.inputCount(); ++i) {
        LoopInput& input = plan.inputs.emplace_back(LoopInput{.input = i});
        if (op.value(i).kind() == ValueKind::Sequence) {
            requireLength(op.value(i).items().size(), length, "each input sequence");
            input.compute = [](const Value& sequence, std::int64_t iteration) {
                return sequence.items()[requireInRange(iteration, 0, std::ssize(sequence.items()) - 1, "the position")];
            };
        }
    }
    for (std::size_t i = 0; i < op.outputCount(); ++i) {
        plan.outputs.push_back({.result = i, .join = [](const Values& results) { return Value::sequence(results); }});
    }
    return plan;
}

Values optionalOp(const OpCall& op) {
    return {op.hasInput(0) ? Value::optional(op.value(0)) : Value::optional()};
}

bool hasElement(const OpCall& op) {
    return op.hasInput(0) && (op.value(0).kind() != ValueKind::Optional || !op.value(0).items().empty());
}

Values optionalHasElementOp(const OpCall& op) {
    return {Tensor::scalar(hasElement(op))};
}

Values optionalGetElementOp(const OpCall& op) {
    if (!hasElement(op)) {
        fail(ErrorKind::InvalidValue, "the optional must hold an element; found it empty");
    }
    return {op.value(0).kind() == ValueKind::Optional ? op.value(0).items().front() : op.value(0)};
}

constexpr OpEntry table[] = {
    {.name = "ConcatFromSequence", .since = 11, .run = concatFromSequenceOp, .reads = {1, "axis new_axis"}},
    {.name = "Optional", .since = 15, .run = optionalOp, .reads = {1, "", "type"}},
    {.name = "OptionalGetElement", .since = 15, .run = optionalGetElementOp},
    {.name = "OptionalHasElement", .since = 15, .run = optionalHasElementOp},
    {.name = "SequenceAt", .since = 11, .run = sequenceAtOp, .reads = {2}},
    {.name = "SequenceConstruct", .since = 11, .run = sequenceConstructOp, .reads = {anyNumber}},
    {.name = "SequenceEmpty", .since = 11, .run = sequenceEmptyOp, .reads = {0, "", "dtype"}},
    {.name = "SequenceErase", .since = 11, .run = sequenceEraseOp, .reads = {2}},
    {.name = "SequenceInsert", .since = 11, .run = sequenceInsertOp, .reads = {3}},
    {.name = "SequenceLength", .since = 11, .run = sequenceLengthOp},
    {.name = "SequenceMap", .since = 17, .control = &controlledBy<planSequenceMap>, .reads = {anyNumber, "body"}},
    {.name = "SplitToSequence", .since = 11, .run = splitToSequenceOp, .reads = {2, "axis keepdims"}},
};

}  // namespace

OpFamily sequenceOps() {
    return table;
}

}  // namespace graphstep::onnxops
