// The reasons that a region's nodes and their recorded values show, with no experiment.
#include <algorithm>
#include <ranges>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "executors/diff/explain/diagnosis.h"
#include "executors/diff/policy/regions.h"

namespace graphstep::diff {
namespace {

/// The first node of a region whose finite inputs give a float16 infinity.
const Node* firstOverflow(const Pass& pass, const Nodes& nodes) {
    const auto isInfinite = [&](ValueId id) {
        const std::shared_ptr<const ValueSummary> summary = pass.summary(id);
        return summary && summary->stats && summary->stats->inf + summary->stats->nan > 0;
    };
    const auto found = std::ranges::find_if(nodes, [&](const Node* node) {
        return std::ranges::none_of(node->inputs, isInfinite) && isInfinite(node->output(0)) &&
               pass.dtype(node->output(0)) == DType::F16 && pass.summary(node->output(0))->stats->inf > 0;
    });
    return found != nodes.end() ? *found : nullptr;
}

std::string scaleText(const Tensor& scale, const Value& zeroPoint) {
    return "the scale " + valuesText(scale) +
           (zeroPoint.isTensor() ? " and the zero point " + valuesText(zeroPoint.tensor()) : "");
}

std::string spelt(std::string_view gates) {
    std::vector<std::string> letters;
    std::ranges::for_each(gates, [&](char letter) { letters.emplace_back(1, letter); });
    return join(letters, ", ");
}

}  // namespace

Diagnosis::Result Diagnosis::overflow() const {
    const Node* inA = firstOverflow(a_, nodesA_);
    const Node* inB = firstOverflow(b_, nodesB_);
    if ((inA == nullptr) == (inB == nullptr)) {
        return std::nullopt;
    }
    if (inA != nullptr) {
        return Finding{{{Reason::Kind::OverflowInModel}}, {inA}, counterpart(inA), Cause::Precision};
    }
    const std::optional<Statistics> stats =
        inB == nodesB_.back() && test_.expected().isTensor() ? statistics(test_.expected().tensor()) : std::nullopt;
    if (stats && stats->absMax() < 0.9 * largestFloat(DType::F16)) {
        return std::nullopt;  // The infinity has another cause.
    }
    const Reason reason{.kind = Reason::Kind::Overflow, .own = stats ? text("{:.6g}", stats->absMax()) : ""};
    return Finding{{reason}, {}, {inB}, Cause::Precision};
}

Diagnosis::Result Diagnosis::narrowing() const {
    for (const Node* node : ofFamily(nodesB_, Family::Cast)) {
        const std::shared_ptr<const ValueSummary> given = b_.summary(node->input(0));
        const DType type = b_.dtype(node->output(0));
        if (!given || !given->stats || !isInteger(given->dtype) || !isInteger(type)) {
            continue;
        }
        const bool isAbove = given->stats->max > double(highestInteger(type));
        const auto castsAlike = [&](const Node* own) { return a_.dtype(own->output(0)) == type; };
        if ((isAbove || given->stats->min < double(lowestInteger(type))) &&
            std::ranges::none_of(ofFamily(nodesA_, Family::Cast), castsAlike)) {
            const Reason reason{Reason::Kind::Narrowed,
                                {},
                                text("{}-bit", bitWidth(given->dtype)),
                                std::string(name(type)),
                                text("{:.0f}", isAbove ? given->stats->max : given->stats->min)};
            return Finding{{reason}, {}, {node}};
        }
    }
    return std::nullopt;
}

/// Whether A's node, with the attributes of B's, gives what it gave before.
bool Diagnosis::areSettingsHarmless(const Node& own, const Node& other) const {
    const std::optional<std::size_t> position = positionOf(&own);
    const auto isNewDefault = [](const SettingDifference& one) { return one.a.isDefault && one.b.isDefault; };
    if (!position || own.dialect != other.dialect || own.op != other.op ||
        std::ranges::any_of(differingSettings(a_.view(own), b_.view(other)), isNewDefault)) {
        return false;
    }
    Experiment changed = test_.experiment();
    changed.cut.graph.nodes[*position].attributes = other.attributes;
    const auto operandsAgree = [&](std::size_t i) {
        const ValueId id = own.inputs[i];
        const bool isSetting = id != noValue && a_.roles[id] != Role::Data && isInteger(a_.dtype(id));
        return !isSetting || measure(a_.value(id), b_.value(other.input(i))).relative == 0;
    };
    return std::ranges::all_of(std::views::iota(std::size_t{0}, own.inputs.size()), operandsAgree) &&
           measure(test_.expected(), test_.resultOf(changed)).relative == 0;
}

Diagnosis::Result Diagnosis::settings() const {
    for (const Node* node : nodesA_) {
        const Nodes other = counterpart(node);
        // Converters move and merge transposes and casts freely, so theirs differ in sound models too.
        const bool isAlone = nodesA_.size() + nodesB_.size() == 2;
        if (other.empty() || (isPlumbing(*node) && !isAlone &&
                              (node->dialect != other[0]->dialect || familyOf(*node) == Family::Cast))) {
            continue;
        }
        // An axis means something else in a tensor that has been flattened first.
        const auto own = a_.summary(node->input(0));
        const auto theirs = b_.summary(other[0]->input(0));
        if (own && theirs && own->shape.size() != theirs->shape.size() && !isAlone) {
            continue;
        }
        Finding finding{{}, {node}, other};
        for (const SettingDifference& difference : differingSettings(a_.view(*node), b_.view(*other[0]))) {
            // Between versions an attribute may have become an input, so that its absence says nothing.
            const auto isWritten = [&](const Node& one) { return one.findAttribute(difference.name) != nullptr; };
            const bool isCanonical = settingsOf(a_.view(*node)).contains(difference.name) &&
                                     settingsOf(b_.view(*other[0])).contains(difference.name);
            if (isCanonical || node->version == other[0]->version || (isWritten(*node) && isWritten(*other[0]))) {
                finding.reasons.push_back(reasonFor(difference, *node, *other[0]));
            }
        }
        if (!finding.reasons.empty() && areSettingsHarmless(*node, *other[0])) {
            finding.reasons.clear();
        } else {
            restatePadding(*node, *other[0], finding.reasons);
        }
        restateAxes(*node, *other[0], finding.reasons);
        if (!finding.reasons.empty()) {
            return finding;
        }
    }
    return std::nullopt;
}

Diagnosis::Result Diagnosis::scalesDisagree() const {
    for (const Node* node : ofFamily(nodesB_, Family::Dequantize)) {
        const Node* maker = b_.producer(node->input(0));
        const std::optional<Quantization> made = maker != nullptr ? b_.quantization(node->input(0)) : std::nullopt;
        const Value scale = b_.value(node->input(1));
        if (!made || !scale.isTensor() || traitsOf(*maker).rounds != Rounding::Result ||
            measure(b_.real(node->input(0)), b_.value(node->output(0))).relative <= epsilon(DType::F16)) {
            continue;
        }
        const Reason reason{Reason::Kind::ScalesDisagree, b_.label(node->input(0)),
                            scaleText(made->scale, made->zeroPoint ? Value(*made->zeroPoint) : Value()),
                            scaleText(scale.tensor(), b_.value(node->input(2)))};
        return Finding{{reason}, {}, {maker, node}};
    }
    return std::nullopt;
}

/// Where A has floats, weighCost() judges clipping by its effect.
Diagnosis::Result Diagnosis::narrowRange() const {
    const auto span = [](double lowest, double highest) { return text("[{:.4g}, {:.4g}]", lowest, highest); };
    for (const Clipping& cut : isFloat(a_.dtype(link_.a)) ? std::vector<Clipping>() : test_.clippings()) {
        if (policy::isGross(cut)) {
            return Finding{{{Reason::Kind::Clips, b_.label(link_.b), span(cut.smallestValue, cut.largestValue),
                             span(cut.lowest, cut.highest), percentText(cut.share)}}};
        }
    }
    return std::nullopt;
}

Diagnosis::Result Diagnosis::gateOrder() const {
    for (const Node* node : ofFamily(nodesA_, Family::Lstm)) {
        for (const Node* other : counterpart(node)) {
            const OperatorTraits own = traitsOf(*node);
            const OperatorTraits theirs = traitsOf(*other);
            if (own.gateOrder != theirs.gateOrder && own.weightInput >= 0 && theirs.weightInput >= 0 &&
                measure(a_.value(node->input(own.weightInput)), b_.value(other->input(theirs.weightInput))).relative <
                    epsilon(DType::F16)) {
                return blaming(node, {Reason::Kind::GateOrder, {}, spelt(own.gateOrder), spelt(theirs.gateOrder)});
            }
        }
    }
    return std::nullopt;
}

/// A converter folds the scale into the first layer, so that no experiment on A can prove the mean.
Diagnosis::Result Diagnosis::preprocessing() const {
    constexpr std::int64_t mostColours = 4;
    const auto shiftsOrScales = [](const Pass& pass, const Node* node) {
        const Family family = familyOf(*node);
        const bool isArithmetic =
            family == Family::Add || family == Family::Sub || family == Family::Mul || family == Family::Div;
        return isArithmetic && std::ranges::any_of(node->inputs, [&](ValueId id) {
                   const Value operand = id != noValue && pass.roles[id] == Role::Stored ? pass.value(id) : Value();
                   return operand.isTensor() && operand.tensor().size() <= mostColours;
               });
    };
    for (const ValueId id : test_.regionB().frontier) {
        const ValueId own = alignment_.linkOfB(id)->a;
        if (b_.producer(id) != nullptr || !b_.frames.empty() ||
            std::ranges::any_of(readersOf(nodesA_, own), [&](const Node* node) { return shiftsOrScales(a_, node); })) {
            continue;
        }
        Nodes added;
        std::vector<std::string> steps;
        for (Nodes next = readersOf(nodesB_, id);
             next.size() == 1 && (isPlumbing(*next[0]) || shiftsOrScales(b_, next[0]));
             next = readersOf(nodesB_, next[0]->output(0))) {
            const bool isInAToo = std::ranges::any_of(ofFamily(nodesA_, familyOf(*next[0])),
                                                      [&](const Node* node) { return shiftsOrScales(a_, node); });
            if (!isPlumbing(*next[0]) && !isInAToo) {
                const ValueId operand = next[0]->input(b_.roles[next[0]->input(0)] == Role::Stored ? 0 : 1);
                added.push_back(next[0]);
                steps.push_back(text("{} by {}", next[0]->op, valuesText(b_.value(operand).tensor())));
            }
        }
        if (!added.empty()) {
            return Finding{{{.kind = Reason::Kind::Preprocessing, .subject = b_.label(id), .other = join(steps, ", ")}},
                           readersOf(nodesA_, own),
                           added};
        }
    }
    return std::nullopt;
}

}  // namespace graphstep::diff
