#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/sorting.h"
#include "executors/kernels/strided.h"
#include "executors/ops/onnx/adapting.h"

// The operators of ai.onnx.ml that prepare features and present results.
namespace graphstep::onnxops {
namespace {

// One value, or one for each feature.
Tensor perFeature(const OpCall& op, std::string_view name, DType type) {
    const Tensor values = convert(listAttribute(op, {name}), type);
    requireBroadcastsTo(values, op.input(0).shape(), name);
    return values;
}

// The value paired with each element of `data`, or `fallback` where it is none of the keys.
Tensor translate(const Tensor& data, const Tensor& keys, const Tensor& values, const Tensor& fallback) {
    requireShape(values, {keys.size()}, "the values, one for each key,");
    return pickAlong(values, 0, positionsAmong(data, keys), &fallback).reshaped(data.shape());
}

Tensor defaultOf(const OpCall& op, DType type) {
    if (op.hasAttribute("default_tensor")) {
        return op.attribute<Tensor>("default_tensor");
    }
    if (type == DType::String) {
        return Tensor::fromStrings({}, std::vector{op.attribute<std::string>("default_string", "_Unused")});
    }
    return convert(isFloat(type) ? Tensor::scalar(realAttribute(op, "default_float", -0.0F))
                                 : Tensor::scalar(intAttribute(op, "default_int64", -1)),
                   type);
}

Values translateEitherWay(const OpCall& op, const Tensor& strings, const Tensor& numbers) {
    const bool fromStrings = op.input(0).dtype() == DType::String;
    const Tensor& values = fromStrings ? numbers : strings;
    return {translate(op.input(0), fromStrings ? strings : numbers, values, defaultOf(op, values.dtype()))};
}

Values labelEncoder1(const OpCall& op) {
    const Tensor classes = listAttribute(op, {"classes_strings"});
    return translateEitherWay(op, classes, Tensor::vector(axisRange(0, classes.size())));
}

Values labelEncoder2(const OpCall& op) {
    const Tensor keys = listAttribute(op, {"keys_tensor", "keys_strings", "keys_int64s", "keys_floats"});
    const Tensor values = listAttribute(op, {"values_tensor", "values_strings", "values_int64s", "values_floats"});
    return {translate(op.input(0), keys, values, defaultOf(op, values.dtype()))};
}

Values categoryMapperOp(const OpCall& op) {
    return translateEitherWay(op, listAttribute(op, {"cats_strings"}), listAttribute(op, {"cats_int64s"}));
}

Values oneHotEncoderOp(const OpCall& op) {
    const Tensor categories = listAttribute(op, {"cats_strings", "cats_int64s"});
    const Tensor data = convert(op.input(0), categories.dtype());
    const Shape positions = positionsAmong(data, categories);
    const auto unknown = std::find(positions.begin(), positions.end(), -1);
    if (unknown != positions.end() && !flagAttribute(op, "zeros", true)) {
        fail(ErrorKind::InvalidValue, "element {} is none of the {} categories", unknown - positions.begin(),
             categories.size());
    }
    return {oneHot(Tensor::of(data.shape(), positions), Tensor::scalar(0.0F), Tensor::scalar(1.0F),
                   {.depth = categories.size(), .negativeFromEnd = false})};
}

Values arrayFeatureExtractorOp(const OpCall& op) {
    const Tensor data = op.input(0).rank() == 1 ? unsqueeze(op.input(0), {0}) : op.input(0);
    return {gather(data, reshape(op.input(1), {-1}), {.axis = -1})};
}

Values binarizerOp(const OpCall& op) {
    const Tensor threshold = Tensor::scalar(realAttribute(op, "threshold", 0));
    return {convert(compare(Comparison::Greater, convert(op.input(0), DType::F64), threshold), op.input(0).dtype())};
}

Values imputerOp(const OpCall& op) {
    const Tensor& data = op.input(0);
    const bool floats = isFloat(data.dtype());
    const double real = realAttribute(op, "replaced_value_float", 0);
    const Tensor marker = floats ? Tensor::scalar(real) : Tensor::scalar(intAttribute(op, "replaced_value_int64", 0));
    const Tensor missing = floats && std::isnan(real) ? isOfClass(FloatClass::Nan, data)
                                                      : compare(Comparison::Equal, data, convert(marker, data.dtype()));
    return {
        select(missing, perFeature(op, floats ? "imputed_value_floats" : "imputed_value_int64s", data.dtype()), data)};
}

Values scalerOp(const OpCall& op) {
    const DType real = realType(op.input(0).dtype());
    const Tensor centred = subtract(convert(op.input(0), real), perFeature(op, "offset", real));
    return {convert(multiply(centred, perFeature(op, "scale", real)), DType::F32)};
}

Values normalizerOp(const OpCall& op) {
    const auto kind =
        op.choice<Reduction>("norm", {{"MAX", Reduction::Max}, {"L1", Reduction::L1}, {"L2", Reduction::L2}});
    const Tensor data = convert(op.input(0), DType::F32);
    const Tensor norm = reduce(kind, data, {-1}, true);
    return {select(compare(Comparison::Equal, norm, scalarLike(norm, 0)), data, divide(data, norm))};
}

Values featureVectorizerOp(const OpCall& op) {
    const auto widths = op.attribute<Shape>("inputdimensions");
    requireLength(widths.size(), std::int64_t(op.inputCount()), "inputdimensions");
    std::vector<Tensor> parts;
    for (std::size_t i = 0; i < widths.size(); ++i) {
        const Tensor rows = flatten(convert(op.input(i), DType::F32), op.input(i).rank() > 1 ? 1 : 0);
        const std::int64_t width = requireInRange(widths[i], 0, largestParameter, "inputdimensions");
        parts.push_back(pad(rows, {.before = {0, 0}, .after = {0, width - rows.dim(1)}}));
    }
    return {concat(parts, 1)};
}

Values zipMapOp(const OpCall& op) {
    const Tensor labels = listAttribute(op, {"classlabels_strings", "classlabels_int64s"});
    const Tensor rows = flatten(floatInput(op, 0), -1);
    requireShape(rows, {rows.dim(0), requireInRange(labels.size(), 1, largestParameter, "the number of labels")},
                 "the scores");
    Values maps;
    for (std::int64_t row = 0; row < rows.dim(0); ++row) {
        maps.push_back(Value::map(labels, sliceAt(rows, 0, row)));
    }
    return {Value::sequence(std::move(maps))};
}

// The keys and the values.
std::pair<Tensor, Tensor> mapInput(const OpCall& op) {
    if (op.value(0).kind() != ValueKind::Map) {
        fail(ErrorKind::InvalidValue, "input 0 must be a map; found {}", describe(op.value(0)));
    }
    return {op.value(0).items()[0].tensor(), op.value(0).items()[1].tensor()};
}

Values dictVectorizerOp(const OpCall& op) {
    const auto [keys, values] = mapInput(op);
    const Tensor vocabulary = listAttribute(op, {"string_vocabulary", "int64_vocabulary"});
    return {unsqueeze(translate(vocabulary, keys, values, Tensor::zeros(values.dtype(), {})), {0})};
}

Values castMapOp(const OpCall& op) {
    const auto [keys, stored] = mapInput(op);
    const auto type =
        op.choice<DType>("cast_to", {{"TO_FLOAT", DType::F32}, {"TO_INT64", DType::I64}, {"TO_STRING", DType::String}});
    const bool dense = op.choice<bool>("map_form", {{"DENSE", true}, {"SPARSE", false}});
    const Tensor wanted =
        dense ? distinctSlices(keys, 0, true).values
              : Tensor::vector(axisRange(0, requireInRange(intAttribute(op, "max_map", 1), 1, 1 << 24, "max_map")));
    const Tensor zero = castElements(op, Tensor::scalar<std::int64_t>(0), type);
    return {unsqueeze(translate(wanted, keys, castElements(op, stored, type), zero), {0})};
}

constexpr OpEntry table[] = {
    {.domain = mlDomain, .name = "ArrayFeatureExtractor", .run = arrayFeatureExtractorOp, .reads = {2}},
    {.domain = mlDomain, .name = "Binarizer", .run = binarizerOp, .reads = {1, "threshold"}},
    {.domain = mlDomain, .name = "CastMap", .run = castMapOp, .reads = {1, "cast_to map_form max_map"}},
    {.domain = mlDomain,
     .name = "CategoryMapper",
     .run = categoryMapperOp,
     .reads = {1, "cats_int64s cats_strings default_int64 default_string"}},
    {.domain = mlDomain,
     .name = "DictVectorizer",
     .run = dictVectorizerOp,
     .reads = {1, "int64_vocabulary string_vocabulary"}},
    {.domain = mlDomain,
     .name = "FeatureVectorizer",
     .run = featureVectorizerOp,
     .reads = {anyNumber, "inputdimensions"}},
    {.domain = mlDomain,
     .name = "Imputer",
     .run = imputerOp,
     .reads = {1, "imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64"}},
    {.domain = mlDomain,
     .name = "LabelEncoder",
     .run = labelEncoder1,
     .reads = {1, "classes_strings default_int64 default_string"}},
    {.domain = mlDomain,
     .name = "LabelEncoder",
     .since = 2,
     .run = labelEncoder2,
     .reads = {1,
               "default_float default_int64 default_string default_tensor keys_floats keys_int64s keys_strings "
               "keys_tensor values_floats values_int64s values_strings values_tensor"}},
    {.domain = mlDomain, .name = "Normalizer", .run = normalizerOp, .reads = {1, "norm"}},
    {.domain = mlDomain,
     .name = "OneHotEncoder",
     .run = oneHotEncoderOp,
     .reads = {1, "cats_int64s cats_strings zeros"}},
    {.domain = mlDomain, .name = "Scaler", .run = scalerOp, .reads = {1, "offset scale"}},
    {.domain = mlDomain, .name = "ZipMap", .run = zipMapOp, .reads = {1, "classlabels_int64s classlabels_strings"}},
};

}  // namespace

OpFamily mlFeatureOps() {
    return table;
}

}  // namespace graphstep::onnxops
