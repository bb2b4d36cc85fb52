#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "executors/inputs/feeds.h"
#include "executors/inputs/image_input.h"

namespace graphstep {

/// Where a run's inputs come from, in a form that can be remembered. What it leaves out is generated.
struct InputChoices {
    std::string archive;                       ///< A file or folder with many inputs.
    std::string weightsArchive;                ///< Values for the weights that a format leaves out.
    std::map<std::string, std::string> files;  ///< By input; these win over the archive.
    std::map<std::string, Shape> shapes;
    std::map<std::string, std::int64_t> dims;
    std::uint64_t seed = 0;
    ImageOptions image;  ///< For the files that are pictures.

    /// Reads the files, which win over the values that are `given`.
    [[nodiscard]] Feeds load(const Model& model, std::map<std::string, Value> given = {}) const;
    /// Drops what names an input or a dimension that the model no longer has.
    void keepThoseOf(const Model& model);
    bool operator==(const InputChoices&) const = default;
};

/// Reads a typed shape for an input: "1,3,224,224" or "1x3x224x224", in brackets or not.
[[nodiscard]] Shape parseShape(std::string_view written, const std::string& input);

/// The named dimensions of the inputs that must be fed, in order of first appearance.
[[nodiscard]] std::vector<std::string> symbolicDimensions(const Model& model);

}  // namespace graphstep
