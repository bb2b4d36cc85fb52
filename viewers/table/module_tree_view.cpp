#include "viewers/table/module_tree_view.h"

#include <QHeaderView>
#include <QRegularExpression>
#include <QStyledItemDelegate>
#include <map>

#include "core/base/text.h"
#include "viewers/notice_bar.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

enum Column { Name, ShapeColumn, Parameters, Source };

/// Gives cells some air, and puts a row's mark after its name, where it does not look like indentation.
class RoomyCells : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        return {QStyledItemDelegate::sizeHint(option, index).width() + 8, option.fontMetrics.height() + 6};
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->decorationPosition = QStyleOptionViewItem::Right;
        if (index.column() == Source) {
            option->text.prepend("   ");
        }
    }
};

QStringList toCells(const std::vector<std::string>& texts) {
    QStringList cells;
    for (const std::string& cell : texts) {
        cells << qs(printable(cell));
    }
    return cells;
}

/// "encoder.layers.3" for both "encoder.layers.3.norm1.bias" and "/encoder/layers.3/attn/MatMul#1".
QString sourceLayerOf(const burnformat::TreeEntry& entry) {
    if (!entry.isParam()) {
        return "(constants)";
    }
    const QStringList parts = qs(entry.key).split(QRegularExpression("[./]"), Qt::SkipEmptyParts);
    const auto number =
        std::ranges::find_if(parts, [](const QString& part) { return parseInteger(part.toStdString()).has_value(); });
    return parts.first(number != parts.end() ? number - parts.begin() + 1 : std::min<qsizetype>(parts.size(), 1))
        .join('.');
}

QTreeWidgetItem* makeItem(const QStringList& cells, bool isGroup, std::optional<Severity> worst) {
    auto* item = new QTreeWidgetItem(cells);
    item->setTextAlignment(Parameters, Qt::AlignRight | Qt::AlignVCenter);
    if (isGroup) {
        QFont bold;
        bold.setBold(true);
        item->setFont(Name, bold);
    }
    if (worst) {
        item->setIcon(Name, severityIcon(*worst));
    }
    return item;
}

}  // namespace

ModuleTreeView::ModuleTreeView() {
    setHeaderLabels(toCells(burnformat::ModuleTree::headings()));
    headerItem()->setTextAlignment(Parameters, Qt::AlignRight | Qt::AlignVCenter);
    headerItem()->setText(Source, "   " + headerItem()->text(Source));
    setItemDelegate(new RoomyCells(this));
    setUniformRowHeights(true);
    setFrameShape(QFrame::NoFrame);
    setAllColumnsShowFocus(true);
    setSelectionMode(ExtendedSelection);
    setTextElideMode(Qt::ElideMiddle);
}

void ModuleTreeView::setTree(std::shared_ptr<const burnformat::ModuleTree> tree) {
    clear();
    tree_ = std::move(tree);
    filter_.clear();
    rebuild();
}

void ModuleTreeView::setGrouping(Grouping grouping) {
    const burnformat::TreeEntry* current = currentEntry();
    grouping_ = grouping;
    rebuild();
    setFilter(QString(filter_));
    if (current != nullptr) {
        selectRows({current->path});
    }
}

QList<QTreeWidgetItem*> ModuleTreeView::itemsByModule() {
    QList<QTreeWidgetItem*> tops;
    for (std::size_t i = 0; i < items_.size(); ++i) {
        const burnformat::TreeEntry& entry = tree_->entries[i];
        items_[i] = makeItem(toCells(entry.cells()), entry.row == nullptr, entry.worst);
        entry.parent ? items_[*entry.parent]->addChild(items_[i]) : tops.append(items_[i]);
    }
    return tops;
}

QList<QTreeWidgetItem*> ModuleTreeView::itemsBySourceLayer() {
    struct Layer {
        QString name;
        QList<QTreeWidgetItem*> rows;
        std::int64_t parameters = 0;
        std::optional<Severity> worst;
    };
    // By name, with a closing number in its numeric order and the constants last.
    std::map<std::tuple<bool, QString, qint64>, Layer> layers;
    for (std::size_t i = 0; i < items_.size(); ++i) {
        const burnformat::TreeEntry& entry = tree_->entries[i];
        if (entry.row == nullptr) {
            continue;
        }
        const QString name = sourceLayerOf(entry);
        const std::optional<std::int64_t> number = parseInteger(name.section('.', -1).toStdString());
        Layer& layer = layers[{!entry.isParam(), number ? name.section('.', 0, -2) : name, number.value_or(-1)}];
        QStringList cells = toCells(entry.cells());
        cells[Name] = qs(printable(entry.path));
        layer.name = name;
        layer.rows << (items_[i] = makeItem(cells, false, entry.worst));
        layer.parameters += std::min(entry.parameters, INT64_MAX - layer.parameters);
        layer.worst = std::max(layer.worst, entry.worst);
    }
    QList<QTreeWidgetItem*> tops;
    for (const auto& [order, layer] : layers) {
        tops << makeItem(
            {qs(printable(layer.name.toStdString())), "",
             layer.parameters > 0 ? qs(groupedDigits(layer.parameters)) : "", qs(counted(layer.rows.size(), "row"))},
            true, layer.worst);
        tops.back()->addChildren(layer.rows);
    }
    return tops;
}

void ModuleTreeView::rebuild() {
    clear();
    items_.assign(tree_->entries.size(), nullptr);
    const QList<QTreeWidgetItem*> tops = grouping_ == Grouping::ByModule ? itemsByModule() : itemsBySourceLayer();
    for (std::size_t i = 0; i < items_.size(); ++i) {
        if (items_[i] != nullptr) {
            items_[i]->setData(Name, Qt::UserRole, qulonglong(i));
        }
    }
    addTopLevelItems(tops);
    expandAll();
    for (const Column column : {Name, ShapeColumn, Parameters}) {
        resizeColumnToContents(column);
        setColumnWidth(column, std::min(columnWidth(column) + 12, 360));
    }
    openAsAtFirst();
}

void ModuleTreeView::openAsAtFirst() {
    constexpr std::size_t mostOnAScreen = 40;
    if (filter_.isEmpty() && items_.size() > mostOnAScreen) {
        collapseAll();
    } else {
        expandAll();
    }
}

void ModuleTreeView::setFilter(const QString& wanted) {
    filter_ = wanted;
    std::vector<bool> isKept(items_.size());
    for (std::size_t i = items_.size(); i-- > 0;) {
        const burnformat::TreeEntry& entry = tree_->entries[i];
        isKept[i] = isKept[i] || qs(entry.path).contains(wanted, Qt::CaseInsensitive) ||
                    qs(entry.source).contains(wanted, Qt::CaseInsensitive);
        if (isKept[i] && entry.parent) {
            isKept[*entry.parent] = true;
        }
        if (items_[i] != nullptr) {
            items_[i]->setHidden(!isKept[i]);
        }
    }
    for (int top = 0; grouping_ == Grouping::BySourceLayer && top < topLevelItemCount(); ++top) {
        QTreeWidgetItem* layer = topLevelItem(top);
        bool hasMatch = false;
        for (int row = 0; row < layer->childCount(); ++row) {
            hasMatch = hasMatch || isKept[layer->child(row)->data(Name, Qt::UserRole).toULongLong()];
        }
        layer->setHidden(!hasMatch);
    }
    openAsAtFirst();
}

void ModuleTreeView::selectRows(const std::set<std::string>& paths) {
    clearSelection();
    for (std::size_t i = items_.size(); i-- > 0;) {
        if (items_[i] != nullptr && paths.contains(tree_->entries[i].path)) {
            setCurrentItem(items_[i], Name, QItemSelectionModel::Select | QItemSelectionModel::Rows);
            scrollToItem(items_[i]);
        }
    }
}

const burnformat::TreeEntry* ModuleTreeView::currentEntry() const {
    const QTreeWidgetItem* item = currentItem();
    return item != nullptr && item->isSelected() && item->data(Name, Qt::UserRole).isValid()
               ? &tree_->entries[item->data(Name, Qt::UserRole).toULongLong()]
               : nullptr;
}

}  // namespace graphstep
