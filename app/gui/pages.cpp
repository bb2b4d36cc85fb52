#include "app/gui/pages.h"

#include "app/gui/debug/debug_page.h"
#include "app/gui/diff/compare_page.h"
#include "app/gui/repair/repair_page.h"
#include "app/gui/shell/start_page.h"
#include "app/gui/shell/workspace.h"
#include "app/gui/table/table_page.h"

namespace graphstep {

QList<Page*> makePages(Workspace& workspace) {
    auto* debug = new DebugPage(workspace.debugger());
    return {new RepairPage(workspace), new ComparePage(workspace), new TablePage(workspace), debug,
            new StartPage(workspace, debug->commands())};
}

}  // namespace graphstep
