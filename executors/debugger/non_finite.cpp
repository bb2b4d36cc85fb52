#include "executors/debugger/non_finite.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/text.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

std::string_view nounOf(NonFinite kind) {
    return kind == NonFinite::NaN ? "a NaN" : "an infinity";
}

bool is(NonFinite kind, double x) {
    return kind == NonFinite::NaN ? std::isnan(x) : std::isinf(x);
}

bool isAt(NonFinite kind, const Tensor& tensor, std::int64_t index) {
    return isFloat(tensor.dtype()) && is(kind, elementAs<double>(tensor, index));
}

/// An element of a value. In a container it belongs to the first tensor that holds such a number.
struct Element {
    Tensor tensor;
    std::int64_t index = 0;

    [[nodiscard]] std::string place() const {
        return tensor.rank() == 0 ? "" : " at " + describe(unravel(index, tensor.shape()));
    }
};

std::optional<Element> firstElement(NonFinite kind, const Value& value) {
    if (!value.isTensor()) {
        if (value.isAbsent()) {
            return std::nullopt;
        }
        for (const Value& item : value.items()) {
            if (std::optional<Element> found = firstElement(kind, item)) {
                return found;
            }
        }
        return std::nullopt;
    }
    const Tensor& tensor = value.tensor();
    const std::int64_t parts = isComplex(tensor.dtype()) ? 2 : 1;
    const DType type = parts == 1 ? tensor.dtype() : tensor.dtype() == DType::C64 ? DType::F32 : DType::F64;
    std::array<double, 1024> chunk{};
    for (std::int64_t begin = 0; isFloat(type) && begin < tensor.size() * parts; begin += std::ssize(chunk)) {
        const std::int64_t count = std::min(std::ssize(chunk), tensor.size() * parts - begin);
        convertElements(type, tensor.bytes() + begin * elementSize(type), DType::F64, chunk.data(), count);
        const auto* found = std::find_if(chunk.begin(), chunk.begin() + count, [&](double x) { return is(kind, x); });
        if (found != chunk.begin() + count) {
            return Element{tensor, (begin + (found - chunk.begin())) / parts};
        }
    }
    return std::nullopt;
}

/// The element of `operand` that broadcasting pairs with `result`.
std::optional<Element> pairedElement(const Value& operand, const Element& result) {
    if (!operand.isTensor() || operand.tensor().rank() > result.tensor.rank()) {
        return std::nullopt;
    }
    const Tensor& tensor = operand.tensor();
    const Shape position = unravel(result.index, result.tensor.shape());
    std::int64_t index = 0;
    for (std::int64_t axis = -tensor.rank(); axis < 0; ++axis) {
        if (tensor.dim(axis) != 1 && tensor.dim(axis) != result.tensor.dim(axis)) {
            return std::nullopt;
        }
        index = index * tensor.dim(axis) + position.end()[axis] % tensor.dim(axis);
    }
    return Element{tensor, index};
}

/// One node's part in a non-finite element.
class Inquiry {
public:
    struct Lead {
        std::size_t input;
        Element element;
    };

    /// `node` is null for a value that a loop has cut or joined.
    Inquiry(const Node* node, Values inputs, Element result)
        : node_(node), inputs_(std::move(inputs)), result_(std::move(result)) {
        const OperatorTraits traits = node != nullptr ? traitsOf(*node) : OperatorTraits();
        if (!traits.isElementwise) {
            return;
        }
        const std::size_t read = traits.takesTypeOfSecondInput ? 1 : inputs_.size();
        for (std::size_t i = 0; i < std::min(read, inputs_.size()); ++i) {
            if (const std::optional<Element> paired = pairedElement(inputs_[i], result_)) {
                operands_.push_back({i, *paired});
            } else if (!inputs_[i].isAbsent()) {
                operands_.clear();
                return;
            }
        }
        if (operands_.size() == 3 && traits.family == Family::Where) {
            operands_ = {
                Lead(operands_[elementAs<bool>(operands_[0].element.tensor, operands_[0].element.index) ? 1 : 2])};
        }
    }

    /// The input that already holds such a number, if any.
    [[nodiscard]] std::optional<Lead> lead(NonFinite kind) const {
        for (const Lead& operand : operands_) {
            if (isAt(kind, operand.element.tensor, operand.element.index)) {
                return operand;
            }
        }
        for (std::size_t i = 0; operands_.empty() && i < inputs_.size(); ++i) {
            if (const std::optional<Element> found = firstElement(kind, inputs_[i])) {
                return Lead{i, *found};
            }
        }
        return std::nullopt;
    }

    /// For the node that made the number.
    [[nodiscard]] std::string cause(NonFinite kind, const Graph& graph) const {
        std::vector<std::string> parts;
        for (const Lead& operand : operands_) {
            parts.push_back(elementText(operand.element.tensor, operand.element.index));
        }
        const DType type = result_.tensor.dtype();
        const std::string range = kind == NonFinite::Inf && largestFloat(type) < 1e5
                                      ? text(" ({} ends at {})", name(type), largestFloat(type))
                                      : "";
        if (!parts.empty()) {
            return text("{} of {}{}{}", node_->op, join(parts, " and "), result_.place(), range);
        }
        for (std::size_t i = 0; i < inputs_.size(); ++i) {
            const std::optional<Statistics> stats = inputs_[i].isTensor() && isFloat(inputs_[i].tensor().dtype())
                                                        ? statistics(inputs_[i].tensor())
                                                        : std::nullopt;
            if (stats && node_->inputs[i] != noValue) {
                const std::string finite = std::isnan(stats->min) ? "with no finite value"
                                                                  : text("in [{:.6g}, {:.6g}]", stats->min, stats->max);
                parts.push_back(text("'{}' {}{}", graph.value(node_->inputs[i]).name(), finite,
                                     stats->inf > 0 ? text(" and {} infinite", groupedDigits(stats->inf)) : ""));
            }
        }
        return text("{} makes {}{}{}{}{}", node_->op, nounOf(kind), result_.place(), range,
                    parts.empty() ? "" : " from ", join(parts, ", "));
    }

private:
    const Node* node_;
    Values inputs_;
    Element result_;
    std::vector<Lead> operands_;  ///< Only for an elementwise operator.
};

std::string broughtIn(NonFinite kind, const std::string& tensor, bool isWeight, const Element& element) {
    return text("the {} '{}' holds {}{}", isWeight ? "weight" : "given value of", tensor, nounOf(kind),
                element.place());
}

Explanation follow(NonFinite kind, Slot* slot, Element element, const StepLog& log, TensorCache& cache) {
    for (;;) {
        slot = &slot->root();
        const Shape position = unravel(element.index, element.tensor.shape());
        if (slot->source != nullptr) {
            return {.tensor = slot->source->name(),
                    .element = position,
                    .message = broughtIn(kind, slot->source->name(), slot->source->weight && slot->recipe, element)};
        }
        const Event* step = slot->step >= 0 ? &log.event(log.eventOfStep(slot->step)) : nullptr;
        const std::vector<Slot*>& sources = slot->recipe->inputs;
        Values inputs;
        for (Slot* source : sources) {
            inputs.push_back(cache.get(source));
        }
        const Inquiry inquiry(step != nullptr ? &step->node() : nullptr, std::move(inputs), element);
        if (const std::optional<Inquiry::Lead> lead = inquiry.lead(kind)) {
            slot = sources[lead->input];
            element = lead->element;
            continue;
        }
        if (step == nullptr) {
            return {.element = position, .message = text("a loop brings in {}", nounOf(kind))};
        }
        const auto output = std::ranges::find(step->outputs, slot, &SlotPointer::get) - step->outputs.begin();
        Explanation explanation{step->node().name, slot->step, step->graph().value(step->node().outputs[output]).name(),
                                position, inquiry.cause(kind, step->graph())};
        // Most NaNs are an infinity one step later, and then the infinity is the fault.
        if (const auto lead = kind == NonFinite::NaN ? inquiry.lead(NonFinite::Inf) : std::nullopt) {
            const Explanation earlier = follow(NonFinite::Inf, sources[lead->input], lead->element, log, cache);
            explanation.message += earlier.node.empty()
                                       ? "; " + earlier.message
                                       : text("; the infinity comes from {}: {}", earlier.node, earlier.message);
        }
        return explanation;
    }
}

}  // namespace

bool holds(NonFinite kind, const ValueSummary& summary) {
    return summary.stats && (kind == NonFinite::NaN ? summary.stats->nan : summary.stats->inf) > 0;
}

std::string explainStep(NonFinite kind, const Event& step, std::size_t output, TensorCache& cache) {
    const Inquiry inquiry(&step.node(), cache.get(step.inputs),
                          firstElement(kind, cache.get(step.outputs[output].get())).value());
    if (const std::optional<Inquiry::Lead> lead = inquiry.lead(kind)) {
        const ValueInfo& input = step.graph().value(step.node().inputs[lead->input]);
        return broughtIn(kind, input.name(), input.weight || input.producer != noNode, lead->element);
    }
    return inquiry.cause(kind, step.graph());
}

Explanation explainOrigin(NonFinite kind, Slot& slot, const StepLog& log, TensorCache& cache) {
    return follow(kind, &slot, firstElement(kind, cache.get(&slot)).value(), log, cache);
}

}  // namespace graphstep
