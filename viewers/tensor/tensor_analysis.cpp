#include "viewers/tensor/tensor_analysis.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "core/tensor/element_parsing.h"

namespace graphstep {
namespace {

constexpr std::int64_t chunkSize = 1 << 14;

/// Quoted where it needs to be, and kept from being taken for a spreadsheet's formula.
std::string field(const Tensor& tensor, std::int64_t index) {
    std::string content = elementText(tensor, index);
    if (tensor.dtype() != DType::String) {
        return content;
    }
    std::string quoted = content.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char letter : content) {
        quoted.append(letter == '"' ? 2 : 1, letter);
    }
    return quoted + '"';
}

}  // namespace

void readReals(const Tensor& tensor, std::int64_t first, std::int64_t count, double* reals) {
    const DType type = tensor.dtype();
    const std::byte* source = tensor.bytes() + first * elementSize(type);
    if (!isComplex(type)) {
        convertElements(type, source, DType::F64, reals, count);
        return;
    }
    for (std::int64_t i = 0; i < count; ++i, source += elementSize(type)) {
        double parts[2];
        convertElements(type == DType::C64 ? DType::F32 : DType::F64, source, DType::F64, parts, 2);
        reals[i] = std::hypot(parts[0], parts[1]);
    }
}

double realAt(const Tensor& tensor, std::int64_t index) {
    double real = 0;
    readReals(tensor, index, 1, &real);
    return real;
}

void scanReals(const Tensor& tensor, std::int64_t begin, std::int64_t end,
               const std::function<bool(std::int64_t, std::span<const double>)>& visit) {
    std::vector<double> reals;
    for (std::int64_t first = begin; first < end; first += chunkSize) {
        throwIfCancelled();
        reals.resize(std::min(chunkSize, end - first));
        readReals(tensor, first, std::ssize(reals), reals.data());
        if (!visit(first, reals)) {
            return;
        }
    }
}

ValueRange ValueRange::with(const ValueRange& other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
}

ValueRange ValueRange::of(const Tensor& tensor, const Statistics& stats) {
    if (std::isnan(stats.min)) {
        return {};
    }
    return isComplex(tensor.dtype()) ? ValueRange{0, std::hypot(stats.absMax(), stats.absMax())}
                                     : ValueRange{stats.min, stats.max};
}

double ValueRange::fraction(double value) const {
    const double halfWidth = high / 2 - low / 2;
    return halfWidth > 0 ? std::clamp((value / 2 - low / 2) / halfWidth, 0.0, 1.0) : 0.5;
}

Histogram histogram(const Tensor& tensor, const Statistics& stats, int maxBins) {
    ValueRange range = ValueRange::of(tensor, stats);
    int bins = range.low == range.high ? 1 : maxBins;
    if (isInteger(tensor.dtype()) || tensor.dtype() == DType::Bool) {
        const double wholeValues = range.high - range.low + 1;
        const double width = std::ceil(wholeValues / maxBins);
        bins = int(std::ceil(wholeValues / width));
        range = {range.low - 0.5, range.low - 0.5 + bins * width};
    }
    return histogram(tensor, range, bins);
}

Histogram histogram(const Tensor& tensor, const ValueRange& range, int bins) {
    Histogram result{range, std::vector<std::int64_t>(bins)};
    scanReals(tensor, 0, tensor.size(), [&](std::int64_t, std::span<const double> reals) {
        for (const double real : reals) {
            if (std::isfinite(real)) {
                ++result.counts[std::min(bins - 1, int(result.range.fraction(real) * bins))];
            }
        }
        return true;
    });
    return result;
}

Tensor elementsAt(const Tensor& tensor, int axis, std::int64_t index) {
    const std::int64_t extent = tensor.dim(axis);
    const std::int64_t inner = stridesOf(tensor.shape())[axis];
    const std::int64_t outer = tensor.size() / extent / inner;
    const std::size_t runBytes = inner * elementSize(tensor.dtype());
    Tensor part = Tensor::uninitialized(tensor.dtype(), {outer, inner});
    for (std::int64_t run = 0; run < outer; ++run) {
        std::memcpy(part.mutableBytes() + run * runBytes, tensor.bytes() + (run * extent + index) * runBytes, runBytes);
    }
    return part;
}

std::optional<std::int64_t> findElement(const Tensor& tensor, double value) {
    std::optional<std::int64_t> found;
    scanReals(tensor, 0, tensor.size(), [&](std::int64_t first, std::span<const double> reals) {
        if (const auto hit = std::ranges::find(reals, value); hit != reals.end()) {
            found = first + (hit - reals.begin());
        }
        return !found;
    });
    return found;
}

std::vector<Statistics> channelStatistics(const Tensor& tensor, int axis, std::int64_t limit) {
    std::vector<Statistics> result;
    for (std::int64_t channel = 0; tensor.size() > 0 && channel < std::min(tensor.dim(axis), limit); ++channel) {
        throwIfCancelled();
        result.push_back(statistics(elementsAt(tensor, axis, channel)).value_or(Statistics()));
    }
    return result;
}

std::optional<std::int64_t> nextNonFinite(const Tensor& tensor, std::int64_t after) {
    std::optional<std::int64_t> found;
    const auto search = [&](std::int64_t first, std::span<const double> reals) {
        const auto hit = std::ranges::find_if(reals, [](double real) { return !std::isfinite(real); });
        if (hit != reals.end()) {
            found = first + (hit - reals.begin());
        }
        return !found;
    };
    scanReals(tensor, after + 1, tensor.size(), search);
    if (!found) {
        scanReals(tensor, 0, std::min(after + 1, tensor.size()), search);
    }
    return found;
}

std::int64_t parseElementIndex(std::string_view written, const Shape& shape) {
    std::string bare(written);
    std::erase_if(bare, [](char letter) { return std::string_view("[]()").find(letter) != std::string_view::npos; });
    const std::vector<std::string_view> parts = split(bare, ',');
    const Shape extents = parts.size() == 1 ? Shape{elementCount(shape)} : shape;
    if (parts.size() != extents.size() || elementCount(shape) == 0) {
        fail(ErrorKind::InvalidInput, "'{}' is no position in shape {}, which needs {}", written, describe(shape),
             counted(std::ssize(shape), "number"));
    }
    std::int64_t flat = 0;
    for (std::size_t axis = 0; axis < parts.size(); ++axis) {
        const std::int64_t extent = extents[axis];
        const std::optional<std::int64_t> index = parseInteger(parts[axis]);
        if (!index || *index < -extent || *index >= extent) {
            fail(ErrorKind::InvalidInput, "'{}' is not an index in [0, {}]", parts[axis], extent - 1);
        }
        flat = flat * extent + (*index < 0 ? *index + extent : *index);
    }
    return flat;
}

Tensor withElement(const Tensor& tensor, std::int64_t index, std::string_view written) {
    if (index < 0 || index >= tensor.size()) {
        fail(ErrorKind::InvalidInput, "{} has no element {}", describe(tensor), index);
    }
    const Tensor element = parseElement(tensor.dtype(), written);
    Tensor copy = Tensor::fromBytes(tensor.dtype(), tensor.shape(), {tensor.bytes(), std::size_t(tensor.byteSize())});
    std::memcpy(copy.mutableBytes() + index * element.byteSize(), element.bytes(), element.byteSize());
    return copy;
}

std::string cellsAsText(const TensorSlice& slice, const CellRange& cells) {
    constexpr std::int64_t mostCells = 4'000'000;
    if (const std::int64_t count = (cells.bottom - cells.top + 1) * (cells.right - cells.left + 1); count > mostCells) {
        fail(ErrorKind::Limit, "{} cells are selected, and at most {} can be copied; save the tensor instead",
             groupedDigits(count), groupedDigits(mostCells));
    }
    std::string result;
    for (std::int64_t row = cells.top; row <= cells.bottom; ++row) {
        throwIfCancelled();
        for (std::int64_t column = cells.left; column <= cells.right; ++column) {
            result += field(slice.tensor, slice.flat(row, column)) + (column == cells.right ? '\n' : '\t');
        }
    }
    result.pop_back();
    return result;
}

void writeCsv(const std::string& path, const Tensor& tensor) {
    const std::int64_t width = tensor.rank() < 2 ? 1 : tensor.dim(-1);
    AtomicFile file(path);
    for (std::int64_t index = 0; index < tensor.size(); ++index) {
        if (index % chunkSize == 0) {
            throwIfCancelled();
        }
        file.write(field(tensor, index) + ((index + 1) % width == 0 ? '\n' : ','));
    }
    file.commit();
}

}  // namespace graphstep
