#include "core/trace/summary_json.h"

#include "core/base/error.h"

namespace graphstep {

Json toJson(const std::string& valueName, const ValueSummary& summary) {
    Json json{{"name", valueName},
              {"dtype", name(summary.dtype)},
              {"shape", summary.shape},
              {"hash", text("{:016x}", summary.hash)}};
    if (summary.kind != ValueKind::Tensor) {
        json["kind"] = name(summary.kind);
    }
    if (const std::optional<Statistics>& stats = summary.stats) {
        Json& figures = json["stats"];
        figures["min"] = jsonNumber(stats->min);
        figures["max"] = jsonNumber(stats->max);
        figures["mean"] = jsonNumber(stats->mean);
        figures["std"] = jsonNumber(stats->deviation);
        figures["nan"] = stats->nan;
        figures["inf"] = stats->inf;
        figures["zeros"] = stats->zeros;
    }
    return json;
}

Json toJson(const Stop& stop) {
    Json json{{"reason", name(stop.reason)}, {"node", stop.node.empty() ? Json() : Json(stop.node)}};
    if (!stop.message.empty()) {
        json["message"] = stop.message;
    }
    return json;
}

}  // namespace graphstep
