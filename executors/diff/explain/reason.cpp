#include "executors/diff/explain/reason.h"

#include "core/base/error.h"

namespace graphstep::diff {

std::string wording(const Reason& reason, const Sides& sides) {
    using enum Reason::Kind;
    const auto& [kind, subject, own, other, detail] = reason;
    const auto& [a, b] = sides;
    switch (kind) {
        case None:
            return {};
        case Overflow:
            return own.empty() ? "float16 overflow: the result passes 65504"
                               : text("float16 overflow: the result reaches {}, and float16 ends at 65504", own);
        case OverflowInModel:
            return text("float16 overflows in {}, and its largest value is 65504", a);
        case Setting:
            return text("{} is {} in {} and {} in {}{}", subject, own, a, other, b,
                        detail.empty() ? "" : text(", since the default changed from {}", detail));
        case AxisNotRemapped:
            return text("an axis was not remapped: {} is {} on both sides, and {}'s layout needs {}", subject, own, b,
                        detail);
        case AxisMisplaced:
            return text("{} is {} in {}, which is {} in {}'s layout, and {} has {}", subject, own, a, detail, b, b,
                        other);
        case Padding:
            return text("the padding in {} is {}, and in {} it is {}", a, own, b, other);
        case Permutation:
            return text("the permutation of {} is {}, and {} gives {}'s result", subject, other, own, a);
        case ReshapedInOtherOrder:
            return text("{} reshapes '{}' {} as it lies, and the permutation {} before that gives {}'s result", b,
                        subject, other, own, a);
        case ScalesDisagree:
            return text("'{}' is quantised with {} and read with {}", subject, own, other);
        case BakedSize:
            return text("a size is baked in: {} has the constant {} where {} computes {} from shapes ('{}')", b, other,
                        a, own, subject);
        case OtherSize:
            return text("'{}', which is computed from shapes, is {} in {} and {} in {}", subject, own, a, other, b);
        case ConstantShape:
            return text("a size is baked in: the shape is the constant {}", other);
        case Narrowed:
            return text("{} integers are narrowed to {} in {}, which cannot hold {}", own, other, b, detail);
        case Wiring:
            return text("{} reads '{}' where {} reads '{}'", b, other, a, own);
        case SwappedOperands:
            return text("the operands '{}' and '{}' are swapped", own, other);
        case ReversedChannels:
            return text("{} takes the channels of '{}' in reverse order, as BGR for RGB", b, subject);
        case TransposedWeight:
            return text("the weight '{}' {} is transposed", subject, detail);
        case Constant:
            return text("the constant '{}' is {} in {} and {} in {} ('{}')", subject, own, a, other, b, detail);
        case ConstantLostInHalf:
            return text("a constant is lost in float16: '{}' is {} in {} and {} in {}", subject, own, a, other, b);
        case ConstantNarrowed:
            return text("a 64-bit integer is narrowed: '{}' is {} in {} and {} in {}", subject, own, a, other, b);
        case FiniteMask:
            return text(
                "{} masks with {} in place of minus infinity, so a row that is masked throughout gets weights there "
                "and none in {}",
                b, other, a);
        case Weight:
            return text("the weight '{}' of {} differs from '{}' of {} ({})", other, b, own, a, detail);
        case UnreachedWeight:
            return text("the weight '{}' of {} differs from '{}' of {} where these inputs do not reach it ({})", other,
                        b, own, a, detail);
        case Preprocessing:
            return text("preprocessing is baked in: {} first applies {} to the input '{}', and {} does not", b, other,
                        subject, a);
        case AddedNodes:
            return text("{} has {} after '{}', and {} does not", b, other, subject, a);
        case MissingNode:
            return text("the {} of {} is missing in {}", own, a, b);
        case IdleNode:
            return text("the {} changes its input in {} and leaves it as it is in {}", own, a, b);
        case GateOrder:
            return text("the weights are copied as they are, but an LSTM's gates are ordered {} in {} and {} in {}",
                        own, a, other, b);
        case OtherOperator:
            return text("{} computes {} where {} computes {}", b, other, a, own);
        case Shape:
            return text("{} gives {} where {} gives {}", b, other, a, own);
        case MissingOutput:
            return text("{} lacks the output '{}'. If it was dropped on purpose, name those that matter with --outputs",
                        b, subject);
        case OutputShape:
            return text("the output '{}' is {} in {} and {} in {}", subject, own, a, other, b);
        case ExchangedOutputs:
            return text("the outputs '{}' and '{}' are exchanged", own, other);
        case ExchangedState:
            return text("{} stores '{}' and '{}' crosswise, so the next call reads each for the other", b, own, other);
        case StoresOther:
            return text("{} does not store '{}' for its next call, but something else", b, subject);
        case UnsharedState:
            return text("{} keeps '{}' from one call to the next, and {} does not", own, subject, other);
        case UnreadInput:
            return text("{} never reads the input '{}'", b, subject);
        case Clips:
            return text("the quantiser of '{}' clips {} of its values: its range is {}, and they span {}", subject,
                        detail, other, own);
        case CoarseStep:
            return text("the quantiser of '{}' has a step of {}, where the usual value is {} and they span {}", subject,
                        other, own, detail);
        case SaturatedBias:
            return text("the bias '{}' saturates its 32 bits in {}, since the scale of the weights there is too small",
                        subject, detail);
        case Rounds:
            return text("it rounds to {}", detail);
        case Fails:
            return text("it fails where {} runs: {}", a, detail);
        case GeneratedWeight:
            return text(
                "its weight '{}' is generated, since the file leaves it out; map it to A's, or give it with --weights",
                subject);
    }
    return {};
}

Reason reasonFor(const SettingDifference& difference, const Node& own, const Node& other) {
    const bool hasNewDefault = difference.a.isDefault && difference.b.isDefault && own.dialect == other.dialect &&
                               own.version != other.version;
    return {Reason::Kind::Setting, difference.name, difference.a.value, difference.b.value,
            hasNewDefault ? text("{} to {}", describeOperator(own), describeOperator(other)) : ""};
}

}  // namespace graphstep::diff
