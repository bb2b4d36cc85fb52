#include "viewers/names.h"

#include <QAbstractItemView>
#include <QFontMetrics>
#include <QRegularExpression>
#include <QStyledItemDelegate>

namespace graphstep {
namespace {

/// The first numbered part with the most dots: "layer1.0" in "/layer1/layer1.0/conv1/Conv".
QRegularExpressionMatch layerIn(const QString& name) {
    static const QRegularExpression numbered(R"([A-Za-z]{0,16}[._]?\d{1,6}(\.\d{1,6}){0,3}(?=[/._]))");
    QRegularExpressionMatch best;
    for (const QRegularExpressionMatch& match : numbered.globalMatch(name.left(1000))) {
        if (!best.hasMatch() || match.captured().count('.') > best.captured().count('.')) {
            best = match;
        }
    }
    return best;
}

class NameCells : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyleOptionViewItem cell = option;
        initStyleOption(&cell, index);
        const QStyle* style = cell.widget->style();
        const int room = style->subElementRect(QStyle::SE_ItemViewItemText, &cell, cell.widget).width();
        cell.text = elidedName(cell.text, cell.fontMetrics, room - 8);
        style->drawControl(QStyle::CE_ItemViewItem, &cell, painter, cell.widget);
    }
};

}  // namespace

QString elidedName(const QString& name, const QFontMetrics& metrics, int width) {
    if (metrics.horizontalAdvance(name) <= width) {
        return name;
    }
    const QRegularExpressionMatch layer = layerIn(name);
    if (!layer.hasMatch()) {
        return metrics.elidedText(name, Qt::ElideMiddle, width);
    }
    const QString head = (layer.capturedStart() > 0 ? "…" : "") + layer.captured();
    const QString rest = name.mid(layer.capturedEnd());
    const int room = width - metrics.horizontalAdvance(head);
    return metrics.horizontalAdvance(rest) <= room ? metrics.elidedText(name, Qt::ElideLeft, width)
                                                   : head + metrics.elidedText(rest, Qt::ElideLeft, room);
}

void elideNamesIn(QAbstractItemView& view, int column) {
    view.setItemDelegateForColumn(column, new NameCells(&view));
}

}  // namespace graphstep
