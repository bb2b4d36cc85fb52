#include "executors/diff/line_up.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/graph/value_meaning.h"
#include "executors/kernels/movement.h"

namespace graphstep::compare {
namespace {

constexpr std::size_t mostLineUps = 6;

Shape withoutOnes(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

void addPermutations(const Shape& wanted, const Shape& given, Shape& chosen, std::vector<Shape>& found) {
    if (chosen.size() == wanted.size()) {
        found.push_back(chosen);
    }
    for (std::int64_t axis = 0; chosen.size() < wanted.size() && axis < std::ssize(given) && found.size() < mostLineUps;
         ++axis) {
        if (given[axis] == wanted[chosen.size()] && std::ranges::count(chosen, axis) == 0) {
            chosen.push_back(axis);
            addPermutations(wanted, given, chosen, found);
            chosen.pop_back();
        }
    }
}

}  // namespace

Value LineUp::operator()(const Value& b) const {
    if (!b.isTensor()) {
        return b;
    }
    Tensor tensor = dequantize ? kernels::dequantize(b.tensor(), *dequantize) : b.tensor();
    if (const Shape longAxes = withoutOnes(tensor.shape());
        !permutation.empty() && permutation.size() == longAxes.size()) {
        tensor = kernels::transpose(tensor.reshaped(longAxes), permutation);
    }
    return shape && elementCount(*shape) == tensor.size() ? tensor.reshaped(*shape) : tensor;
}

std::string LineUp::describe() const {
    std::vector<std::string> words;
    if (dequantize) {
        words.emplace_back("dequantised");
    }
    if (shape) {
        words.emplace_back(permutation.empty() ? "reshaped" : "transposed");
    }
    return join(words, ", ");
}

std::vector<LineUp> lineUps(const Shape& a, const Shape& b) {
    if (a == b || elementCount(a) != elementCount(b)) {
        return std::vector<LineUp>(a == b ? 1 : 0);
    }
    const Shape wanted = withoutOnes(a);
    const Shape given = withoutOnes(b);
    std::vector<Shape> permutations;
    if (Shape chosen; std::ranges::is_permutation(wanted, given)) {
        addPermutations(wanted, given, chosen, permutations);
    }
    std::vector<LineUp> all;
    for (const Shape& permutation : permutations) {
        all.push_back({.permutation = std::ranges::is_sorted(permutation) ? Shape() : permutation, .shape = a});
    }
    if (wanted != given) {
        all.push_back({.shape = a});
    }
    return all;
}

std::optional<kernels::Quantization> quantizationOf(const Pass& pass, ValueId id) {
    return quantizationOf(pass.graph->value(id), [&](ValueId other) { return pass.value(other); });
}

}  // namespace graphstep::compare
