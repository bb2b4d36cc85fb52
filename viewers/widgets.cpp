#include "viewers/widgets.h"

#include <QApplication>
#include <QFontDatabase>
#include <QLabel>
#include <QPainter>
#include <QToolButton>
#include <QTreeWidget>
#include <cmath>

namespace graphstep {
namespace {

class HintedList : public QTreeWidget {
public:
    explicit HintedList(QString hint) : hint_(std::move(hint)) {}

protected:
    void paintEvent(QPaintEvent* event) override {
        QTreeWidget::paintEvent(event);
        if (topLevelItemCount() == 0) {
            QPainter painter(viewport());
            painter.setPen(Theme::colors().mutedText);
            painter.drawText(viewport()->rect().adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap, hint_);
        }
    }

private:
    QString hint_;
};

}  // namespace

QString shortNumber(double number) {
    if (std::isnan(number)) {
        return "NaN";
    }
    return std::isinf(number) ? (number < 0 ? "-Inf" : "Inf") : QString::number(number, 'g', 5);
}

QString plainToolTip(const QString& content) {
    return "<p style='white-space:pre-wrap'>" + content.left(2000).toHtmlEscaped() + "</p>";
}

QString coloured(const QString& content, const QColor& colour) {
    return "<span style='color:" + colour.name() + "'>" + content.toHtmlEscaped() + "</span>";
}

QFont monospaceFont() {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setStyleHint(QFont::Monospace);
    font.setPointSizeF(QApplication::font().pointSizeF());
    return font;
}

QColor withAlpha(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

QLabel* plainLabel(const QString& content) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(content);
    return label;
}

QLabel* tintedLabel(const QString& content, QColor ThemeColors::* tint) {
    QLabel* label = plainLabel(content);
    label->setWordWrap(true);
    const auto recolour = [label, tint] {
        label->setStyleSheet("QLabel{color:" + (Theme::colors().*tint).name() + "}");
    };
    QObject::connect(&Theme::instance(), &Theme::changed, label, recolour);
    recolour();
    return label;
}

QLabel* centredMessage() {
    QLabel* label = tintedLabel();
    label->setAlignment(Qt::AlignCenter);
    label->setMargin(8);
    return label;
}

QToolButton* toolButton(QAction* action) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setAutoRaise(true);
    return button;
}

QTreeWidget* listWithHint(const QStringList& columns, const QString& hint) {
    auto* list = new HintedList(hint);
    list->setHeaderLabels(columns);
    list->setRootIsDecorated(false);
    list->setUniformRowHeights(true);
    list->setFrameShape(QFrame::NoFrame);
    list->setAllColumnsShowFocus(true);
    return list;
}

QTreeWidgetItem* addRow(QTreeWidget* list, const QStringList& cells) {
    auto* row = new QTreeWidgetItem(cells);
    for (int column = 0; column < cells.size(); ++column) {
        row->setToolTip(column, cells[column].isEmpty() ? QString() : plainToolTip(cells[column]));
    }
    list->addTopLevelItem(row);
    return row;
}

}  // namespace graphstep
