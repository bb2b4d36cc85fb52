#pragma once

#include "core/graph/dialect.h"

namespace graphstep::tosaformat {

extern const Dialect dialect;

}  // namespace graphstep::tosaformat
