#pragma once

#include <optional>
#include <string>

#include "executors/repair/bench.h"

// Checks of the repaired file, as it was read back.
namespace graphstep::repair {

/// Those of `inputs`, which may be another model's, whose names this one has.
[[nodiscard]] Feeds feedsOf(const Model& model, const BoundInputs& inputs);

/// Gives what is wrong, unless it is valid and computes what was measured.
[[nodiscard]] std::string checkFile(const Model& repaired, const Seams& seams, Bench& bench, const Choice& choice);

struct EngineFinding {
    std::string engine;
    std::optional<Score> searched;  ///< If it ran.
    std::optional<Score> heldOut;   ///< If there are such samples too.
    std::string whyNotRun;
    /// It is none if the engine is not installed, or lacks what B needs too.
    bool isFaultOfFile = false;
};

/// Measures a real engine's outputs against A's, on all the samples.
[[nodiscard]] EngineFinding checkOnEngine(const Engine& engine, const Model& repaired, const Seams& seams,
                                          const Bench& bench);

}  // namespace graphstep::repair
