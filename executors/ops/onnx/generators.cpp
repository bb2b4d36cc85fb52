#include <bit>

#include "executors/kernels/generate.h"
#include "executors/kernels/movement.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

Values constantOfShapeOp(const OpCall& op) {
    const auto value = op.attribute<Tensor>("value", Tensor::scalar(0.0F));
    requireSingleElement(value);
    return {broadcastTo(value.reshaped({}), op.integers(0))};
}

Values rangeOp(const OpCall& op) {
    return {range(op.input(0), op.input(1), op.input(2))};
}

Values eyeLikeOp(const OpCall& op) {
    const Tensor& like = op.input(0);
    requireRank(like, 2, "the input");
    return {eye(typeAttribute(op, "dtype", like.dtype()), like.dim(0), like.dim(1), intAttribute(op, "k", 0))};
}

std::uint64_t seedOf(const OpCall& op) {
    return op.seed() ^ std::bit_cast<std::uint64_t>(realAttribute(op, "seed", 0));
}

Tensor uniform(const OpCall& op, const Shape& shape) {
    const double low = realAttribute(op, "low", 0);
    return unary(Unary::Affine, randomUniform(shape, seedOf(op)), realAttribute(op, "high", 1) - low, low);
}

Tensor normal(const OpCall& op, const Shape& shape) {
    return unary(Unary::Affine, randomNormal(shape, seedOf(op)), realAttribute(op, "scale", 1),
                 realAttribute(op, "mean", 0));
}

template <auto Draw>
Values randomOp(const OpCall& op) {
    return {convert(Draw(op, op.attribute<Shape>("shape")), typeAttribute(op, "dtype", DType::F32))};
}

template <auto Draw>
Values randomLikeOp(const OpCall& op) {
    return {convert(Draw(op, op.input(0).shape()), typeAttribute(op, "dtype", op.input(0).dtype()))};
}

Values bernoulliOp(const OpCall& op) {
    const Tensor& chance = floatInput(op, 0);
    const Tensor hits =
        compare(Comparison::Less, randomUniform(chance.shape(), seedOf(op)), convert(chance, DType::F64));
    return {convert(hits, typeAttribute(op, "dtype", chance.dtype()))};
}

Values multinomialOp(const OpCall& op) {
    const Tensor classes = sampleClasses(floatInput(op, 0), intAttribute(op, "sample_size", 1), seedOf(op));
    return {convert(classes, typeAttribute(op, "dtype", DType::I32))};
}

Values dropoutOp(const OpCall& op) {
    const Tensor& data = floatInput(op, 0);
    if (op.scalarInput<std::int64_t>(2, 0) == 0) {
        const DType maskType = op.version() < 10 ? data.dtype() : DType::Bool;
        return {data, op.wantsOutput(1) ? Value(Tensor::filled(maskType, data.shape(), 1)) : Value()};
    }
    const auto ratio = op.scalarInput<double>(1, 0.5);
    if (!(ratio >= 0 && ratio < 1)) {
        fail(ErrorKind::InvalidValue, "the ratio must be in [0, 1); found {}", ratio);
    }
    const Tensor mask =
        compare(Comparison::GreaterOrEqual, randomUniform(data.shape(), seedOf(op)), Tensor::scalar(ratio));
    return {scaled(multiply(data, convert(mask, data.dtype())), 1 / (1 - ratio)), mask};
}

constexpr OpEntry table[] = {
    {.name = "Bernoulli", .since = 15, .run = bernoulliOp, .reads = {1, "dtype seed"}},
    {.name = "ConstantOfShape", .since = 9, .run = constantOfShapeOp, .reads = {1, "value"}},
    {.name = "Dropout", .run = dropoutOp, .reads = {1, "", "is_test<7 ratio"}},
    {.name = "Dropout", .since = 12, .run = dropoutOp, .reads = {3, "seed"}},
    {.name = "EyeLike", .since = 9, .run = eyeLikeOp, .reads = {1, "dtype k"}},
    {.name = "Multinomial", .since = 7, .run = multinomialOp, .reads = {1, "dtype sample_size seed"}},
    {.name = "RandomNormal", .run = randomOp<normal>, .reads = {0, "dtype mean scale seed shape"}},
    {.name = "RandomNormalLike", .run = randomLikeOp<normal>, .reads = {1, "dtype mean scale seed"}},
    {.name = "RandomUniform", .run = randomOp<uniform>, .reads = {0, "dtype high low seed shape"}},
    {.name = "RandomUniformLike", .run = randomLikeOp<uniform>, .reads = {1, "dtype high low seed"}},
    {.name = "Range", .since = 11, .run = rangeOp, .reads = {3, "", "stash_type"}},
};

}  // namespace

OpFamily generatorOps() {
    return table;
}

}  // namespace graphstep::onnxops
