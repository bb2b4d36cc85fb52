#pragma once

#include "executors/kernels/coded.h"
#include "executors/kernels/elementwise.h"

/// Unless a comment says otherwise, these take codes of 8 or 16 bits.
namespace graphstep::kernels {

/// Floats over the scales, which lie along `axis` if there are several, with halves away from zero.
[[nodiscard]] Tensor quantizeAway(const Tensor& data, const Tensor& scales, const Tensor& zeros, std::int64_t axis);

/// The same real numbers under another coding. The codes may have 32 bits.
[[nodiscard]] Tensor recode(const Coded& x, const Coding& result);
/// The same by way of floats.
[[nodiscard]] Tensor recodeInFloats(const Coded& x, const Coding& result);

struct CodedSumOptions {
    bool subtracts = false;
    /// If 16-bit scales are all powers of two, the operands are only shifted.
    bool shiftsPowersOfTwo = false;
};
[[nodiscard]] Tensor addCoded(const Coded& a, const Coded& b, const Coding& result, const CodedSumOptions& options);
[[nodiscard]] Tensor multiplyCoded(const Coded& a, const Coded& b, const Coding& result);
/// Fails on a divisor of zero.
[[nodiscard]] Tensor divideCoded(const Coded& a, const Coded& b, const Coding& result);
/// 8 bits only.
[[nodiscard]] Tensor squaredDifferenceCoded(const Coded& a, const Coded& b, const Coding& result);

/// I32: the real numbers in 256ths, which is how operands of different scales are compared.
[[nodiscard]] Tensor comparable(const Coded& x);

[[nodiscard]] Tensor absoluteCoded(const Coded& x, const Coding& result);
[[nodiscard]] Tensor leakyReluCoded(const Coded& x, float slope, const Coding& result);
[[nodiscard]] Tensor preluCoded(const Coded& x, const Coded& slopes, const Coding& result);
/// 8 bits only.
[[nodiscard]] Tensor hardSwishCoded(const Coded& x, const Coding& result);
/// Both fail on a negative number. The first is computed in floats and truncated.
[[nodiscard]] Tensor rootCoded(const Coded& x, const Coding& result);
[[nodiscard]] Tensor inverseRootCoded(const Coded& x, const Coding& result);

/// 8-bit codes get the function's rounded value. 16-bit codes interpolate between 513 of its values.
[[nodiscard]] Tensor tabulated(const Coded& x, const Coding& result, const std::function<float(float)>& function);
/// For Exp, Log, Elu and the two forms of Gelu. The logarithm of what is not positive is the result's lowest value.
[[nodiscard]] Tensor tabulated(const Coded& x, const Coding& result, Unary function);
/// 16-bit codes interpolate in one fixed table, and give a result with 15 fraction bits.
[[nodiscard]] Tensor logisticCoded(const Coded& x, const Coding& result);
[[nodiscard]] Tensor tanhCoded(const Coded& x, const Coding& result);

// Along the last axis. These results have codings of their own, and take only the type from `result`.
/// Probabilities cover the whole type, or its positive half if the data has 16 bits.
[[nodiscard]] Tensor softmaxCoded(const Coded& x, float beta, DType result);
/// 8 bits only. The scale is 1/16, and the type's highest code is zero.
[[nodiscard]] Tensor logSoftmaxCoded(const Coded& x, DType result);
/// 8 bits only. The scale is 1/128, and the middle of the type is zero.
[[nodiscard]] Tensor normalizeL2Coded(const Coded& x, DType result);

}  // namespace graphstep::kernels
