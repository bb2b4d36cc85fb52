#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QTest>
#include <QTreeView>

#include "app/gui/debug/debug_page.h"
#include "app/gui/debug/dock_layout.h"
#include "app/gui/debug/tensor_panel.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/test_registry.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/tensor/tensor_grid.h"
#include "viewers/tensor/tensor_picture.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

constexpr auto classifier = R"(g (float[1,3] x) => (float[1,3] scores, float[1,3] roots) {
    [flip] scores = Neg (x)
    [root] roots = Sqrt (scores) })";

QStringList ranked(const WindowDriver& ui) {
    const auto& view = ui.find<QTreeView>("ranking");
    QStringList rows;
    for (int row = 0; row < view.model()->rowCount(); ++row) {
        QStringList cells;
        for (int column = 1; column < view.model()->columnCount(); ++column) {
            if (!view.isColumnHidden(column)) {
                cells << view.model()->index(row, column).data().toString();
            }
        }
        rows << cells.join(' ');
    }
    return rows;
}

const PictureSource& picture(WindowDriver& ui) {
    ui.settle();
    return ui.tensorPanel().findChild<TensorPicture*>()->source();
}

}  // namespace

class TestReadingAnswers : public QObject {
    Q_OBJECT

private slots:
    void sumsUpEveryOutputAfterARun() {
        WindowDriver ui;
        ui.openGraph(classifier);
        ui.type("x", "1 -9 -1");
        ui.press("F5");
        QCOMPARE(ui.rows("outputs"), (QStringList{"scores | f32[1,3] | -1 | 9 | 3 | 0, 0 | [0,1]",
                                                  "roots | f32[1,3] | 1 | 3 | 2 | 1, 0 | [0,1]"}));
        QVERIFY(DockLayout::isInFront(&ui.find<QWidget>("outputs")));
        ui.clickRow("outputs", 0);
        QCOMPARE(ui.shownTensor(), "scores = f32[1,3] {-1, 9, 1}");
    }

    void ranksClassesByNameAndRemembersTheLabels() {
        WindowDriver ui;
        ui.openGraph(classifier);
        ui.type("x", "0 -2 -1");
        ui.press("F5");
        ui.selectValue("scores");
        ui.tensorPanel().setView(TensorViewer::View::Top);
        ui.settle();
        ui.chooseFile(ui.write("labels.txt", "ant\n<b>bee\ncat\n"), [&] { ui.click("Labels…"); });
        // 1, e and e squared, over their sum.
        QCOMPARE(ranked(ui), (QStringList{"1 <b>bee 2 66.5%", "2 cat 1 24.5%", "0 ant -0 9%"}));
        ui.find<QComboBox>("rankingOrder").setCurrentText("Smallest first");
        ui.settle();
        QVERIFY(ranked(ui).front().startsWith("0 ant"));

        ui.press("Ctrl+R");
        ui.press("F5");
        QVERIFY(ui.rows("outputs").front().endsWith("[0,1] <b>bee"));
    }

    void jumpsToTheLargestAndTheSmallest() {
        WindowDriver ui;
        ui.openGraph("g (float[2,2,2] x) => (float[2,2,2] y) { y = Identity (x) }");
        ui.type("x", "0 -3 0 0 0 0 8 0");
        ui.press("F5");
        for (const auto& [link, readout] : {std::pair{"max", "[1,1,0] = 8"}, {"min", "[0,0,1] = -3"}}) {
            emit ui.find<QLabel>("tensorStatistics").linkActivated(link);
            ui.settle();
            QCOMPARE(ui.textOf("tensorReadout"), readout);
        }
    }

    void roundsValuesWithoutPassingThemOffAsZero() {
        WindowDriver ui;
        ui.openGraph("g (float[3] x) => (float[3] y) { y = Identity (x) }");
        ui.type("x", "1.23456 -20 0.00004");
        ui.press("F5");
        ui.find<QComboBox>("decimals").setCurrentText("0.00");
        const TensorGrid& grid = *ui.tensorPanel().findChild<TensorGrid*>();
        QCOMPARE((QStringList{grid.cellText(0, 0), grid.cellText(1, 0), grid.cellText(2, 0)}),
                 (QStringList{"1.23", "-20.00", "4e-05"}));
    }

    void scalesAHeatmapByTensorByPlaneOrAsChosen() {
        WindowDriver ui;
        ui.openGraph("g (float[2,2,2] x) => (float[2,2,2] y) { y = Identity (x) }");
        ui.type("x", "1 2 3 4 0 0 0 100");
        ui.press("F5");
        ui.tensorPanel().setView(TensorViewer::View::Heatmap);
        QCOMPARE(picture(ui).range().high, 100);
        ui.find<QAction>("scaleOfPlane").trigger();
        QCOMPARE(picture(ui).range().low, 1);
        QCOMPARE(picture(ui).range().high, 4);
        ui.find<QLineEdit>("scaleLow").setText("0.01");
        ui.find<QLineEdit>("scaleHigh").setText("100");
        ui.find<QAction>("scaleLogarithmic").trigger();
        QCOMPARE(picture(ui).colourScale().fraction(picture(ui).range(), 1), 0.5);
    }

    void findsTheChannelsOfAnNhwcInput() {
        WindowDriver ui;
        ui.openGraph(R"(g (float[1,2,3,4] x) => (float[1,1,2,3] y) <float[1,4,1,1] w = {1, 1, 1, 1}> {
            t = Transpose <perm = [0, 3, 1, 2]> (x)
            y = Conv (t, w) })");
        ui.press("F5");
        ui.selectValue("x");
        ui.tensorPanel().setView(TensorViewer::View::Tiles);
        QCOMPARE(picture(ui).tiles(), 4);
        QCOMPARE(picture(ui).tileRect(0), QRectF(0, 0, 3, 2));
    }

    void laysAFeatureMapOverTheExamplesDigit() {
        WindowDriver ui;
        ui.find<QAbstractButton>("small_cnn.onnxtxt").click();
        ui.settle();
        ui.press("F5");
        QVERIFY(ui.debugger().snapshot()->synthetic.empty());
        QVERIFY2(ui.rows("outputs").front().endsWith("[0,3]"), qPrintable(ui.rows("outputs").front()));
        ui.selectValue("pooled");
        ui.tensorPanel().setView(TensorViewer::View::Heatmap);
        QVERIFY(picture(ui).backdrop().isNull());
        ui.find<QCheckBox>("overInput").click();
        QCOMPARE(picture(ui).backdrop().size(), QSize(28, 28));
    }

    void computesATensorAndKeepsTheSelection() {
        WindowDriver ui;
        ui.openGraph("g (float[1] x) => (float[1] y) { [flip] p = Neg (x) [twice] q = Add (p, p) [last] y = Neg (q) }");
        ui.type("x", "3");
        ui.enter("breakpoints", "twice");
        ui.selectValue("q");
        const GraphSelection selected = ui.debugPage().graph().selection();
        ui.click("Compute");
        QCOMPARE(ui.shownTensor(), "q = f32[1] {-6}");
        QCOMPARE(ui.currentNode(), "last");
        QVERIFY(ui.debugPage().graph().selection() == selected);
    }
};

GRAPHSTEP_TEST(TestReadingAnswers)
#include "test_reading_answers.moc"
