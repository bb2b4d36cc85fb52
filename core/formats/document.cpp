#include "core/formats/document.h"

#include "core/formats/burn/burn_format.h"

namespace graphstep {

DocumentKind kindOf(const Model& model) {
    return model.isTable() ? DocumentKind::WeightTable : DocumentKind::Graph;
}

DocumentKind kindOfFile(const std::string& path) {
    return burnformat::isWeightTable(path) ? DocumentKind::WeightTable : DocumentKind::Graph;
}

}  // namespace graphstep
