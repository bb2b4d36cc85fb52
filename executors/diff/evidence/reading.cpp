#include "executors/diff/evidence/reading.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/base/parallel.h"
#include "core/tensor/convert.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {

bool isNumeric(const Value& value) {
    return value.isTensor() && (isFloat(value.tensor().dtype()) || isInteger(value.tensor().dtype()) ||
                                value.tensor().dtype() == DType::Bool);
}

std::pair<Value, Value> withoutMasks(const Value& reference, const Value& other) {
    if (!isNumeric(reference) || !isNumeric(other) || reference.tensor().size() != other.tensor().size()) {
        return {reference, other};
    }
    std::vector<double> a = toVector<double>(reference.tensor());
    std::vector<double> b = toVector<double>(other.tensor());
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (a[i] <= policy::maskLevel && b[i] <= policy::maskLevel) {
            a[i] = b[i] = 0;
        }
    }
    return {Tensor::of(reference.tensor().shape(), a), Tensor::of(other.tensor().shape(), b)};
}

Difference distance(const Value& reference, const Value& other, bool isMask,
                    std::optional<ElementTolerance> tolerance) {
    const Difference plain = measure(reference, other, tolerance);
    if (!isMask || plain.unequal == 0 || (plain.nonFinite == 0 && plain.largest < -policy::maskLevel)) {
        return plain;
    }
    const auto [a, b] = withoutMasks(reference, other);
    return measure(a, b, tolerance);
}

std::optional<Tensor> numbersOf(const Value& value) {
    if (isNumeric(value)) {
        return value.tensor();
    }
    if (value.isAbsent() || (value.isTensor() && !isComplex(value.tensor().dtype()))) {
        return std::nullopt;
    }
    if (value.isTensor()) {
        const Tensor wide = convert(value.tensor(), DType::C128);
        return Tensor::fromBytes(DType::F64, {wide.size() * 2}, {wide.bytes(), std::size_t(wide.byteSize())});
    }
    std::vector<double> all;
    for (const Value& item : value.items()) {
        const std::optional<Tensor> numbers = numbersOf(item);
        if (!numbers) {
            return std::nullopt;
        }
        std::ranges::copy(toVector<double>(*numbers), std::back_inserter(all));
    }
    return Tensor::vector(all);
}

void Reader::Sums::add(const Sums& more) {
    first += more.first;
    squares += more.squares;
    products += more.products;
    largest = std::max(largest, more.largest);
    zeros += more.zeros;
}

Reader::Reader(const Tensor& reference, bool isMask)
    : reference_(reference), signal_(toVector<double>(reference)), isMask_(isMask) {
    double largest = 0;
    for (std::size_t i = 0; i < signal_.size(); ++i) {
        if (!std::isfinite(signal_[i]) || (isMask && signal_[i] <= policy::maskLevel)) {
            isLeftOut_.resize(signal_.size());
            isLeftOut_[i] = true;
            signal_[i] = 0;
        }
        largest = std::max(largest, std::abs(signal_[i]));
    }
    if (largest > 1e100 || (largest > 0 && largest < 1e-100)) {
        unit_ = largest;
        std::ranges::for_each(signal_, [this](double& x) { x /= unit_; });
    }
    signalSums_ = sumsOf(signal_);
}

std::vector<double> Reader::errorOf(const Tensor& from, const Tensor& to, double scale) const {
    std::vector<double> error = toVector<double>(to);
    const std::vector<double> start = toVector<double>(from);
    for (std::size_t i = 0; i < error.size(); ++i) {
        const double gap = (error[i] - start[i]) * (scale / unit_);
        error[i] = std::isfinite(gap) && (isLeftOut_.empty() || !isLeftOut_[i]) ? gap : 0;
    }
    return error;
}

/// One pass over the rows of the last axis serves every axis.
Reader::Table Reader::sumsOf(const std::vector<double>& values) const {
    const Shape& shape = reference_.shape();
    Table table{std::vector<Sums>(1)};
    if (values.empty()) {
        return table;
    }
    std::ranges::for_each(shape, [&](std::int64_t extent) { table.emplace_back(extent); });
    const std::size_t length = shape.empty() ? 1 : shape.back();
    std::vector<Sums> scalar(1);
    std::vector<Sums>& columns = shape.empty() ? scalar : table.back();
    Shape position(std::max<std::size_t>(shape.size(), 1) - 1);
    for (std::size_t start = 0; start < values.size(); start += length) {
        Sums row;
        for (std::size_t i = 0; i < length; ++i) {
            const double x = values[start + i];
            const Sums one{x, x * x, x * signal_[start + i], std::abs(x), x == 0 ? 1 : 0};
            row.add(one);
            columns[i].add(one);
        }
        table[0][0].add(row);
        for (std::size_t axis = 0; axis < position.size(); ++axis) {
            table[axis + 1][position[axis]].add(row);
        }
        for (std::size_t axis = position.size(); axis-- > 0;) {
            if (++position[axis] < shape[axis]) {
                break;
            }
            position[axis] = 0;
        }
    }
    throwIfCancelled();
    return table;
}

double Reader::countIn(std::size_t row) const {
    return std::max(1.0, double(signal_.size()) / double(signalSums_[row].size()));
}

Spread Reader::spreadOf(const Sums& error, std::size_t row, std::size_t slice) const {
    const Sums& signal = signalSums_[row][slice];
    const double count = countIn(row);
    const double size = std::sqrt(error.squares / count);
    const double variance = (signal.squares - signal.first * signal.first / count) / count;
    const double covariance = (error.products - error.first * signal.first / count) / count;
    // What is left of a constant signal is the rounding of these sums.
    const bool varies = variance > 1e-12 * signal.squares / count;
    return {unit_ * size, unit_ * std::abs(error.first / count),
            varies ? unit_ * std::min(size, std::abs(covariance) / std::sqrt(variance)) : 0};
}

void Reader::addTrial(std::size_t source, const Tensor& plain, const Tensor& disturbed, double scale) {
    if (plain.size() != reference_.size() || disturbed.size() != reference_.size()) {
        return;
    }
    const Table table = sumsOf(errorOf(plain, disturbed, scale));
    sources_.resize(std::max(sources_.size(), source + 1));
    Source& sum = sources_[source];
    sum.squares.resize(table.size());
    for (std::size_t row = 0; row < table.size(); ++row) {
        sum.squares[row].resize(table[row].size());
        for (std::size_t slice = 0; slice < table[row].size(); ++slice) {
            const Spread spread = spreadOf(table[row][slice], row, slice);
            for (const auto component : {&Spread::size, &Spread::offset, &Spread::slope}) {
                sum.squares[row][slice].*component += std::pow(spread.*component / unit_, 2);
            }
        }
    }
    sum.worst = std::max(sum.worst, unit_ * table[0][0].largest);
    ++sum.trials;
}

/// A quantiser may cut a mask off at its lowest step, so only a value among the usual ones has lost its mask.
bool Reader::losesMask(const Tensor& other) const {
    if (!isMask_ || isLeftOut_.empty()) {
        return false;
    }
    const Sums& kept = signalSums_[0][0];
    const auto count = double(std::max<std::ptrdiff_t>(std::ranges::count(isLeftOut_, false), 1));
    const double mean = kept.first / count;
    const double deviation = std::sqrt(std::max(0.0, kept.squares / count - mean * mean));
    const double usual = unit_ * (mean - policy::unmaskedDeviations * deviation) - 1;
    const std::vector<double> values = toVector<double>(other);
    return std::ranges::any_of(std::views::iota(std::size_t{0}, values.size()), [&](std::size_t i) {
        return isLeftOut_[i] && std::isfinite(values[i]) && values[i] > std::max(usual, policy::maskLevel);
    });
}

Reading Reader::read(const Tensor& other) const {
    if (other.size() != reference_.size() || !std::isfinite(distance(reference_, other, isMask_).relative) ||
        losesMask(other)) {
        return {.isComparable = false};
    }
    const Table errors = sumsOf(errorOf(reference_, other, 1));
    Reading reading{.largest = unit_ * signalSums_[0][0].largest};
    for (std::size_t row = 0; row < errors.size(); ++row) {
        const double count = countIn(row);
        const auto deviation = [&](double first, double squares) {
            return unit_ * std::sqrt(std::max(0.0, squares - first * first / count) / count);
        };
        std::vector<Part> parts;
        for (std::size_t slice = 0; slice < errors[row].size(); ++slice) {
            const Sums& signal = signalSums_[row][slice];
            const Sums& error = errors[row][slice];
            Part& part = parts.emplace_back(
                Part{.count = signal_.empty() ? 0 : std::int64_t(count),
                     .zeros = signal.zeros,
                     .signal = unit_ * std::sqrt(signal.squares / count),
                     .variation = deviation(signal.first, signal.squares),
                     .otherVariation =
                         deviation(signal.first + error.first, signal.squares + 2 * error.products + error.squares),
                     .worst = unit_ * error.largest,
                     .error = spreadOf(error, row, slice)});
            for (const auto component : {&Spread::size, &Spread::offset, &Spread::slope}) {
                double variance = 0;
                for (const Source& source : sources_) {
                    variance += source.trials > 0 ? source.squares[row][slice].*component / source.trials : 0;
                }
                part.noise.*component = unit_ * std::sqrt(variance);
            }
        }
        if (row == 0) {
            reading.whole = parts[0];
        } else {
            reading.axes.push_back(std::move(parts));
        }
    }
    std::ranges::for_each(sources_, [&](const Source& source) { reading.worstNoise += source.worst; });
    return reading;
}

std::vector<double> Reader::offsets(const Tensor& other, std::size_t axis) const {
    const Table errors = sumsOf(errorOf(reference_, other, 1));
    std::vector<double> means;
    std::ranges::transform(errors[axis + 1], std::back_inserter(means),
                           [&](const Sums& sums) { return unit_ * sums.first / countIn(axis + 1); });
    return means;
}

}  // namespace graphstep::diff
