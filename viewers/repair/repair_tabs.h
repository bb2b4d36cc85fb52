#pragma once

#include <QTabWidget>
#include <memory>

#include "core/report/repair_report.h"

class QPlainTextEdit;
class QComboBox;
class QTreeWidget;

namespace graphstep {

/// The regions that a repair widens, its outputs before and after, and the lists for the user's own tool.
class RepairTabs : public QTabWidget {
    Q_OBJECT

public:
    RepairTabs();

    /// May be null. Chooses the first region.
    void setReport(std::shared_ptr<const RepairReport> report);
    /// Highlights the region that holds this node of A, if one does. Emits nothing.
    void showRegionOf(const std::string& node);

signals:
    /// Those of A, in the region that was chosen.
    void nodesChosen(const std::vector<std::string>& nodes);

private:
    [[nodiscard]] QWidget* makeListTab();
    void fillRegions();
    void fillOutputs();
    void fillLists();

    std::shared_ptr<const RepairReport> report_;
    std::vector<WidenedRegion> ranked_;
    QTreeWidget* regions_;
    QTreeWidget* outputs_;
    QComboBox* tool_;
    QPlainTextEdit* list_;
};

}  // namespace graphstep
