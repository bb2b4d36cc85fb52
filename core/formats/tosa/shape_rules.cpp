#include "core/formats/tosa/shape_rules.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/error.h"
#include "core/tensor/convert.h"

namespace graphstep::tosaformat::rules {
namespace {

using enum DType;
constexpr ErrorKind invalid = ErrorKind::InvalidValue;
/// Extents and arguments stay within 32 bits, so that products of two cannot overflow.
constexpr std::int64_t largest = INT32_MAX;

void requireInRange(std::int64_t value, std::int64_t lowest, std::int64_t highest, std::string_view role) {
    if (value < lowest || value > highest) {
        fail(invalid, "{} is {}, and it must be {}", role, value,
             highest == largest && value < lowest ? text("at least {}", lowest) : text("in [{}, {}]", lowest, highest));
    }
}

Shape shapeOfRank(const Operands& op, std::size_t input, std::int64_t lowest, std::int64_t highest) {
    Shape shape = op.shape(input);
    if (std::ssize(shape) < lowest || std::ssize(shape) > highest) {
        fail(invalid, "its {} is {}, of rank {}, and {} needs rank {}{}", op.nameOf(input), describe(op.type(input)),
             shape.size(), op.node().op, lowest, highest > lowest ? " or more" : "");
    }
    return shape;
}

Shape shapeOfRank(const Operands& op, std::size_t input, std::int64_t rank) {
    return shapeOfRank(op, input, rank, rank);
}

void requireShape(const Operands& op, std::size_t input, const Shape& wanted) {
    if (op.shape(input) != wanted) {
        fail(invalid, "its {} is {}, and the shape {} is needed", op.nameOf(input), describe(op.type(input)),
             describe(wanted));
    }
}

void requireLength(const Operands& op, std::string_view name, std::int64_t wanted) {
    const std::optional<std::size_t> input = op.inputFor(name);
    if (const std::int64_t found = input ? elementCount(op.shape(*input)) : op.argument(name).size(); found != wanted) {
        fail(invalid, "its {} has length {}, and {} is needed", name, found, wanted);
    }
}

Shape listOf(const Operands& op, std::string_view name, std::int64_t length, std::int64_t lowest) {
    requireLength(op, name, length);
    Shape list = op.list(name);
    for (std::size_t i = 0; i < list.size(); ++i) {
        requireInRange(list[i], lowest, largest, text("{}[{}]", name, i));
    }
    return list;
}

std::int64_t axisOf(const Operands& op) {
    const std::int64_t axis = op.integer("axis");
    requireInRange(axis, 0, std::ssize(shapeOfRank(op, 0, 1, largest)) - 1, "the axis");
    return axis;
}

/// How many windows of `span` elements there are, if they end exactly where the padded input does.
std::int64_t windowCount(std::int64_t padded, std::int64_t span, std::int64_t stride, std::size_t axis) {
    if (padded < span || (padded - span) % stride != 0) {
        fail(invalid, "on axis {}, windows of {} at stride {} do not end exactly at the padded extent {}", axis, span,
             stride, padded);
    }
    return (padded - span) / stride + 1;
}

void requireBias(const Operands& op, std::int64_t channels) {
    if (shapeOfRank(op, 2, 1)[0] != 1) {
        requireShape(op, 2, {channels});
    }
}

void requireChannels(const Operands& op, std::int64_t ofInput, std::int64_t ofWeight) {
    if (ofInput != ofWeight) {
        fail(invalid, "its {} {} has {} channels, but its {} {} is for {}", op.nameOf(0), describe(op.type(0)), ofInput,
             op.nameOf(1), describe(op.type(1)), ofWeight);
    }
}

Shape broadcastInputs(const Operands& op, std::size_t count) {
    Shape shape = op.shape();
    for (std::size_t i = 1; i < count; ++i) {
        if (op.shape(i).size() != shape.size()) {
            fail(invalid, "its inputs are {} and {}, and broadcasting needs equal ranks", describe(op.type(0)),
                 describe(op.type(i)));
        }
        shape = broadcastShapes(shape, op.shape(i));
    }
    return shape;
}

}  // namespace

Shape sameShape(const Operands& op) {
    return op.shape();
}

Shape broadcast(const Operands& op) {
    return broadcastInputs(op, op.inputCount());
}

Shape multiply(const Operands& op) {
    requireLength(op, "shift", 1);
    if (op.findArgument("shift")) {
        requireInRange(op.integer("shift"), 0, op.dtype() == I32 ? 63 : 0, text("the shift for {}", name(op.dtype())));
    }
    return broadcastInputs(op, 2);
}

Shape clamp(const Operands& op) {
    const auto lowest = toScalar<double>(op.argument("min_val"));
    const auto highest = toScalar<double>(op.argument("max_val"));
    if (std::isnan(lowest) || std::isnan(highest) || highest < lowest) {
        fail(invalid, "its bounds are {} and {}, and they must be numbers in ascending order", lowest, highest);
    }
    return op.shape();
}

Shape table(const Operands& op) {
    requireLength(op, "table", op.dtype() == I8 ? 256 : 513);
    return op.shape();
}

Shape cast(const Operands& op) {
    if (op.flag("input_unsigned") && !isInteger(op.dtype())) {
        fail(invalid, "input_unsigned is set, but the input is {} and not an integer", name(op.dtype()));
    }
    return op.shape();
}

Shape rescale(const Operands& op) {
    const bool isWide = op.flag("scale32");
    if (isWide && op.dtype() == I48) {
        fail(invalid, "scale32 is set, and an i48 input needs a 16-bit multiplier");
    }
    if (!isWide && (op.flag("double_round") || op.word("rounding_mode") == "DOUBLE_ROUND")) {
        fail(invalid, "double rounding needs scale32, which is not set");
    }
    const int unsignedSides = int(op.flag("input_unsigned")) + int(op.flag("output_unsigned"));
    if (unsignedSides == 2 && op.node().version >= version10) {
        fail(invalid, "input_unsigned and output_unsigned are both set, and only one may be");
    }
    if (unsignedSides > 0 && op.node().version >= version10 &&
        std::max(bitWidth(op.dtype()), bitWidth(op.result().dtype)) > 16) {
        fail(invalid, "it goes from {} to {}, and with an unsigned side both must have 8 or 16 bits", name(op.dtype()),
             name(op.result().dtype));
    }
    if (const auto input = op.inputFor("multiplier"); input && op.dtype(*input) != (isWide ? I32 : I16)) {
        fail(invalid, "its multiplier is {}, and scale32 = {} needs {}", name(op.dtype(*input)), isWide,
             isWide ? "i32" : "i16");
    }
    const std::int64_t channels = op.flag("per_channel") ? shapeOfRank(op, 0, 1, largest).back() : 1;
    requireLength(op, "multiplier", channels);
    requireLength(op, "shift", channels);
    return op.shape();
}

Shape reduce(const Operands& op) {
    Shape shape = op.shape();
    shape[axisOf(op)] = 1;
    return shape;
}

Shape argExtreme(const Operands& op) {
    Shape shape = op.shape();
    shape.erase(shape.begin() + axisOf(op));
    return shape;
}

Shape convolution(const Operands& op) {
    const std::int64_t axes = op.node().op == "CONV3D" ? 3 : 2;
    const bool isDepthwise = op.node().op == "DEPTHWISE_CONV2D";
    Shape shape = shapeOfRank(op, 0, axes + 2);
    const Shape weight = shapeOfRank(op, 1, axes + 2);
    const Shape pads = listOf(op, "pad", 2 * axes, 0);
    const Shape strides = listOf(op, "stride", axes, 1);
    const Shape dilations = listOf(op, "dilation", axes, 1);
    requireChannels(op, shape.back(), isDepthwise ? weight[2] : weight.back());
    for (std::int64_t i = 0; i < axes; ++i) {
        const std::int64_t span = (weight[isDepthwise ? i : i + 1] - 1) * dilations[i] + 1;
        shape[i + 1] = windowCount(shape[i + 1] + pads[2 * i] + pads[2 * i + 1], span, strides[i], i + 1);
    }
    shape.back() = isDepthwise ? weight[2] * weight[3] : weight[0];
    requireBias(op, shape.back());
    return shape;
}

Shape transposedConvolution(const Operands& op) {
    Shape shape = shapeOfRank(op, 0, 4);
    const Shape weight = shapeOfRank(op, 1, 4);
    const Shape pads = listOf(op, "out_pad", 4, -largest);
    const Shape strides = listOf(op, "stride", 2, 1);
    requireChannels(op, shape[3], weight[3]);
    for (std::size_t i = 0; i < 4; ++i) {
        requireInRange(pads[i], 1 - weight[i / 2 + 1], largest, text("out_pad[{}]", i));
    }
    for (std::size_t i = 0; i < 2; ++i) {
        shape[i + 1] = (shape[i + 1] - 1) * strides[i] + pads[2 * i] + pads[2 * i + 1] + weight[i + 1];
    }
    shape[3] = weight[0];
    requireBias(op, shape[3]);
    return shape;
}

Shape fullyConnected(const Operands& op) {
    const Shape input = shapeOfRank(op, 0, 2);
    const Shape weight = shapeOfRank(op, 1, 2);
    requireChannels(op, input[1], weight[1]);
    requireBias(op, weight[0]);
    return {input[0], weight[0]};
}

Shape matMul(const Operands& op) {
    const bool broadcasts = op.node().version >= version11;
    const Shape a = shapeOfRank(op, 0, broadcasts ? 2 : 3, broadcasts ? largest : 3);
    Shape b = shapeOfRank(op, 1, broadcasts ? 2 : 3, broadcasts ? largest : 3);
    if (op.node().op == "MATMUL_T") {
        std::swap(b.back(), b[b.size() - 2]);
    }
    requireChannels(op, a.back(), b[b.size() - 2]);
    if (!broadcasts) {
        requireShape(op, 1, {a[0], b[1], b[2]});
    }
    Shape shape = broadcastShapes({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
    shape.push_back(a[a.size() - 2]);
    shape.push_back(b.back());
    return shape;
}

Shape pool(const Operands& op) {
    Shape shape = shapeOfRank(op, 0, 4);
    const Shape kernel = listOf(op, "kernel", 2, 1);
    const Shape strides = listOf(op, "stride", 2, 1);
    const Shape pads = listOf(op, "pad", 4, 0);
    for (std::size_t i = 0; i < 4; ++i) {
        requireInRange(pads[i], 0, kernel[i / 2] - 1, text("pad[{}]", i));
    }
    for (std::size_t i = 0; i < 2; ++i) {
        shape[i + 1] = windowCount(shape[i + 1] + pads[2 * i] + pads[2 * i + 1], kernel[i], strides[i], i + 1);
    }
    return shape;
}

Shape resize(const Operands& op) {
    constexpr std::int64_t largestExtent = 16383;
    Shape shape = shapeOfRank(op, 0, 4);
    const Shape scale = listOf(op, "scale", 4, 1);
    const Shape offset = listOf(op, "offset", 2, -largest);
    const Shape border = listOf(op, "border", 2, -largest);
    const std::string mode = op.word("mode");
    if (mode != "NEAREST" && mode != "BILINEAR") {
        fail(invalid, "its mode is {}, and it must be NEAREST or BILINEAR", mode);
    }
    if (isInteger(op.dtype()) && (mode == "NEAREST") != (op.dtype() == op.result().dtype)) {
        fail(invalid, "it goes from {} to {}; NEAREST keeps an integer type and BILINEAR widens it", name(op.dtype()),
             name(op.result().dtype));
    }
    for (std::size_t i = 0; i < 2; ++i) {
        const std::int64_t up = scale[2 * i];
        const std::int64_t down = scale[2 * i + 1];
        requireInRange(shape[i + 1], 1, largestExtent, text("the input's extent on axis {}", i + 1));
        requireInRange(up, 1, 2048, text("scale[{}]", 2 * i));
        requireInRange(down, 1, 16 * up - 1, text("scale[{}]", 2 * i + 1));
        requireInRange(offset[i], -up, 16 * up - 1, text("offset[{}]", i));
        requireInRange(border[i], -16 * up, up - 1, text("border[{}]", i));
        const std::int64_t reach = (shape[i + 1] - 1) * up - offset[i] + border[i];
        if (reach % down != 0) {
            fail(invalid, "on axis {}, the scaled extent {} is not a multiple of the divisor {}", i + 1, reach, down);
        }
        shape[i + 1] = reach / down + 1;
        requireInRange(shape[i + 1], 1, largestExtent, text("the output's extent on axis {}", i + 1));
    }
    return shape;
}

Shape fourier(const Operands& op) {
    Shape shape = shapeOfRank(op, 0, 3);
    if (!std::has_single_bit(std::uint64_t(shape[1])) || !std::has_single_bit(std::uint64_t(shape[2]))) {
        fail(invalid, "its input is {}, and the last two extents must be powers of two", describe(op.type(0)));
    }
    if (op.inputCount() == 2) {
        requireShape(op, 1, shape);
    } else {
        shape[2] = shape[2] / 2 + 1;
    }
    return shape;
}

Shape concat(const Operands& op) {
    const std::int64_t axis = axisOf(op);
    Shape shape = op.shape();
    for (std::size_t i = 1; i < op.inputCount(); ++i) {
        Shape wanted = shape;
        wanted[axis] = shapeOfRank(op, i, std::ssize(shape))[axis];
        requireShape(op, i, wanted);
        shape[axis] += wanted[axis];
    }
    return shape;
}

Shape pad(const Operands& op) {
    Shape shape = shapeOfRank(op, 0, 1, largest);
    const Shape padding = listOf(op, "padding", 2 * std::ssize(shape), 0);
    requireLength(op, "pad_const", 1);
    for (std::size_t i = 0; i < padding.size(); ++i) {
        shape[i / 2] += padding[i];
    }
    return shape;
}

Shape reshape(const Operands& op) {
    Shape shape = op.list("new_shape");
    const std::int64_t count = elementCount(op.shape());
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        *open = count / std::max<std::int64_t>(1, elementCount(shape));
    }
    if (elementCount(shape) != count) {
        fail(invalid, "its input {} has {} elements, which do not fill the shape {}", describe(op.type(0)), count,
             describe(op.list("new_shape")));
    }
    return shape;
}

Shape reverse(const Operands& op) {
    static_cast<void>(axisOf(op));
    return op.shape();
}

Shape slice(const Operands& op) {
    const Shape shape = shapeOfRank(op, 0, 1, largest);
    const Shape start = listOf(op, "start", std::ssize(shape), 0);
    Shape size = listOf(op, "size", std::ssize(shape), 1);
    for (std::size_t i = 0; i < shape.size(); ++i) {
        requireInRange(start[i] + size[i], 1, shape[i], text("start + size on axis {}", i));
    }
    return size;
}

Shape tile(const Operands& op) {
    Shape shape = shapeOfRank(op, 0, 1, largest);
    std::ranges::transform(shape, listOf(op, "multiples", std::ssize(shape), 1), shape.begin(), std::multiplies());
    return shape;
}

Shape transpose(const Operands& op) {
    const Shape input = shapeOfRank(op, 0, 1, largest);
    const Shape perms = listOf(op, "perms", std::ssize(input), 0);
    Shape shape;
    for (const std::int64_t axis : perms) {
        if (axis >= std::ssize(input) || std::ranges::count(perms, axis) > 1) {
            fail(invalid, "its perms are {}, and they must hold each of 0 to {} once", describe(perms),
                 input.size() - 1);
        }
        shape.push_back(input[axis]);
    }
    return shape;
}

Shape gather(const Operands& op) {
    const Shape values = shapeOfRank(op, 0, 3);
    const std::int64_t picks = shapeOfRank(op, 1, 2)[1];
    requireShape(op, 1, {values[0], picks});
    return {values[0], picks * (op.inputCount() == 3 ? listOf(op, "row_count", 1, 1)[0] : 1), values[2]};
}

Shape scatter(const Operands& op) {
    Shape values = shapeOfRank(op, 0, 3);
    const std::int64_t picks = shapeOfRank(op, 1, 2)[1];
    requireShape(op, 1, {values[0], picks});
    requireShape(op, 2, {values[0], picks, values[2]});
    return values;
}

Shape dim(const Operands& op) {
    static_cast<void>(axisOf(op));
    return op.result().admits({}) && op.node().version < version11 ? Shape{} : Shape{1};
}

Shape shapeArithmetic(const Operands& op) {
    requireShape(op, 1, op.shape());
    return op.shape();
}

Shape concatShapes(const Operands& op) {
    std::int64_t length = 0;
    for (std::size_t i = 0; i < op.inputCount(); ++i) {
        requireInRange(elementCount(op.shape(i)), 1, largest, text("the length of input {}", i));
        length += elementCount(op.shape(i));
    }
    return {length};
}

Shape assertEqualShapes(const Operands& op) {
    requireShape(op, 1, op.shape());
    if (op.value(0) && op.value(1)) {
        const Shape a = op.list("input1");
        const Shape b = op.list("input2");
        if (op.flag("allow_broadcast")) {
            static_cast<void>(broadcastShapes(a, b));
        } else if (a != b) {
            fail(invalid, "the shapes {} and {} are not equal", describe(a), describe(b));
        }
    }
    return {};
}

}  // namespace graphstep::tosaformat::rules
