#include "app/gui/diff/comparer.h"

#include "app/gui/debug/quantizer_steps.h"
#include "app/gui/shell/settings.h"
#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "executors/diff/comparison.h"
#include "executors/ops/op_table.h"
#include "viewers/tensor/value_layout.h"
#include "viewers/widgets.h"

namespace graphstep {

struct Comparer::Engine {
    std::unique_ptr<Comparison> comparison;  ///< For the working thread alone.
    FilesInUse files;
    std::mutex mutex;
    Progress progress{"Opening B"};

    [[nodiscard]] Session* session(Side side) const {
        return side == SideA ? comparison->sessionA() : comparison->sessionB();
    }

    /// Of a side without a run, only the weights are known.
    [[nodiscard]] ValueReader reader(Side side, const Graph* graph) const {
        return [run = session(side), graph](ValueId id) {
            const ValueInfo& info = graph->value(id);
            if (info.weight && info.weight->availability() == Weight::Availability::Missing) {
                return Value();
            }
            const bool isStored = info.weight && info.weight->availability() == Weight::Availability::Stored;
            return run != nullptr ? run->value(info) : isStored ? Value(info.weight->load()) : Value();
        };
    }
};

void Comparer::reset(CompareRequest request, void (Comparer::*signal)()) {
    queue_.discard("compare");
    queue_.discard("sample");
    queue_.discard("visit");
    queue_.discard("details");
    queue_.discard("handover");
    observedTypes_ = {};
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

WorkQueue::Reply Comparer::publish(Engine& engine) {
    std::array<KnownTypesPointer, 2> types;
    for (const Side side : bothSides) {
        if (Session* session = engine.session(side)) {
            session->seek(session->stepCount());
            types[side] = typesSeenIn(*session->snapshot());
        }
    }
    return [this, types, report = engine.comparison->report()] {
        report_ = report;
        observedTypes_ = types;
        emit finished();
    };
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
        for (const QString& output : request.outputs) {
            options.outputs.push_back(output.toStdString());
        }
        if (!request.map.isEmpty()) {
            options.map = readTensorMap(request.map.toStdString());
        }
        options.onProgress = [&](std::string_view stage, double fraction) {
            const std::scoped_lock lock(engine->mutex);
            engine->progress = {qs(stage), fraction};
        };
        Counterpart b = openCounterpart(*request.a, request.b.toStdString(), settings::forModel(request.b).weightsPath);
        if (request.isLenient && b.model) {
            b.model = leniently(b.model);
        }
        engine->comparison = std::make_unique<Comparison>(request.a, b, request.inputs.load(*request.a), options);
        return publish(*engine);
    };
    queue_.post("compare", compare, [this](const Error& error) { emit failed(sentence(error.what())); });
}

void Comparer::showSample(std::optional<std::size_t> sample, WorkQueue::Failure failure) {
    const auto compare = [this, engine = engine_, sample] {
        engine->comparison->showSample(sample);
        return publish(*engine);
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
            if (Session* session = engine->session(side)) {
                session->seek(sideOf(report->pairs[pair], side).step);
                view.snapshots[side] = session->snapshot();
            }
        }
        const TensorPair& shown = report->pairs[pair];
        view.tensors.layout = layoutOf(*shown.a.graph, shown.a.value);
        if (report->b.model) {
            view.tensors.steps = stepsAround(*shown.b.graph, shown.b.value, engine->reader(SideB, shown.b.graph));
        }
        return [present, view] { present(view); };
    };
    queue_.post("visit", read, std::move(failure));
}

void Comparer::describe(const std::array<SideNodes, 2>& sides, const std::string& reason,
                        const std::function<void(const PairDetails&)>& present, WorkQueue::Failure failure) {
    const auto read = [engine = engine_, report = report_, sides, reason, present]() -> WorkQueue::Reply {
        if (engine->comparison->report() != report) {
            return {};
        }
        return
            [present, details = readDetails(
                          sides, {engine->reader(SideA, sides[SideA].graph), engine->reader(SideB, sides[SideB].graph)},
                          reason)] { present(details); };
    };
    queue_.post("details", read, std::move(failure));
}

void Comparer::subtract(const Value& a, const Value& b, const std::function<void(const PairTensors&)>& present,
                        WorkQueue::Failure failure) {
    queue_.post(
        "visit", [a, b, present] { return [present, tensors = PairTensors::of(a, b)] { present(tensors); }; },
        std::move(failure));
}

void Comparer::handOver(Side side, const std::function<void(RunHandover)>& take, WorkQueue::Failure failure) {
    const auto read = [engine = engine_, side, take, types = observedTypes_[side]] {
        const Session* session = engine->session(side);
        if (session == nullptr) {
            fail(ErrorKind::Unsupported,
                 "this side did not run on the reference executor, so it cannot be stepped through");
        }
        const ReportPointer report = engine->comparison->report();
        const ComparedSide& compared = side == SideA ? report->a : report->b;
        RunHandover run{.model = compared.model,
                        .feeds = {.seed = engine->comparison->inputs().seed},
                        .synthetic = compared.synthetic,
                        .types = types,
                        .origin = side == SideA ? "A" : "B"};
        // B was fed what was generated for A.
        for (const TensorPair& pair : report->pairs) {
            if (side == SideB &&
                std::ranges::count(report->a.synthetic, pair.a.graph->value(pair.a.value).name()) > 0) {
                const ValueInfo& input = pair.b.graph->value(pair.b.value);
                if (input.producer == noNode && std::ranges::count(run.synthetic, input.name()) == 0) {
                    run.synthetic.push_back(input.name());
                }
            }
        }
        for (const auto& [info, value] : session->inputs().values) {
            run.feeds.values[info->name()] = value;
        }
        run.feeds.values.insert(session->inputs().variables.begin(), session->inputs().variables.end());
        return [take, run] { take(run); };
    };
    queue_.post("handover", read, std::move(failure));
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
