#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "executors/ops/op_call.h"

namespace graphstep {

struct ControlAdapter;

/// All that an adapter accounts for in a node. A node that has anything more does not run.
/// The lists hold names between spaces. "axis<7" holds only before version 7, "mode=none" only for that value, and
/// a name or a value may end in "*".
struct Reading {
    std::size_t inputs = 1;       ///< The most that it takes.
    std::string_view attributes;  ///< Those that it reads, and the roles of the bodies that it runs.
    std::string_view harmless;    ///< Those that cannot change its results.
};

inline constexpr std::size_t anyNumber = SIZE_MAX;

/// A row of an operator table. It serves versions from `since` up to the next row of the same name.
/// A row with neither `run` nor `control` is a stored constant: the reader has put a Weight on the node's output.
struct OpEntry {
    std::string_view domain;
    std::string_view name;
    std::int64_t since = 1;
    Values (*run)(const OpCall&) = nullptr;
    const ControlAdapter* control = nullptr;  ///< See control_adapter.h.
    Reading reads;
    /// It uses OpCall::variables(), so its outputs are kept rather than recomputed.
    bool stateful = false;
};

using OpFamily = std::span<const OpEntry>;

}  // namespace graphstep
