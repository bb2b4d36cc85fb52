// Layers that overwrite a variable tensor. Its input gives the first state, and a variable of its name the later ones.
#include <algorithm>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "executors/kernels/coded_elementwise.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/lstm_steps.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/q_format.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/tflite/tflite_ops.h"

namespace graphstep::tfliteops {
namespace {

using namespace kernels;

const std::string& stateName(const OpCall& op, std::size_t input) {
    static_cast<void>(op.input(input));
    return op.graph().value(op.node().input(input)).name();
}

Tensor stateAt(const OpCall& op, std::size_t input, const Shape& shape) {
    const auto kept = op.variables().find(stateName(op, input));
    const Tensor& state = kept != op.variables().end() ? kept->second.tensor() : op.input(input);
    requireLength(state.size(), elementCount(shape), "the state");
    return state.reshaped(shape);
}

TensorFunction cellActivation(const OpCall& op) {
    if (op.attribute<std::string>("fused_activation_function", "") == "TANH") {
        return Activation{Unary::Tanh};
    }
    return [&op](const Tensor& x) { return activated(op, x); };
}

/// An operator for a single step takes [batch, inputs], and one for a sequence has a time axis as well.
class Sequence {
public:
    explicit Sequence(const OpCall& op)
        : data_(op.input(0)), timeAxis_(op.attribute<bool>("time_major", true) ? 0 : 1) {
        requireRank(data_, op.hasAttribute("time_major") ? 3 : 2, "the input");
    }

    [[nodiscard]] std::int64_t batch() const { return data_.dim(data_.rank() == 2 ? 0 : 1 - timeAxis_); }

    /// What `step` gives for each time, in the input's arrangement.
    [[nodiscard]] Tensor map(const TensorFunction& step) const {
        if (data_.rank() == 2) {
            return step(data_);
        }
        requireInRange(data_.size(), 1, INT64_MAX, "the size of the input");
        std::vector<Tensor> outputs;
        for (std::int64_t time = 0; time < data_.dim(timeAxis_); ++time) {
            throwIfCancelled();
            outputs.push_back(step(sliceAt(data_, timeAxis_, time)));
        }
        return stack(outputs, timeAxis_);
    }

private:
    const Tensor& data_;
    std::int64_t timeAxis_;
};

Values rnn(const OpCall& op) {
    constexpr std::size_t stateInput = 4;
    const Sequence sequence(op);
    const TensorFunction ofInput = denseProduct(op, 1);
    const TensorFunction ofState = denseProduct(op, 2);
    const TensorFunction activation = cellActivation(op);
    const std::int64_t units = op.input(1).dim(0);
    requireShape(op.input(2), {units, units}, "the recurrence");
    requireShape(floatInput(op, 3), {units}, "the bias");
    Tensor state = stateAt(op, stateInput, {sequence.batch(), units});
    const Values results = asDeclared(op, {sequence.map([&](const Tensor& x) {
                                          return state = activation(add(add(op.input(3), ofInput(x)), ofState(state)));
                                      })});
    op.variables()[stateName(op, stateInput)] = state;
    return results;
}

/// Where an LSTM's operands lie among its inputs. Those of the gates are followed by the other gates'.
namespace lstm {
constexpr std::size_t weights = 1;
constexpr std::size_t recurrence = 5;
constexpr std::size_t peepholes[] = {9, 10, SIZE_MAX, 11};
constexpr std::size_t bias = 12;
constexpr std::size_t projection = 16;
constexpr std::size_t projectionBias = 17;
constexpr std::size_t output = 18;
constexpr std::size_t cell = 19;
constexpr std::size_t norm = 20;
constexpr std::size_t inputs = 24;
}  // namespace lstm

RealLstm realLstm(const OpCall& op) {
    const auto optional = [&](std::size_t input) {
        return op.hasInput(input) ? std::optional(realInput(op, input)) : std::nullopt;
    };
    RealLstm cell{.activation = cellActivation(op),
                  .cellClip = float(op.attribute<double>("cell_clip")),
                  .projectionClip = float(op.attribute<double>("proj_clip"))};
    for (std::size_t gate = 0; gate < cell.gates.size(); ++gate) {
        if (op.hasInput(lstm::weights + gate)) {
            cell.gates[gate] = {denseProduct(op, lstm::weights + gate), denseProduct(op, lstm::recurrence + gate),
                                floatInput(op, lstm::bias + gate), optional(lstm::peepholes[gate]),
                                optional(lstm::norm + gate)};
        }
    }
    if (op.hasInput(lstm::projection)) {
        cell.projection = [product = denseProduct(op, lstm::projection), bias = optional(lstm::projectionBias)](
                              const Tensor& x) { return bias ? add(product(x), *bias) : product(x); };
    }
    return cell;
}

CodedLstm codedLstm(const OpCall& op) {
    // Four for the gates before their normalisation, and one for the output before its projection.
    constexpr std::size_t intermediates = 5;
    const auto scales = op.attribute<std::vector<double>>("intermediate_scales", {});
    const auto zeros = op.attribute<std::vector<std::int64_t>>("intermediate_zero_points", {});
    if (scales.size() != intermediates || zeros.size() != intermediates || op.input(0).dtype() != DType::I8 ||
        op.attribute<std::string>("fused_activation_function") != "TANH") {
        fail(ErrorKind::Unsupported,
             "an integer LSTM needs i8 data, TANH and {} intermediate scales; found {}, {} and {}", intermediates,
             name(op.input(0).dtype()), op.attribute<std::string>("fused_activation_function"), scales.size());
    }
    const auto optional = [&](std::size_t input) {
        return op.hasInput(input) ? std::optional(coded(op, input)) : std::nullopt;
    };
    CodedLstm cell{.input = codingOf(op, op.node().input(0)),
                   .hidden = {DType::I8, float(scales.back()), zeros.back()},
                   .output = codingOf(op, op.node().input(lstm::output)),
                   .cellScale = codingOf(op, op.node().input(lstm::cell)).scale,
                   .projection = optional(lstm::projection),
                   .cellClip = float(op.attribute<double>("cell_clip")),
                   .projectionClip = float(op.attribute<double>("proj_clip"))};
    if (op.hasInput(lstm::projectionBias)) {
        cell.projectionBias = op.input(lstm::projectionBias);
    }
    for (std::size_t gate = 0; gate < cell.gates.size(); ++gate) {
        if (op.hasInput(lstm::weights + gate)) {
            CodedGate& made = cell.gates[gate].emplace(
                CodedGate{coded(op, lstm::weights + gate), coded(op, lstm::recurrence + gate),
                          op.input(lstm::bias + gate), optional(lstm::peepholes[gate]), optional(lstm::norm + gate)});
            made.scale = made.norm ? float(scales[gate]) : made.scale;
        }
    }
    return cell;
}

Values longShortTermMemory(const OpCall& op) {
    const Sequence sequence(op);
    const Tensor& forgetRecurrence = op.input(lstm::recurrence + 1);
    LstmState state{stateAt(op, lstm::output, {sequence.batch(), forgetRecurrence.dim(1)}),
                    stateAt(op, lstm::cell, {sequence.batch(), forgetRecurrence.dim(0)})};
    const auto run = [&](const auto& cell) {
        return sequence.map([&](const Tensor& x) { return (state = stepLstm(cell, x, state)).output; });
    };
    const Values results = asDeclared(op, {isCoded(op) ? run(codedLstm(op)) : run(realLstm(op))});
    op.variables()[stateName(op, lstm::output)] = state.output;
    op.variables()[stateName(op, lstm::cell)] = state.cell;
    return results;
}

/// Each filter remembers its last features and weighs them over time. A unit adds up `rank` filters.
Values svdf(const OpCall& op) {
    constexpr std::size_t stateInput = 4;
    requireRank(op.input(0), 2, "the input");
    requireRank(op.input(2), 2, "the time weights");
    const std::int64_t batch = op.input(0).dim(0);
    const std::int64_t filters = op.input(2).dim(0);
    const std::int64_t memory = op.input(2).dim(1);
    const auto rank = op.attribute<std::int64_t>("rank");
    const std::int64_t units = exactQuotient(filters, rank, "the number of filters");
    Tensor state = stateAt(op, stateInput, {batch, filters, memory});
    const auto remember = [&](const Tensor& features) {
        state = concat({slice(state, {{2, 1, memory}}), unsqueeze(features, {2})}, 2);
    };
    const auto sums = [&](const Tensor& remembered, const Tensor& weights) {
        const Tensor terms = multiply(remembered, weights).reshaped({batch, units, rank * memory});
        Tensor total = reduce(Reduction::Sum, terms, {2}, false);
        if (!op.hasInput(3)) {
            return total;
        }
        requireShape(op.input(3), {units}, "the bias");
        return add(total, op.input(3));
    };
    Tensor result;
    if (isCoded(op)) {
        // LiteRT demands RELU here, and then does not apply it.
        const Coded input = coded(op);
        const Coded features = coded(op, 1);
        const Coded times = coded(op, 2);
        const Coding kept = codingOf(op, op.node().input(stateInput));
        const Coding output = codingOf(op, op.node().output(0));
        remember(mapCodes({matMul(input.centred(), features.centred(), {.transposeB = true})}, kept,
                          qformat::Multiplier::of(input.scale * features.scale / kept.scale)));
        result = mapCodes({sums(Coded{state, kept.scale, kept.zero}.centred(), times.centred())}, output,
                          qformat::Multiplier::of(kept.scale * times.scale / output.scale));
    } else {
        remember(denseProduct(op, 1)(floatInput(op)));
        result = cellActivation(op)(sums(state, realInput(op, 2)));
    }
    const Values results = asDeclared(op, {result});
    op.variables()[stateName(op, stateInput)] = state;
    return results;
}

constexpr std::string_view rnnOptions = "fused_activation_function asymmetric_quantize_inputs time_major";
constexpr Reading lstmReading{
    lstm::inputs, "fused_activation_function asymmetric_quantize_inputs time_major cell_clip proj_clip intermediate_*",
    "kernel_type=full diagonal_recurrent_tensors=0"};

constexpr OpEntry table[] = {
    {.name = "RNN", .run = rnn, .reads = {5, rnnOptions}, .stateful = true},
    {.name = "UNIDIRECTIONAL_SEQUENCE_RNN", .run = rnn, .reads = {5, rnnOptions}, .stateful = true},
    {.name = "LSTM", .run = longShortTermMemory, .reads = lstmReading, .stateful = true},
    {.name = "UNIDIRECTIONAL_SEQUENCE_LSTM", .run = longShortTermMemory, .reads = lstmReading, .stateful = true},
    {.name = "SVDF",
     .run = svdf,
     .reads = {5, "rank fused_activation_function asymmetric_quantize_inputs"},
     .stateful = true},
};

}  // namespace

OpFamily recurrentOps() {
    return table;
}

}  // namespace graphstep::tfliteops
