// The reasons that arise where one side keeps its channels last and the other first, or spells its padding otherwise.
#include <algorithm>
#include <functional>
#include <ranges>

#include "core/base/error.h"
#include "core/graph/traits.h"
#include "core/graph/value_meaning.h"
#include "executors/diff/explain/diagnosis.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/quantize.h"
#include "executors/kernels/support.h"

namespace graphstep::diff {
namespace {

/// Every order of so many axes can be tried.
constexpr std::int64_t mostAxes = 5;

/// The identity, the two moves of the channels, and then the rest.
std::vector<Shape> ordersOf(std::int64_t rank) {
    Shape order = kernels::axisRange(0, rank);
    std::vector<Shape> all{order};
    if (rank >= 3) {
        all.push_back(kernels::joined({0, rank - 1}, kernels::axisRange(1, rank - 1)));
        all.push_back(kernels::joined(kernels::joined({0}, kernels::axisRange(2, rank)), {1}));
    }
    while (rank <= mostAxes && std::ranges::next_permutation(order).found) {
        all.push_back(order);
    }
    return all;
}

Shape picked(const Shape& items, const Shape& positions) {
    Shape result;
    std::ranges::transform(positions, std::back_inserter(result), [&](std::int64_t at) { return items.at(at); });
    return result;
}

/// For each axis of `own`, the axis of `other` that holds the same. None if no order makes them alike.
std::optional<Shape> axisMap(const Value& own, const Value& other) {
    if (!isNumeric(own) || !isNumeric(other) || own.tensor().rank() != other.tensor().rank()) {
        return std::nullopt;
    }
    for (const Shape& order : ordersOf(own.tensor().rank())) {
        if (picked(other.tensor().shape(), order) == own.tensor().shape() &&
            measure(own, kernels::transpose(other.tensor(), order)).relative <= policy::alikeValues) {
            return order;
        }
    }
    return std::nullopt;
}

Shape listIn(const Settings& settings, const std::string& key) {
    const auto found = settings.find(key);
    return found != settings.end() ? attributeAs<Shape>({key, found->second.value}) : Shape();
}

std::string spelt(const Shape& numbers) {
    return numbers.size() == 1 ? std::to_string(numbers[0]) : describe(AttributeValue(numbers));
}

/// What a Pad just before a node adds to its spatial axes, in the order of the setting "pads". Each dialect lists
/// these in its own way, so they are found by seeing where the data lands.
Shape padsBefore(const Pass& pass, const Node& node) {
    const ValueId padded = node.input(0);
    const Node* pad = pass.producer(padded);
    const Value data = pad != nullptr && familyOf(*pad) == Family::Pad ? pass.value(pad->input(0)) : Value();
    if (!isNumeric(data)) {
        return {};
    }
    const auto runOn = [&](double level) {
        const Tensor even = Tensor::filled(data.tensor().dtype(), data.tensor().shape(), level);
        return Experiment::on(pass, {&pass.graph->value(padded).producer, 1}, {&padded, 1},
                              [&](ValueId id) { return id == pad->input(0) ? Value(even) : pass.value(id); })
            .run();
    };
    const Value low = runOn(0);
    const Value high = runOn(1);
    if (!low.isTensor() || !high.isTensor() || low.tensor().size() == 0) {
        return {};
    }
    const Tensor isData = kernels::compare(kernels::Comparison::NotEqual, low.tensor(), high.tensor());
    const std::span<const bool> marks = isData.data<bool>();
    const Shape corner = unravel((std::ranges::find(marks, true) - marks.begin()) % isData.size(), isData.shape());
    Shape before;
    Shape after;
    for (std::int64_t axis = 1; axis < isData.rank(); ++axis) {
        if (axis != channelAxis(traitsOf(node).layout, isData.rank())) {
            before.push_back(corner[axis]);
            after.push_back(isData.dim(axis) - data.tensor().dim(axis) - corner[axis]);
        }
    }
    return kernels::joined(before, after);
}

struct Padding {
    Shape pads;  ///< Empty if they are not known.
    bool isSame = false;

    [[nodiscard]] std::string text() const { return (isSame ? "SAME, which here is " : "explicitly ") + spelt(pads); }
};

Padding paddingOf(const Pass& pass, const Node& node) {
    const Settings settings = settingsOf(pass.view(node));
    Padding padding{listIn(settings, "pads"), settings.contains("auto_pad")};
    if (const Shape more = padsBefore(pass, node); !more.empty() && more.size() == padding.pads.size()) {
        std::ranges::transform(padding.pads, more, padding.pads.begin(), std::plus());
        padding.isSame = false;
    }
    return padding;
}

/// The Transpose that has put a value's axes in their order, if only elementwise nodes follow it.
const Node* transposeBefore(const Pass& pass, ValueId id) {
    constexpr int farthest = 8;
    const Node* node = pass.producer(id);
    for (int distance = 0;
         node != nullptr && distance < farthest && (traitsOf(*node).isElementwise || onlyRounds(*node)); ++distance) {
        node = pass.producer(node->input(0));
    }
    return node != nullptr && familyOf(*node) == Family::Transpose ? node : nullptr;
}

}  // namespace

void Diagnosis::restateAxes(const Node& own, const Node& other, std::vector<Reason>& reasons) const {
    const std::optional<Shape> map = axisMap(a_.real(own.input(0)), b_.real(other.input(0)));
    const auto shapeOf = [](const Pass& pass, const Node& node) {
        const std::shared_ptr<const ValueSummary> summary = pass.summary(node.input(0));
        return summary ? summary->shape : Shape();
    };
    if (map ? std::ranges::is_sorted(*map)
            : shapeOf(a_, own) == shapeOf(b_, other) ||
                  !std::ranges::is_permutation(shapeOf(a_, own), shapeOf(b_, other))) {
        return;
    }
    // The numbers of axes cannot be compared as they stand.
    std::erase_if(reasons, [](const Reason& reason) {
        return reason.subject == "axis" || reason.subject == "axes" || reason.subject == "perm";
    });
    for (const std::string key : {"axis", "axes"}) {
        const Shape axes = listIn(settingsOf(a_.view(own)), key);
        const Shape found = listIn(settingsOf(b_.view(other)), key);
        if (!map || axes.empty() || found.empty() || std::ranges::max(axes) >= std::ssize(*map)) {
            continue;
        }
        Shape wanted = picked(*map, axes);
        std::ranges::sort(wanted);
        if (wanted != found) {
            reasons.push_back({axes == found ? Reason::Kind::AxisNotRemapped : Reason::Kind::AxisMisplaced, key,
                               spelt(axes), spelt(found), spelt(wanted)});
        }
    }
}

void Diagnosis::restatePadding(const Node& own, const Node& other, std::vector<Reason>& reasons) const {
    if (traitsOf(own).layout == TensorLayout::Unknown || traitsOf(other).layout == TensorLayout::Unknown) {
        return;
    }
    const Padding first = paddingOf(a_, own);
    const Padding second = paddingOf(b_, other);
    if (first.pads.empty() || second.pads.empty()) {
        return;
    }
    std::erase_if(reasons, [](const Reason& reason) { return reason.subject == "pads"; });
    if (first.pads != second.pads) {
        reasons.push_back(first.isSame != second.isSame
                              ? Reason{Reason::Kind::Padding, {}, first.text(), second.text()}
                              : Reason{Reason::Kind::Setting, "pads", spelt(first.pads), spelt(second.pads)});
    }
}

/// B's region gives A's result if one of its nodes takes the axes in another order.
Diagnosis::Result Diagnosis::wrongOrder() const {
    if (!isSmall() || nodesB_.empty() || !isNumeric(test_.expected())) {
        return std::nullopt;
    }
    const Experiment experiment =
        Experiment::on(b_, test_.regionB().nodes, {&link_.b, 1}, [this](ValueId id) { return b_.value(id); });
    const std::optional<Quantization> meaning = b_.quantization(link_.b);
    const auto mends = [&](const Node& node, const Shape& order) {
        const Value result = experiment.run([&](const Step& step) {
            if (step.isTopLevel && step.node.name == node.name) {
                const Tensor made = step.outputs[0].tensor();
                step.outputs[0] = kernels::transpose(step.input(0).tensor(), order).reshaped(made.shape());
            }
        });
        return isNumeric(result) &&
               alignment_
                       .between(link_.a, test_.expected(),
                                link_.lineUp.rearranged(meaning ? kernels::dequantize(result.tensor(), *meaning)
                                                                : result.tensor()))
                       .relative <= std::min(tolerance_, difference_.relative * policy::explainedShare);
    };
    for (const Node* node : nodesB_) {
        const bool reshapes = familyOf(*node) == Family::Reshape;
        const std::shared_ptr<const ValueSummary> given = b_.summary(node->input(0));
        const Node* transpose = reshapes ? transposeBefore(b_, node->input(0)) : node;
        const bool isMissing = transpose == nullptr && !ofFamily(nodesA_, Family::Transpose).empty() &&
                               node->dialect == nodesA_[0]->dialect;
        if ((!reshapes && familyOf(*node) != Family::Transpose) || isMissing || !given || given->shape.size() < 3 ||
            std::ssize(given->shape) > mostAxes) {
            continue;  // missingNode() names a Transpose that only A has.
        }
        const Shape stated = transpose != nullptr ? listIn(settingsOf(b_.view(*transpose)), "perm") : Shape();
        for (const Shape& order : ordersOf(std::ssize(given->shape)) | std::views::drop(1)) {
            if (!mends(*node, order)) {
                continue;
            }
            if (stated.size() != order.size()) {
                const Reason reason{Reason::Kind::ReshapedInOtherOrder, b_.label(node->input(0)), spelt(order),
                                    describe(given->shape)};
                return Finding{{reason}, {}, {node}};
            }
            const Reason reason{Reason::Kind::Permutation, transpose->name,
                                spelt(reshapes ? picked(stated, order) : order), spelt(stated)};
            return Finding{{reason}, {}, reshapes ? Nodes{transpose, node} : Nodes{node}};
        }
    }
    return std::nullopt;
}

}  // namespace graphstep::diff
