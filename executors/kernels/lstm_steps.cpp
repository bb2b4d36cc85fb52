#include "executors/kernels/lstm_steps.h"

#include "executors/kernels/elementwise.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/q_format.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

using namespace qformat;

enum GateIndex { inputGate, forgetGate, candidateGate, outputGate };

constexpr int width = 16;
constexpr Coding sixteenBits{.type = DType::I16};
constexpr Coding thirtyTwoBits{.type = DType::I32};

template <typename Gate>
void requireGates(const Gates<Gate>& gates) {
    if (!gates[forgetGate] || !gates[candidateGate] || !gates[outputGate]) {
        fail(ErrorKind::InvalidValue, "only the input gate of an LSTM may lack its weights");
    }
}

Tensor clipped(const Tensor& x, double bound) {
    return bound > 0 ? clamp(x, -bound, bound) : x;
}

/// I32: (x - zero) times the transposed weights, plus the bias, rescaled.
Tensor rescaledProduct(const Coded& x, const Coded& weights, const Tensor* bias, float resultScale) {
    const Tensor sums = matMul(x.centred(), weights.centred(), {.transposeB = true});
    return mapCodes({bias != nullptr ? add(sums, convert(*bias, DType::I32)) : sums}, thirtyTwoBits,
                    Multiplier::of(weights.scale * x.scale / resultScale));
}

/// The mean and the deviation carry 10 fraction bits. The result has 12.
Tensor normalized(const Tensor& sums, const Coded& norm, const Tensor& bias) {
    requireShape(norm.codes, {sums.dim(-1)}, "the coefficients of a normalisation");
    requireShape(bias, {sums.dim(-1)}, "a bias");
    requireType(norm.codes, DType::I16, "the coefficients of a normalisation");
    const auto gains = toVector<Raw>(norm.codes);
    const auto offsets = toVector<std::int32_t>(bias);
    Multiplier factor = Multiplier::of(norm.scale);
    factor.exponent += 12;
    const Raw leastVariance = std::max<Raw>(1, saturated(roundedAway(std::trunc(10000 * norm.scale)), 32));
    return mapRows({sums}, sixteenBits, [&](std::span<Raw> row) {
        Raw sum = 0;
        Raw squares = 0;
        for (const Raw value : row) {
            sum += value;
            squares += value * value;
        }
        const Raw mean = sum * 1024 / std::ssize(row);
        const Raw variance = (squares * ((1 << 20) / std::ssize(row)) - mean * mean) / (1 << 20);
        const Multiplier inverse = inverseRoot(variance < 1 ? leastVariance : variance);
        for (std::size_t i = 0; i < row.size(); ++i) {
            row[i] = factor(shiftedRight(inverse(1024 * row[i] - mean) * gains[i] + offsets[i], 10));
        }
    });
}

}  // namespace

LstmState stepLstm(const RealLstm& lstm, const Tensor& input, const LstmState& state) {
    requireGates(lstm.gates);
    const auto sumOf = [&](GateIndex index, const Tensor& cell) {
        const RealGate& gate = *lstm.gates[index];
        Tensor sum = add(gate.ofInput(input), gate.ofOutput(state.output));
        requireShape(sum, cell.shape(), "a gate");
        sum = gate.peephole ? add(sum, multiply(*gate.peephole, cell)) : sum;
        sum = gate.norm ? normalize(sum, {.axes = {1}, .epsilon = 1e-8, .scale = &*gate.norm}).result : sum;
        return add(sum, gate.bias);
    };
    const Tensor forget = unary(Unary::Sigmoid, sumOf(forgetGate, state.cell));
    const Tensor admit = lstm.gates[inputGate] ? unary(Unary::Sigmoid, sumOf(inputGate, state.cell))
                                               : unary(Unary::Affine, forget, -1, 1);
    const Tensor candidate = lstm.activation(sumOf(candidateGate, state.cell));
    const Tensor cell = clipped(add(multiply(forget, state.cell), multiply(admit, candidate)), lstm.cellClip);
    const Tensor hidden = multiply(unary(Unary::Sigmoid, sumOf(outputGate, cell)), lstm.activation(cell));
    return {lstm.projection ? clipped(lstm.projection(hidden), lstm.projectionClip) : hidden, cell};
}

LstmState stepLstm(const CodedLstm& lstm, const Tensor& input, const LstmState& state) {
    requireGates(lstm.gates);
    requireType(state.cell, DType::I16, "the cell state");
    const int cellExponent =
        int(requireInRange(roundedAway(std::log2(lstm.cellScale)), -15, -9, "the power of two of the cell's scale"));
    const auto gateOf = [&](GateIndex index, const Tensor& cell) {
        const CodedGate& gate = *lstm.gates[index];
        Tensor sum = encode(rescaledProduct({input, lstm.input.scale, lstm.input.zero}, gate.weights,
                                            gate.norm ? nullptr : &gate.bias, gate.scale),
                            sixteenBits);
        const auto accumulate = [&](const Tensor& more) {
            sum = encode(add(convert(sum, DType::I32), more), sixteenBits);
        };
        accumulate(
            rescaledProduct({state.output, lstm.output.scale, lstm.output.zero}, gate.recurrence, nullptr, gate.scale));
        requireShape(sum, cell.shape(), "a gate");
        if (gate.peephole) {
            const Multiplier factor =
                Multiplier::of(float(std::ldexp(1.0, cellExponent) * gate.peephole->scale / gate.scale));
            accumulate(mapCodes(*gate.peephole, {cell}, thirtyTwoBits,
                                [&](Raw weight, Raw value) { return factor(weight * value); }));
        }
        return Coded{mapCodes({gate.norm ? normalized(sum, *gate.norm, gate.bias) : sum}, sixteenBits, [&](Raw value) {
            return index == candidateGate ? hyperbolicTangent(value, 3, width) : logistic(value, 3, width);
        })};
    };
    const auto times = [](const Coded& a, const Coded& b, int shift) {
        return mapCodes(a, b, thirtyTwoBits,
                        [shift](Raw x, Raw y) { return std::int16_t(shiftedRight(x * y, shift)); });
    };
    const auto inCodes = [](float bound, float scale) { return std::trunc(bound / scale); };

    const Coded forget = gateOf(forgetGate, state.cell);
    const Coded admit = lstm.gates[inputGate]
                            ? gateOf(inputGate, state.cell)
                            : Coded{mapCodes(forget, sixteenBits, [](Raw value) { return INT16_MAX - value; })};
    const Tensor sum =
        add(times(forget, {state.cell}, 15), times(admit, gateOf(candidateGate, state.cell), 30 + cellExponent));
    const Tensor cell = clipped(encode(sum, sixteenBits), std::min(inCodes(lstm.cellClip, lstm.cellScale), 32767.0F));

    const Multiplier toHidden = Multiplier::of(float(0x1p-30 / lstm.hidden.scale));
    const Tensor hidden = mapCodes(gateOf(outputGate, cell), {cell}, lstm.hidden, [&](Raw gate, Raw value) {
        return toHidden(gate * hyperbolicTangent(value, 15 + cellExponent, width));
    });
    if (!lstm.projection) {
        return {hidden, cell};
    }
    const Tensor projected = rescaledProduct({hidden, lstm.hidden.scale, lstm.hidden.zero}, *lstm.projection,
                                             lstm.projectionBias ? &*lstm.projectionBias : nullptr, lstm.output.scale);
    return {clipped(encode(projected, lstm.output), std::min(inCodes(lstm.projectionClip, lstm.output.scale), 127.0F)),
            cell};
}

}  // namespace graphstep::kernels
