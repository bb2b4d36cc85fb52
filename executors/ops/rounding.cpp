#include "executors/ops/rounding.h"

#include "core/graph/traits.h"
#include "core/graph/value_meaning.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/quantize.h"
#include "executors/ops/operator_set.h"

namespace graphstep {
namespace {

Values inputsOf(const NodeView& view) {
    Values inputs;
    for (std::size_t i = 0; i < view.node.inputs.size(); ++i) {
        inputs.push_back(view.input(i));
    }
    return inputs;
}

/// The smallest shape over which all of a result's scales are seen.
std::optional<Shape> shapeOfScales(const Quantization& quantization, const TypeInfo& result) {
    if (quantization.scale.size() == 1) {
        return Shape();
    }
    if (quantization.blockSize != 0 || !result.dims) {
        return result.fixedShape();
    }
    Shape shape(result.dims->size(), 1);
    shape[normalizeAxis(quantization.axis, std::ssize(shape))] = quantization.scale.size();
    return shape;
}

std::optional<Grid> integerGrid(const NodeView& view, const TypeInfo& type) {
    const ValueInfo& result = view.graph.value(view.node.output(0));
    const std::optional<Quantization> quantization =
        result.quantization ? quantizationOf(result, view.valueOf) : Quantization{.scale = Tensor::scalar(1.0F)};
    const std::optional<Shape> shape = quantization ? shapeOfScales(*quantization, type) : std::nullopt;
    if (!shape) {
        return std::nullopt;
    }
    const auto real = [&](double stored, const Quantization& meaning) {
        return kernels::dequantize(Tensor::filled(type.dtype, *shape, stored), meaning);
    };
    Quantization scaleAlone = *quantization;
    scaleAlone.zeroPoint.reset();
    // A scale may be negative.
    const Tensor first = real(double(lowestInteger(type.dtype)), *quantization);
    const Tensor last = real(double(highestInteger(type.dtype)), *quantization);
    const Tensor lowest = kernels::binary(kernels::Binary::Min, first, last);
    const Tensor highest = kernels::binary(kernels::Binary::Max, first, last);
    return Grid{kernels::unary(kernels::Unary::Abs, real(1, scaleAlone)), lowest, highest, lowest, highest};
}

}  // namespace

std::optional<Grid> gridOf(const NodeView& view) {
    const ValueId output = view.node.output(0);
    if (output == noValue || traitsOf(view.node).rounds != Rounding::Result) {
        return std::nullopt;
    }
    try {
        const Value seen = view.valueOf(output);
        const TypeInfo type = seen.isTensor() ? TypeInfo::of(seen.tensor().dtype(), seen.tensor().shape())
                                              : view.graph.value(output).type();
        if (isInteger(type.dtype)) {
            return integerGrid(view, type);
        }
        const OperatorSet* set = operatorSetOf(*view.node.dialect);
        if (set == nullptr || set->floatGrid == nullptr) {
            return std::nullopt;
        }
        return set->floatGrid(OpCall(view.graph, view.node, inputsOf(view)));
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Cancelled) {
            throw;
        }
        return std::nullopt;
    }
}

std::optional<UnpackedWeight> unpackedWeightOf(const NodeView& view) {
    const OperatorSet* set = operatorSetOf(*view.node.dialect);
    if (set == nullptr || set->unpackWeight == nullptr || traitsOf(view.node).packedBits == 0) {
        return std::nullopt;
    }
    try {
        return set->unpackWeight(OpCall(view.graph, view.node, inputsOf(view)));
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Cancelled) {
            throw;
        }
        return std::nullopt;
    }
}

}  // namespace graphstep
