#pragma once

#include <QWidget>

#include "viewers/tensor/class_labels.h"
#include "viewers/tensor/ranking.h"

class QComboBox;
class QLabel;
class QTreeView;

namespace graphstep {

class SliceBar;
class WorkQueue;

/// A tensor's elements sorted along an axis or as a whole, with their class names. They are sorted on `queue`.
class RankingView : public QWidget {
    Q_OBJECT

public:
    explicit RankingView(WorkQueue& queue);

    /// Keeps the axis and the indices when the shape and the labels are the same as before.
    void setTensor(const Tensor& tensor, std::optional<Quantization> quantization, LabelsPointer labels);

signals:
    void labelsRequested();
    void elementActivated(std::int64_t index);

private:
    class Rows;

    void rank();

    WorkQueue& queue_;
    TensorSlice line_;
    std::optional<Quantization> quantization_;
    LabelsPointer labels_;
    SliceBar* sliceBar_;
    QComboBox* order_;
    QLabel* note_;
    Rows* rows_;
    QTreeView* list_;
};

}  // namespace graphstep
