#pragma once

#include <optional>

#include "executors/kernels/elementwise.h"

namespace graphstep::kernels {

/// With the order in which this kernel names each cell's gates, and the activations that it takes.
enum class Cell {
    Plain,  ///< One gate; one activation (Tanh).
    Gru,    ///< Update, reset, candidate; one activation for the gates (Sigmoid), one for the candidate (Tanh).
    Lstm,   ///< Input, output, forget, candidate; for the gates (Sigmoid), candidate (Tanh) and cell state (Tanh).
};

enum class Direction { Forward, Reverse, Both };

struct RecurrentOptions {
    Cell cell = Cell::Lstm;
    Direction direction = Direction::Forward;
    /// For each gate in Cell's order, its position in the weights and biases. Empty if that is the stored order.
    /// Weights stored as forget, input, candidate, output are {1, 3, 0, 2}.
    Shape gatePositions;
    /// Empty for the defaults; otherwise those of one direction, or of each in turn.
    std::vector<Activation> activations;
    std::optional<double> clip;      ///< Bounds the magnitude of each gate before its activation.
    bool coupleForgetGate = false;   ///< LSTM: forget = 1 - input.
    bool linearBeforeReset = false;  ///< GRU: the reset gate scales the recurrent product and its bias, not the state.
    /// The data, and the hidden state at each step, are rounded to 8 bits over their own range before each product.
    bool quantizeDynamically = false;
};

/// D is 2 for Direction::Both and 1 otherwise; G is the number of gates and H the hidden size.
struct RecurrentInputs {
    Tensor data;                          ///< [time, batch, inputs].
    Tensor weights;                       ///< [D, G * H, inputs].
    Tensor recurrence;                    ///< [D, G * H, H].
    std::optional<Tensor> bias;           ///< [D, G * H].
    std::optional<Tensor> recurrentBias;  ///< [D, G * H].
    std::optional<Tensor> lengths;    ///< [batch] integers. Past its length an item keeps its state and gives zeros.
    std::optional<Tensor> hidden;     ///< [D, batch, H].
    std::optional<Tensor> cellState;  ///< [D, batch, H].
    std::optional<Tensor> peepholes;  ///< [D, 3 * H]: input, output, forget.
};

struct RecurrentOutputs {
    Tensor sequence;   ///< [time, D, batch, H].
    Tensor hidden;     ///< [D, batch, H].
    Tensor cellState;  ///< [D, batch, H]; zeros unless the cell is an LSTM.
};

[[nodiscard]] RecurrentOutputs runRecurrent(const RecurrentInputs& inputs, const RecurrentOptions& options);

}  // namespace graphstep::kernels
