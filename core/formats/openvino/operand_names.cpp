#include "core/formats/openvino/operand_names.h"

#include <algorithm>

#include "core/base/text.h"

namespace graphstep::openvinoformat {
namespace {

constexpr std::pair<std::string_view, std::string_view> typesAndOperands[] = {
    {"BatchNormInference GroupNormalization", "data scale bias mean variance"},
    {"Broadcast Reshape", "data shape axes"},
    {"Convolution ConvolutionBackpropData GroupConvolution GroupConvolutionBackpropData", "X W"},
    {"CumSum Split VariadicSplit", "data axis lengths"},
    {"DetectionOutput", "offsets scores priors"},
    {"FakeQuantize", "data in_low in_high out_low out_high"},
    {"Gather GatherElements GatherND", "data indices axis"},
    {"GRUCell RNNCell", "X H W R B"},
    {"GRUSequence RNNSequence", "X H lengths W R B"},
    {"If", "condition"},
    {"Loop", "trip_count condition"},
    {"LRN MVN NormalizeL2 Squeeze Unsqueeze", "data axes"},
    {"LSTMCell", "X H C W R B"},
    {"LSTMSequence", "X H C lengths W R B"},
    {"NonMaxSuppression", "boxes scores max_boxes iou min_score sigma"},
    {"OneHot", "indices depth on off"},
    {"Pad", "data begin end value"},
    {"PReLU", "data slope"},
    {"PriorBox PriorBoxClustered", "grid image"},
    {"Range", "start stop step"},
    {"ReduceL1 ReduceL2 ReduceLogicalAnd ReduceLogicalOr ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum",
     "data axes"},
    {"ScaledDotProductAttention", "query key value mask scale sink"},
    {"ScatterElementsUpdate ScatterNDUpdate ScatterUpdate", "data indices updates axis"},
    {"Select", "condition then else"},
    {"Slice", "data start stop step axes"},
    {"StridedSlice", "data begin end stride"},
    {"Tile", "data repeats"},
    {"TopK", "data k"},
    {"Transpose", "data order"},
};

}  // namespace

std::vector<std::string> operandNames(std::string_view type) {
    for (const auto& [types, operands] : typesAndOperands) {
        if (std::ranges::count(split(types, ' '), type) > 0) {
            const std::vector<std::string_view> names = split(operands, ' ');
            return {names.begin(), names.end()};
        }
    }
    return {};
}

}  // namespace graphstep::openvinoformat
