#pragma once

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

[[nodiscard]] SavedTrace readTrace(const std::string& path);

}  // namespace graphstep
