#include "app/gui/repair/repairer.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "executors/repair/repair.h"
#include "viewers/widgets.h"

namespace graphstep {

struct Repairer::Gauge {
    std::mutex mutex;
    Comparer::Progress progress{"Starting"};
};

bool Repairer::suits(const Comparer& comparer) {
    const ReportPointer& report = comparer.report();
    if (!report || !report->b.model || report->b.model == report->a.model || comparer.request().isLenient) {
        return false;
    }
    const auto isBeyondRepair = [](const Culprit& culprit) {
        return culprit.cause == Cause::Interface || culprit.cause == Cause::Engine;
    };
    return report->isLossy ||
           (report->verdict == Verdict::Diverge && std::ranges::none_of(report->culprits, isBeyondRepair));
}

void Repairer::reset(RepairRequest request) {
    queue_.discard("repair");
    request_ = std::move(request);
    result_.reset();
    gauge_ = std::make_shared<Gauge>();
}

void Repairer::start(RepairRequest request) {
    reset(std::move(request));
    emit started();
    const auto work = [this, gauge = gauge_, request = request_]() -> WorkQueue::Reply {
        const ReadingScope reading;
        const CompareRequest& comparison = request.comparison;
        RepairOptions options{
            .goal = request.goal,
            .comparison = {.samples = comparison.samples.toStdString(), .image = comparison.inputs.image}};
        if (!comparison.map.isEmpty()) {
            options.comparison.map = readTensorMap(comparison.map.toStdString());
        }
        options.comparison.onProgress = [&](std::string_view stage, double fraction) {
            const std::scoped_lock lock(gauge->mutex);
            gauge->progress = {qs(stage), fraction};
        };
        const Feeds feeds = comparison.inputs.load(*comparison.a);
        const auto result =
            reading.tiedTo(std::make_shared<const Repair>(repairModel(comparison.a, request.b, feeds, options)));
        return [this, result] {
            result_ = result;
            emit finished();
        };
    };
    queue_.post("repair", work, [this](const Error& error) { emit failed(sentence(error.what())); });
}

void Repairer::cancel() {
    reset(request_);
    emit cancelled();
}

void Repairer::close() {
    if (isOpen()) {
        reset({});
        emit closed();
    }
}

void Repairer::save(const QString& path, const std::function<void(const QStringList&)>& written,
                    WorkQueue::Failure failure) {
    const auto write = [result = result_, path, written] {
        QStringList paths;
        for (const std::string& file : result->file->publish(path.toStdString())) {
            paths << qs(file);
        }
        return [written, paths] { written(paths); };
    };
    queue_.post({}, write, std::move(failure));
}

void Repairer::exportReport(const QString& path, WorkQueue::Reply written, WorkQueue::Failure failure) {
    const auto write = [result = result_, path, written = std::move(written)] {
        writeFile(path.toStdString(), toJsonText(result->report));
        return written;
    };
    queue_.post({}, write, std::move(failure));
}

std::shared_ptr<const RepairReport> Repairer::report() const {
    return {result_, result_ ? &result_->report : nullptr};
}

bool Repairer::canSave() const {
    return result_ && result_->file && result_->report.outcome == RepairReport::Outcome::Repaired;
}

Comparer::Progress Repairer::progress() const {
    const std::scoped_lock lock(gauge_->mutex);
    return gauge_->progress;
}

}  // namespace graphstep
