#include "executors/kernels/recurrent.h"

#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/quantize.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

struct State {
    Tensor hidden;
    Tensor cell;
};

std::int64_t gateCount(Cell cell) {
    return cell == Cell::Lstm ? 4 : cell == Cell::Gru ? 3 : 1;
}

std::vector<Activation> activationsOf(const RecurrentOptions& options, std::int64_t direction) {
    std::vector<Activation> chosen{{Unary::Sigmoid}, {Unary::Tanh}, {Unary::Tanh}};
    if (options.cell == Cell::Plain) {
        chosen = {{Unary::Tanh}};
    } else if (options.cell == Cell::Gru) {
        chosen.pop_back();
    }
    const std::size_t given = options.activations.size();
    if (given != 0 && given != chosen.size() && given != 2 * chosen.size()) {
        fail(ErrorKind::InvalidValue, "there must be {} activation(s) for each direction; found {}", chosen.size(),
             given);
    }
    if (given != 0) {
        std::copy_n(&options.activations[direction * chosen.size() % given], chosen.size(), chosen.begin());
    }
    return chosen;
}

// The weights of one direction, and the step from one state to the next.
class Layer {
public:
    Layer(const RecurrentInputs& inputs, const RecurrentOptions& options, std::int64_t direction)
        : options_(options), activations_(activationsOf(options, direction)), size_(inputs.recurrence.dim(2)) {
        const DType type = computeType(inputs.data.dtype());
        const std::int64_t gates = gateCount(options.cell);
        const auto ordered = [&](const std::optional<Tensor>& stored) {
            if (!stored) {
                return Tensor::zeros(type, {gates * size_});
            }
            const Tensor own = widen(sliceAt(*stored, 0, direction));
            return options.gatePositions.empty()
                       ? own
                       : pickAlong(own.reshaped({gates, own.size() / gates}), 0, options.gatePositions)
                             .reshaped(own.shape());
        };
        weights_ = ordered(inputs.weights);
        recurrence_ = ordered(inputs.recurrence);
        bias_ = ordered(inputs.bias);
        recurrentBias_ = ordered(inputs.recurrentBias);
        if (options.cell == Cell::Gru) {
            gruRecurrence_ = split(recurrence_, 0, {2 * size_, size_});
            gruBias_ = split(recurrentBias_, 0, {2 * size_, size_});
        }
        if (inputs.peepholes) {
            peepholes_ = splitEvenly(widen(sliceAt(*inputs.peepholes, 0, direction)), 0, 3);
        }
    }

    // What the data adds to the gates, for every step at once.
    [[nodiscard]] Tensor project(const Tensor& data) const { return linear(data, weights_, bias_); }

    [[nodiscard]] State step(const Tensor& projected, const State& state) const {
        if (options_.cell == Cell::Gru) {
            return {gruStep(projected, state.hidden), state.cell};
        }
        const Tensor sums = add(projected, linear(state.hidden, recurrence_, recurrentBias_));
        return options_.cell == Cell::Lstm ? lstmStep(sums, state.cell) : State{activate(0, sums), state.cell};
    }

private:
    [[nodiscard]] Tensor linear(Tensor x, const Tensor& weights, const Tensor& bias) const {
        if (options_.quantizeDynamically) {
            const Quantization fitted = fittedQuantization(x);
            x = dequantize(quantize(x, fitted, {}), fitted, x.dtype());
        }
        return add(matMul(x, weights, {.transposeB = true}), bias);
    }

    static Tensor complement(const Tensor& gate) { return subtract(scalarLike(gate, 1), gate); }

    [[nodiscard]] Tensor activate(std::size_t which, const Tensor& x) const {
        return activations_[which](options_.clip ? clamp(x, -*options_.clip, *options_.clip) : x);
    }

    [[nodiscard]] Tensor gruStep(const Tensor& projected, const Tensor& hidden) const {
        const std::vector<Tensor> parts = split(projected, 1, {2 * size_, size_});
        const std::vector<Tensor> gates =
            splitEvenly(activate(0, add(parts[0], linear(hidden, gruRecurrence_[0], gruBias_[0]))), 1, 2);
        const Tensor& update = gates[0];
        const Tensor& reset = gates[1];
        const Tensor recalled = options_.linearBeforeReset
                                    ? multiply(reset, linear(hidden, gruRecurrence_[1], gruBias_[1]))
                                    : linear(multiply(reset, hidden), gruRecurrence_[1], gruBias_[1]);
        return add(multiply(complement(update), activate(1, add(parts[1], recalled))), multiply(update, hidden));
    }

    [[nodiscard]] State lstmStep(const Tensor& sums, const Tensor& cell) const {
        const std::vector<Tensor> parts = splitEvenly(sums, 1, 4);
        const auto gate = [&](std::size_t which, const Tensor& seen) {
            return activate(0,
                            peepholes_.empty() ? parts[which] : add(parts[which], multiply(peepholes_[which], seen)));
        };
        const Tensor input = gate(0, cell);
        const Tensor forget = options_.coupleForgetGate ? complement(input) : gate(2, cell);
        const Tensor next = add(multiply(forget, cell), multiply(input, activate(1, parts[3])));
        return {multiply(gate(1, next), activations_[2](next)), next};
    }

    const RecurrentOptions& options_;
    std::vector<Activation> activations_;
    std::int64_t size_;
    Tensor weights_;
    Tensor recurrence_;
    Tensor bias_;
    Tensor recurrentBias_;
    std::vector<Tensor> gruRecurrence_;  ///< For the two gates, and for the candidate.
    std::vector<Tensor> gruBias_;
    std::vector<Tensor> peepholes_;
};

void validate(const RecurrentInputs& inputs, const RecurrentOptions& options, std::int64_t directions) {
    requireFloat(inputs.data, "the data");
    requireRank(inputs.data, 3, "the data");
    requireRank(inputs.recurrence, 3, "the recurrence weights");
    const std::int64_t size = requireInRange(inputs.recurrence.dim(2), 1, largestParameter, "the hidden size");
    const std::int64_t gates = gateCount(options.cell);
    const std::int64_t batch = inputs.data.dim(1);
    const auto check = [&](const std::optional<Tensor>& tensor, const Shape& shape, std::string_view role) {
        if (tensor) {
            requireType(*tensor, inputs.data.dtype(), role);
            requireShape(*tensor, shape, role);
        }
    };
    check(inputs.weights, {directions, gates * size, inputs.data.dim(2)}, "the input weights");
    check(inputs.recurrence, {directions, gates * size, size}, "the recurrence weights");
    check(inputs.bias, {directions, gates * size}, "the bias");
    check(inputs.recurrentBias, {directions, gates * size}, "the recurrence bias");
    check(inputs.hidden, {directions, batch, size}, "the initial hidden state");
    check(inputs.cellState, {directions, batch, size}, "the initial cell state");
    check(inputs.peepholes, {directions, 3 * size}, "the peepholes");
    if (inputs.lengths) {
        requireInteger(*inputs.lengths, "the sequence lengths");
        requireShape(*inputs.lengths, {batch}, "the sequence lengths");
    }
    if (!options.gatePositions.empty()) {
        requireLength(normalizeAxes(options.gatePositions, gates).size(), gates, "the gate order");
    }
    requireAllocatable(inputs.data.dtype(), {std::max<std::int64_t>(1, inputs.data.dim(0)), batch, gates * size});
}

}  // namespace

RecurrentOutputs runRecurrent(const RecurrentInputs& inputs, const RecurrentOptions& options) {
    const std::int64_t directions = options.direction == Direction::Both ? 2 : 1;
    validate(inputs, options, directions);
    const Tensor data = widen(inputs.data);
    const std::int64_t steps = data.dim(0);
    const std::int64_t batch = data.dim(1);
    const Tensor zeros = Tensor::zeros(data.dtype(), {batch, inputs.recurrence.dim(2)});
    const Shape lengths = inputs.lengths ? toVector<std::int64_t>(*inputs.lengths) : Shape(batch, steps);
    std::int64_t shortest = steps;
    for (const std::int64_t length : lengths) {
        shortest = std::min(shortest, requireInRange(length, 0, steps, "a sequence length"));
    }
    const Tensor lengthColumn = Tensor::of({batch, 1}, lengths);

    std::vector<Tensor> sequences;
    std::vector<Tensor> hiddens;
    std::vector<Tensor> cells;
    for (std::int64_t direction = 0; direction < directions; ++direction) {
        const Layer layer(inputs, options, direction);
        const bool backwards = direction == 1 || options.direction == Direction::Reverse;
        const auto initial = [&](const std::optional<Tensor>& given) {
            return given ? widen(sliceAt(*given, 0, direction)) : zeros;
        };
        State state{initial(inputs.hidden), initial(inputs.cellState)};
        const Tensor projected = layer.project(data);
        Tensor sequence = Tensor::uninitialized(data.dtype(), joined({steps}, zeros.shape()));
        for (std::int64_t i = 0; i < steps && batch > 0; ++i) {
            throwIfCancelled();
            const std::int64_t time = backwards ? steps - 1 - i : i;
            State next = layer.step(sliceAt(projected, 0, time), state);
            Tensor output = next.hidden;
            if (time >= shortest) {
                const Tensor running = compare(Comparison::Less, Tensor::scalar(time), lengthColumn);
                output = select(running, output, zeros);
                next = {select(running, next.hidden, state.hidden), select(running, next.cell, state.cell)};
            }
            std::copy_n(output.bytes(), output.byteSize(), sequence.mutableBytes() + time * output.byteSize());
            state = next;
        }
        sequences.push_back(sequence);
        hiddens.push_back(state.hidden);
        cells.push_back(state.cell);
    }
    const DType type = inputs.data.dtype();
    return {convert(stack(sequences, 1), type), convert(stack(hiddens, 0), type), convert(stack(cells, 0), type)};
}

}  // namespace graphstep::kernels
