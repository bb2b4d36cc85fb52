#include "viewers/graph/search_bar.h"

#include <QKeyEvent>
#include <QLabel>
#include <QListWidget>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/layout/labels.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_navigator.h"
#include "viewers/graph/node_query.h"
#include "viewers/names.h"

namespace graphstep {
namespace {

constexpr int mostListed = 300;
constexpr int mostRowsShown = 9;

QString describeMatch(const GraphSelection& match) {
    if (match.isValue()) {
        return SearchBar::tr("Input   ") + toQt(layout::shortened(match.graph->value(match.value).name(), 120));
    }
    const Node& node = match.graph->nodes[match.node];
    return toQt(layout::shortened(node.op, 24) + "   " + layout::shortened(node.name, 120));
}

}  // namespace

SearchBar::SearchBar(GraphNavigator& navigator, QWidget& canvas, QWidget* parent)
    : QLineEdit(parent),
      navigator_(navigator),
      canvas_(canvas),
      counter_(new QLabel(parent)),
      list_(new QListWidget(&canvas)) {
    setObjectName(QStringLiteral("graphSearch"));
    setAccessibleName(tr("Search the graph"));
    setPlaceholderText(tr("Find: name, op:, shape:, /regex/"));
    setToolTip(
        tr("<p style='white-space:pre'>Every word must match:<br><b>attn</b>  part of a node, tensor or weight name"
           "<br><b>/layers\\.[0-3]/</b>  a regular expression<br><b>op:conv</b>  the operator"
           "<br><b>model.py:42</b>  what that line of Python made"
           "<br><b>dtype:f16</b>  an output's element type<br><b>shape:64x*x56</b>  dimensions of an output"
           "<br><b>attr:strides=2,2</b>  an attribute</p>"));
    setClearButtonEnabled(true);
    setMinimumWidth(110);
    setMaximumWidth(260);
    counter_->setObjectName(QStringLiteral("graphSearchCount"));
    counter_->setTextFormat(Qt::PlainText);
    counter_->setForegroundRole(QPalette::PlaceholderText);
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setUniformItemSizes(true);
    elideNamesIn(*list_, 0);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setAttribute(Qt::WA_NoMousePropagation);
    list_->setCursor(Qt::ArrowCursor);
    list_->hide();
    typingPause_.setSingleShot(true);
    typingPause_.setInterval(120);
    connect(this, &QLineEdit::textChanged, &typingPause_, qOverload<>(&QTimer::start));
    connect(&typingPause_, &QTimer::timeout, this, &SearchBar::search);
    connect(list_, &QListWidget::itemPressed, this, [this](QListWidgetItem* item) { goTo(list_->row(item)); });
    // Without this, a press on the list would give the focus to the canvas below it, and so hide the list.
    list_->setFocusProxy(this);
    list_->setFocusPolicy(Qt::ClickFocus);
    setFocusPolicy(Qt::StrongFocus);
}

void SearchBar::reset() {
    clear();
    search();
}

void SearchBar::search() {
    typingPause_.stop();
    current_ = -1;
    found_.clear();
    try {
        found_ = searchModel(navigator_.facts(), text());
        counter_->setText(text().trimmed().isEmpty() ? QString()
                                                     : tr("%1 found").arg(toQt(groupedDigits(std::ssize(found_)))));
    } catch (const Error& error) {
        counter_->setText(toQt(error.message()));
    }
    list_->clear();
    for (int i = 0; i < std::min<std::ptrdiff_t>(std::ssize(found_), mostListed); ++i) {
        list_->addItem(describeMatch(found_[i]));
    }
    navigator_.setFound(found_);
    showResults();
}

void SearchBar::showResults() {
    const int listWidth = std::min(340, canvas_.width() * 2 / 5);
    list_->setGeometry(canvas_.width() - listWidth - 6, 4, listWidth,
                       std::min(list_->count(), mostRowsShown) * list_->sizeHintForRow(0) + 2 * list_->frameWidth());
    list_->setVisible(hasFocus() && !found_.empty());
}

void SearchBar::goTo(int index) {
    if (found_.empty()) {
        return;
    }
    const int count = int(found_.size());
    current_ = (index + count) % count;
    list_->setCurrentRow(current_ < list_->count() ? current_ : -1);
    counter_->setText(tr("%1 of %2").arg(toQt(groupedDigits(current_ + 1)), toQt(groupedDigits(count))));
    const GraphSelection match = found_[current_];
    navigator_.select(match);
    navigator_.reveal(match, GraphNavigator::Effort::Center);
}

void SearchBar::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const bool isReturn = key == Qt::Key_Return || key == Qt::Key_Enter;
    if (isReturn || key == Qt::Key_Down || key == Qt::Key_Up) {
        if (typingPause_.isActive()) {
            search();
        }
        const bool backwards = key == Qt::Key_Up || (isReturn && event->modifiers().testFlag(Qt::ShiftModifier));
        goTo(backwards ? std::max(current_, 0) - 1 : current_ + 1);
    } else if (key == Qt::Key_Escape) {
        reset();
        canvas_.setFocus();
    } else {
        QLineEdit::keyPressEvent(event);
    }
}

void SearchBar::focusInEvent(QFocusEvent* event) {
    QLineEdit::focusInEvent(event);
    showResults();
}

void SearchBar::focusOutEvent(QFocusEvent* event) {
    QLineEdit::focusOutEvent(event);
    list_->hide();
}

}  // namespace graphstep
