#include <QTest>
#include <cmath>

#include "core/tensor/convert.h"
#include "core/tensor/narrow_float.h"
#include "core/tensor/packing.h"
#include "core/tensor/summary.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::testing;

class TestTensor : public QObject {
    Q_OBJECT

private slots:
    // Expected values follow from IEEE 754 and from ONNX's descriptions of the 8- and 4-bit types.
    void conversions_data() {
        QTest::addColumn<QString>("given");
        QTest::addColumn<QString>("expected");

        QTest::newRow("f16 ties go to even") << "f32[3] {2049, 2051, 0.1}" << "f16[3] {2048, 2052, 0.1}";
        QTest::newRow("f16 overflows") << "f32[3] {65519, 65520, -1e9}" << "f16[3] {65504, inf, -inf}";
        QTest::newRow("f64 rounds to f16 once") << "f64[1] {2049.0000001}" << "f16[1] {2050}";
        QTest::newRow("bf16") << "f32[2] {257, 259}" << "bf16[2] {256, 260}";
        QTest::newRow("e4m3 has no infinity")
            << "f32[4] {1000, inf, 17, 0.001}" << "f8e4m3fn[4] {nan, nan, 16, 0.001953125}";
        QTest::newRow("e5m2 keeps its infinity") << "f32[2] {1e6, -inf}" << "f8e5m2[2] {inf, -inf}";
        QTest::newRow("fnuz has no negative zero") << "f32[2] {-0, nan}" << "f8e5m2fnuz[2] {0, nan}";
        QTest::newRow("e2m1") << "f32[4] {0.25, 0.75, 5, -9}" << "f4e2m1[4] {0, 1, 4, -6}";
        QTest::newRow("floats truncate") << "f32[3] {-1.9, 2.9, nan}" << "i32[3] {-1, 2, 0}";
        QTest::newRow("floats wrap") << "f32[3] {-1.9, 300.5, 2}" << "u8[3] {255, 44, 2}";
        QTest::newRow("floats beyond int32 wrap") << "f64[2] {4294967297, -1.9}" << "i32[2] {1, -1}";
        QTest::newRow("f16 in a whole vector") << "f32[9] {2049, 2051, 65519, 65520, 3e-8, 2e-8, nan, -0, 2049}"
                                               << "f16[9] {2048, 2052, 65504, inf, 6e-08, 0, nan, -0, 2048}";
        QTest::newRow("integers wrap") << "i32[3] {8, -9, 7}" << "i4[3] {-8, 7, 7}";
        QTest::newRow("i64 stays exact") << "i64[1] {9007199254740993}" << "u64[1] {9007199254740993}";
        QTest::newRow("truth") << "f32[3] {0, 0.1, nan}" << "bool[3] {false, true, true}";
    }

    void conversions() {
        QFETCH(QString, given);
        QFETCH(QString, expected);
        QCOMPARE(literal(convert(tensor(given), tensor(expected).dtype())), expected);
    }

    void saturationIsOnRequest() {
        QCOMPARE(literal(convert(tensor("f32[2] {1000, -inf}"), DType::F8E4M3FN, {.saturate = true})),
                 "f8e4m3fn[2] {448, -448}");
    }

    void everyNarrowCodeSurvivesARoundTrip() {
        using enum DType;
        for (const DType type : {NF4, F4E2M1, F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F8E8M0, F16, BF16}) {
            for (int code = 0; code < 1 << bitWidth(type); ++code) {
                const float value = decodeNarrowFloat(type, code);
                QVERIFY(std::isnan(value) || encodeNarrowFloat(type, value, false) == code);
            }
        }
    }

    void packing_data() {
        QTest::addColumn<QString>("elements");
        QTest::addColumn<QByteArray>("hex");

        QTest::newRow("low nibble first") << "i4[3] {1, -2, 7}" << QByteArray("e107");
        QTest::newRow("low bits first") << "u2[5] {1, 2, 3, 0, 2}" << QByteArray("3902");
        QTest::newRow("high bit first") << "u1[3] {1, 0, 1}" << QByteArray("a0");
        QTest::newRow("six bytes") << "i48[1] {-2}" << QByteArray("feffffffffff");
    }

    void packing() {
        QFETCH(QString, elements);
        QFETCH(QByteArray, hex);
        const Tensor given = tensor(elements);
        QCOMPARE(QByteArray::fromStdString(pack(given)).toHex(), hex);
        QCOMPARE(literal(unpack(given.dtype(), given.shape(), QByteArray::fromHex(hex).toStdString())), elements);
    }

    void hashesTellTypesAndShapesApart() {
        const Tensor zeros = Tensor::zeros(DType::F32, {2, 3});
        QCOMPARE(summarize(zeros).hash, summarize(Tensor::zeros(DType::F32, {2, 3})).hash);
        QVERIFY(summarize(zeros).hash != summarize(zeros.reshaped({3, 2})).hash);
        QVERIFY(summarize(zeros).hash != summarize(zeros.reinterpreted(DType::I32)).hash);
    }

    void statisticsSurviveExtremes() {
        QCOMPARE(statistics(tensor("f32[2] {3e38, 3e38}"))->mean, double(3e38F));
        QCOMPARE(statistics(tensor("f32[2] {-1e-30, 1e-30}"))->deviation, double(1e-30F));
        QVERIFY(std::isnan(statistics(tensor("f32[1] {nan}"))->max));
    }

    void absurdSizesAreRefused() {
        QVERIFY(errorOf([] {
                    static_cast<void>(Tensor::zeros(DType::F32, {1LL << 40, 1LL << 40}));
                }).contains("too many elements"));
        QVERIFY(errorOf([] { static_cast<void>(Tensor::zeros(DType::F32, {1LL << 40})); }).contains("above the limit"));
    }
};

GRAPHSTEP_TEST(TestTensor)
#include "test_tensor.moc"
