#include "executors/diff/sides/dump_recording.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/traits.h"
#include "core/report/difference.h"
#include "core/trace/tensor_keys.h"
#include "executors/diff/evidence/reading.h"
#include "executors/diff/pairing/anchors.h"
#include "executors/diff/pairing/statistics_index.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

/// Scripts replace the characters that a file name cannot hold, each in its own way.
std::string asFileName(std::string name) {
    std::ranges::replace_if(
        name, [](char letter) { return std::string_view("/\\:.- ").find(letter) != std::string_view::npos; }, '_');
    return name.erase(0, name.find_first_not_of('_'));
}

/// The modules around a node, as PyTorch's named_modules() spells them. An exporter writes the node
/// "/layer1/layer1.0/conv1/Conv" for the module "layer1.0.conv1".
std::vector<std::string> modulesOf(const Node& node) {
    std::vector<std::string> modules;
    std::vector<std::string_view> scopes = split(node.name, '/');
    std::erase(scopes, "");
    std::string path;
    for (std::size_t i = 0; i + 1 < scopes.size(); ++i) {
        const bool repeatsParent = i > 0 && scopes[i].starts_with(std::string(scopes[i - 1]) + '.');
        path += repeatsParent ? std::string(scopes[i].substr(scopes[i - 1].size()))
                              : (path.empty() ? "" : ".") + std::string(scopes[i]);
        modules.push_back(path);
    }
    // The other exporter lists them: "['', 'layer1', 'layer1.0', 'layer1.0.conv1', 'conv2d']".
    for (const auto& [key, value] : node.metadata) {
        if (key.ends_with(".name_scopes") && value.size() > 2) {
            const std::vector<std::string_view> listed =
                split(std::string_view(value).substr(1, value.size() - 2), ',');
            for (std::size_t i = 0; i + 1 < listed.size(); ++i) {
                modules.emplace_back(listed[i].substr(1, std::max<std::size_t>(listed[i].size(), 2) - 2));
            }
        }
    }
    return modules;
}

/// A dynamic quantiser takes its steps from its input, so its codes in one run say nothing about another's floats.
bool areDynamicCodes(const Graph& graph, ValueId id) {
    const NodeId maker = graph.value(id).producer;
    return maker != noNode && traitsOf(graph.nodes[maker]).family == Family::Quantize &&
           graph.nodes[maker].outputs.size() > 1;
}

ValueId calibratedCopy(const Graph& graph, ValueId id) {
    const ValueId copy = quantizedCopy(graph, id);
    return copy != noValue && areDynamicCodes(graph, copy) ? noValue : copy;
}

/// The candidate that is likest a dumped tensor, or noValue, after its unlikeness. Of copies, the earliest.
std::pair<double, ValueId> likestOf(const Pass& run, const std::vector<ValueId>& candidates, const Tensor& dumped,
                                    const Likeness& likeness) {
    std::pair nearest{policy::alikeInDump, noValue};
    for (const ValueId id : std::set(candidates.begin(), candidates.end())) {
        for (LineUp& lineUp : lineUps(dumped.shape(), run.summary(id)->shape)) {
            lineUp.dequantize = isFloat(dumped.dtype()) ? run.quantization(id) : std::nullopt;
            if (const double unlikeness = likeness.unlikeness(run.value(id), lineUp);
                unlikeness < nearest.first * policy::nearerThanEarlier) {
                nearest = {unlikeness, id};
            }
        }
        if (nearest.first == 0) {
            break;
        }
    }
    return nearest;
}

}  // namespace

DumpRecording::DumpRecording(Dump dump, const Model& model, const std::map<std::string, std::string>& map)
    : dump_(std::move(dump)) {
    placeByFileName(model);
    for (const ValueInfo& info : model.graph.values) {
        for (const std::string& name : info.names) {
            const auto mapped = map.find(name);
            if (mapped != map.end() && !dump_.entries.contains(mapped->second)) {
                std::vector<std::string> keys;
                std::ranges::for_each(dump_.entries, [&](const auto& entry) { keys.push_back(entry.first); });
                fail(ErrorKind::InvalidInput, "the map names '{}', which the dump does not have{}", mapped->second,
                     suggestion(mapped->second, keys));
            }
            if (mapped != map.end() || dump_.entries.contains(name)) {
                places_[&info] = mapped != map.end() ? Place{mapped->second, MatchedBy::Map} : Place{name};
            }
        }
    }
    placeByPosition(model.graph, model.graph.requiredInputs(), "input");
    placeByPosition(model.graph, model.graph.outputs, "output");
}

/// A looser spelling counts only where it leaves no doubt.
void DumpRecording::placeByFileName(const Model& model) {
    std::multimap<std::string, std::string> keys;
    std::ranges::for_each(dump_.entries,
                          [&](const auto& entry) { keys.emplace(asFileName(entry.first), entry.first); });
    std::map<std::string, int> namesakes;
    for (const Graph* graph : allGraphs(model.graph)) {
        for (const ValueInfo& info : graph->values) {
            namesakes[asFileName(info.name())] += graph == &model.graph || info.producer != noNode ? 1 : 0;
        }
    }
    for (const Graph* graph : allGraphs(model.graph)) {
        for (const ValueInfo& info : graph->values) {
            if (const std::string loose = asFileName(info.name()); namesakes[loose] == 1 && keys.count(loose) == 1) {
                places_[&info] = {keys.find(loose)->second};
            }
        }
    }
}

void DumpRecording::placeByPosition(const Graph& graph, const std::vector<ValueId>& ids, std::string_view role) {
    for (std::size_t i = 0; i < ids.size(); ++i) {
        if (const std::string key = text("{}_{}", role, i);
            ids[i] != noValue && dump_.entries.contains(key) && graph.findValue(key) == noValue) {
            places_.emplace(&graph.value(ids[i]), Place{key});
        }
    }
}

void DumpRecording::placeRest(const Pass& run) {
    if (!dump_.isTrace) {
        moveBehindQuantizers(run);
        placeByValue(run);
        placeByModule(run);
        leaveCodesOfOutputs(run);
    }
}

/// As codes, a dump's floats are clipped. The output that is read from those codes would then differ from its own
/// input.
void DumpRecording::leaveCodesOfOutputs(const Pass& run) {
    for (const ValueId id : run.graph->outputs) {
        const Node* maker = id != noValue && places_.contains(&run.graph->value(id)) ? run.producer(id) : nullptr;
        if (maker != nullptr && traitsOf(*maker).family == Family::Dequantize && maker->input(0) != noValue &&
            run.producer(maker->input(0)) != nullptr) {
            const ValueInfo& codes = run.graph->value(maker->input(0));
            if (const Value dumped = value(codes, {}); dumped.isTensor() && isFloat(dumped.tensor().dtype())) {
                places_.erase(&codes);
            }
        }
    }
}

/// A quantised model keeps the float model's names, on tensors that are complete only once they are quantised.
void DumpRecording::moveBehindQuantizers(const Pass& run) {
    const Graph& graph = *run.graph;
    std::vector<std::string> unplaced = unplacedKeys();
    for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
        const ValueInfo& info = graph.value(id);
        const auto place = places_.find(&info);
        const ValueId copy =
            run.roles[id] == Role::Data && info.producer != noNode ? calibratedCopy(graph, id) : noValue;
        if (place != places_.end() && place->second.how == MatchedBy::Name && copy != noValue &&
            !places_.contains(&graph.value(copy)) && std::ranges::count(graph.outputs, id) == 0 &&
            !places_.contains(&graph.value(graph.nodes[info.consumers[0]].outputs[0]))) {
            places_[&graph.value(copy)] = places_.extract(place).mapped();
        } else if (place == places_.end() && info.name().ends_with(quantizedSuffix) && run.roles[id] == Role::Data) {
            const std::string key = info.name().substr(0, info.name().size() - quantizedSuffix.size());
            if (std::ranges::binary_search(unplaced, key)) {
                places_[&info] = {key};
            }
        }
    }
}

std::vector<std::string> DumpRecording::unplacedKeys() const {
    std::set<std::string_view> placed;
    std::ranges::for_each(places_, [&](const auto& place) { placed.insert(place.second.key); });
    std::vector<std::string> keys;
    for (const auto& [key, entry] : dump_.entries) {
        if (entry.load && !placed.contains(key)) {
            keys.push_back(key);
        }
    }
    return keys;
}

void DumpRecording::placeByValue(const Pass& run) {
    // The statistics of codes say nothing of the floats that a dump may hold for them.
    std::multimap<std::int64_t, ValueId> codesBySize;
    std::vector<ValueId> results;
    for (ValueId id = 0; id < std::ssize(run.graph->values); ++id) {
        const auto summary = run.roles[id] != Role::Stored && run.producer(id) != nullptr ? run.summary(id) : nullptr;
        if (summary && summary->kind == ValueKind::Tensor) {
            results.push_back(id);
            if (run.quantization(id)) {
                codesBySize.emplace(elementCount(summary->shape), id);
            }
        }
    }
    constexpr std::ptrdiff_t closeReach = 16;
    constexpr std::ptrdiff_t wideReach = 128;
    const StatisticsIndex index(run, results);
    std::vector<std::tuple<double, ValueId, std::string>> matches;
    for (const std::string& key : unplacedKeys()) {
        throwIfCancelled();
        const Value dumped = dump_.entries.at(key).load();
        const std::optional<Likeness> likeness =
            isNumeric(dumped) ? std::optional(Likeness(dumped.tensor(), false)) : std::nullopt;
        if (!likeness || !likeness->isTelling()) {
            continue;
        }
        const Statistics stats = *statistics(dumped.tensor());
        // What is right is right beside it in the index, which saves the wider search.
        auto [least, nearest] = likestOf(run, index.near(stats, closeReach), dumped.tensor(), *likeness);
        if (least > policy::sameValues) {
            std::vector<ValueId> candidates = index.near(stats, wideReach);
            for (auto [next, end] = codesBySize.equal_range(dumped.tensor().size()); next != end; ++next) {
                candidates.push_back(next->second);
            }
            std::tie(least, nearest) = likestOf(run, candidates, dumped.tensor(), *likeness);
        }
        if (nearest != noValue) {
            matches.emplace_back(least, nearest, key);
        }
    }
    // A tensor that only looks like one that is taken, such as a convolution's result before a folded norm, has none.
    std::ranges::sort(matches);
    for (const auto& [unlikeness, id, key] : matches) {
        if (!places_.emplace(&run.graph->value(id), Place{key, MatchedBy::Values}).second) {
            copies_.insert(key);
        }
    }
}

void DumpRecording::placeByModule(const Pass& run) {
    std::map<std::string, std::vector<ValueId>> results;
    for (const Node& node : run.graph->nodes) {
        const ValueId id = node.output(0);
        if (id != noValue && run.roles[id] == Role::Data && run.summary(id) && !areDynamicCodes(*run.graph, id)) {
            std::ranges::for_each(modulesOf(node), [&](const std::string& module) { results[module].push_back(id); });
        }
    }
    // A layer keeps its name when the normalisation and the activation beside it are folded in. Their modules vanish.
    std::map<std::pair<std::string, std::int64_t>, std::vector<std::string>> vanished;
    const auto parentOf = [](const std::string& path) { return path.substr(0, path.rfind('.') + 1); };
    for (const auto& [key, entry] : dump_.entries) {
        throwIfCancelled();
        if (const Value dumped = results.empty() || results.contains(key) || !entry.load ? Value() : entry.load();
            isNumeric(dumped)) {
            vanished[{parentOf(key), dumped.tensor().size()}].push_back(key);
        }
    }
    const std::vector<std::string> unplaced = unplacedKeys();
    std::set<std::string> available(unplaced.begin(), unplaced.end());
    for (const std::string& key : unplaced) {
        const auto module = results.find(key);
        if (module == results.end() || copies_.contains(key)) {
            continue;
        }
        const ValueId copy = calibratedCopy(*run.graph, module->second.back());
        const ValueId id = copy != noValue && run.summary(copy) ? copy : module->second.back();
        if (const Value dumped = dump_.entries.at(key).load();
            dumped.isTensor() && dumped.tensor().size() == elementCount(run.summary(id)->shape) &&
            !places_.contains(&run.graph->value(module->second.back()))) {
            const std::string nearest = nearestOf(run.real(id), key, vanished[{parentOf(key), dumped.tensor().size()}]);
            if (available.erase(nearest) > 0) {
                places_.emplace(&run.graph->value(id), Place{nearest, MatchedBy::Structure});
            }
        }
    }
}

/// `named`, unless one of the others is much nearer to the value.
std::string DumpRecording::nearestOf(const Value& value, const std::string& named,
                                     std::span<const std::string> others) const {
    constexpr std::size_t mostTried = 32;
    const auto distance = [&](const std::string& key) { return measure(value, dump_.entries.at(key).load()).relative; };
    std::string nearest = named;
    double least = others.empty() ? 0 : distance(named) * policy::nearerThanNamed;
    for (const std::string& other : others.first(std::min(others.size(), mostTried))) {
        if (const double gap = distance(other); gap < least) {
            least = gap;
            nearest = other;
        }
    }
    return nearest;
}

bool DumpRecording::hasTensors() const {
    return std::ranges::any_of(dump_.entries, [](const auto& entry) { return bool(entry.second.load); });
}

Value DumpRecording::value(const ValueInfo& info, const Frames& frames) {
    const auto entry = dump_.entries.find(label(info, frames));
    if (entry == dump_.entries.end() || !entry->second.load) {
        return {};
    }
    if (entry->first != lastKey_ || lastValue_.isAbsent()) {
        lastValue_ = entry->second.load();
        lastKey_ = entry->first;
    }
    return lastValue_;
}

std::shared_ptr<const ValueSummary> DumpRecording::summary(const ValueInfo& info, const Frames& frames) {
    const auto found = dump_.entries.find(label(info, frames));
    if (found == dump_.entries.end()) {
        return nullptr;
    }
    std::optional<ValueSummary>& summary = found->second.summary;
    return std::make_shared<const ValueSummary>(summary ? *summary : summary.emplace(summarize(value(info, frames))));
}

std::string DumpRecording::label(const ValueInfo& info, const Frames& frames) {
    if (std::string key = qualifiedKey(info.name(), frames); !frames.empty() && dump_.entries.contains(key)) {
        return key;
    }
    // A plain name cannot say which iteration it is from.
    const bool inLoop =
        std::ranges::any_of(frames, [](const FrameRecord& frame) { return frame.iteration.has_value(); });
    const auto found = places_.find(&info);
    return found != places_.end() && !inLoop ? found->second.key : std::string();
}

MatchedBy DumpRecording::matchedBy(const ValueInfo& info) const {
    const auto found = places_.find(&info);
    return found != places_.end() ? found->second.how : MatchedBy::Name;
}

}  // namespace graphstep::diff
