#pragma once

#include "core/formats/format.h"

namespace graphstep::onnxformat {

extern const Format binary;
extern const Format protobufText;
extern const Format textualSyntax;
extern const Format json;

}  // namespace graphstep::onnxformat
