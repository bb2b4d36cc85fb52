#pragma once

#include <map>
#include <set>
#include <vector>

#include "executors/diff/assessor.h"
#include "executors/diff/findings.h"

namespace graphstep::diff {

/// Compares two recorded runs of main graphs, whose `inputs` are paired.
void compareRuns(const Pass& a, const Pass& b, const ValuePairs& inputs, const Brief& brief, Findings& findings);

/// What has happened before a value.
struct History {
    bool hasFault = false;
    Precision precision;
};

/// A link, once it has its place in the report.
struct Judged {
    History history;
    Assessment assessment;
    std::size_t pair = 0;
    bool hasDeparted = false;
};

/// By value of A.
using Judgement = std::map<ValueId, Judged>;

/// Gives each linked pair its status and adds it to the report, going into the bodies of nodes that both sides have.
class Judge {
public:
    Judge(const Brief& brief, Findings& findings);

    /// Solves the alignment first. Only values for which `matters` holds are judged, unless it is empty.
    Judgement judge(Alignment& alignment, const History& before, const std::vector<bool>& matters = {});
    /// As B ran them. Where B computes once what A computes twice, A's order can put a consequence before its cause.
    void orderCulprits();

private:
    struct Case {
        const Alignment& alignment;
        const Link& link;
        Region regionA;
        Region regionB;
    };

    // judge.cpp
    [[nodiscard]] bool isIsolated(const Case& one, const Judgement& judgement, History& history) const;
    [[nodiscard]] bool isWrong(const Link& link, const Assessment& assessment) const;
    [[nodiscard]] bool hasDrifted(const Link& link, const Judged& judged) const;
    void noteUntested(const Case& one, Judged& judged);
    void addPair(const Case& one, const Judged& judged, PairStatus status);
    void addCulprit(const Case& one, Culprit culprit);

    // bodies.cpp
    /// Gives whether it found a fault.
    bool judgeBodies(const Case& one, const History& before);
    void judgePasses(const Alignment& outer, const Node& nodeA, const Node& nodeB, const History& before);
    void judgeInlined(const Alignment& outer, const Node& call, const History& before);

    const Brief& brief_;
    Findings& findings_;
    std::set<const ValueInfo*> blamed_;  ///< A fault in a loop is listed for its first iteration only.
    std::set<const ValueInfo*> noted_;
    std::set<std::vector<std::string>> blamedInA_;  ///< The nodes of each culprit in the report, as are the next.
    std::set<std::vector<std::string>> blamedInB_;
    std::set<ValueId> outputs_;                     ///< Of A's main graph.
    std::map<std::size_t, std::int64_t> stepsInB_;  ///< By the pair of a culprit.
    std::size_t faults_ = 0;
    bool listsMatches_ = true;  ///< Of a long loop, only the first iterations fill the report.
};

}  // namespace graphstep::diff
