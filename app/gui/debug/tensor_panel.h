#pragma once

#include <QTimer>
#include <optional>

#include "core/trace/snapshot.h"
#include "core/trace/step_record.h"
#include "viewers/graph/graph_selection.h"
#include "viewers/tensor/tensor_viewer.h"

class QPushButton;
class QSpinBox;

namespace graphstep {

class Debugger;

/// The tensor viewer over a live run: it fetches one value, at any of its iterations, and lets the user change it.
class TensorPanel : public TensorViewer {
    Q_OBJECT

public:
    explicit TensorPanel(Debugger& debugger);

    /// Shows the latest value before the cursor and, if `element` is given, that position in it.
    void showValue(const GraphSelection& value, std::optional<Shape> element = {});
    /// Shows a tensor that is no value of the graph, such as an attribute.
    void showWeight(const QString& title, const Weight::Pointer& weight);
    /// Fetches the same value again, after the run has moved.
    void refresh();

    /// Whether the user wants this value to stay while they step.
    [[nodiscard]] bool isPinned() const;
    [[nodiscard]] const GraphSelection& shownValue() const { return value_; }

    void replaceFromFile(const QString& path);
    /// Names the classes from this file, for this model from now on.
    void useLabels(const QString& path);

signals:
    void explainRequested(const graphstep::GraphSelection& value);
    void watchRequested(const graphstep::GraphSelection& value);
    void labelsChanged(const graphstep::LabelsPointer& labels);

private:
    struct Fetched;

    void followModel();
    void readLabels(const QString& path, bool isNewChoice);
    void fetchBackdrop();
    void fetch(std::optional<std::size_t> occurrence);
    void presentAbsence(const Fetched& fetched);
    void present(const Fetched& fetched);
    void presentItem();
    void reset(const QString& message, const QString& title = {});
    void editElement(std::int64_t index);

    Debugger& debugger_;
    GraphSelection value_;
    SnapshotPointer keepsGraphAlive_;
    std::optional<Shape> wantedElement_;
    Value content_;
    std::optional<Quantization> contentQuantization_;
    std::optional<QuantizerSteps> contentSteps_;
    TensorLayout contentLayout_ = TensorLayout::Unknown;
    std::vector<FrameRecord> chosenPass_;  ///< Holds for other values too, until the run moves. Empty for the latest.
    std::optional<std::uint64_t> backdropHash_;
    QTimer slowFetch_;
    QPushButton* compute_ = nullptr;

    QAction* pin_ = nullptr;
    QAction* watch_ = nullptr;
    QAction* replace_ = nullptr;
    QPushButton* explain_ = nullptr;
    QWidget* occurrenceRow_ = nullptr;
    QSpinBox* occurrence_ = nullptr;
    QLabel* occurrenceLabel_ = nullptr;
    QWidget* itemRow_ = nullptr;
    QSpinBox* item_ = nullptr;
    QLabel* itemLabel_ = nullptr;
};

}  // namespace graphstep
