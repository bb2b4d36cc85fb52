#include "viewers/tensor/tensor_grid.h"

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr int padding = 6;

/// A scroll bar counts in ints, and a tensor may have more rows than that.
std::int64_t cellsPerTick(std::int64_t extent) {
    return (extent >> 30) + 1;
}

/// A number that would read as zero, or run to many digits, gets an exponent.
std::string rounded(double real, int decimals) {
    const bool isPlain = real == 0 || (std::abs(real) >= 0.5 * std::pow(10.0, -decimals) && std::abs(real) < 1e9);
    return isPlain ? text("{:.{}f}", real, decimals) : text("{:.{}e}", real, std::max(0, decimals - 4));
}

/// The letters from the decimal point on.
qsizetype fractionOf(const QString& number) {
    const auto point =
        std::ranges::find_if(number, [](QChar letter) { return letter == '.' || letter == 'e' || letter == ' '; });
    return number.end() - point;
}

}  // namespace

TensorGrid::TensorGrid(QWidget* parent) : QAbstractScrollArea(parent) {
    setFont(monospaceFont());
    setFrameShape(QFrame::NoFrame);
    setAccessibleName("Tensor values");
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this,
            [this](int tick) { first_.row = tick * cellsPerTick(slice_.rows()); });
    connect(horizontalScrollBar(), &QScrollBar::valueChanged, this,
            [this](int tick) { first_.column = tick * cellsPerTick(slice_.columns()); });
}

void TensorGrid::setSlice(TensorSlice slice, std::optional<Quantization> quantization) {
    if (slice.rows() != slice_.rows() || slice.columns() != slice_.columns()) {
        first_ = current_ = anchor_ = {};
    }
    slice_ = std::move(slice);
    quantization_ = std::move(quantization);
    measure();
    updateScrollBars();
}

void TensorGrid::setDecimals(std::optional<int> decimals) {
    decimals_ = decimals;
    measure();
    updateScrollBars();
}

QString TensorGrid::cellText(std::int64_t row, std::int64_t column) const {
    const std::int64_t index = slice_.flat(row, column);
    const bool isRounded = decimals_ && isFloat(slice_.tensor.dtype()) && std::isfinite(realAt(slice_.tensor, index));
    const QString stored = qs(isRounded ? rounded(realAt(slice_.tensor, index), *decimals_)
                                        : printable(elementText(slice_.tensor, index).substr(0, 200)));
    return quantization_ ? stored + " (" + shortNumber(quantization_->realValue(slice_.tensor, index)) + ')' : stored;
}

void TensorGrid::measure() {
    // Columns fit a sample, and widen when a longer text scrolls into view.
    qsizetype letters = QString::number(slice_.columns()).size() + 2;
    const std::int64_t cells = slice_.rows() * slice_.columns();
    for (std::int64_t cell = 0; cell < cells; cell += cells / 199 + 1) {
        letters = std::max(letters, cellText(cell / slice_.columns(), cell % slice_.columns()).size());
    }
    const QFontMetrics metrics = fontMetrics();
    cellSize_ = {metrics.horizontalAdvance(QString(std::min<qsizetype>(letters, 52), '0')) + 2 * padding + 1,
                 metrics.height() + padding};
    headerWidth_ = metrics.horizontalAdvance(QString::number(std::max<std::int64_t>(slice_.rows(), 10))) + 2 * padding;
}

TensorGrid::Cell TensorGrid::page() const {
    return {std::max(1, viewport()->height() / cellSize_.height() - 1),
            std::max(1, (viewport()->width() - headerWidth_) / cellSize_.width())};
}

void TensorGrid::updateScrollBars() {
    const auto update = [](QScrollBar* bar, std::int64_t& first, std::int64_t extent, std::int64_t visible) {
        const std::int64_t last = std::max<std::int64_t>(0, extent - visible);
        const std::int64_t wanted = std::min(first, last);
        const std::int64_t tick = cellsPerTick(extent);
        bar->setRange(0, int((last + tick - 1) / tick));
        bar->setPageStep(int(visible));
        bar->setValue(int(wanted / tick));
        first = wanted;
    };
    update(verticalScrollBar(), first_.row, slice_.rows(), page().row);
    update(horizontalScrollBar(), first_.column, slice_.columns(), page().column);
    viewport()->update();
}

void TensorGrid::setCurrentCell(std::int64_t row, std::int64_t column) {
    moveTo({row, column}, false);
}

void TensorGrid::moveTo(Cell cell, bool extendSelection) {
    if (slice_.tensor.size() == 0) {
        return;
    }
    current_ = {std::clamp<std::int64_t>(cell.row, 0, slice_.rows() - 1),
                std::clamp<std::int64_t>(cell.column, 0, slice_.columns() - 1)};
    if (!extendSelection) {
        anchor_ = current_;
    }
    first_ = {std::clamp(first_.row, current_.row - page().row + 1, current_.row),
              std::clamp(first_.column, current_.column - page().column + 1, current_.column)};
    updateScrollBars();
    emit currentElementChanged(currentElement());
}

CellRange TensorGrid::selectedCells() const {
    return {std::min(anchor_.row, current_.row), std::min(anchor_.column, current_.column),
            std::max(anchor_.row, current_.row), std::max(anchor_.column, current_.column)};
}

TensorGrid::Cell TensorGrid::cellAt(QPoint point) const {
    return {first_.row + std::int64_t(std::floor(double(point.y()) / cellSize_.height())) - 1,
            first_.column + std::int64_t(std::floor(double(point.x() - headerWidth_) / cellSize_.width()))};
}

void TensorGrid::paintCell(QPainter& painter, const QRect& box, Cell cell) const {
    const ThemeColors& colors = Theme::colors();
    const bool numeric = slice_.tensor.dtype() != DType::String;
    const double real = numeric ? realAt(slice_.tensor, slice_.flat(cell.row, cell.column)) : 1;
    QColor ink = real == 0 ? colors.mutedText : colors.text;
    if (!std::isfinite(real)) {
        const QColor fill = std::isnan(real) ? colors.nan : colors.warning;
        painter.fillRect(box, fill);
        ink = ThemeColors::textOn(fill);
    }
    const CellRange chosen = selectedCells();
    if (cell.row >= chosen.top && cell.row <= chosen.bottom && cell.column >= chosen.left &&
        cell.column <= chosen.right) {
        painter.fillRect(box, withAlpha(colors.accent, 45));
    }
    const QRect inner = box.adjusted(padding, 0, -padding, 0);
    painter.setPen(ink);
    const QString content = cellText(cell.row, cell.column);
    const QString padded = numeric ? content + QString(longestFraction_ - fractionOf(content), QChar::Nbsp) : content;
    painter.drawText(inner, Qt::AlignVCenter | (numeric ? Qt::AlignRight : Qt::AlignLeft),
                     fontMetrics().elidedText(padded, Qt::ElideRight, inner.width() + padding));
    painter.setPen(withAlpha(colors.border, 110));
    painter.drawLine(box.topRight(), box.bottomRight());
    painter.drawLine(box.bottomLeft(), box.bottomRight());
    if (cell.row == current_.row && cell.column == current_.column) {
        painter.setPen(colors.accent);
        painter.drawRect(box.adjusted(0, 0, -1, -1));
    }
}

void TensorGrid::paintEvent(QPaintEvent*) {
    const ThemeColors& colors = Theme::colors();
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), colors.surface);
    const int rows = int(std::min(slice_.rows() - first_.row, page().row + 1));
    const int columns = int(std::min(slice_.columns() - first_.column, page().column + 1));
    const int height = cellSize_.height();
    qsizetype longestWhole = 0;
    longestFraction_ = 0;
    for (int cell = 0; cell < rows * columns && slice_.tensor.dtype() != DType::String; ++cell) {
        const QString content = cellText(first_.row + cell / columns, first_.column + cell % columns);
        longestFraction_ = std::max(longestFraction_, fractionOf(content));
        longestWhole = std::max(longestWhole, content.size() - fractionOf(content));
    }
    const int widest = fontMetrics().horizontalAdvance(QString(longestWhole + longestFraction_, '0')) + 2 * padding;
    if (widest > cellSize_.width()) {
        // The cell that the user was taken to must not be pushed out of view.
        const bool showedCurrent = current_.column >= first_.column && current_.column < first_.column + page().column;
        cellSize_.setWidth(widest);
        first_.column = showedCurrent ? std::max(first_.column, current_.column - page().column + 1) : first_.column;
        QMetaObject::invokeMethod(this, &TensorGrid::updateScrollBars, Qt::QueuedConnection);
        return;  // That paints again, with other cells in view.
    }
    painter.fillRect(0, 0, viewport()->width(), height, colors.window);
    painter.fillRect(0, 0, headerWidth_, viewport()->height(), colors.window);
    const auto label = [&](const QRect& box, std::int64_t number, bool isCurrent) {
        painter.setPen(isCurrent ? colors.accent : colors.mutedText);
        painter.drawText(box.adjusted(0, 0, -padding, 0), Qt::AlignRight | Qt::AlignVCenter, QString::number(number));
    };
    for (int row = 0; row < rows; ++row) {
        label({0, (row + 1) * height, headerWidth_, height}, first_.row + row, first_.row + row == current_.row);
        for (int column = 0; column < columns; ++column) {
            const QRect box({headerWidth_ + column * cellSize_.width(), (row + 1) * height}, cellSize_);
            paintCell(painter, box, {first_.row + row, first_.column + column});
            if (row == 0) {
                label(box.translated(0, -height), first_.column + column, first_.column + column == current_.column);
            }
        }
    }
}

void TensorGrid::resizeEvent(QResizeEvent*) {
    updateScrollBars();
}

void TensorGrid::keyPressEvent(QKeyEvent* event) {
    const bool shift = event->modifiers().testFlag(Qt::ShiftModifier);
    const bool control = event->modifiers().testFlag(Qt::ControlModifier);
    const auto [row, column] = current_;
    if (event->matches(QKeySequence::SelectAll) && slice_.tensor.size() > 0) {
        anchor_ = {slice_.rows() - 1, slice_.columns() - 1};
        moveTo({}, true);
        return;
    }
    switch (event->key()) {
        case Qt::Key_Up:
            return moveTo({row - 1, column}, shift);
        case Qt::Key_Down:
            return moveTo({row + 1, column}, shift);
        case Qt::Key_Left:
            return moveTo({row, column - 1}, shift);
        case Qt::Key_Right:
            return moveTo({row, column + 1}, shift);
        case Qt::Key_PageUp:
            return moveTo({row - page().row, column}, shift);
        case Qt::Key_PageDown:
            return moveTo({row + page().row, column}, shift);
        case Qt::Key_Home:
            return moveTo({control ? 0 : row, 0}, shift);
        case Qt::Key_End:
            return moveTo({control ? slice_.rows() : row, slice_.columns()}, shift);
        case Qt::Key_Return:
        case Qt::Key_F2:
            emit elementActivated(currentElement());
            return;
        default:
            QAbstractScrollArea::keyPressEvent(event);
    }
}

void TensorGrid::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        moveTo(cellAt(event->pos()), event->modifiers().testFlag(Qt::ShiftModifier));
    }
}

void TensorGrid::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons().testFlag(Qt::LeftButton)) {
        moveTo(cellAt(event->pos()), true);
    }
}

void TensorGrid::mouseDoubleClickEvent(QMouseEvent*) {
    emit elementActivated(currentElement());
}

}  // namespace graphstep
