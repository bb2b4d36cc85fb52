#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QTest>
#include <utility>

#include "app/gui/debug/debug_page.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/test_registry.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/table/module_tree_view.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

constexpr auto model = R"(<ir_version: 9, opset_import: ["" : 18]>
    g (float[1,2] x) => (float[1,2] y) <float[2,2] a = {1, 2, 3, 4}, float[2,2] b = {5, 6, 7, 9}> {
        [first] h = MatMul (x, a)
        [second] y = MatMul (h, b) })";

QByteArray table(const QByteArray& secondKey) {
    return R"(Weight { path: "submodule10.linear2.weight", shape: Some(&[2, 2]), source: Param(")" + secondKey +
           R"(", Copy) },
              Weight { path: "submodule2.linear1.weight", shape: Some(&[2, 2]), source: Param("a", Copy) },)";
}

ModuleTreeView& tree(const WindowDriver& ui) {
    return *static_cast<ModuleTreeView*>(ui.window.findChild<QTreeWidget*>("moduleTree"));
}

void audit(WindowDriver& ui, const QByteArray& secondKey) {
    ui.window.workspace().open({ui.write("weights.rs", table(secondKey)), ui.write("model.onnxtxt", model)});
    ui.settle();
}

}  // namespace

class TestWeightTables : public QObject {
    Q_OBJECT

private slots:
    void aTableAloneIsATreeInNumericOrder() {
        WindowDriver ui;
        ui.open(ui.write("weights.rs", table("b")));
        QVERIFY(tree(ui).isVisible());
        QCOMPARE(tree(ui).topLevelItem(0)->text(0), "submodule2");
        QCOMPARE(tree(ui).topLevelItem(1)->text(0), "submodule10");
        QVERIFY(!ui.window.findChild<GraphPanel*>("auditedGraph")->isVisible());
    }

    void aLongTableOpensCollapsedAndGroupsBySourceLayer() {
        QString rows;
        for (int row = 0; row < 48; ++row) {
            rows += QString(R"(Weight { path: "submodule%1.linear%2.weight", shape: Some(&[2]), )"
                            R"(source: Param("layers.%3.w%2", Copy) },)")
                        .arg(row / 24)
                        .arg(row)
                        .arg(row / 4);
        }
        WindowDriver ui;
        ui.open(ui.write("weights.rs", rows.toUtf8()));
        QVERIFY(!tree(ui).topLevelItem(0)->isExpanded());
        ui.find<QComboBox>("tableGrouping").setCurrentText("By source layer");
        QCOMPARE(tree(ui).topLevelItemCount(), 12);
        QCOMPARE(tree(ui).topLevelItem(10)->text(0), "layers.10");
        QCOMPARE(tree(ui).topLevelItem(10)->childCount(), 4);

        ui.press("Ctrl+F");
        QTest::keyClicks(QApplication::focusWidget(), "w41");
        QVERIFY(tree(ui).topLevelItem(0)->isHidden());
        QVERIFY(!tree(ui).topLevelItem(10)->isHidden() && tree(ui).topLevelItem(10)->isExpanded());
    }

    void aRowAndItsNodeSelectEachOther() {
        WindowDriver ui;
        audit(ui, "b");
        auto* graph = ui.window.findChild<GraphPanel*>("auditedGraph");
        tree(ui).selectRows({"submodule10.linear2.weight"});
        ui.settle();
        const GraphSelection reader = graph->selection();
        QVERIFY(reader.isNode());
        QCOMPARE(reader.graph->nodes[reader.node].name, "second");
        graph->select(GraphSelection::ofNode(reader.graph, 0));
        ui.settle();
        QCOMPARE(tree(ui).currentEntry()->path, "submodule2.linear1.weight");
    }

    void aWrongBindingIsListedAndThenFoundByRunning() {
        WindowDriver ui;
        audit(ui, "a");
        QVERIFY(ui.window.findChild<QTreeWidget*>("findings")->topLevelItemCount() > 0);
        ui.press("F5");
        QVERIFY(ui.comparer().isOpen());
        QVERIFY(ui.window.findChild<QLabel*>("verdict")->text().contains("second"));
    }

    void closingGoesBackOnePageAtATime() {
        WindowDriver ui;
        audit(ui, "b");
        QCOMPARE(ui.window.windowTitle(), "weights.rs against model.onnxtxt – graphstep");
        ui.press("F5");
        for (const auto& [page, title] : {std::pair{"ComparePage", "model.onnxtxt against weights.rs – graphstep"},
                                          {"TablePage", "model.onnxtxt against weights.rs – graphstep"},
                                          {"DebugPage", "model.onnxtxt – graphstep"},
                                          {"StartPage", "graphstep"}}) {
            ui.press("Ctrl+R");
            QCOMPARE(ui.window.page().metaObject()->className(), QByteArray("graphstep::") + page);
            QCOMPARE(ui.window.windowTitle(), title);
            ui.press("Ctrl+W");
        }
        QVERIFY(!ui.debugPage().graph().exportAction()->isEnabled());
    }
};

GRAPHSTEP_TEST(TestWeightTables)
#include "test_weight_tables.moc"
