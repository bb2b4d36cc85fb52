// The reasons that are proved by changing which nodes A's region has, and what they read.
#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "executors/diff/explain/diagnosis.h"
#include "executors/diff/pairing/anchors.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"

namespace graphstep::diff {
namespace {

using kernels::Binary;
using kernels::Unary;

// The functions to try in a node's place, as a reason spells them.
constexpr std::pair<std::string_view, Unary> unaryFunctions[] = {{"Relu", Unary::Relu},
                                                                 {"Sigmoid", Unary::Sigmoid},
                                                                 {"Tanh", Unary::Tanh},
                                                                 {"Erf", Unary::Erf},
                                                                 {"Gelu", Unary::Gelu},
                                                                 {"Abs", Unary::Abs},
                                                                 {"Neg", Unary::Negate},
                                                                 {"Exp", Unary::Exp},
                                                                 {"Log", Unary::Log},
                                                                 {"Sqrt", Unary::Sqrt},
                                                                 {"Floor", Unary::Floor},
                                                                 {"Ceil", Unary::Ceil},
                                                                 {"Sin", Unary::Sin},
                                                                 {"Cos", Unary::Cos},
                                                                 {"Round", Unary::RoundHalfEven},
                                                                 {"HardSwish", Unary::HardSwish},
                                                                 {"the tanh form of Gelu", Unary::GeluTanh}};
constexpr std::pair<std::string_view, Binary> binaryFunctions[] = {{"Add", Binary::Add},      {"Sub", Binary::Subtract},
                                                                   {"Mul", Binary::Multiply}, {"Div", Binary::Divide},
                                                                   {"Max", Binary::Max},      {"Min", Binary::Min}};

Experiment::Hook replacing(const Node& node, const std::function<Value(const Step&)>& result) {
    return [&node, result](const Step& step) {
        if (step.isTopLevel && step.node.name == node.name && !step.outputs.empty()) {
            step.outputs[0] = result(step);
        }
    };
}

std::string listOf(const Nodes& nodes) {
    std::vector<std::string> operators;
    std::ranges::transform(nodes, std::back_inserter(operators), &Node::op);
    return join(operators, ", ");
}

}  // namespace

Diagnosis::Result Diagnosis::wiring() const {
    const std::vector<ValueId>& readByA = test_.regionA().frontier;
    const std::vector<ValueId>& readByB = test_.regionB().frontier;
    std::vector<ValueId> onlyA = readByA;
    std::vector<ValueId> onlyB = readByB;
    std::erase_if(onlyA, [&](ValueId id) { return std::ranges::count(readByB, alignment_.linkOfA(id)->b) > 0; });
    std::erase_if(onlyB, [&](ValueId id) { return std::ranges::count(readByA, alignment_.linkOfB(id)->a) > 0; });
    if (!isSmall()) {
        return std::nullopt;
    }
    const std::vector<ValueId>& suspects = onlyB.empty() ? readByB : onlyB;
    for (const ValueId wanted : onlyA) {
        for (const ValueId read : suspects) {
            const Link& source = *alignment_.linkOfB(read);
            if (!reproduces(test_.experiment().with(wanted, alignment_.inTypeOf(wanted, alignment_.linedUp(source))))) {
                continue;
            }
            return Finding{{{Reason::Kind::Wiring, {}, a_.label(wanted), b_.label(read)}},
                           readersOf(nodesA_, wanted),
                           readersOf(nodesB_, read)};
        }
    }
    return std::nullopt;
}

Diagnosis::Result Diagnosis::swappedOperands() const {
    constexpr std::size_t mostOperands = 8;
    for (const Node* node : nodesA_) {
        const std::optional<std::size_t> position = isSmall() ? positionOf(node) : std::nullopt;
        const std::vector<ValueId>& inputs = node->inputs;
        for (std::size_t j = 1; position && j < std::min(inputs.size(), mostOperands); ++j) {
            for (std::size_t i = 0; i < j && inputs[j] != noValue; ++i) {
                Experiment changed = test_.experiment();
                std::vector<ValueId>& operands = changed.cut.graph.nodes[*position].inputs;
                std::swap(operands[i], operands[j]);
                if (inputs[i] != noValue && inputs[i] != inputs[j] && reproduces(changed)) {
                    return blaming(node, {Reason::Kind::SwappedOperands, {}, a_.label(inputs[i]), a_.label(inputs[j])});
                }
            }
        }
    }
    return std::nullopt;
}

Diagnosis::Result Diagnosis::reversedChannels() const {
    constexpr std::int64_t colours = 3;
    const Experiment& experiment = test_.experiment();
    for (const ValueId id : test_.regionA().frontier) {
        const ValueId input = isSmall() ? experiment.idOf(id) : noValue;
        const bool isRead = input != noValue && experiment.cut.graph.value(input).producer == noNode;
        const Value given = isRead ? experiment.input(input) : Value();
        if (!given.isTensor() || given.tensor().rank() < 3) {
            continue;
        }
        const Tensor& picture = given.tensor();
        for (const std::int64_t axis : {picture.rank() - 3, picture.rank() - 1}) {
            if (picture.dim(axis) == colours && reproduces(experiment.with(id, kernels::reverse(picture, {axis})))) {
                return Finding{{{Reason::Kind::ReversedChannels, a_.label(id)}}, readersOf(nodesA_, id)};
            }
        }
    }
    return std::nullopt;
}

/// Its node is no addition if A has the like of it on the way to the next pair.
bool Diagnosis::servesAnotherPair(ValueId made) const {
    return std::ranges::any_of(b_.graph->value(made).consumers, [&](NodeId consumer) {
        const ValueId next = b_.graph->nodes[consumer].output(0);
        const Link* other = next != noValue && next != link_.b ? alignment_.linkOfB(next) : nullptr;
        return other != nullptr && !isPlumbing(*b_.producer(made)) &&
               !ofFamily(a_.nodesOf(alignment_.regionA(other->a)), familyOf(*b_.producer(made))).empty();
    });
}

/// A's region gives B's result if it starts from what B's first nodes make.
Diagnosis::Result Diagnosis::addedBefore() const {
    for (std::size_t count = 1; isSmall() && count < nodesB_.size(); ++count) {
        const ValueId made = nodesB_[count - 1]->output(0);
        const Region added = made != noValue ? alignment_.regionB(made) : Region();
        const Link* source = added.frontier.size() == 1 ? alignment_.linkOfB(added.frontier[0]) : nullptr;
        if (source == nullptr || !a_.summary(source->a)) {
            continue;
        }
        for (const LineUp& lineUp : lineUps(a_, source->a, a_.summary(source->a)->shape, b_, made)) {
            if (reproduces(
                    test_.experiment().with(source->a, alignment_.inTypeOf(source->a, lineUp(b_.value(made)))))) {
                if (servesAnotherPair(made)) {
                    return Finding{{{Reason::Kind::Wiring, {}, a_.label(source->a), b_.label(made)}},
                                   readersOf(nodesA_, source->a),
                                   readersOf(nodesB_, made)};
                }
                const Nodes nodes = working(b_.nodesOf(added));
                const bool isAtInput = a_.producer(source->a) == nullptr && a_.frames.empty();
                return Finding{{{.kind = isAtInput ? Reason::Kind::Preprocessing : Reason::Kind::AddedNodes,
                                 .subject = b_.label(source->b),
                                 .other = listOf(nodes)}},
                               readersOf(nodesA_, source->a),
                               nodes};
            }
        }
    }
    return std::nullopt;
}

/// B has the right value at some point, and a further node changes it.
Diagnosis::Result Diagnosis::addedAfter() const {
    for (std::size_t count = isSmall() ? nodesB_.size() : 0; count-- > 0;) {
        const ValueId id = count > 0 ? nodesB_[count - 1]->output(0) : nodesB_[0]->input(0);
        const Value value = b_.real(id);
        const Nodes later = working({nodesB_.begin() + std::ptrdiff_t(count), nodesB_.end()});
        if (value.isTensor() && test_.expected().isTensor() &&
            alignment_.between(link_.a, test_.expected(), link_.lineUp.rearranged(value.tensor())).relative <=
                std::min(tolerance_, difference_.relative / 4)) {
            return Finding{
                {{.kind = Reason::Kind::AddedNodes, .subject = b_.label(id), .other = listOf(later)}}, {}, later};
        }
    }
    return std::nullopt;
}

/// A converter ignores a setting that its target cannot express, so no setting of B differs from it.
Diagnosis::Result Diagnosis::droppedSetting() const {
    constexpr std::size_t mostAttributes = 16;
    for (const Node* node : nodesA_) {
        const bool isConverted = !nodesB_.empty() && nodesB_[0]->dialect != node->dialect;
        const std::optional<std::size_t> position = isSmall() && isConverted ? positionOf(node) : std::nullopt;
        for (std::size_t i = 0; position && i < std::min(node->attributes.size(), mostAttributes); ++i) {
            Experiment changed = test_.experiment();
            std::vector<Attribute>& attributes = changed.cut.graph.nodes[*position].attributes;
            attributes.erase(attributes.begin() + std::ptrdiff_t(i));
            if (const auto& [setting, value] = node->attributes[i]; reproduces(changed)) {
                return blaming(node, {Reason::Kind::Setting, setting, describe(value), "absent"});
            }
        }
    }
    return std::nullopt;
}

Diagnosis::Result Diagnosis::missingNode() const {
    constexpr std::size_t mostOperands = 4;
    const auto readersOfRounded = [this](ValueId id) {
        const Nodes readers = readersOf(nodesB_, quantizedCopy(*b_.graph, id));
        return readers.empty() ? readersOf(nodesB_, id) : readers;
    };
    for (const Node* node : nodesA_) {
        for (std::size_t i = 0; isSmall() && i < std::min(node->inputs.size(), mostOperands); ++i) {
            if (node->inputs[i] == noValue || a_.roles[node->inputs[i]] != Role::Data ||
                !reproduces(test_.experiment(), replacing(*node, [i](const Step& step) { return step.input(i); }))) {
                continue;
            }
            if (const Nodes other = counterpart(node); !other.empty()) {
                return Finding{{{.kind = Reason::Kind::IdleNode, .own = node->op}}, {node}, other};
            }
            const Link* source = alignment_.linkOfA(node->inputs[i]);
            return Finding{{{.kind = Reason::Kind::MissingNode, .own = text("{} '{}'", node->op, node->name)}},
                           {node},
                           source != nullptr && nodesB_.size() > mostOperands ? readersOfRounded(source->b) : Nodes()};
        }
    }
    return std::nullopt;
}

Diagnosis::Result Diagnosis::otherOperator() const {
    const auto found = [this](const Node* node, std::string_view function) {
        return Finding{{{Reason::Kind::OtherOperator, {}, node->op, std::string(function)}},
                       {node},
                       ofFamily(nodesB_, familyNamed(function))};
    };
    for (const Node* node : nodesA_) {
        // Any function at all may give the same truth values.
        if (!isSmall() || !traitsOf(*node).isElementwise || node->output(0) == noValue ||
            a_.dtype(node->output(0)) == DType::Bool) {
            continue;
        }
        for (const auto& [word, function] : unaryFunctions) {
            const auto compute = [&](const Step& step) { return kernels::unary(function, step.input(0).tensor()); };
            if (reproduces(test_.experiment(), replacing(*node, compute))) {
                return found(node, word);
            }
        }
        for (const auto& [word, function] : binaryFunctions) {
            const auto compute = [&](const Step& step) {
                return kernels::binary(function, step.input(0).tensor(), step.input(1).tensor());
            };
            if (node->inputs.size() == 2 && reproduces(test_.experiment(), replacing(*node, compute))) {
                return found(node, word);
            }
        }
    }
    if (nodesA_.size() == 1 && nodesB_.size() == 1 && familyOf(*nodesA_[0]) != familyOf(*nodesB_[0])) {
        return found(nodesA_[0], nodesB_[0]->op);
    }
    return std::nullopt;
}

}  // namespace graphstep::diff
