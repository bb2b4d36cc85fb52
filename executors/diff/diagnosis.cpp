#include "executors/diff/diagnosis.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/substitutes.h"
#include "core/graph/dialect.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/diff/error_pattern.h"
#include "executors/kernels/movement.h"

namespace graphstep::compare {
namespace {

using Nodes = std::vector<const Node*>;

/// Each experiment runs the whole region, so they are tried only on small ones.
constexpr std::size_t largestForExperiments = 40;

constexpr std::string_view realAttributes[] = {"eps",    "epsilon", "alpha", "beta", "bias",
                                               "scalar", "scale",   "min",   "max"};

struct Finding {
    std::string reason;
    Nodes a;  ///< Empty to blame the region's working nodes.
    Nodes b;
};

Nodes nodesOf(const Pass& pass, const Region& region) {
    Nodes nodes;
    for (const NodeId id : region.nodes) {
        nodes.push_back(&pass.graph->nodes[id]);
    }
    return nodes;
}

Nodes working(Nodes nodes) {
    if (!std::ranges::all_of(nodes, [](const Node* node) { return isPlumbing(*node); }) && nodes.size() > 3) {
        std::erase_if(nodes, [](const Node* node) { return isPlumbing(*node); });
    }
    return nodes;
}

Nodes ofFamily(Nodes nodes, Family family) {
    std::erase_if(nodes, [&](const Node* node) { return familyOf(*node) != family; });
    return nodes;
}

Nodes readersOf(Nodes nodes, ValueId value) {
    std::erase_if(nodes, [&](const Node* node) { return std::ranges::count(node->dependencies(), value) == 0; });
    return nodes;
}

/// Adds the nodes that compute a weight, such as those that dequantise it, while the list stays short.
void addMakers(const Pass& pass, ValueId weight, Nodes& nodes) {
    constexpr std::size_t longestList = 6;
    const Node* maker = pass.producer(weight);
    if (maker == nullptr || maker->isConstant || nodes.size() >= longestList || std::ranges::count(nodes, maker) > 0) {
        return;
    }
    if (!isPlumbing(*maker) || familyOf(*maker) == Family::Dequantize) {
        nodes.push_back(maker);
    }
    std::ranges::for_each(maker->dependencies(), [&](ValueId input) { addMakers(pass, input, nodes); });
}

Tensor lastAxesSwapped(const Tensor& tensor) {
    return kernels::moveAxis(tensor, -1, tensor.rank() - 2);
}

class Diagnosis {
public:
    Diagnosis(const Alignment& alignment, const Link& link, double tolerance)
        : alignment_(alignment),
          a_(alignment.a()),
          b_(alignment.b()),
          link_(link),
          tolerance_(tolerance),
          regionA_(alignment.regionA(link.a)),
          regionB_(alignment.regionB(link.b)),
          nodesA_(nodesOf(a_, regionA_)),
          nodesB_(nodesOf(b_, regionB_)),
          experiment_(alignment.experiment(link.a)),
          expected_(experiment_.run()),
          actual_(alignment.linedUp(link)) {}

    Culprit conclude() {
        Finding finding;
        for (const auto test :
             {&Diagnosis::randomness, &Diagnosis::overflow, &Diagnosis::settings, &Diagnosis::wiring,
              &Diagnosis::swappedOperands, &Diagnosis::transposedWeight, &Diagnosis::otherWeight,
              &Diagnosis::spoiledLater, &Diagnosis::gateOrder, &Diagnosis::otherOperator, &Diagnosis::ownWeights}) {
            if (std::optional<Finding> found = (this->*test)()) {
                finding = *std::move(found);
                break;
            }
        }
        std::vector<std::string> parts{finding.reason, symptom(finding.reason.empty())};
        std::erase(parts, "");
        const auto names = [](const Nodes& nodes) {
            std::vector<std::string> list;
            std::ranges::transform(nodes, std::back_inserter(list), &Node::name);
            return list;
        };
        Culprit culprit{.a = names(finding.a.empty() ? working(nodesA_) : finding.a),
                        .b = names(finding.b.empty() ? working(nodesB_) : finding.b),
                        .reason = join(parts, "; ")};
        if (b_.isDump || culprit.b.empty()) {
            culprit.b = {b_.recording->label(b_.graph->value(link_.b), b_.frames)};
        }
        return culprit;
    }

private:
    [[nodiscard]] bool reproduces(const Experiment& changed) const {
        const Value result = changed.run();
        return !result.isAbsent() &&
               measure(result, actual_).relative <= std::min(tolerance_, link_.local->relative / 4);
    }

    [[nodiscard]] bool isSmall() const { return nodesA_.size() <= largestForExperiments; }

    /// The node of B that does the job of a node of A, where the regions leave no doubt.
    [[nodiscard]] Nodes counterpart(const Node* node) const {
        const Nodes own = ofFamily(nodesA_, familyOf(*node));
        const Nodes others = ofFamily(nodesB_, familyOf(*node));
        return own.size() == others.size() ? Nodes{others[std::ranges::find(own, node) - own.begin()]} : Nodes();
    }

    [[nodiscard]] Finding blaming(const Node* node, std::string reason) const {
        return {std::move(reason), {node}, counterpart(node)};
    }

    [[nodiscard]] std::string symptom(bool isAllThereIs) const {
        const Difference& local = *link_.local;
        if (local.sizesDiffer) {
            return text("B gives {} where A gives {}", describe(b_.value(link_.b)), describe(expected_));
        }
        if (!expected_.isTensor() || !actual_.isTensor()) {
            return isAllThereIs ? "the items differ" : "";
        }
        std::string pattern =
            errorPattern(expected_.tensor(), actual_.tensor(), std::min(tolerance_, local.worstRelative / 20));
        if (pattern.empty() && isAllThereIs && local.worstIndex >= 0 && local.worstIndex < actual_.tensor().size()) {
            return text("on the same inputs it gives {} at {} where A gives {}",
                        elementText(actual_.tensor(), local.worstIndex),
                        describe(unravel(local.worstIndex, expected_.tensor().shape())),
                        elementText(expected_.tensor(), local.worstIndex));
        }
        return pattern;
    }

    std::optional<Finding> randomness() {
        const auto found = std::ranges::find_if(nodesA_, [](const Node* node) { return traitsOf(*node).isRandom; });
        return found != nodesA_.end()
                   ? std::optional(blaming(*found, "it draws random numbers, which differ from run to run"))
                   : std::nullopt;
    }

    /// The first node of a region whose finite inputs give a float16 infinity.
    static const Node* firstOverflow(const Pass& pass, const Nodes& nodes) {
        const auto isInfinite = [&](ValueId id) {
            const std::shared_ptr<const ValueSummary> summary = id != noValue ? pass.summary(id) : nullptr;
            return summary && summary->stats && summary->stats->inf + summary->stats->nan > 0;
        };
        for (const Node* node : nodes) {
            if (std::ranges::none_of(node->inputs, isInfinite) && !node->outputs.empty() &&
                isInfinite(node->outputs[0]) && pass.summary(node->outputs[0])->dtype == DType::F16 &&
                pass.summary(node->outputs[0])->stats->inf > 0) {
                return node;
            }
        }
        return nullptr;
    }

    std::optional<Finding> overflow() {
        const Node* inA = firstOverflow(a_, nodesA_);
        const Node* inB = firstOverflow(b_, nodesB_);
        if ((inA == nullptr) == (inB == nullptr)) {
            return std::nullopt;
        }
        if (inA != nullptr) {
            return blaming(inA, "float16 overflows in A, whose largest value is 65504");
        }
        const std::optional<Statistics> stats =
            inB == nodesB_.back() && expected_.isTensor() ? statistics(expected_.tensor()) : std::nullopt;
        if (stats && stats->absMax() < 60000) {
            return std::nullopt;  // The infinity has another cause.
        }
        return Finding{
            stats ? text("float16 overflow: the result reaches {:.6g}, and float16 ends at 65504", stats->absMax())
                  : "float16 overflow: the result passes 65504",
            {},
            {inB}};
    }

    std::optional<Finding> settings() {
        for (const Node* node : b_.isDump ? Nodes() : nodesA_) {
            const Nodes other = counterpart(node);
            // Converters move and merge transposes freely, so theirs differ in sound models too.
            const bool isComparable = !other.empty() && (!isPlumbing(*node) || node->dialect == other[0]->dialect ||
                                                         nodesA_.size() + nodesB_.size() == 2);
            if (!isComparable) {
                continue;
            }
            std::vector<std::string> differences;
            for (const SettingDifference& difference :
                 differingSettings({*a_.graph, *node, [this](ValueId id) { return a_.value(id); }},
                                   {*b_.graph, *other[0], [this](ValueId id) { return b_.value(id); }})) {
                differences.push_back(describe(difference));
            }
            if (!differences.empty()) {
                return blaming(node, join(differences, ", "));
            }
        }
        return std::nullopt;
    }

    std::optional<Finding> wiring() {
        std::vector<ValueId> onlyA = regionA_.frontier;
        std::vector<ValueId> onlyB = regionB_.frontier;
        std::erase_if(onlyA, [&](ValueId id) {
            return a_.roles[id] != Role::Data || std::ranges::count(regionB_.frontier, alignment_.linkOfA(id)->b) > 0;
        });
        std::erase_if(onlyB, [&](ValueId id) {
            return b_.roles[id] != Role::Data || std::ranges::count(regionA_.frontier, alignment_.linkOfB(id)->a) > 0;
        });
        for (const ValueId wanted : isSmall() ? onlyA : std::vector<ValueId>()) {
            for (const ValueId read : onlyB.empty() ? regionB_.frontier : onlyB) {
                Experiment changed = experiment_;
                changed.given[ValueId(std::ranges::find(changed.cut.original, wanted) - changed.cut.original.begin())] =
                    alignment_.linedUp(*alignment_.linkOfB(read));
                if (reproduces(changed)) {
                    return Finding{text("it reads '{}' where A reads '{}'", b_.graph->value(read).name(),
                                        a_.graph->value(wanted).name()),
                                   readersOf(nodesA_, wanted), readersOf(nodesB_, read)};
                }
            }
        }
        return std::nullopt;
    }

    /// B has the right value at some point, and a further node changes it.
    std::optional<Finding> spoiledLater() {
        for (std::size_t i = b_.isDump || !isSmall() ? 0 : nodesB_.size(); i-- > 1;) {
            const std::vector<ValueId>& outputs = nodesB_[i - 1]->outputs;
            if (const Value value = b_.value(outputs.empty() ? noValue : outputs[0]);
                !value.isAbsent() &&
                measure(expected_, value).relative <= std::min(tolerance_, link_.local->relative / 4)) {
                const std::string then = isQuantizing(*nodesB_[i]) ? "its quantiser's range does not suit it"
                                                                   : text("A has no {} after it", nodesB_[i]->op);
                return Finding{text("'{}' is still right, and {}", b_.graph->value(outputs[0]).name(), then),
                               {},
                               working({nodesB_.begin() + std::ptrdiff_t(i), nodesB_.end()})};
            }
        }
        return std::nullopt;
    }

    std::optional<Finding> swappedOperands() {
        constexpr std::size_t mostOperands = 8;
        for (std::size_t n = 0; isSmall() && n < nodesA_.size(); ++n) {
            const std::vector<ValueId>& inputs = nodesA_[n]->inputs;
            for (std::size_t j = 1; j < std::min(inputs.size(), mostOperands); ++j) {
                for (std::size_t i = 0; i < j && inputs[j] != noValue; ++i) {
                    Experiment changed = experiment_;
                    std::swap(changed.cut.graph.nodes[n].inputs[i], changed.cut.graph.nodes[n].inputs[j]);
                    if (inputs[i] != noValue && inputs[i] != inputs[j] && reproduces(changed)) {
                        return blaming(nodesA_[n],
                                       text("the operands '{}' and '{}' are swapped", a_.graph->value(inputs[i]).name(),
                                            a_.graph->value(inputs[j]).name()));
                    }
                }
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] Finding blamingWeight(ValueId weight, std::string reason) const {
        const Nodes readers = readersOf(nodesA_, experiment_.cut.original[weight]);
        return blaming(readers.front(), std::move(reason));
    }

    [[nodiscard]] const std::string& nameOf(ValueId weight) const { return experiment_.cut.graph.value(weight).name(); }

    std::optional<Finding> transposedWeight() {
        for (const ValueId id : isSmall() ? experiment_.weights : std::set<ValueId>()) {
            const Value& weight = experiment_.given.at(id);
            if (!weight.isTensor() || weight.tensor().rank() < 2) {
                continue;
            }
            const Shape& shape = weight.tensor().shape();
            Shape swapped = shape;
            std::swap(swapped.end()[-1], swapped.end()[-2]);
            // Unless it is square, its bytes are in the order of the other layout, one way or the other.
            for (const Tensor& tensor : {lastAxesSwapped(weight.tensor()).reshaped(shape),
                                         lastAxesSwapped(weight.tensor().reshaped(swapped))}) {
                Experiment changed = experiment_;
                changed.given[id] = tensor;
                if (reproduces(changed)) {
                    return blamingWeight(id, text("the weight '{}' {} is transposed", nameOf(id), describe(shape)));
                }
            }
        }
        return std::nullopt;
    }

    struct Stored {
        std::string name;
        Tensor tensor;
        Nodes readers;
    };

    /// B's weights, and its numeric attributes, which may stand for a constant of A.
    [[nodiscard]] std::vector<Stored> storedInB() const {
        std::vector<Stored> all;
        for (const ValueId id : b_.isDump ? std::vector<ValueId>() : regionB_.stored) {
            if (const Value value = b_.value(id);
                value.isTensor() && value.tensor().dtype() != DType::String && !isComplex(value.tensor().dtype())) {
                all.push_back({b_.graph->value(id).name(), value.tensor(), readersOf(nodesB_, id)});
                addMakers(b_, id, all.back().readers);
            }
        }
        for (const Node* node : b_.isDump ? Nodes() : nodesB_) {
            for (const Attribute& attribute : node->attributes) {
                // Hidet writes a float as "8.0f".
                const std::string written = describe(attribute.value, 1);
                const std::optional<double> number = parseReal(written.substr(0, written.find_last_not_of('f') + 1));
                if (number && std::ranges::count(realAttributes, attribute.name) > 0) {
                    all.push_back({attribute.name, Tensor::scalar(float(*number)), {node}});
                }
            }
        }
        return all;
    }

    static std::string describeChange(const std::string& name, const Tensor& own, const Stored& other,
                                      const Tensor& linedUp) {
        if (own.size() <= 6) {
            const auto values = [](const Tensor& tensor) {
                return tensor.size() == 1 ? elementText(tensor, 0) : toText(tensor).substr(describe(tensor).size() + 1);
            };
            return text("the constant {} of A ('{}') is {} in B ('{}')", values(own), name, values(linedUp),
                        other.name);
        }
        const Difference difference = measure(own, linedUp);
        const std::string pattern = errorPattern(own, linedUp, std::min(1e-3, difference.worstRelative / 20));
        return text("the weight '{}' differs from A's '{}' ({})", other.name, name,
                    pattern.empty() ? "by " + errorText(difference.relative) : pattern);
    }

    std::optional<Finding> otherWeight() {
        const std::vector<Stored> others = isSmall() ? storedInB() : std::vector<Stored>();
        for (const ValueId id : experiment_.weights) {
            for (const Stored& other : experiment_.given.at(id).isTensor() ? others : std::vector<Stored>()) {
                const Tensor& own = experiment_.given.at(id).tensor();
                if (own.dtype() == DType::String || isFloat(own.dtype()) != isFloat(other.tensor.dtype())) {
                    continue;
                }
                std::vector<LineUp> options = lineUps(own.shape(), other.tensor.shape());
                if (own.rank() == 2 && own.shape() == other.tensor.shape() && own.dim(0) == own.dim(1)) {
                    options.push_back({.permutation = {1, 0}});
                }
                for (const LineUp& lineUp : options) {
                    Experiment changed = experiment_;
                    const Tensor replacement = convert(lineUp(other.tensor).tensor(), own.dtype());
                    changed.given[id] = replacement;
                    if (measure(own, replacement).unequal > 0 && reproduces(changed)) {
                        Finding finding = blamingWeight(id, describeChange(nameOf(id), own, other, replacement));
                        finding.b = other.readers;
                        return finding;
                    }
                }
            }
        }
        return std::nullopt;
    }

    std::optional<Finding> gateOrder() {
        for (const Node* node : ofFamily(nodesA_, Family::Lstm)) {
            const Nodes other = counterpart(node);
            const auto weights = [](const Pass& pass, const Node& lstm) {
                return pass.value(lstm.input(traitsOf(lstm).weightInput));
            };
            const auto gates = [](const Node& lstm) {
                std::vector<std::string> letters;
                for (const char letter : traitsOf(lstm).gateOrder) {
                    letters.emplace_back(1, letter);
                }
                return join(letters, ", ");
            };
            if (!other.empty() && gates(*other[0]) != gates(*node) &&
                measure(weights(a_, *node), weights(b_, *other[0])).relative < 1e-3) {
                return blaming(node,
                               text("the weights are copied as they are, but {} orders an LSTM's gates {} and {} {}",
                                    node->dialect->title, gates(*node), other[0]->dialect->title, gates(*other[0])));
            }
        }
        return std::nullopt;
    }

    std::optional<Finding> otherOperator() {
        for (std::size_t n = 0; isSmall() && n < nodesA_.size(); ++n) {
            const Node& node = *nodesA_[n];
            for (const Node& swapped : substitutesFor(experiment_.cut.graph.nodes[n])) {
                Experiment changed = experiment_;
                changed.cut.graph.nodes[n] = swapped;
                if (reproduces(changed)) {
                    return Finding{familyOf(swapped) == Family::Identity
                                       ? text("A's {} is missing", node.op)
                                       : text("it computes {} where A computes {}", swapped.op, node.op),
                                   {&node},
                                   ofFamily(nodesB_, familyOf(swapped))};
                }
            }
        }
        if (!b_.isDump && nodesA_.size() == 1 && nodesB_.size() == 1 &&
            familyOf(*nodesA_[0]) != familyOf(*nodesB_[0])) {
            return Finding{text("B has {} where A has {}", nodesB_[0]->op, nodesA_[0]->op)};
        }
        return std::nullopt;
    }

    /// Weights that the converter has folded or rearranged cannot be tried in A, but they are what is left to suspect.
    std::optional<Finding> ownWeights() {
        if (b_.isDump || regionB_.stored.empty() || link_.local->sizesDiffer || !isSmall()) {
            return std::nullopt;
        }
        Finding finding{"no attribute that can be compared differs, so suspect its weights", {}, working(nodesB_)};
        std::ranges::for_each(regionB_.stored, [&](ValueId id) { addMakers(b_, id, finding.b); });
        return finding;
    }

    const Alignment& alignment_;
    const Pass& a_;
    const Pass& b_;
    const Link& link_;
    double tolerance_;
    Region regionA_;
    Region regionB_;
    Nodes nodesA_;
    Nodes nodesB_;
    Experiment experiment_;
    Value expected_;
    Value actual_;
};

}  // namespace

Culprit diagnose(const Alignment& alignment, const Link& link, double tolerance) {
    return Diagnosis(alignment, link, tolerance).conclude();
}

}  // namespace graphstep::compare
