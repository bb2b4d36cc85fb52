#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/tensor/value.h"
#include "executors/diff/policy/evidence.h"

namespace graphstep::diff {

/// It holds numbers that can be subtracted and ordered.
[[nodiscard]] bool isNumeric(const Value& value);

/// The two, with zeros wherever both have a spelling of "minus infinity".
[[nodiscard]] std::pair<Value, Value> withoutMasks(const Value& reference, const Value& other);

/// measure(), for which the spellings of a mask are equal if `isMask`.
[[nodiscard]] Difference distance(const Value& reference, const Value& other, bool isMask,
                                  std::optional<ElementTolerance> tolerance = {});

/// The elements of a numeric tensor, or of all the tensors in a container, or both parts of each complex number.
/// None for strings.
[[nodiscard]] std::optional<Tensor> numbersOf(const Value& value);

/// Measures a tensor against its reference, whole and along each axis, and adds up trials of its noise.
class Reader {
public:
    /// Elements that are not finite are left out, as are masked ones if `isMask`.
    Reader(const Tensor& reference, bool isMask);

    /// `disturbed` less `plain`, times `scale`, is one sample of the noise. Samples of one source are averaged, and
    /// sources are added. A sample of another size is ignored.
    void addTrial(std::size_t source, const Tensor& plain, const Tensor& disturbed, double scale);

    [[nodiscard]] Reading read(const Tensor& other) const;

    /// The mean of `other` less the reference, for each slice along an axis.
    [[nodiscard]] std::vector<double> offsets(const Tensor& other, std::size_t axis) const;

private:
    struct Sums {
        double first = 0;
        double squares = 0;
        double products = 0;  ///< With the signal.
        double largest = 0;
        std::int64_t zeros = 0;

        void add(const Sums& more);
    };
    /// The whole tensor first, then each axis.
    using Table = std::vector<std::vector<Sums>>;
    struct Source {
        std::vector<std::vector<Spread>> squares;
        double worst = 0;
        int trials = 0;
    };

    /// Fills `values` for the elements from `start` on, given the reference there.
    using Filler = std::function<void(std::int64_t start, std::span<const double> reference, std::span<double> values)>;

    [[nodiscard]] bool isLeftOut(double reference) const;
    [[nodiscard]] Table sumsOf(const Filler& fill) const;
    /// Of `to` less `from`, times `scale`.
    [[nodiscard]] Table errorSums(const Tensor& from, const Tensor& to, double scale) const;
    [[nodiscard]] Spread spreadOf(const Sums& error, std::size_t row, std::size_t slice) const;
    [[nodiscard]] bool losesMask(const Tensor& other) const;
    [[nodiscard]] double countIn(std::size_t row) const;

    Tensor reference_;
    double unit_ = 1;  ///< Sums are of values over this, so that no square overflows.
    std::int64_t leftOut_ = 0;
    bool isMask_;
    Table signalSums_;
    std::vector<Source> sources_;
};

}  // namespace graphstep::diff
