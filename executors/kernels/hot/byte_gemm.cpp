#include <vector>

#include "executors/kernels/hot/gemm.h"
#include "executors/kernels/hot/panels.h"

// Processors multiply unsigned bytes by signed ones. So the panel gets the signedness that `a` has not, by flipping
// each top bit if need be, and the zero points are taken out of the finished sums. Unsigned words wrap as they should.
namespace graphstep::hot {
namespace {

using Word = std::uint32_t;
using Quads = Vector<Word>;
constexpr Word eachByte = 0x01010101;

/// Adds to each word the four products of its bytes. The instruction that multiplies bytes in pairs saturates, so
/// this widens them first.
struct WideningDot {
    static Quads add(Quads sums, Quads unsignedBytes, Quads signedBytes) {
        using Unsigned = Vector<std::uint16_t>;
        using Signed = Vector<std::int16_t>;
        const auto u = Unsigned(unsignedBytes);
        return sums + pairSums(Quads(u & 0xff), Quads(Signed(Unsigned(signedBytes) << 8) >> 8)) +
               pairSums(Quads(u >> 8), Quads(Signed(signedBytes) >> 8));
    }

    static Quads pairSums(Quads a, Quads b) {
#ifdef __AVX512BW__
        return Quads(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#elif defined(__AVX2__)
        return Quads(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif defined(__SSE2__)
        return Quads(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
        using Signed = Vector<std::int32_t>;
        return Quads((Signed(a << 16) >> 16) * (Signed(b << 16) >> 16) + (Signed(a) >> 16) * (Signed(b) >> 16));
#endif
    }
};

#ifdef __AVX2__
/// The same in one instruction, which no level of x86-64 includes. An intrinsic would need every caller built for it.
struct VnniDot {
    static Quads add(Quads sums, Quads unsignedBytes, Quads signedBytes) {
#ifdef __AVX512BW__
        asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(unsignedBytes), "v"(signedBytes));
#else
        asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(unsignedBytes), "x"(signedBytes));
#endif
        return sums;
    }

    static bool isAvailable() {
        return vectorBytes == 64 ? __builtin_cpu_supports("avx512vnni") : __builtin_cpu_supports("avxvnni");
    }
};
#endif

// The sum of (a - za) * (b - zb) is that of a * b, less za times the sum of b, less zb times the sum of (a - za).
template <typename Dot, bool IsSignedA>
class ByteArithmetic {
public:
    ByteArithmetic(GemmSize size, Matrix<std::uint8_t> a, Sums<std::int32_t> c, ByteCoding ofA, ByteCoding ofB)
        : result(c), depth_(size.depth), ofA_(ofA), ofB_(ofB), rowSums_(size.rows) {
        for (std::int64_t row = 0; row < size.rows; ++row) {
            Quads sums{};
            for (std::int64_t k = 0; k < size.depth; k += vectorBytes) {
                const auto bytes = loadUpTo<Quads>(a.data + row * a.stride + k, size.depth - k);
                sums = accumulate(sums, bytes, broadcast(eachByte));
            }
            Word total = -Word(size.depth) * Word(ofA.zeros[row]);
            for (int lane = 0; lane < lanesOf<Word>; ++lane) {
                total += sums[lane];
            }
            rowSums_[row] = total;
        }
    }

    static Quads accumulate(Quads sums, Quads a, Quads b) {
        return IsSignedA ? Dot::add(sums, b, a) : Dot::add(sums, a, b);
    }

    void prepare(Panel<Word>& panel) {
        const bool flips = ofB_.isSigned == IsSignedA;
        const Word flip = flips ? 0x80 * eachByte : 0;
        const Word shift = !flips ? 0 : IsSignedA ? 128 : -128;
        const std::int64_t surplus = std::max<std::int64_t>(0, (panel.firstWord + panel.depth) * 4 - depth_);
        const int vectors = panel.vectors();
        Quads sums[panelVectors] = {};
        for (std::int64_t k = 0, depth = panel.depth; k < depth; ++k) {
            const Quads ones = broadcast(k + 1 < depth ? eachByte : eachByte >> (8 * surplus));
#pragma GCC unroll 4
            for (int v = 0; v < panelVectors; ++v) {
                if (v < vectors) {
                    panel.rows[k][v] ^= flip;
                    sums[v] = accumulate(sums[v], ones, panel.rows[k][v]);
                }
            }
        }
        for (int v = 0; v < vectors; ++v) {
            const std::int32_t* zeros = ofB_.zeros + panel.firstColumn + v * panel.lanes;
            columnSums_[v] = sums[v];
            columnZeros_[v] =
                panel.firstWord == 0 ? loadUpTo<Quads>(zeros, (panel.width - v * panel.lanes) * 4) + shift : Quads{};
        }
    }

    [[nodiscard]] Quads corrected(Quads sums, std::int64_t row, int v) const {
        return sums - columnSums_[v] * Word(ofA_.zeros[row]) - columnZeros_[v] * rowSums_[row];
    }

    const Sums<std::int32_t> result;

private:
    std::int64_t depth_;
    ByteCoding ofA_;
    ByteCoding ofB_;
    std::vector<Word> rowSums_;
    Quads columnSums_[panelVectors];
    Quads columnZeros_[panelVectors];  ///< Zero after a column's first panel, since the row sums count once.
};

template <typename Pack>
void multiplyBytes(GemmSize size, Matrix<std::uint8_t> a, Sums<std::int32_t> c, ByteCoding ofA, ByteCoding ofB,
                   Pack pack) {
    const auto run = [&](auto arithmetic) {
        multiplyByPanels<Word>({size.rows, size.columns, (size.depth + 3) / 4},
                               {reinterpret_cast<const std::byte*>(a.data), a.stride, 4}, arithmetic, pack);
    };
    const auto runWith = [&]<typename Dot>(Dot) {
        ofA.isSigned ? run(ByteArithmetic<Dot, true>(size, a, c, ofA, ofB))
                     : run(ByteArithmetic<Dot, false>(size, a, c, ofA, ofB));
    };
#ifdef __AVX2__
    if (VnniDot::isAvailable()) {
        return runWith(VnniDot());
    }
#endif
    runWith(WideningDot());
}

/// Interleaves the four rows of a word. Past the depth it repeats the last row, which meets the zeros in `a`.
template <typename F>
auto quadReader(std::int64_t word, std::int64_t depth, const std::uint8_t* end, F rowAt) {
    std::array<const std::uint8_t*, 4> rows;
    for (int i = 0; i < 4; ++i) {
        rows[i] = rowAt(std::min(4 * word + i, depth - 1));
    }
    return [=](std::int64_t offset) {
        using Bytes = Vector<std::uint8_t, lanesOf<Word>>;
        Quads quads{};
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) {
            const auto bytes = loadUpTo<Bytes>(rows[i] + offset, end - rows[i] - offset);
            quads |= __builtin_convertvector(bytes, Quads) << (8 * i);
        }
        return quads;
    };
}

}  // namespace

void multiply(GemmSize size, Matrix<std::uint8_t> a, Matrix<std::uint8_t> b, Sums<std::int32_t> c, ByteCoding ofA,
              ByteCoding ofB) {
    multiplyBytes(size, a, c, ofA, ofB, [&](Panel<Word>& panel) {
        if (b.transposed) {
            return packColumns(panel, b.data, b.stride, size.depth);
        }
        const std::uint8_t* end = b.data + (size.depth - 1) * b.stride + size.columns;
        packRows(panel, nullptr, [b, end, depth = size.depth](std::int64_t word) {
            return quadReader(word, depth, end, [&](std::int64_t k) { return b.data + k * b.stride; });
        });
    });
}

void multiply(GemmSize size, Matrix<std::uint8_t> a, Scattered<std::uint8_t> b, Sums<std::int32_t> c, ByteCoding ofA,
              ByteCoding ofB) {
    multiplyBytes(size, a, c, ofA, ofB, [&](Panel<Word>& panel) {
        packRows(panel, b.columns, [b, depth = size.depth](std::int64_t word) {
            return quadReader(word, depth, b.end, [&](std::int64_t k) { return b.data + b.rows[k]; });
        });
    });
}

}  // namespace graphstep::hot
