#pragma once

#include <string>
#include <vector>

#include "executors/diff/pairing/line_up.h"
#include "executors/diff/sides/shared_state.h"

namespace graphstep::diff {

/// The ways in which B's inputs may be A's.
struct InputPairings {
    std::vector<ValuePairs> options;  ///< The likeliest first. There are several where names and types do not tell.
    std::size_t named = 0;            ///< The pairs, at the start of each, that go by the map or by name.
    bool isCutShort = false;
};

/// Fails, listing the inputs of both and showing a map, if B has an input that none of A's can feed.
[[nodiscard]] InputPairings pairInputs(const Model& a, const Model& b, const TensorMap& map, const StatePairs& state);

/// How B is fed from A.
struct Wiring {
    ValuePairs inputs;
    StatePairs state;
};

/// Whether an input of that type can be given a tensor of that shape, perhaps with its channels moved.
[[nodiscard]] bool canTake(const TypeInfo& wanted, const Shape& given);

/// How a tensor of one side's input becomes one of the other's: the same real numbers, in its layout and its type.
[[nodiscard]] LineUp inputLineUp(const ValueInfo& target, const ValueInfo& source, const Tensor& given);

/// What that does beyond changing the shape: "quantised for B, which clips 3% of its values". Usually empty.
[[nodiscard]] std::string describeFeeding(const ValueInfo& target, const ValueInfo& source, const Tensor& given);

/// The user's feeds for A, with those given under B's names renamed, and with B's fixed sizes for what is generated.
[[nodiscard]] Feeds feedsForA(const Model& a, const Model& b, const ValuePairs& inputs, const Feeds& given);

/// What B gets from A: inputs, state, and the weights that it leaves out, by the map or by name.
struct Loan {
    ValueId from = noValue;
    const ValueInfo* to = nullptr;
    std::string name;
    bool isHiddenState = false;         ///< In B.
    std::string variableOfA;            ///< If A hides it.
    const ValueInfo* source = nullptr;  ///< That of `from`.
};

[[nodiscard]] std::vector<Loan> loansOf(const Model& a, const Model& b, const Wiring& wiring, const TensorMap& map);

/// The loans in the forms that B declares. What the user has given for a weight or a variable of B's own comes first.
/// State that B hides starts as B says, unless `given` has something in it.
[[nodiscard]] Feeds feedsForB(const Model& b, const std::vector<Loan>& loans, const ValueReader& valueOfA,
                              const Feeds& given);

/// How far the tensors of one run are from having a like one in another. Only differences between two results mean
/// anything. With the right inputs the first layers agree, even if a later one is wrong.
[[nodiscard]] double strangeness(const Pass& a, const Pass& b);

}  // namespace graphstep::diff
