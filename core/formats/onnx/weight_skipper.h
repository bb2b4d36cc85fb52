#pragma once

#include <string>
#include <string_view>

#include "core/base/files.h"

namespace graphstep::onnxformat {

/// The external-data location that stands for the model file itself.
inline constexpr std::string_view ownFile = "#mmap";

/// A serialised ModelProto in which each large tensor refers to its bytes in `model` as external data in ownFile.
/// Those bytes are never touched. Fails with the offset and the field at which the encoding is broken.
[[nodiscard]] std::string skipWeights(const InputFile& model);

}  // namespace graphstep::onnxformat
