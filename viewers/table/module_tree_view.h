#pragma once

#include <QTreeWidget>
#include <memory>
#include <set>

#include "core/formats/burn/module_tree.h"

namespace graphstep {

/// A weight table's modules and rows, with a mark on those that have findings.
class ModuleTreeView : public QTreeWidget {
public:
    ModuleTreeView();

    void setTree(std::shared_ptr<const burnformat::ModuleTree> tree);
    /// Keeps the entries whose path or source holds the text, in any case, and the modules around them.
    void setFilter(const QString& wanted);
    /// Selects these rows and shows the first.
    void selectRows(const std::set<std::string>& paths);
    /// Null unless something is selected.
    [[nodiscard]] const burnformat::TreeEntry* currentEntry() const;

private:
    std::shared_ptr<const burnformat::ModuleTree> tree_;
    std::vector<QTreeWidgetItem*> items_;  ///< One for each entry.
};

}  // namespace graphstep
