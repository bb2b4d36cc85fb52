#pragma once

#include <QObject>
#include <optional>

#include "viewers/diff/pair_index.h"

class QTreeWidget;

namespace graphstep {

/// The inputs that a comparison has tried: its samples, the worst first, and its probes.
class SearchLists : public QObject {
    Q_OBJECT

public:
    /// Whoever shows the two lists owns them.
    explicit SearchLists(QObject* parent);

    void setReport(const ReportPointer& report);

    [[nodiscard]] QTreeWidget* samples() const { return samples_; }
    [[nodiscard]] QTreeWidget* probes() const { return probes_; }

signals:
    /// None for the whole set.
    void sampleChosen(std::optional<std::size_t> sample);

private:
    void listSamples(const Sampling& sampling);
    void listProbes(const Probing& probing);

    QTreeWidget* samples_;
    QTreeWidget* probes_;
};

}  // namespace graphstep
