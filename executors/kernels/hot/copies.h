#pragma once

#include <cstdint>

/// Loops that only move elements, which are `size` bytes each: 1, 2, 4 or 8.
namespace graphstep::hot {

/// `count` elements, and where they start in the target and in the source.
struct Copy {
    std::int64_t to;
    std::int64_t from;
    std::int64_t count;
};

#pragma GCC visibility push(default)

/// Within a copy, elements are `step` apart in the source.
void copyAll(const Copy* copies, std::int64_t count, std::int64_t step, int size, const void* source, void* target);

/// The source has `rows` rows of `columns` elements.
void transpose(std::int64_t rows, std::int64_t columns, int size, const void* source, std::int64_t sourceStride,
               void* target, std::int64_t targetStride);

#pragma GCC visibility pop

}  // namespace graphstep::hot
