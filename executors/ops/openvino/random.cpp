#include "executors/kernels/normalization.h"
#include "executors/kernels/random_streams.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

/// Two zero seeds ask for other numbers each time; the session's seed stands in, so that a step can be repeated.
RandomStream streamOf(const OpCall& op) {
    const auto seed = std::uint64_t(op.attribute<std::int64_t>("global_seed", 0));
    const auto stream = std::uint64_t(op.attribute<std::int64_t>("op_seed", 0));
    return {op.choice<Generator>("alignment", {{"tensorflow", Generator::Philox}, {"pytorch", Generator::Mersenne}}),
            seed == 0 && stream == 0 ? op.seed() : seed, stream};
}

Values uniform(const OpCall& op) {
    const DType type = typeAttribute(op, "output_type");
    return {drawUniform(op.integers(0), convert(op.input(1), type), convert(op.input(2), type), streamOf(op))};
}

Values multinomial(const OpCall& op) {
    const Tensor weights = op.attribute<bool>("log_probs") ? softmax(op.input(0), -1) : op.input(0);
    const Tensor draws = drawUniform({weights.dim(0), op.scalarInput<std::int64_t>(1)}, Tensor::scalar(0.0),
                                     Tensor::scalar(1.0), streamOf(op));
    return {convert(pickClasses(weights, draws, op.attribute<bool>("with_replacement")),
                    typeAttribute(op, "convert_type"))};
}

constexpr OpEntry table[] = {
    {.name = "RandomUniform", .since = 8, .run = uniform, .reads = {3, "alignment global_seed op_seed output_type"}},
    {.name = "Multinomial",
     .since = 13,
     .run = multinomial,
     .reads = {2, "convert_type global_seed log_probs op_seed with_replacement"}},
};

}  // namespace

OpFamily randomOps() {
    return table;
}

}  // namespace graphstep::openvinoops
