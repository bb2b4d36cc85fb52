#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "executors/engines/engine.h"
#include "executors/inputs/feeds.h"

namespace graphstep {

/// One run of a real engine.
struct EngineRun {
    enum class Ending : std::uint8_t { Finished, Refused, Failed, Crashed, Hung };

    Ending ending = Ending::Finished;
    std::string engine;   ///< "ONNX Runtime 1.24.2".
    std::string message;  ///< Unless it finished: what happened, as a sentence about the engine.
    double durationUs = 0;
    std::map<ValueId, std::function<Value()>> values;  ///< Of the main graph.

    [[nodiscard]] bool isFinished() const { return ending == Ending::Finished; }
    /// Absent if the engine did not give it.
    [[nodiscard]] Value value(ValueId id) const;
};

/// Tensors of the main graph to make outputs of. An engine cannot fuse away what is exposed.
struct Exposure {
    std::vector<ValueId> tensors;
    bool isRead = true;  ///< Otherwise only the model's own outputs come back.
};

/// Runs the model's own file in a child process. Whatever the engine does is a result. Fails only if the engine is not
/// installed, is not for this format, or cannot be given what it needs. Honours a CancellationScope.
[[nodiscard]] EngineRun runEngine(const Engine& engine, const Model& model, const BoundInputs& inputs,
                                  const Exposure& exposure = {});
/// The same for each of one or more sets of inputs, in one process. If any run does not finish, all end as it does.
[[nodiscard]] std::vector<EngineRun> runEngineOnEach(const Engine& engine, const Model& model,
                                                     std::span<const BoundInputs> inputs,
                                                     const Exposure& exposure = {});

/// The largest relative distance between the outputs of two runs, but for those that depend on random numbers.
/// Infinite unless both finished.
[[nodiscard]] double outputDistance(const Graph& graph, const EngineRun& reference, const EngineRun& other);

}  // namespace graphstep
