// The reasons that are proved by giving A's region another weight, or another size.
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "executors/diff/explain/diagnosis.h"
#include "executors/diff/explain/error_pattern.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/support.h"

namespace graphstep::diff {
namespace {

/// So few that a reason lists them.
constexpr std::int64_t fewValues = 6;

Tensor lastAxesSwapped(const Tensor& tensor) {
    return kernels::moveAxis(tensor, -1, tensor.rank() - 2);
}

/// A weight of B, or a number among its attributes, which may stand for a constant of A.
struct Stored {
    std::string name;
    Tensor tensor;
    Nodes readers;
};

Reason reasonForConstant(const std::string& name, const Tensor& own, const Stored& other, const Tensor& linedUp) {
    const Statistics stats = *statistics(own);
    const bool isLostInHalf = other.tensor.dtype() == DType::F16 && bitWidth(own.dtype()) > 16 &&
                              (stats.absMax() >= 1e4 || stats.absMax() < 1e-4);
    const bool isNarrowed = own.dtype() == DType::I64 && other.tensor.dtype() == DType::I32 &&
                            stats.absMax() > double(highestInteger(DType::I32));
    return {isLostInHalf ? Reason::Kind::ConstantLostInHalf
            : isNarrowed ? Reason::Kind::ConstantNarrowed
                         : Reason::Kind::Constant,
            name, valuesText(own), valuesText(linedUp), other.name};
}

}  // namespace

Diagnosis::Result Diagnosis::otherSize() const {
    std::vector<ValueId> others = b_.hasOwnGraph() ? test_.regionB().sized : std::vector<ValueId>();
    std::ranges::copy(b_.weightsOf(test_.regionB()), std::back_inserter(others));
    for (const ValueId id : test_.regionA().sized) {
        const Value own = alignment_.hybrid(id);
        for (const ValueId other : others) {
            const Value theirs = isSmall() && isNumeric(own) ? b_.value(other) : Value();
            if (isNumeric(theirs) && isFloat(theirs.tensor().dtype()) == isFloat(own.tensor().dtype()) &&
                measure(own, theirs).relative > 0 &&
                reproduces(test_.experiment().with(id, convert(theirs.tensor(), own.tensor().dtype())))) {
                return originOfSize(id, other);
            }
        }
    }
    return std::nullopt;
}

/// Follows a wrong size back for as long as both sides compute it in the same way.
Diagnosis::Finding Diagnosis::originOfSize(ValueId own, ValueId other) const {
    Finding finding{{}, readersOf(nodesA_, own), readersOf(nodesB_, other)};
    while (b_.roles[other] == Role::Sizes) {
        const Node* makerA = a_.producer(own);
        const Node* makerB = b_.producer(other);
        if (makerA == nullptr || makerB == nullptr) {
            break;
        }
        finding.a = {makerA};
        finding.b = {makerB};
        std::size_t operand = 0;
        const std::size_t count = familyOf(*makerA) == familyOf(*makerB) && !traitsOf(*makerA).readsOnlySizes
                                      ? std::min(makerA->inputs.size(), makerB->inputs.size())
                                      : 0;
        const auto differs = [&](std::size_t i) {
            const Value first = a_.value(makerA->inputs[i]);
            const Value second = b_.value(makerB->inputs[i]);
            return isNumeric(first) && isNumeric(second) && measure(first, second).relative > tolerance_;
        };
        while (operand < count && !differs(operand)) {
            ++operand;
        }
        if (operand == count) {
            break;
        }
        own = makerA->inputs[operand];
        other = makerB->inputs[operand];
    }
    const bool isBaked = b_.roles[other] == Role::Stored && a_.roles[own] == Role::Sizes;
    const bool areConstants = a_.roles[own] == Role::Stored && b_.roles[other] == Role::Stored;
    finding.reasons = {{isBaked        ? Reason::Kind::BakedSize
                        : areConstants ? Reason::Kind::Constant
                                       : Reason::Kind::OtherSize,
                        a_.label(own), valuesText(a_.value(own).tensor()), valuesText(b_.value(other).tensor()),
                        b_.label(other)}};
    return finding;
}

Diagnosis::Result Diagnosis::transposedWeight() const {
    for (const ValueId id : test_.regionA().stored) {
        const Value weight = isSmall() ? a_.value(id) : Value();
        if (!weight.isTensor() || weight.tensor().rank() < 2) {
            continue;
        }
        const Shape& shape = weight.tensor().shape();
        Shape swapped = shape;
        std::swap(swapped.end()[-1], swapped.end()[-2]);
        // Unless it is square, its bytes are in the order of the other layout, one way or the other.
        for (const Tensor& tensor :
             {lastAxesSwapped(weight.tensor()).reshaped(shape), lastAxesSwapped(weight.tensor().reshaped(swapped))}) {
            if (reproduces(test_.experiment().with(id, tensor))) {
                return blaming(
                    readersOf(nodesA_, id).front(),
                    {.kind = Reason::Kind::TransposedWeight, .subject = a_.label(id), .detail = describe(shape)});
            }
        }
    }
    return std::nullopt;
}

/// A's attention holds its mask's value inside, so here it is B's region that is changed, and must give A's result.
Diagnosis::Result Diagnosis::finiteMask() const {
    if (!isSmall() || !b_.hasOwnGraph() || ofFamily(nodesB_, Family::Softmax).empty()) {
        return std::nullopt;
    }
    const Experiment region =
        Experiment::on(b_, test_.regionB().nodes, {&link_.b, 1}, [this](ValueId id) { return b_.value(id); });
    for (const ValueId id : test_.regionB().stored) {
        const Value stored = b_.value(id);
        if (!stored.isTensor() || !isFloat(stored.tensor().dtype())) {
            continue;
        }
        const Tensor& numbers = stored.tensor();
        const Statistics stats = *statistics(numbers);
        if (stats.inf > 0 || stats.count == 0 || stats.min > policy::maskLevel) {
            continue;
        }
        const Tensor isMasked = kernels::compare(kernels::Comparison::LessOrEqual, numbers,
                                                 kernels::scalarLike(numbers, policy::maskLevel));
        const Value result =
            region.with(id, kernels::select(isMasked, kernels::scalarLike(numbers, -INFINITY), numbers)).run();
        if (!result.isTensor() || !isFloat(result.tensor().dtype())) {
            continue;
        }
        // A plain softmax makes NaN of such a row.
        const Tensor zeroed = kernels::select(kernels::isOfClass(kernels::FloatClass::Nan, result.tensor()),
                                              kernels::scalarLike(result.tensor(), 0), result.tensor());
        if (alignment_.between(link_.a, test_.expected(), link_.lineUp(zeroed)).relative <=
            std::min(tolerance_, difference_.relative * policy::explainedShare)) {
            return Finding{
                {{.kind = Reason::Kind::FiniteMask, .other = text("{:.3g}", stats.min)}}, {}, readersOf(nodesB_, id)};
        }
    }
    return std::nullopt;
}

Diagnosis::Result Diagnosis::otherWeight() const {
    if (!isSmall()) {
        return std::nullopt;
    }
    std::vector<Stored> others;
    for (const WeightOfB& weight : weightsOfB(b_, test_.regionB())) {
        others.push_back({b_.label(weight.id), weight.real, readersInB(weight.id)});
    }
    for (const Node* node : nodesB_) {
        for (const Attribute& attribute : node->attributes) {
            // Hidet writes a float as "8.0f".
            const std::string written = describe(attribute.value, 1);
            if (const auto number = parseReal(written.substr(0, written.find_last_not_of('f') + 1))) {
                others.push_back({attribute.name, Tensor::scalar(float(*number)), {node}});
            }
        }
    }
    for (const ValueId id : test_.regionA().stored) {
        const Value weight = a_.value(id);
        for (const Stored& other : others) {
            if (!isNumeric(weight) || isFloat(weight.tensor().dtype()) != isFloat(other.tensor.dtype())) {
                continue;
            }
            const Tensor& own = weight.tensor();
            for (const LineUp& lineUp : weightLineUps(own.shape(), other.tensor.shape())) {
                const Tensor replacement = convert(lineUp.rearranged(other.tensor), own.dtype());
                const Difference difference = measure(own, replacement);
                if (difference.unequal == 0 || !reproduces(test_.experiment().with(id, replacement))) {
                    continue;
                }
                const std::string pattern =
                    errorPattern(own, replacement, std::min(tolerance_, difference.worstRelative / 20), sides_);
                const Reason reason = own.size() <= fewValues
                                          ? reasonForConstant(a_.label(id), own, other, replacement)
                                          : Reason{Reason::Kind::Weight,
                                                   {},
                                                   a_.label(id),
                                                   other.name,
                                                   pattern.empty() ? "by " + errorText(difference.relative) : pattern};
                return Finding{{reason}, {readersOf(nodesA_, id).front()}, other.readers};
            }
        }
    }
    return std::nullopt;
}

}  // namespace graphstep::diff
