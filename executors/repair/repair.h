#pragma once

#include <memory>
#include <string>

#include "core/report/repair_report.h"
#include "executors/diff/comparison.h"
#include "executors/repair/draft.h"

namespace graphstep {

struct RepairOptions {
    RepairGoal goal;
    /// Its map, samples, image options, memory budget and progress count. Both sides run on the reference executor.
    CompareOptions comparison;
    Engine verifier{.kind = EngineKind::OnnxRuntime};
};

struct Repair {
    RepairReport report;
    /// Verified, and ready to publish. Null if the target is missed, or unless both models are ONNX.
    std::shared_ptr<const repair::Draft> file;
};

/// Fails now if a repair of these could not be published there.
void requireWritableRepair(const Model& a, const Model& b, const std::string& destination);

/// Finds a small set of B's regions to take from A so that the outputs meet the target, and verifies the result. A
/// target that cannot be met is no failure: the report says so. Fails on inputs that cannot be used, and on made-up
/// ones if B rounds. Honours a CancellationScope.
[[nodiscard]] Repair repairModel(const ModelPointer& a, const ModelPointer& b, const Feeds& feeds,
                                 const RepairOptions& options);

}  // namespace graphstep
