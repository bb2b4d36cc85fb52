#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "core/tensor/narrow_float.h"

namespace graphstep {
namespace {

template <typename Real>
std::string realText(Real value) {
    return std::isnan(value) ? "nan" : text("{}", value);
}

/// Whole numbers print in full, since 65500 for the float16 65504 would mislead.
std::string halfText(DType type, float value) {
    if (std::isfinite(value) && (std::abs(value) > 1e7F || value != std::trunc(value))) {
        const std::uint16_t code = encodeNarrowFloat(type, value, false);
        for (int digits = 1; digits < 6; ++digits) {
            const double shorter = parseReal(text("{:.{}g}", value, digits)).value_or(0);
            if (encodeNarrowFloat(type, shorter, false) == code) {
                return realText(shorter);
            }
        }
    }
    return realText(value);
}

template <typename Real>
std::string complexText(const Tensor& tensor, std::int64_t index) {
    std::array<Real, 2> parts{};
    convertElement(tensor, index, tensor.dtype(), parts.data());
    return text("{}{}{}i", realText(parts[0]), std::signbit(parts[1]) ? '-' : '+', realText(std::abs(parts[1])));
}

}  // namespace

std::string elementText(const Tensor& tensor, std::int64_t index) {
    switch (const DType type = tensor.dtype()) {
        case DType::Bool:
            return elementAs<bool>(tensor, index) ? "true" : "false";
        case DType::String: {
            StringHandle handle;
            convertElement(tensor, index, type, &handle);
            return std::string(handle.view());
        }
        case DType::U64:
            return std::to_string(elementAs<std::uint64_t>(tensor, index));
        case DType::F16:
        case DType::BF16:
            return halfText(type, elementAs<float>(tensor, index));
        case DType::F64:
            return realText(elementAs<double>(tensor, index));
        case DType::C64:
            return complexText<float>(tensor, index);
        case DType::C128:
            return complexText<double>(tensor, index);
        default:
            return isFloat(type) ? realText(elementAs<float>(tensor, index))
                                 : std::to_string(elementAs<std::int64_t>(tensor, index));
    }
}

std::string toText(const Tensor& tensor, std::int64_t limit) {
    std::vector<std::string> elements;
    for (std::int64_t i = 0; i < std::min(tensor.size(), limit); ++i) {
        elements.push_back(elementText(tensor, i));
    }
    if (tensor.size() > limit) {
        elements.emplace_back("...");
    }
    return describe(tensor) + " {" + join(elements, ", ") + "}";
}

}  // namespace graphstep
