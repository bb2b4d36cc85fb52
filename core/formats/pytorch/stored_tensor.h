#pragma once

#include <cstdint>
#include <string>

#include "core/formats/zip_archive.h"
#include "core/graph/weight.h"

namespace graphstep::pytorchformat {

/// A strided view of a storage, which is a member of an archive. Strides and the offset count elements.
struct StoredTensor {
    ZipArchive::Pointer archive;  ///< Null for a tensor on the meta device, which has no elements.
    std::string storage;
    DType dtype = DType::Unknown;
    Shape shape;
    Shape strides;
    std::int64_t offset = 0;

    /// Fails if the view leaves its storage.
    [[nodiscard]] Weight::Pointer weight() const;

    auto operator<=>(const StoredTensor&) const = default;
};

}  // namespace graphstep::pytorchformat
