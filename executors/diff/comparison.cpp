#include "executors/diff/comparison.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/burn/audit.h"
#include "core/formats/identify.h"
#include "core/formats/read_model.h"
#include "core/graph/node_notes.h"
#include "executors/diff/conclusion.h"
#include "executors/diff/explain/node_changes.h"
#include "executors/diff/search/probing.h"
#include "executors/diff/search/sampling.h"

namespace graphstep {

using namespace diff;

namespace {

bool isSameFile(const Model& a, const Model& b) {
    const auto isSame = [](const std::string& first, const std::string& second) {
        std::error_code gone;
        return std::filesystem::equivalent(first, second, gone);
    };
    return isSame(a.path, b.path) && std::ranges::equal(a.companionFiles, b.companionFiles, isSame);
}

std::vector<ValueId> outputsNamed(const Model& model, const std::vector<std::string>& names) {
    std::vector<ValueId> ids;
    for (const std::string& name : names) {
        const ValueId id = model.graph.findValue(name);
        if (id == noValue || std::ranges::count(model.graph.outputs, id) == 0) {
            std::vector<std::string> known;
            for (const ValueId output : model.graph.outputs) {
                known.push_back(output != noValue ? model.graph.value(output).name() : "");
            }
            fail(ErrorKind::InvalidInput, "{} has no output '{}'{}", model.path, name, suggestion(name, known));
        }
        ids.push_back(id);
    }
    return ids;
}

/// What a caller reads from a cache that it passed in cannot be compared with a model that neither writes nor returns
/// it.
std::optional<std::string> lostWrite(const Job& job) {
    const Model& b = *job.b.model;
    const std::string_view input = notes::find(job.a->metadata, notes::writtenInput);
    if (input.empty() || !job.options.outputs.empty() || !notes::find(b.metadata, notes::writtenInput).empty() ||
        b.graph.outputs.size() > job.a->graph.outputs.size()) {
        return std::nullopt;
    }
    return text(
        "A changes its input '{}' in place, and B gives its caller no such result. If nobody reads it, name the "
        "outputs that matter with --outputs",
        input);
}

Job jobOf(const ModelPointer& a, const Counterpart& b, const CompareOptions& options) {
    Job job{a,
            b,
            options,
            {.tolerance = options.tolerance,
             .outputs = outputsNamed(*a, options.outputs),
             .sides = options.isReversed ? Sides{"B", "A"} : Sides{},
             .memory = {options.memoryBudget}}};
    for (const auto& [first, second] : options.map) {
        job.brief.map.emplace(options.isReversed ? second : first, options.isReversed ? first : second);
    }
    requireMapFits(*a, b.model.get(), job.brief.map);
    if (!b.model && options.engineB.isReal()) {
        fail(ErrorKind::InvalidInput, "{} holds tensors, not a model, so no engine can run it", b.path);
    }
    if (!b.model && (options.probesGivenInputs || !options.samples.empty())) {
        fail(ErrorKind::InvalidInput, "{} holds the tensors of one run, so no other inputs can be tried on it", b.path);
    }
    if (b.model && options.engineB.isReal() && isSameFile(*a, *b.model)) {
        job.b.model = a;
    }
    if (options.engineA.precision != DType::F32 ||
        (options.engineB.precision != DType::F32 && (job.b.model != a || options.engineA.isReal()))) {
        fail(ErrorKind::InvalidInput,
             "a narrow precision is judged against the reference executor's run of the same file: give that file as A "
             "and B, with --engine-b alone");
    }
    return job;
}

}  // namespace

struct Comparison::State {
    struct Result {
        ExaminationPointer examination;
        std::shared_ptr<const DiffReport> report;
    };

    Job job;
    std::optional<Sampler> sampler;
    Result whole;
    Result sample;  ///< The one that is shown in the place of the whole, if any.

    [[nodiscard]] const Result& shown() const { return sample.report ? sample : whole; }

    [[nodiscard]] Result concluded(ExaminationPointer examination) const {
        const CancellationScope uninterrupted(nullptr);
        DiffReport& report = examination->findings.report;
        if (job.b.model && job.b.model != job.a) {
            report.changes = nodeChanges(*job.a, *job.b.model, report.pairs);
            if (const std::optional<std::string> write = lostWrite(job)) {
                examination->findings.evidence.untested.push_back(*write);
            }
        }
        conclude(examination->findings, job.options.isReversed);
        return {std::move(examination), std::make_shared<const DiffReport>(std::move(report))};
    }
};

Counterpart openCounterpart(const Model& a, const std::string& path, const std::string& weightsPath) {
    ModelPointer model = identify(path).isDump() ? nullptr : readModel(path, {weightsPath});
    // Of several entry points, that of the same name is A's counterpart.
    if (const std::string entry(notes::find(a.metadata, notes::signature));
        model && notes::find(model->metadata, notes::signature) != entry &&
        std::ranges::count(notes::signaturesOf(*model), entry) > 0) {
        model = readModel(path, {weightsPath, entry});
    }
    return {path, model && model->isTable() ? burnformat::bindTable(*model, a) : model};
}

Comparison::Comparison(const ModelPointer& a, const Counterpart& b, const Feeds& feeds, const CompareOptions& options)
    : state_(std::make_unique<State>(jobOf(a, b, options))) {
    const Job& job = state_->job;
    const auto progress = [&](std::string_view stage, double fraction) { job.progress(stage, fraction); };
    ExaminationPointer examination =
        options.samples.empty()
            ? std::make_unique<Examination>(job, Stimulus{feeds}, Examination::Request{job.brief, progress})
            : state_->sampler.emplace(job, feeds).examineSet();
    state_->whole = state_->concluded(probe(job, std::move(examination)));
    state_->job.options.onProgress = nullptr;
}

Comparison::~Comparison() = default;

std::shared_ptr<const DiffReport> Comparison::report() const {
    return state_->shown().report;
}

void Comparison::showSample(std::optional<std::size_t> index) {
    if (!index) {
        state_->sample = {};
        return;
    }
    state_->shown().examination->standBy();
    ExaminationPointer examination = state_->sampler->examineOne(*index, *state_->whole.examination);
    Sampling sampling = *state_->whole.report->sampling;
    sampling.shown = examination->findings.report.sampling->shown;
    sampling.isOneSample = true;
    examination->findings.report.sampling = std::move(sampling);
    state_->sample = state_->concluded(std::move(examination));
}

Feeds Comparison::inputs() const {
    return state_->shown().examination->inputs();
}

Comparison::Tensors Comparison::tensors(std::size_t index) {
    const Examination& examination = *state_->shown().examination;
    const TensorPair& pair = report()->pairs.at(index);
    const auto [first, second] =
        state_->job.options.isReversed ? std::pair(&pair.b, &pair.a) : std::pair(&pair.a, &pair.b);
    const Value b = examination.b.recording->value(second->graph->value(second->value), second->frames);
    const std::vector<LineUp>& lineUps = examination.findings.lineUps;
    return {examination.a.recording->value(first->graph->value(first->value), first->frames),
            index < lineUps.size() ? lineUps[index](b) : b};
}

Session* Comparison::sessionA() {
    return state_->job.options.engineA.isReal() ? nullptr : state_->shown().examination->a.session.get();
}

Session* Comparison::sessionB() {
    return state_->job.options.engineB.isReal() ? nullptr : state_->shown().examination->b.session.get();
}

}  // namespace graphstep
