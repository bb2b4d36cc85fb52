#include <string>
#include <unordered_map>

#include "core/base/text.h"
#include "core/formats/trait_table.h"

namespace graphstep {
namespace {

struct NameHints {
    OpCategory category;
    std::string_view operators;  ///< Whole names.
    std::string_view fragments;  ///< Parts of names, for vendors' variants. Earlier rows are tried first.
};

constexpr NameHints hints[] = {
    {OpCategory::Attention, "sdpa", "attention rotary rope"},
    {OpCategory::Layer, "linear dense rnn rnncell rnnsequence einsum dft stft fft2d rfft2d idft rdft irdft",
     "conv matmul gemm linearclass linearregr lstm gru fullyconnected embed treeensemble svm"},
    {OpCategory::Pool, "roialign resize upsample interpolate gridsample", "pool resize"},
    {OpCategory::Normalization, "lrn mvn grn scaler dropout", "norm"},
    {OpCategory::Activation,
     "elu selu celu tanh clip clamp swish hswish hardswish silu mish softplus softsign hardmax shrink table hardtanh",
     "relu gelu sigmoid softmax"},
    {OpCategory::Quantization, "cast castlike bitcast convert convertlike fakeconvert rescale", "quantize"},
    {OpCategory::Control, "if loop scan condif whileloop tensoriterator sequencemap", ""},
    {OpCategory::Reduction, "argmax argmin topk cumsum nonzero unique", "reduce nonmaxsupp"},
    {OpCategory::Shape,
     "size squeeze unsqueeze flatten transpose permute permutedims rearrange identity expand broadcast depthtospace "
     "spacetodepth shufflechannels dim",
     "shape"},
    {OpCategory::Tensor, "tile take where select reverse reversesequence roll compress onehot trilu",
     "concat split slice gather scatter pad sequence"},
    {OpCategory::Constant, "const constant range full eyelike", "random"},
    {OpCategory::Math,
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
    for (const NameHints& hint : hints) {
        for (const std::string_view whole : split(hint.operators, ' ')) {
            if (key == whole) {
                return hint.category;
            }
        }
    }
    for (const NameHints& hint : hints) {
        for (const std::string_view fragment : split(hint.fragments, ' ')) {
            if (key.find(fragment) != std::string::npos) {
                return hint.category;
            }
        }
    }
    return OpCategory::Other;
}

OperatorTraits guess(const std::string& key) {
    OperatorTraits traits{.family = familyNamed(key), .category = search(key), .isGuessed = true};
    const auto has = [&](std::string_view part) { return key.find(part) != std::string::npos; };
    if (traits.category == OpCategory::Layer && (has("matmul") || has("gemm") || key == "linear")) {
        traits.multiplyAdds = cost::product;
    } else if (traits.category == OpCategory::Layer && has("conv") && !has("transpose")) {
        traits.multiplyAdds = cost::plainConvolution;
    }
    return traits;
}

}  // namespace

OperatorTraits guessTraits(const std::string& op) {
    thread_local std::unordered_map<std::string, OperatorTraits> known;
    const auto [entry, isNew] = known.try_emplace(op);
    if (isNew) {
        entry->second = guess(simplified(op));
    }
    return entry->second;
}

}  // namespace graphstep
