#include "core/formats/tflite/builtins.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::tfliteformat {
namespace {

/// By code, from 0.
constexpr std::string_view builtinNames =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR "
    "FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC "
    "LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH "
    "SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER "
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE "
    "BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM "
    "ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE "
    "TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK "
    "LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL "
    "FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL "
    "REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND "
    "HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM "
    "BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS "
    "HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE "
    "ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU "
    "DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
    "UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE "
    "STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE "
    "STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE "
    "STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG "
    "STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT "
    "STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT "
    "STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL "
    "STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE "
    "STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE";

struct OptionRow {
    std::string_view operators;
    int number;
    /// A word for each slot: its OptionKind, a colon, its name, and "=1" if that is its default.
    std::string_view slots;
};

constexpr OptionRow optionRows[] = {
    {"CONV_2D", 1,
     "w:padding i:stride_w i:stride_h w:fused_activation_function i:dilation_w_factor=1 i:dilation_h_factor=1 "
     "t:quantized_bias_type"},
    {"DEPTHWISE_CONV_2D", 2,
     "w:padding i:stride_w i:stride_h i:depth_multiplier w:fused_activation_function i:dilation_w_factor=1 "
     "i:dilation_h_factor=1"},
    {"CONV_3D CONV_3D_TRANSPOSE", 106,
     "w:padding i:stride_d i:stride_w i:stride_h w:fused_activation_function i:dilation_d_factor=1 "
     "i:dilation_w_factor=1 i:dilation_h_factor=1"},
    {"TRANSPOSE_CONV", 49, "w:padding i:stride_w i:stride_h w:fused_activation_function t:quantized_bias_type"},
    {"AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", 5,
     "w:padding i:stride_w i:stride_h i:filter_width i:filter_height w:fused_activation_function"},
    {"FULLY_CONNECTED", 8,
     "w:fused_activation_function w:weights_format b:keep_num_dims b:asymmetric_quantize_inputs t:quantized_bias_type"},
    {"BATCH_MATMUL", 101, "b:adj_x b:adj_y b:asymmetric_quantize_inputs"},
    {"RESIZE_BILINEAR", 15, "-: -: b:align_corners b:half_pixel_centers"},
    {"RESIZE_NEAREST_NEIGHBOR", 74, "b:align_corners b:half_pixel_centers"},
    {"L2_NORMALIZATION", 12, "w:fused_activation_function"},
    {"LOCAL_RESPONSE_NORMALIZATION", 13, "i:radius f:bias f:alpha f:beta"},

    {"SVDF", 6, "i:rank w:fused_activation_function b:asymmetric_quantize_inputs"},
    {"RNN", 7, "w:fused_activation_function b:asymmetric_quantize_inputs"},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", 31, "b:time_major w:fused_activation_function b:asymmetric_quantize_inputs"},
    {"BIDIRECTIONAL_SEQUENCE_RNN", 70,
     "b:time_major w:fused_activation_function b:merge_outputs b:asymmetric_quantize_inputs"},
    {"LSTM", 14, "w:fused_activation_function f:cell_clip f:proj_clip w:kernel_type b:asymmetric_quantize_inputs"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", 71,
     "w:fused_activation_function f:cell_clip f:proj_clip b:time_major b:asymmetric_quantize_inputs "
     "b:diagonal_recurrent_tensors"},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", 69,
     "w:fused_activation_function f:cell_clip f:proj_clip b:merge_outputs b:time_major=1 b:asymmetric_quantize_inputs"},

    {"ADD", 11, "w:fused_activation_function b:pot_scale_int16=1"},
    {"SUB", 28, "w:fused_activation_function b:pot_scale_int16=1"},
    {"MUL", 21, "w:fused_activation_function"},
    {"DIV", 29, "w:fused_activation_function"},
    {"SOFTMAX", 9, "f:beta"},
    {"LEAKY_RELU", 75, "f:alpha"},
    {"GELU", 116, "b:approximate"},
    {"CAST", 37, "t:in_data_type t:out_data_type"},
    {"FAKE_QUANT", 58, "f:min f:max i:num_bits b:narrow_range"},
    {"BUCKETIZE", 115, "F:boundaries"},

    {"MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL", 27, "b:keep_dims"},
    {"ARG_MAX", 40, "t:output_type"},
    {"ARG_MIN", 57, "t:output_type"},
    {"CUMSUM", 102, "b:exclusive b:reverse"},
    {"UNIQUE", 80, "t:idx_out_type=2"},

    {"CONCATENATION", 10, "i:axis w:fused_activation_function"},
    {"RESHAPE", 17, "I:new_shape"},
    {"SQUEEZE", 30, "I:squeeze_dims"},
    {"SHAPE", 55, "t:out_type"},
    {"SPACE_TO_DEPTH", 19, "i:block_size"},
    {"DEPTH_TO_SPACE", 94, "i:block_size"},
    {"STRIDED_SLICE", 32, "i:begin_mask i:end_mask i:ellipsis_mask i:new_axis_mask i:shrink_axis_mask b:offset"},
    {"SPLIT", 35, "i:num_splits"},
    {"SPLIT_V", 79, "i:num_splits"},
    {"PACK", 59, "i:values_count i:axis"},
    {"UNPACK", 64, "i:num i:axis"},
    {"MIRROR_PAD", 77, "w:mode"},
    {"REVERSE_SEQUENCE", 87, "i:seq_dim i:batch_dim"},
    {"GATHER", 23, "i:axis i:batch_dims"},
    {"ONE_HOT", 61, "i:axis"},
    {"SPARSE_TO_DENSE", 50, "b:validate_indices"},
    {"HASHTABLE", 107, "i:table_id t:key_dtype t:value_dtype"},
    {"RANDOM_UNIFORM RANDOM_STANDARD_NORMAL MULTINOMIAL", 114, "l:seed l:seed2"},

    {"IF", 92, "g:then g:else"},
    {"WHILE", 93, "g:cond g:body"},
    {"CALL", 16, "g:subgraph"},
    {"CALL_ONCE", 103, "g:init"},
    {"VAR_HANDLE", 111, "s:container s:shared_name"},

    {"STABLEHLO_COMPOSITE", secondUnion + 21, "s:name g:decomposition x:attributes -: i:version"},
    {"STABLEHLO_CONCATENATE", secondUnion + 1, "l:dimension"},
    {"STABLEHLO_BROADCAST_IN_DIM", secondUnion + 2, "L:broadcast_dimensions"},
    {"STABLEHLO_SLICE", secondUnion + 3, "L:start_indices L:limit_indices L:strides"},
    {"STABLEHLO_REDUCE", secondUnion + 6, "L:dimensions g:body"},
    {"STABLEHLO_PAD", secondUnion + 10, "L:edge_padding_low L:edge_padding_high L:interior_padding"},
    {"STABLEHLO_WHILE", secondUnion + 15, "g:cond g:body"},
    {"STABLEHLO_TRANSPOSE", secondUnion + 17, "L:permutation"},
};

constexpr std::pair<std::string_view, std::string_view> operandRows[] = {
    {"CONV_2D DEPTHWISE_CONV_2D CONV_3D FULLY_CONNECTED Convolution2DTransposeBias", "input weights bias"},
    {"TRANSPOSE_CONV CONV_3D_TRANSPOSE", "input weights output_shape bias"},
    {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", "input size"},
    {"PRELU", "input alpha"},
    {"SVDF", "input feature_weights time_weights bias state"},
    {"RNN UNIDIRECTIONAL_SEQUENCE_RNN", "input weights recurrence bias state"},
    {"LSTM UNIDIRECTIONAL_SEQUENCE_LSTM",
     "input input_weights forget_weights cell_weights output_weights input_recurrence forget_recurrence "
     "cell_recurrence output_recurrence input_peephole forget_peephole output_peephole input_bias forget_bias "
     "cell_bias output_bias projection projection_bias output_state cell_state input_norm forget_norm cell_norm "
     "output_norm"},
    {"MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL REVERSE_V2", "input axes"},
    {"ARG_MAX ARG_MIN CUMSUM EXPAND_DIMS SPLIT", "input axis"},
    {"TOPK_V2", "input k"},
    {"RESHAPE BROADCAST_TO", "input shape"},
    {"TRANSPOSE", "input perm"},
    {"SPLIT_V", "input sizes axis"},
    {"SLICE", "input begin size"},
    {"STRIDED_SLICE", "input begin end strides"},
    {"PAD PADV2 MIRROR_PAD", "input paddings value"},
    {"TILE", "input multiples"},
    {"SPACE_TO_BATCH_ND", "input block_shape paddings"},
    {"BATCH_TO_SPACE_ND", "input block_shape crops"},
    {"REVERSE_SEQUENCE", "input lengths"},
    {"GATHER GATHER_ND EMBEDDING_LOOKUP", "table indices"},
    {"SCATTER_ND", "indices updates shape"},
    {"SPARSE_TO_DENSE", "indices shape values default"},
    {"DYNAMIC_UPDATE_SLICE", "input update start"},
    {"SEGMENT_SUM UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN",
     "input segments count"},
    {"ONE_HOT", "indices depth on off"},
    {"SELECT SELECT_V2", "condition then else"},
    {"FILL", "shape value"},
    {"RANGE", "start limit delta"},
    {"RFFT2D", "input lengths"},
    {"READ_VARIABLE ASSIGN_VARIABLE", "variable value"},
    {"NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", "boxes scores most iou_threshold score_threshold sigma"},
    {"TFLite_Detection_PostProcess", "boxes scores anchors"},
};

}  // namespace

std::string builtinName(std::int64_t code) {
    static const std::vector<std::string_view> names = split(builtinNames, ' ');
    return code >= 0 && code < std::ssize(names) ? std::string(names[code]) : text("BUILTIN_{}", code);
}

DType elementType(std::int64_t code) {
    using enum DType;
    constexpr DType types[] = {F32, F16,    I32,     U8,  I64, String, Bool, I16, C64, I8,       F64,   C128,
                               U64, String, Unknown, U32, U16, I4,     BF16, I2,  U4,  F8E4M3FN, F8E5M2};
    return code >= 0 && code < std::ssize(types) ? types[code] : Unknown;
}

const OptionTable& optionTableOf(std::string_view op) {
    static const std::map<std::string_view, OptionTable> tables = [] {
        std::map<std::string_view, OptionTable> all;
        for (const OptionRow& row : optionRows) {
            OptionTable table{row.number};
            for (const std::string_view slot : split(row.slots, ' ')) {
                const std::size_t sign = slot.find('=');
                table.slots.push_back({slot.substr(0, sign).substr(2), OptionKind(slot[0]),
                                       sign != std::string_view::npos ? *parseInteger(slot.substr(sign + 1)) : 0});
            }
            for (const std::string_view name : split(row.operators, ' ')) {
                all[name] = table;
            }
        }
        return all;
    }();
    static const OptionTable none;
    const auto found = tables.find(op);
    return found != tables.end() ? found->second : none;
}

std::vector<std::string_view> wordsOf(std::string_view option) {
    return split(option == "padding"          ? "SAME VALID"
                 : option == "mode"           ? "REFLECT SYMMETRIC"
                 : option == "kernel_type"    ? "FULL BASIC"
                 : option == "weights_format" ? "DEFAULT SHUFFLED4x16INT8"
                                              : "NONE RELU RELU_N1_TO_1 RELU6 TANH SIGN_BIT",
                 ' ');
}

std::size_t positionOfData(std::string_view op) {
    return op == "SPLIT" || op == "EMBEDDING_LOOKUP" ? 1 : op == "TRANSPOSE_CONV" || op == "CONV_3D_TRANSPOSE" ? 2 : 0;
}

std::vector<std::string> operandNames(std::string_view op) {
    for (const auto& [operators, operands] : operandRows) {
        if (std::ranges::count(split(operators, ' '), op) > 0) {
            const std::vector<std::string_view> names = split(operands, ' ');
            return {names.begin(), names.end()};
        }
    }
    return {};
}

}  // namespace graphstep::tfliteformat
