#include "core/formats/tflite/tensors.h"

#include <cmath>
#include <unordered_set>

#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/tflite/builtins.h"
#include "core/tensor/convert.h"

namespace graphstep::tfliteformat {
namespace {

constexpr int tensorSlots = 11;
constexpr int quantizationSlots = 7;

/// A name as a message holds it. Converters join the names of all that they have fused.
std::string quoted(const TensorEntry& entry) {
    constexpr std::size_t longest = 200;
    return "'" + entry.info.name().substr(0, longest) + "'";
}

/// `shape` says 1 where only the signature says that an extent is open.
TypeInfo declaredType(const Record& tensor, const Shape& shape, DType type) {
    const Shape signature = tensor.integers({7, "shape_signature"}, 4);
    TypeInfo declared{.dtype = type};
    if (!shape.empty() || byteOf(tensor, {8, "has_rank"}) != 0) {
        declared.dims.emplace();
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const bool isOpen = shape[axis] < 0 || (signature.size() == shape.size() && signature[axis] < 0);
            declared.dims->push_back({.extent = isOpen ? -1 : shape[axis]});
        }
    }
    return declared;
}

class QuantizationReader {
public:
    QuantizationReader(TensorEntry& entry, const Shape& shape, const std::vector<TensorEntry>& siblings)
        : entry_(entry), shape_(shape), siblings_(siblings) {}

    /// Fails on parameters that do not fit the tensor.
    [[nodiscard]] std::optional<ValueQuantization> read(const Record& table) {
        noteLaterFields(table, quantizationSlots);
        const std::int64_t kind = byteOf(table, {4, "details_type"});
        const Record::Pointer details = kind != 0 ? table.child({5, "details"}) : nullptr;
        constexpr std::int64_t blockwise = 2;
        if (details && kind != blockwise) {
            entry_.unread.push_back(
                text("the {} quantisation of {}", kind == 1 ? "custom" : "multi-axis", quoted(entry_)));
            return std::nullopt;
        }
        return details ? readBlocks(*details) : readAffine(table);
    }

private:
    void noteLaterFields(const Record& table, int known) {
        for (std::string& part : laterFields(table, known, "the quantisation of " + quoted(entry_))) {
            entry_.unread.push_back(std::move(part));
        }
    }

    [[nodiscard]] std::optional<ValueQuantization> readAffine(const Record& table) {
        const std::vector<float> scales = floatsOf(table, {2, "scale"});
        const std::vector<std::int64_t> zeros = table.integers({3, "zero_point"}, 8);
        if (scales.empty() || (scales.size() == 1 && scales[0] == 0)) {
            return std::nullopt;
        }
        for (const float scale : scales) {
            if (!std::isfinite(scale) || scale < 0) {
                fail(ErrorKind::InvalidFile, "it has a scale of {}, and a positive number is needed", scale);
            }
        }
        if (zeros.size() > 1 && zeros.size() != scales.size()) {
            fail(ErrorKind::InvalidFile, "it has {} and {}", counted(std::ssize(scales), "scale"),
                 counted(std::ssize(zeros), "zero point"));
        }
        const DType type = entry_.info.declared.dtype;
        for (const std::int64_t zero : zeros) {
            if (zero < lowestInteger(type) || (zero > 0 && std::uint64_t(zero) > highestInteger(type))) {
                fail(ErrorKind::InvalidFile, "its zero point {} is outside {}", zero, name(type));
            }
        }
        const Shape extents = scales.size() == 1 ? Shape() : Shape{std::ssize(scales)};
        ValueQuantization quantization{.scale = {.stored = Weight::of(Tensor::of(extents, scales))}};
        if (!zeros.empty()) {
            std::vector<std::int64_t> each = zeros;
            each.resize(scales.size(), zeros[0]);
            quantization.zeroPoint.stored = Weight::of(convert(Tensor::of(extents, each), type));
        }
        if (scales.size() > 1) {
            quantization.axis = axisFor(std::ssize(scales), intOf(table, {6, "quantized_dimension"}));
        }
        return quantization;
    }

    [[nodiscard]] std::int64_t axisFor(std::int64_t scales, std::int64_t axis) {
        // Old converters gave a bias the axis of its weights.
        if (axis != 0 && shape_ == Shape{scales}) {
            entry_.faults.push_back(
                {Severity::Warning, "",
                 text("{} has one axis, but its scales are said to lie along axis {}. LiteRT refuses this; graphstep "
                      "takes axis 0",
                      quoted(entry_), axis)});
            return 0;
        }
        if (axis < 0 || axis >= std::ssize(shape_) || shape_[axis] != scales) {
            fail(ErrorKind::InvalidFile, "{} scales do not fit axis {} of {}", scales, axis, describe(shape_));
        }
        return axis;
    }

    /// Blocks lie along the last axis, and their parameters are tensors that no operator lists.
    [[nodiscard]] ValueQuantization readBlocks(const Record& details) {
        noteLaterFields(details, 3);
        const std::int64_t size = intOf(details, {2, "block_size"});
        if (size <= 0 || shape_.empty() || shape_.back() % size != 0) {
            fail(ErrorKind::InvalidFile, "blocks of {} do not divide the last axis of {}", size, describe(shape_));
        }
        Shape blocks = shape_;
        blocks.back() /= size;
        const auto parameter = [&](Field field, DType type) {
            const std::int64_t index = intOf(details, field);
            const Weight::Pointer weight =
                index >= 0 && index < std::ssize(siblings_) ? siblings_[index].info.weight : nullptr;
            if (!weight || weight->size() != elementCount(blocks) ||
                !(isFloat(type) ? isFloat(weight->dtype()) : isInteger(weight->dtype()))) {
                fail(ErrorKind::InvalidFile, "its {} must be a constant of shape {}, and tensor {} is not", field.name,
                     describe(blocks), index);
            }
            return Weight::computed(type, blocks, [=] { return convert(weight->load(), type).reshaped(blocks); });
        };
        ValueQuantization quantization{.scale = {.stored = parameter({0, "scales"}, DType::F32)},
                                       .axis = std::ssize(shape_) - 1,
                                       .blockSize = size};
        // Writers say that there are none by -1, or by leaving the field out.
        if (const Field zeros{1, "zero_points"}; intOf(details, zeros) > 0) {
            quantization.zeroPoint.stored = parameter(zeros, DType::I32);
        }
        return quantization;
    }

    TensorEntry& entry_;
    const Shape& shape_;
    const std::vector<TensorEntry>& siblings_;
};

void readData(const Record& tensor, const Shape& shape, Buffers& buffers, TensorEntry& entry) {
    ValueInfo& info = entry.info;
    const DType type = info.declared.dtype;
    try {
        info.weight = buffers.weightOf(tensor, type, shape);
    } catch (const Error& error) {
        const std::string message = text("the tensor {}: {}", quoted(entry), error.what());
        entry.faults.push_back({.message = message});
        const bool keepsShape = std::ranges::all_of(shape, [](std::int64_t extent) { return extent >= 0; }) &&
                                error.kind() == ErrorKind::Io;
        info.weight = Weight::missing(type, keepsShape ? shape : Shape(), message);
        return;
    }
    if (info.weight) {
        info.declared = TypeInfo::of(type, shape);
    }
}

/// Zeros, except that LiteRT starts an int8 state at its zero point.
Weight::Pointer initialState(const ValueInfo& info, const Shape& shape) {
    const DType type = info.declared.dtype;
    const Weight::Pointer zero = type == DType::I8 && info.quantization ? info.quantization->zeroPoint.stored : nullptr;
    return Weight::computed(type, shape, [=] {
        return zero ? Tensor::filled(type, shape, elementAs<double>(zero->load(), 0)) : Tensor::zeros(type, shape);
    });
}

}  // namespace

std::vector<TensorEntry> readTensors(const Record& subgraph, Buffers& buffers, std::set<std::string>& variableNames) {
    const std::vector<Record::Pointer> tensors = subgraph.children({0, "tensors"});
    std::vector<TensorEntry> entries(tensors.size());
    std::vector<Shape> shapes;
    std::unordered_set<std::string> taken;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
        throwIfCancelled();
        const Record& tensor = *tensors[i];
        TensorEntry& entry = entries[i];
        entry.isVariable = byteOf(tensor, {5, "is_variable"}) != 0;
        std::string label = tensor.string({3, "name"});
        while (label.empty() || !taken.insert(label).second ||
               (entry.isVariable && !variableNames.insert(label).second)) {
            label = text("{}#{}", label.empty() ? "tensor" : label, i);
        }
        entry.info.names = {std::move(label)};
        const Shape& shape = shapes.emplace_back(tensor.integers({0, "shape"}, 4));
        if (std::ssize(shape) > limits::rank) {
            fail(ErrorKind::Limit, "the tensor {} has {} axes, and the limit is {}", quoted(entry), shape.size(),
                 limits::rank);
        }
        const std::int64_t code = byteOf(tensor, {1, "type"});
        entry.info.declared = declaredType(tensor, shape, elementType(code));
        entry.unread = laterFields(tensor, tensorSlots, "the tensor " + quoted(entry));
        if (elementType(code) == DType::Unknown) {
            entry.unread.push_back(text("the element type {} of {}", code, quoted(entry)));
        }
        readData(tensor, shape, buffers, entry);
    }
    for (std::size_t i = 0; i < tensors.size(); ++i) {
        TensorEntry& entry = entries[i];
        ValueInfo& info = entry.info;
        // Floats may keep the ranges that calibration found, which mean nothing to a run.
        const Record::Pointer table = isInteger(info.declared.dtype) ? tensors[i]->child({4, "quantization"}) : nullptr;
        try {
            info.quantization = table ? QuantizationReader(entry, shapes[i], entries).read(*table) : std::nullopt;
        } catch (const Error& error) {
            entry.faults.push_back({.message = text("the quantisation of {}: {}", quoted(entry), error.what())});
            entry.unread.push_back("the invalid quantisation of " + quoted(entry));
        }
        if (entry.isVariable && !info.weight && info.declared.dtype != DType::Unknown) {
            info.weight = initialState(info, shapes[i]);
        }
    }
    return entries;
}

}  // namespace graphstep::tfliteformat
