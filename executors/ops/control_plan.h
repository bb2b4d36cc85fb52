#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "core/graph/graph.h"
#include "core/tensor/value.h"

namespace graphstep {

// An adapter for a node with bodies runs nothing. It returns a plan, which the debugger carries out as frames that
// the user can step through. "Input" and "result" below are positions among the node's inputs and a body's outputs.
// Functions in a plan may be called again at any time to recompute a value, so they are pure and capture by value.

/// Runs one body once. A branch is a call whose adapter has chosen the body.
struct CallPlan {
    std::size_t body = 0;  ///< In Node::bodies.
    /// Runs in place of `body` when set: a graph made from the operator's definition.
    std::shared_ptr<const Graph> expansion;
    std::vector<std::size_t> inputs;   ///< For each input of the body, the node's input that feeds it.
    std::vector<std::size_t> results;  ///< For each output of the node, the result that it takes.

    /// Inputs from `firstInput` on and all results, in order.
    [[nodiscard]] static CallPlan inOrder(const Node& node, std::size_t body, std::size_t firstInput);
};

/// Where one input of a loop's body comes from. The first that applies of these is taken.
struct LoopInput {
    /// After the first iteration, this result of the iteration before.
    std::optional<std::size_t> carriedFrom;
    /// Computed for each iteration, from the node's `input` if there is one: a slice, a counter, a constant.
    std::function<Value(const Value& input, std::int64_t iteration)> compute;
    /// The node's input.
    std::optional<std::size_t> input;
};

/// Where one output of a loop comes from.
struct LoopOutput {
    std::size_t result = 0;
    /// Joins the result of every iteration, of which there may be none. If empty, the last iteration's is taken.
    std::function<Value(const Values& results)> join;
    /// Without `join`: the node's input that stands in when the loop runs no iteration.
    std::optional<std::size_t> initial;
};

struct LoopPlan {
    std::size_t body = 0;                   ///< In Node::bodies.
    std::optional<std::int64_t> tripCount;  ///< None for no limit.
    /// The result that, when false, makes its iteration the last.
    std::optional<std::size_t> condition;
    /// A body that takes the same inputs as `body`, runs before each iteration, and ends the loop by giving false.
    std::optional<std::size_t> conditionBody;
    std::vector<LoopInput> inputs;    ///< One for each input of the body.
    std::vector<LoopOutput> outputs;  ///< One for each output of the node.
};

using ControlPlan = std::variant<CallPlan, LoopPlan>;

}  // namespace graphstep
