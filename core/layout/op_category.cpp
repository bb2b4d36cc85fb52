#include "core/layout/op_category.h"

#include <string>
#include <unordered_map>

#include "core/base/text.h"

namespace graphstep {
namespace {

struct Family {
    OpCategory category;
    std::string_view label;
    std::string_view operators;  ///< Whole names.
    std::string_view fragments;  ///< Parts of names, for vendors' variants. Earlier families are tried first.
};

constexpr Family families[] = {
    {OpCategory::Attention, "Attention", "sdpa", "attention rotary rope"},
    {OpCategory::Layer, "Layer", "linear dense rnn rnncell rnnsequence einsum dft stft fft2d rfft2d idft rdft irdft",
     "conv matmul gemm linearclass linearregr lstm gru fullyconnected embed treeensemble svm"},
    {OpCategory::Pool, "Pooling", "roialign resize upsample interpolate gridsample", "pool resize"},
    {OpCategory::Normalization, "Normalisation", "lrn mvn grn scaler dropout", "norm"},
    {OpCategory::Activation, "Activation",
     "elu selu celu tanh clip clamp swish hswish hardswish silu mish softplus softsign hardmax shrink table hardtanh",
     "relu gelu sigmoid softmax"},
    {OpCategory::Quantization, "Type conversion", "cast castlike bitcast convert convertlike fakeconvert rescale",
     "quantize"},
    {OpCategory::Control, "Control flow", "if loop scan condif whileloop tensoriterator sequencemap", ""},
    {OpCategory::Reduction, "Reduction", "argmax argmin topk cumsum nonzero unique", "reduce nonmaxsupp"},
    {OpCategory::Shape, "Shape",
     "size squeeze unsqueeze flatten transpose permute permutedims rearrange identity expand broadcast depthtospace "
     "spacetodepth shufflechannels dim",
     "shape"},
    {OpCategory::Tensor, "Data movement", "tile take where select reverse reversesequence roll compress onehot trilu",
     "concat split slice gather scatter pad sequence"},
    {OpCategory::Constant, "Constant", "const constant range full eyelike", "random"},
    {OpCategory::Math, "Arithmetic",
     "add sub subtract mul multiply div divide intdiv pow power sqrt rsqrt square exp log erf neg negate negative abs "
     "sign floor ceil ceiling round mod floormod min max minimum maximum sum mean reciprocal sin cos tan asin acos "
     "atan sinh cosh asinh acosh atanh and or xor not isnan isinf isfinite squareddifference clz",
     "equal greater less logical bitwise shift scalar qlinear"},
};

std::string simplified(std::string_view op) {
    std::string key = toLower(op);
    std::erase(key, '_');
    return key;
}

OpCategory search(const std::string& key) {
    for (const Family& family : families) {
        for (const std::string_view whole : split(family.operators, ' ')) {
            if (key == whole) {
                return family.category;
            }
        }
    }
    for (const Family& family : families) {
        for (const std::string_view fragment : split(family.fragments, ' ')) {
            if (key.find(fragment) != std::string::npos) {
                return family.category;
            }
        }
    }
    return OpCategory::Other;
}

}  // namespace

OpCategory categoryOf(std::string_view op) {
    thread_local std::unordered_map<std::string, OpCategory> known;
    const auto [entry, isNew] = known.try_emplace(std::string(op));
    if (isNew) {
        entry->second = search(simplified(op));
    }
    return entry->second;
}

std::string_view name(OpCategory category) {
    for (const Family& family : families) {
        if (family.category == category) {
            return family.label;
        }
    }
    return "Other";
}

}  // namespace graphstep
