#pragma once

#include <QObject>

#include "viewers/graph/graph_facts.h"
#include "viewers/work_queue.h"

namespace graphstep {

class Debugger;

/// Works out the shapes that a run will give, once inputs or dimensions are chosen. The named dimensions are filled in
/// at once. What inference cannot tell comes from a quiet run of its own, unless the model is too large to run twice.
class ShapeForecast : public QObject {
    Q_OBJECT

public:
    ShapeForecast(Debugger& debugger, QObject* parent);

    [[nodiscard]] bool isIdle() const { return queue_.isIdle(); }

signals:
    /// Null while nothing is known.
    void changed(const graphstep::KnownTypesPointer& types);

private:
    void forget();
    void begin();
    void offer(KnownTypesPointer types);

    Debugger& debugger_;
    KnownTypesPointer types_;
    WorkQueue queue_;
};

}  // namespace graphstep
