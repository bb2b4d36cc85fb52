#include "executors/kernels/einsum.h"

#include "core/base/text.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// A label is a letter, or for an axis under "..." a code below 'A' that counts from the ellipsis's last axis.
struct Term {
    Tensor tensor;
    std::string labels;
};

constexpr std::int64_t longestEllipsis = 'A' - 1;

bool has(const std::string& labels, char label) {
    return labels.find(label) != std::string::npos;
}

// Spells out the "..." of a term as `ellipsisRank` labels.
std::string labelsOf(std::string_view term, std::int64_t ellipsisRank) {
    const std::size_t dots = term.find("...");
    std::string labels;
    for (std::size_t i = 0; i < term.size(); ++i) {
        if (i == dots) {
            for (std::int64_t k = std::min(ellipsisRank, longestEllipsis); k > 0; --k) {
                labels += char(k);
            }
            i += 2;
        } else if ((term[i] | 0x20) >= 'a' && (term[i] | 0x20) <= 'z') {
            labels += term[i];
        } else {
            fail(ErrorKind::InvalidValue, "a term must be letters and at most one '...'; found '{}'", printable(term));
        }
    }
    return labels;
}

// Takes the diagonal wherever a label repeats.
Term withoutRepeats(const Tensor& tensor, const std::string& labels) {
    const Shape source = broadcastStrides(tensor.shape(), tensor.shape());
    std::string kept;
    Shape shape;
    Shape strides;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
        if (!has(kept, labels[axis])) {
            kept += labels[axis];
            shape.push_back(tensor.shape()[axis]);
            strides.push_back(0);
        }
        const std::size_t at = kept.find(labels[axis]);
        if (shape[at] != tensor.shape()[axis]) {
            fail(ErrorKind::InvalidValue, "the axes labelled '{}' of {} must be equally long", labels[axis],
                 describe(tensor));
        }
        strides[at] += source[axis];
    }
    return {kept == labels ? tensor : copyView(tensor, shape, strides), kept};
}

// The term with exactly the axes `wanted`, in that order; the others are summed over.
Tensor arranged(const Term& term, const std::string& wanted) {
    Shape order;
    Shape summed;
    for (const char label : wanted) {
        order.push_back(std::int64_t(term.labels.find(label)));
    }
    for (std::int64_t axis = 0; axis < std::ssize(term.labels); ++axis) {
        if (!has(wanted, term.labels[axis])) {
            summed.push_back(axis);
        }
    }
    const Tensor moved = transpose(term.tensor, joined(order, summed));
    return summed.empty() ? moved : reduce(Reduction::Sum, moved, axisRange(std::ssize(order), moved.rank()), false);
}

Term contract(const Term& a, const Term& b, const std::string& neededLater) {
    std::string batch;
    std::string rows;
    std::string depth;
    std::string columns;
    const auto extents = [](const Term& term, const std::string& labels) {
        Shape shape;
        for (const char label : labels) {
            shape.push_back(term.tensor.shape()[term.labels.find(label)]);
        }
        return shape;
    };
    for (const char label : a.labels) {
        if (has(b.labels, label)) {
            (has(neededLater, label) ? batch : depth) += label;
        } else if (has(neededLater, label)) {
            rows += label;
        }
    }
    for (const char label : b.labels) {
        if (!has(a.labels, label) && has(neededLater, label)) {
            columns += label;
        }
    }
    const Shape depthShape = broadcastShapes(extents(a, depth), extents(b, depth));
    const auto matrices = [&](const Term& term, const std::string& free) {
        const Tensor full =
            broadcastTo(arranged(term, batch + free + depth), joined(extents(term, batch + free), depthShape));
        return full.reshaped(
            joined(extents(term, batch), {elementCount(extents(term, free)), elementCount(depthShape)}));
    };
    const Tensor product = matMul(matrices(a, rows), matrices(b, columns), {.transposeB = true});
    const Shape shape =
        joined(subShape(product.shape(), 0, std::ssize(batch)), joined(extents(a, rows), extents(b, columns)));
    return {product.reshaped(shape), batch + rows + columns};
}

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands) {
    std::string compact(equation);
    std::erase(compact, ' ');
    const std::size_t arrow = compact.find("->");
    const std::string left = compact.substr(0, arrow);
    requireLength(operands.size(), std::count(left.begin(), left.end(), ',') + 1, "the list of operands");

    std::vector<Term> terms;
    std::string allLabels;
    std::int64_t ellipsisRank = 0;
    std::size_t start = 0;
    for (const Tensor& operand : operands) {
        requireSameType(operands.front(), operand);
        const std::string term = left.substr(start, left.find(',', start) - start);
        start += term.size() + 1;
        const std::int64_t unnamed = operand.rank() - std::ssize(labelsOf(term, 0));
        const std::string labels = labelsOf(term, unnamed);
        requireRank(operand, std::ssize(labels), text("the operand for '{}'", term));
        ellipsisRank = std::max(ellipsisRank, unnamed);
        allLabels += labels;
        terms.push_back(withoutRepeats(widen(operand), labels));
    }

    std::string output = labelsOf(arrow == std::string::npos ? "..." : compact.substr(arrow + 2), ellipsisRank);
    for (char label = 'A'; arrow == std::string::npos && label <= 'z'; ++label) {
        output.append(std::count(allLabels.begin(), allLabels.end(), label) == 1 ? 1 : 0, label);
    }
    for (const char label : output) {
        if (!has(allLabels, label) || output.find(label) != output.rfind(label)) {
            fail(ErrorKind::InvalidValue, "the output label '{}' must occur once there and also in an operand", label);
        }
    }

    Term result = terms.front();
    for (std::size_t i = 1; i < terms.size(); ++i) {
        std::string neededLater = output;
        for (const Term& later : std::span(terms).subspan(i + 1)) {
            neededLater += later.labels;
        }
        result = contract(result, terms[i], neededLater);
    }
    return convert(arranged(result, output), operands.front().dtype());
}

}  // namespace graphstep::kernels
