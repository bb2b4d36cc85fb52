#pragma once

#include "core/tensor/tensor.h"

/// Kernels over tensors of UTF-8 strings.
namespace graphstep::kernels {

/// The operands broadcast.
[[nodiscard]] Tensor concatenateStrings(const Tensor& a, const Tensor& b);

struct SplitStrings {
    Tensor pieces;  ///< With a further axis, filled up with empty strings.
    Tensor counts;  ///< I64.
};
/// As Python's str.split: an empty delimiter stands for runs of white space, a negative `mostSplits` for no limit.
[[nodiscard]] SplitStrings splitStrings(const Tensor& data, std::string_view delimiter, std::int64_t mostSplits);

/// Bool: whether the whole of each string matches a pattern in RE2's syntax.
[[nodiscard]] Tensor matchWhole(const Tensor& data, std::string_view pattern);

enum class LetterCase { Unchanged, Lower, Upper };
[[nodiscard]] Tensor changeCase(const Tensor& data, LetterCase letterCase);

/// A vector of the strings that are not among `unwanted`.
[[nodiscard]] Tensor withoutWords(const Tensor& data, const Tensor& unwanted, bool caseSensitive);

struct NgramOptions {
    Tensor pool;    ///< The items of all 1-grams, then of all 2-grams, and so on; of the data's type.
    Shape starts;   ///< Where in the pool the n-grams of each length begin.
    Shape columns;  ///< For each n-gram of the pool, where it is counted.
    std::int64_t shortest = 1;
    std::int64_t longest = 1;
    std::int64_t mostSkipped = 0;  ///< The items of an n-gram are evenly spaced, with up to this many between them.
};
/// F32 counts for each run along the last axis of String or I64 data.
[[nodiscard]] Tensor countNgrams(const Tensor& data, const NgramOptions& options);

}  // namespace graphstep::kernels
