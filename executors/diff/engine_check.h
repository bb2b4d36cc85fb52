#pragma once

#include <functional>
#include <memory>

#include "executors/diff/findings.h"
#include "executors/engines/engine.h"

namespace graphstep::diff {

/// A real engine's run of a model, judged against the reference executor's run of the same model.
struct EngineCheck {
    /// The engine's tensors, from a run that shows its fault if it has one. Null if it gave none.
    std::unique_ptr<Recording> recording;
    Findings findings;     ///< Of its sides, only B's engine is filled in.
    std::string obstacle;  ///< Why there are no tensors.
};

/// `reference` has run as far as it can, and must outlive the result. Runs the engine with no tensors exposed and with
/// all. If that changes its outputs, an optimisation is at fault, and it is narrowed down by bisection.
[[nodiscard]] EngineCheck checkEngine(const Engine& engine, Session& reference, const Brief& brief,
                                      const std::function<void(std::string_view stage)>& onStage);

/// Adds to a comparison of two models what the check of one side's engine has found.
void mergeEngineCheck(DiffReport& report, const EngineCheck& check, bool isSideA);

}  // namespace graphstep::diff
