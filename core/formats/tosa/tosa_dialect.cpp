#include "core/formats/tosa/tosa_dialect.h"
#include "core/graph/variables.h"

#include <algorithm>
#include <limits>

#include "core/base/error.h"
#include "core/formats/dequantization_chain.h"
#include "core/formats/tosa/signatures.h"
#include "core/formats/tosa/tosa_format.h"
#include "core/formats/trait_table.h"

namespace graphstep::tosaformat {
namespace {

constexpr TensorLayout channelsLast = TensorLayout::ChannelsLast;

/// Of the first `count` axes of the kernel.
double leadingElements(const OperandExtents& extents, std::size_t count) {
    std::vector<double> kernel = extents.input(1);
    kernel.resize(count, std::numeric_limits<double>::quiet_NaN());
    return cost::elements(kernel);
}

/// The kernel is [height, width, channels, multiplier].
double depthwiseCost(const Node& /*node*/, const OperandExtents& extents) {
    return cost::elements(extents.output) * leadingElements(extents, 2);
}

/// The kernel is [filters, height, width, channels].
double transposedCost(const Node& /*node*/, const OperandExtents& extents) {
    return cost::elements(extents.input(0)) * leadingElements(extents, 3);
}

constexpr TraitRow rows[] = {
    {"ABS ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_NOT BITWISE_OR BITWISE_XOR CEIL CLZ COS DIV ERF EXP FLOOR "
     "INTDIV LOG LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT MUL POW RECIPROCAL RSQRT SIN SUB",
     usual::arithmetic},
    {"MAXIMUM", usual::arithmetic, Family::Max},
    {"MINIMUM", usual::arithmetic, Family::Min},
    {"NEGATE", usual::arithmetic, familyNamed("neg")},
    {"LOGICAL_AND", usual::arithmetic, familyNamed("and")},
    {"LOGICAL_OR", usual::arithmetic, familyNamed("or")},
    {"LOGICAL_XOR", usual::arithmetic, familyNamed("xor")},
    {"LOGICAL_NOT", usual::arithmetic, familyNamed("not")},
    {"EQUAL GREATER", usual::comparison},
    {"GREATER_EQUAL", usual::comparison, familyNamed("greaterorequal")},
    {"SIGMOID TANH", usual::activation},
    {"CLAMP", usual::activation, Family::Clip},
    {"TABLE", {.category = OpCategory::Activation}},

    {"CONV2D CONV3D", usual::convolution(channelsLast)},
    {"DEPTHWISE_CONV2D", usual::convolution(channelsLast, depthwiseCost)},
    {"TRANSPOSE_CONV2D", usual::convolution(channelsLast, transposedCost), Family::ConvTranspose},
    {"MATMUL MATMUL_T FULLY_CONNECTED", usual::product},
    {"FFT2D RFFT2D", {.category = OpCategory::Layer}},
    {"AVG_POOL2D AVG_POOL2D_ADAPTIVE", usual::pooling(channelsLast), Family::AveragePool},
    {"MAX_POOL2D MAX_POOL2D_ADAPTIVE", usual::pooling(channelsLast, Movement::Picks), Family::MaxPool},
    {"RESIZE", usual::pooling(channelsLast)},
    {"REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_SUM", usual::reduction},
    {"REDUCE_PRODUCT", usual::reduction, familyNamed("reduceprod")},
    {"ARGMAX ARGMIN", {.category = OpCategory::Reduction}},

    {"IDENTITY", usual::identity},
    {"RESHAPE TRANSPOSE", usual::copying},
    {"CONCAT REVERSE SLICE TILE ROW_GATHER", usual::picking},
    {"GATHER", {.category = OpCategory::Tensor, .movement = Movement::Picks, .indexedAxis = 1}},
    {"SELECT", usual::where},
    {"PAD SCATTER", {.category = OpCategory::Tensor}},
    {"DIM", usual::sizes},
    {"ADD_SHAPE ASSERT_EQUAL_SHAPE CONCAT_SHAPE DIV_CEIL_SHAPE DIV_FLOOR_SHAPE DIV_SHAPE EXP2_SHAPE LOG2_CEIL_SHAPE "
     "LOG2_FLOOR_SHAPE MAX_SHAPE MIN_SHAPE MOD_SHAPE MUL_SHAPE SLICE_SHAPE SUB_SHAPE",
     {.category = OpCategory::Shape}},

    {"CAST", usual::cast},
    {"RESCALE", {.category = OpCategory::Quantization, .rounds = Rounding::Result}},
    {"COND_IF", {.category = OpCategory::Control}, Family::If},
    {"WHILE_LOOP", {.category = OpCategory::Control}, Family::Loop},
    {"CONST CONST_SHAPE", {.category = OpCategory::Constant}, Family::Constant},
    {"VARIABLE VARIABLE_READ VARIABLE_WRITE", {.category = OpCategory::Other, .isStateful = true}},
};

OperatorTraits operatorTraits(const Node& node) {
    static const TraitTable table(rows);
    OperatorTraits traits = table.of(node);
    // Before 1.0, an IDENTITY is how a variable is read and written.
    const auto namesVariable = [](const auto& entry) {
        return entry.first == readsVariable || entry.first == writesVariable;
    };
    if (traits.family == Family::Identity && std::ranges::any_of(node.metadata, namesVariable)) {
        traits.isStateful = true;
        traits.movement = Movement::Computes;
    }
    return traits;
}

/// TOSA keeps only the ratios of scales, so a tensor's own is known only where the graph turns it into floats.
void markDequantizedValues(Graph& graph) {
    for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
        graph.values[id].quantization = findDequantizationChain(graph, id);
    }
}

/// Versions are held in tenths.
std::string writtenVersion(std::int64_t version) {
    return text("{}.{}{}", version / 10, version % 10, version < 10 ? "0" : "");
}

std::string variableOf(const Node& node, std::string_view access) {
    const auto found = std::ranges::find(node.metadata, access, &Metadata::value_type::first);
    return found != node.metadata.end() ? found->second : "";
}

std::vector<StateVariable> variables(const Model& model) {
    return variablesOfNodes(
        model.graph, [](const Node& node) { return variableOf(node, readsVariable); },
        [](const Node& node) { return variableOf(node, writesVariable); });
}

constexpr const Format* formats[] = {&flatbuffer, &json};

}  // namespace

constinit const Dialect dialect{
    .name = "tosa",
    .title = "TOSA",
    .formats = formats,
    .extensions = "tosa json",
    .traits = operatorTraits,
    .schema = [](const Graph& graph,
                 const Node& node) { return OperatorSchema{.inputNames = operandNames(graph, node)}; },
    .annotate = markDequantizedValues,
    .versionText = writtenVersion,
    .variables = variables,
};

}  // namespace graphstep::tosaformat
