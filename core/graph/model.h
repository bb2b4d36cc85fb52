#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/graph/graph.h"

namespace graphstep {

enum class Severity : std::uint8_t { Note, Warning, Error };
[[nodiscard]] std::string_view name(Severity severity);

struct Diagnostic {
    Severity severity = Severity::Error;
    std::string node;  ///< Node::name, or empty when it concerns the file.
    std::string message;
};

/// A file that has opened. Immutable, and shared between threads. Opening promises nothing about running.
struct Model {
    std::string path;
    std::string format;                ///< Its dialect's name, perhaps with a suffix: "openvino", "onnx-text".
    const Dialect* dialect = nullptr;  ///< Never null once it has opened.
    Graph graph;
    std::int64_t listedNodeCount = 0;  ///< Top-level operators as the file lists them.
    Metadata metadata;
    std::vector<Diagnostic> diagnostics;
    /// Why the model cannot start to run at all. Empty if it can.
    std::string cannotRun;
    /// Where a separate weights file was looked for in vain; ReadOptions::weightsPath can supply it.
    std::string missingWeightsFile;
    /// Every other file that the model reads, which no export may overwrite.
    std::vector<std::string> companionFiles;

    [[nodiscard]] bool hasErrors() const;
    /// It lists tensors, and is not a graph that runs.
    [[nodiscard]] bool isTable() const;
};

using ModelPointer = std::shared_ptr<const Model>;

struct NodeLocation {
    const Graph* graph = nullptr;
    const Node* node = nullptr;
};

/// The node of that name at any depth; its members are null if there is none. Takes linear time.
[[nodiscard]] NodeLocation findNode(const Model& model, std::string_view nodeName);

struct ModelTotals {
    std::map<std::string, std::int64_t> operators;  ///< Nodes of each type, bodies included.
    std::int64_t nodes = 0;
    std::int64_t parameters = 0;
    std::int64_t parameterBytes = 0;
};

[[nodiscard]] ModelTotals totals(const Model& model);

}  // namespace graphstep
