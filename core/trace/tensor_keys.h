#pragma once

#include <string>
#include <vector>

#include "core/formats/arrays/npz.h"
#include "core/trace/step_record.h"

namespace graphstep {

/// "sum@Loop_25[2]": the key of a tensor inside bodies, with each enclosing node and its iteration.
[[nodiscard]] std::string qualifiedKey(const std::string& name, const std::vector<FrameRecord>& frames);

/// Saves a value under its plain name, or under its qualified key if it is in a loop or that name is taken.
/// Returns the key.
std::string saveTensor(arrays::NpzWriter& archive, const std::string& name, const std::vector<FrameRecord>& frames,
                       const Value& value);

}  // namespace graphstep
