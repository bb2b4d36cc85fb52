#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/trace/snapshot.h"
#include "core/trace/step_record.h"

namespace graphstep {

/// What TraceWriter wrote, in its JSON format.
struct SavedTrace {
    std::string modelPath;
    std::string modelFormat;
    std::string modelSignature;
    std::string tensorsPath;  ///< The .npz beside it; empty if it has none.
    std::vector<std::string> synthetic;
    std::vector<OutputRecord> inputs;
    std::vector<std::string> outputs;
    std::vector<StepRecord> steps;
    Stop stop;
    /// Keys in the .npz: for each input, and for each output of each step.
    std::vector<std::string> inputKeys;
    std::vector<std::vector<std::string>> outputKeys;
    std::string engine;  ///< Empty for the reference executor.
};

/// Is given each step, and the keys of its outputs.
using StepSink = std::function<void(StepRecord step, std::vector<std::string> keys)>;

/// Reads the file piece by piece. With a sink, the steps go there and not into the result.
[[nodiscard]] SavedTrace readTrace(const std::string& path, const StepSink& sink = {});

}  // namespace graphstep
