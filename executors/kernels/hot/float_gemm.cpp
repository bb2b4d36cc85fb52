#include "executors/kernels/hot/gemm.h"
#include "executors/kernels/hot/panels.h"

namespace graphstep::hot {
namespace {

template <typename T>
struct FloatArithmetic {
    static Vector<T> accumulate(Vector<T> sums, Vector<T> a, Vector<T> b) { return sums + a * b; }
    static void prepare(const Panel<T>& /*panel*/) {}
    static Vector<T> corrected(Vector<T> sums, std::int64_t /*row*/, int /*vector*/) { return sums; }

    Sums<T> result;
};

template <typename T, typename Pack>
void multiplyFloats(GemmSize size, Matrix<T> a, Sums<T> c, Pack pack) {
    constexpr std::int64_t bytes = sizeof(T);
    const auto* data = reinterpret_cast<const std::byte*>(a.data);
    FloatArithmetic<T> arithmetic{c};
    multiplyByPanels<T>(size,
                        a.transposed ? Words{data, bytes, a.stride * bytes} : Words{data, a.stride * bytes, bytes},
                        arithmetic, pack);
}

template <typename T>
auto readerOf(const T* row, const T* end) {
    return [=](std::int64_t offset) { return loadUpTo<Vector<T>>(row + offset, (end - row - offset) * sizeof(T)); };
}

template <typename T>
void multiplyDense(GemmSize size, Matrix<T> a, Matrix<T> b, Sums<T> c) {
    multiplyFloats(size, a, c, [&](Panel<T>& panel) {
        if (b.transposed) {
            return packColumns(panel, b.data, b.stride * sizeof(T), size.depth * sizeof(T));
        }
        packRows(panel, nullptr, [b, columns = size.columns](std::int64_t k) {
            const T* row = b.data + k * b.stride;
            return [=, read = readerOf(row, row + columns)](std::int64_t offset) {
                // Rows lie too far apart for the processor to foresee the next panel.
                __builtin_prefetch(row + std::min(offset + Panel<T>::capacity, columns - 1), 0, 2);
                return read(offset);
            };
        });
    });
}

template <typename T>
void multiplyScattered(GemmSize size, Matrix<T> a, Scattered<T> b, Sums<T> c) {
    multiplyFloats(size, a, c, [&](Panel<T>& panel) {
        packRows(panel, b.columns, [b](std::int64_t k) { return readerOf(b.data + b.rows[k], b.end); });
    });
}

// A word of codes never spans two blocks or two panels.
template <int Bits>
void packCodes(Panel<float>& panel, const BlockCodes& b) {
    constexpr std::int64_t lanes = lanesOf<float>;
    constexpr std::int64_t perWord = 32 / Bits;
    constexpr std::int64_t mostBlocks = std::max(panelDepth / 16, lanes);
    const std::int64_t stride = b.blocks * b.blockSize * Bits / 8;
    const int blockShift = __builtin_ctzll(b.blockSize);
    const std::int64_t first = panel.firstWord;
    const std::int64_t depth = panel.depth;
    const std::int64_t firstBlock = first >> blockShift;
    const std::int64_t blocks = ((first + depth - 1) >> blockShift) - firstBlock + 1;
    for (int v = 0; v < panel.vectors(); ++v) {
        const std::int64_t column = panel.firstColumn + v * lanes;
        const std::int64_t width = panel.width - v * lanes;
        const auto loadParameters = [&](const float* all, Vector<float>* to) {
            for (std::int64_t i = 0; i < blocks; i += lanes) {
                const float* from = all + column * b.blocks + firstBlock + i;
                std::ranges::copy(loadTransposed<float>(from, b.blocks * 4, width, (blocks - i) * 4), to + i);
            }
        };
        Vector<float> scales[mostBlocks];
        Vector<float> zeros[mostBlocks];
        loadParameters(b.scales, scales);
        if (b.zeros != nullptr) {
            loadParameters(b.zeros, zeros);
        } else {
            std::fill_n(zeros, blocks, broadcast(float(1 << (Bits - 1))));
        }
        for (std::int64_t k = 0; k < depth;) {
            const std::int64_t at = (first + k) * Bits / 8;
            const auto square =
                loadTransposed<std::int32_t>(b.codes + column * stride + at, stride, width, stride - at);
            for (int word = 0; word < lanes && k < depth; ++word, k += perWord) {
                const Vector<std::int32_t> codes = square[word];
                const Vector<float> zero = zeros[((first + k) >> blockShift) - firstBlock];
                const Vector<float> scale = scales[((first + k) >> blockShift) - firstBlock];
#pragma GCC unroll 16
                for (int i = 0; i < perWord; ++i) {
                    const auto code = __builtin_convertvector(codes >> (i * Bits) & ((1 << Bits) - 1), Vector<float>);
                    panel.rows[k + i][v] = (code - zero) * scale;
                }
            }
        }
    }
}

}  // namespace

void multiply(GemmSize size, Matrix<float> a, Matrix<float> b, Sums<float> c) {
    multiplyDense(size, a, b, c);
}

void multiply(GemmSize size, Matrix<float> a, Scattered<float> b, Sums<float> c) {
    multiplyScattered(size, a, b, c);
}

void multiply(GemmSize size, Matrix<float> a, BlockCodes b, Sums<float> c) {
    const auto pack = b.bits == 2 ? packCodes<2> : b.bits == 4 ? packCodes<4> : packCodes<8>;
    multiplyFloats(size, a, c, [&](Panel<float>& panel) { pack(panel, b); });
}

void multiply(GemmSize size, Matrix<double> a, Matrix<double> b, Sums<double> c) {
    multiplyDense(size, a, b, c);
}

void multiply(GemmSize size, Matrix<double> a, Scattered<double> b, Sums<double> c) {
    multiplyScattered(size, a, b, c);
}

}  // namespace graphstep::hot
