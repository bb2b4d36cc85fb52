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

constexpr OpEntry table[] = {
    {.name = "ArgMax", .run = argExtremeOp<Extreme::Largest>},
    {.name = "ArgMin", .run = argExtremeOp<Extreme::Smallest>},
    {.name = "CumProd", .since = 26, .run = cumulativeOp<cumulativeProduct>},
    {.name = "CumSum", .since = 11, .run = cumulativeOp<cumulativeSum>},
    {.name = "ReduceL1", .run = reduceOp<Reduction::L1>},
    {.name = "ReduceL2", .run = reduceOp<Reduction::L2>},
    {.name = "ReduceLogSum", .run = reduceOp<Reduction::LogSum>},
    {.name = "ReduceLogSumExp", .run = reduceOp<Reduction::LogSumExp>},
    {.name = "ReduceMax", .run = reduceOp<Reduction::Max>},
    {.name = "ReduceMean", .run = reduceOp<Reduction::Mean>},
    {.name = "ReduceMin", .run = reduceOp<Reduction::Min>},
    {.name = "ReduceProd", .run = reduceOp<Reduction::Product>},
    {.name = "ReduceSum", .run = reduceOp<Reduction::Sum>},
    {.name = "ReduceSumSquare", .run = reduceOp<Reduction::SumOfSquares>},
};

}  // namespace

OpFamily reductionOps() {
    return table;
}

}  // namespace graphstep::onnxops
