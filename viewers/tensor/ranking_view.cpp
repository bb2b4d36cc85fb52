#include "viewers/tensor/ranking_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTreeView>
#include <cmath>

#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "viewers/tensor/slice_bar.h"
#include "viewers/widgets.h"
#include "viewers/work_queue.h"

namespace graphstep {
namespace {

constexpr std::int64_t mostRows = 250'000;

enum Column { Rank, Index, Label, Number, Softmax, ColumnCount };

}  // namespace

class RankingView::Rows : public QAbstractTableModel {
public:
    struct Content {
        TensorSlice line;
        Ranking ranking;
        LabelsPointer labels;
        bool isOfWholeTensor = false;
        bool isQuantized = false;
    };

    using QAbstractTableModel::QAbstractTableModel;

    void setContent(Content content) {
        beginResetModel();
        shown_ = std::move(content);
        endResetModel();
    }

    [[nodiscard]] std::int64_t elementAt(int row) const { return shown_.ranking.entries[row].element; }
    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : int(shown_.ranking.entries.size());
    }
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : ColumnCount;
    }

    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        return orientation == Qt::Horizontal && role == Qt::DisplayRole
                   ? QStringList{"#", "Index", "Label", "Value", "Softmax"}[section]
                   : QVariant();
    }

    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) {
            return {};
        }
        const QString cell = cellText(index.row(), index.column());
        return role == Qt::DisplayRole ? cell : plainToolTip(cell);
    }

private:
    [[nodiscard]] QString cellText(int row, int column) const {
        const auto [element, value] = shown_.ranking.entries[row];
        const TensorSlice& line = shown_.line;
        const std::int64_t index = line.coordinate(element, line.rowAxis);
        const std::optional<double>& logSum = shown_.ranking.logSumOfExponentials;
        switch (column) {
            case Rank:
                return QString::number(row + 1);
            case Index:
                return shown_.isOfWholeTensor ? qs(describe(unravel(element, line.tensor.shape())))
                                              : QString::number(index);
            case Label:
                return shown_.labels ? shown_.labels->at(index, line.rows()) : QString();
            case Number:
                return qs(elementText(line.tensor, element)) +
                       (shown_.isQuantized ? " (" + shortNumber(value) + ')' : "");
            default:
                return logSum ? QString::number(100 * std::exp(value - *logSum), 'g', 3) + '%' : QString();
        }
    }

    Content shown_;
};

RankingView::RankingView(WorkQueue& queue)
    : queue_(queue),
      sliceBar_(new SliceBar),
      order_(new QComboBox),
      note_(tintedLabel()),
      rows_(new Rows(this)),
      list_(new QTreeView) {
    order_->setObjectName("rankingOrder");
    order_->addItems({"Largest first", "Smallest first", "Largest of all axes", "Smallest of all axes"});
    note_->setObjectName("rankingNote");
    note_->setWordWrap(false);
    note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* labels = new QPushButton("Labels…");
    labels->setToolTip("Choose a file with the names of the classes");
    list_->setObjectName("ranking");
    list_->setModel(rows_);
    list_->setRootIsDecorated(false);
    list_->setUniformRowHeights(true);
    list_->setAllColumnsShowFocus(true);
    list_->setFrameShape(QFrame::NoFrame);
    list_->header()->setResizeContentsPrecision(100);

    auto* controls = new QHBoxLayout;
    controls->setContentsMargins(6, 3, 6, 3);
    controls->addWidget(order_);
    controls->addSpacing(6);
    controls->addWidget(note_, 1);
    controls->addWidget(labels);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(controls);
    column->addWidget(sliceBar_);
    column->addWidget(list_, 1);

    connect(labels, &QPushButton::clicked, this, &RankingView::labelsRequested);
    connect(order_, &QComboBox::currentIndexChanged, this, &RankingView::rank);
    connect(sliceBar_, &SliceBar::sliceChosen, this, [this](const TensorSlice& line) {
        line_ = line;
        rank();
    });
    connect(list_, &QTreeView::doubleClicked, this,
            [this](const QModelIndex& index) { emit elementActivated(rows_->elementAt(index.row())); });
}

void RankingView::setTensor(const Tensor& tensor, std::optional<Quantization> quantization, LabelsPointer labels) {
    if (tensor.shape() != line_.tensor.shape() || labels != labels_) {
        line_ = lineOfScores(tensor, [&](std::int64_t extent) { return labels && labels->fits(extent); });
    }
    line_.tensor = tensor;
    quantization_ = std::move(quantization);
    labels_ = std::move(labels);
    rank();
}

void RankingView::rank() {
    const Ranking::Order order{.isSmallestFirst = order_->currentIndex() % 2 == 1,
                               .isOfWholeTensor = order_->currentIndex() >= 2,
                               .most = mostRows};
    sliceBar_->setSlice(line_, SliceBar::Roles::Line);
    sliceBar_->setVisible(!order.isOfWholeTensor && line_.rows() < line_.tensor.size());
    rows_->setContent({});
    queue_.post("view", [this, order, line = line_, quantization = quantization_] {
        return [this, order, ranking = Ranking::of(line, quantization, order)] {
            const bool isLabelled = labels_ && labels_->fits(line_.rows());
            rows_->setContent({line_, ranking, labels_, order.isOfWholeTensor, quantization_.has_value()});
            list_->setColumnHidden(Label, !isLabelled);
            list_->setColumnHidden(Softmax, !ranking.logSumOfExponentials);
            for (int column = 0; column < ColumnCount; ++column) {
                list_->resizeColumnToContents(column);
                list_->setColumnWidth(column,
                                      std::min(list_->columnWidth(column) + 12, std::max(120, width() * 2 / 5)));
            }
            note_->setText(ranking.count > mostRows ? "The first " + qs(groupedDigits(mostRows))
                           : labels_                ? labels_->describe(line_.rows())
                                                    : QString());
            note_->setToolTip(plainToolTip(note_->text()));
        };
    });
}

}  // namespace graphstep
