#pragma once

#include <array>
#include <optional>

#include "executors/kernels/coded.h"

/// One time step of an LSTM whose gates have weights of their own, with the options that recurrent.h lacks: layer
/// normalisation, a projection, a clipped cell, and integer arithmetic.
namespace graphstep::kernels {

/// Input, forget, candidate and output. Without the first, the input gate is 1 less the forget gate.
template <typename Gate>
using Gates = std::array<std::optional<Gate>, 4>;

struct LstmState {
    Tensor output;  ///< [batch, outputs].
    Tensor cell;    ///< [batch, cells].
};

using TensorFunction = std::function<Tensor(const Tensor&)>;

struct RealGate {
    TensorFunction ofInput;  ///< The products with its two matrices.
    TensorFunction ofOutput;
    Tensor bias;
    std::optional<Tensor> peephole;
    std::optional<Tensor> norm;  ///< With it, the gate is normalised and scaled before its bias is added.
};

struct RealLstm {
    Gates<RealGate> gates;
    TensorFunction activation;  ///< Of the candidate and of the cell.
    TensorFunction projection;  ///< With its bias. May be empty.
    float cellClip = 0;         ///< Both only if positive.
    float projectionClip = 0;
};

[[nodiscard]] LstmState stepLstm(const RealLstm& lstm, const Tensor& input, const LstmState& state);

struct CodedGate {
    Coded weights;
    Coded recurrence;
    Tensor bias;
    std::optional<Coded> peephole;
    std::optional<Coded> norm;
    float scale = 0x1p-12F;  ///< Of its 16-bit sum, which differs from this only before a normalisation.
};

/// Inputs and outputs have 8 bits, and gates and the cell 16. The activation is tanh.
struct CodedLstm {
    Gates<CodedGate> gates;
    Coding input;
    Coding hidden;  ///< Before the projection.
    Coding output;
    float cellScale = 0x1p-11F;  ///< A power of two.
    std::optional<Coded> projection;
    std::optional<Tensor> projectionBias;
    float cellClip = 0;
    float projectionClip = 0;
};

[[nodiscard]] LstmState stepLstm(const CodedLstm& lstm, const Tensor& input, const LstmState& state);

}  // namespace graphstep::kernels
