#include "executors/repair/samples.h"

#include "core/base/error.h"
#include "executors/diff/search/sampling.h"

namespace graphstep::repair {

void requireNoNaN(const ValueSummary& ofA, const std::string& name) {
    if (ofA.stats && ofA.stats->nan > 0) {
        fail(ErrorKind::InvalidInput, "A itself gives NaN in '{}', so it is no guide", name);
    }
}

Samples::Samples(const diff::Job& job, Feeds shared) : job_(job), shared_(std::move(shared)) {
    if (!job.options.samples.empty()) {
        set_.emplace(job.options.samples, job.options.image);
    }
}

Feeds Samples::load(std::size_t index) {
    return set_ ? diff::loadSample(job_, *set_, index, shared_) : shared_;
}

diff::ExaminationPointer Samples::examineFirst() {
    diff::Brief brief = job_.brief;
    brief.ranksSites = false;
    const auto progress = [&](std::string_view, double fraction) {
        job_.progress("Pairing the two models", fraction / 10);
    };
    std::vector<SkippedSample> skipped;
    for (std::size_t index = 0; index < size(); ++index) {
        try {
            auto first = std::make_unique<diff::Examination>(job_, diff::Stimulus{load(index)},
                                                             diff::Examination::Request{brief, progress});
            if (!first->a.session || !first->b.session || !first->a.isFinished()) {
                fail(ErrorKind::InvalidInput, "{}", first->findings.evidence.obstacle);
            }
            const diff::Pass a = first->a.pass();
            for (const ValueId id : a.graph->outputs) {
                if (const std::shared_ptr<const ValueSummary> summary = a.summary(id)) {
                    requireNoNaN(*summary, a.label(id));
                }
            }
            wiring_ = first->wiring();
            return first;
        } catch (const Error& error) {
            if (!set_ || error.kind() != ErrorKind::InvalidInput) {
                throw;
            }
            skipped.push_back({name(index), error.what()});
        }
    }
    failWithNoSample(skipped);
}

SampleInputs Samples::bind(std::size_t index) {
    const Model& a = *job_.a;
    const Model& b = *job_.b.model;
    const Feeds feeds = load(index);
    SampleInputs inputs{
        .a = bindInputs(a, firstInputs(a, b, wiring_, diff::feedsForA(a, b, wiring_.inputs, feeds)).feeds),
        .seed = feeds.seed};
    const auto lend = [&](ValueId id) {
        const ValueInfo& info = a.graph.value(id);
        const auto fed = inputs.a.values.find(&info);
        return fed != inputs.a.values.end() ? fed->second : info.weight ? Value(info.weight->load()) : Value();
    };
    inputs.b = bindInputs(b, feedsForB(b, loansOf(a, b, wiring_, job_.brief.map), lend, feeds));
    return inputs;
}

}  // namespace graphstep::repair
