#include "core/trace/opened_trace.h"

#include <filesystem>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parallel.h"
#include "core/formats/read_model.h"
#include "core/trace/trace_model.h"

namespace graphstep {

OpenedTrace openTrace(const std::string& path, const std::string& modelPath) {
    const auto trace = std::make_shared<const SavedTrace>(readTrace(path));
    OpenedTrace opened{.origin = {.recordedModelPath = trace->modelPath, .engine = trace->engine}};
    std::shared_ptr<const arrays::NpzReader> elements;
    try {
        elements = trace->tensorsPath.empty() ? nullptr : std::make_shared<const arrays::NpzReader>(trace->tensorsPath);
    } catch (const Error& error) {
        opened.origin.problems.emplace_back(error.what());
    }
    opened.origin.hasElements = elements != nullptr;

    const auto layOver = [&](const std::string& file) {
        const ModelPointer model = readModel(file, {.signature = trace->modelSignature});
        try {
            opened.replay = std::make_shared<TraceReplay>(trace, model, elements);
        } catch (const Error& error) {
            throw Error(error.kind(), text("{} is not the model of {}: {}", file, fileName(path), error.what()));
        }
        opened.origin.modelPath = file;
        return opened;
    };
    if (!modelPath.empty()) {
        return layOver(modelPath);
    }
    std::vector<std::string> candidates{trace->modelPath};
    if (std::string beside = std::filesystem::path(path).replace_filename(fileName(trace->modelPath));
        beside != trace->modelPath) {
        candidates.push_back(std::move(beside));
    }
    std::vector<std::string> misfits;
    for (const std::string& candidate : candidates) {
        try {
            if (std::error_code ignored; std::filesystem::is_regular_file(candidate, ignored)) {
                return layOver(candidate);
            }
        } catch (const Error& error) {
            throwIfCancelled();
            misfits.emplace_back(error.what());
        }
    }
    opened.origin.problems.insert(opened.origin.problems.end(), misfits.begin(), misfits.end());
    opened.replay = std::make_shared<TraceReplay>(trace, modelFromSteps(*trace, path), elements);
    return opened;
}

}  // namespace graphstep
