#pragma once

#include "executors/diff/examination.h"

namespace graphstep::diff {

/// Looks for inputs on which B goes wrong, if `first` has found no fault. Gives the examination that the verdict is to
/// rest on, with a record of what was tried.
[[nodiscard]] ExaminationPointer probe(const Job& job, ExaminationPointer first);

}  // namespace graphstep::diff
