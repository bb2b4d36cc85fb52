#pragma once

#include <QMenu>
#include <QTemporaryDir>
#include <optional>

#include "executors/engines/engine.h"

namespace graphstep {

class Debugger;
class Workspace;

/// Runs the open model on a real engine, or checks one against the reference executor.
class EngineMenu : public QMenu {
public:
    EngineMenu(Workspace& workspace, QWidget* parent);

private:
    void run(EngineKind kind);
    void askForLibraries();
    void complain(const QString& message);

    Workspace& workspace_;
    Debugger& debugger_;
    std::optional<QTemporaryDir> traces_;
};

}  // namespace graphstep
