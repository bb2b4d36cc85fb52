#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/files.h"

namespace graphstep {

struct Format;

enum class FileKind : std::uint8_t {
    Model,
    Tensors,
    Trace,
    Picture,
    Foreign,  ///< A known thing that graphstep does not read.
    Unknown,  ///< Raw weights are this too, since they have no signature.
};

/// How tensors are stored.
enum class TensorStore : std::uint8_t { None, Npy, Npz, Safetensors, SafetensorsIndex, OnnxProto, Json, Folder };

struct FileIdentity {
    FileKind kind = FileKind::Unknown;
    TensorStore store = TensorStore::None;  ///< For Tensors.
    const Format* format = nullptr;         ///< For a Model.
    std::string description;                ///< "a Git LFS pointer". Empty if nothing can be said.
    std::string advice;                     ///< What to do about it, if anything.

    /// Whether readDump() takes it.
    [[nodiscard]] bool isDump() const { return kind == FileKind::Tensors || kind == FileKind::Trace; }
    /// "this is a Git LFS pointer, not `wanted`; fetch the file with 'git lfs pull'".
    [[nodiscard]] std::string insteadOf(std::string_view wanted) const;
};

/// What a file is, by its content and never by its name. It looks only at the start, and at a zip's list of entries,
/// so the file may still prove damaged. Fails only if the file cannot be read.
[[nodiscard]] FileIdentity identify(const InputFile& file);
/// The same, and takes a folder too. That is its model if it has one and no arrays beside it, and otherwise a dump.
[[nodiscard]] FileIdentity identify(const std::string& path);

/// The files directly in a folder that are models and are named like models, in order.
[[nodiscard]] std::vector<std::string> modelsIn(const std::string& folder);

}  // namespace graphstep
