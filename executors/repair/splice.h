#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "executors/repair/seams.h"

namespace graphstep::repair {

/// B with some regions taken from A, and with only what its outputs need. The graph that is measured and the graph that
/// is written are both made here. Its nodes keep their dialects.
struct Splice {
    struct Origin {
        const ValueInfo* value = nullptr;  ///< Null for what converts at a seam.
        bool isOfA = false;
        /// Two values with one key, in any splices of the same seams, are computed in the same way.
        std::uint64_t key = 0;
    };

    Graph graph;
    std::vector<Origin> origins;  ///< By ValueId.
};

/// Its outputs are the gauged values, as B holds them.
[[nodiscard]] Splice spliceToMeasure(const Seams& seams, const Choice& choice);
/// With B's inputs and outputs, and with unique names. Fails if it needs an input that only A has.
[[nodiscard]] Splice spliceToWrite(const Seams& seams, const Choice& choice);
/// A alone, with these outputs. Its weights have the keys that they have in the others.
[[nodiscard]] Splice spliceOfA(const Seams& seams, std::span<const ValueId> outputs);

}  // namespace graphstep::repair
