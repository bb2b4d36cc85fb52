#include "executors/diff/search/screen.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/graph/traits.h"
#include "executors/engines/engine_run.h"

namespace graphstep::diff {
namespace {

std::int64_t stepAllowance(const Session* session) {
    constexpr std::int64_t times = 32;
    constexpr std::int64_t least = 100'000;
    return least + (session != nullptr ? times * session->stepsTaken() : 0);
}

/// Neither says anything about the inputs or the model.
void passOnUnlessOwn(const Error& error) {
    if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::Io) {
        throw Error(error.kind(), error.message(), error.place());
    }
}

/// An encoder's cache is given once, and is empty from then on.
bool canBeFedBack(const Value& value, const ValueInfo& input, bool isHidden) {
    return isHidden ? !value.isAbsent()
                    : value.isTensor() && value.tensor().size() > 0 && input.type().admits(value.tensor().shape());
}

}  // namespace

Screen::Results Screen::Side::run(const BoundInputs& inputs, std::uint64_t seed) {
    if (!engine.isReal()) {
        return (runs ? *runs : runs.emplace(model, budget)).run(inputs, seed, wanted, {}, mostSteps);
    }
    const EngineRun run = runEngine(engine, model, inputs);
    if (!run.isFinished()) {
        throw Error(ErrorKind::InvalidValue, run.message);
    }
    Results results;
    std::ranges::for_each(run.values, [&](const auto& entry) { results[entry.first] = entry.second(); });
    return results;
}

Screen::Screen(const Job& job, const Examination& first, bool isGuarded)
    : job_(job),
      wiring_(first.wiring()),
      loans_(loansOf(*job.a, *job.b.model, wiring_, job.brief.map)),
      a_{*job.a, job.options.engineA, job.brief.memory.side()},
      b_{*job.b.model, job.options.engineB, job.brief.memory.side()},
      carriedA_(carriedBy(*job.a)),
      ownOfB_(carriedBy(*job.b.model)) {
    const Findings& findings = first.findings;
    for (std::size_t i = 0; i < findings.outputPairs.size(); ++i) {
        const TensorPair& pair = findings.report.pairs[findings.outputPairs[i]];
        const auto summary = first.b.recording->summary(pair.b.graph->value(pair.b.value), {});
        outputs_.push_back({pair.a.value, pair.b.value, findings.lineUps[findings.outputPairs[i]],
                            summary ? summary->shape : Shape(), findings.gauges[i], findings.evidence.outputs[i]});
        a_.wanted.insert(pair.a.value);
        b_.wanted.insert(pair.b.value);
    }
    std::erase_if(ownOfB_, [](const Carried& one) { return !one.isHidden; });
    for (const StatePair& pair : wiring_.state) {
        std::erase_if(ownOfB_, [&](const Carried& one) { return one.in == pair.b.in; });
        std::erase_if(carriedA_, [&](const Carried& one) { return one.in == pair.a.in; });
        carriedA_.push_back(pair.a);
    }
    std::ranges::for_each(carriedA_, [&](const Carried& one) { a_.wanted.insert(one.out); });
    std::ranges::for_each(ownOfB_, [&](const Carried& one) { b_.wanted.insert(one.out); });
    std::ranges::for_each(loans_, [&](const Loan& loan) { a_.wanted.insert(loan.from); });
    if (isGuarded) {
        a_.mostSteps = b_.mostSteps =
            std::max(stepAllowance(first.a.session.get()), stepAllowance(first.b.session.get()));
    }
}

OutputEvidence Screen::measured(const Output& output, const Value& own, const Value& other) const {
    if (own.isAbsent() || other.isAbsent()) {
        return {};
    }
    LineUp lineUp = output.lineUp;
    if (own.isTensor() && other.isTensor() &&
        (other.tensor().shape() != output.shapeOfB || lineUp.shape.value_or(output.shapeOfB) != own.tensor().shape())) {
        const bool isMoved = lineUp.shape && own.tensor().shape() != other.tensor().shape();
        const std::optional<LineUp> move =
            isMoved ? channelMove(own.tensor().shape(), other.tensor().shape()) : std::nullopt;
        lineUp.permutation = move ? move->permutation : Shape();
        lineUp.shape = move ? move->shape : std::nullopt;
    }
    const Value lined = lineUp(other);
    OutputEvidence evidence = output.gauge(own, lined, job_.brief.tolerance);
    if (own.isTensor() && lined.isTensor() && own.tensor().shape() != lined.tensor().shape()) {
        evidence.difference.relative = INFINITY;
        evidence.difference.sizesDiffer = true;
    }
    evidence.name = output.first.name;
    evidence.coarseness = output.first.coarseness;
    evidence.picksScores = output.first.picksScores;
    evidence.isExplainedByTies = output.first.picksScores;
    return evidence;
}

Screen::Result Screen::runSides(const Feeds& feeds, bool runsB) {
    Result result;
    Results own;
    BoundInputs inputsOfB;
    try {
        const Stimulus stimulus =
            firstInputs(a_.model, b_.model, wiring_, feedsForA(a_.model, b_.model, wiring_.inputs, feeds));
        const BoundInputs inputs = bindInputs(a_.model, stimulus.feeds);
        own = a_.run(inputs, feeds.seed);
        for (const auto& [info, value] : inputs.values) {
            own[ValueId(info - a_.model.graph.values.data())] = value;
        }
        const auto lend = [&](ValueId id) {
            const Weight* weight = a_.model.graph.value(id).weight.get();
            return own.contains(id) ? own[id] : weight != nullptr ? Value(weight->load()) : Value();
        };
        inputsOfB = bindInputs(b_.model, feedsForB(b_.model, loans_, lend, feeds));
    } catch (const Error& error) {
        passOnUnlessOwn(error);
        return {.refusal = error.what()};
    }
    for (const Carried& one : carriedA_) {
        if (canBeFedBack(own[one.out], a_.model.graph.value(one.in), one.isHidden)) {
            result.state[one.name] = own[one.out];
        }
    }
    if (!runsB) {
        return result;
    }
    try {
        Results other = b_.run(inputsOfB, feeds.seed);
        std::ranges::for_each(ownOfB_, [&](const Carried& one) { result.state[one.name] = other[one.out]; });
        for (const Output& output : outputs_) {
            result.outputs.push_back(measured(output, own[output.a], other[output.b]));
        }
    } catch (const Error& error) {
        passOnUnlessOwn(error);
        result.failure = error.what();
        result.isEndless = error.kind() == ErrorKind::Limit;
        result.outputs.clear();
    }
    return result;
}

Screen::Result Screen::run(const Feeds& feeds) {
    return runSides(feeds, true);
}

Screen::Result Screen::advance(const Feeds& feeds) {
    return runSides(feeds, !ownOfB_.empty());
}

void Screen::standBy() {
    for (Side* side : {&a_, &b_}) {
        if (side->runs) {
            side->entered.insert(side->runs->entered().begin(), side->runs->entered().end());
            side->runs.reset();
        }
    }
}

std::vector<std::string> Screen::untakenBranches() const {
    std::vector<std::string> branches;
    for (const auto& [side, label] : {std::pair(&a_, "A"), std::pair(&b_, "B")}) {
        std::set<const Graph*> entered = side->entered;
        if (side->runs) {
            entered.insert(side->runs->entered().begin(), side->runs->entered().end());
        }
        for (const Graph* graph : side->engine.isReal() ? std::vector<const Graph*>() : allGraphs(side->model.graph)) {
            const bool hasRun = graph == &side->model.graph || entered.contains(graph);
            for (const Node& node : graph->nodes) {
                for (const Body& body : node.bodies) {
                    if (hasRun && familyOf(node) == Family::If && !entered.contains(body.graph.get())) {
                        branches.push_back(text("{} of {} in {}", body.role, node.name, label));
                    }
                }
            }
        }
    }
    return branches;
}

}  // namespace graphstep::diff
