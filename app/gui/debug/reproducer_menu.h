#pragma once

#include <QObject>

#include "core/trace/snapshot.h"
#include "viewers/graph/graph_selection.h"

class QMenu;

namespace graphstep {

class Debugger;
class NoticeBar;

/// The context-menu entries that write a node, or a range of nodes, with its real inputs as a test case.
class ReproducerMenu : public QObject {
    Q_OBJECT

public:
    ReproducerMenu(Debugger& debugger, NoticeBar& notices);

    void addTo(QMenu* menu, const GraphSelection& node);
    /// Writes into a new folder under `parentFolder`. Both nodes are of one graph.
    void write(const GraphSelection& first, const GraphSelection& last, const QString& parentFolder);

private:
    Debugger& debugger_;
    NoticeBar& notices_;
    GraphSelection rangeStart_;
    SnapshotPointer keepsRangeAlive_;
};

}  // namespace graphstep
