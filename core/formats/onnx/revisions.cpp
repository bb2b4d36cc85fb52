#include "core/formats/onnx/revisions.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"

namespace graphstep::onnxformat {
namespace {

constexpr std::pair<std::string_view, std::int64_t> newestOpsets[] = {
    {"", 29},
    {"ai.onnx.ml", 5},
    {"ai.onnx.preview", 1},
    {"com.microsoft", 1},
};

/// The operators of the default domain that libonnx 1.22 has, and the operator set that has changed each since.
constexpr std::pair<std::int64_t, std::string_view> revisions[] = {
    {25, "Attention"},
    {28,
     "BitShift Cast Celu Compress DepthToSpace DequantizeLinear Einsum Mod OneHot Optional OptionalGetElement "
     "OptionalHasElement QuantizeLinear ReduceLogSum ReduceLogSumExp ReverseSequence SpaceToDepth Unique"},
    {29,
     "CausalConvWithState GatherND Gemm HammingWindow LinearAttention MeanVarianceNormalization ScatterElements "
     "ScatterND"},
};

}  // namespace

std::int64_t newestKnownOpset(std::string_view domain) {
    const auto* found = std::ranges::find(newestOpsets, domain, [](const auto& entry) { return entry.first; });
    return found != std::end(newestOpsets) ? found->second : INT64_MAX;
}

bool outdatesLibrary(const Node& node) {
    const auto revises = [&](const auto& revision) {
        return node.version >= revision.first && std::ranges::count(split(revision.second, ' '), node.op) > 0;
    };
    return node.version > newestKnownOpset(node.domain) ||
           (node.domain.empty() && std::ranges::any_of(revisions, revises));
}

}  // namespace graphstep::onnxformat
