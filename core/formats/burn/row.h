#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/graph/model.h"

namespace graphstep::burnformat {

/// What a node of a table's model says.
struct Row {
    const Node* node = nullptr;  ///< Its name is the row's path, and its op the source: "Param", "ConstF32", "Zeros".
    std::optional<Shape> shape;  ///< None to take the ONNX tensor's.
    Weight::Pointer values;      ///< Only for a constant.
    std::string key;             ///< This and the rest only for a Param.
    std::string transform;       ///< "Copy", "CenterRows", "RowsT" or "BiasSum".
    std::vector<std::int64_t> bounds;

    [[nodiscard]] const std::string& path() const { return node->name; }
    /// It differs from path() for a row that repeats the path of another.
    [[nodiscard]] const std::string& writtenPath() const {
        return node->metadata.back().first == "path" ? node->metadata.back().second : path();
    }
    [[nodiscard]] bool isParam() const { return node->op == "Param"; }
    /// "linear32" and "weight", in "submodule4.linear32.weight".
    [[nodiscard]] std::string module() const;
    [[nodiscard]] std::string leaf() const { return path().substr(path().rfind('.') + 1); }
};

[[nodiscard]] std::vector<Row> rowsOf(const Model& table);

/// `name` with each run of digits replaced by "#", which is the same for the same weight of every layer.
[[nodiscard]] std::string patternOf(std::string_view name);

/// What a table shows without its model: a bias that does not fit its weight, a key that two rows copy, a shape
/// that breaks the pattern of the other layers.
[[nodiscard]] std::vector<Diagnostic> checkRows(const std::vector<Row>& rows);

}  // namespace graphstep::burnformat
