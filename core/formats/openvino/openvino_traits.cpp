#include "core/formats/openvino/openvino_dialect.h"
#include "core/formats/trait_table.h"

namespace graphstep::openvinoformat {
namespace {

constexpr TensorLayout channelsFirst = TensorLayout::ChannelsFirst;

/// The kernel's first axis is the group.
double groupedCost(const Node& node, const OperandExtents& extents) {
    return cost::convolution(node, extents, 2);
}

constexpr OperatorTraits recurrent(std::int8_t weightInput, std::string_view gateOrder = {}) {
    return {.category = OpCategory::Layer, .weightInput = weightInput, .gateOrder = gateOrder};
}

constexpr TraitRow rows[] = {
    {"Abs Acos Acosh Add Asin Asinh Atan Atanh BitwiseAnd BitwiseLeftShift BitwiseNot BitwiseOr BitwiseRightShift "
     "BitwiseXor Cos Cosh Erf Exp Floor FloorMod IsFinite IsInf IsNaN Log Mod Round Sign Sin Sinh Sqrt "
     "SquaredDifference Tan Xor",
     usual::arithmetic},
    {"Subtract", usual::arithmetic, Family::Sub},
    {"Multiply", usual::arithmetic, Family::Mul},
    {"Divide", usual::arithmetic, Family::Div},
    {"Maximum", usual::arithmetic, Family::Max},
    {"Minimum", usual::arithmetic, Family::Min},
    {"Power", usual::arithmetic, familyNamed("pow")},
    {"Negative", usual::arithmetic, familyNamed("neg")},
    {"Ceiling", usual::arithmetic, familyNamed("ceil")},
    {"LogicalAnd", usual::arithmetic, familyNamed("and")},
    {"LogicalOr", usual::arithmetic, familyNamed("or")},
    {"LogicalXor", usual::arithmetic, familyNamed("xor")},
    {"LogicalNot", usual::arithmetic, familyNamed("not")},
    {"Equal NotEqual Greater Less", usual::comparison},
    {"GreaterEqual", usual::comparison, familyNamed("greaterorequal")},
    {"LessEqual", usual::comparison, familyNamed("lessorequal")},
    {"Elu Gelu HSigmoid HardSigmoid Mish ReLU Relu Selu Sigmoid SoftPlus SoftSign Swish Tanh", usual::activation},
    {"HSwish", usual::activation, familyNamed("hardswish")},
    {"Clamp", usual::activation, Family::Clip},
    // A vector of slopes lies along the channels, not along the last axis.
    {"PReLU PRelu LogSoftmax SoftMax Softmax", {.category = OpCategory::Activation}},

    {"Convolution", usual::convolution(channelsFirst)},
    {"GroupConvolution", usual::convolution(channelsFirst, groupedCost)},
    {"ConvolutionBackpropData", usual::convolution(channelsFirst), Family::ConvTranspose},
    {"GroupConvolutionBackpropData", usual::convolution(channelsFirst, groupedCost), Family::ConvTranspose},
    {"DeformableConvolution",
     {.category = OpCategory::Layer, .layout = channelsFirst, .weightInput = 2, .multiplyAdds = cost::plainConvolution},
     familyNamed("deformconv")},
    {"MatMul FullyConnected", usual::product},
    {"LSTMSequence", recurrent(4, "fico"), Family::Lstm},
    {"GRUSequence", recurrent(3), Family::Gru},
    {"RNNSequence", recurrent(3), Family::Rnn},
    {"LSTMCell", recurrent(3, "fico")},
    {"GRUCell RNNCell", recurrent(2)},
    {"Einsum DFT IDFT IRDFT RDFT STFT ISTFT EmbeddingBagOffsets EmbeddingBagOffsetsSum EmbeddingBagPacked "
     "EmbeddingBagPackedSum EmbeddingSegmentsSum",
     {.category = OpCategory::Layer}},
    {"ScaledDotProductAttention", {.category = OpCategory::Attention}},

    {"AvgPool", usual::pooling(channelsFirst), Family::AveragePool},
    {"MaxPool AdaptiveMaxPool", usual::pooling(channelsFirst, Movement::Picks)},
    {"AdaptiveAvgPool GridSample ROIAlign ROIPooling", usual::pooling(channelsFirst)},
    {"Interpolate", {.category = OpCategory::Pool}, Family::Resize},
    // In its first version the data is not the first input.
    {"BatchNormInference", {.category = OpCategory::Normalization}, Family::BatchNormalization},
    {"MVN Normalize", {.category = OpCategory::Normalization}, Family::LayerNormalization},
    {"GRN GroupNormalization", {.category = OpCategory::Normalization, .layout = channelsFirst}},
    {"LRN NormalizeL2", {.category = OpCategory::Normalization}},

    {"ReduceL1 ReduceL2 ReduceLogicalAnd ReduceLogicalOr ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum",
     usual::reduction},
    {"CumSum NonMaxSuppression NonZero TopK Unique", {.category = OpCategory::Reduction}},

    {"Identity", usual::identity},
    {"Reshape Flatten Squeeze Unsqueeze", usual::copying, Family::Reshape},
    {"Broadcast", usual::copying, Family::Expand},
    {"Transpose DepthToSpace SpaceToDepth ShuffleChannels", usual::copying},
    {"ShapeOf", usual::sizes},
    {"Concat Gather GatherElements GatherND Reverse ReverseSequence Roll Tile", usual::picking},
    {"Slice StridedSlice", usual::picking, Family::Slice},
    {"Split VariadicSplit", usual::picking, Family::Split},
    {"Select", usual::where},
    {"ScatterElementsUpdate ScatterNDUpdate ScatterUpdate", {.category = OpCategory::Tensor}, Family::Scatter},
    {"GatherTree OneHot Pad SliceScatter", {.category = OpCategory::Tensor}},

    {"Convert", usual::cast},
    {"ConvertLike", usual::castLike},
    {"ConvertPromoteTypes", {.category = OpCategory::Quantization}},
    {"FakeQuantize FakeConvert",
     {.category = OpCategory::Quantization, .rounds = Rounding::Result},
     Family::FakeQuantize},

    {"If", {.category = OpCategory::Control}},
    {"Loop TensorIterator", {.category = OpCategory::Control}, Family::Loop},
    {"Assign ReadValue", {.category = OpCategory::Other, .isStateful = true}},
    {"Const Constant", {.category = OpCategory::Constant}, Family::Constant},
    {"Eye Range", {.category = OpCategory::Constant}},
    {"Multinomial RandomUniform", usual::random},
    {"BatchToSpace SpaceToBatch Bucketize Col2Im CTCGreedyDecoder CTCGreedyDecoderSeqLen DetectionOutput "
     "ExtractImagePatches Inverse PriorBox PriorBoxClustered RegionYolo ReorgYolo SearchSorted SegmentMax",
     {.category = OpCategory::Other}},
};

}  // namespace

OperatorTraits operatorTraits(const Node& node) {
    static const TraitTable table(rows);
    return table.of(node);
}

}  // namespace graphstep::openvinoformat
