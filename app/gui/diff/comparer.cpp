#include "app/gui/diff/comparer.h"

#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "executors/diff/comparison.h"
#include "executors/ops/op_table.h"
#include "viewers/widgets.h"

namespace graphstep {

struct Comparer::Engine {
    std::unique_ptr<Comparison> comparison;  ///< For the working thread alone.
    FilesInUse files;
    std::mutex mutex;
    Progress progress{"Opening B"};
};

void Comparer::reset(CompareRequest request, void (Comparer::*signal)()) {
    queue_.discard("compare");
    queue_.discard("sample");
    queue_.discard("visit");
    std::shared_ptr<Engine> old = std::exchange(engine_, std::make_shared<Engine>());
    request_ = std::move(request);
    report_.reset();
    emit(this->*signal)();
    // Freeing gigabytes takes a while, so the working thread does it.
    queue_.post({}, [old = std::move(old)] {
        if (old) {
            old->comparison.reset();
        }
        return WorkQueue::Reply();
    });
}

void Comparer::start(CompareRequest request) {
    reset(std::move(request), &Comparer::started);
    const auto compare = [this, engine = engine_, request = request_] {
        const ReadingScope reading;
        engine->files = reading.files();
        CompareOptions options{.engineA = {request.engines[SideA]},
                               .engineB = {request.engines[SideB]},
                               .samples = request.samples.toStdString(),
                               .image = request.inputs.image,
                               .probesGivenInputs = request.probesGivenInputs};
        if (!request.map.isEmpty()) {
            options.map = readTensorMap(request.map.toStdString());
        }
        options.onProgress = [&](std::string_view stage, double fraction) {
            const std::scoped_lock lock(engine->mutex);
            engine->progress = {qs(stage), fraction};
        };
        Counterpart b = openCounterpart(*request.a, request.b.toStdString());
        if (request.isLenient && b.model) {
            b.model = leniently(b.model);
        }
        engine->comparison = std::make_unique<Comparison>(request.a, b, request.inputs.load(*request.a), options);
        return [this, report = engine->comparison->report()] {
            report_ = report;
            emit finished();
        };
    };
    queue_.post("compare", compare, [this](const Error& error) { emit failed(sentence(error.what())); });
}

void Comparer::showSample(std::optional<std::size_t> sample, WorkQueue::Failure failure) {
    const auto compare = [this, engine = engine_, sample] {
        engine->comparison->showSample(sample);
        return [this, report = engine->comparison->report()] {
            report_ = report;
            emit finished();
        };
    };
    queue_.post("sample", compare, std::move(failure));
}

void Comparer::cancel() {
    reset(request_, &Comparer::cancelled);
}

void Comparer::close() {
    if (isOpen()) {
        reset({}, &Comparer::closed);
    }
}

Comparer::Progress Comparer::progress() const {
    const std::scoped_lock lock(engine_->mutex);
    return engine_->progress;
}

void Comparer::visit(std::size_t pair, const std::function<void(const PairView&)>& present,
                     WorkQueue::Failure failure) {
    const auto read = [engine = engine_, report = report_, pair, present]() -> WorkQueue::Reply {
        Comparison& comparison = *engine->comparison;
        if (comparison.report() != report) {
            return {};  // Another sample has been loaded since.
        }
        const auto [a, b] = comparison.tensors(pair);
        PairView view{PairTensors::of(a, b)};
        for (const Side side : bothSides) {
            if (Session* session = side == SideA ? comparison.sessionA() : comparison.sessionB()) {
                session->seek(sideOf(report->pairs[pair], side).step);
                view.snapshots[side] = session->snapshot();
            }
        }
        return [present, view] { present(view); };
    };
    queue_.post("visit", read, std::move(failure));
}

void Comparer::exportReport(const QString& path, WorkQueue::Reply written, WorkQueue::Failure failure) {
    const auto write = [report = report_, path, written = std::move(written)] {
        const std::string file = path.toStdString();
        writeFile(file, fileExtension(file) == ".json" ? toJsonText(*report) : toHtml(*report));
        return written;
    };
    queue_.post({}, write, std::move(failure));
}

}  // namespace graphstep
