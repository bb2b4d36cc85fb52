#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QLabel>
#include <QLineEdit>
#include <QScrollBar>
#include <QSpinBox>
#include <QTableView>
#include <QTemporaryDir>
#include <QTest>
#include <QTextDocumentFragment>
#include <cmath>

#include "core/formats/tensor_files.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"
#include "viewers/tensor/picture_source.h"
#include "viewers/tensor/tensor_grid.h"
#include "viewers/tensor/tensor_viewer.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

constexpr QRgb nanColour = 0xffff00ff;
constexpr QRgb infColour = 0xffff8800;

QString shown(const TensorViewer& viewer, const char* label) {
    return QTextDocumentFragment::fromHtml(viewer.findChild<QLabel*>(label)->text()).toPlainText().simplified();
}

void goTo(TensorViewer& viewer, const QString& index) {
    auto* field = viewer.findChild<QLineEdit*>("goToIndex");
    field->setText(index);
    QTest::keyClick(field, Qt::Key_Return);
}

}  // namespace

class TestTensorViewer : public QObject {
    Q_OBJECT

private slots:
    void showsStatisticsAndSlices() {
        TensorViewer viewer;
        viewer.setTensor(tensor("f32[2,2,2] {0, 2, nan, 4, 4, inf, 6, 8}"), "<b>x</b>");
        QTRY_VERIFY(viewer.isIdle());
        QVERIFY(shown(viewer, "tensorHeading").startsWith("<b>x</b> f32[2,2,2]"));
        // The finite values 0, 2, 4, 4, 6, 8 have a variance of 40 / 6.
        QCOMPARE(shown(viewer, "tensorStatistics"), "min max mean std zeros NaN Inf 0 8 4 2.582 12.5% 1 1");
        const auto* grid = viewer.findChild<TensorGrid*>();
        QCOMPARE(grid->cellText(1, 1), "4");
        viewer.findChild<QSpinBox*>("axis0")->setValue(1);
        QCOMPARE(grid->cellText(1, 1), "8");

        viewer.setView(TensorViewer::View::Channels);
        QTRY_VERIFY(viewer.isIdle());
        const QAbstractItemModel* channels = viewer.findChild<QTableView*>()->model();
        QCOMPARE(channels->rowCount(), 2);
        QCOMPARE(channels->index(0, 3).data().toString(), "2");
        QCOMPARE(channels->index(1, 3).data().toString(), "6");
    }

    void jumpsFromOneNonFiniteValueToTheNextAndRound() {
        TensorViewer viewer;
        viewer.setTensor(tensor("f16[2,1,3] {nan, 1, 2, 3, -inf, 5}"), "x");
        for (const char* position : {"[0,0,0]", "[1,0,1]", "[0,0,0]"}) {
            QTRY_VERIFY(viewer.isIdle());
            viewer.findChild<QAction*>("next-nan")->trigger();
            QTRY_VERIFY(shown(viewer, "tensorReadout").startsWith(position) && viewer.isIdle());
        }
    }

    void aCellStaysInViewWhenItsColumnsWiden() {
        // Lining up the points takes more room than either number needs.
        Tensor mixed = Tensor::zeros(DType::F32, {2, 40});
        std::ranges::fill(mixed.mutableData<float>().subspan(20, 20), 0.123456F);
        std::ranges::fill(mixed.mutableData<float>().last(20), 12345.F);
        TensorViewer viewer;
        viewer.setTensor(mixed, "mixed");
        viewer.resize(600, 400);
        viewer.show();
        QVERIFY(QTest::qWaitForWindowExposed(&viewer));
        QTRY_VERIFY(viewer.isIdle());
        viewer.goToElement(30);
        auto* grid = viewer.findChild<TensorGrid*>();
        grid->grab();
        QCoreApplication::processEvents();
        const QScrollBar& bar = *grid->horizontalScrollBar();
        QCOMPARE(bar.value() + bar.pageStep() - 1, 30);
    }

    void reachesTheEndOfAHundredMillionElements() {
        Tensor large = Tensor::zeros(DType::U8, {100'000'000});
        large.mutableData<std::uint8_t>().back() = 7;
        TensorViewer viewer;
        viewer.setTensor(large, "large");
        viewer.show();
        goTo(viewer, "-1");
        QCOMPARE(shown(viewer, "tensorReadout"), "[99999999] = 7");
        goTo(viewer, "100000000");
        QCOMPARE(shown(viewer, "tensorReadout"), "'100000000' is not an index in [0, 99999999]");
    }

    void paintsEveryViewOfAwkwardTensors_data() {
        QTest::addColumn<QString>("content");
        for (const char* content :
             {"f32[] {1}", "f32[0,3] {}", "f32[2,0,2] {}", "f32[2] {nan, inf}", "string[2] {a, b}",
              "f64[2] {-1.7e308, 1.7e308}", "bool[2,2] {true, false, true, true}",
              "i64[2] {-9223372036854775807, 9223372036854775807}",
              "u8[2,2,3] {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}"}) {
            QTest::newRow(content) << content;
        }
    }
    void paintsEveryViewOfAwkwardTensors() {
        QFETCH(QString, content);
        TensorViewer viewer;
        viewer.resize(480, 400);
        viewer.setTensor(tensor(content), "x");
        for (int view = 0; view <= int(TensorViewer::View::Channels); ++view) {
            viewer.setView(TensorViewer::View(view));
            viewer.grab();
            QVERIFY(QTest::qWaitFor([&] { return viewer.isIdle(); }));
            QCOMPARE(viewer.grab().deviceIndependentSize().toSize(), viewer.size());
        }
    }

    void copiesAndSaves() {
        const QTemporaryDir folder;
        TensorViewer viewer;
        viewer.setTensor(tensor("i64[2,2] {9007199254740993, -2, 3, 4}"), "x");
        QTest::keyClick(viewer.findChild<TensorGrid*>(), Qt::Key_A, Qt::ControlModifier);
        viewer.findChild<QAction*>("copy")->trigger();
        viewer.save(folder.filePath("x.npy"));
        viewer.save(folder.filePath("x.csv"));
        QTRY_VERIFY(viewer.isIdle());
        QCOMPARE(QGuiApplication::clipboard()->text(), "9007199254740993\t-2\n3\t4");
        QCOMPARE(literal(readTensorFile(folder.filePath("x.npy").toStdString()).at(0).value), literal(viewer.tensor()));
        QFile csv(folder.filePath("x.csv"));
        QVERIFY(csv.open(QIODevice::ReadOnly));
        QCOMPARE(csv.readAll(), "9007199254740993,-2\n3,4\n");
    }

    void keepsStringsFromBecomingFormulas() {
        const std::vector<std::string> strings{"=1+1", "a\"b"};
        QCOMPARE(cellsAsText(TensorSlice::of(Tensor::fromStrings({2}, strings)), {.bottom = 1}),
                 "\"'=1+1\"\n\"a\"\"b\"");
    }

    void givesTheRealMeaningOfQuantisedValues() {
        const Tensor stored = tensor("u8[2,4] {10, 20, 30, 40, 50, 60, 70, 80}");
        TensorViewer viewer;
        viewer.setTensor(stored, "q", Quantization{tensor("f32[2] {0.5, 2}"), tensor("u8[2] {20, 100}"), 0});
        QCOMPARE(viewer.findChild<TensorGrid*>()->cellText(0, 0), "10 (-5)");
        QCOMPARE(viewer.findChild<TensorGrid*>()->cellText(1, 3), "80 (-40)");

        const Quantization blocks{.scale = tensor("f32[2,2] {1, 2, 3, 4}"), .axis = 1, .blockSize = 3};
        QVERIFY(blocks.fits(stored));
        QCOMPARE(blocks.realValue(stored, 6), 70 * 3);
        QCOMPARE(blocks.realValue(stored, 7), 80 * 4);
        QVERIFY(!(Quantization{.scale = tensor("f32[3] {1, 2, 3}"), .axis = 1}.fits(stored)));
    }

    void takesTheChannelsFromTheLayout() {
        const Tensor image = Tensor::zeros(DType::F32, {1, 5, 6, 7});
        const auto axes = [](const TensorSlice& slice) {
            return QList{slice.channelAxis, slice.rowAxis, slice.columnAxis};
        };
        QCOMPARE(axes(TensorSlice::of(image)), (QList{1, 2, 3}));
        QCOMPARE(axes(TensorSlice::of(image, 3)), (QList{3, 1, 2}));
    }

    void binsIntegersByWholeValues() {
        const Tensor values = tensor("i32[6] {1, 1, 2, 4, 4, 4}");
        QCOMPARE(histogram(values, *statistics(values)).counts, (std::vector<std::int64_t>{2, 1, 0, 3}));
        const Tensor reals = tensor("f32[5] {0, 0.4, 0.6, 1, nan}");
        QCOMPARE(histogram(reals, *statistics(reals), 2).counts, (std::vector<std::int64_t>{2, 2}));
    }

    void aShrunkenHeatmapKeepsALoneNaN() {
        Tensor values = Tensor::zeros(DType::F32, {100, 100});
        values.mutableData<float>()[37 * 100 + 81] = NAN;
        values.mutableData<float>()[0] = INFINITY;
        const PictureSource source(TensorSlice::of(values), PictureKind::Heatmap, {0, 1}, nanColour, infColour);
        const QImage image = source.render({.bottom = 99, .right = 99}, 50, 50);
        QCOMPARE(image.size(), QSize(2, 2));
        QCOMPARE(image.pixel(1, 0), nanColour);
        QCOMPARE(image.pixel(0, 0), infColour);
        QCOMPARE(image.pixel(1, 1), PictureSource().scale(0));
    }

    void findsColoursFirstOrLast() {
        for (const char* content : {"u8[1,2,2,3] {255, 0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0}",
                                    "u8[1,3,2,2] {255, 0, 0, 0, 0, 255, 0, 0, 0, 0, 255, 0}"}) {
            const PictureSource source(TensorSlice::of(tensor(content)).asPicture(), PictureKind::Rgb, {0, 255},
                                       nanColour, infColour);
            const QImage image = source.render({.bottom = 1, .right = 1}, 1, 1);
            QCOMPARE(image.pixel(0, 0), qRgb(255, 0, 0));
            QCOMPARE(image.pixel(1, 0), qRgb(0, 255, 0));
            QCOMPARE(image.pixel(0, 1), qRgb(0, 0, 255));
        }
    }

    void tilesHoldEveryElementOnce() {
        const PictureSource source(TensorSlice::of(Tensor::zeros(DType::F32, {5, 2, 3})), PictureKind::Tiles, {},
                                   nanColour, infColour);
        std::vector<int> seen(30);
        for (std::int64_t cell = 0; cell < source.width() * source.height(); ++cell) {
            if (const auto element = source.elementAt(cell % source.width(), cell / source.width())) {
                ++seen.at(*element);
            }
        }
        QCOMPARE(seen, std::vector<int>(30, 1));
    }

    void changesAnElementExactlyOrRefuses() {
        QCOMPARE(literal(withElement(tensor("u64[2] {1, 2}"), 1, "18446744073709551615")),
                 "u64[2] {1, 18446744073709551615}");
        QCOMPARE(literal(withElement(tensor("i8[1] {1}"), 0, " -128")), "i8[1] {-128}");
        QVERIFY(std::isnan(realAt(withElement(tensor("f32[1] {1}"), 0, "NaN"), 0)));
        QVERIFY(errorOf([] { (void)withElement(tensor("i8[1] {1}"), 0, "128"); }).contains("[-128, 127]"));
        QVERIFY(errorOf([] { (void)withElement(tensor("f16[1] {1}"), 0, "1e5"); }).contains("65504"));
    }
};

GRAPHSTEP_TEST(TestTensorViewer)
#include "test_tensor_viewer.moc"
