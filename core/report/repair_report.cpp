#include "core/report/repair_report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/trace/json.h"

namespace graphstep {
namespace {

constexpr std::array<std::string_view, 4> targetWords{"match", "cosine", "top1", "db"};

Json orNull(const std::optional<double>& number) {
    return number ? jsonNumber(*number) : Json();
}

Json toJson(const std::vector<OutputComparison>& outputs) {
    Json list = Json::array();
    for (const OutputComparison& output : outputs) {
        list.push_back({{"a", output.a},
                        {"b", output.b},
                        {"relative_error", jsonNumber(output.relativeError)},
                        {"max_abs_error", jsonNumber(output.maxAbsError)},
                        {"cosine", jsonNumber(output.cosine)},
                        {"top1_agreement", orNull(output.top1Agreement)}});
    }
    return list;
}

Json toJson(const RepairPoint& point) {
    return {{"widened_share", point.share},
            {"regions", point.regions},
            {"weight_bytes", point.weightBytes},
            {"damage", point.damage},
            {"relative_error", jsonNumber(point.relativeError)},
            {"db", jsonNumber(decibels(point.relativeError))},
            {"cosine", jsonNumber(point.cosine)},
            {"top1_agreement", orNull(point.top1Agreement)},
            {"meets_target", point.meetsTarget},
            {"chosen", point.isChosen}};
}

}  // namespace

std::string decibelText(double relativeError) {
    const std::string written = text("{:.1f}", decibels(relativeError));
    return written == "-0.0" ? "0.0" : written;
}

double parseShare(std::string_view word, std::string_view what) {
    const bool isPercent = word.ends_with('%');
    const double share =
        parseReal(word.substr(0, word.size() - (isPercent ? 1 : 0))).value_or(-1) / (isPercent ? 100 : 1);
    if (std::isnan(share) || share < 0 || share > 1) {
        fail(ErrorKind::InvalidInput, "{} is '{}', and must be from 0 to 1, or from 0% to 100%", what, word);
    }
    return share;
}

RepairTarget parseRepairTarget(std::string_view words) {
    const std::size_t equals = words.find('=');
    const auto* const found = std::ranges::find(targetWords, toLower(words.substr(0, equals)));
    const auto kind = RepairTarget::Kind(found - targetWords.begin());
    if (found == targetWords.end() || (kind == RepairTarget::Kind::Match) != (equals == std::string_view::npos)) {
        fail(ErrorKind::InvalidInput, "the target '{}' is none of match, cosine=0.999, top1=0.9 and db=30", words);
    }
    return parseRepairTarget(kind, words.substr(equals + 1));
}

RepairTarget parseRepairTarget(RepairTarget::Kind kind, std::string_view number) {
    if (kind == RepairTarget::Kind::Match) {
        return {};
    }
    if (kind != RepairTarget::Kind::Decibels) {
        return {kind, parseShare(number, text("the target's {}", targetWords[std::size_t(kind)]))};
    }
    const double least = parseReal(number).value_or(-1);
    if (!std::isfinite(least) || least < 0) {
        fail(ErrorKind::InvalidInput, "the target's db is '{}', and must be a number of 0 or more", number);
    }
    return {kind, least};
}

std::string describe(const RepairTarget& target) {
    switch (target.kind) {
        case RepairTarget::Kind::Cosine:
            return text("a cosine of {}", target.least);
        case RepairTarget::Kind::Top1:
            return text("{:g}% top-1 agreement", 100 * target.least);
        case RepairTarget::Kind::Decibels:
            return text("{} dB", target.least);
        case RepairTarget::Kind::Match:
            break;
    }
    return "a sound match";
}

std::string_view name(WidenedRegion::Why why) {
    return std::array{"fault", "overflow", "rounding"}[std::size_t(why)];
}

std::string_view name(RepairReport::Outcome outcome) {
    return std::array{"repaired", "unneeded", "missed"}[std::size_t(outcome)];
}

const RepairPoint* RepairReport::chosen() const {
    const auto found = std::ranges::find_if(curve, &RepairPoint::isChosen);
    return found != curve.end() ? &*found : nullptr;
}

std::vector<std::string> RepairReport::widened() const {
    std::vector<std::string> nodes;
    std::set<std::string_view> seen;
    for (const WidenedRegion& region : regions) {
        std::ranges::copy_if(region.a, std::back_inserter(nodes),
                             [&](const std::string& node) { return seen.insert(node).second; });
    }
    return nodes;
}

std::vector<WidenedRegion> RepairReport::rankedRegions() const {
    std::vector<WidenedRegion> ranked = regions;
    std::ranges::stable_sort(
        ranked, {}, [](const WidenedRegion& region) { return std::pair(region.why, -region.effect.value_or(0)); });
    return ranked;
}

std::vector<std::vector<std::string>> RepairReport::outputRows() const {
    std::vector<std::vector<std::string>> rows;
    const auto add = [&](const std::string& name, const char* when, const OutputComparison& output) {
        rows.push_back({name, when, errorText(output.relativeError), text("{:.3g}", output.maxAbsError),
                        std::isnan(output.cosine) ? "" : text("{:.6f}", output.cosine),
                        output.top1Agreement ? percentText(*output.top1Agreement) : ""});
    };
    for (std::size_t i = 0; i < after.size(); ++i) {
        add(after[i].a, "before", before[i]);
        add("", "after", after[i]);
        if (!verification.engineOutputs.empty()) {
            add("", "after, on ONNX Runtime", verification.engineOutputs[i]);
        }
    }
    return rows;
}

std::string RepairReport::sizeText() const {
    return text("Weights: {}, against {} in B and {} in A", byteSize(chosen()->weightBytes), byteSize(weightBytesOfB),
                byteSize(weightBytesOfA));
}

std::string RepairReport::scope() const {
    if (heldOut.empty()) {
        return "on the inputs of the search";
    }
    return heldOutMisses > 0 ? text("on {}", counted(std::ssize(heldOut), "held-out sample"))
                             : text("on {} that the search did not see", counted(std::ssize(heldOut), "sample"));
}

std::string toJsonText(const RepairReport& report) {
    const RepairPoint* chosen = report.chosen();
    const bool isMatch = report.target.kind == RepairTarget::Kind::Match;
    Json json{{"outcome", name(report.outcome)},
              {"summary", report.summary},
              {"target",
               {{"kind", targetWords[std::size_t(report.target.kind)]},
                {"least", isMatch ? Json() : Json(report.target.least)}}},
              {"written", report.written},
              {"widened", report.widened()},
              {"widened_share", chosen != nullptr ? Json(chosen->share) : Json()},
              {"regions", Json::array()},
              {"lists", Json::object()},
              {"before", toJson(report.before)},
              {"after", toJson(report.after)},
              {"damage", {{"before", report.damageBefore}, {"after", report.damageAfter}}},
              {"weight_bytes",
               {{"a", report.weightBytesOfA},
                {"b", report.weightBytesOfB},
                {"repaired", chosen != nullptr ? Json(chosen->weightBytes) : Json()}}},
              {"curve", Json::array()},
              {"samples",
               {{"searched", report.searched},
                {"held_out", report.heldOut},
                {"held_out_misses", report.heldOutMisses},
                {"skipped", Json::array()}}},
              {"verification", nullptr},
              {"runs", report.runs},
              {"notes", report.notes}};
    for (const WidenedRegion& region : report.regions) {
        json["regions"].push_back({{"name", region.name},
                                   {"a", region.a},
                                   {"b", region.b},
                                   {"why", name(region.why)},
                                   {"reason", region.reason},
                                   {"effect", orNull(region.effect)},
                                   {"share", region.share}});
    }
    for (const ExclusionList& list : report.lists) {
        json["lists"][list.keyword] = list.names;
    }
    std::ranges::for_each(report.curve, [&](const RepairPoint& point) { json["curve"].push_back(toJson(point)); });
    for (const SkippedSample& sample : report.skipped) {
        json["samples"]["skipped"].push_back({{"name", sample.name}, {"reason", sample.reason}});
    }
    if (const RepairVerification& checks = report.verification; !checks.engineCheck.empty()) {
        json["verification"] = {{"verdict", checks.verdict ? Json(name(*checks.verdict)) : Json()},
                                {"summary", checks.summary},
                                {"onnxruntime", checks.engineCheck},
                                {"onnxruntime_outputs", toJson(checks.engineOutputs)}};
    }
    return jsonText(json, 2);
}

}  // namespace graphstep
