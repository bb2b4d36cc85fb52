#include "core/formats/hidet/hidet_dialect.h"

#include "core/formats/hidet/hidet_format.h"
#include "core/formats/trait_table.h"

namespace graphstep::hidetformat {
namespace {

constexpr TensorLayout channelsFirst = TensorLayout::ChannelsFirst;

// Any operator runs by the expression that its file gives, so these are only the usual ones.
constexpr TraitRow rows[] = {
    {"Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor Log Max Min Mod Pow Reciprocal Round Rsqrt Sign "
     "Sin Sinh Sqrt Square Tan RSubScalar RDivideScalar",
     usual::arithmetic},
    {"Add AddScalar", usual::arithmetic, Family::Add},
    {"Subtract SubScalar", usual::arithmetic, Family::Sub},
    {"Multiply MultiplyScalar", usual::arithmetic, Family::Mul},
    {"Divide DivideScalar", usual::arithmetic, Family::Div},
    {"Maximum", usual::arithmetic, Family::Max},
    {"Minimum", usual::arithmetic, Family::Min},
    {"Negative", usual::arithmetic, familyNamed("neg")},
    {"Equal NotEqual Greater Less", usual::comparison},
    {"GreaterEqual", usual::comparison, familyNamed("greaterorequal")},
    {"LessEqual", usual::comparison, familyNamed("lessorequal")},
    {"Celu Elu Gelu HardSigmoid HardSwish Mish Relu Selu Sigmoid Softplus Softsign Tanh", usual::activation},
    {"Silu", usual::activation, familyNamed("swish")},
    {"LeakyRelu", usual::activation, familyNamed("prelu")},
    {"Clip Clamp", usual::activation, Family::Clip},
    {"Softmax LogSoftmax", {.category = OpCategory::Activation}},

    {"Conv1d Conv2d Conv3d", usual::convolution(channelsFirst)},
    {"Conv1dTranspose Conv2dTranspose Conv3dTranspose", usual::convolution(channelsFirst), Family::ConvTranspose},
    {"Matmul BatchMatmul CudaBatchMatmul MatmulF16Cute", usual::product},
    {"AvgPool2d", usual::pooling(channelsFirst), Family::AveragePool},
    {"MaxPool2d", usual::pooling(channelsFirst, Movement::Picks), Family::MaxPool},
    {"Resize2d", usual::pooling(channelsFirst), Family::Resize},
    {"Normalize", {.category = OpCategory::Normalization}, Family::LayerNormalization},
    {"ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum", usual::reduction},

    {"Barrier Transfer", usual::identity},
    {"Reshape Flatten Squeeze Unsqueeze", usual::copying, Family::Reshape},
    {"PermuteDims Rearrange", usual::copying, Family::Transpose},
    {"Broadcast", usual::copying, Family::Expand},
    {"Concat Tile", usual::picking},
    {"Take", usual::picking, Family::Gather},
    {"StridedSlice", usual::picking, Family::Slice},
    {"Where", usual::where},
    {"Cast", usual::cast},
};

OperatorTraits operatorTraits(const Node& node) {
    static const TraitTable table(rows);
    return table.of(node);
}

constexpr const Format* formats[] = {&netronJson};

}  // namespace

constinit const Dialect dialect{
    .name = "hidet",
    .title = "Hidet",
    .formats = formats,
    .extensions = "json",
    .traits = operatorTraits,
};

}  // namespace graphstep::hidetformat
