#pragma once

#include <string>
#include <vector>

#include "core/graph/model.h"
#include "executors/ops/op_entry.h"

namespace graphstep {

/// The row that runs a node, or null if it is unsupported. A call of a function, whether the model's or one from
/// ONNX's operator definitions, has a row too. A node with unreadParts() has none.
[[nodiscard]] const OpEntry* findOperator(const Node& node);

/// What keeps a node of a supported operator from running: "the attribute 'foo' of Relu-14", a surplus input, a
/// version that is newer than those known, and whatever its reader has marked.
[[nodiscard]] std::vector<std::string> unreadParts(const Node& node);

/// The model with every unread part taken out, and recorded for ignoredParts(). The same model if there is none.
[[nodiscard]] ModelPointer leniently(const ModelPointer& model);

struct SupportedOperator {
    std::string domain;
    std::string name;
    std::vector<std::int64_t> versions;  ///< Those from which each of its meanings holds.
    bool byDefinition = false;           ///< It has no row, and runs as the function that ONNX defines it by.
};

/// Ordered by domain and name.
[[nodiscard]] std::vector<SupportedOperator> supportedOperators(const Dialect& dialect);

struct UnsupportedOperator {
    std::string op;                  ///< As describeOperator() gives it, or one of unreadParts().
    std::vector<std::string> nodes;  ///< Never empty.
    bool isUnreadPart = false;
};

/// At any depth, in order of first appearance.
[[nodiscard]] std::vector<UnsupportedOperator> unsupportedOperators(const Model& model);

/// The reader's diagnostics, and a warning for each unsupported operator and each unread part.
[[nodiscard]] std::vector<Diagnostic> allDiagnostics(const Model& model);

}  // namespace graphstep
