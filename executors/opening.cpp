#include "executors/opening.h"

#include <utility>

#include "core/base/error.h"
#include "core/formats/identify.h"
#include "core/formats/read_model.h"
#include "core/formats/tensor_files.h"
#include "core/graph/node_notes.h"

namespace graphstep {

bool areWeightsFed(const std::string& weights) {
    return !weights.empty() && isTensorArchive(weights);
}

ModelPointer openModel(const std::string& path, const std::string& weights, const std::string& signature) {
    return readModel(path, {areWeightsFed(weights) ? std::string() : weights, signature});
}

OpenedSides openSides(const std::string& a, const std::string& b, const std::string& weights,
                      const std::string& weightsOfB, const std::string& signature) {
    const std::string file = areWeightsFed(weights) ? std::string() : weights;
    if (identify(a).isDump()) {
        if (identify(b).isDump()) {
            fail(ErrorKind::InvalidInput,
                 "{} and {} both hold tensors; one side must be a model, to say which node made which", a, b);
        }
        return {readModel(b, {weightsOfB.empty() ? file : weightsOfB, signature}), {a}, true};
    }
    ModelPointer model = readModel(a);
    const bool servesA = !model->missingWeightsFile.empty() || !weightsOfB.empty();
    const bool choosesInA = !notes::signaturesOf(*model).empty();
    if (const ReadOptions options{servesA ? file : "", choosesInA ? signature : ""};
        !options.weightsPath.empty() || !options.signature.empty()) {
        model = readModel(a, options);
    }
    const std::string& fileOfB = servesA ? weightsOfB : file;
    Counterpart counterpart = choosesInA || signature.empty() ? openCounterpart(*model, b, fileOfB)
                                                              : Counterpart{b, readModel(b, {fileOfB, signature})};
    return {std::move(model), std::move(counterpart)};
}

}  // namespace graphstep
