#include <QTest>
#include <random>

#include "executors/kernels/convolution.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/quantize.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::kernels;
using namespace graphstep::testing;

namespace {

using Numbers = std::vector<double>;

Numbers numbers(const Tensor& tensor) {
    return toVector<double>(tensor);
}

Numbers centred(const Factor& factor) {
    Numbers values = numbers(factor.values);
    if (factor.zeroPoint) {
        const Numbers zeros = numbers(broadcastTo(*factor.zeroPoint, factor.values.shape()));
        std::ranges::transform(values, zeros, values.begin(), std::minus());
    }
    return values;
}

/// The position in one channel that a tap of a window reads, or -1 in the padding.
std::int64_t sourceOf(const WindowAxes& axes, const Shape& window, const Shape& tap) {
    std::int64_t position = 0;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::int64_t at = window[i] * axes[i].stride + tap[i] * axes[i].dilation - axes[i].padBegin;
        if (at < 0 || at >= axes[i].input) {
            return -1;
        }
        position = position * axes[i].input + at;
    }
    return position;
}

/// Calls visit(window, tap, source), each as a position in row-major order, for every tap inside the input.
template <typename F>
void forEachTap(const WindowAxes& axes, F visit) {
    const Shape outputs = extentsOf(axes, &WindowAxis::output);
    const Shape kernel = extentsOf(axes, &WindowAxis::kernel);
    Shape window(axes.size());
    Shape tap(axes.size());
    for (std::int64_t w = 0; w < elementCount(outputs); ++w, advance(window, outputs)) {
        for (std::int64_t t = 0; t < elementCount(kernel); ++t, advance(tap, kernel)) {
            if (const std::int64_t source = sourceOf(axes, window, tap); source >= 0) {
                visit(w, t, source);
            }
        }
    }
}

}  // namespace

/// Against the definitions, in plain loops. The operands are whole numbers, so every sum is exact. CTest runs this with
/// each instruction set.
class TestVectorKernels : public QObject {
    Q_OBJECT

    std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): every run tests the same cases.

    std::int64_t between(std::int64_t lowest, std::int64_t highest) {
        return lowest + std::int64_t(random_() % (highest - lowest + 1));
    }

    template <typename T>
    T oneOf(std::initializer_list<T> choices) {
        return choices.begin()[between(0, std::ssize(choices) - 1)];
    }

    /// Half of an integer tensor lies at its type's ends, where a careless product saturates.
    Tensor some(DType type, const Shape& shape) {
        const std::int64_t lowest = isFloat(type) ? -9 : lowestInteger(type);
        const std::int64_t highest = isFloat(type) ? 9 : std::int64_t(highestInteger(type));
        Shape values(elementCount(shape));
        std::ranges::generate(
            values, [&] { return oneOf({lowest, highest, between(lowest, highest), between(lowest, highest)}); });
        return convert(Tensor::of(shape, values), type);
    }

    /// Its zero point is absent, single, or varies along `axis`.
    Factor someFactor(DType type, const Shape& shape, std::int64_t axis) {
        Shape zeros(shape.size(), 1);
        zeros[normalizeAxis(axis, std::ssize(shape))] =
            oneOf({std::int64_t(1), shape[normalizeAxis(axis, std::ssize(shape))]});
        return {some(type, shape), between(0, 3) == 0 ? std::nullopt : std::optional(some(type, zeros))};
    }

    std::pair<DType, DType> someTypes() {
        if (between(0, 2) == 0) {
            const DType type = oneOf({DType::F32, DType::F32, DType::F64});
            return {type, type};
        }
        return {oneOf({DType::U8, DType::I8}), oneOf({DType::U8, DType::I8, DType::I4})};
    }

    std::pair<Window, Shape> someWindow() {
        Window window;
        Shape extents;
        for (std::int64_t axes = oneOf({1, 2, 2, 3}), axis = 0; axis < axes; ++axis) {
            window.kernel.push_back(between(1, 4));
            window.strides.push_back(oneOf({1, 1, 2, 2, 3}));
            window.dilations.push_back(oneOf({1, 1, 1, 2, axes < 3 ? 7 : 1}));
            window.padsBegin.push_back(between(0, 2));
            window.padsEnd.push_back(between(0, 2));
            const std::int64_t span = (window.kernel.back() - 1) * window.dilations.back() + 1;
            extents.push_back(span + between(0, axes == 1 ? 300 : axes == 2 ? 17 : 3));
        }
        return {window, extents};
    }

private slots:
    /// As TOSA defines DEPTHWISE_CONV2D: a tap outside the input adds nothing.
    void anInfiniteWeightSparesTheWindowsInWhichItMeetsPadding() {
        const Tensor sums = convolve(tensor("f32[1,1,3] {1, 2, 3}"), tensor("f32[1,1,2] {inf, 2}"), nullptr,
                                     {.window = {.padsBegin = {1}, .padsEnd = {0}}});
        QCOMPARE(numbers(sums), (Numbers{2, INFINITY, INFINITY}));
    }

    void products() {
        for (int trial = 0; trial < 120; ++trial) {
            const auto [typeA, typeB] = someTypes();
            const MatMulOptions options{between(0, 3) == 0, between(0, 1) == 0};
            const std::int64_t items = between(1, 2);
            const std::int64_t itemsB = between(1, items);
            const std::int64_t rows = between(1, 14);
            const std::int64_t columns = between(1, oneOf({20, 140}));
            const std::int64_t depth = between(1, oneOf({9, 70, 600}));
            const Factor a = someFactor(
                typeA, options.transposeA ? Shape{items, depth, rows} : Shape{items, rows, depth}, oneOf({-1, -2}));
            const Factor b =
                someFactor(typeB, options.transposeB ? Shape{itemsB, columns, depth} : Shape{itemsB, depth, columns},
                           options.transposeB ? -2 : -1);
            const Numbers left = centred(a);
            const Numbers right = centred(b);
            Numbers expected(items * rows * columns);
            for (std::int64_t at = 0; at < std::ssize(expected); ++at) {
                const std::int64_t item = at / (rows * columns);
                const std::int64_t row = at / columns % rows;
                const std::int64_t column = at % columns;
                for (std::int64_t k = 0; k < depth; ++k) {
                    expected[at] +=
                        left[item * rows * depth + (options.transposeA ? k * rows + row : row * depth + k)] *
                        right[item % itemsB * depth * columns +
                              (options.transposeB ? column * depth + k : k * columns + column)];
                }
            }
            QVERIFY2(numbers(matMul(a, b, options)) == expected, std::to_string(trial).c_str());
        }
    }

    void integerSumsWrap() {
        const Factor a{Tensor::filled(DType::U8, {1, 70000}, 255)};
        QCOMPARE(literal(matMul(a, a, {.transposeB = true})), "i32[1,1] {256782704}");  // 70000 * 255^2 - 2^32
    }

    void bitsDependOnNeitherLayoutNorBatch() {
        Numbers values(400 * 300);
        std::ranges::generate(values, [&] { return double(between(-1000, 1000)) / 77; });
        const Tensor a = convert(Tensor::of({400, 300}, values), DType::F32);
        const Tensor b = slice(a, {{0, 0, 300}});
        const Tensor whole = matMul(a, b);
        QVERIFY(numbers(whole) == numbers(matMul(transpose(a, {1, 0}), transpose(b, {1, 0}), {true, true})));
        QVERIFY(numbers(slice(whole, {{0, 7, 8}})) == numbers(matMul(slice(a, {{0, 7, 8}}), b)));
    }

    void blockProducts() {
        for (int trial = 0; trial < 40; ++trial) {
            const std::int64_t rows = between(1, 8);
            const std::int64_t columns = between(1, 80);
            BlockMatrix b{.depth = between(1, 600), .bits = oneOf({2, 4, 8}), .blockSize = oneOf({16, 32, 128, 512})};
            const std::int64_t blocks = ceilDivide(b.depth, b.blockSize);
            b.codes = some(DType::U8, {columns, blocks * b.blockSize * b.bits / 8});
            b.scales = some(DType::F32, {columns, blocks});
            b.zeros = trial % 2 == 0 ? std::optional(some(DType::F32, {columns, blocks})) : std::nullopt;
            const Tensor a = some(DType::F32, {rows, b.depth});
            const Numbers left = numbers(a);
            const Numbers scales = numbers(b.scales);
            const Numbers zeros = b.zeros ? numbers(*b.zeros) : Numbers(scales.size(), 1 << (b.bits - 1));
            const auto bytes = b.codes.data<std::uint8_t>();
            Numbers expected(rows * columns);
            for (std::int64_t at = 0; at < rows * columns; ++at) {
                for (std::int64_t k = 0; k < b.depth; ++k) {
                    const std::int64_t bit = (at % columns * blocks * b.blockSize + k) * b.bits;
                    const int code = bytes[bit / 8] >> (bit % 8) & ((1 << b.bits) - 1);
                    const std::int64_t block = at % columns * blocks + k / b.blockSize;
                    expected[at] += left[at / columns * b.depth + k] * (code - zeros[block]) * scales[block];
                }
            }
            QVERIFY2(numbers(matMul(a, b)) == expected, std::to_string(trial).c_str());
        }
    }

    void convolutions() {
        for (int trial = 0; trial < 120; ++trial) {
            const auto [typeX, typeW] = someTypes();
            const auto [window, extents] = someWindow();
            const std::int64_t groups = between(1, 2);
            const std::int64_t inputs = oneOf({1, 1, 3, 4});
            const std::int64_t outputs = oneOf({1, 2, 7});
            const Factor x = someFactor(typeX, joined({between(1, 2), groups * inputs}, extents), 0);
            const Factor w = someFactor(typeW, joined({groups * outputs, inputs}, window.kernel), 0);
            const Tensor bias = convert(some(DType::I16, {groups * outputs}), isFloat(typeX) ? typeX : DType::I32);
            const WindowAxes axes = resolveWindow(window, extents);
            const std::int64_t windows = elementCount(extentsOf(axes, &WindowAxis::output));
            const std::int64_t size = elementCount(extents);
            const std::int64_t taps = elementCount(window.kernel);
            const std::int64_t planes = x.values.dim(0) * groups * outputs;
            const Numbers data = centred(x);
            const Numbers weights = centred(w);
            Numbers expected = numbers(broadcastTo(alongAxis(bias, 1, 3), {x.values.dim(0), bias.size(), windows}));
            forEachTap(axes, [&](std::int64_t at, std::int64_t tap, std::int64_t source) {
                for (std::int64_t plane = 0; plane < planes; ++plane) {
                    for (std::int64_t input = 0; input < inputs; ++input) {
                        expected[plane * windows + at] +=
                            data[(plane / outputs * inputs + input) * size + source] *
                            weights[(plane % (groups * outputs) * inputs + input) * taps + tap];
                    }
                }
            });
            QVERIFY2(numbers(convolve(x, w, &bias, {window, groups})) == expected, std::to_string(trial).c_str());
        }
    }

    void maxima() {
        for (int trial = 0; trial < 40; ++trial) {
            const auto [window, extents] = someWindow();
            const Tensor x = some(oneOf({DType::F32, DType::F16, DType::I8, DType::U8}), joined({1, 1}, extents));
            const WindowAxes axes = resolveWindow(window, extents);
            const Numbers data = numbers(x);
            Numbers expected(elementCount(extentsOf(axes, &WindowAxis::output)),
                             isFloat(x.dtype()) ? -INFINITY : double(lowestInteger(x.dtype())));
            forEachTap(axes, [&](std::int64_t at, std::int64_t, std::int64_t source) {
                expected[at] = std::max(expected[at], data[source]);
            });
            QVERIFY2(numbers(maxPool(x, window)) == expected, std::to_string(trial).c_str());
        }
    }

    void maximaPassNanOn() {
        QCOMPARE(literal(maxPool(tensor("f32[1,1,4] {1, nan, 3, 2}"), {.kernel = {2}})), "f32[1,1,3] {nan, nan, 3}");
        for (int at = 0; at < 70; ++at) {
            Tensor row = some(DType::F32, {70});
            row.mutableData<float>()[at] = NAN;
            QCOMPARE(literal(reduce(Reduction::Max, row, {0}, false)), "f32[] {nan}");
            QCOMPARE(literal(reduce(Reduction::Min, row, {0}, false)), "f32[] {nan}");
        }
    }

    void transposes() {
        for (int trial = 0; trial < 40; ++trial) {
            const Shape shape{between(1, 3), between(1, 80), between(1, 2), between(1, 80)};
            Shape order{0, 1, 2, 3};
            std::ranges::shuffle(order, random_);
            const Tensor x = some(oneOf({DType::U8, DType::I16, DType::I32, DType::F64}), shape);
            const Tensor moved = transpose(x, order);
            const Shape strides{shape[1] * shape[2] * shape[3], shape[2] * shape[3], shape[3], 1};
            const Numbers data = numbers(x);
            Numbers expected;
            Shape at(4);
            do {
                expected.push_back(data[at[0] * strides[order[0]] + at[1] * strides[order[1]] +
                                        at[2] * strides[order[2]] + at[3] * strides[order[3]]]);
            } while (advance(at, moved.shape()));
            QVERIFY2(numbers(moved) == expected, std::to_string(trial).c_str());
        }
    }

    void quantisingRoundsHalvesToEvenAndSaturates() {
        const Tensor reals = broadcastTo(tensor("f32[7] {0.25, 0.75, -1.25, 1e30, -inf, 63, -0}"), {20, 7});
        const Tensor codes = quantize(reals, {Tensor::scalar(0.5F), tensor("i8[] {3}")}, {.target = DType::I8});
        QVERIFY(numbers(codes) == numbers(broadcastTo(tensor("i8[7] {3, 5, 1, 127, -128, 127, 3}"), {20, 7})));
        const Tensor sums = broadcastTo(tensor("i32[4] {1, 3, -2000000000, 2000000000}"), {20, 4});
        QVERIFY(numbers(requantize(sums, Tensor::scalar(0.5F), tensor("u8[] {9}"))) ==
                numbers(broadcastTo(tensor("u8[4] {9, 11, 0, 255}"), {20, 4})));
    }
};

GRAPHSTEP_TEST(TestVectorKernels)
#include "test_vector_kernels.moc"
