#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/burn/row.h"

namespace graphstep::burnformat {

/// A row, or a module: the start that the paths of some rows share.
struct TreeEntry {
    std::string path;   ///< Unique in the tree. A row's is the name of its node.
    std::string label;  ///< What its path adds to that of its parent.
    int depth = 0;
    std::optional<std::size_t> parent;
    const Node* row = nullptr;  ///< Null for a module.
    std::string shape;
    std::string key;                ///< Of a Param row.
    std::string source;             ///< A key with its transform, or a constant's type and first values.
    std::int64_t parameters = 0;    ///< Elements of the Param rows at or below it.
    std::optional<Severity> worst;  ///< Of the diagnostics at or below it.

    [[nodiscard]] bool isParam() const { return row != nullptr && Row{row}.isParam(); }
    /// Name, shape, parameters and source.
    [[nodiscard]] std::vector<std::string> cells() const;
};

struct ModuleTree {
    std::vector<TreeEntry> entries;  ///< In numeric order, each module before what it holds.
    std::int64_t rows = 0;
    std::int64_t parameters = 0;
    std::int64_t constants = 0;  ///< Rows that hold their own values.
    std::int64_t unsized = 0;    ///< Param rows that leave their shape to the ONNX model, and so add no parameters.

    [[nodiscard]] static std::vector<std::string> headings() { return {"Name", "Shape", "Parameters", "Source"}; }
    /// "10 rows, 1,024 parameters, 3 constants".
    [[nodiscard]] std::string summary() const;
};

/// The result points into the rows' table.
[[nodiscard]] ModuleTree moduleTree(const std::vector<Row>& rows, const std::vector<Diagnostic>& diagnostics);

}  // namespace graphstep::burnformat
