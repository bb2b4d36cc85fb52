#include "core/formats/pytorch/aliasing.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/formats/pytorch/operands.h"

namespace graphstep::pytorchformat {
namespace {

constexpr std::string_view returningSelf = "lift_fresh positive requires_grad resolve_conj resolve_neg";
constexpr std::string_view dropouts = "dropout feature_dropout alpha_dropout feature_alpha_dropout";
constexpr std::string_view views =
    "view view_as _unsafe_view unflatten squeeze unsqueeze permute transpose t mT numpy_T swapaxes swapdims movedim "
    "moveaxis select slice narrow diagonal split split_with_sizes unsafe_split chunk unsafe_chunk tensor_split unbind";
constexpr std::string_view overlappingViews = "expand expand_as broadcast_to unfold as_strided";
constexpr std::string_view opaqueViews = "broadcast_tensors meshgrid view_as_real view_as_complex real imag";

/// The sizes of the runs of axes, from the last, within which elements are evenly spaced.
std::vector<double> evenRuns(const MemoryLayout& layout) {
    std::vector<double> runs;
    double expected = -1;
    for (std::size_t axis = layout.shape.size(); axis-- > 0;) {
        if (layout.shape[axis] == 1) {
            continue;
        }
        if (double(layout.strides[axis]) != expected || runs.empty()) {
            runs.push_back(1);
        }
        runs.back() *= double(layout.shape[axis]);
        expected = double(layout.strides[axis]) * double(layout.shape[axis]);
    }
    return runs;
}

/// Strides can express the new shape only if none of its axes straddles two runs.
bool canBeViewed(const MemoryLayout& input, const Shape& shape) {
    std::size_t axis = shape.size();
    for (const double run : evenRuns(input)) {
        double covered = 1;
        while (axis > 0 && covered < run) {
            covered *= double(shape[--axis]);
        }
        if (covered != run) {
            return false;
        }
    }
    return true;
}

bool isLaidOutAlike(const MemoryLayout& a, const MemoryLayout& b) {
    bool isAlike = a.dtype == b.dtype && a.device == b.device && a.shape == b.shape;
    for (std::size_t axis = 0; isAlike && axis < a.shape.size(); ++axis) {
        isAlike = a.shape[axis] == 1 || a.strides[axis] == b.strides[axis];
    }
    return isAlike;
}

}  // namespace

bool MemoryLayout::isContiguous() const {
    double expected = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; expected *= double(shape[axis])) {
        if (shape[axis] > 1 && double(strides[axis]) != expected) {
            return false;
        }
    }
    return true;
}

Aliasing aliasingOf(const Node& node, const MemoryLayout& input, const MemoryLayout& result) {
    const std::string_view name = node.domain.empty() ? baseName(node.op) : "";
    if (node.op == "view.dtype" || isAmong(name, opaqueViews) || (name == "einsum" && node.inputs.size() == 1)) {
        return Aliasing::Opaque;
    }
    if (isAmong(name, "alias detach")) {
        return isInPlace(node) ? Aliasing::Same : Aliasing::Whole;
    }
    if (isAmong(name, returningSelf) ||
        (isAmong(name, dropouts) && (says(node, "train", "False") || says(node, "p", "0")))) {
        return Aliasing::Same;
    }
    if (isAmong(name, "contiguous to type_as")) {
        return isLaidOutAlike(input, result) && !says(node, "copy", "True") ? Aliasing::Same : Aliasing::None;
    }
    if (name == "flatten" && !input.shape.empty() && input.shape == result.shape) {
        return Aliasing::Same;
    }
    if (isAmong(name, "reshape reshape_as flatten")) {
        return canBeViewed(input, result.shape) ? Aliasing::View : Aliasing::None;
    }
    if (name == "ravel") {
        return input.isContiguous() ? Aliasing::View : Aliasing::None;
    }
    // In place, these change how the tensor is seen and none of its elements.
    if (isAmong(name, views)) {
        return Aliasing::View;
    }
    if (isAmong(name, overlappingViews)) {
        return Aliasing::Overlapping;
    }
    return isInPlace(node) ? Aliasing::Written : Aliasing::None;
}

}  // namespace graphstep::pytorchformat
