#include "app/gui/debug/reproducer_menu.h"

#include <QFileDialog>
#include <QMenu>
#include <QRegularExpression>

#include "app/gui/debug/debugger.h"
#include "executors/extract.h"
#include "viewers/notice_bar.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

QString unusedFolder(const QDir& parent, const std::string& node) {
    const QString stem = "reproducer-" + qs(node).right(60).replace(QRegularExpression(R"(\W+)"), "_");
    QString name = stem;
    for (int number = 2; parent.exists(name); ++number) {
        name = stem + '-' + QString::number(number);
    }
    return parent.filePath(name);
}

}  // namespace

ReproducerMenu::ReproducerMenu(Debugger& debugger, NoticeBar& notices)
    : QObject(&notices), debugger_(debugger), notices_(notices) {
    connect(&debugger, &Debugger::modelChanged, this, [this] {
        rangeStart_ = {};
        keepsRangeAlive_.reset();
    });
}

void ReproducerMenu::addTo(QMenu* menu, const GraphSelection& node) {
    const SnapshotPointer run = debugger_.snapshot();
    const bool reached =
        run && (run->progress(*node.graph, node.node).executed || run->current() == &node.graph->nodes[node.node]);
    QMenu* entries = menu->addMenu("Reproducer");
    const auto offer = [&](const QString& title, const GraphSelection& first) {
        QAction* action =
            entries->addAction(title + (reached ? "…" : " (run to it first)"), this, [this, first, node, run] {
                const QString folder = QFileDialog::getExistingDirectory(
                    notices_.window(), "Where to Put the Reproducer's Folder", settings::value("folder").toString());
                if (!folder.isEmpty() && run->model == debugger_.model()) {
                    write(first, node, folder);
                }
            });
        action->setEnabled(reached);
    };
    offer("Write This Node", node);
    if (rangeStart_.graph == node.graph && rangeStart_.node < node.node) {
        offer("Write from " + qs(node.graph->nodes[rangeStart_.node].name).right(60).replace("&", "&&") + " to Here",
              rangeStart_);
    }
    entries->addAction("Start a Range Here", this, [this, node, run] {
        rangeStart_ = node;
        keepsRangeAlive_ = run;
    });
}

void ReproducerMenu::write(const GraphSelection& first, const GraphSelection& last, const QString& parentFolder) {
    const std::string folder = unusedFolder(parentFolder, last.graph->nodes[last.node].name).toStdString();
    debugger_.perform("Writing the reproducer", [this, first, last, folder, keepAlive = debugger_.snapshot()](
                                                    Session& session, RunControl&) {
        const Graph& graph = *last.graph;
        return
            [this, report = writeReproducer(session, graph, graph.nodes[first.node], graph.nodes[last.node], folder)] {
                notices_.post("reproducer", {Severity::Note, sentence(report)});
            };
    });
}

}  // namespace graphstep
