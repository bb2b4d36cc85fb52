#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "core/graph/graph.h"
#include "core/graph/op_category.h"

namespace graphstep {

/// FNV-1a of a name, whatever its case and underscores.
[[nodiscard]] constexpr std::uint64_t familyKey(std::string_view word) {
    std::uint64_t key = 0xcbf29ce484222325;
    for (const char letter : word) {
        if (letter != '_') {
            key = (key ^ std::uint8_t(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter)) * 0x100000001b3;
        }
    }
    return key;
}

/// The job that an operator does, which is the same in every dialect. The set is open: an operator whose dialect
/// gives it no family has that of its own name, so Sigmoid equals SIGMOID. Those here are what shared code asks for.
enum class Family : std::uint64_t {
    OwnName = 0,  ///< For a dialect's table only; traitsOf() never gives it.
    Add = familyKey("add"),
    ArgMax = familyKey("argmax"),
    ArgMin = familyKey("argmin"),
    AveragePool = familyKey("averagepool"),
    BatchNormalization = familyKey("batchnormalization"),
    Cast = familyKey("cast"),
    Clip = familyKey("clip"),
    Concat = familyKey("concat"),
    Constant = familyKey("constant"),
    Conv = familyKey("conv"),
    ConvTranspose = familyKey("convtranspose"),
    Dequantize = familyKey("dequantize"),
    Div = familyKey("div"),
    Dropout = familyKey("dropout"),
    Expand = familyKey("expand"),
    FakeQuantize = familyKey("fakequantize"),
    Gather = familyKey("gather"),
    GatherElements = familyKey("gatherelements"),
    Gelu = familyKey("gelu"),
    Gru = familyKey("gru"),
    Identity = familyKey("identity"),
    If = familyKey("if"),
    LayerNormalization = familyKey("layernormalization"),
    LogSoftmax = familyKey("logsoftmax"),
    Loop = familyKey("loop"),
    Lstm = familyKey("lstm"),
    MatMul = familyKey("matmul"),
    Max = familyKey("max"),
    MaxPool = familyKey("maxpool"),
    Min = familyKey("min"),
    Mul = familyKey("mul"),
    Pad = familyKey("pad"),
    Parameter = familyKey("parameter"),  ///< A learnt tensor, as a weight table lists it.
    Quantize = familyKey("quantize"),
    Relu = familyKey("relu"),
    Reshape = familyKey("reshape"),
    Resize = familyKey("resize"),
    Rnn = familyKey("rnn"),
    Scatter = familyKey("scatter"),
    Shape = familyKey("shape"),
    Slice = familyKey("slice"),
    Softmax = familyKey("softmax"),
    Split = familyKey("split"),
    Sub = familyKey("sub"),
    TopK = familyKey("topk"),
    Transpose = familyKey("transpose"),
    Where = familyKey("where"),
};

[[nodiscard]] constexpr Family familyNamed(std::string_view word) {
    return Family(familyKey(word));
}

/// What becomes of the elements of an operator's data.
enum class Movement : std::uint8_t {
    Computes,
    Copies,  ///< Every element of its first input comes out unchanged: Reshape, Transpose, Expand, Identity.
    Picks,   ///< Every element that comes out is one that went in: Slice, Gather, Concat, Split, MaxPool.
};

enum class Rounding : std::uint8_t {
    None,
    Result,   ///< To a quantiser's grid, which gridOf() in executors/ops/rounding.h gives.
    Operand,  ///< It quantises an operand inside itself, and its result is a float.
};

/// The extents of a node's inputs and first output. They are doubles, so that products cannot overflow and an
/// unknown one, as NaN, spoils what depends on it.
struct OperandExtents {
    std::function<std::vector<double>(std::size_t)> input;
    std::vector<double> output;
};

/// What shared code may know about an operator. Its dialect says it.
struct OperatorTraits {
    Family family = Family::OwnName;
    OpCategory category = OpCategory::Other;
    Movement movement = Movement::Computes;
    Rounding rounds = Rounding::None;
    TensorLayout layout = TensorLayout::Unknown;  ///< Of its first input and first output, if it demands one.
    /// Each element of the result depends only on the same element of each broadcast operand.
    bool isElementwise = false;
    bool isComparison = false;  ///< Equal, Less and their kin, which are a family each.
    bool reducesAxes = false;   ///< ReduceSum, ReduceMax and their kin, which are a family each.
    bool readsOnlySizes = false;
    bool takesTypeOfSecondInput = false;  ///< It reads nothing else of that input.
    bool isRandom = false;
    bool isStateful = false;          ///< It reads or writes a variable that outlives the run.
    bool multipliesIntegers = false;  ///< A convolution or product that is computed on quantised operands.
    std::int8_t weightInput = -1;     ///< Of a convolution, a product or a recurrent layer; -1 if there is none.
    std::int8_t packedBits = 0;       ///< The width of weights that it holds packed and unpacks itself, or 0.
    std::int8_t indexedAxis = -1;     ///< Of a gather that has no attribute or input "axis"; otherwise -1.
    std::string_view gateOrder;       ///< Of an LSTM's weights, a letter for each gate: "iofc".
    double (*multiplyAdds)(const Node&, const OperandExtents&) = nullptr;  ///< Of a layer, if they can be counted.
    /// The dialect does not list the operator. Only its family, category and cost are filled in, from its name.
    bool isGuessed = false;
};

/// Costs one look-up in a hash table.
[[nodiscard]] OperatorTraits traitsOf(const Node& node);

[[nodiscard]] inline Family familyOf(const Node& node) {
    return traitsOf(node).family;
}

/// It does no work of its own: it copies, converts or dequantises elements, reads sizes, or is a constant.
[[nodiscard]] bool isPlumbing(const Node& node);

}  // namespace graphstep
