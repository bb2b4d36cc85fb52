#include "executors/kernels/recurrent.h"

#include "core/base/text.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/quantize.h"
#include "executors/kernels/shapes.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

struct NamedActivation {
    std::string_view name;
    int parameters;
    Activation defaults;
};

constexpr NamedActivation knownActivations[] = {
    {"Relu", 0, {Unary::Relu}},
    {"Tanh", 0, {Unary::Tanh}},
    {"Sigmoid", 0, {Unary::Sigmoid}},
    {"Affine", 2, {Unary::Affine}},
    {"LeakyRelu", 1, {Unary::LeakyRelu, 0.01F}},
    {"ThresholdedRelu", 1, {Unary::ThresholdedRelu}},
    {"ScaledTanh", 2, {Unary::ScaledTanh, 1, 1}},
    {"HardSigmoid", 2, {Unary::HardSigmoid, 0.2F, 0.5}},
    {"Elu", 1, {Unary::Elu}},
    {"Softsign", 0, {Unary::Softsign}},
    {"Softplus", 0, {Unary::Softplus}},
};

const NamedActivation& activationNamed(const std::string& word) {
    std::vector<std::string> names;
    for (const NamedActivation& known : knownActivations) {
        if (toLower(known.name) == toLower(word)) {
            return known;
        }
        names.emplace_back(known.name);
    }
    fail(ErrorKind::InvalidValue, "an activation must be one of {}; found '{}'", join(names, ", "), printable(word));
}

// Each function takes the next alpha and beta only if it has a use for them.
std::vector<Activation> activationsOf(const OpCall& op) {
    const std::vector<double> alphas = realsAttribute(op, "activation_alpha");
    const std::vector<double> betas = realsAttribute(op, "activation_beta");
    auto alpha = alphas.begin();
    auto beta = betas.begin();
    std::vector<Activation> activations;
    for (const std::string& word : stringsAttribute(op, "activations")) {
        const NamedActivation& known = activationNamed(word);
        Activation& activation = activations.emplace_back(known.defaults);
        if (known.parameters >= 1 && alpha != alphas.end()) {
            activation.alpha = *alpha++;
        }
        if (known.parameters == 2 && beta != betas.end()) {
            activation.beta = *beta++;
        }
    }
    return activations;
}

Values run(const OpCall& op, Cell cell, const Tensor& weights, const Tensor& recurrence, bool quantized = false) {
    const bool batchFirst = flagAttribute(op, "layout");
    const auto swapped = [&](const Tensor& tensor) { return batchFirst ? moveAxis(tensor, 0, 1) : tensor; };
    const auto state = [&](std::size_t index) {
        return op.hasInput(index) ? std::optional(swapped(op.input(index))) : std::nullopt;
    };
    RecurrentInputs inputs{.data = swapped(op.input(0)),
                           .weights = weights,
                           .recurrence = recurrence,
                           .lengths = inputIfGiven(op, 4),
                           .hidden = state(5),
                           .cellState = state(6),
                           .peepholes = inputIfGiven(op, 7)};
    if (op.hasInput(3)) {
        const std::vector<Tensor> halves = splitEvenly(op.input(3), 1, 2);
        inputs.bias = halves[0];
        inputs.recurrentBias = halves[1];
    }
    const std::int64_t size = recurrence.dim(-1);
    requireInRange(intAttribute(op, "hidden_size", size), size, size, "hidden_size, for these weights,");
    const RecurrentOptions options{
        .cell = cell,
        .direction = op.choice<Direction>(
            "direction",
            {{"forward", Direction::Forward}, {"reverse", Direction::Reverse}, {"bidirectional", Direction::Both}}),
        .activations = activationsOf(op),
        .clip = op.hasAttribute("clip") ? std::optional(op.attribute<double>("clip")) : std::nullopt,
        .coupleForgetGate = flagAttribute(op, "input_forget"),
        .linearBeforeReset = flagAttribute(op, "linear_before_reset"),
        .quantizeDynamically = quantized};
    const RecurrentOutputs out = runRecurrent(inputs, options);
    Values outputs{batchFirst ? moveAxis(out.sequence, 2, 0) : out.sequence, swapped(out.hidden)};
    if (cell == Cell::Lstm) {
        outputs.emplace_back(swapped(out.cellState));
    }
    return outputs;
}

template <Cell Kind>
Values recurrentOp(const OpCall& op) {
    return run(op, Kind, op.input(1), op.input(2));
}

Values dynamicQuantizeLstmOp(const OpCall& op) {
    // Stored transposed, with a scale and a zero point for each direction or for each of its columns.
    const auto weights = [&](std::size_t index, std::size_t scale) {
        const auto parameter = [&](std::size_t at) { return reshape(op.input(at), {op.input(index).dim(0), 1, -1}); };
        const Tensor steps = convert(withoutZeroPoint(op.input(index), parameter(scale + 1)), DType::F32);
        return transpose(multiply(steps, parameter(scale)), {0, 2, 1});
    };
    return run(op, Cell::Lstm, weights(1, 8), weights(2, 10), true);
}

constexpr OpEntry table[] = {
    {.name = "GRU",
     .run = recurrentOp<Cell::Gru>,
     .reads = {6, "activation_alpha activation_beta activations clip direction hidden_size layout linear_before_reset",
               "output_sequence<7"}},
    {.name = "LSTM",
     .run = recurrentOp<Cell::Lstm>,
     .reads = {8, "activation_alpha activation_beta activations clip direction hidden_size input_forget layout",
               "output_sequence<7"}},
    {.name = "RNN",
     .run = recurrentOp<Cell::Plain>,
     .reads = {6, "activation_alpha activation_beta activations clip direction hidden_size layout",
               "output_sequence<7"}},
    {.domain = microsoftDomain,
     .name = "DynamicQuantizeLSTM",
     .run = dynamicQuantizeLstmOp,
     .reads = {12, "activation_alpha activation_beta activations clip direction hidden_size input_forget layout"}},
};

}  // namespace

OpFamily recurrentOps() {
    return table;
}

}  // namespace graphstep::onnxops
