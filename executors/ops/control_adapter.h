#pragma once

#include "executors/ops/control_plan.h"
#include "executors/ops/op_entry.h"

namespace graphstep {

/// What an OpEntry points to for a node with bodies. It stands apart to keep plans out of every other adapter's build.
struct ControlAdapter {
    ControlPlan (*plan)(const OpCall&);
};

template <ControlPlan (*Plan)(const OpCall&)>
inline constexpr ControlAdapter controlledBy{Plan};

}  // namespace graphstep
