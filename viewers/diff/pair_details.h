#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/graph/graph.h"
#include "core/tensor/tensor.h"

namespace graphstep {

/// The nodes that compute a pair in A and in B, lined up with their settings and weights. Arrays go by Side.
struct PairDetails {
    struct SettingRow {
        enum class State : std::uint8_t { Alike, OneSided, Different };

        std::string name;
        std::array<std::string, 2> values;  ///< Empty on a side that lacks it.
        State state = State::Alike;
    };

    struct WeightRow {
        std::string role;
        std::array<const ValueInfo*, 2> infos{};  ///< Null on a side that has nothing like it.
        std::array<std::string, 2> descriptions;  ///< The type, or the values if they are few.
        std::array<Tensor, 2> tensors;            ///< Real values, with B's in the form of A's.
        std::string note;                         ///< How B's got that form.
        std::optional<double> error;              ///< Relative, if both sides have it.
        bool isBlamed = false;
    };

    /// A node, and the one of the other side that does its job, if there is one.
    struct Block {
        std::array<const Node*, 2> nodes{};
        std::vector<SettingRow> settings;
        std::vector<WeightRow> weights;
    };

    std::vector<Block> blocks;
};

}  // namespace graphstep
