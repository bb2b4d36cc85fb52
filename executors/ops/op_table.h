#pragma once

#include <string>
#include <vector>

#include "core/graph/model.h"
#include "executors/ops/op_entry.h"

namespace graphstep {

/// The row that runs a node, or null if it is unsupported. A call of a function, whether the model's or one from
/// ONNX's operator definitions, has a row too.
[[nodiscard]] const OpEntry* findOperator(const Node& node);

struct SupportedOperator {
    std::string domain;
    std::string name;
    std::vector<std::int64_t> versions;  ///< Those from which each of its meanings holds.
    bool byDefinition = false;           ///< It has no row, and runs as the function that ONNX defines it by.
};

/// Ordered by domain and name.
[[nodiscard]] std::vector<SupportedOperator> supportedOperators(const Dialect& dialect);

struct UnsupportedOperator {
    std::string op;                  ///< As describeOperator() gives it.
    std::vector<std::string> nodes;  ///< Never empty.
};

/// At any depth, in order of first appearance.
[[nodiscard]] std::vector<UnsupportedOperator> unsupportedOperators(const Model& model);

/// The reader's diagnostics, and a warning for each unsupported operator.
[[nodiscard]] std::vector<Diagnostic> allDiagnostics(const Model& model);

}  // namespace graphstep
