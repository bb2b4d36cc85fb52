#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/pytorch/stored_tensor.h"

namespace graphstep::pytorchformat {

/// Something in a pickle that is not a list, a tuple or a dictionary.
struct PickledLeaf {
    std::string key;  ///< Under which the innermost dictionary holds it, if that is text.
    std::optional<StoredTensor> tensor;
    std::optional<std::int64_t> integer;
};

/// The leaves of what torch.save() wrote into `archive`, in order. Nothing is run: the few names that plain tensors
/// need are understood as data, and any other fails as Unsupported, by name.
[[nodiscard]] std::vector<PickledLeaf> readSavedObject(const ZipArchive::Pointer& archive);

}  // namespace graphstep::pytorchformat
