#pragma once

#include <QImage>
#include <QWidget>
#include <optional>

#include "core/graph/graph.h"
#include "viewers/tensor/class_labels.h"
#include "viewers/tensor/distribution.h"
#include "viewers/tensor/tensor_analysis.h"
#include "viewers/work_queue.h"

class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QStackedWidget;
class QTabBar;
class QTableView;

namespace graphstep {

class ChannelTable;
class HistogramView;
class RankingView;
class ScaleButton;
class SliceBar;
class TensorGrid;
class TensorPicture;

/// One tensor as values, pictures and statistics. It needs nothing but the tensor, and does whatever passes over all
/// of it on a thread of its own.
class TensorViewer : public QWidget {
    Q_OBJECT

public:
    enum class View { Values, Heatmap, Tiles, Rgb, Top, Histogram, Channels };

    explicit TensorViewer(QWidget* parent = nullptr);

    /// Keeps the slice and the place in it when the shape is the same as before.
    void setTensor(const Tensor& tensor, const QString& title, std::optional<Quantization> quantization = {},
                   TensorLayout layout = TensorLayout::Unknown, std::optional<QuantizerSteps> steps = {});
    /// Names for any axis that they fit. May be null.
    void setLabels(LabelsPointer labels);
    /// The model's input picture, for heatmaps to lie over. May be null.
    void setBackdrop(QImage backdrop);
    /// Shows a message in place of a tensor.
    void setMessage(const QString& message, const QString& title = {});
    /// Adds a type and statistics to the message, for a tensor whose elements are not at hand.
    void setSummary(const ValueSummary& summary);
    /// A word of caution beside the type, such as "generated".
    void setBadge(const QString& badge);
    /// Puts a widget of the owner's at the end of the title row, or in a row below it.
    void addTitleWidget(QWidget* widget);
    void addRow(QWidget* widget);
    /// The same, under the message.
    void addMessageWidget(QWidget* widget);

    void setView(View view);
    /// Shows the element at a row-major position among the values.
    void goToElement(std::int64_t index);
    /// Writes CSV if the path ends in .csv, and .npy otherwise.
    void save(const QString& path);

    [[nodiscard]] const Tensor& tensor() const { return slice_.tensor; }
    [[nodiscard]] const QString& title() const { return title_; }
    [[nodiscard]] bool isIdle() const { return queue_.isIdle() && saving_.isIdle(); }

signals:
    /// A double click or Enter on a value.
    void elementActivated(std::int64_t index);
    void labelsRequested();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    [[nodiscard]] QWidget* makeViews();
    [[nodiscard]] QWidget* makeOptions();
    [[nodiscard]] QBoxLayout* makeFooter();
    [[nodiscard]] View view() const;
    void showHeading();
    void showView();
    void showOptions();
    void showPicture();
    void showChannels();
    void describeElement(std::int64_t index);
    void report(const QString& message, bool isError = false);
    [[nodiscard]] WorkQueue::Failure reportFailure();
    void findNonFinite();
    void findExtreme(bool isLargest);
    void copySelection();
    void askToSave();

    TensorSlice slice_;
    QString title_;
    QString type_;
    QString badge_;
    std::optional<Quantization> quantization_;
    std::optional<Statistics> stats_;
    std::optional<QuantizerSteps> steps_;
    TensorLayout tensorLayout_ = TensorLayout::Unknown;
    LabelsPointer labels_;
    QImage backdrop_;
    std::int64_t searchedTo_ = -1;

    QBoxLayout* layout_ = nullptr;
    QBoxLayout* titleRow_ = nullptr;
    QLabel* heading_ = nullptr;
    QLabel* summary_ = nullptr;
    QLabel* message_ = nullptr;
    QLabel* viewMessage_ = nullptr;
    QLabel* readout_ = nullptr;
    QStackedWidget* pages_ = nullptr;
    QStackedWidget* views_ = nullptr;
    QTabBar* tabs_ = nullptr;
    QBoxLayout* messageColumn_ = nullptr;
    QWidget* options_ = nullptr;
    SliceBar* sliceBar_ = nullptr;
    QComboBox* decimals_ = nullptr;
    QCheckBox* overInput_ = nullptr;
    ScaleButton* scale_ = nullptr;
    RankingView* ranking_ = nullptr;
    TensorGrid* grid_ = nullptr;
    TensorPicture* picture_ = nullptr;
    HistogramView* histogram_ = nullptr;
    QTableView* channelView_ = nullptr;
    ChannelTable* channels_ = nullptr;
    QAction* nextNonFinite_ = nullptr;

    WorkQueue queue_;
    WorkQueue saving_;  ///< Apart, so that a long save neither holds up the views nor ends with the tensor's turn.
};

}  // namespace graphstep
