#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/report/report.h"
#include "executors/session.h"

namespace graphstep::diff {

using Frames = std::vector<FrameRecord>;

/// The passes through one body: the iterations of a loop, or one for a branch or a call.
struct Passes {
    Frames first;
    std::size_t count = 0;

    [[nodiscard]] Frames operator[](std::size_t index) const;
};

/// The values of a finished run, whether it ran here or elsewhere. A tensor is a value of a graph in some frames.
class Recording {
public:
    virtual ~Recording() = default;

    /// Absent if it was not recorded.
    [[nodiscard]] virtual Value value(const ValueInfo& info, const Frames& frames) = 0;
    /// Null if it was not recorded, and perhaps for a weight.
    [[nodiscard]] virtual std::shared_ptr<const ValueSummary> summary(const ValueInfo& info, const Frames& frames) = 0;
    /// What the recording calls the tensor.
    [[nodiscard]] virtual std::string label(const ValueInfo& info, const Frames& /*frames*/) { return info.name(); }
    /// How it came to be taken for that value.
    [[nodiscard]] virtual MatchedBy matchedBy(const ValueInfo& /*info*/) const { return MatchedBy::Name; }
    /// The cursor at which its session has the value. A folded loop is one step there.
    [[nodiscard]] virtual std::int64_t step(const ValueInfo& /*info*/, const Frames& /*frames*/) { return 0; }
    /// The number of steps after which it has the value, whatever was folded.
    [[nodiscard]] virtual std::int64_t stepsTaken(const ValueInfo& /*info*/, const Frames& /*frames*/) { return 0; }
    /// Those through a body of a node that ran in the frames `outer`. They cost least when they are read in order.
    [[nodiscard]] virtual Passes passes(const Node& /*owner*/, const Body& /*body*/, const Frames& /*outer*/) {
        return {};
    }
    /// The variables that it was given to start with.
    [[nodiscard]] virtual std::map<std::string, Value, std::less<>> variables() const { return {}; }
    [[nodiscard]] virtual bool hasBodies() const { return true; }
};

[[nodiscard]] std::unique_ptr<Recording> recordingOf(Session& session);

}  // namespace graphstep::diff
