#pragma once

#include <string>
#include <string_view>

#include "core/graph/model.h"

namespace graphstep::onnxformat {

/// Whether saveModel() can write nodes of this model.
[[nodiscard]] bool canBeSaved(const Model& model);

/// Renames the tensors that a runtime's own would clash with. Names need not be unique afterwards.
void avoidReservedNames(Graph& graph);

/// The name of the external data of a model that is saved under `path`.
[[nodiscard]] std::string dataPathOf(const std::string& path);

/// Writes `graph` as a new version of `source`, with its metadata and, unless a node needs a later one, its operator
/// set. The weights go to dataPathOf() if those of `source` are external or protobuf cannot hold them. Says whether
/// they did. Names must be unique throughout.
bool saveModel(const Graph& graph, const Model& source, const std::string& path);

/// The bytes of a model that saveModel() wrote with external data, as they would be under another path.
[[nodiscard]] std::string movedTo(std::string_view bytes, const std::string& path);

}  // namespace graphstep::onnxformat
