#pragma once

#include <cstdint>

/// The innermost loops, built once for each instruction set. They run on the calling thread and check nothing.
namespace graphstep::hot {

/// Row-major storage whose rows are `stride` elements apart, read as it is or as its transpose.
template <typename T>
struct Matrix {
    const T* data;
    std::int64_t stride;
    bool transposed = false;
};

struct GemmSize {
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t depth;
};

/// Adds a (rows x depth) times b (depth x columns) to `c`, whose rows are `stride` elements apart.
[[gnu::visibility("default")]] void addProduct(GemmSize size, Matrix<float> a, Matrix<float> b, float* c,
                                               std::int64_t stride);
[[gnu::visibility("default")]] void addProduct(GemmSize size, Matrix<double> a, Matrix<double> b, double* c,
                                               std::int64_t stride);

}  // namespace graphstep::hot
