#pragma once

#include "core/formats/format.h"

namespace graphstep::hidetformat {

extern const Format netronJson;

}  // namespace graphstep::hidetformat
