#pragma once

#include <string>

#include "executors/diff/comparison.h"

// A user names one file of weights. It is either the model's own weights file, which is read with the model, or an
// archive of arrays, which is fed to the run.
namespace graphstep {

[[nodiscard]] bool areWeightsFed(const std::string& weights);

/// `weights` may be empty, as may `signature`, which is that of ReadOptions.
[[nodiscard]] ModelPointer openModel(const std::string& path, const std::string& weights, const std::string& signature);

struct OpenedSides {
    ModelPointer a;
    Counterpart b;
    bool isReversed = false;  ///< The user named a dump first, and it is `b` here.
};

/// `weights` serves the side that lacks its file. It is A's if both do, or if `weightsOfB` is given. `signature` is A's
/// if A has any, and otherwise B's.
[[nodiscard]] OpenedSides openSides(const std::string& a, const std::string& b, const std::string& weights,
                                    const std::string& weightsOfB, const std::string& signature);

}  // namespace graphstep
