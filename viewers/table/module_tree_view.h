#pragma once

#include <QTreeWidget>
#include <memory>
#include <set>

#include "core/formats/burn/module_tree.h"

namespace graphstep {

/// A weight table's modules and rows, with a mark on those that have findings.
class ModuleTreeView : public QTreeWidget {
public:
    enum class Grouping { ByModule, BySourceLayer };

    ModuleTreeView();

    void setTree(std::shared_ptr<const burnformat::ModuleTree> tree);
    /// A source layer is the start of a row's key up to its first number, which the generated modules cut across.
    void setGrouping(Grouping grouping);
    /// Keeps the entries whose path or source holds the text, in any case, and the modules around them.
    void setFilter(const QString& wanted);
    /// Selects these rows and shows the first.
    void selectRows(const std::set<std::string>& paths);
    /// Null unless something is selected.
    [[nodiscard]] const burnformat::TreeEntry* currentEntry() const;

private:
    void rebuild();
    [[nodiscard]] QList<QTreeWidgetItem*> itemsByModule();
    [[nodiscard]] QList<QTreeWidgetItem*> itemsBySourceLayer();
    /// A short table is shown whole, and a long one as its outline.
    void openAsAtFirst();

    std::shared_ptr<const burnformat::ModuleTree> tree_;
    Grouping grouping_ = Grouping::ByModule;
    QString filter_;
    std::vector<QTreeWidgetItem*> items_;  ///< One for each entry; null for a module when they are not shown.
};

}  // namespace graphstep
