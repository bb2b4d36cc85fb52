#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "executors/ops/op_call.h"

namespace graphstep {

struct ControlAdapter;

/// A row of an operator table. It serves versions from `since` up to the next row of the same name.
/// A row with neither `run` nor `control` is a stored constant: the reader has put a Weight on the node's output.
struct OpEntry {
    std::string_view domain;
    std::string_view name;
    std::int64_t since = 1;
    Values (*run)(const OpCall&) = nullptr;
    const ControlAdapter* control = nullptr;  ///< See control_adapter.h.
    /// It uses OpCall::variables(), so its outputs are kept rather than recomputed.
    bool stateful = false;
};

using OpFamily = std::span<const OpEntry>;

}  // namespace graphstep
