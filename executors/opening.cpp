#include "executors/opening.h"

#include <utility>

#include "core/base/error.h"
#include "core/formats/identify.h"
#include "core/formats/read_model.h"
#include "core/formats/tensor_files.h"

namespace graphstep {

bool areWeightsFed(const std::string& weights) {
    return !weights.empty() && isTensorArchive(weights);
}

ModelPointer openModel(const std::string& path, const std::string& weights) {
    return readModel(path, {.weightsPath = areWeightsFed(weights) ? std::string() : weights});
}

OpenedSides openSides(const std::string& a, const std::string& b, const std::string& weights,
                      const std::string& weightsOfB) {
    const std::string file = areWeightsFed(weights) ? std::string() : weights;
    if (identify(a).isDump()) {
        if (identify(b).isDump()) {
            fail(ErrorKind::InvalidInput,
                 "{} and {} both hold tensors; one side must be a model, to say which node made which", a, b);
        }
        return {readModel(b, {.weightsPath = weightsOfB.empty() ? file : weightsOfB}), {a}, true};
    }
    ModelPointer model = readModel(a);
    const bool servesA = !model->missingWeightsFile.empty() || !weightsOfB.empty();
    if (servesA && !file.empty()) {
        model = readModel(a, {.weightsPath = file});
    }
    Counterpart counterpart = openCounterpart(*model, b, servesA ? weightsOfB : file);
    return {std::move(model), std::move(counterpart)};
}

}  // namespace graphstep
