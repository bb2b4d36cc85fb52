#pragma once

#include <optional>
#include <vector>

#include "executors/ops/op_entry.h"
#include "executors/ops/rounding.h"

namespace graphstep {

/// How one dialect runs. Each is a constant in executors/ops/<name>/, listed in op_table.cpp. Only the first two
/// members are required.
struct OperatorSet {
    const Dialect* dialect = nullptr;
    std::vector<OpFamily> (*families)() = nullptr;
    /// The row for a node that no table lists, or null if it cannot run.
    const OpEntry* (*fallback)(const Node& node) = nullptr;
    /// A bare node for each version of each operator that `fallback` runs as the function that defines it.
    std::vector<Node> (*definedOperators)() = nullptr;
    /// The last version of a domain whose operators are known. Null for a dialect whose readers see to that.
    std::int64_t (*newestVersion)(std::string_view domain) = nullptr;
    /// For rows whose OpEntry::reads follows from the operator's definition instead.
    Reading (*reading)(const Node& node, const OpEntry& entry) = nullptr;
    /// As Reading::harmless, for every operator.
    std::string_view harmless;
    /// gridOf() for a node whose result is a float.
    std::optional<Grid> (*floatGrid)(const OpCall& op) = nullptr;
    /// unpackedWeightOf() for a node with OperatorTraits::packedBits.
    UnpackedWeight (*unpackWeight)(const OpCall& op) = nullptr;
};

/// Null for a dialect that does not run.
[[nodiscard]] const OperatorSet* operatorSetOf(const Dialect& dialect);

}  // namespace graphstep
