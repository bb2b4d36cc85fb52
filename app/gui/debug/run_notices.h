#pragma once

#include <QString>

#include "viewers/notice_bar.h"

namespace graphstep {

class Debugger;
struct TraceOrigin;

/// Says what keeps a model from running or has stopped it, and offers the way on.
class RunNotices : public NoticeBar {
    Q_OBJECT

public:
    explicit RunNotices(Debugger& debugger);

    /// Gives the next node's outputs from a file of tensors, instead of computing them.
    void supplyFrom(const QString& path);
    void askForWeights();

signals:
    void problemsRequested();
    void inputsRequested();
    void explainRequested();

private:
    void showModel();
    void showObstacles(const Notice::Button& problems);
    void showWeightsFile();
    void showSignatures();
    [[nodiscard]] Notice::Button runAnyway();
    void showTrace(const TraceOrigin& trace);
    void showStop();

    Debugger& debugger_;
    QString lastDump_;
    std::vector<std::string> shownNotes_;
};

}  // namespace graphstep
