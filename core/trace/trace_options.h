#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace graphstep {

enum class TraceFormat : std::uint8_t { Json, Chrome };

struct TraceOptions {
    TraceFormat format = TraceFormat::Json;
    bool withTensors = false;        ///< Also writes the outputs' elements, to a .npz of the same stem.
    std::vector<std::string> nodes;  ///< Keeps steps whose node matches one of these shell patterns; empty keeps all.
    std::vector<std::string> ops;    ///< Likewise for the operator type.
    std::string engine;              ///< The real engine that computed the steps, if one did.
};

}  // namespace graphstep
