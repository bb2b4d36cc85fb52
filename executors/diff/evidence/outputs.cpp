#include "executors/diff/evidence/outputs.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/base/parallel.h"
#include "core/graph/value_meaning.h"
#include "core/tensor/convert.h"
#include "executors/diff/evidence/reading.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/quantize.h"

namespace graphstep::diff {
namespace {

using Row = std::span<const float>;

/// The larger of two relative errors: with the mean of each row taken out, and with that of the whole.
double centredError(const Tensor& reference, const Tensor& other, const Reading& reading) {
    const Part& whole = reading.whole;
    const auto centred = [](const Spread& error) {
        return std::max(0.0, error.size * error.size - error.offset * error.offset);
    };
    const bool varies = whole.count >= policy::shortestCentredRow && whole.variation > 0;
    const double overall = varies ? std::sqrt(centred(whole.error)) / whole.variation : 0;
    if (reference.rank() < 2 || reference.dim(-1) < policy::shortestCentredRow || reference.size() == 0) {
        return overall;
    }
    const Shape matrix{reference.size() / reference.dim(-1), reference.dim(-1)};
    const Reading rows =
        matrix == reference.shape() ? reading : Reader(reference.reshaped(matrix), false).read(other.reshaped(matrix));
    double error = 0;
    double variation = 0;
    for (const Part& row : rows.axes[0]) {
        error += centred(row.error);
        variation += row.variation * row.variation;
    }
    return std::max(overall, variation > 0 ? std::sqrt(error / variation) : 0);
}

bool isDistribution(Row row) {
    // Eight bits round a thousand small probabilities to nothing.
    return std::ranges::min(row) >= 0 && std::abs(std::accumulate(row.begin(), row.end(), 0.0) - 1) < 0.02;
}

double divergenceOfLogits(Row a, Row b) {
    const float topA = std::ranges::max(a);
    const float topB = std::ranges::max(b);
    double sumA = 0;
    double sumB = 0;
    double gaps = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const double weight = std::exp(a[i] - topA);
        sumA += weight;
        sumB += std::exp(b[i] - topB);
        gaps += weight > 0 ? weight * (double(a[i] - topA) - double(b[i] - topB)) : 0;
    }
    return gaps / sumA + std::log(sumB / sumA);
}

double divergenceOfProbabilities(Row a, Row b) {
    constexpr double byteStep = 1.0 / 255;
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        sum += a[i] * std::log((a[i] + byteStep) / (std::max(b[i], 0.0F) + byteStep));
    }
    return sum;
}

std::optional<Choices> choicesOf(const Tensor& reference, const Tensor& other, TensorLayout layout) {
    const std::int64_t rank = reference.rank();
    const std::optional<std::int64_t> axis = rank > 3 ? channelAxis(layout, rank) : std::optional(rank - 1);
    if (rank == 0 || !axis || reference.dim(*axis) < 2 || reference.size() == 0) {
        return std::nullopt;
    }
    const auto inRows = [&](const Tensor& tensor) {
        return kernels::moveAxis(convert(tensor, DType::F32), *axis, rank - 1);
    };
    const Tensor a = inRows(reference);
    const Tensor b = inRows(other.reshaped(reference.shape()));
    const std::int64_t classes = reference.dim(*axis);
    const std::int64_t rows = reference.size() / classes;
    const auto rowOf = [&](const Tensor& tensor, std::int64_t row) {
        return tensor.data<float>().subspan(row * classes, classes);
    };
    // An embedding of length 1 is read by its direction, and its largest element decides nothing.
    const auto hasUnitLength = [&](std::int64_t row) {
        const Row values = rowOf(a, row);
        return std::abs(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) - 1) < 1e-3 &&
               std::ranges::min(values) < 0;
    };
    if (std::ranges::all_of(std::views::iota(std::int64_t{0}, rows), hasUnitLength)) {
        return std::nullopt;
    }
    Choices choices{.classes = classes, .axis = std::size_t(*axis), .areProbabilities = true};
    for (std::int64_t row = 0; row < rows && choices.areProbabilities; ++row) {
        choices.areProbabilities = isDistribution(rowOf(a, row));
    }
    std::vector<double> agreements(rows);
    std::vector<double> divergences(rows);
    parallelFor(rows, std::max<std::int64_t>(1, 16384 / classes), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t row = begin; row < end; ++row) {
            const Row first = rowOf(a, row);
            const Row second = rowOf(b, row);
            // A's equal scores are all right.
            agreements[row] =
                first[std::ranges::max_element(second) - second.begin()] < std::ranges::max(first) ? 0 : 1;
            const double divergence =
                choices.areProbabilities ? divergenceOfProbabilities(first, second) : divergenceOfLogits(first, second);
            divergences[row] = std::isfinite(divergence) ? divergence : 0;
        }
    });
    choices.agreement = std::accumulate(agreements.begin(), agreements.end(), 0.0) / double(rows);
    choices.divergence = std::accumulate(divergences.begin(), divergences.end(), 0.0) / double(rows);
    return choices;
}

OutputEvidence measureOutput(const Value& reference, const Value& other, TensorLayout layout,
                             std::optional<ElementTolerance> tolerance) {
    OutputEvidence output{.difference = measure(reference, other, tolerance)};
    const std::optional<Tensor> a = numbersOf(reference);
    const std::optional<Tensor> b = numbersOf(other);
    const Statistics stats = a ? *statistics(*a) : Statistics();
    output.isReferenceNaN = stats.nan > 0;
    if (!a || !b || !std::isfinite(output.difference.relative)) {
        return output;
    }
    output.sharedNans = stats.nan;
    output.hasNoFiniteValue = stats.count > 0 && stats.nan + stats.inf == stats.count;
    if (output.difference.relative > policy::floatSlack) {
        output.reading = Reader(*a, false).read(*b);
        output.centredError = centredError(*a, *b, output.reading);
    }
    output.reading.largest = output.difference.largest;
    if (reference.isTensor() && isFloat(reference.tensor().dtype()) && stats.nan == 0) {
        output.choices = choicesOf(*a, *b, layout);
    }
    return output;
}

}  // namespace

OutputGauge OutputGauge::of(const Pass& a, ValueId id) {
    const DType type = a.dtype(id);
    return {a.quantization(id), a.graph->value(id).layout, !isFloat(type) && !isComplex(type) && !a.isCode(id)};
}

OutputEvidence OutputGauge::operator()(const Value& reference, const Value& other,
                                       std::optional<ElementTolerance> tolerance) const {
    const bool isQuantized = meaning && !tolerance && reference.isTensor() && other.isTensor() &&
                             other.tensor().shape() == reference.tensor().shape() &&
                             other.tensor().dtype() == reference.tensor().dtype() && meaning->fits(other.tensor());
    const auto real = [&](const Value& value) {
        return isQuantized ? Value(kernels::dequantize(value.tensor(), *meaning)) : value;
    };
    OutputEvidence output = measureOutput(real(reference), real(other), layout, tolerance);
    output.isDiscrete = isDiscrete;
    return output;
}

OutputComparison figuresOf(const OutputEvidence& output) {
    const Difference& difference = output.difference;
    const double equalShare = 1 - double(difference.unequal) / double(std::max<std::int64_t>(difference.count, 1));
    return {.a = output.name,
            .relativeError = difference.relative,
            .maxAbsError = std::isfinite(difference.relative) ? difference.worst : INFINITY,
            .cosine = difference.cosine,
            .top1Agreement = output.choices       ? std::optional(output.choices->agreement)
                             : output.picksScores ? std::optional(equalShare)
                                                  : std::nullopt};
}

}  // namespace graphstep::diff
