#pragma once

#include <string>

#include "executors/session.h"

namespace graphstep {

/// Writes `first`, `last` and the nodes between them that `last` depends on, fed with the values that they read at
/// the session's cursor. ONNX gives a test folder (model.onnx and test_data_set_0/); another format gives the tensors
/// and a description. If the nodes fail there are no outputs. Returns a sentence that says what was written.
std::string writeReproducer(Session& session, const Graph& graph, const Node& first, const Node& last,
                            const std::string& folder);

}  // namespace graphstep
