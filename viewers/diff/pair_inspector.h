#pragma once

#include <QWidget>

#include "viewers/diff/pair_details.h"
#include "viewers/diff/pair_index.h"

class QPushButton;
class QTextBrowser;

namespace graphstep {

/// A's and B's nodes side by side, with the differences marked.
class PairInspector : public QWidget {
    Q_OBJECT

public:
    PairInspector();

    /// `report` holds the models that the details point into. The nodes in `first` are listed before the others.
    void setDetails(ReportPointer report, PairDetails details, const std::array<const Node*, 2>& first);
    void clear();
    void setDebuggable(Side side, bool isDebuggable);
    /// Marks the weight that is in view, and offers the way back. Null for the pair's own tensors.
    void setShownWeight(const PairDetails::WeightRow* weight);
    /// The row of this weight of either side; null if there is none.
    [[nodiscard]] const PairDetails::WeightRow* findWeight(const ValueInfo& info) const;

signals:
    /// Null for the pair's own tensors. It is valid until the details change.
    void weightChosen(const graphstep::PairDetails::WeightRow* weight);
    /// The histogram of this pair shows the steps of the quantiser that was clicked.
    void stepsRequested(std::size_t pair);
    void debugRequested(graphstep::Side side);

private:
    void refresh();
    [[nodiscard]] QString blockRows(const PairDetails::Block& block);
    [[nodiscard]] QString weightRow(const PairDetails::WeightRow& weight);

    ReportPointer report_;
    PairDetails details_;
    std::vector<const PairDetails::WeightRow*> links_;
    const PairDetails::WeightRow* shown_ = nullptr;
    std::array<QPushButton*, 2> debug_{};
    QPushButton* showOutput_;
    QTextBrowser* page_;
};

}  // namespace graphstep
