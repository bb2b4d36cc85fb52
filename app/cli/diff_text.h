#pragma once

#include "core/report/report.h"

namespace graphstep::cli {

/// The report for a terminal, and its notes on standard error.
void printReport(const DiffReport& report, bool isVerbose);

}  // namespace graphstep::cli
