#include <QClipboard>
#include <QComboBox>
#include <QDir>
#include <QFileDialog>
#include <QGuiApplication>
#include <QLabel>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QSignalSpy>
#include <QTest>
#include <QTreeWidget>
#include <algorithm>

#include "app/gui/repair/repair_page.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/test_registry.h"
#include "viewers/graph/graph_canvas.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/repair/repair_curve.h"
#include "viewers/repair/repair_tabs.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

/// Float16 ends at 65504, so the square of a value past 256 overflows.
constexpr auto wide = R"(norm (float[3] x) => (float[3] y) {
    [flip] f = Neg (x)  [square] s = Mul (f, f)  [root] r = Sqrt (s)  [last] y = Log (r) })";
constexpr auto narrow = R"(norm (float[3] x) => (float[3] y) {
    h = Cast <to = 10> (x)
    [flip] f = Neg (h)  [square] s = Mul (f, f)  [root] r = Sqrt (s)  [last] l = Log (r)
    y = Cast <to = 1> (l) })";

void compare(WindowDriver& ui, const QByteArray& b, bool hasSamples = true) {
    ui.openGraph(wide);
    ui.press("Ctrl+D");
    if (hasSamples) {
        QVERIFY(QDir(ui.folder.path()).mkdir("set"));
        for (int i = 0; i < 3; ++i) {
            ui.writeTensor(QString("set/%1.npy").arg(i), QString("f32[3] {%1.3, 2.1, -700.7}").arg(300 + i));
        }
        ui.find<QLineEdit>("samplesPath").setText(ui.folder.filePath("set"));
    }
    ui.find<QLineEdit>("counterpart").setText(ui.write("b.onnxtxt", onnxHeader + b));
    ui.click("Compare");
}

QString said(const WindowDriver& ui, const char* label) {
    return ui.window.page().findChild<QLabel*>(label)->text();
}

QPushButton* button(const WindowDriver& ui, const QString& text) {
    const QList<QPushButton*> all = ui.window.findChildren<QPushButton*>();
    const auto found =
        std::ranges::find_if(all, [&](const QPushButton* one) { return one->isVisible() && one->text() == text; });
    return found != all.end() ? *found : nullptr;
}

QStringList marked(const WindowDriver& ui) {
    const GraphPanel& graph = ui.find<GraphPanel>("repairGraph");
    QStringList names;
    if (QTest::qWaitFor([&] { return !graph.isLayingOut() && graph.canvas()->diagram(); })) {
        const layout::Diagram& diagram = *graph.canvas()->diagram();
        for (std::size_t node = 0; node < diagram.boxOfNode.size(); ++node) {
            if (graph.canvas()->marks().boxes[diagram.boxOfNode[node]].widened > 0) {
                names << QString::fromStdString(diagram.graph->nodes[node].name);
            }
        }
    }
    return names;
}

void saveAs(WindowDriver& ui, const QString& name) {
    ui.press("Ctrl+S");
    auto& dialog = ui.find<QFileDialog>();
    dialog.setOption(QFileDialog::DontConfirmOverwrite);
    dialog.findChild<QLineEdit*>("fileNameEdit")->setText(ui.folder.filePath(name));
    static_cast<QDialog&>(dialog).accept();
    ui.settle();
}

void aimAtDecibels(WindowDriver& ui, const char* least) {
    ui.find<QComboBox>("targetKind").setCurrentText("Decibels");
    ui.find<QLineEdit>("targetLeast").setText(least);
    ui.press("F5");
}

}  // namespace

class TestRepairing : public QObject {
    Q_OBJECT

private slots:
    void marksWhatIsWidenedAndSavesAModelThatMatches() {
        WindowDriver ui;
        compare(ui, narrow);
        ui.click("Repair");
        VERIFY_HOLDS(said(ui, "verdict"), "Repaired");
        VERIFY_HOLDS(said(ui, "verdictReason"), "on 1 sample that the search did not see");
        QCOMPARE(marked(ui), (QStringList{"square", "root"}));

        ui.find<RepairTabs>().setCurrentIndex(2);
        ui.click("Copy");
        QCOMPARE(QGuiApplication::clipboard()->text(), "node_block_list=[\n    \"square\",\n    \"root\",\n]");

        saveAs(ui, "fixed.onnx");
        ui.click("Compare It with A");
        VERIFY_HOLDS(ui.window.windowTitle(), "against fixed.onnx");
        QVERIFY(ui.comparer().report()->verdict == Verdict::Match);
    }

    void theListAndTheGraphFollowEachOther() {
        WindowDriver ui;
        compare(ui, narrow);
        ui.click("Repair");
        auto& list = ui.find<QTreeWidget>("widenedRegions");
        auto& graph = ui.find<GraphPanel>("repairGraph");
        list.setCurrentItem(list.topLevelItem(1));
        QCOMPARE(graph.selection().graph->nodes[graph.selection().node].name, "root");
        QVERIFY(graph.selectNode("square"));
        QCOMPARE(list.currentItem()->text(0), "square");
        QVERIFY(graph.selectNode("flip"));
        QVERIFY(list.currentItem() == nullptr);
    }

    void aPointOfTheCurveBecomesTheTarget() {
        WindowDriver ui;
        compare(ui, narrow);
        ui.click("Repair");
        const auto report = ui.window.workspace().repairer().report();
        auto& curve = ui.find<RepairCurve>();
        const QPointF before = curve.placeOf(report->curve.front());
        const QPointF after = curve.placeOf(*report->chosen());
        QVERIFY(after.x() > before.x() && after.y() > before.y());
        QTest::mouseClick(&curve, Qt::LeftButton, {}, after.toPoint());
        QCOMPARE(ui.find<QComboBox>("targetKind").currentText(), "Decibels");
        QCOMPARE(ui.find<QLineEdit>("targetLeast").text().toInt(), int(decibels(report->chosen()->relativeError)));

        aimAtDecibels(ui, "120");
        QCOMPARE(marked(ui), (QStringList{"flip", "square", "root", "last"}));
    }

    void aTargetThatIsNoNumberKeepsTheResult() {
        WindowDriver ui;
        compare(ui, narrow);
        ui.click("Repair");
        aimAtDecibels(ui, "loud");
        VERIFY_HOLDS(ui.notices().message("goal"), "'loud'");
        VERIFY_HOLDS(said(ui, "verdict"), "Repaired");
    }

    void aMissedTargetCannotBeSaved() {
        WindowDriver ui;
        compare(ui, R"(norm (float16[3] x) => (float16[3] y) {
            [flip] f = Neg (x)  [square] s = Mul (f, f)  [root] r = Sqrt (s)  [last] y = Log (r) })");
        ui.click("Repair");
        aimAtDecibels(ui, "120");  // Float16 has 11 bits, or 66 dB.
        QCOMPARE(said(ui, "verdict"), "The target cannot be met");
        ui.press("Ctrl+S");
        QVERIFY(ui.window.findChild<QFileDialog*>() == nullptr);
    }

    void noFileThatItReadsIsOverwritten_data() {
        QTest::addColumn<QString>("name");

        QTest::newRow("A") << "model.onnxtxt";
        QTest::newRow("B") << "b.onnxtxt";
        QTest::newRow("a sample") << "set/1.npy";
    }

    void noFileThatItReadsIsOverwritten() {
        QFETCH(QString, name);
        WindowDriver ui;
        compare(ui, narrow);
        ui.click("Repair");
        saveAs(ui, name);
        VERIFY_HOLDS(ui.notices().message("save"), "not be overwritten");
    }

    void showsProgressUntilCancelled() {
        WindowDriver ui;
        compare(ui, narrow);
        const QSignalSpy finished(&ui.window.workspace().repairer(), &Repairer::finished);
        button(ui, "Repair")->click();  // No answer can arrive before the next event.
        QCOMPARE(said(ui, "verdict"), "Repairing b.onnxtxt from model.onnxtxt");
        QVERIFY(ui.window.page().findChild<QProgressBar*>()->isVisible());
        ui.click("Cancel");
        QCOMPARE(said(ui, "verdict"), "Cancelled");
        QCOMPARE(finished.count(), 0);
        ui.press("F5");
        VERIFY_HOLDS(said(ui, "verdict"), "Repaired");
    }

    void closingReturnsToTheComparisonAndANewFileEndsBoth() {
        WindowDriver ui;
        compare(ui, narrow);
        ui.click("Repair");
        ui.press("Ctrl+W");
        VERIFY_HOLDS(said(ui, "verdict"), "B departs from A at square");
        button(ui, "Repair")->click();
        ui.openGraph(wide);
        QVERIFY(!ui.find<RepairPage>().hasContent());
        QCOMPARE(ui.window.windowTitle(), "model.onnxtxt – graphstep");
    }

    void asksForRealInputsToJudgePrecision() {
        WindowDriver ui;
        compare(ui, QByteArray(narrow).replace("Sqrt", "Exp"), false);
        ui.click("Repair");
        VERIFY_HOLDS(said(ui, "verdictReason"), "Give real ones for x");
        ui.click("Choose Samples…");
        QVERIFY(ui.find<QLineEdit>("samplesPath").isVisible());
    }

    void isNotOfferedForAnExactMatch() {
        WindowDriver ui;
        compare(ui, wide);
        QCOMPARE(said(ui, "verdict"), "Match");
        QVERIFY(button(ui, "Repair") == nullptr);
    }
};

GRAPHSTEP_TEST(TestRepairing)
#include "test_repairing.moc"
