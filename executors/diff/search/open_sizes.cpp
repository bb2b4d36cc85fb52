#include "executors/diff/search/open_sizes.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::diff {
namespace {

std::string usualLabel(AxisKind kind, const ValueInfo& input, std::size_t axis) {
    switch (kind) {
        case AxisKind::Batch:
            return "batch";
        case AxisKind::Past:
            return "past length";
        case AxisKind::Channels:
            return "channels";
        case AxisKind::Side:
            return axis == ((*input.type().dims)[3].isFixed() && !(*input.type().dims)[1].isFixed() ? 1U : 2U)
                       ? "height"
                       : "width";
        default:
            return axis > 1 && !(*input.type().dims)[1].isFixed() ? text("axis {}", axis) : "length";
    }
}

/// Exporters that are given no name make one up: s77, unk__12, x_dynamic_axes_1.
bool isTelling(const std::string& symbol) {
    return !symbol.empty() && symbol.find_first_of("0123456789") == std::string::npos;
}

}  // namespace

OpenSizes::OpenSizes(const Model& a, const Model& b, const Wiring& wiring, const Feeds& first,
                     const std::set<ValueId>& free, bool hasCache)
    : a_(a.graph) {
    for (const auto& [idA, idB] : wiring.inputs) {
        typesInB_[idA] = &b.graph.value(idB).type();
    }
    for (const StatePair& pair : wiring.state) {
        typesInB_[pair.a.in] = &b.graph.value(pair.b.in).type();
    }
    for (const ValueId id : a_.requiredInputs()) {
        const ValueInfo& input = a_.value(id);
        const Value& value = first.values.at(input.name());
        if (!value.isTensor()) {
            continue;
        }
        shapes_[id] = value.tensor().shape();
        const std::size_t rank = input.type().dims ? input.type().dims->size() : 0;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            const Dimension& dimension = (*input.type().dims)[axis];
            const bool coversCache = hasCache && axis > 0 && axis + 1 == rank && kindOf(input) == InputKind::Mask &&
                                     toLower(input.name() + dimension.symbol).find("encoder") == std::string::npos;
            if (dimension.isFixed()) {
                continue;
            }
            if (coversCache) {
                masks_.insert(id);
            } else {
                add(id, axis, !free.contains(id) || first.shapes.contains(input.name()), first);
            }
        }
    }
    keepDerived();
}

/// An extent such as "2*s0 + 1" holds only while all that it names stay as they are.
void OpenSizes::keepDerived() {
    const auto symbolOf = [this](const std::pair<ValueId, std::size_t>& place) {
        return (*a_.value(place.first).type().dims)[place.second].symbol;
    };
    std::set<std::string> kept;
    for (const Size& size : sizes_) {
        if (const std::string formula = symbolOf(size.axes[0]); formula.find_first_of("+*") != std::string::npos) {
            kept.insert(formula);
            for (const std::string_view term : split(formula, '+')) {
                std::ranges::for_each(split(term, '*'), [&](std::string_view factor) { kept.emplace(factor); });
            }
        }
    }
    for (Size& size : sizes_) {
        size.isFixed |=
            std::ranges::any_of(size.axes, [&](const auto& place) { return kept.contains(symbolOf(place)); });
    }
}

void OpenSizes::add(ValueId input, std::size_t axis, bool isFixed, const Feeds& first) {
    const ValueInfo& info = a_.value(input);
    const std::string& symbol = (*info.type().dims)[axis].symbol;
    const AxisKind kind = axisKindOf(info, axis);
    const std::string label = isTelling(symbol) ? symbol : usualLabel(kind, info, axis);
    const std::int64_t extent = shapes_[input][axis];
    // One batch may go by several names. Extents that differ at first are not the same size, whatever they are called.
    const std::string key = text("{} {}", kind == AxisKind::Batch ? "" : symbol.empty() ? label : symbol, extent);
    const auto [position, isNew] =
        positions_.try_emplace(symbol.empty() ? key : text("{} {}", symbol, extent), sizes_.size());
    if (isNew) {
        position->second = positions_.try_emplace(key, sizes_.size()).first->second;
    }
    if (position->second == sizes_.size()) {
        sizes_.push_back({label, kind, extent});
    }
    Size& size = sizes_[position->second];
    size.isFixed |= isFixed || first.dims.contains(symbol) || kind == AxisKind::Channels;
    size.axes.emplace_back(input, axis);
    sizeOfAxis_.emplace(input, std::pair(axis, position->second));
}

OpenSizes::Extents OpenSizes::firstExtents() const {
    Extents extents;
    std::ranges::transform(sizes_, std::back_inserter(extents), &Size::first);
    return extents;
}

bool OpenSizes::allows(std::size_t size, std::int64_t extent) const {
    return !sizes_[size].isFixed && std::ranges::all_of(sizes_[size].axes, [&](const auto& place) {
        Shape shape = shapes_.at(place.first);
        shape[place.second] = extent;
        const auto other = typesInB_.find(place.first);
        return a_.value(place.first).type().admits(shape) &&
               (other == typesInB_.end() || canTake(*other->second, shape));
    });
}

std::int64_t OpenSizes::growthOf(AxisKind kind, const Extents& extents) const {
    const auto found = std::ranges::find_if(sizes_, [&](const Size& size) {
        return size.kind == kind && toLower(size.label).find("encoder") == std::string::npos;
    });
    return found != sizes_.end() ? extents[found - sizes_.begin()] - found->first : 0;
}

std::int64_t OpenSizes::addedPast(const Extents& extents) const {
    return growthOf(AxisKind::Past, extents);
}

Shape OpenSizes::shapeOf(ValueId input, const Extents& extents, std::int64_t earlier) const {
    Shape shape = shapes_.at(input);
    for (auto [axis, end] = sizeOfAxis_.equal_range(input); axis != end; ++axis) {
        shape[axis->second.first] = extents[axis->second.second];
    }
    if (masks_.contains(input)) {
        shape.back() = std::max<std::int64_t>(
            0, shape.back() + addedPast(extents) + growthOf(AxisKind::Length, extents) + earlier);
    }
    return shape;
}

}  // namespace graphstep::diff
