#pragma once

#include <QTextBrowser>
#include <functional>
#include <vector>

#include "core/trace/snapshot.h"
#include "viewers/graph/graph_facts.h"
#include "viewers/graph/graph_selection.h"
#include "viewers/work_queue.h"

namespace graphstep {

/// Everything known about a node or a value, or about the model when nothing is selected.
class Inspector : public QTextBrowser {
    Q_OBJECT

public:
    explicit Inspector(QWidget* parent = nullptr);

    void setModel(ModelPointer model, ModelTotals totals);
    /// For the values that no run has reached. May be null.
    void setKnownTypes(KnownTypesPointer types);
    [[nodiscard]] bool isIdle() const { return queue_.isIdle(); }
    /// `snapshot` is null before a run.
    void inspect(const GraphSelection& selection, SnapshotPointer snapshot);

signals:
    /// The user clicked the name of a value or of a node.
    void linkChosen(const graphstep::GraphSelection& target);
    void attributeTensorChosen(const QString& title, const graphstep::Weight::Pointer& tensor);

private:
    void refresh();
    /// Null until a stored weight has been read, which this asks for.
    [[nodiscard]] const Statistics* statisticsOf(const Weight::Pointer& weight);
    void readWeights();
    [[nodiscard]] QString modelPage();
    [[nodiscard]] QString nodePage(const Graph& graph, NodeId id);
    [[nodiscard]] QString valuePage(const Graph& graph, ValueId id);
    [[nodiscard]] QString valueCell(const Graph& graph, ValueId id);
    [[nodiscard]] QString valueRows(const Graph& graph, const std::vector<ValueId>& ids,
                                    const std::vector<std::string>& roles);
    [[nodiscard]] QString link(const QString& title, std::function<void()> follow);
    [[nodiscard]] QString link(const std::string& title, const GraphSelection& target);

    ModelPointer model_;
    ModelTotals totals_;
    SnapshotPointer snapshot_;
    GraphSelection selection_;
    KnownTypesPointer knownTypes_;
    std::map<Weight::Pointer, std::optional<Statistics>> weightStatistics_;
    std::vector<Weight::Pointer> unreadWeights_;
    bool showsDocumentation_ = false;
    QString documentation_;
    std::vector<std::function<void()>> links_;
    WorkQueue queue_;
};

}  // namespace graphstep
