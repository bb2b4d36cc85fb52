#pragma once

#include <QMenu>
#include <QTemporaryDir>
#include <optional>

#include "executors/engines/engine.h"

namespace graphstep {

class Debugger;

/// Runs the open model on a real engine, or checks one against the reference executor.
class EngineMenu : public QMenu {
    Q_OBJECT

public:
    EngineMenu(Debugger& debugger, QWidget* parent);

signals:
    void checkRequested(graphstep::EngineKind engine);
    void traced(const QString& path, const QString& note);
    void failed(const QString& message);

private:
    void run(EngineKind kind);
    void askForLibraries();

    Debugger& debugger_;
    std::optional<QTemporaryDir> traces_;
};

}  // namespace graphstep
