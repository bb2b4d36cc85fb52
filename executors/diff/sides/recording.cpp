#include "executors/diff/sides/recording.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/base/parallel.h"
#include "core/trace/tensor_keys.h"
#include "executors/diff/sides/body_replay.h"

namespace graphstep::diff {
namespace {

class LiveRecording : public Recording {
public:
    explicit LiveRecording(Session& session) : session_(session) {
        for (const Node& node : session.model().graph.nodes) {
            if (const Fold* fold = session.foldOf(node)) {
                folded_[node.name] = &node;
                unlogged_[fold->step + 1] = fold->after.steps - (fold->step + 1);
            }
        }
    }

    Value value(const ValueInfo& info, const Frames& frames) override {
        throwIfCancelled();
        if (BodyReplay* replay = replayOf(frames)) {
            const Value value = replay->value(info, frames);
            return value.isAbsent() && info.weight ? session_.value(info) : value;
        }
        const Entry* entry = find(info, frames);
        return entry != nullptr ? session_.value(info, entry->occurrence)
               : info.weight    ? session_.value(info)
                                : Value();
    }

    std::shared_ptr<const ValueSummary> summary(const ValueInfo& info, const Frames& frames) override {
        if (BodyReplay* replay = replayOf(frames)) {
            return replay->summary(info, frames);
        }
        Entry* entry = find(info, frames);
        if (entry != nullptr && !entry->summary) {
            entry->summary = std::make_shared<const ValueSummary>(summarize(session_.value(info, entry->occurrence)));
        }
        return entry != nullptr ? entry->summary : nullptr;
    }

    std::int64_t step(const ValueInfo& info, const Frames& frames) override {
        if (const Node* node = foldedAt(frames)) {
            return session_.foldOf(*node)->step + 1;
        }
        const Entry* entry = find(info, frames);
        return entry != nullptr ? entry->step : 0;
    }

    std::int64_t stepsTaken(const ValueInfo& info, const Frames& frames) override {
        if (BodyReplay* replay = replayOf(frames)) {
            return replay->stepsTaken(info, frames);
        }
        const std::int64_t cursor = step(info, frames);
        return cursor + std::prev(unlogged_.upper_bound(cursor))->second;
    }

    Passes passes(const Node& owner, const Body& body, const Frames& outer) override {
        const Graph& graph = *body.graph;
        const auto first = std::ranges::find_if(graph.values, [](const ValueInfo& info) { return info.producer == 0; });
        if (first == graph.values.end()) {
            return {};
        }
        Frames frames = outer;
        frames.push_back({owner.name, body.role});
        if (BodyReplay* replay = replayOf(frames)) {
            return replay->passes(graph, frames);
        }
        const auto [known, isNew] = passes_.try_emplace(&graph);
        for (const Occurrence& occurrence : isNew ? session_.occurrences(*first) : std::vector<Occurrence>()) {
            Frames place = occurrence.frames;
            place.back().iteration.reset();
            ++known->second.try_emplace(qualifiedKey("", place), occurrence.frames).first->second.count;
        }
        return known->second[qualifiedKey("", frames)];
    }

    [[nodiscard]] std::map<std::string, Value, std::less<>> variables() const override {
        return session_.inputs().variables;
    }

private:
    struct Entry {
        std::size_t occurrence;
        std::int64_t step;
        std::shared_ptr<const ValueSummary> summary;
    };

    [[nodiscard]] const Node* foldedAt(const Frames& frames) const {
        const auto found = frames.empty() ? folded_.end() : folded_.find(frames.front().node);
        return found != folded_.end() ? found->second : nullptr;
    }

    /// Null unless the frames lie in a fold. One is open at a time.
    BodyReplay* replayOf(const Frames& frames) {
        const Node* node = foldedAt(frames);
        if (node != nullptr && (!replay_ || &replay_->node() != node)) {
            const Graph& graph = session_.model().graph;
            Values operands;
            std::ranges::for_each(node->dependencies(),
                                  [&](ValueId id) { operands.push_back(value(graph.value(id), {})); });
            const Fold& fold = *session_.foldOf(*node);
            replay_ = std::make_unique<BodyReplay>(graph, *node, std::move(operands), fold.before, fold.passes);
        }
        return node != nullptr ? replay_.get() : nullptr;
    }

    Entry* find(const ValueInfo& info, const Frames& frames) {
        const auto [known, isNew] = entries_.try_emplace(&info);
        if (isNew) {
            std::size_t index = 0;
            for (const Occurrence& occurrence : session_.occurrences(info)) {
                known->second.emplace(qualifiedKey("", occurrence.frames),
                                      Entry{index++, occurrence.step, occurrence.summary});
            }
        }
        const auto found = known->second.find(qualifiedKey("", frames));
        return found != known->second.end() ? &found->second : nullptr;
    }

    Session& session_;
    std::unordered_map<const ValueInfo*, std::map<std::string, Entry>> entries_;
    std::unordered_map<const Graph*, std::map<std::string, Passes>> passes_;
    std::unordered_map<std::string, const Node*> folded_;
    std::map<std::int64_t, std::int64_t> unlogged_{{0, 0}};  ///< From each cursor on, the steps that folds have hidden.
    std::unique_ptr<BodyReplay> replay_;
};

}  // namespace

Frames Passes::operator[](std::size_t index) const {
    Frames frames = first;
    if (frames.back().iteration) {
        frames.back().iteration = std::int64_t(index);
    }
    return frames;
}

std::unique_ptr<Recording> recordingOf(Session& session) {
    return std::make_unique<LiveRecording>(session);
}

}  // namespace graphstep::diff
