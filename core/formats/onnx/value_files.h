#pragma once

#include <string>
#include <string_view>

#include "core/formats/output_folder.h"
#include "core/formats/tensor_files.h"
#include "core/graph/graph.h"

namespace graphstep::onnxformat {

// The .pb files of ONNX test folders. They do not say which kind of value they hold; the model's type does.

/// Whether the bytes start as a TensorProto does and a ModelProto does not.
[[nodiscard]] bool isTensorProto(std::string_view bytes);
[[nodiscard]] NamedValue parseValue(std::string_view bytes, ValueKind kind);
/// Adds `stem`_N.pb for each of `values`, which belong to `ids` of `graph`.
void addTestData(std::vector<FolderFile>& files, std::string_view stem, const Graph& graph,
                 const std::vector<ValueId>& ids, const Values& values);

}  // namespace graphstep::onnxformat
