#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "core/report/report.h"
#include "core/report/tensor_map.h"
#include "executors/engines/engine.h"
#include "executors/inputs/image_input.h"
#include "executors/session.h"

namespace graphstep {

struct CompareOptions {
    std::map<std::string, std::string> map;             ///< From a tensor of A to a tensor of B.
    std::optional<ElementTolerance> tolerance;          ///< Replaces the tolerances that come from the types.
    std::int64_t memoryBudget = std::int64_t{2} << 30;  ///< For both sides together.
    std::vector<std::string> outputs;                   ///< Those of the first side that matter. Empty for all.
    /// The user's A is the counterpart, a dump, and their B the model. The report and the options above are as they
    /// see it; the engines, the sessions and tensors() go by the order of the arguments.
    bool isReversed = false;
    Engine engineA;
    Engine engineB;
    std::string samples;  ///< A set of inputs, as SampleSet takes it. The feeds then hold what its samples share.
    std::set<std::string> leftOutSamples;  ///< By name.
    ImageOptions image;                    ///< For the samples that are pictures.
    bool probesGivenInputs = false;        ///< Otherwise only what is not fed is varied.
    /// Generated inputs that show a fault at once are shrunk too. Those of a probe always are.
    bool shrinksFirstInputs = false;
    /// Called on the working thread with what is being done and the share of the whole that is finished.
    std::function<void(std::string_view stage, double fraction)> onProgress;
};

/// What A is compared with: a model, or else the dump or saved trace at `path`.
struct Counterpart {
    std::string path;
    ModelPointer model;
};

/// Opens B, whichever of those it is. A Burn table becomes A with the weights as the table binds them.
/// `weightsPath` is as in ReadOptions.
[[nodiscard]] Counterpart openCounterpart(const Model& a, const std::string& path, const std::string& weightsPath = {});

/// Runs two sides on the same inputs, pairs their tensors and finds the nodes at fault. If there are none, it tries
/// other inputs. Honours a CancellationScope: once the first inputs are compared, by reporting what it has so far.
/// Like a session, it is for one thread at a time; the report is immutable.
class Comparison {
public:
    /// `feeds` go by the names of either side. Fails if the inputs cannot be matched or used, or a file cannot be read.
    /// A side that cannot run is no failure: the report says so.
    Comparison(const ModelPointer& a, const Counterpart& b, const Feeds& feeds, const CompareOptions& options = {});
    ~Comparison();

    [[nodiscard]] std::shared_ptr<const DiffReport> report() const;

    /// From now on all is of that sample alone, or with none, of the set again.
    void showSample(std::optional<std::size_t> index);
    /// A's inputs on which the report rests.
    [[nodiscard]] Feeds inputs() const;

    struct Tensors {
        Value a;
        Value b;  ///< Lined up with A's: reshaped, transposed or dequantised. Absent for a trace without tensors.
    };
    [[nodiscard]] Tensors tensors(std::size_t pair);

    /// The runs, to seek in and take snapshots of. Null for a dump, a real engine, or a side that cannot run.
    [[nodiscard]] Session* sessionA();
    [[nodiscard]] Session* sessionB();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace graphstep
