#include "viewers/tensor/colour_scale.h"

#include <algorithm>
#include <cmath>

namespace graphstep {

double ColourScale::fraction(const ValueRange& range, double value) const {
    constexpr double linearShare = 1e-4;
    const double knee = std::max(std::abs(range.low), std::abs(range.high)) * linearShare;
    if (!isLogarithmic || !std::isnormal(knee)) {
        return range.fraction(value);
    }
    const auto bent = [&](double real) { return range.low > 0 ? std::log(real) : std::asinh(real / knee); };
    return ValueRange{bent(range.low), bent(range.high)}.fraction(bent(std::clamp(value, range.low, range.high)));
}

}  // namespace graphstep
