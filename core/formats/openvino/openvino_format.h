#pragma once

#include "core/formats/format.h"

namespace graphstep::openvinoformat {

extern const Format ir;

}  // namespace graphstep::openvinoformat
