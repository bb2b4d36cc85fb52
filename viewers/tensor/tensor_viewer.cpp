#include "viewers/tensor/tensor_viewer.h"

#include <QBoxLayout>
#include <QClipboard>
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
#include "viewers/tensor/channel_table.h"
#include "viewers/tensor/histogram_view.h"
#include "viewers/tensor/slice_bar.h"
#include "viewers/tensor/tensor_grid.h"
#include "viewers/tensor/tensor_picture.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr std::int64_t mostChannels = 65536;

QString statisticsTable(const std::optional<Statistics>& stats) {
    const ThemeColors& colors = Theme::colors();
    const Statistics figures = stats.value_or(Statistics());
    QString names;
    QString values;
    const auto add = [&](const char* name, const QString& markup) {
        names += "<td>" + coloured(name, colors.mutedText) + "</td>";
        values += "<td style='white-space:nowrap'>" + (stats ? markup : "…") + "</td>";
    };
    const auto real = [](double figure) { return std::isnan(figure) ? "–" : shortNumber(figure); };
    const auto alarm = [](std::int64_t count, const QColor& colour) {
        return count == 0 ? "0" : "<b>" + coloured(qs(groupedDigits(count)), colour) + "</b>";
    };
    add("min", real(figures.min));
    add("max", real(figures.max));
    add("mean", real(figures.mean));
    add("std", real(figures.deviation));
    add("zeros",
        QString::number(100 * double(figures.zeros) / double(std::max<std::int64_t>(1, figures.count)), 'g', 3) + '%');
    add("NaN", alarm(figures.nan, colors.nan));
    add("Inf", alarm(figures.inf, colors.warning));
    return "<table width='100%' cellspacing='0'><tr>" + names + "</tr><tr>" + values + "</tr></table>";
}

QLabel* centredMessage() {
    QLabel* label = tintedLabel();
    label->setAlignment(Qt::AlignCenter);
    label->setMargin(16);
    return label;
}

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
    pages_ = new QStackedWidget;
    pages_->addWidget(message_);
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
    tabs_ = new QTabBar;
    tabs_->setDocumentMode(true);
    for (const char* title : {"Values", "Heatmap", "Tiles", "RGB", "Histogram", "Channels"}) {
        tabs_->addTab(title);
    }
    connect(tabs_, &QTabBar::currentChanged, this, [this] {
        if (const TensorSlice picture = slice_.asPicture();
            view() == View::Rgb && picture.channelAxis != TensorSlice::noAxis) {
            slice_ = picture;
        }
        showView();
    });
    sliceBar_ = new SliceBar;
    connect(sliceBar_, &SliceBar::sliceChosen, this, [this](const TensorSlice& slice) {
        slice_ = slice;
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
    for (QWidget* view : std::initializer_list<QWidget*>{grid_, picture_, histogram_, channelView_, viewMessage_}) {
        views_->addWidget(view);
    }

    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(tabs_);
    layout->addWidget(sliceBar_);
    layout->addWidget(views_, 1);
    layout->addLayout(makeFooter());
    return page;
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
    grid_->setContextMenuPolicy(Qt::ActionsContextMenu);
    return footer;
}

void TensorViewer::addTitleWidget(QWidget* widget) {
    titleRow_->addWidget(widget);
}

void TensorViewer::addRow(QWidget* widget) {
    layout_->insertWidget(layout_->indexOf(summary_), widget);
}

void TensorViewer::setTensor(const Tensor& tensor, const QString& title, std::optional<Quantization> quantization,
                             TensorLayout layout) {
    title_ = title;
    type_ = qs(describe(tensor));
    quantization_ = quantization && quantization->fits(tensor) ? std::move(quantization) : std::nullopt;
    pages_->setCurrentIndex(1);
    const bool sameShape = slice_.tensor.dtype() != DType::Unknown && tensor.shape() == slice_.tensor.shape();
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
    const QString name = QFontMetrics(bold).elidedText(title_, Qt::ElideMiddle, std::max(room, 80));
    heading_->setText("<nobr><b>" + name.toHtmlEscaped() + "</b>&nbsp; " + coloured(type_, colors.mutedText) +
                      "&nbsp; " + coloured(badge_, colors.warning) + "</nobr>");
    heading_->setToolTip(title_.isEmpty() ? QString() : plainToolTip(title_ + '\n' + type_));
    summary_->setText(statisticsTable(stats_));
    summary_->setVisible(stats_ || (tensor().dtype() != DType::String && tensor().dtype() != DType::Unknown));
    nextNonFinite_->setEnabled(stats_ && stats_->nan + stats_->inf > 0);
}

TensorViewer::View TensorViewer::view() const {
    return View(tabs_->currentIndex());
}

void TensorViewer::setView(View view) {
    tabs_->setCurrentIndex(int(view));
}

void TensorViewer::showView() {
    const auto say = [this](const QString& message) {
        viewMessage_->setText(message);
        views_->setCurrentWidget(viewMessage_);
    };
    using enum SliceBar::Roles;
    sliceBar_->setSlice(slice_, view() <= View::Heatmap ? Plane
                                : view() <= View::Rgb   ? PlaneAndChannels
                                                        : ChannelsOnly);
    sliceBar_->setVisible(view() != View::Histogram && slice_.columnAxis != TensorSlice::noAxis);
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
        histogram_->setHistogram({});
        views_->setCurrentWidget(histogram_);
        const auto count = [this, tensor = tensor(), stats = *stats_] {
            return [this, result = histogram(tensor, stats)] { histogram_->setHistogram(result); };
        };
        queue_.post("view", count, reportFailure());
    } else if (view() == View::Channels) {
        showChannels();
    } else if (view() == View::Rgb && components != 3 && components != 4) {
        say("A colour picture needs an axis of 3 or 4 channels. Tiles shows any number of them.");
    } else {
        views_->setCurrentWidget(picture_);
        const PictureKind kind = view() == View::Heatmap ? PictureKind::Heatmap
                                 : view() == View::Tiles ? PictureKind::Tiles
                                                         : PictureKind::Rgb;
        picture_->setSource({slice_, kind, ValueRange::of(tensor(), *stats_), Theme::colors().nan.rgb(),
                             Theme::colors().warning.rgb()});
    }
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
