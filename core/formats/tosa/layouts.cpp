#include "core/formats/tosa/layouts.h"

#include "core/base/text.h"

namespace graphstep::tosaformat {
namespace {

using enum FieldKind;

constexpr std::string_view earlyOperators =
    "ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FULLY_CONNECTED MATMUL MAX_POOL2D TRANSPOSE_CONV2D CLAMP "
    "RESERVED SIGMOID TANH ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV LOGICAL_AND "
    "LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR MAXIMUM MINIMUM MUL POW SUB TABLE ABS BITWISE_NOT "
    "CEIL CLZ EXP FLOOR LOG LOGICAL_NOT NEGATE RECIPROCAL RSQRT SELECT EQUAL GREATER GREATER_EQUAL REDUCE_ANY "
    "REDUCE_ALL REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM CONCAT PAD RESHAPE REVERSE SLICE TILE TRANSPOSE GATHER "
    "SCATTER RESIZE CAST RESCALE CONST IDENTITY CUSTOM COND_IF WHILE_LOOP FFT2D RFFT2D ERF DIM CONST_SHAPE "
    "CONCAT_SHAPE ADD_SHAPE SUB_SHAPE MUL_SHAPE DIV_SHAPE COS SIN";

constexpr std::string_view finalOperators =
    "ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FFT2D MATMUL MAX_POOL2D RFFT2D TRANSPOSE_CONV2D CLAMP ERF "
    "SIGMOID TANH ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV LOGICAL_AND LOGICAL_LEFT_SHIFT "
    "LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR MAXIMUM MINIMUM MUL POW SUB TABLE ABS BITWISE_NOT CEIL CLZ COS EXP "
    "FLOOR LOG LOGICAL_NOT NEGATE RECIPROCAL RSQRT SIN SELECT EQUAL GREATER GREATER_EQUAL REDUCE_ALL REDUCE_ANY "
    "REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM CONCAT PAD RESHAPE REVERSE SLICE TILE TRANSPOSE GATHER SCATTER "
    "RESIZE CAST RESCALE CONST IDENTITY CUSTOM COND_IF WHILE_LOOP VARIABLE VARIABLE_WRITE VARIABLE_READ CONST_SHAPE "
    "MATMUL_T_BLOCK_SCALED CAST_FROM_BLOCK_SCALED CAST_TO_BLOCK_SCALED DIM CONCAT_SHAPE ADD_SHAPE SUB_SHAPE MUL_SHAPE "
    "SLICE_SHAPE EXP2_SHAPE LOG2_CEIL_SHAPE LOG2_FLOOR_SHAPE MAX_SHAPE MIN_SHAPE MOD_SHAPE DIV_CEIL_SHAPE "
    "DIV_FLOOR_SHAPE ASSERT_EQUAL_SHAPE CONV2D_BLOCK_SCALED MAX_POOL2D_ADAPTIVE AVG_POOL2D_ADAPTIVE "
    "RESHAPE_BLOCK_SCALED ROW_GATHER_BLOCK_SCALED ROW_GATHER MATMUL_T ARGMIN";

constexpr std::string_view earlyTypes =
    "BOOL UINT8 INT4 INT8 INT16 INT32 INT48 FP32 UINT16 FP16 BF16 SHAPE FP8E4M3 FP8E5M2";
constexpr std::string_view finalTypes =
    "BOOL INT4 INT8 INT16 INT32 INT48 FP32 FP16 BF16 SHAPE FP8E4M3 FP8E5M2 FP6E2M3 FP6E3M2 FP4E2M1 FP8UE8M0 INT64 "
    "MXINT8";

/// A field's name decides what it holds, in every table and layout but one: see Row.
constexpr std::pair<FieldKind, std::string_view> kinds[] = {
    {Flag, "local_bound inverse round scale32 double_round per_channel input_unsigned output_unsigned allow_broadcast"},
    {Integer, "axis input_zp output_zp weight_zp input1_zp a_zp b_zp min_int max_int pad_const_int shift block_size"},
    {List, "pad kernel stride dilation out_pad output_shape padding new_shape start size multiples multiplier perms"},
    {ShortList, "scale offset border table"},
    {Text,
     "then_branch else_branch cond_branch body_branch then_graph else_graph cond_graph body_graph operator_name "
     "domain_name"},
    {Bytes, "implementation_attrs"},
    {Element, "min_fp max_fp pad_const_fp min_val max_val pad_const"},
    {Type, "accum_dtype acc_type"},
    {ResizeMode, "mode"},
    {NanMode, "nan_mode"},
    {Rounding, "rounding_mode"},
};

struct Row {
    std::string_view operators;
    /// In slot order. Those after a "+" are additions, and "[]" makes a list of what is elsewhere one integer.
    std::string_view fields;
    std::string_view table;  ///< Empty where each operator has a table of its own.
};

constexpr std::string_view earlyAxisOperators =
    "ARGMAX REDUCE_ANY REDUCE_ALL REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM CONCAT REVERSE DIM";

// In these two lists the order of the rows gives the tables their numbers.
constexpr Row earlyRows[] = {
    {"AVG_POOL2D MAX_POOL2D", "pad kernel stride input_zp output_zp accum_dtype", "Pool"},
    {"CONV2D CONV3D DEPTHWISE_CONV2D", "pad stride dilation input_zp weight_zp + local_bound", "Conv"},
    {"TRANSPOSE_CONV2D", "out_pad stride output_shape input_zp weight_zp + local_bound", "TransposeConv"},
    {"PAD", "padding pad_const_int pad_const_fp", "Pad"},
    {earlyAxisOperators, "axis", "Axis"},
    {"RESHAPE", "new_shape", "Reshape"},
    {"SLICE", "start size", "Slice"},
    {"TILE", "multiples", "Tile"},
    {"RESIZE", "scale offset border mode", "Resize"},
    {"CLAMP", "min_int max_int min_fp max_fp", "Clamp"},
    {"RESCALE",
     "input_zp output_zp multiplier shift[] scale32 double_round per_channel + input_unsigned output_unsigned",
     "Rescale"},
    {"MUL", "shift", "Mul"},
    {"ARITHMETIC_RIGHT_SHIFT", "round", "ArithmeticRightShift"},
    {"COND_IF", "then_branch else_branch", "CondIf"},
    {"WHILE_LOOP", "cond_branch body_branch", "WhileLoop"},
    {"TRANSPOSE", "perms", "Transpose"},
    {"TABLE", "table", "Table"},
    {"MATMUL", "a_zp b_zp", "MatMul"},
    {"FULLY_CONNECTED", "input_zp weight_zp", "FullyConnected"},
    {"NEGATE", "input1_zp output_zp", "Negate"},
    {"CUSTOM", "+ operator_name domain_name implementation_attrs", "Custom"},
    {"FFT2D", "inverse + local_bound", "FFT"},
    {"RFFT2D", "+ local_bound", "RFFT"},
};

constexpr Row candidateRows[] = {
    {"AVG_POOL2D MAX_POOL2D", "pad kernel stride input_zp output_zp acc_type", "Pool"},
    {"CONV2D CONV3D DEPTHWISE_CONV2D", "pad stride dilation input_zp weight_zp local_bound + acc_type", "Conv"},
    {"TRANSPOSE_CONV2D", "out_pad stride input_zp weight_zp local_bound + acc_type", "TransposeConv"},
    {"PAD", "pad_const", "Pad"},
    {earlyAxisOperators, "axis", "Axis"},
    {"RESIZE", "scale offset border mode", "Resize"},
    {"CLAMP", "min_val max_val", "Clamp"},
    {"RESCALE", "input_zp output_zp scale32 double_round per_channel input_unsigned output_unsigned", "Rescale"},
    {"MUL", "shift", "Mul"},
    {"ARITHMETIC_RIGHT_SHIFT", "round", "ArithmeticRightShift"},
    {"COND_IF", "then_graph else_graph", "CondIf"},
    {"WHILE_LOOP", "cond_graph body_graph", "WhileLoop"},
    {"TRANSPOSE", "perms", "Transpose"},
    {"TABLE", "table", "Table"},
    {"MATMUL", "a_zp b_zp", "MatMul"},
    {"FULLY_CONNECTED", "input_zp weight_zp", "FullyConnected"},
    {"NEGATE", "input1_zp output_zp", "Negate"},
    {"CUSTOM", "operator_name domain_name implementation_attrs", "Custom"},
    {"FFT2D", "inverse local_bound", "FFT"},
    {"RFFT2D", "local_bound", "RFFT"},
};

constexpr Row finalRows[] = {
    {"ARGMAX ARGMIN REDUCE_MAX REDUCE_MIN", "axis nan_mode"},
    {"REDUCE_ALL REDUCE_ANY REDUCE_PRODUCT REDUCE_SUM CONCAT REVERSE DIM", "axis"},
    {"AVG_POOL2D", "kernel stride pad acc_type"},
    {"AVG_POOL2D_ADAPTIVE", "acc_type"},
    {"MAX_POOL2D", "kernel stride pad nan_mode"},
    {"MAX_POOL2D_ADAPTIVE MAXIMUM MINIMUM", "nan_mode"},
    {"CONV2D CONV3D DEPTHWISE_CONV2D", "pad stride dilation local_bound acc_type"},
    {"TRANSPOSE_CONV2D", "out_pad stride local_bound acc_type"},
    {"FFT2D", "inverse local_bound"},
    {"RFFT2D", "local_bound"},
    {"CLAMP", "min_val max_val nan_mode"},
    {"ARITHMETIC_RIGHT_SHIFT", "round"},
    {"TRANSPOSE", "perms"},
    {"RESIZE", "mode"},
    {"CAST", "+ input_unsigned"},
    {"RESCALE", "scale32 rounding_mode per_channel input_unsigned output_unsigned"},
    {"CUSTOM", "operator_name domain_name implementation_attrs"},
    {"COND_IF", "then_graph else_graph"},
    {"WHILE_LOOP", "cond_graph body_graph"},
    {"ASSERT_EQUAL_SHAPE", "allow_broadcast"},
    {"MATMUL_T_BLOCK_SCALED CAST_FROM_BLOCK_SCALED CAST_TO_BLOCK_SCALED CONV2D_BLOCK_SCALED RESHAPE_BLOCK_SCALED "
     "ROW_GATHER_BLOCK_SCALED",
     "block_size"},
};

std::vector<AttributeField> fieldsOf(const Row& row) {
    std::map<std::string_view, FieldKind> kindOf;
    for (const auto& [kind, names] : kinds) {
        for (const std::string_view name : split(names, ' ')) {
            kindOf[name] = kind;
        }
    }
    std::vector<AttributeField> fields;
    bool isAddition = false;
    for (const std::string_view word : split(row.fields, ' ')) {
        if (word == "+") {
            isAddition = true;
        } else {
            const std::string_view name = word.substr(0, word.find('['));
            fields.push_back({{int(fields.size()), name}, name == word ? kindOf.at(name) : List, isAddition});
        }
    }
    return fields;
}

Layout makeLayout(std::string_view title, std::string_view operators, std::string_view types,
                  std::span<const Row> rows) {
    Layout layout{title, split(operators, ' '), split(types, ' ')};
    layout.hasTablePerOperator = rows.front().table.empty();
    for (const Row& row : rows) {
        layout.tableNames.push_back(row.table);
        const std::vector<AttributeField> fields = fieldsOf(row);
        for (const std::string_view op : split(row.operators, ' ')) {
            layout.tableOfOperator[op] = {layout.hasTablePerOperator ? op : row.table, fields};
        }
    }
    if (layout.hasTablePerOperator) {
        layout.tableNames = layout.operators;
    }
    return layout;
}

}  // namespace

const Layout& earlyLayout() {
    static const Layout layout = makeLayout("0.60 to 0.90", earlyOperators, earlyTypes, earlyRows);
    return layout;
}

const Layout& candidateLayout() {
    static const Layout layout = makeLayout("1.0 release candidate", earlyOperators, earlyTypes, candidateRows);
    return layout;
}

const Layout& finalLayout() {
    static const Layout layout = makeLayout("1.0 and 1.1", finalOperators, finalTypes, finalRows);
    return layout;
}

std::span<const std::string_view> wordsOf(FieldKind kind, const Layout& layout) {
    static constexpr std::string_view resizeModes[] = {"NEAREST", "BILINEAR"};
    static constexpr std::string_view nanModes[] = {"PROPAGATE", "IGNORE"};
    static constexpr std::string_view roundings[] = {"SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"};
    switch (kind) {
        case ResizeMode:
            return resizeModes;
        case NanMode:
            return nanModes;
        case Rounding:
            return roundings;
        default:
            return layout.types;
    }
}

}  // namespace graphstep::tosaformat
