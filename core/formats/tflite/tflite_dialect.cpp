#include "core/formats/tflite/tflite_dialect.h"

#include <algorithm>
#include <limits>
#include <map>

#include "core/formats/format.h"
#include "core/formats/tflite/builtins.h"
#include "core/formats/trait_table.h"
#include "core/graph/node_notes.h"
#include "core/graph/variables.h"
#include "core/tensor/convert.h"

namespace graphstep::tfliteformat {
namespace {

constexpr TensorLayout channelsLast = TensorLayout::ChannelsLast;

/// The product of the weights' extents in [first, end).
double weightExtents(const OperandExtents& extents, std::size_t first, std::size_t end) {
    std::vector<double> weights = extents.input(1);
    weights.resize(end, std::numeric_limits<double>::quiet_NaN());
    return cost::elements(weights, first);
}

/// Each element of the output, or of the input if the layer is transposed, meets these axes of the weights.
template <std::size_t First, std::size_t End, bool IsTransposed = false>
double layerCost(const Node& /*node*/, const OperandExtents& extents) {
    return cost::elements(IsTransposed ? extents.input(0) : extents.output) * weightExtents(extents, First, End);
}

double batchProductCost(const Node& node, const OperandExtents& extents) {
    const std::vector<double> left = extents.input(0);
    const Attribute* adjoint = node.findAttribute("adj_x");
    const std::size_t fromEnd = adjoint != nullptr && describe(adjoint->value) == "1" ? 2 : 1;
    return left.size() < 2 ? std::numeric_limits<double>::quiet_NaN()
                           : cost::elements(extents.output) * left[left.size() - fromEnd];
}

constexpr OperatorTraits product(decltype(OperatorTraits::multiplyAdds) rule) {
    return {.family = Family::MatMul, .category = OpCategory::Layer, .weightInput = 1, .multiplyAdds = rule};
}

constexpr OperatorTraits recurrent{.category = OpCategory::Layer, .isStateful = true, .weightInput = 1};
constexpr OperatorTraits control{.category = OpCategory::Control};
constexpr OperatorTraits building{.category = OpCategory::Tensor};

constexpr TraitRow rows[] = {
    {"ABS ADD ATAN2 BITWISE_XOR CEIL COMPLEX_ABS COS DIV EXP FLOOR FLOOR_DIV IMAG LOG MUL NEG POW REAL ROUND RSQRT "
     "SIGN SIN SQRT SQUARE SQUARED_DIFFERENCE SUB",
     usual::arithmetic},
    {"ADD_N", usual::arithmetic, familyNamed("sum")},
    {"FLOOR_MOD", usual::arithmetic, familyNamed("mod")},
    {"RIGHT_SHIFT", usual::arithmetic, familyNamed("bitshift")},
    {"MAXIMUM", usual::arithmetic, Family::Max},
    {"MINIMUM", usual::arithmetic, Family::Min},
    {"LOGICAL_AND", usual::arithmetic, familyNamed("and")},
    {"LOGICAL_OR", usual::arithmetic, familyNamed("or")},
    {"LOGICAL_NOT", usual::arithmetic, familyNamed("not")},
    {"EQUAL NOT_EQUAL GREATER LESS", usual::comparison},
    {"GREATER_EQUAL", usual::comparison, familyNamed("greaterorequal")},
    {"LESS_EQUAL", usual::comparison, familyNamed("lessorequal")},
    {"RELU ELU GELU HARD_SWISH TANH PRELU", usual::activation},
    {"LEAKY_RELU", usual::activation, familyNamed("prelu")},
    {"LOGISTIC", usual::activation, familyNamed("sigmoid")},
    {"RELU6 RELU_N1_TO_1 RELU_0_TO_1", usual::activation, Family::Clip},
    {"SOFTMAX LOG_SOFTMAX", {.category = OpCategory::Activation}},

    {"CONV_2D", usual::convolution(channelsLast)},
    {"DEPTHWISE_CONV_2D", usual::convolution(channelsLast, layerCost<0, 3>)},
    {"CONV_3D", usual::convolution(channelsLast, layerCost<0, 4>)},
    {"TRANSPOSE_CONV Convolution2DTransposeBias", usual::convolution(channelsLast, layerCost<0, 3, true>),
     Family::ConvTranspose},
    {"CONV_3D_TRANSPOSE", usual::convolution(channelsLast, layerCost<0, 4, true>), Family::ConvTranspose},
    {"FULLY_CONNECTED", product(layerCost<1, 2>)},
    {"BATCH_MATMUL", product(batchProductCost)},
    {"LSTM UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM", recurrent, Family::Lstm},
    {"RNN UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN", recurrent, Family::Rnn},
    {"SVDF", recurrent},
    {"RFFT2D", {.category = OpCategory::Layer}},

    {"AVERAGE_POOL_2D", usual::pooling(channelsLast), Family::AveragePool},
    {"MAX_POOL_2D", usual::pooling(channelsLast, Movement::Picks), Family::MaxPool},
    {"L2_POOL_2D", usual::pooling(channelsLast), familyNamed("lppool")},
    {"RESIZE_BILINEAR", usual::pooling(channelsLast), Family::Resize},
    {"RESIZE_NEAREST_NEIGHBOR", usual::pooling(channelsLast, Movement::Picks), Family::Resize},
    {"L2_NORMALIZATION", {.category = OpCategory::Normalization}, familyNamed("lpnormalization")},
    {"LOCAL_RESPONSE_NORMALIZATION",
     {.category = OpCategory::Normalization, .layout = channelsLast},
     familyNamed("lrn")},

    {"REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD", usual::reduction},
    {"MEAN", usual::reduction, familyNamed("reducemean")},
    {"SUM", usual::reduction, familyNamed("reducesum")},
    {"ARG_MAX ARG_MIN CUMSUM UNIQUE BUCKETIZE SEGMENT_SUM UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD "
     "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN TFLite_Detection_PostProcess",
     {.category = OpCategory::Reduction}},
    {"TOPK_V2", {.category = OpCategory::Reduction}, Family::TopK},
    {"WHERE", {.category = OpCategory::Reduction}, familyNamed("nonzero")},
    {"NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5",
     {.category = OpCategory::Reduction},
     familyNamed("nonmaxsuppression")},

    {"DENSIFY", usual::identity},
    {"RESHAPE SQUEEZE EXPAND_DIMS", usual::copying, Family::Reshape},
    {"TRANSPOSE", usual::copying},
    {"BROADCAST_TO", usual::copying, Family::Expand},
    {"DEPTH_TO_SPACE SPACE_TO_DEPTH",
     {.category = OpCategory::Shape, .movement = Movement::Copies, .layout = channelsLast}},
    {"SHAPE RANK", usual::sizes},
    {"BROADCAST_ARGS FILL", {.category = OpCategory::Shape}},
    {"ZEROS_LIKE", {.category = OpCategory::Shape, .readsOnlySizes = true}},
    {"GATHER GATHER_ND SLICE SPLIT TILE REVERSE_SEQUENCE BATCH_TO_SPACE_ND", usual::picking},
    {"CONCATENATION PACK", usual::picking, Family::Concat},
    {"SPLIT_V UNPACK", usual::picking, Family::Split},
    {"STRIDED_SLICE", usual::picking, Family::Slice},
    {"REVERSE_V2", usual::picking, familyNamed("reverse")},
    {"EMBEDDING_LOOKUP", {.category = OpCategory::Tensor, .indexedAxis = 0}, Family::Gather},
    {"SELECT SELECT_V2", usual::where},
    {"PAD PADV2 MIRROR_PAD", building, Family::Pad},
    {"SCATTER_ND", building, Family::Scatter},
    {"ONE_HOT SPACE_TO_BATCH_ND SPARSE_TO_DENSE DYNAMIC_UPDATE_SLICE MATRIX_DIAG MATRIX_SET_DIAG", building},

    {"CAST", usual::cast},
    {"BITCAST DEQUANTIZE QUANTIZE", {.category = OpCategory::Quantization}},
    {"FAKE_QUANT", {.category = OpCategory::Quantization, .rounds = Rounding::Result}, Family::FakeQuantize},

    {"IF STABLEHLO_COMPOSITE", control},
    {"WHILE", control, Family::Loop},
    {"CALL_ONCE", {.category = OpCategory::Control, .isStateful = true}},
    {"VAR_HANDLE", {.category = OpCategory::Constant}, Family::Constant},
    {"READ_VARIABLE ASSIGN_VARIABLE", {.category = OpCategory::Other, .isStateful = true}},
    {"RANGE", {.category = OpCategory::Constant}},
    {"RANDOM_UNIFORM RANDOM_STANDARD_NORMAL MULTINOMIAL", usual::random},
};

const TraitTable& traitTable() {
    static const TraitTable table(rows);
    return table;
}

bool haveSameScale(const ValueInfo& a, const ValueInfo& b) {
    const auto single = [](const QuantizationParameter& parameter) {
        return parameter.stored && parameter.stored->size() == 1 ? toScalar<double>(parameter.stored->load()) : 0;
    };
    const ValueQuantization first = a.quantization.value_or(ValueQuantization());
    const ValueQuantization second = b.quantization.value_or(ValueQuantization());
    return a.declared.dtype == b.declared.dtype && single(first.scale) == single(second.scale) &&
           single(first.zeroPoint) == single(second.zeroPoint);
}

/// Whether it does no more than choose among the integers that it is given, and constants.
bool keepsCodes(const Graph& graph, const Node& node, const OperatorTraits& traits) {
    const auto sharesScale = [&](ValueId id) {
        return id == noValue || haveSameScale(graph.value(id), graph.value(node.output(0)));
    };
    // Of an activation's bounds, only zero is sure to be a code.
    if (const std::string_view fused = notes::find(node.metadata, notes::fusedActivation);
        !fused.empty() && fused != "RELU") {
        return false;
    }
    switch (traits.family) {
        case Family::Concat:
        case Family::Relu:
            return std::ranges::all_of(node.inputs, sharesScale);
        case Family::Max:
        case Family::Min:
        case Family::TopK:
        case Family::Cast:
            return true;
        default:
            return traits.movement != Movement::Computes || node.op == "REDUCE_MAX" || node.op == "REDUCE_MIN" ||
                   traits.category == OpCategory::Tensor || traits.category == OpCategory::Shape ||
                   traits.category == OpCategory::Control || traits.category == OpCategory::Other ||
                   traits.category == OpCategory::Constant;
    }
}

/// The resource variables that the main graph reads before it assigns them.
std::vector<StateVariable> variablesIn(const Model& model) {
    std::vector<StateVariable> variables;
    std::map<std::string, std::size_t> positions;
    for (const Node& node : model.graph.nodes) {
        const bool reads = node.op == "READ_VARIABLE";
        const std::optional<std::string> name =
            reads || node.op == "ASSIGN_VARIABLE" ? variableOf(model.graph, node) : std::nullopt;
        if (!name) {
            continue;
        }
        const auto [entry, isNew] = positions.try_emplace(*name, variables.size());
        if (isNew) {
            variables.push_back({*name, reads ? node.output(0) : noValue});
        }
        if (!reads) {
            variables[entry->second].written = node.input(1);
        }
    }
    std::erase_if(variables, [](const StateVariable& one) { return one.read == noValue || one.written == noValue; });
    return variables;
}

constexpr const Format* formats[] = {&flatbuffer};

}  // namespace

std::optional<std::string> variableOf(const Graph& graph, const Node& node) {
    const ValueInfo* handle = node.input(0) != noValue ? &graph.value(node.input(0)) : nullptr;
    const Weight* name = handle != nullptr ? handle->weight.get() : nullptr;
    if (name == nullptr || name->dtype() != DType::String || !name->shape().empty() ||
        name->availability() != Weight::Availability::Stored) {
        return std::nullopt;
    }
    return elementText(name->load(), 0);
}

std::string_view arithmeticOf(const Graph& graph, const Node& node) {
    const OperatorTraits traits = traitTable().of(node);
    if (node.output(0) == noValue || node.input(0) == noValue || traits.isGuessed) {
        return {};
    }
    const ValueInfo& result = graph.value(node.output(0));
    if (result.quantization) {
        return keepsCodes(graph, node, traits) ? std::string_view() : integerArithmetic;
    }
    // An LSTM may lack its first weights, and never its second.
    const ValueId weights = traits.weightInput < 0 ? noValue : node.input(traits.family == Family::Lstm ? 2 : 1);
    const bool isDynamic =
        weights != noValue && graph.value(weights).quantization && isFloat(graph.value(node.input(0)).declared.dtype);
    return isDynamic ? dynamicArithmetic : std::string_view();
}

std::string_view interpolationOf(const Graph& graph, const Node& node) {
    constexpr std::string_view tabulated[] = {"EXP", "GELU", "LOG", "RSQRT", "SOFTMAX"};
    if (graph.value(node.input(0)).declared.dtype != DType::I16 ||
        graph.value(node.output(0)).declared.dtype != DType::I16) {
        return {};
    }
    return node.op == "RESIZE_BILINEAR"                 ? "at positions in 1024ths"
           : std::ranges::count(tabulated, node.op) > 0 ? "in a table of 512 pieces"
                                                        : "";
}

OperatorTraits operatorTraits(const Node& node) {
    OperatorTraits traits = traitTable().of(node);
    if (node.callsFunction) {
        traits.category = OpCategory::Control;
    }
    if (const std::string_view arithmetic = notes::find(node.metadata, arithmeticKey); !arithmetic.empty()) {
        traits.rounds = arithmetic == integerArithmetic ? Rounding::Result : Rounding::Operand;
        traits.multipliesIntegers = traits.weightInput >= 0;
        traits.movement = Movement::Computes;
    }
    return traits;
}

constinit const Dialect dialect{
    .name = "tflite",
    .title = "TFLite",
    .formats = formats,
    .extensions = "tflite lite",
    .traits = operatorTraits,
    .schema = [](const Graph& /*graph*/,
                 const Node& node) { return OperatorSchema{.inputNames = operandNames(node.op)}; },
    .settings = commonSettings,
    .isRedundant = isRedundant,
    .variables = variablesIn,
};

}  // namespace graphstep::tfliteformat
