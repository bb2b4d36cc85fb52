#pragma once

#include <vector>

#include "core/formats/burn/row.h"

namespace graphstep::burnformat {

/// What one row does with the weights of the ONNX model's main graph.
struct RowBinding {
    Row row;
    ValueId source = noValue;  ///< The tensor that its key finds.
    /// The tensor in whose place the row stands. It is `source`, unless the key is wrong and another tensor, which
    /// no row names, evidently belongs here.
    ValueId slot = noValue;
    std::string fault;  ///< Empty if the row is sound.
};

struct Audit {
    std::vector<Row> rows;             ///< All of them. One without a shape has that of its source.
    std::vector<RowBinding> bindings;  ///< One for each Param row.
    std::vector<ValueId> unbound;      ///< Weights that no row names.
    /// The table's own and the audit's, each with a row's path as its node; last, one for each of `unbound`.
    std::vector<Diagnostic> diagnostics;
};

/// Resolves every row as the table's loader would. The result points into `table`.
[[nodiscard]] Audit auditTable(const Model& table, const Model& onnx);

/// The ONNX model with each weight as the table binds it. A weight that the loader would refuse is zeros, so that the
/// run reaches later faults. Each fault is a diagnostic on the node that reads the weight.
[[nodiscard]] ModelPointer bindTable(const Model& table, const Model& onnx);
[[nodiscard]] ModelPointer bindTable(const Audit& audit, const Model& table, const Model& onnx);

}  // namespace graphstep::burnformat
