#pragma once

#include <algorithm>
#include <string_view>

#include "core/graph/model.h"

// Entries of Node::metadata and Model::metadata that views understand, whichever reader wrote them.
namespace graphstep::notes {

/// The activation that a node applies to its own result.
inline constexpr std::string_view fusedActivation = "fused activation";
/// How a node with a 16-bit result approximates its function, which costs more than the result's own rounding.
inline constexpr std::string_view interpolation = "interpolates";
/// What a node that calls a body stands for: "odml.rms_norm".
inline constexpr std::string_view callee = "stands for";
/// A path such as "block1/conv/Relu", for a node whose own name is made up.
inline constexpr std::string_view scopePath = "scope";
/// Of a model: the entry point that is open, and each of the others. See ReadOptions::signature.
inline constexpr std::string_view signature = "signature";
inline constexpr std::string_view otherSignature = "other signature";
/// Of a model: an input that it changes in place, which its caller sees like an output.
inline constexpr std::string_view writtenInput = "writes to input";

/// Empty if there is no such entry.
[[nodiscard]] inline std::string_view find(const Metadata& metadata, std::string_view key) {
    const auto found = std::ranges::find(metadata, key, &Metadata::value_type::first);
    return found != metadata.end() ? std::string_view(found->second) : std::string_view();
}

/// The open one too.
[[nodiscard]] inline std::vector<std::string> signaturesOf(const Model& model) {
    std::vector<std::string> names;
    for (const auto& [key, value] : model.metadata) {
        if (key == signature || key == otherSignature) {
            names.push_back(value);
        }
    }
    return names;
}

}  // namespace graphstep::notes
