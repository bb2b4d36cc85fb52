#include <algorithm>

#include "core/report/culprit_source.h"
#include "core/report/report.h"
#include "core/trace/json.h"

namespace graphstep {
namespace {

Json namesOf(const std::vector<const Node*>& nodes) {
    Json names = Json::array();
    std::ranges::for_each(nodes, [&](const Node* node) { names.push_back(node->name); });
    return names;
}

Json toJson(const std::vector<FrameRecord>& frames) {
    Json list = Json::array();
    for (const FrameRecord& frame : frames) {
        list.push_back({{"node", frame.node},
                        {"body", frame.body},
                        {"iteration", frame.iteration ? Json(*frame.iteration) : Json()}});
    }
    return list;
}

Json toJson(const TensorPair& pair) {
    Json json;
    json["a"] = pair.a.tensor;
    json["b"] = pair.b.tensor;
    json["matched_by"] = name(pair.matchedBy);
    json["status"] = name(pair.status);
    json["total_error"] = jsonNumber(pair.total.relative);
    json["local_error"] = pair.local ? jsonNumber(pair.local->relative) : Json();
    json["local_db"] = pair.local ? jsonNumber(decibels(pair.local->relative)) : Json();
    json["worst_difference"] = jsonNumber(pair.total.worst);
    json["tolerance"] = jsonNumber(pair.tolerance);
    json["precision"] = pair.precision;
    json["effect"] = pair.effect ? jsonNumber(*pair.effect) : Json();
    json["is_output"] = pair.isOutput;
    json["lined_up"] = pair.note;
    json["types"] = {{"a", pair.a.type}, {"b", pair.b.type}};
    json["nodes"] = {{"a", namesOf(pair.a.nodes)}, {"b", namesOf(pair.b.nodes)}};
    json["frames"] = {{"a", toJson(pair.a.frames)}, {"b", toJson(pair.b.frames)}};
    return json;
}

Json toJson(const Coverage& coverage) {
    return {{"tensors", coverage.tensors},
            {"paired_tensors", coverage.pairedTensors},
            {"nodes", coverage.nodes},
            {"checked_nodes", coverage.checkedNodes}};
}

Json toJson(const Probing& probing) {
    Json tried = Json::array();
    for (const ProbeRecord& probe : probing.probes) {
        tried.push_back(
            {{"inputs", probe.inputs}, {"outcome", name(probe.outcome)}, {"error", jsonNumber(probe.error)}});
    }
    return {{"tried", tried},
            {"witness", probing.witness.empty() ? Json() : Json(probing.witness)},
            {"call", probing.call > 0 ? Json(probing.call) : Json()},
            {"untaken_branches", probing.untakenBranches}};
}

Json toJson(const Quantiles& spread) {
    return {{"min", jsonNumber(spread.least)}, {"median", jsonNumber(spread.median)}, {"max", jsonNumber(spread.most)}};
}

Json toJson(const Sampling& sampling) {
    Json json{{"count", sampling.samples.size()},
              {"worst", sampling.samples.empty() ? Json() : Json(sampling.samples.front().name)},
              {"shown", sampling.shown},
              {"skipped", Json::array()},
              {"outputs", Json::array()},
              {"each", Json::array()}};
    for (const SkippedSample& sample : sampling.skipped) {
        json["skipped"].push_back({{"name", sample.name}, {"reason", sample.reason}});
    }
    for (const OutputSpread& spread : sampling.spreads) {
        json["outputs"].push_back({{"a", spread.output},
                                   {"relative_error", toJson(spread.relativeError)},
                                   {"cosine", toJson(spread.cosine)},
                                   {"worst", spread.worstSample}});
    }
    for (const SampleRecord& sample : sampling.samples) {
        json["each"].push_back({{"name", sample.name},
                                {"relative_error", jsonNumber(sample.relativeError)},
                                {"cosine", jsonNumber(sample.cosine)},
                                {"top1_agreement", sample.top1Agreement ? Json(*sample.top1Agreement) : Json()}});
    }
    return json;
}

}  // namespace

std::string toJsonText(const DiffReport& report) {
    Json json{{"verdict", name(report.verdict)},
              {"cause", report.cause ? Json(name(*report.cause)) : Json()},
              {"summary", report.summary},
              {"culprit", nullptr}};
    for (const char* list : {"culprits", "outputs", "pairs", "changes"}) {
        json[list] = Json::array();
    }
    for (const Culprit& culprit : report.culprits) {
        const std::string source = pythonSourceOf(report, culprit);
        json["culprits"].push_back({{"a", culprit.a},
                                    {"b", culprit.b},
                                    {"reason", culprit.reason},
                                    {"source", source.empty() ? Json() : Json(source)},
                                    {"cause", name(culprit.cause)},
                                    {"pair", culprit.pair ? Json(*culprit.pair) : Json()}});
    }
    json["culprit"] = report.culprits.empty() ? Json() : json["culprits"][0];
    for (const OutputComparison& output : report.outputs) {
        json["outputs"].push_back({{"a", output.a},
                                   {"b", output.b},
                                   {"relative_error", jsonNumber(output.relativeError)},
                                   {"max_abs_error", jsonNumber(output.maxAbsError)},
                                   {"cosine", jsonNumber(output.cosine)},
                                   {"top1_agreement", output.top1Agreement ? Json(*output.top1Agreement) : Json()}});
    }
    std::ranges::for_each(report.pairs, [&](const TensorPair& pair) { json["pairs"].push_back(toJson(pair)); });
    for (const NodeChange& change : report.changes) {
        const auto orNull = [](const std::string& node) { return node.empty() ? Json() : Json(node); };
        json["changes"].push_back({{"kind", name(change.kind)},
                                   {"a", orNull(change.a)},
                                   {"b", orNull(change.b)},
                                   {"op", change.op},
                                   {"details", change.details}});
    }
    for (const auto& [key, side] : {std::pair("a", &report.a), std::pair("b", &report.b)}) {
        json["files"][key] = {{"path", side->path}, {"format", side->format}};
        json["engines"][key] = side->engine.empty() ? "reference" : side->engine;
        json["coverage"][key] = toJson(side->coverage);
        json["unchecked"][key] = side->coverage.unchecked;
        json["synthetic"][key] = side->synthetic;
    }
    json["precision_ranking"] = report.precisionRanking;
    json["probes"] = toJson(report.probing);
    json["samples"] = report.sampling ? toJson(*report.sampling) : Json();
    json["interrupted"] = report.isInterrupted;
    json["notes"] = report.notes;
    return jsonText(json, 2);
}

}  // namespace graphstep
