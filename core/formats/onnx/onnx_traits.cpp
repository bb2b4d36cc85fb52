#include <algorithm>
#include <variant>

#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/trait_table.h"

namespace graphstep::onnxformat {
namespace {

constexpr TensorLayout channelsFirst = TensorLayout::ChannelsFirst;

double recurrenceCost(const Node& /*node*/, const OperandExtents& extents) {
    std::vector<double> steps = extents.input(0);
    if (!steps.empty()) {
        steps.pop_back();
    }
    return cost::elements(steps) * (cost::elements(extents.input(1)) + cost::elements(extents.input(2)));
}

constexpr OperatorTraits recurrent(std::string_view gateOrder = {}, Rounding rounds = Rounding::None) {
    return {.category = OpCategory::Layer,
            .rounds = rounds,
            .weightInput = 1,
            .gateOrder = gateOrder,
            .multiplyAdds = recurrenceCost};
}

constexpr OperatorTraits onIntegers(OperatorTraits traits, Rounding rounds, std::int8_t weightInput) {
    traits.rounds = rounds;
    traits.multipliesIntegers = true;
    traits.weightInput = weightInput;
    return traits;
}

/// Its float namesake between a dequantisation and a quantisation.
constexpr OperatorTraits requantized(OpCategory category, TensorLayout layout = TensorLayout::Unknown) {
    return {.category = category, .rounds = Rounding::Result, .layout = layout};
}

constexpr OperatorTraits convolution = usual::convolution(channelsFirst);

// No name means two things in ONNX's domains and Microsoft's, so the table ignores them.
constexpr TraitRow rows[] = {
    {"Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Ceil Cos Cosh "
     "Div Erf Exp Expm1 Floor IsInf IsNaN Log Log1p Max Mean Min Mod Mul Neg Not Or Pow Reciprocal Round Sign Sin Sinh "
     "Sqrt Sub "
     "Sum Tan Xor",
     usual::arithmetic},
    {"Equal Greater GreaterOrEqual Less LessOrEqual", usual::comparison},
    {"Celu Clip Elu Gelu HardSigmoid HardSwish Mish Relu Selu Shrink Sigmoid Softplus Softsign Swish Tanh "
     "ThresholdedRelu BiasGelu FastGelu QuickGelu",
     usual::activation},
    {"LeakyRelu", usual::activation, familyNamed("prelu")},
    // Before operator set 7 its slope does not broadcast from the last axis.
    {"PRelu Hardmax LogSoftmax Softmax BiasSplitGelu GeGLU SwiGLU", {.category = OpCategory::Activation}},

    {"Conv FusedConv", convolution},
    {"ConvTranspose", convolution, Family::ConvTranspose},
    {"DeformConv", convolution, familyNamed("deformconv")},
    {"ConvInteger", onIntegers(convolution, Rounding::None, 1)},
    {"QLinearConv", onIntegers(convolution, Rounding::Result, 3)},
    {"MatMul Gemm FusedGemm FusedMatMul TransposeMatMul MatMulNBits", usual::product},
    {"MatMulInteger MatMulIntegerToFloat", onIntegers(usual::product, Rounding::None, 1)},
    {"DynamicQuantizeMatMul", onIntegers(usual::product, Rounding::Operand, 1)},
    {"QLinearMatMul QGemm", onIntegers(usual::product, Rounding::Result, 3)},
    {"GRU RNN", recurrent()},
    {"LSTM", recurrent("iofc")},
    {"DynamicQuantizeLSTM", recurrent("iofc", Rounding::Operand), Family::Lstm},
    {"Einsum GroupedMatMul DFT STFT CausalConvWithState EmbedLayerNormalization LinearClassifier LinearRegressor "
     "SVMClassifier "
     "SVMRegressor TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor",
     {.category = OpCategory::Layer}},
    {"Attention FlexAttention GroupQueryAttention LinearAttention MultiHeadAttention RotaryEmbedding",
     {.category = OpCategory::Attention}},
    {"QAttention", onIntegers({.category = OpCategory::Attention}, Rounding::Operand, 1)},

    {"AveragePool GlobalAveragePool GlobalLpPool LpPool MaxRoiPool MaxUnpool RoiAlign GridSample",
     usual::pooling(channelsFirst)},
    {"MaxPool GlobalMaxPool", usual::pooling(channelsFirst, Movement::Picks)},
    {"Resize Upsample", {.category = OpCategory::Pool}, Family::Resize},
    {"BatchNormalization GroupNormalization LRN", {.category = OpCategory::Normalization, .layout = channelsFirst}},
    {"InstanceNormalization",
     {.category = OpCategory::Normalization, .layout = channelsFirst},
     Family::LayerNormalization},
    {"LayerNormalization LpNormalization MeanVarianceNormalization RMSNormalization SimplifiedLayerNormalization "
     "SkipLayerNormalization SkipSimplifiedLayerNormalization Normalizer Scaler",
     {.category = OpCategory::Normalization}},
    {"Dropout", {.category = OpCategory::Normalization, .movement = Movement::Copies}},

    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
     "ReduceSumSquare",
     usual::reduction},
    {"ArgMax ArgMin CumProd CumSum LogCumSumExp NonMaxSuppression NonZero TopK Unique",
     {.category = OpCategory::Reduction}},

    {"Identity", usual::identity},
    {"Reshape Flatten Squeeze Unsqueeze", usual::copying, Family::Reshape},
    {"Transpose Expand DepthToSpace SpaceToDepth", usual::copying},
    {"Shape Size", usual::sizes},
    {"ConstantOfShape", {.category = OpCategory::Shape}},
    {"Compress Concat Gather GatherElements GatherND ReverseSequence Slice Split Tile", usual::picking},
    {"Where", usual::where},
    {"Scatter ScatterElements ScatterND", {.category = OpCategory::Tensor}, Family::Scatter},
    {"CenterCropPad OneHot Pad TensorScatter Trilu ConcatFromSequence SequenceAt SequenceConstruct SequenceEmpty "
     "SequenceErase SequenceInsert SequenceLength SplitToSequence StringConcat StringSplit",
     {.category = OpCategory::Tensor}},

    {"Cast", usual::cast},
    {"CastLike", usual::castLike},
    {"BitCast DequantizePacked Pack Unpack", {.category = OpCategory::Quantization}},
    {"QuantizeLinear DynamicQuantizeLinear", requantized(OpCategory::Quantization), Family::Quantize},
    {"DequantizeLinear", {.category = OpCategory::Quantization}, Family::Dequantize},
    {"GatherBlockQuantized", {.category = OpCategory::Quantization}, Family::Gather},
    {"QLinearAdd", requantized(OpCategory::Math), Family::Add},
    {"QLinearMul", requantized(OpCategory::Math), Family::Mul},
    {"QLinearAveragePool", requantized(OpCategory::Pool, channelsFirst), Family::AveragePool},
    {"QLinearGlobalAveragePool", requantized(OpCategory::Pool, channelsFirst), familyNamed("globalaveragepool")},
    {"QLinearConcat", requantized(OpCategory::Tensor), Family::Concat},
    {"QLinearWhere", requantized(OpCategory::Tensor), Family::Where},
    {"QLinearLeakyRelu", requantized(OpCategory::Activation), familyNamed("prelu")},
    {"QLinearSigmoid", requantized(OpCategory::Activation), familyNamed("sigmoid")},
    {"QLinearSoftmax", requantized(OpCategory::Activation), Family::Softmax},
    {"QLinearReduceMean",
     {.category = OpCategory::Reduction, .rounds = Rounding::Result, .reducesAxes = true},
     familyNamed("reducemean")},

    {"If SequenceMap", {.category = OpCategory::Control}},
    {"Loop Scan", {.category = OpCategory::Control}, Family::Loop},
    {"Constant EyeLike Range", {.category = OpCategory::Constant}},
    {"Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike", usual::random},
    {"AffineGrid BlackmanWindow Col2Im Det HammingWindow HannWindow MelWeightMatrix NegativeLogLikelihoodLoss "
     "SoftmaxCrossEntropyLoss Optional OptionalGetElement OptionalHasElement RegexFullMatch StringNormalizer "
     "TfIdfVectorizer ArrayFeatureExtractor Binarizer CastMap CategoryMapper DictVectorizer FeatureVectorizer Imputer "
     "LabelEncoder OneHotEncoder ZipMap",
     {.category = OpCategory::Other}},
};

/// The traits that depend on the node's attributes and operands.
void refine(const Node& node, OperatorTraits& traits) {
    if (node.mayTrain) {
        traits.isRandom = true;
        traits.movement = Movement::Computes;
    }
    if (node.domain.empty()) {
        return;
    }
    if (traits.layout != TensorLayout::Unknown &&
        (integerAttribute(node, "channels_last", 0) != 0 || node.domain == "com.ms.internal.nhwc")) {
        traits.layout = TensorLayout::ChannelsLast;
    }
    constexpr std::size_t resultScaleOfQGemm = 7;
    if (node.op == "QGemm" && node.input(resultScaleOfQGemm) == noValue) {
        traits.rounds = Rounding::None;
    }
    if (node.op == "MatMulNBits" || node.op == "GatherBlockQuantized") {
        traits.packedBits = std::int8_t(std::clamp<std::int64_t>(integerAttribute(node, "bits", 4), 1, 8));
        if (traits.family == Family::Gather) {
            traits.indexedAxis =
                std::int8_t(std::clamp<std::int64_t>(integerAttribute(node, "gather_axis", 0), -1, INT8_MAX));
        }
        constexpr std::int64_t computesInInt8 = 4;
        if (integerAttribute(node, "accuracy_level", 0) == computesInInt8) {
            traits.rounds = Rounding::Operand;
        }
    }
}

}  // namespace

std::int64_t integerAttribute(const Node& node, std::string_view name, std::int64_t fallback) {
    const Attribute* attribute = node.findAttribute(name);
    const auto* number = attribute != nullptr ? std::get_if<std::int64_t>(&attribute->value) : nullptr;
    return number != nullptr ? *number : fallback;
}

OperatorTraits operatorTraits(const Node& node) {
    static const TraitTable table(rows);
    OperatorTraits traits = table.of(node);
    if (!traits.isGuessed) {
        refine(node, traits);
    }
    return traits;
}

}  // namespace graphstep::onnxformat
