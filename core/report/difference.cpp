#include "core/report/difference.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/base/parallel.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t chunkElements = 1024;
constexpr std::int64_t tileElements = 32 * chunkElements;

struct Norms {
    long double error = 0;  // Squares of large doubles would overflow.
    long double reference = 0;
    long double other = 0;
    double largest = 0;
    double worst = 0;

    void merge(const Norms& more) {
        error += more.error;
        reference += more.reference;
        other += more.other;
        largest = std::max(largest, more.largest);
        worst = std::max(worst, more.worst);
    }
    [[nodiscard]] double relative() const {
        return error == 0 ? 0 : double(std::sqrt(error / (reference > 0 ? reference : other)));
    }
    [[nodiscard]] double cosine() const {
        const long double lengths = std::sqrt(reference) * std::sqrt(other);
        return error == 0     ? 1
               : lengths == 0 ? 0
                              : std::clamp(double((reference + other - error) / 2 / lengths), -1.0, 1.0);
    }
    [[nodiscard]] double worstRelative() const { return worst == 0 ? 0 : largest > 0 ? worst / largest : 1; }
};

class Tally {
public:
    explicit Tally(std::optional<ElementTolerance> tolerance) : tolerance_(tolerance) {}

    void add(const Value& a, const Value& b) {
        if (a.isTensor() && b.isTensor()) {
            add(a.tensor(), b.tensor());
        } else if (a.kind() == ValueKind::Optional && b.kind() != a.kind() && !a.items().empty()) {
            add(a.items()[0], b);
        } else if (b.kind() == ValueKind::Optional && b.kind() != a.kind() && !b.items().empty()) {
            add(a, b.items()[0]);
        } else if (a.kind() != b.kind() || a.isAbsent() || a.items().size() != b.items().size()) {
            counts_.sizesDiffer = true;
        } else {
            for (std::size_t i = 0; i < a.items().size(); ++i) {
                add(a.items()[i], b.items()[i]);
            }
        }
    }

    [[nodiscard]] Difference finish() const {
        Difference result = counts_;
        const long double count = std::max<std::int64_t>(result.count, 1);
        result.relative = norms_.relative();
        result.signal = double(std::sqrt(norms_.reference / count));
        result.error = double(std::sqrt(norms_.error / count));
        result.largest = norms_.largest;
        result.cosine = result.sizesDiffer || result.nonFinite > 0 ? std::nan("") : norms_.cosine();
        result.worstRelative = norms_.worstRelative();
        result.worstIndex = firstNonFinite_ >= 0 ? firstNonFinite_ : result.worstIndex;
        if (result.sizesDiffer || result.nonFinite > 0) {
            result.relative = infinity;
        } else if (result.unequal > 0) {
            result.relative = std::max(result.relative, std::numeric_limits<double>::min());
        }
        return result;
    }

private:
    void add(const Tensor& a, const Tensor& b) {
        const auto kindOf = [](DType type) { return type == DType::String ? 0 : isComplex(type) ? 1 : 2; };
        if (a.size() != b.size() || kindOf(a.dtype()) != kindOf(b.dtype())) {
            counts_.sizesDiffer = true;
        } else if (a.dtype() == DType::String) {
            counts_.count += a.size();
            for (std::int64_t i = 0; i < a.size(); ++i) {
                addElement(1, a.data<StringHandle>()[i] == b.data<StringHandle>()[i] ? 1 : 0, i);
            }
        } else if (isComplex(a.dtype())) {
            const auto parts = [](const Tensor& tensor) {
                const Tensor wide = convert(tensor, DType::C128);
                return Tensor::fromBytes(DType::F64, {wide.size() * 2}, {wide.bytes(), std::size_t(wide.byteSize())});
            };
            add(parts(a), parts(b));
        } else {
            counts_.count += a.size();
            std::vector<Tally> tiles((a.size() + tileElements - 1) / tileElements, Tally(tolerance_));
            parallelFor(a.size(), tileElements, [&](std::int64_t begin, std::int64_t end) {
                for (std::int64_t at = begin; at < end; at += chunkElements) {
                    tiles[begin / tileElements].addChunk(a, b, at, std::min(chunkElements, end - at));
                }
            });
            std::ranges::for_each(tiles, [this](const Tally& tile) { merge(tile); });
        }
    }

    void addChunk(const Tensor& a, const Tensor& b, std::int64_t begin, std::int64_t count) {
        const std::byte* bytesA = a.bytes() + begin * elementSize(a.dtype());
        const std::byte* bytesB = b.bytes() + begin * elementSize(b.dtype());
        // Aligned, as the order of a vector sum would otherwise depend on where they lie.
        alignas(64) std::array<double, chunkElements> xs;
        alignas(64) std::array<double, chunkElements> ys;
        convertElements(a.dtype(), bytesA, DType::F64, xs.data(), count);
        convertElements(b.dtype(), bytesB, DType::F64, ys.data(), count);
        if (!addOrdinary(xs.data(), ys.data(), begin, count)) {
            for (std::int64_t i = 0; i < count; ++i) {
                addElement(xs[i], ys[i], begin + i);
            }
        }
        // Large 64-bit integers that differ can be the same double.
        for (std::int64_t i = 0;
             isInteger(a.dtype()) && a.dtype() == b.dtype() && elementSize(a.dtype()) == 8 && i < count; ++i) {
            if (xs[i] == ys[i] && std::memcmp(bytesA + i * 8, bytesB + i * 8, 8) != 0) {
                ++counts_.unequal;
                counts_.worstIndex = counts_.worstIndex < 0 ? begin + i : counts_.worstIndex;
            }
        }
    }

    /// The quick way, for a chunk with nothing special in it. If there is, it adds nothing and gives false.
    bool addOrdinary(const double* xs, const double* ys, std::int64_t begin, std::int64_t count) {
        const Eigen::Map<const Eigen::ArrayXd> a(xs, count);
        const Eigen::Map<const Eigen::ArrayXd> b(ys, count);
        const double error = (a - b).square().sum();
        const double reference = a.square().sum();
        const double other = b.square().sum();
        if (tolerance_ || !std::isfinite(error + reference + other)) {
            return false;
        }
        const Norms norms{error, reference, other, a.abs().maxCoeff(), (a - b).abs().maxCoeff()};
        if (norms.worst > 0 && error < 1e-200) {
            return false;
        }
        for (std::int64_t i = 0; norms.worst > counts_.worst; ++i) {
            noteWorst(std::abs(xs[i] - ys[i]), begin + i);
        }
        norms_.merge(norms);
        counts_.unequal += norms.worst > 0 ? (a != b).count() : 0;
        return true;
    }

    void addElement(double a, double b, std::int64_t index) {
        if ((std::isnan(a) && std::isnan(b)) || (std::isinf(a) && a == b)) {
            return;
        }
        counts_.unequal += a == b ? 0 : 1;
        if (!std::isfinite(a) || !std::isfinite(b)) {
            ++counts_.nonFinite;
            firstNonFinite_ = firstNonFinite_ < 0 ? index : firstNonFinite_;
            return;
        }
        const long double gap = std::abs(static_cast<long double>(a) - b);
        norms_.merge(
            {gap * gap, static_cast<long double>(a) * a, static_cast<long double>(b) * b, std::abs(a), double(gap)});
        counts_.outside += tolerance_ && gap > tolerance_->atol + tolerance_->rtol * std::abs(a) ? 1 : 0;
        noteWorst(double(gap), index);
    }

    void noteWorst(double gap, std::int64_t index) {
        if (gap > counts_.worst) {
            counts_.worst = gap;
            counts_.worstIndex = index;
        }
    }

    void merge(const Tally& tile) {
        norms_.merge(tile.norms_);
        counts_.worstIndex = counts_.worstIndex < 0 ? tile.counts_.worstIndex : counts_.worstIndex;
        noteWorst(tile.counts_.worst, tile.counts_.worstIndex);
        counts_.unequal += tile.counts_.unequal;
        counts_.nonFinite += tile.counts_.nonFinite;
        counts_.outside += tile.counts_.outside;
        firstNonFinite_ = firstNonFinite_ < 0 ? tile.firstNonFinite_ : firstNonFinite_;
    }

    std::optional<ElementTolerance> tolerance_;
    Norms norms_;
    Difference counts_;
    std::int64_t firstNonFinite_ = -1;
};

}  // namespace

Difference measure(const Value& reference, const Value& other, std::optional<ElementTolerance> tolerance) {
    Tally tally(tolerance);
    tally.add(reference, other);
    return tally.finish();
}

double decibels(double relativeError) {
    return -20 * std::log10(relativeError);
}

}  // namespace graphstep
