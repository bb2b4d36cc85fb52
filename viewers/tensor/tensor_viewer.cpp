#include "viewers/tensor/tensor_viewer.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QGuiApplication>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpression>
#include <QSortFilterProxyModel>
#include <QStackedWidget>
#include <QTabBar>
#include <QTableView>
#include <QToolButton>
#include <cmath>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/tensor_files.h"
#include "core/graph/value_meaning.h"
#include "core/tensor/convert.h"
#include "viewers/names.h"
#include "viewers/tensor/channel_table.h"
#include "viewers/tensor/histogram_view.h"
#include "viewers/tensor/ranking_view.h"
#include "viewers/tensor/scale_button.h"
#include "viewers/tensor/slice_bar.h"
#include "viewers/tensor/statistics_table.h"
#include "viewers/tensor/tensor_grid.h"
#include "viewers/tensor/tensor_picture.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr std::int64_t mostChannels = 65536;

QLabel* markupLabel(const char* objectName) {
    auto* label = new QLabel;
    label->setObjectName(objectName);
    label->setTextFormat(Qt::RichText);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    return label;
}

}  // namespace

TensorViewer::TensorViewer(QWidget* parent) : QWidget(parent) {
    heading_ = markupLabel("tensorHeading");
    titleRow_ = new QHBoxLayout;
    titleRow_->setContentsMargins(8, 3, 4, 3);
    titleRow_->addWidget(heading_, 1);
    message_ = centredMessage();
    message_->setObjectName("tensorMessage");
    auto* messagePage = new QWidget;
    messageColumn_ = new QVBoxLayout(messagePage);
    messageColumn_->addStretch();
    messageColumn_->addWidget(message_);
    messageColumn_->addStretch();
    pages_ = new QStackedWidget;
    pages_->addWidget(messagePage);
    pages_->addWidget(makeViews());

    layout_ = new QVBoxLayout(this);
    layout_->setContentsMargins(0, 0, 0, 0);
    layout_->setSpacing(0);
    layout_->addLayout(titleRow_);
    layout_->addWidget(summary_);
    summary_->hide();
    layout_->addWidget(pages_, 1);
    connect(&Theme::instance(), &Theme::changed, this, [this] {
        showHeading();
        showView();
    });
}

QWidget* TensorViewer::makeViews() {
    summary_ = markupLabel("tensorStatistics");
    summary_->setContentsMargins(8, 0, 4, 5);
    summary_->setTextInteractionFlags(Qt::TextBrowserInteraction);
    summary_->setToolTip("Click the min or the max to go to that element");
    connect(summary_, &QLabel::linkActivated, this, [this](const QString& link) { findExtreme(link == "max"); });
    tabs_ = new QTabBar;
    tabs_->setDocumentMode(true);
    for (const char* title : {"Values", "Heatmap", "Tiles", "RGB", "Top", "Histogram", "Channels"}) {
        tabs_->addTab(title);
    }
    connect(tabs_, &QTabBar::currentChanged, this, [this] {
        if (const TensorSlice picture = slice_.asPicture();
            view() == View::Rgb && picture.channelAxis != TensorSlice::noAxis) {
            slice_ = picture;
        }
        showView();
    });

    grid_ = new TensorGrid;
    connect(grid_, &TensorGrid::elementActivated, this, &TensorViewer::elementActivated);
    connect(grid_, &TensorGrid::currentElementChanged, this, [this](std::int64_t index) {
        searchedTo_ = index;
        describeElement(index);
    });
    picture_ = new TensorPicture(queue_);
    connect(picture_, &TensorPicture::elementHovered, this, &TensorViewer::describeElement);
    connect(picture_, &TensorPicture::elementActivated, this, &TensorViewer::goToElement);
    ranking_ = new RankingView(queue_);
    connect(ranking_, &RankingView::labelsRequested, this, &TensorViewer::labelsRequested);
    connect(ranking_, &RankingView::elementActivated, this, &TensorViewer::goToElement);
    histogram_ = new HistogramView;
    channels_ = new ChannelTable(this);
    auto* sorted = new QSortFilterProxyModel(this);
    sorted->setSourceModel(channels_);
    sorted->setSortRole(Qt::UserRole);
    channelView_ = new QTableView;
    channelView_->setObjectName("channels");
    channelView_->setModel(sorted);
    channelView_->setFrameShape(QFrame::NoFrame);
    channelView_->setSelectionBehavior(QAbstractItemView::SelectRows);
    channelView_->sortByColumn(0, Qt::AscendingOrder);
    channelView_->setSortingEnabled(true);
    channelView_->verticalHeader()->hide();
    channelView_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    viewMessage_ = centredMessage();
    views_ = new QStackedWidget;
    for (QWidget* view :
         std::initializer_list<QWidget*>{grid_, picture_, ranking_, histogram_, channelView_, viewMessage_}) {
        views_->addWidget(view);
    }

    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(tabs_);
    layout->addWidget(makeOptions());
    layout->addWidget(views_, 1);
    layout->addLayout(makeFooter());
    return page;
}

QWidget* TensorViewer::makeOptions() {
    sliceBar_ = new SliceBar;
    connect(sliceBar_, &SliceBar::sliceChosen, this, [this](const TensorSlice& slice) {
        slice_ = slice;
        showView();
    });
    decimals_ = new QComboBox;
    decimals_->setObjectName("decimals");
    decimals_->setToolTip("The digits that the values are shown with. Copies are exact.");
    decimals_->addItem("Exact");
    for (const int count : {1, 2, 3, 4, 6, 8}) {
        decimals_->addItem("0." + QString(count, '0'), count);
    }
    connect(decimals_, &QComboBox::currentIndexChanged, this, [this] {
        const QVariant count = decimals_->currentData();
        grid_->setDecimals(count.isValid() ? std::optional(count.toInt()) : std::nullopt);
    });
    overInput_ = new QCheckBox("Over input");
    overInput_->setObjectName("overInput");
    overInput_->setToolTip("Stretch this plane over the model's input picture");
    connect(overInput_, &QCheckBox::toggled, this, &TensorViewer::showView);
    scale_ = new ScaleButton;
    connect(scale_, &ScaleButton::scaleChanged, this, &TensorViewer::showView);

    options_ = new QWidget;
    auto* row = new QHBoxLayout(options_);
    row->setContentsMargins(0, 0, 4, 0);
    row->setSpacing(2);
    row->addWidget(sliceBar_, 1);
    row->addWidget(decimals_);
    row->addWidget(scale_);
    return options_;
}

QBoxLayout* TensorViewer::makeFooter() {
    readout_ = markupLabel("tensorReadout");
    auto* goTo = new QLineEdit;
    goTo->setObjectName("goToIndex");
    goTo->setPlaceholderText("Go to index");
    goTo->setToolTip("An index such as 0,7,3, or one row-major position");
    goTo->setFixedWidth(fontMetrics().horizontalAdvance("Go to index") + 20);
    connect(goTo, &QLineEdit::returnPressed, this, [this, goTo] {
        try {
            goToElement(parseElementIndex(goTo->text().toStdString(), tensor().shape()));
        } catch (const Error& error) {
            report(qs(error.message()), true);
        }
    });
    auto* footer = new QHBoxLayout;
    footer->setContentsMargins(8, 3, 4, 3);
    footer->setSpacing(2);
    footer->addWidget(readout_, 1);
    footer->addWidget(overInput_);
    footer->addWidget(goTo);
    const auto add = [&](const char* name, const QString& title, void (TensorViewer::*slot)()) {
        auto* action = new QAction(Theme::icon(name), title, this);
        action->setObjectName(name);
        connect(action, &QAction::triggered, this, slot);
        footer->addWidget(toolButton(action));
        grid_->addAction(action);
        return action;
    };
    nextNonFinite_ = add("next-nan", "Next NaN or Inf", &TensorViewer::findNonFinite);
    QAction* copy = add("copy", "Copy Selected Values", &TensorViewer::copySelection);
    copy->setShortcut(QKeySequence::Copy);
    copy->setShortcutContext(Qt::WidgetShortcut);
    add("save", "Save Tensor As…", &TensorViewer::askToSave);
    grid_->addAction("Go to the Largest", this, [this] { findExtreme(true); });
    grid_->addAction("Go to the Smallest", this, [this] { findExtreme(false); });
    grid_->setContextMenuPolicy(Qt::ActionsContextMenu);
    return footer;
}

void TensorViewer::addTitleWidget(QWidget* widget) {
    titleRow_->addWidget(widget);
}

void TensorViewer::addRow(QWidget* widget) {
    layout_->insertWidget(layout_->indexOf(summary_), widget);
}

void TensorViewer::addMessageWidget(QWidget* widget) {
    messageColumn_->insertWidget(messageColumn_->count() - 1, widget, 0, Qt::AlignHCenter);
}

void TensorViewer::setLabels(LabelsPointer labels) {
    labels_ = std::move(labels);
    showView();
}

void TensorViewer::setBackdrop(QImage backdrop) {
    backdrop_ = std::move(backdrop);
    showView();
}

void TensorViewer::setTensor(const Tensor& tensor, const QString& title, std::optional<Quantization> quantization,
                             TensorLayout layout, std::optional<QuantizerSteps> steps) {
    title_ = title;
    steps_ = std::move(steps);
    type_ = qs(describe(tensor));
    quantization_ = quantization && quantization->fits(tensor) ? std::move(quantization) : std::nullopt;
    pages_->setCurrentIndex(1);
    const bool sameLayout = layout == TensorLayout::Unknown || std::exchange(tensorLayout_, layout) == layout;
    const bool sameShape =
        slice_.tensor.dtype() != DType::Unknown && tensor.shape() == slice_.tensor.shape() && sameLayout;
    if (!sameShape || tensor.bytes() != slice_.tensor.bytes() || tensor.dtype() != slice_.tensor.dtype()) {
        queue_.discardAll();
        stats_.reset();
        searchedTo_ = -1;
        if (sameShape) {
            slice_.tensor = tensor;
        } else {
            slice_ = TensorSlice::of(tensor, channelAxis(layout, tensor.rank()));
            if (view() == View::Rgb) {
                slice_ = slice_.asPicture();
            }
        }
        const auto summarise = [this, tensor] {
            return [this, stats = statistics(tensor)] {
                stats_ = stats;
                showHeading();
                showView();
            };
        };
        queue_.post("statistics", summarise, reportFailure());
    }
    showHeading();
    showView();
}

void TensorViewer::setMessage(const QString& message, const QString& title) {
    queue_.discardAll();
    title_ = title;
    type_.clear();
    slice_ = {};
    stats_.reset();
    quantization_.reset();
    message_->setText(message);
    pages_->setCurrentIndex(0);
    showHeading();
    showView();
}

void TensorViewer::setSummary(const ValueSummary& summary) {
    type_ = qs(describe(summary));
    stats_ = summary.stats;
    showHeading();
}

void TensorViewer::setBadge(const QString& badge) {
    badge_ = badge;
    showHeading();
}

void TensorViewer::resizeEvent(QResizeEvent*) {
    showHeading();
}

void TensorViewer::showHeading() {
    const ThemeColors& colors = Theme::colors();
    QFont bold = font();
    bold.setBold(true);
    const int room = heading_->width() - fontMetrics().horizontalAdvance(type_ + badge_ + "      ");
    const QString name = elidedName(title_, QFontMetrics(bold), std::max(room, 80));
    heading_->setText("<nobr><b>" + name.toHtmlEscaped() + "</b>&nbsp; " + coloured(type_, colors.mutedText) +
                      "&nbsp; " + coloured(badge_, colors.warning) + "</nobr>");
    heading_->setToolTip(title_.isEmpty() ? QString() : plainToolTip(title_ + '\n' + type_));
    summary_->setText(statisticsTable(stats_, tensor().size() > 0 && !isComplex(tensor().dtype())));
    summary_->setVisible(stats_ || (tensor().dtype() != DType::String && tensor().dtype() != DType::Unknown));
    nextNonFinite_->setEnabled(stats_ && stats_->nan + stats_->inf > 0);
}

TensorViewer::View TensorViewer::view() const {
    return View(tabs_->currentIndex());
}

void TensorViewer::setView(View view) {
    tabs_->setCurrentIndex(int(view));
}

void TensorViewer::showOptions() {
    using enum SliceBar::Roles;
    sliceBar_->setSlice(slice_, view() <= View::Heatmap ? Plane
                                : view() <= View::Rgb   ? PlaneAndChannels
                                                        : ChannelsOnly);
    const bool hasPlane = slice_.columnAxis != TensorSlice::noAxis;
    const bool isPicture = view() >= View::Heatmap && view() <= View::Rgb;
    const bool isRounded = view() == View::Values && isFloat(tensor().dtype());
    sliceBar_->setEnabled(hasPlane);
    options_->setVisible(view() != View::Top && view() != View::Histogram && (hasPlane || isPicture || isRounded));
    decimals_->setVisible(isRounded);
    scale_->setVisible(isPicture);
    overInput_->setVisible(view() == View::Heatmap && hasPlane && !backdrop_.isNull());
}

void TensorViewer::showView() {
    const auto say = [this](const QString& message) {
        viewMessage_->setText(message);
        views_->setCurrentWidget(viewMessage_);
    };
    showOptions();
    grid_->setSlice(slice_, quantization_);
    queue_.discard("view");
    describeElement(grid_->currentElement());
    const std::int64_t components = slice_.extent(slice_.channelAxis);
    if (tensor().size() == 0) {
        picture_->setSource({});
        say("This tensor has no elements.");
    } else if (view() == View::Values) {
        views_->setCurrentWidget(grid_);
    } else if (tensor().dtype() == DType::String) {
        say("Strings can be shown as values only.");
    } else if (!stats_) {
        say("Computing statistics…");
    } else if (view() == View::Histogram) {
        histogram_->setDistribution({});
        views_->setCurrentWidget(histogram_);
        const auto count = [this, tensor = tensor(), steps = steps_] {
            return [this, result = Distribution::of(tensor, nullptr, steps)] { histogram_->setDistribution(result); };
        };
        queue_.post("view", count, reportFailure());
    } else if (view() == View::Top) {
        views_->setCurrentWidget(ranking_);
        ranking_->setTensor(tensor(), quantization_, labels_);
        report("Double-click a row to see it among the values");
    } else if (view() == View::Channels) {
        showChannels();
    } else if (view() == View::Rgb && components != 3 && components != 4) {
        say("A colour picture needs an axis of 3 or 4 channels. Tiles shows any number of them.");
    } else {
        showPicture();
    }
}

void TensorViewer::showPicture() {
    const PictureKind kind = view() == View::Heatmap ? PictureKind::Heatmap
                             : view() == View::Tiles ? PictureKind::Tiles
                                                     : PictureKind::Rgb;
    PictureSource source(slice_, kind, ValueRange::of(tensor(), *stats_), Theme::colors().nan.rgb(),
                         Theme::colors().warning.rgb());
    source.setScale(scale_->scale());
    if (overInput_->isChecked() && !overInput_->isHidden()) {
        source.layOver(backdrop_);
    }
    views_->setCurrentWidget(picture_);
    picture_->setSource(std::move(source));
}

void TensorViewer::showChannels() {
    const int axis = slice_.statisticsAxis();
    channels_->setChannels({});
    views_->setCurrentWidget(channelView_);
    if (axis == TensorSlice::noAxis) {
        channels_->setChannels({*stats_});
        return;
    }
    const std::int64_t count = slice_.extent(axis);
    report(QString(count > mostChannels ? "The first %1 channels of axis %2" : "%1 channels along axis %2")
               .arg(qs(groupedDigits(std::min(count, mostChannels))))
               .arg(axis));
    const auto compute = [this, tensor = tensor(), axis] {
        return [this, result = channelStatistics(tensor, axis, mostChannels)] {
            channels_->setChannels(result);
            channelView_->resizeColumnsToContents();
        };
    };
    queue_.post("view", compute, reportFailure());
}

void TensorViewer::goToElement(std::int64_t index) {
    if (index < 0 || index >= tensor().size()) {
        return;
    }
    slice_.index = unravel(index, tensor().shape());
    setView(View::Values);
    showView();
    grid_->setCurrentCell(slice_.coordinate(index, slice_.rowAxis), slice_.coordinate(index, slice_.columnAxis));
}

void TensorViewer::describeElement(std::int64_t index) {
    if (index >= tensor().size()) {
        report({});
        return;
    }
    QString line = qs(describe(unravel(index, tensor().shape())) + " = " + printable(elementText(tensor(), index)));
    if (quantization_) {
        line += ", meaning " + QString::number(quantization_->realValue(tensor(), index), 'g', 8);
    }
    for (int axis = int(tensor().rank()) - 1; labels_ && axis >= 0; --axis) {
        if (slice_.extent(axis) > 1 && labels_->fits(slice_.extent(axis))) {
            line += ", " + labels_->at(slice_.coordinate(index, axis), slice_.extent(axis));
            break;
        }
    }
    report(line);
}

void TensorViewer::report(const QString& message, bool isError) {
    readout_->setText(coloured(message.left(300), isError ? Theme::colors().error : Theme::colors().text));
    readout_->setToolTip(plainToolTip(message));
}

WorkQueue::Failure TensorViewer::reportFailure() {
    return [this](const Error& error) { report(sentence(error.what()), true); };
}

void TensorViewer::findNonFinite() {
    const auto search = [this, tensor = tensor(), after = searchedTo_] {
        return [this, found = nextNonFinite(tensor, after)] { goToElement(found.value_or(-1)); };
    };
    queue_.post("search", search, reportFailure());
}

void TensorViewer::findExtreme(bool isLargest) {
    if (stats_) {
        const auto search = [this, tensor = tensor(), value = isLargest ? stats_->max : stats_->min] {
            return [this, found = findElement(tensor, value)] { goToElement(found.value_or(-1)); };
        };
        queue_.post("search", search, reportFailure());
    }
}

void TensorViewer::copySelection() {
    if (tensor().size() == 0) {
        return;
    }
    const auto write = [slice = slice_, cells = grid_->selectedCells()] {
        return [content = qs(cellsAsText(slice, cells))] { QGuiApplication::clipboard()->setText(content); };
    };
    queue_.post("copy", write, reportFailure());
}

void TensorViewer::askToSave() {
    QFileDialog dialog(this, "Save Tensor", {}, "NumPy array (*.npy);;Comma-separated values (*.csv)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("npy");
    dialog.selectFile(title_.left(100).replace(QRegularExpression(R"(\W+)"), "_"));
    connect(&dialog, &QFileDialog::filterSelected, &dialog,
            [&dialog](const QString& filter) { dialog.setDefaultSuffix(filter.contains("csv") ? "csv" : "npy"); });
    if (dialog.exec() == QDialog::Accepted) {
        save(dialog.selectedFiles().constFirst());
    }
}

void TensorViewer::save(const QString& path) {
    report("Saving…");
    const auto write = [this, tensor = tensor(), file = path.toStdString()] {
        (fileExtension(file) == ".csv" ? writeCsv : writeNpy)(file, tensor);
        return [this, file] { report("Saved " + qs(fileName(file))); };
    };
    saving_.post({}, write, reportFailure());
}

}  // namespace graphstep
