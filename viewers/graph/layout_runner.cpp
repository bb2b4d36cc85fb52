#include "viewers/graph/layout_runner.h"

#include "core/base/parallel.h"
#include "viewers/graph/diagram_style.h"

namespace graphstep {

LayoutRunner::LayoutRunner() {
    pool_.setMaxThreadCount(1);
}

LayoutRunner::~LayoutRunner() {
    cancel();
    pool_.waitForDone();
}

void LayoutRunner::start(const std::shared_ptr<const Graph>& graph,
                         const std::shared_ptr<const layout::GraphStructure>& structure,
                         const layout::ViewOptions& options) {
    if (progress_ && graph_ == graph.get() && options_ == options) {
        return;
    }
    cancel();
    progress_ = std::make_shared<layout::LayoutProgress>();
    graph_ = graph.get();
    options_ = options;
    pool_.start([this, graph, structure, options, progress = progress_, &measure = diagramTextMeasure()] {
        layout::DiagramPointer result;
        QString failure;
        try {
            const CancellationScope scope(&progress->cancel);
            layout::Diagram diagram = layout::buildDiagram(
                graph,
                structure ? structure : std::make_shared<layout::GraphStructure>(layout::analyzeStructure(*graph)),
                options, measure);
            layout::arrange(diagram, measure, {.cache = &cache_, .progress = progress.get()});
            result = std::make_shared<const layout::Diagram>(std::move(diagram));
        } catch (const std::exception& error) {
            failure = QString::fromUtf8(error.what());
        }
        QMetaObject::invokeMethod(this, [this, progress, result, failure] {
            if (progress != progress_) {
                return;
            }
            progress_ = nullptr;
            if (result) {
                emit finished(result);
            } else {
                emit failed(failure);
            }
        });
    });
}

void LayoutRunner::cancel() {
    pool_.clear();
    if (progress_) {
        progress_->cancel = true;
        progress_ = nullptr;
    }
}

}  // namespace graphstep
