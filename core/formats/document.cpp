#include "core/formats/document.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/formats/identify.h"
#include "core/formats/registry.h"

namespace graphstep {

DocumentKind kindOf(const Model& model) {
    return model.isTable() ? DocumentKind::WeightTable : DocumentKind::Graph;
}

DocumentKind kindOfFile(const std::string& path) {
    try {
        const Format* format = identify(path).format;
        const bool isTable = std::ranges::any_of(dialects(), [&](const Dialect* dialect) {
            return dialect->isTable && std::ranges::count(dialect->formats, format) > 0;
        });
        return isTable ? DocumentKind::WeightTable : DocumentKind::Graph;
    } catch (const Error&) {
        return DocumentKind::Graph;
    }
}

}  // namespace graphstep
