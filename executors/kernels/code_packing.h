#pragma once

#include <cstdint>

#include "core/tensor/tensor.h"

/// Small unsigned codes, U8, packed along the last axis into U8 or U32 words. Each row starts a new word.
namespace graphstep::kernels {

/// Each group of codes is one number in base `radix`, whose lowest digit comes first. The numbers take as few bits as
/// they can, and follow each other from the lowest bit of the first word on.
struct CodeGroups {
    std::int64_t radix = 2;
    std::int64_t size = 1;
};

[[nodiscard]] Tensor packCodes(const Tensor& codes, const CodeGroups& groups, DType wordType);
/// `count` is the number of codes in a row.
[[nodiscard]] Tensor unpackCodes(const Tensor& words, const CodeGroups& groups, std::int64_t count);

}  // namespace graphstep::kernels
