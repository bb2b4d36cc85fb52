#pragma once

#include "core/graph/dialect.h"

namespace graphstep::hidetformat {

extern const Dialect dialect;

}  // namespace graphstep::hidetformat
