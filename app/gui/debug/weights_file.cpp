#include "app/gui/debug/weights_file.h"

#include <QFileInfo>
#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"

namespace graphstep {

std::string weightsFault(const Model& model, const std::string& weightsPath) {
    if (model.missingWeightsFile.empty() && std::ranges::count(model.companionFiles, weightsPath) == 0) {
        return "this model has no separate file of weights";
    }
    for (const Diagnostic& diagnostic : model.diagnostics) {
        if (diagnostic.severity == Severity::Error &&
            diagnostic.message.find(fileName(weightsPath)) != std::string::npos) {
            return diagnostic.message;
        }
    }
    return {};
}

std::string weightsDoubt(const ModelTotals& totals, const std::string& weightsPath) {
    // Tensors may be padded to pages.
    const std::int64_t size = QFileInfo(QString::fromStdString(weightsPath)).size();
    const bool isTooLarge = double(size) > 1.1 * double(totals.parameterBytes) + 4096;
    return isTooLarge ? text("It holds {}, and the model's weights take {}, so it may be another model's.",
                             byteSize(size), byteSize(totals.parameterBytes))
                      : "";
}

}  // namespace graphstep
