#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/graph.h"
#include "core/tensor/convert.h"
#include "core/tensor/value.h"

namespace graphstep {

/// State that outlives a node, by variable name. It lasts across the runs of a session.
using Variables = std::map<std::string, Value, std::less<>>;

/// What an adapter sees of one execution of a node. Every accessor fails with a message fit for users.
class OpCall {
public:
    OpCall(const Graph& graph, const Node& node, std::span<const Value> inputs, std::uint64_t seed = 0,
           Variables* variables = nullptr)
        : graph_(graph), node_(node), inputs_(inputs), seed_(seed), variables_(variables) {}

    [[nodiscard]] const Graph& graph() const { return graph_; }
    [[nodiscard]] const Node& node() const { return node_; }
    [[nodiscard]] std::int64_t version() const { return node_.version; }

    [[nodiscard]] std::size_t inputCount() const { return inputs_.size(); }
    [[nodiscard]] bool hasInput(std::size_t index) const {
        return index < inputs_.size() && !inputs_[index].isAbsent();
    }
    [[nodiscard]] const Value& value(std::size_t index) const;
    [[nodiscard]] const Tensor& input(std::size_t index) const;
    /// Null if the input is skipped.
    [[nodiscard]] const Tensor* optionalInput(std::size_t index) const;
    /// All inputs from `first` on.
    [[nodiscard]] std::vector<Tensor> inputs(std::size_t first = 0) const;
    /// The elements of an integer input such as a shape or a list of axes.
    [[nodiscard]] std::vector<std::int64_t> integers(std::size_t index) const;
    template <typename T>
    [[nodiscard]] T scalarInput(std::size_t index) const {
        return toScalar<T>(singleElementInput(index));
    }
    template <typename T>
    [[nodiscard]] T scalarInput(std::size_t index, T fallback) const {
        return hasInput(index) ? scalarInput<T>(index) : fallback;
    }

    [[nodiscard]] std::size_t outputCount() const { return node_.outputs.size(); }
    /// Whether the node names this output. An adapter may leave the others Absent or off the end.
    [[nodiscard]] bool wantsOutput(std::size_t index) const;
    /// The type that the file gives an output, for dialects whose operators take it from there.
    [[nodiscard]] const TypeInfo& declaredOutput(std::size_t index) const;

    // T is one of the types of attributeAs().
    [[nodiscard]] bool hasAttribute(std::string_view name) const { return node_.findAttribute(name) != nullptr; }
    template <typename T>
    [[nodiscard]] T attribute(std::string_view name) const {
        return attributeAs<T>(requiredAttribute(name));
    }
    template <typename T>
    [[nodiscard]] T attribute(std::string_view name, T fallback) const {
        const Attribute* found = node_.findAttribute(name);
        return found != nullptr ? attributeAs<T>(*found) : std::move(fallback);
    }
    /// What `choices` pairs with a text attribute, ignoring case. The first choice is the default.
    template <typename T>
    [[nodiscard]] T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> choices) const {
        std::vector<std::string_view> words;
        for (const auto& entry : choices) {
            words.push_back(entry.first);
        }
        return choices.begin()[choiceIndex(name, words)].second;
    }

    /// The position in Node::bodies of the body with this role.
    [[nodiscard]] std::size_t bodyIndex(std::string_view role) const;
    /// Differs from step to step and is the same whenever a step is recomputed. For random operators.
    [[nodiscard]] std::uint64_t seed() const { return seed_; }
    /// Only for an operator whose entry is `stateful`.
    [[nodiscard]] Variables& variables() const;

private:
    [[nodiscard]] const Tensor& singleElementInput(std::size_t index) const;
    [[nodiscard]] const Attribute& requiredAttribute(std::string_view name) const;
    [[nodiscard]] std::size_t choiceIndex(std::string_view name, std::span<const std::string_view> words) const;

    const Graph& graph_;
    const Node& node_;
    std::span<const Value> inputs_;
    std::uint64_t seed_;
    Variables* variables_;
};

}  // namespace graphstep
