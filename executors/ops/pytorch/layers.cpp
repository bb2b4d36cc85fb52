// Products, attention and recurrent layers.
#include <limits>

#include "executors/kernels/attention.h"
#include "executors/kernels/einsum.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/recurrent.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

/// A product of 16-bit floats is rounded only once its bias is added.
Tensor unrounded(const Tensor& x) {
    return isFloat(x.dtype()) ? widen(x) : x;
}

Values linear(const Call& call) {
    requireSameType(call.self(), call.tensor("weight"));
    const Tensor product = matMul(unrounded(call.self()), unrounded(call.tensor("weight")), {.transposeB = true});
    return {convert(call.has("bias") ? add(product, unrounded(call.tensor("bias"))) : product, call.self().dtype())};
}

Values product(const Call& call) {
    return {matMul(call.self(), call.tensorAt(1))};
}

/// beta * self + alpha * (first @ second). With a beta of zero, even a NaN in self is left out.
Values addedProduct(const Call& call) {
    const auto weighted = [&](const Tensor& x, std::string_view name) {
        return call.has(name) ? multiply(x, convert(call.tensor(name), x.dtype())) : x;
    };
    const Tensor product = weighted(matMul(unrounded(call.tensorAt(1)), unrounded(call.tensorAt(2))), "alpha");
    return {convert(call.real("beta", 1) == 0 ? product : add(product, weighted(unrounded(call.self()), "beta")),
                    call.self().dtype())};
}

Values outerProduct(const Call& call) {
    const std::vector<Tensor> vectors = inOneType({call.self(), call.tensor("vec2")});
    return {multiply(alongAxis(vectors[0], 0, 2), alongAxis(vectors[1], 1, 2))};
}

Values contract(const Call& call) {
    std::vector<Tensor> operands = inOneType(call.tensors("tensors"));
    // Narrow integers become int64 if an axis is summed on its own, as in any sum.
    const bool widens = call.op().wantsOutput(0) && call.op().declaredOutput(0).dtype == DType::I64;
    for (Tensor& operand : operands) {
        operand = widens ? convert(operand, DType::I64) : operand;
    }
    return {einsum(call.op().attribute<std::string>("equation"), operands)};
}

Values attention(const Call& call) {
    const Tensor query = call.tensor("query");
    const Tensor key = call.tensor("key");
    const Tensor value = call.tensor("value");
    // The kernel wants one axis for the batch and one for the heads. PyTorch takes any, and broadcasts them.
    const auto headsOf = [](const Tensor& x) { return x.rank() > 2 ? x.dim(-3) : 1; };
    Shape batch;
    std::int64_t rank = 2;
    for (const Tensor& x : {query, key, value}) {
        requireRankAtLeast(x, 2, "a query, a key or a value");
        batch = broadcastShapes(batch, subShape(x.shape(), 0, std::max<std::int64_t>(x.rank() - 3, 0)));
        rank = std::max(rank, x.rank());
    }
    const auto inFourAxes = [&](const Tensor& x, std::int64_t heads) {
        const Shape inner{heads, x.dim(-2), x.dim(-1)};
        return broadcastTo(x, joined(batch, inner)).reshaped(joined({elementCount(batch)}, inner));
    };
    const std::int64_t keyHeads = std::max(headsOf(key), headsOf(value));
    const std::int64_t heads = headsOf(query) == 1 ? keyHeads : headsOf(query);
    if (!call.flag("enable_gqa") && keyHeads != 1 && keyHeads != heads) {
        fail(ErrorKind::InvalidValue, "the query has {} heads and the key {}, which needs enable_gqa", heads, keyHeads);
    }
    AttentionOptions options{.zerosWhenAllHidden = true, .keptStage = ScoreStage::Weights};
    options.scale = call.has("scale") ? std::optional(call.real("scale")) : std::nullopt;
    options.firstQueryPosition = call.flag("is_causal") ? std::optional<std::int64_t>(0) : std::nullopt;
    if (call.has("attn_mask")) {
        Tensor mask = call.tensor("attn_mask");
        if (mask.dtype() == DType::Bool) {
            mask = select(mask, Tensor::scalar(0.0F), Tensor::scalar(-std::numeric_limits<float>::infinity()));
        }
        options.biases = {batch.size() > 1 && mask.rank() > 3 ? inFourAxes(mask, headsOf(mask)) : mask};
    }
    const Tensor result =
        attendInBlocks(inFourAxes(query, heads), inFourAxes(key, keyHeads), inFourAxes(value, keyHeads), options);
    return {result.reshaped(joined(batch, subShape(result.shape(), rank > 2 ? 1 : 2)))};
}

/// PyTorch stores an LSTM's gates as input, forget, candidate, output, and a GRU's as reset, update, candidate.
RecurrentOptions optionsFor(const Call& call) {
    const std::string& op = call.op().node().op;
    if (op.starts_with("lstm")) {
        return {.cell = Cell::Lstm, .gatePositions = {0, 3, 1, 2}};
    }
    if (op.starts_with("gru")) {
        return {.cell = Cell::Gru, .gatePositions = {1, 0, 2}, .linearBeforeReset = true};
    }
    return {.cell = Cell::Plain, .activations = {{op.starts_with("rnn_relu") ? Unary::Relu : Unary::Tanh}}};
}

std::vector<Tensor> statesOf(const Call& call, const RecurrentOptions& options) {
    std::vector<Tensor> states = call.tensors("hx");
    requireLength(states.size(), options.cell == Cell::Lstm ? 2 : 1, "hx");
    return states;
}

Values recurrentLayers(const Call& call) {
    RecurrentOptions options = optionsFor(call);
    const std::int64_t directions = call.flag("bidirectional") ? 2 : 1;
    options.direction = directions == 2 ? Direction::Both : Direction::Forward;
    const std::int64_t layers = requireInRange(call.integer("num_layers"), 1, largestParameter, "num_layers");
    const std::int64_t each = call.flag("has_biases") ? 4 : 2;
    const std::vector<Tensor> parameters = call.tensors("params");
    if (std::ssize(parameters) == layers * directions * (each + 1) ||
        (call.flag("train") && call.real("dropout") > 0)) {
        fail(ErrorKind::Unsupported,
             "a recurrent layer with projections, or with dropout in training, is not supported");
    }
    requireLength(parameters.size(), layers * directions * each, "params");
    const std::vector<Tensor> states = statesOf(call, options);
    Tensor x = call.flag("batch_first") ? moveAxis(call.self(), 0, 1) : call.self();
    std::vector<Tensor> hidden;
    std::vector<Tensor> cells;
    for (std::int64_t layer = 0; layer < layers; ++layer) {
        const auto parameter = [&](std::int64_t position) {
            const std::int64_t first = layer * directions * each + position;
            return directions == 2 ? stack({parameters[first], parameters[first + each]}, 0)
                                   : unsqueeze(parameters[first], {0});
        };
        const auto state = [&](const Tensor& all) {
            return slice(all, {{0, layer * directions, (layer + 1) * directions}});
        };
        RecurrentInputs inputs{
            .data = x, .weights = parameter(0), .recurrence = parameter(1), .hidden = state(states[0])};
        if (each == 4) {
            inputs.bias = parameter(2);
            inputs.recurrentBias = parameter(3);
        }
        inputs.cellState = states.size() > 1 ? std::optional(state(states[1])) : std::nullopt;
        const RecurrentOutputs outputs = runRecurrent(inputs, options);
        x = moveAxis(outputs.sequence, 1, 2).reshaped({x.dim(0), x.dim(1), directions * outputs.sequence.dim(3)});
        hidden.push_back(outputs.hidden);
        cells.push_back(outputs.cellState);
    }
    return {call.flag("batch_first") ? moveAxis(x, 0, 1) : x, concat(hidden, 0), concat(cells, 0)};
}

Values recurrentCell(const Call& call) {
    const RecurrentOptions options = optionsFor(call);
    const std::vector<Tensor> states = statesOf(call, options);
    const auto lifted = [](const Tensor& x) { return unsqueeze(x, {0}); };
    RecurrentInputs inputs{.data = lifted(call.self()),
                           .weights = lifted(call.tensor("w_ih")),
                           .recurrence = lifted(call.tensor("w_hh")),
                           .hidden = lifted(states[0])};
    inputs.bias = call.has("b_ih") ? std::optional(lifted(call.tensor("b_ih"))) : std::nullopt;
    inputs.recurrentBias = call.has("b_hh") ? std::optional(lifted(call.tensor("b_hh"))) : std::nullopt;
    inputs.cellState = states.size() > 1 ? std::optional(lifted(states[1])) : std::nullopt;
    const RecurrentOutputs outputs = runRecurrent(inputs, options);
    return {squeeze(outputs.hidden, {0}), squeeze(outputs.cellState, {0})};
}

// clang-format off
constexpr Overloads table[] = {
    {"linear", "weight bias", linear},
    {"matmul mm bmm mv dot", "other mat2 vec tensor", product},
    {"addmm[_] addmv[_] baddbmm[_]", "mat1 mat2 mat vec batch1 batch2 beta alpha", addedProduct},
    {"outer", "vec2", outerProduct},
    {"einsum", "equation tensors path", contract},
    {"scaled_dot_product_attention", "query key value attn_mask dropout_p=0 is_causal scale enable_gqa", attention},
    {"lstm.input gru.input rnn_tanh.input rnn_relu.input", "hx params has_biases num_layers dropout train bidirectional batch_first", recurrentLayers},
    {"lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell", "hx w_ih w_hh b_ih b_hh", recurrentCell},
};
// clang-format on

}  // namespace

OverloadTable layerOps() {
    return table;
}

}  // namespace graphstep::pytorchops
