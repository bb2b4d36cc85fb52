#pragma once

#include "core/formats/format.h"

namespace graphstep::burnformat {

/// A weight table has no graph. Its model has a node for each row, in numeric order of their paths, and no edges.
extern const Format weightTable;

}  // namespace graphstep::burnformat
