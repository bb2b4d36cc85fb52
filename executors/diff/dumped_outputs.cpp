#include "executors/diff/dumped_outputs.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "executors/diff/explain/reason.h"

namespace graphstep::diff {

void checkDumpedOutputs(DumpRecording& dump, const Graph& graph, const Brief& brief, bool isReversed,
                        Findings& findings) {
    const auto holdsNumbered = [&](std::size_t position) {
        const std::string key = text("output_{}", position);
        return dump.dump().entries.contains(key) && graph.findValue(key) == noValue;
    };
    const auto blame = [&](Culprit culprit, const std::string& output) {
        culprit.reason = wording({Reason::Kind::MissingOutput, output}, Sides{});
        culprit.cause = Cause::Interface;
        findings.report.culprits.push_back(std::move(culprit));
    };
    if (isReversed && brief.outputs.empty() && holdsNumbered(graph.outputs.size())) {
        const std::string key = text("output_{}", graph.outputs.size());
        blame({.b = {key}}, key);
    }
    std::vector<std::string> absent;
    for (const ValueId id : brief.outputs.empty() ? graph.outputs : brief.outputs) {
        if (id != noValue && graph.value(id).type().containers.empty() && dump.label(graph.value(id), {}).empty()) {
            absent.push_back(graph.value(id).name());
        }
    }
    if (absent.empty() || dump.dump().isTrace) {
        return;
    }
    if (!isReversed && holdsNumbered(0)) {
        blame({.a = {absent.front()}}, absent.front());
    } else if (constexpr std::size_t mostListed = 4; !findings.report.outputs.empty()) {
        findings.scope.push_back(text("the dump does not hold these outputs: {}", firstFew(absent, mostListed)));
    }
}

}  // namespace graphstep::diff
