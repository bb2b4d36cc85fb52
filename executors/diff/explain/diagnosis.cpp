#include "executors/diff/explain/diagnosis.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"
#include "core/tensor/convert.h"
#include "executors/diff/explain/error_pattern.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

/// Each experiment runs the whole region, so they are tried only on small ones.
constexpr std::size_t largestForExperiments = 40;
constexpr std::size_t longestList = 6;

/// Adds the nodes that compute a weight, such as those that dequantise it, while the list stays short.
void addMakers(const Pass& pass, ValueId weight, Nodes& nodes) {
    const Node* maker = pass.producer(weight);
    if (maker == nullptr || pass.graph->value(weight).weight || nodes.size() >= longestList ||
        std::ranges::count(nodes, maker) > 0) {
        return;
    }
    if (!isPlumbing(*maker) || familyOf(*maker) == Family::Dequantize) {
        nodes.push_back(maker);
    }
    std::ranges::for_each(maker->dependencies(), [&](ValueId input) { addMakers(pass, input, nodes); });
}

}  // namespace

std::vector<std::string> namesOf(const Nodes& nodes) {
    std::vector<std::string> names;
    std::ranges::transform(nodes, std::back_inserter(names), &Node::name);
    return names;
}

Nodes ofFamily(Nodes nodes, Family family) {
    std::erase_if(nodes, [&](const Node* node) { return familyOf(*node) != family; });
    return nodes;
}

Nodes readersOf(Nodes nodes, ValueId value) {
    std::erase_if(nodes, [&](const Node* node) { return std::ranges::count(node->dependencies(), value) == 0; });
    return nodes;
}

Nodes working(Nodes nodes) {
    const auto isIdle = [](const Node* node) { return isPlumbing(*node) || onlyRounds(*node); };
    if (!std::ranges::all_of(nodes, isIdle) && nodes.size() > 3) {
        std::erase_if(nodes, isIdle);
    }
    return nodes;
}

std::string valuesText(const Tensor& tensor) {
    constexpr std::int64_t shown = 6;
    return tensor.size() == 1 ? elementText(tensor, 0) : toText(tensor, shown).substr(describe(tensor).size() + 1);
}

std::optional<Reason> constantShapeOf(const Pass& pass, const Node& node) {
    const bool setsShape = familyOf(node) == Family::Reshape || familyOf(node) == Family::Expand;
    const ValueId operand = setsShape ? node.input(1) : noValue;
    const Value shape = operand != noValue && pass.roles[operand] == Role::Stored ? pass.value(operand) : Value();
    const bool hasOpenSizes = std::ranges::any_of(
        pass.graph->requiredInputs(), [&](ValueId id) { return !pass.graph->value(id).declared.fixedShape(); });
    // Squeeze and Unsqueeze have a list of axes there.
    const bool takesShape = setsShape && schemaOf(*pass.graph, node).inputNames.size() > 1 &&
                            toLower(schemaOf(*pass.graph, node).inputNames[1]).find("shape") != std::string::npos;
    return shape.isTensor() && hasOpenSizes && takesShape
               ? std::optional(Reason{.kind = Reason::Kind::ConstantShape,
                                      .other = describe(toVector<std::int64_t>(shape.tensor()))})
               : std::nullopt;
}

Diagnosis::Diagnosis(const Alignment& alignment, const Link& link, double tolerance, const Sides& sides)
    : alignment_(alignment),
      a_(alignment.a()),
      b_(alignment.b()),
      link_(link),
      tolerance_(std::clamp(tolerance, policy::floatSlack, policy::alikeValues)),
      sides_(sides),
      test_(alignment, link),
      nodesA_(a_.nodesOf(test_.regionA())),
      nodesB_(b_.nodesOf(test_.regionB())),
      difference_(alignment.between(link.a, test_.expected(), test_.actual())) {}

Culprit Diagnosis::conclude() const {
    Finding finding;
    for (const auto test : {&Diagnosis::overflow,         &Diagnosis::narrowing,       &Diagnosis::scalesDisagree,
                            &Diagnosis::settings,         &Diagnosis::narrowRange,     &Diagnosis::otherSize,
                            &Diagnosis::wiring,           &Diagnosis::swappedOperands, &Diagnosis::reversedChannels,
                            &Diagnosis::transposedWeight, &Diagnosis::otherWeight,     &Diagnosis::finiteMask,
                            &Diagnosis::wrongOrder,       &Diagnosis::addedBefore,     &Diagnosis::addedAfter,
                            &Diagnosis::gateOrder,        &Diagnosis::droppedSetting,  &Diagnosis::missingNode,
                            &Diagnosis::otherOperator,    &Diagnosis::preprocessing}) {
        if (Result found = (this->*test)()) {
            finding = *std::move(found);
            break;
        }
    }
    if (finding.reasons.empty() && nodesB_.size() < longestList * 2) {
        // With no reason, the fault may as well be in a quantiser that does more than round, or in a weight's makers.
        finding.b = working(nodesB_);
        const std::vector<Quantizer> sound = quantizersIn(b_, test_.regionB(), link_.b);
        std::ranges::copy_if(ofFamily(nodesB_, Family::FakeQuantize), std::back_inserter(finding.b),
                             [&](const Node* node) {
                                 return std::ranges::count(finding.b, node) +
                                            std::ranges::count(sound, node->output(0), &Quantizer::result) ==
                                        0;
                             });
        std::ranges::for_each(b_.weightsOf(test_.regionB()), [&](ValueId id) { addMakers(b_, id, finding.b); });
        addPassedOver(finding.b);
        for (const ValueId id : test_.regionB().frontier) {
            if (std::ranges::count(test_.regionA().frontier, alignment_.linkOfB(id)->a) == 0) {
                std::ranges::copy_if(readersOf(nodesB_, id), std::back_inserter(finding.b), [&](const Node* stray) {
                    return finding.b.size() < longestList && std::ranges::count(finding.b, stray) == 0;
                });
            }
        }
    }
    return culpritOf(finding, symptom(finding.reasons.empty()));
}

/// Parts of a wrong tensor may each find a partner, as the slices of a Concat do whose operands are swapped. Its node
/// is then still in A's region, and B's lies before B's.
void Diagnosis::addPassedOver(Nodes& blamed) const {
    for (const ValueId id : test_.regionB().frontier) {
        const Link& source = *alignment_.linkOfB(id);
        const Nodes before = a_.nodesOf(alignment_.regionA(source.a));
        for (const Node* own : before) {
            if (!source.isFound() || std::ranges::count(nodesA_, own) == 0) {
                continue;
            }
            std::ranges::copy_if(ofFamily(b_.nodesOf(alignment_.regionB(id)), familyOf(*own)),
                                 std::back_inserter(blamed), [&](const Node* other) {
                                     return blamed.size() < longestList && std::ranges::count(blamed, other) == 0;
                                 });
        }
    }
}

Culprit Diagnosis::blameUnreached(const WeightPair& weight) const {
    const Difference difference = measure(weight.own, *weight.withStrays);
    const std::string where =
        text("{} of {}, the furthest at {}", groupedDigits(weight.strays), counted(weight.own.size(), "element"),
             describe(unravel(difference.worstIndex, weight.own.shape())));
    const Reason reason{Reason::Kind::UnreachedWeight, {}, a_.label(weight.a), b_.label(weight.b), where};
    return culpritOf({{reason}, readersOf(nodesA_, weight.a), readersInB(weight.b)}, {});
}

Culprit Diagnosis::culpritOf(const Finding& finding, const std::string& symptom) const {
    std::vector<std::string> parts;
    std::ranges::for_each(finding.reasons, [&](const Reason& reason) { parts.push_back(wording(reason, sides_)); });
    parts.push_back(symptom);
    std::erase(parts, "");
    Culprit culprit{.a = namesOf(finding.a.empty() ? working(nodesA_) : finding.a),
                    .b = namesOf(finding.b.empty() ? working(nodesB_) : finding.b),
                    .reason = join(parts, "; "),
                    .cause = finding.cause};
    if (culprit.b.empty()) {
        culprit.b = {b_.label(link_.b)};
    }
    return culprit;
}

bool Diagnosis::isActual(const Value& result) const {
    const double error = alignment_.between(link_.a, result, test_.actual()).relative;
    return !result.isAbsent() && std::isfinite(error) &&
           error <= std::min(tolerance_, difference_.relative * policy::explainedShare);
}

bool Diagnosis::reproduces(const Experiment& changed, const Experiment::Hook& hook) const {
    return isActual(test_.resultOf(changed, hook));
}

bool Diagnosis::isSmall() const {
    return nodesA_.size() <= largestForExperiments && nodesB_.size() <= largestForExperiments;
}

/// The node of B that does the job of a node of A, where the regions leave no doubt.
Nodes Diagnosis::counterpart(const Node* node) const {
    const Nodes own = ofFamily(nodesA_, familyOf(*node));
    const Nodes others = ofFamily(nodesB_, familyOf(*node));
    return own.size() == others.size() ? Nodes{others[std::ranges::find(own, node) - own.begin()]} : Nodes();
}

Diagnosis::Finding Diagnosis::blaming(const Node* node, Reason reason) const {
    return {{std::move(reason)}, {node}, counterpart(node)};
}

Nodes Diagnosis::readersInB(ValueId weight) const {
    Nodes nodes = readersOf(nodesB_, weight);
    addMakers(b_, weight, nodes);
    return nodes;
}

std::optional<std::size_t> Diagnosis::positionOf(const Node* node) const {
    const std::vector<Node>& nodes = test_.experiment().cut.graph.nodes;
    const auto found = std::ranges::find(nodes, node->name, &Node::name);
    return found != nodes.end() ? std::optional<std::size_t>(found - nodes.begin()) : std::nullopt;
}

std::string Diagnosis::symptom(bool isAllThereIs) const {
    const Value& expected = test_.expected();
    const Value& actual = test_.actual();
    if (difference_.sizesDiffer) {
        return wording({.kind = Reason::Kind::Shape, .own = describe(expected), .other = describe(b_.value(link_.b))},
                       sides_);
    }
    if (!expected.isTensor() || !actual.isTensor()) {
        return isAllThereIs ? "the items differ" : "";
    }
    const auto [own, other] = a_.masks[link_.a] ? withoutMasks(expected, actual) : std::pair(expected, actual);
    std::string pattern =
        errorPattern(own.tensor(), other.tensor(), std::min(tolerance_, difference_.worstRelative / 20), sides_);
    if (pattern.empty() && isAllThereIs && difference_.worstIndex >= 0 &&
        difference_.worstIndex < actual.tensor().size()) {
        return text("on the same inputs, {} gives {} at {} where {} gives {}", sides_.other,
                    elementText(actual.tensor(), difference_.worstIndex),
                    describe(unravel(difference_.worstIndex, expected.tensor().shape())), sides_.model,
                    elementText(expected.tensor(), difference_.worstIndex));
    }
    return pattern;
}

}  // namespace graphstep::diff
