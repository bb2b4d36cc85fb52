#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/quantization.h"
#include "core/tensor/summary.h"
#include "viewers/tensor/tensor_slice.h"

// What the tensor viewer computes. Whatever passes over a whole tensor honours a CancellationScope.
namespace graphstep {

/// Consecutive elements of a numeric tensor; a complex number gives its magnitude.
void readReals(const Tensor& tensor, std::int64_t first, std::int64_t count, double* reals);
[[nodiscard]] double realAt(const Tensor& tensor, std::int64_t index);

/// Calls `visit(first, reals)` for chunks of [begin, end) until it returns false.
void scanReals(const Tensor& tensor, std::int64_t begin, std::int64_t end,
               const std::function<bool(std::int64_t, std::span<const double>)>& visit);

/// The finite values that pictures and histograms span.
struct ValueRange {
    double low = 0;
    double high = 0;

    [[nodiscard]] static ValueRange of(const Tensor& tensor, const Statistics& stats);
    /// 0 at `low` and 1 at `high`, also for a range too wide for a double.
    [[nodiscard]] double fraction(double value) const;
    [[nodiscard]] double at(double fraction) const { return low * (1 - fraction) + high * fraction; }
    [[nodiscard]] ValueRange with(const ValueRange& other) const;
};

struct Histogram {
    ValueRange range;
    std::vector<std::int64_t> counts;  ///< Of finite elements, in bins of equal width.
};

/// Integers get bins that each hold the same number of whole values.
[[nodiscard]] Histogram histogram(const Tensor& tensor, const Statistics& stats, int maxBins = 64);

[[nodiscard]] Histogram histogram(const Tensor& tensor, const ValueRange& range, int bins);

/// The elements at one index of an axis, as a matrix.
[[nodiscard]] Tensor elementsAt(const Tensor& tensor, int axis, std::int64_t index);
/// The first position that holds `value`.
[[nodiscard]] std::optional<std::int64_t> findElement(const Tensor& tensor, double value);
/// The statistics of each of the first `limit` slices along `axis`.
[[nodiscard]] std::vector<Statistics> channelStatistics(const Tensor& tensor, int axis, std::int64_t limit);

/// The first NaN or infinity after position `after`, going round at the end.
[[nodiscard]] std::optional<std::int64_t> nextNonFinite(const Tensor& tensor, std::int64_t after);

/// Reads "0,7,3" or "[0, 7, -1]", or one row-major position. Fails outside the shape.
[[nodiscard]] std::int64_t parseElementIndex(std::string_view written, const Shape& shape);

/// A copy of `tensor` with one element read from text. Fails if the type cannot hold it.
[[nodiscard]] Tensor withElement(const Tensor& tensor, std::int64_t index, std::string_view written);

/// A rectangle of a slice's cells, corners included.
struct CellRange {
    std::int64_t top = 0;
    std::int64_t left = 0;
    std::int64_t bottom = 0;
    std::int64_t right = 0;
};

/// Tab-separated rows, as spreadsheets paste them.
[[nodiscard]] std::string cellsAsText(const TensorSlice& slice, const CellRange& cells);
/// The whole tensor, with a line for each run of its last axis.
void writeCsv(const std::string& path, const Tensor& tensor);

}  // namespace graphstep
