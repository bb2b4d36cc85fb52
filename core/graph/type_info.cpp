#include "core/graph/type_info.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {

bool Dimension::admits(std::int64_t actual) const {
    return isFixed() ? actual == extent : actual >= lowest && (highest < 0 || actual <= highest);
}

TypeInfo TypeInfo::of(DType type, const Shape& shape) {
    TypeInfo info{.dtype = type, .dims = std::vector<Dimension>()};
    for (const std::int64_t extent : shape) {
        info.dims->push_back({.extent = std::max<std::int64_t>(extent, -1)});
    }
    return info;
}

std::optional<Shape> TypeInfo::fixedShape() const {
    if (!dims || !std::ranges::all_of(*dims, &Dimension::isFixed)) {
        return std::nullopt;
    }
    Shape shape(dims->size());
    std::ranges::transform(*dims, shape.begin(), &Dimension::extent);
    return shape;
}

bool TypeInfo::admits(const Shape& shape) const {
    return !dims || std::ranges::equal(*dims, shape, &Dimension::admits);
}

std::string describe(const Dimension& dimension) {
    if (dimension.isFixed()) {
        return std::to_string(dimension.extent);
    }
    if (!dimension.symbol.empty()) {
        return dimension.symbol;
    }
    if (dimension.lowest == 0 && dimension.highest < 0) {
        return "?";
    }
    return text("{}..{}", dimension.lowest > 0 ? std::to_string(dimension.lowest) : "",
                dimension.highest >= 0 ? std::to_string(dimension.highest) : "");
}

std::string describe(const TypeInfo& type) {
    std::vector<std::string> dims;
    for (const Dimension& dimension : type.dims.value_or(std::vector<Dimension>())) {
        dims.push_back(describe(dimension));
    }
    std::string shown = text("{}[{}]", name(type.dtype), type.dims ? join(dims, ",") : "...");
    for (auto container = type.containers.rbegin(); container != type.containers.rend(); ++container) {
        shown = text("{}<{}>", name(*container), shown);
    }
    return shown;
}

}  // namespace graphstep
