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

/// The element in row r and column c is data[rows[r] + columns[c]]. Anything before `end` may be read.
template <typename T>
struct Scattered {
    const T* data;
    const T* end;
    const std::int64_t* rows;
    const std::int64_t* columns;
};

/// Each column is `blocks` blocks of `blockSize` codes, packed lowest first. An element is (code - zero) * scale.
struct BlockCodes {
    const std::uint8_t* codes;
    int bits;                ///< 2, 4 or 8.
    std::int64_t blockSize;  ///< A power of two, and at least 16.
    std::int64_t blocks;
    const float* scales;  ///< [columns, blocks], as are the zeros.
    const float* zeros;   ///< Null for the middle code.
};

/// What the bytes of an operand stand for. There is a zero point for each row of `a`, and for each column of `b`.
struct ByteCoding {
    bool isSigned;
    const std::int32_t* zeros;
};

template <typename T>
struct Sums {
    T* data;
    std::int64_t stride;
    const T* rowOffsets = nullptr;  ///< If given, one to add to each row.
};

/// None is zero.
struct GemmSize {
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t depth;
};

#pragma GCC visibility push(default)

// Each writes a (rows x depth) times b (depth x columns) to `c`. Every sum takes its terms in the same order, so its
// bits depend neither on the layout of the operands nor on how the caller cuts the product into tiles.

void multiply(GemmSize size, Matrix<float> a, Matrix<float> b, Sums<float> c);
void multiply(GemmSize size, Matrix<float> a, Scattered<float> b, Sums<float> c);
void multiply(GemmSize size, Matrix<float> a, BlockCodes b, Sums<float> c);
void multiply(GemmSize size, Matrix<double> a, Matrix<double> b, Sums<double> c);
void multiply(GemmSize size, Matrix<double> a, Scattered<double> b, Sums<double> c);

// Exact, modulo 2^32. `a` is not transposed, and zeros fill its rows to a multiple of 4 bytes.
void multiply(GemmSize size, Matrix<std::uint8_t> a, Matrix<std::uint8_t> b, Sums<std::int32_t> c, ByteCoding ofA,
              ByteCoding ofB);
void multiply(GemmSize size, Matrix<std::uint8_t> a, Scattered<std::uint8_t> b, Sums<std::int32_t> c, ByteCoding ofA,
              ByteCoding ofB);

#pragma GCC visibility pop

}  // namespace graphstep::hot
