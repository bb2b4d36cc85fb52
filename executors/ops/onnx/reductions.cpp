#include "executors/kernels/reduce.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

template <Reduction Kind>
Values reduceOp(const OpCall& op) {
    Shape axes = listArgument(op, "axes", Kind == Reduction::Sum ? 13 : 18, 1);
    if (axes.empty() && !flagAttribute(op, "noop_with_empty_axes")) {
        axes = axisRange(0, op.input(0).rank());
    }
    return {reduce(Kind, op.input(0), axes, flagAttribute(op, "keepdims", true))};
}

template <Extreme Kind>
Values argExtremeOp(const OpCall& op) {
    return {argExtreme(Kind, op.input(0),
                       {.axis = intAttribute(op, "axis", 0),
                        .keepDims = flagAttribute(op, "keepdims", true),
                        .lastOfEquals = flagAttribute(op, "select_last_index")})};
}

template <auto Kernel>
Values cumulativeOp(const OpCall& op) {
    return {Kernel(op.input(0), {.axis = op.scalarInput<std::int64_t>(1),
                                 .exclusive = flagAttribute(op, "exclusive"),
                                 .reverse = flagAttribute(op, "reverse")})};
}

Values logCumSumExpOp(const OpCall& op) {
    return {cumulativeLogSumExp(floatInput(op, 0), intAttribute(op, "axis", 0))};
}

constexpr Reading axesOrInput{2, "axes keepdims noop_with_empty_axes"};

constexpr OpEntry table[] = {
    {.name = "ArgMax", .run = argExtremeOp<Extreme::Largest>, .reads = {1, "axis keepdims select_last_index"}},
    {.name = "ArgMin", .run = argExtremeOp<Extreme::Smallest>, .reads = {1, "axis keepdims select_last_index"}},
    {.name = "CumProd", .since = 26, .run = cumulativeOp<cumulativeProduct>, .reads = {2, "exclusive reverse"}},
    {.name = "CumSum", .since = 11, .run = cumulativeOp<cumulativeSum>, .reads = {2, "exclusive reverse"}},
    {.name = "LogCumSumExp", .since = 29, .run = logCumSumExpOp, .reads = {1, "axis"}},
    {.name = "ReduceL1", .run = reduceOp<Reduction::L1>, .reads = axesOrInput},
    {.name = "ReduceL2", .run = reduceOp<Reduction::L2>, .reads = axesOrInput},
    {.name = "ReduceLogSum", .run = reduceOp<Reduction::LogSum>, .reads = axesOrInput},
    {.name = "ReduceLogSumExp", .run = reduceOp<Reduction::LogSumExp>, .reads = axesOrInput},
    {.name = "ReduceMax", .run = reduceOp<Reduction::Max>, .reads = axesOrInput},
    {.name = "ReduceMean", .run = reduceOp<Reduction::Mean>, .reads = axesOrInput},
    {.name = "ReduceMin", .run = reduceOp<Reduction::Min>, .reads = axesOrInput},
    {.name = "ReduceProd", .run = reduceOp<Reduction::Product>, .reads = axesOrInput},
    {.name = "ReduceSum", .run = reduceOp<Reduction::Sum>, .reads = axesOrInput},
    {.name = "ReduceSumSquare", .run = reduceOp<Reduction::SumOfSquares>, .reads = axesOrInput},
};

}  // namespace

OpFamily reductionOps() {
    return table;
}

}  // namespace graphstep::onnxops
