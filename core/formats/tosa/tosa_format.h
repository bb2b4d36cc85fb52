#pragma once

#include "core/formats/format.h"

namespace graphstep::tosaformat {

extern const Format flatbuffer;
/// flatc's JSON form of a graph, or the desc.json of a test folder, which names a graph and its inputs.
extern const Format json;

}  // namespace graphstep::tosaformat
