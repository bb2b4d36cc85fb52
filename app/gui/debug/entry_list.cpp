#include "app/gui/debug/entry_list.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QToolButton>
#include <QTreeWidget>

#include "core/base/error.h"
#include "viewers/widgets.h"

namespace graphstep {

EntryList::EntryList(const QStringList& columns, const QString& hint, const QString& placeholder)
    : list_(listWithHint(columns, hint)), field_(new QLineEdit), error_(tintedLabel({}, &ThemeColors::error)) {
    field_->setPlaceholderText(placeholder);
    error_->setObjectName("entryError");
    error_->setContentsMargins(8, 0, 8, 3);
    error_->hide();
    list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    connect(field_, &QLineEdit::returnPressed, this, &EntryList::submit);
    connect(field_, &QLineEdit::textChanged, error_, &QWidget::hide);

    auto* adding = new QAction(Theme::icon("add"), "Add", this);
    connect(adding, &QAction::triggered, this, &EntryList::submit);
    auto* removing = new QAction(Theme::icon("remove"), "Remove", this);
    removing->setObjectName("remove");
    removing->setShortcut(QKeySequence::Delete);
    removing->setShortcutContext(Qt::WidgetShortcut);
    removing->setEnabled(false);
    connect(list_, &QTreeWidget::itemSelectionChanged, removing,
            [this, removing] { removing->setEnabled(!list_->selectedItems().isEmpty()); });
    connect(removing, &QAction::triggered, this, [this] {
        std::vector<int> rows;
        for (int row = list_->topLevelItemCount() - 1; row >= 0; --row) {
            if (list_->topLevelItem(row)->isSelected()) {
                rows.push_back(row);
            }
        }
        remove(rows);
    });
    list_->addAction(removing);
    list_->setContextMenuPolicy(Qt::ActionsContextMenu);

    auto* entry = new QHBoxLayout;
    entry->setContentsMargins(4, 3, 4, 3);
    entry->setSpacing(2);
    entry->addWidget(field_, 1);
    entry->addWidget(toolButton(adding));
    entry->addWidget(toolButton(removing));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(entry);
    layout->addWidget(error_);
    layout->addWidget(list_, 1);
}

void EntryList::propose(const QString& start) {
    field_->setText(start);
    field_->setFocus();
}

void EntryList::submit() {
    field_->setFocus();
    if (field_->text().trimmed().isEmpty()) {
        return;
    }
    try {
        add(field_->text().trimmed().toStdString());
        field_->clear();
    } catch (const Error& error) {
        error_->setText(sentence(error.what()));
        error_->show();
    }
}

}  // namespace graphstep
