#pragma once

#include <algorithm>
#include <span>

#include "executors/kernels/hot/gemm.h"
#include "executors/kernels/hot/vectors.h"

/// What products of floats and of bytes share. A piece of `b` is copied into a panel, and every row of `a` then passes
/// over that where it lies. A word is one float, or four bytes that follow each other in depth.
namespace graphstep::hot {

// A tile's sums fill three quarters of the registers.
inline constexpr int tileRows = 6;
inline constexpr int panelVectors = vectorBytes == 64 ? 4 : 2;
/// In words. A panel fits the first cache. This fixes the order of a sum, so it is the same for every instruction set.
inline constexpr std::int64_t panelDepth = 128;

template <typename Word>
struct Panel {
    static constexpr std::int64_t lanes = lanesOf<Word>;
    static constexpr std::int64_t capacity = panelVectors * lanes;

    std::int64_t firstWord;
    std::int64_t depth;
    std::int64_t firstColumn;
    std::int64_t width;
    Vector<Word> rows[panelDepth + 1][panelVectors];  ///< A row may be written past its end, before the next.

    [[nodiscard]] int vectors() const { return int((width + lanes - 1) / lanes); }
};

/// A vector's worth of neighbours in the source, and the column of the panel from which they go.
struct Move {
    std::int64_t from;
    std::int64_t to;
};

/// `wordsAt(word, offset)` gives the vector that starts at that offset in a row of the source.
template <typename Word, typename F>
void packRows(Panel<Word>& panel, const std::int64_t* columns, F wordsAt) {
    Move moves[Panel<Word>::capacity];
    int count = 0;
    for (std::int64_t to = 0; to < panel.width; to += columns != nullptr ? 1 : panel.lanes) {
        const std::int64_t from = columns != nullptr ? columns[panel.firstColumn + to] : panel.firstColumn + to;
        const Move* last = count > 0 ? &moves[count - 1] : nullptr;
        if (last == nullptr || from - last->from != to - last->to || to - last->to == panel.lanes) {
            moves[count++] = {from, to};
        }
    }
    const int lastVector = panel.vectors() - 1;
    for (std::int64_t k = 0, depth = panel.depth, first = panel.firstWord; k < depth; ++k) {
        panel.rows[k][lastVector] = Vector<Word>{};  // Stale lanes could be denormal, which is slow.
        const auto wordsOfRow = wordsAt(first + k);
        for (const Move move : std::span(moves, count)) {
            store(wordsOfRow(move.from), reinterpret_cast<Word*>(panel.rows[k]) + move.to);
        }
    }
}

/// From a source with one row of `length` bytes for each column, `stride` bytes apart.
template <typename Word>
void packColumns(Panel<Word>& panel, const void* source, std::int64_t stride, std::int64_t length) {
    constexpr std::int64_t lanes = lanesOf<Word>;
    for (int v = 0; v < panel.vectors(); ++v) {
        const auto* from = static_cast<const std::byte*>(source) + (panel.firstColumn + v * lanes) * stride;
        for (std::int64_t k = 0; k < panel.depth; k += lanes) {
            const std::int64_t at = (panel.firstWord + k) * sizeof(Word);
            const auto square = loadTransposed<Word>(from + at, stride, panel.width - v * lanes, length - at);
#pragma GCC unroll 16
            for (int i = 0; i < lanes; ++i) {
                panel.rows[k + i][v] = square[i];
            }
        }
    }
}

/// The left operand's words, with distances in bytes.
struct Words {
    const std::byte* data;
    std::int64_t rowStep;
    std::int64_t depthStep;
};

template <int Rows, int Vectors, typename Word, typename Arithmetic>
void multiplyTile(Words a, std::int64_t row, const Panel<Word>& panel, const Arithmetic& arithmetic) {
    Vector<Word> sums[Rows][Vectors] = {};
    const std::byte* words = a.data + row * a.rowStep + panel.firstWord * a.depthStep;
    for (std::int64_t k = 0; k < panel.depth; ++k, words += a.depthStep) {
#pragma GCC unroll 8
        for (int r = 0; r < Rows; ++r) {
            const Vector<Word> left = broadcast(load<Word>(words + r * a.rowStep));
#pragma GCC unroll 4
            for (int v = 0; v < Vectors; ++v) {
                sums[r][v] = Arithmetic::accumulate(sums[r][v], left, panel.rows[k][v]);
            }
        }
    }
    const bool isFirst = panel.firstWord == 0;
    const std::int64_t lastBytes = (panel.width - (Vectors - 1) * panel.lanes) * sizeof(Word);
    const auto c = arithmetic.result;
    auto* to = c.data + row * c.stride + panel.firstColumn;
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r, to += c.stride) {
        const Vector<Word> offset = broadcast(c.rowOffsets != nullptr ? Word(c.rowOffsets[row + r]) : Word());
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) {
            const std::int64_t bytes = v == Vectors - 1 ? lastBytes : vectorBytes;
            const Vector<Word> before = isFirst ? offset : loadUpTo<Vector<Word>>(to + v * panel.lanes, bytes);
            storeUpTo(before + arithmetic.corrected(sums[r][v], row + r, v), to + v * panel.lanes, bytes);
        }
    }
}

/// `pack` fills a panel, which `arithmetic` may then prepare.
template <typename Word, typename Arithmetic, typename Pack>
void multiplyByPanels(GemmSize size, Words a, Arithmetic& arithmetic, Pack pack) {
    static constexpr auto tiles = []<int... Index>(std::integer_sequence<int, Index...>) {
        return std::array{&multiplyTile<Index / panelVectors + 1, Index % panelVectors + 1, Word, Arithmetic>...};
    }(std::make_integer_sequence<int, tileRows * panelVectors>());
    Panel<Word> panel;
    for (panel.firstWord = 0; panel.firstWord < size.depth; panel.firstWord += panelDepth) {
        panel.depth = std::min(panelDepth, size.depth - panel.firstWord);
        for (panel.firstColumn = 0; panel.firstColumn < size.columns; panel.firstColumn += panel.capacity) {
            panel.width = std::min(panel.capacity, size.columns - panel.firstColumn);
            pack(panel);
            arithmetic.prepare(panel);
            for (std::int64_t row = 0; row < size.rows; row += tileRows) {
                const std::int64_t rows = std::min<std::int64_t>(tileRows, size.rows - row);
                tiles[(rows - 1) * panelVectors + panel.vectors() - 1](a, row, panel, arithmetic);
            }
        }
    }
}

}  // namespace graphstep::hot
