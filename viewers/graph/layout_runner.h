#pragma once

#include <QObject>
#include <QThreadPool>
#include <memory>

#include "core/layout/arrange.h"

namespace graphstep {

/// Lays out one diagram at a time off the GUI thread. A new request replaces the one under way.
class LayoutRunner : public QObject {
    Q_OBJECT

public:
    LayoutRunner();
    ~LayoutRunner() override;

    /// `structure` may be null, and is then worked out too. Asking again for what is under way changes nothing.
    void start(const std::shared_ptr<const Graph>& graph,
               const std::shared_ptr<const layout::GraphStructure>& structure, const layout::ViewOptions& options);
    void cancel();
    /// Null unless a layout is under way.
    [[nodiscard]] layout::LayoutProgress* progress() const { return progress_.get(); }

signals:
    void finished(const graphstep::layout::DiagramPointer& diagram);
    void failed(const QString& message);

private:
    std::shared_ptr<layout::LayoutProgress> progress_;
    const Graph* graph_ = nullptr;
    layout::ViewOptions options_;
    layout::LayoutCache cache_;  ///< Only the pool's one thread touches it.
    QThreadPool pool_;
};

}  // namespace graphstep
