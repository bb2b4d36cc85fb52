#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/trace/trace_replay.h"

namespace graphstep {

/// How a trace was opened.
struct TraceOrigin {
    std::string modelPath;  ///< Empty if the graph was rebuilt from the steps.
    std::string recordedModelPath;
    std::string engine;  ///< Empty for the reference executor.
    bool hasElements = false;
    std::vector<std::string> problems;  ///< Why a model or a .npz that was there could not be used.
};

struct OpenedTrace {
    std::shared_ptr<TraceReplay> replay;
    TraceOrigin origin;
};

/// Lays a trace over the model at `modelPath`, and fails if that does not fit. Without one, it takes the model at the
/// recorded path or beside the trace if one fits, and otherwise rebuilds a graph from the steps.
[[nodiscard]] OpenedTrace openTrace(const std::string& path, const std::string& modelPath = {});

}  // namespace graphstep
