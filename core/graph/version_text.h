#pragma once

#include "core/base/error.h"
#include "core/graph/graph.h"

namespace graphstep {

/// A Node::version as its format writes it. TOSA's are held in tenths.
[[nodiscard]] inline std::string versionText(Dialect dialect, std::int64_t version) {
    if (dialect != Dialect::Tosa) {
        return std::to_string(version);
    }
    return text("{}.{}{}", version / 10, version % 10, version < 10 ? "0" : "");
}

}  // namespace graphstep
