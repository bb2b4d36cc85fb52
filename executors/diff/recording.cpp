#include "executors/diff/recording.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/trace/tensor_keys.h"

namespace graphstep::compare {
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
        for (Occurrence& occurrence :
             isNew&& first != body.values.end() ? session_.occurrences(*first) : std::vector<Occurrence>()) {
            known->second[qualifiedKey("", {occurrence.frames.begin(), occurrence.frames.end() - 1})].push_back(
                std::move(occurrence.frames));
        }
        return known->second[qualifiedKey("", outer)];
    }

private:
    struct Entry {
        std::size_t occurrence;
        std::int64_t step;
        std::shared_ptr<const ValueSummary> summary;
    };

    const Entry* find(const ValueInfo& info, const Frames& frames) {
        const auto [known, isNew] = entries_.try_emplace(&info);
        std::size_t index = 0;
        for (const Occurrence& occurrence : isNew ? session_.occurrences(info) : std::vector<Occurrence>()) {
            known->second.emplace(qualifiedKey("", occurrence.frames),
                                  Entry{index++, occurrence.step, occurrence.summary});
        }
        const auto found = known->second.find(qualifiedKey("", frames));
        return found != known->second.end() ? &found->second : nullptr;
    }

    Session& session_;
    std::unordered_map<const ValueInfo*, std::map<std::string, Entry>> entries_;
    std::unordered_map<const Graph*, std::map<std::string, std::vector<Frames>>> passes_;
};

/// Scripts replace the characters that a file name cannot hold, each in its own way.
std::string asFileName(std::string name) {
    std::ranges::replace_if(
        name, [](char letter) { return std::string_view("/\\:.- ").find(letter) != std::string_view::npos; }, '_');
    return name.erase(0, name.find_first_not_of('_'));
}

class DumpRecording : public Recording {
public:
    DumpRecording(Dump dump, const Model& model, const std::map<std::string, std::string>& map)
        : dump_(std::move(dump)) {
        std::vector<std::string> keys;
        std::multimap<std::string, std::string> keysByFileName;
        for (const auto& [key, entry] : dump_.entries) {
            keys.push_back(key);
            keysByFileName.emplace(asFileName(key), key);
        }
        std::map<std::string, int> namesakes;
        for (const Graph* graph : allGraphs(model.graph)) {
            for (const ValueInfo& info : graph->values) {
                namesakes[asFileName(info.name())] += graph == &model.graph || info.producer != noNode ? 1 : 0;
            }
        }
        for (const Graph* graph : allGraphs(model.graph)) {
            for (const ValueInfo& info : graph->values) {
                // A looser spelling counts only where it leaves no doubt.
                const std::string loose = asFileName(info.name());
                if (namesakes[loose] == 1 && keysByFileName.count(loose) == 1) {
                    keys_[&info] = keysByFileName.find(loose)->second;
                }
                for (const std::string& name : graph == &model.graph ? info.names : std::vector<std::string>()) {
                    const auto mapped = map.find(name);
                    if (mapped != map.end() && !dump_.entries.contains(mapped->second)) {
                        fail(ErrorKind::InvalidInput, "the map names '{}', which B does not have{}", mapped->second,
                             suggestion(mapped->second, keys));
                    }
                    if (mapped != map.end() || dump_.entries.contains(name)) {
                        keys_[&info] = mapped != map.end() ? mapped->second : name;
                    }
                }
            }
        }
        byPosition(model.graph, model.graph.requiredInputs(), "input");
        byPosition(model.graph, model.graph.outputs, "output");
    }

    Value value(const ValueInfo& info, const Frames& frames) override {
        const auto entry = dump_.entries.find(label(info, frames));
        return entry != dump_.entries.end() && entry->second.load ? entry->second.load() : Value();
    }

    std::shared_ptr<const ValueSummary> summary(const ValueInfo& info, const Frames& frames) override {
        const auto found = dump_.entries.find(label(info, frames));
        if (found == dump_.entries.end()) {
            return nullptr;
        }
        Dump::Entry& entry = found->second;
        return std::make_shared<const ValueSummary>(entry.summary ? *entry.summary
                                                                  : entry.summary.emplace(summarize(entry.load())));
    }

    /// Empty if the dump lacks the tensor.
    std::string label(const ValueInfo& info, const Frames& frames) override {
        if (std::string key = qualifiedKey(info.name(), frames); !frames.empty() && dump_.entries.contains(key)) {
            return key;
        }
        // A plain name cannot say which iteration it is from.
        const bool inLoop =
            std::ranges::any_of(frames, [](const FrameRecord& frame) { return frame.iteration.has_value(); });
        const auto found = keys_.find(&info);
        return found != keys_.end() && !inLoop ? found->second : std::string();
    }

private:
    void byPosition(const Graph& graph, const std::vector<ValueId>& ids, std::string_view role) {
        for (std::size_t i = 0; i < ids.size(); ++i) {
            if (const std::string key = text("{}_{}", role, i);
                ids[i] != noValue && dump_.entries.contains(key) && graph.findValue(key) == noValue) {
                keys_.emplace(&graph.value(ids[i]), key);
            }
        }
    }

    Dump dump_;
    std::unordered_map<const ValueInfo*, std::string> keys_;
};

}  // namespace

std::unique_ptr<Recording> recordingOf(Session& session) {
    return std::make_unique<LiveRecording>(session);
}

std::unique_ptr<Recording> recordingOf(Dump dump, const Model& model, const std::map<std::string, std::string>& map) {
    return std::make_unique<DumpRecording>(std::move(dump), model, map);
}

}  // namespace graphstep::compare
