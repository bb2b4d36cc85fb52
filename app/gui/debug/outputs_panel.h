#pragma once

#include <QObject>

#include "app/gui/debug/run_lists.h"
#include "viewers/tensor/class_labels.h"

class QTreeWidget;

namespace graphstep {

/// Lists the model's outputs with their statistics and, once the run has ended, the place of each one's largest
/// element.
class OutputsPanel : public QObject {
public:
    /// Whoever shows the list owns it, and it owns this.
    OutputsPanel(Debugger& debugger, const ChooseTarget& choose);

    [[nodiscard]] QTreeWidget* list() const { return list_; }
    void setLabels(LabelsPointer labels);

private:
    void refresh();
    void findLargest();

    Debugger& debugger_;
    QTreeWidget* list_;
    LabelsPointer labels_;
};

}  // namespace graphstep
