#include "viewers/table/module_tree_view.h"

#include <QHeaderView>
#include <QStyledItemDelegate>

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
    items_.clear();
    tree_ = std::move(tree);
    QFont bold = font();
    bold.setBold(true);
    QList<QTreeWidgetItem*> tops;
    for (const burnformat::TreeEntry& entry : tree_->entries) {
        auto* item = new QTreeWidgetItem(toCells(entry.cells()));
        item->setData(Name, Qt::UserRole, qulonglong(items_.size()));
        item->setTextAlignment(Parameters, Qt::AlignRight | Qt::AlignVCenter);
        if (entry.row == nullptr) {
            item->setFont(Name, bold);
        }
        if (entry.worst) {
            item->setIcon(Name, severityIcon(*entry.worst));
        }
        entry.parent ? items_[*entry.parent]->addChild(item) : tops.append(item);
        items_.push_back(item);
    }
    addTopLevelItems(tops);
    expandAll();
    for (const Column column : {Name, ShapeColumn, Parameters}) {
        resizeColumnToContents(column);
        setColumnWidth(column, std::min(columnWidth(column) + 12, 360));
    }
}

void ModuleTreeView::setFilter(const QString& wanted) {
    std::vector<bool> isKept(items_.size());
    for (std::size_t i = items_.size(); i-- > 0;) {
        const burnformat::TreeEntry& entry = tree_->entries[i];
        isKept[i] = isKept[i] || qs(entry.path).contains(wanted, Qt::CaseInsensitive) ||
                    qs(entry.source).contains(wanted, Qt::CaseInsensitive);
        if (isKept[i] && entry.parent) {
            isKept[*entry.parent] = true;
        }
        items_[i]->setHidden(!isKept[i]);
    }
    expandAll();
}

void ModuleTreeView::selectRows(const std::set<std::string>& paths) {
    clearSelection();
    for (std::size_t i = items_.size(); i-- > 0;) {
        if (paths.contains(tree_->entries[i].path)) {
            setCurrentItem(items_[i], Name, QItemSelectionModel::Select | QItemSelectionModel::Rows);
            scrollToItem(items_[i]);
        }
    }
}

const burnformat::TreeEntry* ModuleTreeView::currentEntry() const {
    const QTreeWidgetItem* item = currentItem();
    return item != nullptr && item->isSelected() ? &tree_->entries[item->data(Name, Qt::UserRole).toULongLong()]
                                                 : nullptr;
}

}  // namespace graphstep
