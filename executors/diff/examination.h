#pragma once

#include <functional>
#include <memory>
#include <set>

#include "executors/diff/comparison.h"
#include "executors/diff/engine_check.h"
#include "executors/diff/sides/first_inputs.h"

namespace graphstep::diff {

class DumpRecording;

/// What stays the same for all the inputs of one comparison.
struct Job {
    ModelPointer a;
    Counterpart b;
    CompareOptions options;
    Brief brief;

    /// Also the place where a cancelled comparison stops.
    void progress(std::string_view stage, double fraction) const;
};

/// Both sides run on one set of inputs and compared tensor by tensor, short of a verdict.
class Examination {
public:
    struct Request {
        Brief brief;
        std::function<void(std::string_view stage, double fraction)> progress;
        const Examination* earlier = nullptr;  ///< Of the same job. Its inputs and state are paired in the same way.
    };

    /// One side. Only a model has a session.
    struct Run {
        std::unique_ptr<Session> session;
        std::unique_ptr<Recording> recording;
        Stop stop;
        std::vector<const Node*> fromEngine;  ///< Nodes that only the side's engine can run.

        [[nodiscard]] Pass pass() const { return Pass::ofMain(*recording, session->model().graph); }
        [[nodiscard]] bool isFinished() const { return stop.reason == StopReason::Finished; }
    };

    /// The job must outlive it. `given` may go by the names of either side.
    Examination(const Job& job, const Stimulus& given, Request request);

    [[nodiscard]] const Wiring& wiring() const { return wiring_; }
    /// All that A was fed, generated values included.
    [[nodiscard]] Feeds inputs() const;
    /// By the user, rather than generated or taken from the example that the file holds.
    [[nodiscard]] bool isFed(const ValueInfo& input) const;
    /// Both sides are models that ran to their ends and would give the same again, so other inputs can be tried.
    [[nodiscard]] bool canBeRepeated() const;

    /// Leaves the memory to other work. What is asked of it later is recomputed.
    void standBy() const;

    Findings findings;
    Run a;
    Run b;

private:
    [[nodiscard]] DiffReport& report() { return findings.report; }

    [[nodiscard]] Run run(const ModelPointer& model, const Engine& engine, const Feeds& feeds, std::string_view side,
                          double share) const;
    void runA(const Feeds& feeds, const Engine& engine);
    [[nodiscard]] Run runB(const Feeds& feeds) const;
    void findWiring(const Feeds& feeds);
    void describeInputs();
    [[nodiscard]] bool canRun(const Model& model, std::string_view side);
    void noteStop(const Run& side, std::string_view name);
    void noteIgnored(const std::vector<std::string>& parts, std::string_view side);
    [[nodiscard]] EngineCheck useEngine(const Engine& engine, Session& reference, std::unique_ptr<Recording>& recording,
                                        ComparedSide& side);
    void compareWithEngine(const Feeds& feeds);
    void compareModels(const Stimulus& given, const Examination* earlier);
    void blameFailure(const Model& model);
    void citeDiagnostics(const Model& first, const Model& second);
    [[nodiscard]] ValuePairs takeInputs(DumpRecording& dump, Feeds& feeds);
    void compareWithDump(Feeds feeds);

    const Job& job_;
    Brief brief_;
    std::function<void(std::string_view, double)> progress_;
    Stimulus stimulus_;
    std::set<std::string> madeUp_;
    std::map<std::string, Shape> chosenShapes_;  ///< By the user, not by what B declares.
    InputPairings pairings_;
    Wiring wiring_;
};

using ExaminationPointer = std::unique_ptr<Examination>;

}  // namespace graphstep::diff
