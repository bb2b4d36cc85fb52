#pragma once

#include <cstdint>
#include <string>

#include "core/graph/graph.h"

namespace graphstep::pytorchformat {

/// How PyTorch laid a tensor out when it exported the program, with examples for symbolic sizes.
struct MemoryLayout {
    DType dtype = DType::Unknown;
    std::string device;
    Shape shape;
    Shape strides;  ///< As many as `shape` has.

    [[nodiscard]] bool isContiguous() const;
};

/// What a node's results have to do with the memory of its first input.
enum class Aliasing : std::uint8_t {
    None,
    Same,         ///< The very object, which takes any shape that is later given to either in place.
    Whole,        ///< The same elements in the same places.
    View,         ///< Some or all of them, each at most once.
    Overlapping,  ///< Some may appear several times.
    Opaque,       ///< They may share memory with any input, in a way that graphstep does not follow.
    Written,      ///< The node overwrites its first input, and gives that.
};

[[nodiscard]] Aliasing aliasingOf(const Node& node, const MemoryLayout& input, const MemoryLayout& result);

}  // namespace graphstep::pytorchformat
