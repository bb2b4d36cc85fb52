#pragma once

#include "core/graph/dialect.h"

namespace graphstep::burnformat {

extern const Dialect dialect;

}  // namespace graphstep::burnformat
