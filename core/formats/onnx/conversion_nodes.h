#pragma once

#include <cstdint>
#include <optional>

#include "core/graph/graph.h"
#include "core/tensor/quantization.h"

// Nodes that join one graph's tensor to another's readers. They run in a graph of any dialect. Each function appends
// nodes and values without linking them, and gives the result.
namespace graphstep::onnxformat {

/// How real numbers are held.
struct Encoding {
    DType type = DType::Unknown;
    std::optional<Quantization> meaning;
};

/// Whether appendConversion() can both read and write it.
[[nodiscard]] bool isConvertible(const Encoding& encoding);

/// `permutation` may be empty. The nodes follow `opset`, or the first later one that has their types. Appends nothing
/// if there is nothing to do.
ValueId appendConversion(Graph& graph, ValueId source, const Encoding& from, const Shape& permutation,
                         const Encoding& to, std::int64_t opset);

/// The same tensor under a second name.
ValueId appendCopy(Graph& graph, ValueId source, std::int64_t opset);

/// The operator set of a graph's standard ONNX nodes, or a recent one if it has none.
[[nodiscard]] std::int64_t opsetOf(const Graph& graph);

}  // namespace graphstep::onnxformat
