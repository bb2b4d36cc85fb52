#include "core/tensor/summary.h"

#include <xxhash.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

/// A block is summed in its own precision, so it is short; a tile is a thread's share and fits its cache.
constexpr std::int64_t blockElements = 1024;
constexpr std::int64_t tileElements = 32 * blockElements;

/// Statistics in a form that merges without cancellation.
struct Moments {
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();
    double mean = 0;
    double squares = 0;  ///< Sum of squared distances from the mean.
    std::int64_t finite = 0;
    std::int64_t nan = 0;
    std::int64_t inf = 0;
    std::int64_t zeros = 0;

    void merge(const Moments& other) {
        if (other.finite > 0) {
            const double share = double(other.finite) / double(finite + other.finite);
            const double gap = other.mean - mean;
            squares += other.squares + (finite > 0 ? gap * gap * double(finite) * share : 0);
            mean = std::isfinite(gap) ? mean + gap * share : mean * (1 - share) + other.mean * share;
            min = std::min(min, other.min);
            max = std::max(max, other.max);
        }
        finite += other.finite;
        nan += other.nan;
        inf += other.inf;
        zeros += other.zeros;
    }

    [[nodiscard]] Statistics finish() const {
        Statistics stats{.count = finite + nan + inf, .nan = nan, .inf = inf, .zeros = zeros};
        if (finite > 0) {
            stats.min = min;
            stats.max = max;
            stats.mean = std::clamp(mean, min, max);
            stats.deviation = std::sqrt(squares / double(finite));
        }
        return stats;
    }
};

template <typename Real>
Moments blockMoments(const Real* data, std::int64_t count) {
    const Eigen::Map<const Eigen::Array<Real, Eigen::Dynamic, 1>> block(data, count);
    const Real mean = block.sum() / Real(count);
    const Real squares = (block - mean).square().sum();
    Moments moments;
    if (std::isfinite(squares)) {
        moments = {.min = block.minCoeff(), .max = block.maxCoeff(), .mean = mean, .squares = squares, .finite = count};
        if (moments.min == moments.max) {
            moments.mean = moments.min;
            moments.squares = 0;
        }
        moments.zeros = (block == Real(0)).template cast<std::int32_t>().sum();
        // Squares of tiny numbers underflow, so those take the slow path too.
        if (moments.min == moments.max || moments.max - moments.min > 1e-15) {
            return moments;
        }
        moments = {};
    }
    for (const double x : block) {
        if (std::isfinite(x)) {
            moments.merge({.min = x, .max = x, .mean = x, .finite = 1, .zeros = x == 0 ? 1 : 0});
        } else {
            ++(std::isnan(x) ? moments.nan : moments.inf);
        }
    }
    return moments;
}

template <typename Real>
Moments momentsOf(DType type, const std::byte* data, std::int64_t count) {
    Moments moments;
    std::array<Real, blockElements> widened;
    for (std::int64_t begin = 0; begin < count; begin += blockElements) {
        const std::int64_t length = std::min(blockElements, count - begin);
        const void* block = data + begin * elementSize(type);
        if (type != dtypeOf<Real>()) {
            convertElements(type, block, dtypeOf<Real>(), widened.data(), length);
            block = widened.data();
        }
        moments.merge(blockMoments(static_cast<const Real*>(block), length));
    }
    return moments;
}

Moments tileMoments(DType type, const std::byte* data, std::int64_t count) {
    if (isComplex(type)) {
        return tileMoments(type == DType::C64 ? DType::F32 : DType::F64, data, count * 2);
    }
    return computeType(type) == DType::F32 ? momentsOf<float>(type, data, count) : momentsOf<double>(type, data, count);
}

/// Gathers the statistics and the hash of any number of tensors, reading each tile once.
class Digest {
public:
    void add(const Value& value) {
        if (value.isTensor()) {
            add(value.tensor());
            return;
        }
        mix(value.kind());
        if (!value.isAbsent()) {
            mix(value.items().size());
            for (const Value& item : value.items()) {
                add(item);
            }
        }
    }

    void add(const Tensor& tensor) {
        const DType type = tensor.dtype();
        dtype_ = dtype_ == DType::Unknown ? type : dtype_;
        mix(name(type).data(), name(type).size());
        mix(tensor.shape().data(), tensor.shape().size() * sizeof(std::int64_t));
        if (type == DType::String) {
            for (const StringHandle handle : tensor.data<StringHandle>()) {
                mix(handle.view().data(), handle.view().size());
            }
            return;
        }
        isNumeric_ = true;
        std::vector<std::pair<Moments, std::uint64_t>> tiles((tensor.size() + tileElements - 1) / tileElements);
        parallelFor(tensor.size(), tileElements, [&](std::int64_t begin, std::int64_t end) {
            const std::byte* data = tensor.bytes() + begin * elementSize(type);
            tiles[begin / tileElements] = {tileMoments(type, data, end - begin),
                                           XXH3_64bits(data, (end - begin) * elementSize(type))};
        });
        for (const auto& [moments, hash] : tiles) {
            moments_.merge(moments);
            mix(hash);
        }
    }

    [[nodiscard]] DType dtype() const { return dtype_; }
    [[nodiscard]] std::uint64_t hash() const { return hash_; }
    [[nodiscard]] std::optional<Statistics> stats() const {
        return isNumeric_ ? std::optional(moments_.finish()) : std::nullopt;
    }

private:
    void mix(const void* bytes, std::size_t size) { hash_ = XXH3_64bits_withSeed(bytes, size, hash_); }
    template <typename T>
    void mix(T number) {
        mix(&number, sizeof number);
    }

    DType dtype_ = DType::Unknown;
    bool isNumeric_ = false;
    Moments moments_;
    std::uint64_t hash_ = 0;
};

}  // namespace

double Statistics::absMax() const {
    return std::max(std::abs(min), std::abs(max));
}

std::optional<Statistics> statistics(const Tensor& tensor) {
    Digest digest;
    digest.add(tensor);
    return digest.stats();
}

ValueSummary summarize(const Value& value) {
    Digest digest;
    digest.add(value);
    ValueSummary summary{.kind = value.kind(),
                         .dtype = digest.dtype(),
                         .byteSize = value.byteSize(),
                         .hash = digest.hash(),
                         .stats = digest.stats()};
    if (value.isTensor()) {
        summary.shape = value.tensor().shape();
    } else if (!value.isAbsent()) {
        summary.shape = {value.kind() == ValueKind::Map ? value.items()[0].tensor().size() : std::ssize(value.items())};
    }
    return summary;
}

std::string describe(const ValueSummary& summary) {
    if (summary.kind == ValueKind::Tensor) {
        return std::string(name(summary.dtype)) + describe(summary.shape);
    }
    return summary.shape.empty() ? std::string(name(summary.kind))
                                 : text("{} of {}", name(summary.kind), summary.shape[0]);
}

}  // namespace graphstep
