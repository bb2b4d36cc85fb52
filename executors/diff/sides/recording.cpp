#include "executors/diff/sides/recording.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/trace/tensor_keys.h"

namespace graphstep::diff {
namespace {

class LiveRecording : public Recording {
public:
    explicit LiveRecording(Session& session) : session_(session) {}

    Value value(const ValueInfo& info, const Frames& frames) override {
        const Entry* entry = find(info, frames);
        return entry != nullptr ? session_.value(info, entry->occurrence)
               : info.weight    ? session_.value(info)
                                : Value();
    }

    std::shared_ptr<const ValueSummary> summary(const ValueInfo& info, const Frames& frames) override {
        const Entry* entry = find(info, frames);
        return entry != nullptr ? entry->summary : nullptr;
    }

    std::int64_t step(const ValueInfo& info, const Frames& frames) override {
        const Entry* entry = find(info, frames);
        return entry != nullptr ? entry->step : 0;
    }

    std::vector<Frames> passes(const Graph& body, const Frames& outer) override {
        const auto [known, isNew] = passes_.try_emplace(&body);
        const auto first = std::ranges::find_if(body.values, [](const ValueInfo& info) { return info.producer == 0; });
        if (isNew && first != body.values.end()) {
            for (Occurrence& occurrence : session_.occurrences(*first)) {
                known->second[qualifiedKey("", {occurrence.frames.begin(), occurrence.frames.end() - 1})].push_back(
                    std::move(occurrence.frames));
            }
        }
        return known->second[qualifiedKey("", outer)];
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

    const Entry* find(const ValueInfo& info, const Frames& frames) {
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
    std::unordered_map<const Graph*, std::map<std::string, std::vector<Frames>>> passes_;
};

}  // namespace

std::unique_ptr<Recording> recordingOf(Session& session) {
    return std::make_unique<LiveRecording>(session);
}

}  // namespace graphstep::diff
