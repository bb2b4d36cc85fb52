#pragma once

#include <string>

#include "core/report/report.h"

namespace graphstep {

/// The Python that a culprit came from, by A's nodes or else by B's: "model.py:31, in Block.pool". Empty if neither
/// model records any.
[[nodiscard]] std::string pythonSourceOf(const DiffReport& report, const Culprit& culprit);

}  // namespace graphstep
