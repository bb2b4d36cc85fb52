#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

#include "executors/debugger/fold.h"
#include "executors/diff/sides/recording.h"

namespace graphstep::diff {

/// The values inside a folded node, which it runs again as they are asked for. It holds one pass at a time, so going
/// forwards is cheap, and going back starts the node over.
class BodyReplay {
public:
    /// As for a LoneRun. Without `counts`, it takes one more run to find them.
    BodyReplay(const Graph& graph, const Node& node, Values operands, Circumstances before,
               std::optional<PassCounts> counts = {});

    [[nodiscard]] const Node& node() const { return node_; }

    // As in a Recording. The first of the frames is a body of the node.
    [[nodiscard]] Value value(const ValueInfo& info, const Frames& frames);
    [[nodiscard]] std::shared_ptr<const ValueSummary> summary(const ValueInfo& info, const Frames& frames);
    [[nodiscard]] std::int64_t stepsTaken(const ValueInfo& info, const Frames& frames);
    /// The last of the frames is that of `body`, without an iteration.
    [[nodiscard]] Passes passes(const Graph& body, const Frames& frames);

private:
    /// The replay of the node that owns the last frame, or null if it did not run.
    [[nodiscard]] BodyReplay* ownerOf(std::span<const FrameRecord> frames);
    [[nodiscard]] Slot* find(const ValueInfo& info, const FrameRecord& frame);
    [[nodiscard]] bool goTo(const FrameRecord& frame);
    void record(const Event& entry);

    const Graph& graph_;
    const Node& node_;
    Values operands_;
    Circumstances before_;
    std::optional<PassCounts> counts_;
    std::optional<LoneRun> run_;

    // The pass that is held.
    ActivationPointer pass_;
    std::unordered_map<const ValueInfo*, SlotPointer> slots_;
    std::unordered_map<const ValueInfo*, std::int64_t> stepsTaken_;
    std::map<std::string, std::pair<const Node*, Circumstances>> owners_;  ///< Its nodes with bodies, by name.
    std::unique_ptr<BodyReplay> inner_;
};

}  // namespace graphstep::diff
