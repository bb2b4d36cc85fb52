#include "viewers/diff/difference_viewer.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStackedWidget>
#include <QTabBar>

#include "core/base/text.h"
#include "core/graph/value_meaning.h"
#include "core/tensor/convert.h"
#include "viewers/diff/pair_distributions.h"
#include "viewers/names.h"
#include "viewers/tensor/scale_button.h"
#include "viewers/tensor/slice_bar.h"
#include "viewers/tensor/tensor_grid.h"
#include "viewers/tensor/tensor_picture.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr std::array letters{"A", "B", "A − B"};
constexpr std::size_t differencePane = 2;

}  // namespace

DifferenceViewer::DifferenceViewer()
    : pages_(new QStackedWidget),
      message_(centredMessage()),
      tabs_(new QTabBar),
      sliceBar_(new SliceBar),
      scale_(new ScaleButton),
      views_(new QStackedWidget),
      distributions_(new PairDistributions),
      readout_(plainLabel()),
      worst_(new QPushButton("Worst Element")) {
    message_->setObjectName("differenceMessage");
    tabs_->setDrawBase(false);
    tabs_->setDocumentMode(true);
    tabs_->setObjectName("differenceTabs");
    tabs_->setExpanding(false);
    for (const char* title : {"Heatmap", "Tiles", "Values", "Scatter", "Histogram"}) {
        tabs_->addTab(title);
    }
    readout_->setObjectName("differenceReadout");
    readout_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    readout_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    worst_->setToolTip("Show the element that differs most among the values");
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(4, 0, 8, 0);
    bar->addWidget(tabs_);
    bar->addWidget(sliceBar_, 1);
    bar->addWidget(distributions_->sliceChooser());
    bar->addWidget(scale_);
    auto* footer = new QHBoxLayout;
    footer->setContentsMargins(8, 1, 8, 2);
    footer->setSpacing(4);
    footer->addWidget(readout_, 1);
    footer->addWidget(distributions_->hiddenSliceButton());
    footer->addWidget(worst_);
    auto* sideBySide = new QWidget;
    views_->addWidget(sideBySide);
    views_->addWidget(distributions_);
    auto* row = new QHBoxLayout(sideBySide);
    row->setContentsMargins({});
    row->setSpacing(4);
    for (Pane& pane : panes_) {
        row->addWidget(makePane(pane), 1);
    }
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(bar);
    column->addWidget(views_, 1);
    column->addLayout(footer);
    pages_->addWidget(message_);
    pages_->addWidget(page);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(pages_);

    const auto showAgain = [this] { showSlice(TensorSlice(panes_[0].slice)); };
    connect(tabs_, &QTabBar::currentChanged, this, showAgain);
    connect(scale_, &ScaleButton::scaleChanged, this, showAgain);
    connect(&Theme::instance(), &Theme::changed, this, &DifferenceViewer::showTitles);
    connect(&Theme::instance(), &Theme::changed, this, showAgain);
    connect(sliceBar_, &SliceBar::sliceChosen, this, &DifferenceViewer::showSlice);
    connect(distributions_->hiddenSliceButton(), &QPushButton::clicked, this, &DifferenceViewer::showHistogram);
    connect(worst_, &QPushButton::clicked, this, [this] { goToElement(tensors_.worst); });
}

QWidget* DifferenceViewer::makePane(Pane& pane) {
    pane.title = new QLabel;
    pane.title->setTextFormat(Qt::RichText);
    pane.title->setContentsMargins(8, 3, 8, 3);
    pane.title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    pane.grid = new TensorGrid;
    pane.picture = new TensorPicture(pane.queue);
    pane.message = centredMessage();
    pane.views = new QStackedWidget;
    for (QWidget* view : std::initializer_list<QWidget*>{pane.picture, pane.grid, pane.message}) {
        pane.views->addWidget(view);
    }
    auto* frame = new QWidget;
    auto* column = new QVBoxLayout(frame);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(pane.title);
    column->addWidget(pane.views, 1);

    const auto inOthers = [this, &pane](const std::function<void(Pane&)>& follow) {
        if (isFollowing_) {
            return;
        }
        const QScopedValueRollback quiet(isFollowing_, true);
        for (Pane& other : panes_) {
            if (&other != &pane && other.slice.tensor.shape() == pane.slice.tensor.shape()) {
                follow(other);
            }
        }
    };
    connect(pane.grid, &TensorGrid::currentElementChanged, this, [this, &pane, inOthers](std::int64_t index) {
        const TensorSlice& slice = pane.slice;
        inOthers([&](Pane& other) {
            other.grid->setCurrentCell(slice.coordinate(index, slice.rowAxis),
                                       slice.coordinate(index, slice.columnAxis));
        });
        describeElement(index);
    });
    for (const auto bar : {&TensorGrid::verticalScrollBar, &TensorGrid::horizontalScrollBar}) {
        QScrollBar* own = (pane.grid->*bar)();
        connect(own, &QScrollBar::actionTriggered, this, [own, bar, inOthers] {
            inOthers([&](Pane& other) { (other.grid->*bar)()->setValue(own->sliderPosition()); });
        });
    }
    connect(pane.picture, &TensorPicture::viewMoved, this, [inOthers](double zoom, QPointF centre) {
        inOthers([&](Pane& other) { other.picture->moveView(zoom, centre); });
    });
    connect(pane.picture, &TensorPicture::elementHovered, this, &DifferenceViewer::describeElement);
    connect(pane.picture, &TensorPicture::elementActivated, this, &DifferenceViewer::goToElement);
    return frame;
}

void DifferenceViewer::setMessage(const QString& message) {
    tensors_ = {};
    distributions_->setTensors({}, {}, {});
    showSlice({});
    message_->setText(message);
    pages_->setCurrentWidget(message_);
}

void DifferenceViewer::showHistogram() {
    tabs_->setCurrentIndex(Histograms);
}

bool DifferenceViewer::isIdle() const {
    return distributions_->isIdle() &&
           std::ranges::all_of(panes_, [](const Pane& pane) { return pane.queue.isIdle(); });
}

void DifferenceViewer::resizeEvent(QResizeEvent*) {
    showTitles();
}

void DifferenceViewer::showTitles() {
    for (std::size_t i = 0; i < panes_.size(); ++i) {
        const PairTensors::Part& part = tensors_.parts[i];
        // The type is said once if both have it, since the names need the room.
        const bool saysType = i != differencePane && part.whyNot.empty() &&
                              (i == 0 || describe(part.tensor) != describe(tensors_.parts[0].tensor));
        const QString type = saysType ? qs(describe(part.tensor)) : QString();
        const int room = width() / 3 - fontMetrics().horizontalAdvance(type + letters[i]) - 36;
        const QString name = i == differencePane ? fontMetrics().elidedText(names_[i], Qt::ElideRight, room)
                                                 : elidedName(names_[i], fontMetrics(), std::max(room, 90));
        panes_[i].title->setText(QString("<nobr><b>%1</b>&nbsp; %2&nbsp; %3</nobr>")
                                     .arg(letters[i], name.toHtmlEscaped(), coloured(type, Theme::colors().edge)));
        panes_[i].title->setToolTip(plainToolTip(names_[i]));
    }
}

void DifferenceViewer::setTensors(PairTensors tensors, const QString& nameA, const QString& nameB,
                                  const QString& note) {
    tensors_ = std::move(tensors);
    names_ = {nameA + qs(tensors_.item), nameB + qs(tensors_.item), note};
    showTitles();
    const Tensor& a = tensors_.parts[0].tensor;
    const bool areAlike = tensors_.parts[differencePane].whyNot.empty();
    distributions_->setTensors(areAlike ? a : Tensor(), tensors_.parts[1].tensor, tensors_.steps);
    TensorSlice slice = TensorSlice::of(a, channelAxis(tensors_.layout, a.rank()));
    if (tensors_.worst >= 0) {
        slice.index = unravel(tensors_.worst, slice.tensor.shape());
    }
    worst_->setEnabled(tensors_.worst >= 0);
    pages_->setCurrentIndex(1);
    showSlice(slice);
    describeElement(tensors_.worst);
}

void DifferenceViewer::showSlice(const TensorSlice& slice) {
    for (std::size_t i = 0; i < panes_.size(); ++i) {
        const Tensor& tensor = tensors_.parts[i].tensor;
        panes_[i].slice = tensor.shape() == slice.tensor.shape() ? slice : TensorSlice::of(tensor);
        panes_[i].slice.tensor = tensor;
        showPane(i);
    }
    using enum SliceBar::Roles;
    sliceBar_->setSlice(panes_[0].slice, tabs_->currentIndex() == Tiles ? PlaneAndChannels : Plane);
    const int view = tabs_->currentIndex();
    // Where there is nothing to plot, the panes say why.
    const bool isPlot = view >= ScatterPlot && tensors_.parts[differencePane].tensor.size() > 0;
    views_->setCurrentIndex(isPlot ? 1 : 0);
    sliceBar_->setEnabled(!isPlot);
    scale_->setVisible(view < Values);
    distributions_->sliceChooser()->setVisible(isPlot);
    if (isPlot) {
        distributions_->present(view == ScatterPlot ? PairDistributions::AsScatter : PairDistributions::AsHistogram);
    }
}

void DifferenceViewer::showPane(std::size_t index) {
    Pane& pane = panes_[index];
    const PairTensors::Part& part = tensors_.parts[index];
    pane.grid->setSlice(pane.slice, {});
    if (part.tensor.size() == 0) {
        pane.picture->setSource({});
        pane.message->setText(qs(part.whyNot));
        pane.views->setCurrentWidget(pane.message);
    } else if (tabs_->currentIndex() == Values || part.tensor.dtype() == DType::String) {
        pane.views->setCurrentWidget(pane.grid);
    } else {
        PictureSource source(pane.slice, tabs_->currentIndex() == Tiles ? PictureKind::Tiles : PictureKind::Heatmap,
                             part.range, Theme::colors().nan.rgb(), Theme::colors().warning.rgb());
        ColourScale scale = scale_->scale();
        if (index == differencePane) {
            source.divergeFrom(Theme::colors().window.rgb());
            // A range that is chosen for the values would drown their difference.
            scale.span = scale.span == ColourScale::Span::Chosen ? ColourScale::Span::Tensor : scale.span;
        }
        source.setScale(scale, index == differencePane ? Tensor() : tensors_.parts[1 - index].tensor);
        pane.views->setCurrentWidget(pane.picture);
        pane.picture->setSource(std::move(source));
    }
}

void DifferenceViewer::goToElement(std::int64_t index) {
    TensorSlice slice = panes_[0].slice;
    if (index < 0 || index >= slice.tensor.size()) {
        return;
    }
    slice.index = unravel(index, slice.tensor.shape());
    tabs_->setCurrentIndex(Values);
    showSlice(slice);
    panes_[0].grid->setCurrentCell(slice.coordinate(index, slice.rowAxis), slice.coordinate(index, slice.columnAxis));
}

void DifferenceViewer::describeElement(std::int64_t index) {
    const Tensor& a = tensors_.parts[0].tensor;
    const Tensor& b = tensors_.parts[1].tensor;
    if (index < 0 || index >= a.size() || a.size() != b.size()) {
        readout_->clear();
        return;
    }
    readout_->setText(qs(text("{}{}:  {} in A,  {} in B", index == tensors_.worst ? "Worst at " : "",
                              describe(unravel(index, a.shape())), printable(elementText(a, index).substr(0, 40)),
                              printable(elementText(b, index).substr(0, 40)))));
}

}  // namespace graphstep
