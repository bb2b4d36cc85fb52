#pragma once

#include "app/cli/arguments.h"

namespace graphstep::cli {

// Each throws Error when it cannot do its job.

ExitCode info(const Arguments& arguments);
ExitCode check(const Arguments& arguments);
ExitCode ops(const Arguments& arguments);
ExitCode run(const Arguments& arguments);
ExitCode debug(const Arguments& arguments);
ExitCode diff(const Arguments& arguments);
ExitCode repair(const Arguments& arguments);
ExitCode extract(const Arguments& arguments);
ExitCode render(const Arguments& arguments);
ExitCode openWindow(const Arguments& arguments);

}  // namespace graphstep::cli
