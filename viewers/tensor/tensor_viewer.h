#pragma once

#include <QWidget>
#include <optional>

#include "core/graph/graph.h"
#include "viewers/tensor/tensor_analysis.h"
#include "viewers/work_queue.h"

class QBoxLayout;
class QLabel;
class QLineEdit;
class QStackedWidget;
class QTabBar;
class QTableView;

namespace graphstep {

class ChannelTable;
class HistogramView;
class SliceBar;
class TensorGrid;
class TensorPicture;

/// One tensor as values, pictures and statistics. It needs nothing but the tensor, and does whatever passes over all
/// of it on a thread of its own.
class TensorViewer : public QWidget {
    Q_OBJECT

public:
    enum class View { Values, Heatmap, Tiles, Rgb, Histogram, Channels };

    explicit TensorViewer(QWidget* parent = nullptr);

    /// Keeps the slice and the place in it when the shape is the same as before.
    void setTensor(const Tensor& tensor, const QString& title, std::optional<Quantization> quantization = {},
                   TensorLayout layout = TensorLayout::Unknown);
    /// Shows a message in place of a tensor.
    void setMessage(const QString& message, const QString& title = {});
    /// Adds a type and statistics to the message, for a tensor whose elements are not at hand.
    void setSummary(const ValueSummary& summary);
    /// A word of caution beside the type, such as "generated".
    void setBadge(const QString& badge);
    /// Puts a widget of the owner's at the end of the title row, or in a row below it.
    void addTitleWidget(QWidget* widget);
    void addRow(QWidget* widget);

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

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    [[nodiscard]] QWidget* makeViews();
    [[nodiscard]] QBoxLayout* makeFooter();
    [[nodiscard]] View view() const;
    void showHeading();
    void showView();
    void showChannels();
    void describeElement(std::int64_t index);
    void report(const QString& message, bool isError = false);
    [[nodiscard]] WorkQueue::Failure reportFailure();
    void findNonFinite();
    void copySelection();
    void askToSave();

    TensorSlice slice_;
    QString title_;
    QString type_;
    QString badge_;
    std::optional<Quantization> quantization_;
    std::optional<Statistics> stats_;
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
    SliceBar* sliceBar_ = nullptr;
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
