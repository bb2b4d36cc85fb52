#pragma once

#include "executors/diff/alignment.h"

namespace graphstep::compare {

/// How far rounding alone moves a region's result on these very inputs. The region is run with every weight and every
/// node's output disturbed by the rounding error of `precision`. It is large where terms cancel or a value sits on a
/// threshold, and so tells a sensitive region from a wrong one.
[[nodiscard]] Difference roundingNoise(const Experiment& experiment, const Precision& precision);

}  // namespace graphstep::compare
