#pragma once

#include <QWidget>
#include <string>

#include "app/gui/debug/entry_list.h"
#include "executors/debugger/breakpoint.h"

namespace graphstep {

class Debugger;

/// Lists the breakpoints, and takes new ones in the syntax of `graphstep debug`.
class BreakpointsPanel : public EntryList {
    Q_OBJECT

public:
    explicit BreakpointsPanel(Debugger& debugger);

    /// Removes the breakpoint if it is there, and adds it otherwise.
    void toggle(const Breakpoint& breakpoint);
    /// Likewise for a node, whatever the conditions of its breakpoints.
    void toggleNode(const std::string& node);

signals:
    void nodeChosen(const QString& name);

protected:
    void add(const std::string& written) override;
    void remove(const std::vector<int>& rows) override;

private:
    void refresh();

    Debugger& debugger_;
};

}  // namespace graphstep
