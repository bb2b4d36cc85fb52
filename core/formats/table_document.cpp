#include "core/formats/table_document.h"

#include <utility>

namespace graphstep {

TableDocument TableDocument::alone(ModelPointer table) {
    TableDocument document{std::move(table)};
    document.audit.diagnostics = document.table->diagnostics;
    document.tree = std::make_shared<Tree>(moduleTree(burnformat::rowsOf(*document.table), document.audit.diagnostics));
    return document;
}

TableDocument TableDocument::audited(ModelPointer table, ModelPointer onnx) {
    TableDocument document{std::move(table), std::move(onnx)};
    document.audit = burnformat::auditTable(*document.table, *document.onnx);
    document.bound = burnformat::bindTable(document.audit, *document.table, *document.onnx);
    document.tree = std::make_shared<Tree>(moduleTree(document.audit.rows, document.audit.diagnostics));
    return document;
}

}  // namespace graphstep
