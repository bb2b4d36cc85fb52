#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/model.h"

// The Python that a node came from, as torch.export records it and PyTorch's ONNX exporter passes it on.
// Views point into the node's metadata.
namespace graphstep {

struct PythonFrame {
    std::string_view file;
    std::int64_t line = 0;
    std::string_view function;
    std::string_view code;  ///< The line as it was at the export. May be empty.

    /// Without its folders.
    [[nodiscard]] std::string_view fileName() const;
    /// It lies in PyTorch itself, and not in the model's code.
    [[nodiscard]] bool isInTorch() const;
};

/// Outermost first. Empty if the node has none.
[[nodiscard]] std::vector<PythonFrame> pythonStackOf(const Node& node);
/// The innermost frame that is not PyTorch's own, or else the innermost. `stack` must not be empty.
[[nodiscard]] const PythonFrame& blamedFrame(const std::vector<PythonFrame>& stack);

struct PythonModule {
    std::string_view path;  ///< As named_modules() spells it. Empty for the model itself.
    std::string_view type;  ///< "torch.nn.modules.linear.Linear".
};

/// The modules that were being called, outermost first.
[[nodiscard]] std::vector<PythonModule> pythonModulesOf(const Node& node);
/// Whether an entry of Node::metadata says no more than the two functions above.
[[nodiscard]] bool isPythonSourceKey(std::string_view key);

/// "model.py:31, in Block.pool". Empty if the node has no stack.
[[nodiscard]] std::string describePythonSource(const Node& node);
/// Equal for the nodes that one call in Python made, in any file exported from that code. Empty without a stack.
[[nodiscard]] std::string pythonCallOf(const Node& node);

/// The text of the frame's line and of its neighbours, if that .py file is on this machine and still has the line.
struct SourceExcerpt {
    std::int64_t firstLine = 0;
    std::vector<std::string> lines;
};
/// A relative path is looked for beside `modelPath`.
[[nodiscard]] std::optional<SourceExcerpt> readExcerpt(const PythonFrame& frame, const std::string& modelPath);

/// What a user means by "model.py:42" or "bert/model.py:42".
struct PythonLine {
    std::string file;
    std::int64_t line = 0;

    [[nodiscard]] static std::optional<PythonLine> parse(std::string_view written);
    /// Whether any frame of the node's stack is at this line.
    [[nodiscard]] bool made(const Node& node) const;
    /// Whether a run arrives at this line with this node of the graph, and was not there already.
    [[nodiscard]] bool startsAt(const Graph& graph, const Node& node) const;
};

/// The nodes at which a run arrives at `place`, if it is a PythonLine.
[[nodiscard]] std::vector<const Node*> nodesStarting(const Model& model, std::string_view place);
/// Fails with the nearest choice unless `place` is a node's name, or a line that made a node.
void requireNodeOrLine(const Model& model, const std::string& place);

}  // namespace graphstep
