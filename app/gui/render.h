#pragma once

#include <QStringList>

namespace graphstep {

/// `graphstep render`: MODEL -o FILE [--expand-all] [--theme light|dark] [--weights FILE]. Needs a QGuiApplication.
/// Returns the exit code: 0, or 2 after naming the cause on standard error.
[[nodiscard]] int runRender(const QStringList& arguments);

}  // namespace graphstep
