#include <QTest>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/recurrent.h"
#include "executors/kernels/sorting.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::kernels;
using namespace graphstep::testing;

/// The behaviours that no ONNX operator reaches.
class TestKernelOptions : public QObject {
    Q_OBJECT

private slots:
    void floorDivision() {
        QCOMPARE(literal(binary(Binary::FloorDivide, tensor("i32[4] {-7, 7, -7, -6}"), tensor("i32[4] {2, 2, -2, 2}"))),
                 "i32[4] {-4, 3, 3, -3}");
    }

    void arithmeticShift() {
        QCOMPARE(literal(binary(Binary::ShiftRight, tensor("i8[2] {-8, -8}"), tensor("i8[2] {1, 100}"))),
                 "i8[2] {-4, -1}");
    }

    void integerClampRoundsItsBoundsInwards() {
        QCOMPARE(literal(clamp(tensor("u8[3] {0, 2, 255}"), 0.5, 1e9)), "u8[3] {1, 2, 255}");
    }

    void gatherWithBatchesAndStrayIndices() {
        const Tensor picked = gather(tensor("i32[2,3] {1, 2, 3, 4, 5, 6}"), tensor("i32[2,2] {0, -1, 1, 3}"),
                                     {.axis = 1, .batchDims = 1, .outOfRange = OutOfRange::Zero});
        QCOMPARE(literal(picked), "i32[2,2] {1, 3, 5, 0}");
    }

    void scatterSlices() {
        const Tensor result =
            scatter(tensor("i32[2,3] {1, 2, 3, 4, 5, 6}"), tensor("i64[1] {2}"), tensor("i32[2,1] {7, 8}"), 1);
        QCOMPARE(literal(result), "i32[2,3] {1, 2, 7, 4, 5, 8}");
    }

    void symmetricPadding() {
        QCOMPARE(literal(pad(tensor("i32[3] {1, 2, 3}"), {.before = {2}, .after = {4}, .mode = PadMode::Symmetric})),
                 "i32[9] {2, 1, 1, 2, 3, 3, 2, 1, 1}");
    }

    void depthFirstBlocks() {
        const Tensor data = tensor("i32[1,2,2] {1, 2, 3, 4}");
        QCOMPARE(literal(spaceToDepth(data, 2, BlockOrder::DepthFirst)), "i32[1,4,1] {1, 2, 3, 4}");
        QCOMPARE(literal(spaceToDepth(data, 2, BlockOrder::BlocksFirst)), "i32[1,4,1] {1, 3, 2, 4}");
    }

    void partialWindows() {
        const auto pooled = [](PartialWindow partial) {
            return literal(
                sumPool(tensor("i32[1,1,3] {1, 2, 4}"),
                        {.kernel = {2}, .strides = {2}, .padsBegin = {1}, .padsEnd = {1}, .partial = partial}));
        };
        QCOMPARE(pooled(PartialWindow::Keep), "i32[1,1,3] {1, 6, 0}");
        QCOMPARE(pooled(PartialWindow::KeepIfInside), "i32[1,1,2] {1, 6}");
    }

    void adaptiveWindowsOverlap() {
        QCOMPARE(literal(adaptiveAveragePool(tensor("f32[1,1,3] {1, 3, 7}"), {2})), "f32[1,1,2] {2, 5}");
    }

    void topKInIndexOrder() {
        QCOMPARE(literal(topK(tensor("f32[4] {5, 1, 9, 7}"), {.count = 3, .orderByIndex = true}).values),
                 "f32[3] {5, 9, 7}");
    }

    // With identity activations and x = 1, each gate is its weight: cell = 2 * 11 + 3 * 5, hidden = 7 * cell.
    void gateOrder() {
        const RecurrentInputs inputs{.data = tensor("f32[1,1,1] {1}"),
                                     .weights = tensor("f32[1,4,1] {2, 3, 5, 7}"),
                                     .recurrence = tensor("f32[1,4,1] {0, 0, 0, 0}"),
                                     .cellState = tensor("f32[1,1,1] {11}")};
        const RecurrentOutputs out = runRecurrent(
            inputs, {.gatePositions = {1, 3, 0, 2}, .activations = std::vector(3, Activation{Unary::Affine})});
        QCOMPARE(literal(out.cellState), "f32[1,1,1] {37}");
        QCOMPARE(literal(out.hidden), "f32[1,1,1] {259}");
    }
};

GRAPHSTEP_TEST(TestKernelOptions)
#include "test_kernel_options.moc"
