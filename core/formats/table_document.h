#pragma once

#include <memory>

#include "core/formats/burn/audit.h"
#include "core/formats/burn/module_tree.h"

namespace graphstep {

/// A weight table as the programs show it: alone, or audited against its ONNX model.
struct TableDocument {
    using Tree = burnformat::ModuleTree;
    using Entry = burnformat::TreeEntry;
    using Audit = burnformat::Audit;
    using Binding = burnformat::RowBinding;

    ModelPointer table;
    ModelPointer onnx;   ///< Null for a table alone.
    ModelPointer bound;  ///< The ONNX model, with the findings on the nodes that they concern.
    Audit audit;         ///< Of a table alone, only its own diagnostics.
    std::shared_ptr<const Tree> tree = std::make_shared<Tree>();

    [[nodiscard]] static TableDocument alone(ModelPointer table);
    /// Fails unless they are a table and an ONNX model.
    [[nodiscard]] static TableDocument audited(ModelPointer table, ModelPointer onnx);
};

}  // namespace graphstep
