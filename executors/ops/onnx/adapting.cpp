#include "executors/ops/onnx/adapting.h"

#include "core/base/text.h"
#include "core/formats/onnx/schemas.h"
#include "executors/kernels/attention.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/shapes.h"

namespace graphstep::onnxops {

std::int64_t intAttribute(const OpCall& op, std::string_view name) {
    return op.attribute<std::int64_t>(name);
}

std::int64_t intAttribute(const OpCall& op, std::string_view name, std::int64_t fallback) {
    return op.attribute<std::int64_t>(name, fallback);
}

double realAttribute(const OpCall& op, std::string_view name, float fallback) {
    return op.attribute<double>(name, fallback);
}

bool flagAttribute(const OpCall& op, std::string_view name, bool fallback) {
    return intAttribute(op, name, fallback ? 1 : 0) != 0;
}

Shape intsAttribute(const OpCall& op, std::string_view name) {
    return op.attribute<Shape>(name, {});
}

std::vector<double> realsAttribute(const OpCall& op, std::string_view name) {
    return op.attribute<std::vector<double>>(name, {});
}

std::vector<std::string> stringsAttribute(const OpCall& op, std::string_view name) {
    return op.attribute<std::vector<std::string>>(name, {});
}

Tensor listAttribute(const OpCall& op, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
        const Attribute* found = op.node().findAttribute(name);
        if (found == nullptr) {
            continue;
        }
        Tensor list;
        if (const auto* words = std::get_if<std::vector<std::string>>(&found->value)) {
            list = Tensor::fromStrings({std::ssize(*words)}, *words);
        } else if (const auto* reals = std::get_if<std::vector<double>>(&found->value)) {
            list = convert(Tensor::vector(*reals), DType::F32);
        } else if (const auto* integers = std::get_if<Shape>(&found->value)) {
            list = Tensor::vector(*integers);
        } else {
            list = attributeAs<Tensor>(*found);
        }
        if (list.size() > 0) {
            return list.reshaped({list.size()});
        }
    }
    fail(ErrorKind::InvalidValue, "the attribute {} must be given and not empty",
         join(std::vector<std::string>(names.begin(), names.end()), " or "));
}

DType typeAttribute(const OpCall& op, std::string_view name, DType fallback) {
    const std::int64_t code = intAttribute(op, name, 0);
    return code == 0 ? fallback : onnxformat::dtypeFromCode(code);
}

Shape listArgument(const OpCall& op, std::string_view name, std::int64_t since, std::size_t index) {
    if (op.version() < since) {
        if (op.hasInput(index)) {
            fail(ErrorKind::InvalidValue, "'{}' must be an attribute before version {}; found it as input {}", name,
                 since, index);
        }
        return intsAttribute(op, name);
    }
    // Ignoring the attribute of an older version would give a wrong result without a word.
    if (op.hasAttribute(name)) {
        fail(ErrorKind::InvalidValue, "'{}' must be input {} from version {} on; found it as an attribute", name, index,
             since);
    }
    return op.hasInput(index) ? op.integers(index) : Shape{};
}

const Tensor& floatInput(const OpCall& op, std::size_t index) {
    const Tensor& input = op.input(index);
    if (!isFloat(input.dtype())) {
        requireFloat(input, text("input {}", index));
    }
    return input;
}

std::optional<Tensor> inputIfGiven(const OpCall& op, std::size_t index) {
    return op.hasInput(index) ? std::optional(op.input(index)) : std::nullopt;
}

Window windowOf(const OpCall& op) {
    const Shape pads = intsAttribute(op, "pads");
    const std::int64_t half = std::ssize(pads) / 2;
    if (pads.size() % 2 != 0 || std::any_of(pads.begin(), pads.end(), [](std::int64_t pad) { return pad < 0; })) {
        fail(ErrorKind::InvalidValue, "pads must be two numbers of 0 or more for each spatial axis; found {}",
             describe(pads));
    }
    return {.kernel = intsAttribute(op, "kernel_shape"),
            .strides = intsAttribute(op, "strides"),
            .dilations = intsAttribute(op, "dilations"),
            .padsBegin = subShape(pads, 0, half),
            .padsEnd = subShape(pads, half),
            .autoPad = op.choice<AutoPad>("auto_pad", {{"NOTSET", AutoPad::Explicit},
                                                       {"VALID", AutoPad::Valid},
                                                       {"SAME_UPPER", AutoPad::SameUpper},
                                                       {"SAME_LOWER", AutoPad::SameLower},
                                                       {"", AutoPad::Explicit}}),
            .partial = flagAttribute(op, "ceil_mode") ? PartialWindow::KeepIfInside : PartialWindow::Drop};
}

Tensor plusOptionalInput(const Tensor& x, const OpCall& op, std::size_t index) {
    if (!op.hasInput(index)) {
        return x;
    }
    requireBroadcastsTo(op.input(index), x.shape(), text("input {}", index));
    return add(x, convert(op.input(index), x.dtype()));
}

std::optional<double> scaleOf(const OpCall& op) {
    const double scale = realAttribute(op, "scale", 0);
    return scale != 0 ? std::optional(scale) : std::nullopt;
}

Tensor positionsUpTo(std::int64_t count) {
    requireAllocatable(DType::I64, {count});
    return Tensor::vector(axisRange(0, count));
}

Tensor rotateAt(const Tensor& data, const Tensor& positions, const Tensor& cosines, const Tensor& sines,
                bool interleaved) {
    requireRank(cosines, 2, "cos_cache");
    const Tensor ids = positions.size() == 1
                           ? add(convert(positions, DType::I64).reshaped({1, 1}), positionsUpTo(data.dim(2)))
                           : positions;
    requireRank(ids, 2, "position_ids");
    const auto rows = [&](const Tensor& cache) { return unsqueeze(gather(cache, ids, {}), {1}); };
    return rotatePairs(data, rows(cosines), rows(sines), interleaved ? RotaryPairs::Neighbours : RotaryPairs::Halves);
}

}  // namespace graphstep::onnxops
