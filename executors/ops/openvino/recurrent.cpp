#include "executors/kernels/recurrent.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

RecurrentOptions optionsOf(const OpCall& op, Cell cell) {
    RecurrentOptions options{.cell = cell,
                             .direction = op.choice<Direction>("direction", {{"forward", Direction::Forward},
                                                                             {"reverse", Direction::Reverse},
                                                                             {"bidirectional", Direction::Both}}),
                             .gatePositions = cell == Cell::Lstm ? Shape{1, 3, 0, 2} : Shape(),
                             .linearBeforeReset = op.attribute<bool>("linear_before_reset", false)};
    if (const auto clip = op.attribute<double>("clip", 0); clip > 0) {
        options.clip = clip;
    }
    for (const std::string& word : op.attribute<std::vector<std::string>>("activations", {})) {
        if (word != "sigmoid" && word != "tanh" && word != "relu") {
            fail(ErrorKind::InvalidValue, "the activation '{}' must be one of: sigmoid, tanh, relu", word);
        }
        options.activations.push_back({word == "sigmoid" ? Unary::Sigmoid
                                       : word == "tanh"  ? Unary::Tanh
                                                         : Unary::Relu});
    }
    return options;
}

/// The two biases are summed, but for the candidate's of a GRU that resets after the product: that one comes last.
void setBias(RecurrentInputs& inputs, const Tensor& bias, const RecurrentOptions& options) {
    inputs.bias = bias;
    if (options.cell == Cell::Gru && options.linearBeforeReset) {
        const std::vector<Tensor> gates = splitEvenly(bias, -1, 4);
        const Tensor zeros = Tensor::zeros(bias.dtype(), gates[0].shape());
        inputs.bias = concat({gates[0], gates[1], gates[2]}, -1);
        inputs.recurrentBias = concat({zeros, zeros, gates[3]}, -1);
    }
}

template <Cell Kind>
Values sequence(const OpCall& op) {
    const auto batchSecond = [](const Tensor& tensor) { return transpose(tensor, {1, 0, 2}); };
    const std::size_t lengths = Kind == Cell::Lstm ? 3 : 2;
    const RecurrentOptions options = optionsOf(op, Kind);
    RecurrentInputs inputs{.data = batchSecond(op.input(0)),
                           .weights = op.input(lengths + 1),
                           .recurrence = op.input(lengths + 2),
                           .lengths = op.input(lengths),
                           .hidden = batchSecond(op.input(1))};
    if (Kind == Cell::Lstm) {
        inputs.cellState = batchSecond(op.input(2));
    }
    setBias(inputs, op.input(lengths + 3), options);
    const RecurrentOutputs outputs = runRecurrent(inputs, options);
    return {transpose(outputs.sequence, {2, 1, 0, 3}), batchSecond(outputs.hidden), batchSecond(outputs.cellState)};
}

/// LSTMCell-1 has options that later versions dropped.
void requirePlainCell(const OpCall& op) {
    const bool hasPeepholes =
        op.hasInput(6) && std::ranges::any_of(toVector<double>(op.input(6)), [](double x) { return x != 0; });
    if (hasPeepholes || op.attribute<bool>("input_forget", false) ||
        op.attribute<std::string>("weights_format", "fico") != "fico") {
        fail(ErrorKind::Unsupported, "peepholes, input_forget and a weights_format other than fico are not supported");
    }
}

template <Cell Kind>
Values cell(const OpCall& op) {
    const auto input = [&](std::size_t index) { return unsqueeze(op.input(index), {0}); };
    const std::size_t weights = Kind == Cell::Lstm ? 3 : 2;
    const RecurrentOptions options = optionsOf(op, Kind);
    RecurrentInputs inputs{
        .data = input(0), .weights = input(weights), .recurrence = input(weights + 1), .hidden = input(1)};
    if (Kind == Cell::Lstm) {
        requirePlainCell(op);
        inputs.cellState = input(2);
    }
    if (op.hasInput(weights + 2)) {
        setBias(inputs, input(weights + 2), options);
    }
    const RecurrentOutputs outputs = runRecurrent(inputs, options);
    return {squeeze(outputs.hidden, {0}), squeeze(outputs.cellState, {0})};
}

/// The weights give the size, and none of the three activations has parameters.
constexpr std::string_view implied = "activations_alpha activations_beta hidden_size";

constexpr OpEntry table[] = {
    {.name = "LSTMSequence",
     .since = 5,
     .run = sequence<Cell::Lstm>,
     .reads = {7, "activations clip direction", implied}},
    {.name = "GRUSequence",
     .since = 5,
     .run = sequence<Cell::Gru>,
     .reads = {6, "activations clip direction linear_before_reset", implied}},
    {.name = "RNNSequence",
     .since = 5,
     .run = sequence<Cell::Plain>,
     .reads = {6, "activations clip direction", implied}},
    {.name = "LSTMCell",
     .run = cell<Cell::Lstm>,
     .reads = {7, "activations clip input_forget weights_format", implied}},
    {.name = "GRUCell",
     .since = 3,
     .run = cell<Cell::Gru>,
     .reads = {5, "activations clip linear_before_reset", implied}},
    {.name = "RNNCell", .run = cell<Cell::Plain>, .reads = {5, "activations clip", implied}},
};

}  // namespace

OpFamily recurrentOps() {
    return table;
}

}  // namespace graphstep::openvinoops
