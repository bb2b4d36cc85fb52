#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/tensor/value.h"

namespace graphstep {

struct NamedValue {
    std::string name;  ///< Empty if the file gives none.
    Value value;
};

struct Graph;
class InputFile;

/// The type of the tensor of that name, or Unknown. It is asked only where a file does not say: in JSON, and for the
/// one-byte types of ml_dtypes. The name is empty if the file gives none.
using WantedType = std::function<DType(const std::string& name)>;
/// The types that a graph gives its values.
[[nodiscard]] WantedType typesIn(const Graph& graph);

/// The tensors of a .npy, .npz, .safetensors (or an index of several), JSON or ONNX .pb file, told apart by content.
[[nodiscard]] std::vector<NamedValue> readTensorFile(const std::string& path, const WantedType& wanted = {});

/// Opens a model's raw weights. Fails on a foreign file, whose bytes would otherwise be taken for numbers.
[[nodiscard]] std::shared_ptr<const InputFile> openWeightsFile(const std::string& path);
/// Whether a file of weights is a .npz or a .safetensors rather than raw bytes. Fails on a foreign file.
[[nodiscard]] bool isTensorArchive(const std::string& path);

/// Types that NumPy lacks are widened: bf16 and the 8- and 4-bit floats to f32, narrow integers to 8 bits.
void writeNpy(const std::string& path, const Tensor& tensor);
/// Keys are the exact names. The items of a container are saved as "name[0]", "name[1]" and so on.
void writeNpz(const std::string& path, const std::vector<NamedValue>& values);

}  // namespace graphstep
