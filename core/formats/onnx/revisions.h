#pragma once

#include <cstdint>
#include <string_view>

#include "core/graph/graph.h"

// graphstep follows a later ONNX than the libonnx that it is built on.
namespace graphstep::onnxformat {

/// The last operator set of a domain whose meanings graphstep knows.
[[nodiscard]] std::int64_t newestKnownOpset(std::string_view domain);

/// Whether ONNX has changed the node's operator since libonnx's definition, which then can neither judge nor run it.
[[nodiscard]] bool outdatesLibrary(const Node& node);

}  // namespace graphstep::onnxformat
