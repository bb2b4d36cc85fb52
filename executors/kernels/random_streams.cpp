#include "executors/kernels/random_streams.h"

#include <array>
#include <numeric>
#include <random>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

using Words = std::array<std::uint32_t, 4>;

/// Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
Words philox(std::uint64_t key, std::uint64_t stream, std::uint64_t block) {
    const auto high = [](std::uint64_t x) { return std::uint32_t(x >> 32); };
    Words words{std::uint32_t(block), high(block), std::uint32_t(stream), high(stream)};
    for (std::uint32_t round = 0; round < 10; ++round) {
        const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
        const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
        words = {high(second) ^ words[1] ^ (std::uint32_t(key) + round * 0x9E3779B9U), std::uint32_t(second),
                 high(first) ^ words[3] ^ (high(key) + round * 0xBB67AE85U), std::uint32_t(first)};
    }
    return words;
}

/// U64: one word for each element, or two with the first as the high or the low half.
Tensor drawBits(const Shape& shape, const RandomStream& source, bool isWide, bool isHighFirst) {
    std::mt19937 twister(std::uint32_t(source.seed));
    Words block{};
    std::uint64_t drawn = 0;
    const auto next = [&]() -> std::uint64_t {
        if (source.generator == Generator::Mersenne) {
            return twister();
        }
        block = drawn % 4 == 0 ? philox(source.seed, source.stream, drawn / 4) : block;
        return block[drawn++ % 4];
    };
    Tensor result = Tensor::uninitialized(DType::U64, shape);
    for (std::uint64_t& bits : result.mutableData<std::uint64_t>()) {
        bits = next();
        if (isWide) {
            bits = isHighFirst ? bits << 32 | next() : bits | next() << 32;
        }
    }
    return result;
}

}  // namespace

Tensor drawUniform(const Shape& shape, const Tensor& low, const Tensor& high, const RandomStream& source) {
    requireSingleElement(low);
    requireSingleElement(high);
    const DType type = low.dtype();
    const bool isMersenne = source.generator == Generator::Mersenne;
    const Tensor span = subtract(high.reshaped({}), low.reshaped({}));
    if (!toScalar<bool>(compare(Comparison::Less, low, high))) {
        fail(ErrorKind::InvalidValue, "the minimum {} must be below the maximum {}", elementText(low, 0),
             elementText(high, 0));
    }
    if (isInteger(type)) {
        const Tensor count = subtract(convert(high, DType::U64), convert(low, DType::U64)).reshaped({});
        const bool isWide = isMersenne ? toScalar<std::uint64_t>(count) >> 32 != 0 : type == DType::I64;
        return add(convert(binary(Binary::Remainder, drawBits(shape, source, isWide, isMersenne), count), type),
                   low.reshaped({}));
    }
    requireFloat(low, "the minimum");
    const double unit = isMersenne ? epsilon(computeType(type)) / 2 : epsilon(type);
    const Tensor bits = binary(Binary::And, drawBits(shape, source, type == DType::F64, true),
                               Tensor::scalar(std::uint64_t(1 / unit) - 1));
    return add(multiply(convert(scaled(convert(bits, DType::F64), unit), type), span), low.reshaped({}));
}

Tensor pickClasses(const Tensor& weights, const Tensor& draws, bool withReplacement) {
    requireRank(weights, 2, "the probabilities");
    const std::int64_t classes = requireInRange(weights.dim(1), 1, largestParameter, "the number of classes");
    const std::int64_t samples =
        requireInRange(draws.dim(-1), 0, withReplacement ? largestParameter : classes, "the number of samples");
    requireShape(draws, {weights.dim(0), samples}, "the draws");
    std::vector<double> left = toVector<double>(weights);
    std::vector<double> sums(classes);
    Shape picked(draws.size());
    for (std::int64_t i = 0; i < draws.size(); ++i) {
        double* row = &left[i / samples * classes];
        if (!withReplacement || i % samples == 0) {
            throwIfCancelled();
            std::partial_sum(row, row + classes, sums.begin());
        }
        const double wanted = elementAs<double>(draws, i) * sums.back();
        picked[i] = std::upper_bound(sums.begin(), sums.end() - 1, wanted) - sums.begin();
        row[picked[i]] = 0;
    }
    return Tensor::of(draws.shape(), picked);
}

}  // namespace graphstep::kernels
