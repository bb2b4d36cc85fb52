// How the Judge goes into loops, branches and functions.
#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/traits.h"
#include "executors/diff/judge.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

/// Later iterations are checked all the same, but only their faults are listed.
constexpr std::size_t mostListedPasses = 256;

Nodes withBodies(const Pass& pass, const Region& region) {
    Nodes nodes;
    for (const NodeId id : region.nodes) {
        if (!pass.graph->nodes[id].bodies.empty()) {
            nodes.push_back(&pass.graph->nodes[id]);
        }
    }
    return nodes;
}

std::vector<ValueId> entrances(const Pass& pass) {
    std::vector<ValueId> ids = pass.graph->inputs;
    ids.insert(ids.end(), pass.graph->captures.begin(), pass.graph->captures.end());
    std::erase_if(ids, [&](ValueId id) { return pass.roles[id] == Role::Stored; });
    return ids;
}

/// Pairs the inputs of two bodies: by name, or else by how near their values are over the first few passes, since
/// states that all start at zero cannot be told apart in the first.
ValuePairs matchEntrances(Pass a, const std::vector<Frames>& passesA, Pass b, const std::vector<Frames>& passesB) {
    const std::size_t compared = std::min({passesA.size(), passesB.size(), std::size_t{3}});
    std::vector<std::pair<double, std::pair<ValueId, ValueId>>> scored;
    for (const ValueId idA : entrances(a)) {
        for (const ValueId idB : entrances(b)) {
            const bool sharesName = std::ranges::count(b.graph->value(idB).names, a.graph->value(idA).name()) > 0;
            double first = 0;
            double sum = 0;
            for (std::size_t i = 0; !sharesName && first < policy::alikeValues && i < compared; ++i) {
                a.frames = passesA[i];
                b.frames = passesB[i];
                const double error = std::min(measure(a.value(idA), b.value(idB)).relative, 10.0);
                first = i == 0 ? error : first;
                sum += error;
            }
            if (first < policy::alikeValues) {
                scored.push_back({sharesName ? -1 : sum, {idA, idB}});
            }
        }
    }
    std::ranges::sort(scored);
    ValuePairs pairs;
    for (const auto& [score, pair] : scored) {
        if (std::ranges::none_of(
                pairs, [&](const auto& taken) { return taken.first == pair.first || taken.second == pair.second; })) {
            pairs.push_back(pair);
        }
    }
    return pairs;
}

/// Whether every pair of an earlier pass has the same bits on both sides in this one.
bool areIdentical(const Pass& a, const Pass& b, const ValuePairs& pairs) {
    return !pairs.empty() && std::ranges::all_of(pairs, [&](const auto& pair) {
        const std::shared_ptr<const ValueSummary> first = a.summary(pair.first);
        const std::shared_ptr<const ValueSummary> second = b.summary(pair.second);
        return first && second && first->hash == second->hash;
    });
}

}  // namespace

bool Judge::judgeBodies(const Case& one, const History& before) {
    const Nodes inA = withBodies(one.alignment.a(), one.regionA);
    const Nodes inB = withBodies(one.alignment.b(), one.regionB);
    History history = before;
    const std::size_t faultsBefore = faults_;
    for (std::size_t i = 0; i < inA.size(); ++i) {
        if (inA.size() == inB.size() && inA[i]->bodies.size() == inB[i]->bodies.size() &&
            familyOf(*inA[i]) == familyOf(*inB[i])) {
            judgePasses(one.alignment, *inA[i], *inB[i], history);
        } else if (inA[i]->callsFunction && one.alignment.b().hasOwnGraph()) {
            judgeInlined(one.alignment, *inA[i], history);
        }
        history.hasFault |= faults_ > faultsBefore;
    }
    return faults_ > faultsBefore;
}

void Judge::judgePasses(const Alignment& outer, const Node& nodeA, const Node& nodeB, const History& before) {
    const bool listedBefore = listsMatches_;
    History history = before;
    for (const Body& bodyA : nodeA.bodies) {
        // Dialects spell a role differently, but start it alike: then_branch, then_body, then_graph.
        const auto bodyB = std::ranges::find_if(nodeB.bodies, [&](const Body& body) {
            return nodeB.bodies.size() == 1 || body.role.substr(0, 4) == bodyA.role.substr(0, 4);
        });
        if (bodyB == nodeB.bodies.end() || !outer.a().recording->hasBodies() || !outer.b().recording->hasBodies()) {
            continue;
        }
        Pass a = outer.a().inside(nodeA, bodyA);
        Pass b = outer.b().inside(nodeB, *bodyB);
        const std::vector<Frames> passesA = a.recording->passes(*a.graph, outer.a().frames);
        const std::vector<Frames> passesB = b.hasOwnGraph() ? b.recording->passes(*b.graph, outer.b().frames) : passesA;
        const std::size_t count = std::min(passesA.size(), passesB.size());
        if (passesA.size() != passesB.size() && listedBefore) {
            findings_.report.notes.push_back(text("the {} of {} runs {} in A and {} in B", bodyA.role, nodeA.name,
                                                  counted(std::ssize(passesA), "time"),
                                                  groupedDigits(std::ssize(passesB))));
        }
        if (count > mostListedPasses && listedBefore) {
            findings_.report.notes.push_back(text("all {} of {} are checked, and the first {} are listed",
                                                  counted(std::int64_t(count), "iteration"), nodeA.name,
                                                  mostListedPasses));
        }
        const ValuePairs inputs = count > 0 ? matchEntrances(a, passesA, b, passesB) : ValuePairs();
        // A body's results are its next inputs; their order is known to be the same only within a dialect.
        const bool hasSameResults = nodeA.dialect == nodeB.dialect && nodeA.op == nodeB.op &&
                                    a.graph->outputs.size() == b.graph->outputs.size();
        ValuePairs known;
        for (std::size_t i = 0; i < count; ++i) {
            throwIfCancelled();
            a.frames = passesA[i];
            b.frames = passesB[i];
            listsMatches_ = listedBefore && i < mostListedPasses;
            if (!listsMatches_ && areIdentical(a, b, known)) {
                continue;
            }
            Alignment alignment(a, b, brief_.tolerance);
            std::ranges::for_each(inputs,
                                  [&](const auto& pair) { alignment.link(pair.first, pair.second, MatchedBy::Input); });
            linkMapped(alignment, brief_.map);
            for (std::size_t k = 0; hasSameResults && k < a.graph->outputs.size(); ++k) {
                alignment.link(a.graph->outputs[k], b.graph->outputs[k], MatchedBy::Structure);
            }
            linkByName(alignment);
            const std::size_t faultsBefore = faults_;
            judge(alignment, history);
            for (const Link* link : alignment.links()) {
                if (std::ranges::count(known, link->a, &ValuePairs::value_type::first) == 0) {
                    known.emplace_back(link->a, link->b);
                }
            }
            history.hasFault |= faults_ > faultsBefore;
        }
    }
    listsMatches_ = listedBefore;
}

/// A's function against the nodes that a converter has put in its place.
void Judge::judgeInlined(const Alignment& outer, const Node& call, const History& before) {
    Pass a = outer.a().inside(call, call.bodies.front());
    const std::vector<Frames> passes = a.recording->passes(*a.graph, outer.a().frames);
    if (passes.empty()) {
        return;
    }
    a.frames = passes.front();
    Alignment alignment(a, outer.b(), brief_.tolerance);
    const auto linkEnds = [&](const std::vector<ValueId>& outside, const std::vector<ValueId>& inside, MatchedBy how) {
        for (std::size_t i = 0; i < std::min(outside.size(), inside.size()); ++i) {
            if (const Link* link = outside[i] != noValue ? outer.linkOfA(outside[i]) : nullptr) {
                alignment.link(inside[i], link->b, how);
            }
        }
    };
    linkEnds(call.inputs, a.graph->inputs, MatchedBy::Input);
    linkEnds(call.outputs, a.graph->outputs, MatchedBy::Structure);
    judge(alignment, before);
}

}  // namespace graphstep::diff
