#pragma once

#include <string>
#include <vector>

#include "core/graph/model.h"

namespace graphstep::repair {

/// A repaired model as a file in a temporary folder, read back to be verified. The user gets a copy of it.
class Draft {
public:
    /// Fails if the graph cannot be written.
    Draft(const Graph& graph, const Model& source);

    [[nodiscard]] const ModelPointer& model() const { return model_; }
    /// Gives the paths written, the model's first.
    [[nodiscard]] std::vector<std::string> publish(const std::string& destination) const;

private:
    struct Folder {
        Folder();
        Folder(const Folder&) = delete;
        Folder& operator=(const Folder&) = delete;
        ~Folder();

        std::string path;
    };

    Folder folder_;
    std::string path_;
    bool hasData_ = false;
    ModelPointer model_;
};

/// Fails now if a repair of `source` could not be published there.
void requireWritable(const std::string& destination, const Model& source);

}  // namespace graphstep::repair
