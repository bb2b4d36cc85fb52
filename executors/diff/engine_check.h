#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "executors/diff/findings.h"
#include "executors/engines/engine.h"
#include "executors/engines/engine_run.h"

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

/// Gets a reference run past the operators that it lacks, with the tensors of the engine that the side runs on.
class EngineSupply {
public:
    EngineSupply(const Engine& engine, Session& reference) : engine_(engine), reference_(reference) {}

    /// Runs the next node of the main graph, or supplies it.
    [[nodiscard]] Stop advance();
    [[nodiscard]] const std::vector<const Node*>& supplied() const { return supplied_; }

private:
    const Engine& engine_;
    Session& reference_;
    std::optional<EngineRun> run_;
    std::vector<const Node*> supplied_;
};

/// Adds to a comparison of two models what the check of one side's engine has found.
void mergeEngineCheck(DiffReport& report, const EngineCheck& check, bool isSideA);

}  // namespace graphstep::diff
