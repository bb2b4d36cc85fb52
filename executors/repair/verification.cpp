#include "executors/repair/verification.h"

#include <algorithm>

#include "core/base/error.h"
#include "executors/debugger/machine.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/engines/engine_run.h"

namespace graphstep::repair {
namespace {

BoundInputs inputsFor(const Model& repaired, const Bench::Sample& sample) {
    Feeds feeds = feedsOf(repaired, sample.inputs.b);
    feeds.seed = sample.inputs.seed;
    return bindInputs(repaired, feeds);
}

/// The engine is too old for the file or has no kernel for a type, which says nothing against the file.
bool lacksSupport(const EngineRun& run) {
    constexpr std::string_view phrases[] = {"Could not find an implementation", "Unsupported model IR version",
                                            "is under development", "is not a registered function/op"};
    return run.ending == EngineRun::Ending::Refused && std::ranges::any_of(phrases, [&](std::string_view phrase) {
               return run.message.find(phrase) != std::string::npos;
           });
}

/// From the repaired file's outputs, which are in B's order. Absent for what is not among them.
Values gaugedAmong(const Seams& seams, const std::function<Value(std::size_t)>& outputAt) {
    const std::vector<ValueId>& outputs = seams.b.graph.outputs;
    Values values;
    for (const Gauged& gauged : seams.gauged) {
        const auto found = std::ranges::find(outputs, seams.all[gauged.seam].b);
        values.push_back(found != outputs.end() ? outputAt(found - outputs.begin()) : Value());
    }
    return values;
}

}  // namespace

Feeds feedsOf(const Model& model, const BoundInputs& inputs) {
    Feeds feeds;
    for (const auto& [info, value] : inputs.values) {
        if (model.graph.findValue(info->name()) != noValue) {
            feeds.values[info->name()] = value;
        }
    }
    return feeds;
}

std::string checkFile(const Model& repaired, const Seams& seams, Bench& bench, const Choice& choice) {
    for (const Diagnostic& diagnostic : repaired.diagnostics) {
        if (diagnostic.severity == Severity::Error) {
            return text("it would not be valid ONNX: {}{}", diagnostic.node.empty() ? "" : diagnostic.node + ": ",
                        diagnostic.message);
        }
    }
    const std::size_t sample = (bench.heldOut.empty() ? bench.searched : bench.heldOut).front();
    const Values measured = bench.run(choice, sample);
    Values outputs;
    try {
        outputs = evaluate(repaired.graph, inputsFor(repaired, bench.sample(sample)).values,
                           bench.sample(sample).inputs.seed);
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::Io) {
            throw;
        }
        return text("its file does not run: {}", error.what());
    }
    const Values read = gaugedAmong(seams, [&](std::size_t position) { return outputs[position]; });
    for (std::size_t i = 0; i < read.size(); ++i) {
        if (const double error = read[i].isAbsent() ? 0 : measure(measured[i], read[i]).relative;
            error > diff::policy::floatSlack) {
            return text("its file gives '{}' with an error of {} against what was measured", seams.gauged[i].first.name,
                        errorText(error));
        }
    }
    return {};
}

EngineFinding checkOnEngine(const Engine& engine, const Model& repaired, const Seams& seams, const Bench& bench) {
    std::vector<BoundInputs> inputs;
    for (std::size_t sample = 0; sample < bench.size(); ++sample) {
        inputs.push_back(inputsFor(repaired, bench.sample(sample)));
    }
    std::vector<EngineRun> runs;
    try {
        runs = runEngineOnEach(engine, repaired, inputs);
        if (const EngineRun& run = runs.front(); !run.isFinished()) {
            const bool isBeyondEngine =
                lacksSupport(run) && lacksSupport(runEngine(engine, seams.b, bench.sample(0).inputs.b));
            return {.whyNotRun = (isBeyondEngine ? "B fares no better: " : "") + run.message,
                    .isFaultOfFile = !isBeyondEngine};
        }
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::Unsupported) {
            throw;
        }
        return {.whyNotRun = error.what()};
    }
    const auto scoreOn = [&](const std::vector<std::size_t>& samples) {
        Score score(bench.target());
        for (const std::size_t sample : samples) {
            const auto outputAt = [&](std::size_t position) {
                return runs[sample].value(repaired.graph.outputs[position]);
            };
            score.add(sample, bench.measure(gaugedAmong(seams, outputAt), sample));
        }
        return samples.empty() ? std::nullopt : std::optional(score);
    };
    return {runs.front().engine, scoreOn(bench.searched), scoreOn(bench.heldOut)};
}

}  // namespace graphstep::repair
