#include "executors/kernels/linear_attention.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/parallel.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

Tensor repeatedTo(const Tensor& x, std::int64_t heads) {
    const std::int64_t times = exactQuotient(heads, x.dim(1), "the smaller number of heads");
    return times == 1 ? x
                      : tile(unsqueeze(x, {2}), {1, 1, times, 1, 1}).reshaped({x.dim(0), heads, x.dim(2), x.dim(3)});
}

}  // namespace

LinearlyAttended attendLinearly(const Tensor& query, const Tensor& key, const Tensor& value,
                                const LinearAttentionOptions& options) {
    const std::int64_t batch = query.dim(0);
    const std::int64_t tokens = query.dim(2);
    const std::int64_t keySize = requireInRange(query.dim(3), 1, largestParameter, "the size of a key");
    const std::int64_t valueHeads = value.dim(1);
    const std::int64_t resultHeads = std::max(query.dim(1), valueHeads);
    requireShape(key, {batch, key.dim(1), tokens, keySize}, "the key");
    requireShape(value, {batch, valueHeads, tokens, value.dim(3)}, "the value");
    const Shape stateShape{batch, valueHeads, keySize, value.dim(3)};
    Tensor state = options.state ? *options.state : Tensor::zeros(DType::F32, stateShape);
    requireShape(state, stateShape, "the past state");
    if (options.decay) {
        requireShape(*options.decay, {batch, valueHeads, tokens, options.decay->dim(3) == 1 ? 1 : keySize},
                     "the decay");
    }
    if (options.rate) {
        requireShape(*options.rate, {batch, options.rate->dim(1) == 1 ? 1 : valueHeads, tokens, 1}, "the rate");
    }
    if (options.keepsEveryState) {
        requireAllocatable(DType::F32, joined({tokens}, stateShape));
    }

    const Tensor queries = repeatedTo(query, resultHeads);
    const Tensor keys = repeatedTo(key, valueHeads);
    std::vector<Tensor> results{Tensor::zeros(DType::F32, {batch, resultHeads, 0, value.dim(3)})};
    std::vector<Tensor> states{Tensor::zeros(DType::F32, {batch, 0, valueHeads, keySize, value.dim(3)})};
    for (std::int64_t token = 0; token < tokens; ++token) {
        throwIfCancelled();
        const auto row = [&](const Tensor& x) { return slice(x, {{2, token, token + 1}}); };
        const auto column = [&](const Tensor& x) { return moveAxis(row(x), 3, 2); };
        if (options.decay) {
            state = multiply(state, unary(Unary::Exp, column(*options.decay)));
        }
        const Tensor written =
            options.rate ? multiply(row(*options.rate), subtract(row(value), matMul(row(keys), state))) : row(value);
        state = add(state, multiply(column(keys), written));
        results.push_back(matMul(row(queries), repeatedTo(state, resultHeads)));
        if (options.keepsEveryState) {
            states.push_back(unsqueeze(state, {1}));
        }
    }
    return {scaled(concat(results, 2), options.scale.value_or(1 / std::sqrt(double(keySize)))), state,
            options.keepsEveryState ? std::optional(concat(states, 1)) : std::nullopt};
}

}  // namespace graphstep::kernels
