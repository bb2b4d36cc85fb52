#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/settings.h"

namespace graphstep::diff {

/// What the user calls the side that is run again in experiments, and the other. They are exchanged when A is a dump.
struct Sides {
    std::string_view model = "A";
    std::string_view other = "B";
};

/// Something that has been shown about a fault. What has not been shown is not said.
struct Reason {
    enum class Kind : std::uint8_t {
        None,
        Overflow,  ///< own: the size that the result reaches, if it is known.
        OverflowInModel,
        Setting,               ///< subject, own, other; detail: the two operators, if a default changed between them.
        AxisNotRemapped,       ///< subject: the setting; own, other: its values; detail: A's in B's layout.
        AxisMisplaced,         ///< The same.
        Padding,               ///< own, other: how each pads.
        Permutation,           ///< subject: the node; own: the one that gives A's result; other: its own.
        ReshapedInOtherOrder,  ///< subject: the tensor; own: the permutation that it lacks; other: its shape.
        ScalesDisagree,        ///< subject: the tensor; own, other: the scale that it is made with, and read with.
        BakedSize,             ///< subject: the tensor; own, other: its values.
        OtherSize,             ///< The same, where B computes it too.
        ConstantShape,         ///< other: the shape.
        Narrowed,              ///< own, other: the types; detail: the value.
        Wiring,                ///< own, other: the tensors that are read.
        SwappedOperands,       ///< own, other: the two operands.
        ReversedChannels,      ///< subject: the tensor.
        TransposedWeight,      ///< subject; detail: its shape.
        Constant,              ///< subject, detail: its names in A and B; own, other: its values.
        ConstantLostInHalf,
        ConstantNarrowed,
        FiniteMask,        ///< other: the number that stands for minus infinity.
        Weight,            ///< own, other: its names; detail: how it differs.
        UnreachedWeight,   ///< The same.
        Preprocessing,     ///< subject: the input; other: the nodes.
        AddedNodes,        ///< subject: the tensor that is still right; other: the nodes.
        MissingNode,       ///< own: the node.
        IdleNode,          ///< own: the operator.
        GateOrder,         ///< own, other: the orders.
        OtherOperator,     ///< own, other: the operators.
        Shape,             ///< own, other: the types.
        MissingOutput,     ///< subject.
        OutputShape,       ///< subject; own, other: the types.
        ExchangedOutputs,  ///< own, other: their names.
        ExchangedState,    ///< The same.
        StoresOther,       ///< subject: what should be stored.
        UnreadInput,       ///< subject.
        UnsharedState,     ///< subject; own: the side that keeps it; other: the side that does not.
        Clips,             ///< subject; own: the values' span; other: the range; detail: the share.
        CoarseStep,        ///< subject; own: the usual size of the values; other: the step; detail: their span.
        SaturatedBias,     ///< subject; detail: the channels.
        Rounds,            ///< detail: the type.
        Fails,             ///< detail: the message.
        GeneratedWeight,   ///< subject.
    };

    Kind kind = Kind::None;
    std::string subject;
    std::string own;  ///< On the side that Sides::model names.
    std::string other;
    std::string detail;
};

/// A clause in lower case, or nothing for Kind::None.
[[nodiscard]] std::string wording(const Reason& reason, const Sides& sides);

[[nodiscard]] Reason reasonFor(const SettingDifference& difference, const Node& own, const Node& other);

}  // namespace graphstep::diff
