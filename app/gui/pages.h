#pragma once

#include <QList>

namespace graphstep {

class Page;
class Workspace;

/// Every page of the window, each before those that it covers. The last always has content. The caller owns them.
[[nodiscard]] QList<Page*> makePages(Workspace& workspace);

}  // namespace graphstep
