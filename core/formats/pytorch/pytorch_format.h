#pragma once

#include "core/formats/format.h"

namespace graphstep::pytorchformat {

/// What torch.export.save() writes.
extern const Format exportedProgram;

}  // namespace graphstep::pytorchformat
