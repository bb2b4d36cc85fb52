#pragma once

#include <functional>
#include <memory>

#include "core/report/report.h"
#include "executors/diff/recording.h"
#include "executors/engines/engine.h"

namespace graphstep::compare {

/// A real engine's run of a model, judged against the reference executor's run of the same model.
struct EngineCheck {
    /// The engine's tensors, from a run that shows its fault if it has one. Null if it gave none.
    std::unique_ptr<Recording> recording;
    DiffReport report;     ///< Only its pairs, culprits and notes, and B's engine.
    std::string obstacle;  ///< Why there are no tensors.
};

/// `reference` has run as far as it can, and must outlive the result. Runs the engine with no tensors exposed and with
/// all. If that changes its outputs, an optimisation is at fault, and it is narrowed down by bisection.
[[nodiscard]] EngineCheck checkEngine(const Engine& engine, Session& reference,
                                      std::optional<ElementTolerance> tolerance,
                                      const std::function<void(std::string_view stage)>& onStage);

/// Adds to a comparison of two models what the check of one side's engine has found.
void mergeEngineCheck(DiffReport& report, const EngineCheck& check, bool isSideA);

}  // namespace graphstep::compare
