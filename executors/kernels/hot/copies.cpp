#include "executors/kernels/hot/copies.h"

#include <algorithm>
#include <span>

#include "executors/kernels/hot/vectors.h"

namespace graphstep::hot {
namespace {

template <typename F>
void withWord(int size, F action) {
    switch (size) {
        case 1:
            return action(std::uint8_t());
        case 2:
            return action(std::uint16_t());
        case 4:
            return action(std::uint32_t());
        default:
            return action(std::uint64_t());
    }
}

template <typename T, int... Lane>
auto evenLanes(Vector<T> all, std::integer_sequence<int, Lane...> /*lanes*/) {
    return __builtin_shufflevector(all, all, (2 * Lane)...);
}

template <typename T>
void copyStepped(const T* from, std::int64_t step, T* to, std::int64_t count) {
    constexpr int lanes = lanesOf<T>;
    if (step == 1) {
        for (std::int64_t i = 0; i < count; i += lanes) {
            const std::int64_t bytes = (count - i) * sizeof(T);
            storeUpTo(loadUpTo<Vector<T>>(from + i, bytes), to + i, bytes);
        }
    } else if (step == 2) {
        for (std::int64_t i = 0; i < count; i += lanes / 2) {
            const auto all = loadUpTo<Vector<T>>(from + 2 * i, (2 * (count - i) - 1) * sizeof(T));
            storeUpTo(evenLanes<T>(all, std::make_integer_sequence<int, lanes / 2>()), to + i, (count - i) * sizeof(T));
        }
    } else {
        for (std::int64_t i = 0; i < count; ++i) {
            store(load<T>(from + i * step), to + i);
        }
    }
}

}  // namespace

void copyAll(const Copy* copies, std::int64_t count, std::int64_t step, int size, const void* source, void* target) {
    withWord(size, [&]<typename T>(T) {
        for (const Copy copy : std::span(copies, count)) {
            copyStepped(static_cast<const T*>(source) + copy.from, step, static_cast<T*>(target) + copy.to, copy.count);
        }
    });
}

void transpose(std::int64_t rows, std::int64_t columns, int size, const void* source, std::int64_t sourceStride,
               void* target, std::int64_t targetStride) {
    withWord(size, [&]<typename T>(T) {
        constexpr int lanes = std::min(lanesOf<T>, 16);
        constexpr std::int64_t bytes = sizeof(T);
        for (std::int64_t column = 0; column < columns; column += lanes) {
            for (std::int64_t row = 0; row < rows; row += lanes) {
                const T* from = static_cast<const T*>(source) + row * sourceStride + column;
                T* to = static_cast<T*>(target) + column * targetStride + row;
                const auto square =
                    loadTransposed<T, lanes>(from, sourceStride * bytes, rows - row, (columns - column) * bytes);
#pragma GCC unroll 16
                for (int i = 0; i < lanes; ++i) {
                    if (column + i < columns) {
                        storeUpTo(square[i], to + i * targetStride, (rows - row) * bytes);
                    }
                }
            }
        }
    });
}

}  // namespace graphstep::hot
