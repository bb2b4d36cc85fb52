#include <algorithm>
#include <limits>

#include "core/base/limits.h"
#include "core/formats/pytorch/operands.h"
#include "core/formats/pytorch/pytorch_dialect.h"
#include "core/formats/trait_table.h"

namespace graphstep::pytorchformat {
namespace {

constexpr TensorLayout channelsFirst = TensorLayout::ChannelsFirst;
constexpr OperatorTraits convolution = usual::convolution(channelsFirst);
constexpr OperatorTraits pooling = usual::pooling(channelsFirst);
constexpr OperatorTraits maxPooling = usual::pooling(channelsFirst, Movement::Picks);
constexpr OperatorTraits channelNormalization{.category = OpCategory::Normalization, .layout = channelsFirst};
constexpr OperatorTraits rearranging{.category = OpCategory::Tensor};

/// Its first operand is the term that is added.
double addedProductCost(const Node& /*node*/, const OperandExtents& extents) {
    const std::vector<double> left = extents.input(1);
    return left.empty() ? std::numeric_limits<double>::quiet_NaN() : cost::elements(extents.output) * left.back();
}

// A row names an overload, or all overloads and in-place forms of a name. The overload wins.
constexpr TraitRow rows[] = {
    {"abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_not bitwise_or bitwise_xor ceil copysign cos "
     "cosh deg2rad div erf erfc exp exp2 expm1 floor fmax fmin frac heaviside hypot isclose isfinite isinf isnan "
     "isneginf isposinf lerp lgamma log log10 log1p log2 logaddexp logit mul nan_to_num neg pow rad2deg reciprocal "
     "round rsqrt rsub sign signbit sin sinc sinh sqrt square sub tan trunc xlogy addcmul addcdiv float_power sgn "
     "bitwise_left_shift bitwise_right_shift __lshift__ __rshift__ __ilshift__ __irshift__ polar "
     "sym_float sym_int sym_ite sym_max sym_min sym_not _sym_sqrt pos lshift rshift",
     usual::arithmetic},
    {"floor_divide true_divide divide truediv floordiv", usual::arithmetic, Family::Div},
    {"multiply", usual::arithmetic, Family::Mul},
    {"subtract", usual::arithmetic, Family::Sub},
    {"maximum max.other", usual::arithmetic, Family::Max},
    {"minimum min.other", usual::arithmetic, Family::Min},
    {"fmod remainder mod", usual::arithmetic, familyNamed("mod")},
    {"logical_and __and__ __iand__ and", usual::arithmetic, familyNamed("and")},
    {"logical_or __or__ __ior__ or", usual::arithmetic, familyNamed("or")},
    {"logical_xor __xor__ __ixor__", usual::arithmetic, familyNamed("xor")},
    {"logical_not not", usual::arithmetic, familyNamed("not")},
    {"eq", usual::comparison, familyNamed("equal")},
    {"ne", usual::comparison, familyNamed("notequal")},
    {"lt", usual::comparison, familyNamed("less")},
    {"le", usual::comparison, familyNamed("lessorequal")},
    {"gt", usual::comparison, familyNamed("greater")},
    {"ge", usual::comparison, familyNamed("greaterorequal")},

    {"celu elu gelu hardshrink hardsigmoid hardswish log_sigmoid mish relu selu sigmoid softplus softshrink tanh "
     "threshold",
     usual::activation},
    {"silu", usual::activation, familyNamed("swish")},
    {"leaky_relu _prelu_kernel", usual::activation, familyNamed("prelu")},
    {"clamp clamp_min clamp_max clip hardtanh relu6", usual::activation, Family::Clip},
    {"glu prelu", {.category = OpCategory::Activation}},
    {"softmax _softmax _safe_softmax", {.category = OpCategory::Activation}, Family::Softmax},
    {"log_softmax _log_softmax", {.category = OpCategory::Activation}, Family::LogSoftmax},

    {"conv1d conv2d conv3d convolution _convolution", convolution},
    {"conv_transpose1d conv_transpose2d conv_transpose3d", convolution, Family::ConvTranspose},
    {"linear matmul mm bmm mv dot", usual::product},
    {"addmm addmv baddbmm",
     {.family = Family::MatMul, .category = OpCategory::Layer, .weightInput = 2, .multiplyAdds = addedProductCost}},
    {"einsum outer tensordot bilinear lstm gru lstm_cell gru_cell", {.category = OpCategory::Layer}},
    {"rnn_tanh rnn_relu rnn_tanh_cell rnn_relu_cell", {.category = OpCategory::Layer}, Family::Rnn},
    {"scaled_dot_product_attention", {.category = OpCategory::Attention}},

    {"avg_pool1d avg_pool2d avg_pool3d", pooling, Family::AveragePool},
    {"max_pool1d max_pool2d max_pool3d max_pool1d_with_indices max_pool2d_with_indices max_pool3d_with_indices",
     maxPooling, Family::MaxPool},
    {"adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d", pooling,
     familyNamed("adaptiveavgpool")},
    {"adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d", maxPooling, familyNamed("adaptivemaxpool")},
    {"upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact1d _upsample_nearest_exact2d "
     "_upsample_nearest_exact3d upsample_linear1d upsample_bilinear2d upsample_trilinear3d upsample_bicubic2d "
     "_upsample_bilinear2d_aa _upsample_bicubic2d_aa",
     pooling, Family::Resize},
    {"grid_sampler grid_sampler_2d grid_sampler_3d", pooling, familyNamed("gridsample")},

    {"batch_norm native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_no_training "
     "_native_batch_norm_legit_functional",
     channelNormalization, Family::BatchNormalization},
    {"group_norm native_group_norm", channelNormalization, familyNamed("groupnormalization")},
    {"instance_norm", channelNormalization, Family::LayerNormalization},
    {"layer_norm native_layer_norm", {.category = OpCategory::Normalization}, Family::LayerNormalization},
    {"rms_norm", {.category = OpCategory::Normalization}, familyNamed("rmsnormalization")},
    {"_weight_norm _weight_norm_interface cosine_similarity", {.category = OpCategory::Normalization}},
    {"dropout feature_dropout alpha_dropout feature_alpha_dropout native_dropout",
     {.category = OpCategory::Normalization, .movement = Movement::Copies},
     Family::Dropout},

    {"sum", usual::reduction, familyNamed("reducesum")},
    {"mean", usual::reduction, familyNamed("reducemean")},
    {"prod", usual::reduction, familyNamed("reduceprod")},
    {"amax max", usual::reduction, familyNamed("reducemax")},
    {"amin min", usual::reduction, familyNamed("reducemin")},
    {"logsumexp", usual::reduction, familyNamed("reducelogsumexp")},
    {"all any aminmax count_nonzero linalg_vector_norm norm nansum std std_mean var var_mean", usual::reduction},
    {"argmax argmin argsort bucketize cumprod cumsum diff histc isin logcumsumexp nonzero nonzero_numpy argwhere "
     "searchsorted sort topk",
     {.category = OpCategory::Reduction}},

    {"alias alias_copy clone contiguous detach detach_copy lift_fresh lift_fresh_copy positive requires_grad "
     "resolve_conj resolve_neg",
     usual::identity},
    {"view view_as view_copy _unsafe_view reshape reshape_as flatten ravel unflatten squeeze squeeze_copy unsqueeze "
     "unsqueeze_copy",
     usual::copying, Family::Reshape},
    {"permute permute_copy transpose transpose_copy t t_copy mT numpy_T swapaxes swapdims movedim moveaxis",
     usual::copying, Family::Transpose},
    {"expand expand_as expand_copy broadcast_to", usual::copying, Family::Expand},
    {"pixel_shuffle", usual::copying, familyNamed("depthtospace")},
    {"pixel_unshuffle", usual::copying, familyNamed("spacetodepth")},
    {"channel_shuffle flip roll", usual::copying},
    {"sym_size sym_numel", usual::sizes},
    {"_assert_tensor_metadata", {.category = OpCategory::Other, .readsOnlySizes = true}},
    {"item _local_scalar_dense view.dtype view_as_real view_as_complex real imag", {.category = OpCategory::Shape}},

    {"cat concat concatenate stack hstack vstack", usual::picking, Family::Concat},
    {"slice slice_copy narrow narrow_copy", usual::picking, Family::Slice},
    {"split split_copy split_with_sizes split_with_sizes_copy unsafe_split chunk unsafe_chunk tensor_split unbind "
     "unbind_copy",
     usual::picking, Family::Split},
    {"embedding",
     {.family = Family::Gather, .category = OpCategory::Tensor, .movement = Movement::Picks, .indexedAxis = 0}},
    {"index_select", usual::picking, Family::Gather},
    {"gather take_along_dim", usual::picking, Family::GatherElements},
    {"repeat tile", usual::picking, familyNamed("tile")},
    {"as_strided as_strided_copy diagonal diagonal_copy index _unsafe_index masked_select repeat_interleave select "
     "select_copy take unfold unfold_copy",
     usual::picking},
    {"where masked_fill", usual::where},
    {"index_add index_copy index_fill index_put _unsafe_index_put masked_scatter scatter scatter_add scatter_reduce "
     "select_scatter slice_scatter diagonal_scatter as_strided_scatter write_back",
     rearranging, Family::Scatter},
    {"pad constant_pad_nd reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d "
     "replication_pad3d",
     rearranging, Family::Pad},
    {"tril triu", rearranging, familyNamed("trilu")},
    {"broadcast_tensors col2im copy diag_embed fill im2col meshgrid one_hot zero repeat_interleave.Tensor",
     rearranging},

    {"to _to_copy", usual::cast},
    {"type_as", usual::castLike},
    {"quantize_per_tensor quantize_per_channel",
     {.category = OpCategory::Quantization, .rounds = Rounding::Result},
     Family::Quantize},
    {"dequantize_per_tensor dequantize_per_channel", {.category = OpCategory::Quantization}, Family::Dequantize},
    {"choose_qparams", {.category = OpCategory::Quantization}},

    {"cond", {.category = OpCategory::Control}, Family::If},
    {"while_loop", {.category = OpCategory::Control}, Family::Loop},
    {"wrap_with_autocast wrap_with_set_grad_enabled", {.category = OpCategory::Control}},
    {"Assign ReadValue", {.category = OpCategory::Other, .isStateful = true}},
    {"_assert_async _assert_scalar sym_constrain_range sym_constrain_range_for_size", {.category = OpCategory::Other}},
    {"arange", {.category = OpCategory::Constant}, familyNamed("range")},
    {"empty empty_like empty_permuted empty_strided eye full full_like linspace new_empty new_full new_ones new_zeros "
     "ones ones_like scalar_tensor zeros zeros_like",
     {.category = OpCategory::Constant}},
    {"rand rand_like randn randn_like", usual::random},
};

/// The traits that depend on the node's arguments.
void refine(const Node& node, OperatorTraits& traits) {
    if (traits.family == Family::Conv && says(node, "transposed", "True")) {
        traits.family = Family::ConvTranspose;
    } else if (traits.family == Family::Dropout && !says(node, "train", "False") && !says(node, "p", "0")) {
        traits.isRandom = true;
        traits.movement = Movement::Computes;
    } else if (const Attribute* axis = node.op == "index_select" ? node.findAttribute("dim") : nullptr) {
        const auto* number = std::get_if<std::int64_t>(&axis->value);
        traits.indexedAxis = std::int8_t(number != nullptr && *number >= 0 && *number < limits::rank ? *number : -1);
    }
}

}  // namespace

OperatorTraits operatorTraits(const Node& node) {
    static const TraitTable table(rows);
    if (!node.domain.empty() &&
        !isAmong(node.domain, "_operator math torch higher_order quantized_decomposed graphstep")) {
        return guessTraits(node.op);
    }
    const bool hasOwnRow = isAmong(node.op, "max.other min.other view.dtype repeat_interleave.Tensor");
    // With a condition alone, where gives positions.
    const std::string_view name = node.op == "where" ? "nonzero"
                                  : hasOwnRow        ? std::string_view(node.op)
                                                     : baseName(node.op);
    OperatorTraits traits = table.of({.op = std::string(name)});
    if (!traits.isGuessed) {
        refine(node, traits);
    }
    return traits;
}

}  // namespace graphstep::pytorchformat
