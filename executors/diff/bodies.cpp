// How the Judge goes into loops, branches and functions.
#include <algorithm>
#include <map>
#include <set>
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
ValuePairs matchEntrances(Pass a, const Passes& passesA, Pass b, const Passes& passesB) {
    ValuePairs pairs;
    std::set<ValueId> leftA;
    std::set<ValueId> leftB;
    std::multimap<std::string_view, ValueId> byName;
    for (const ValueId id : entrances(b)) {
        leftB.insert(id);
        std::ranges::for_each(b.graph->value(id).names, [&](const std::string& name) { byName.emplace(name, id); });
    }
    for (const ValueId id : entrances(a)) {
        const auto [first, last] = byName.equal_range(a.graph->value(id).name());
        if (const auto found =
                std::find_if(first, last, [&](const auto& entry) { return leftB.contains(entry.second); });
            found != last) {
            pairs.emplace_back(id, found->second);
            leftB.erase(found->second);
        } else {
            leftA.insert(id);
        }
    }

    std::vector<std::pair<double, std::pair<ValueId, ValueId>>> scored;
    const auto errorOf = [&](ValueId idA, ValueId idB) {
        return std::min(measure(a.value(idA), b.value(idB)).relative, 10.0);
    };
    a.frames = passesA[0];
    b.frames = passesB[0];
    for (const ValueId idA : leftA) {
        for (const ValueId idB : leftB) {
            if (const double error = errorOf(idA, idB); error < policy::alikeValues) {
                scored.push_back({error, {idA, idB}});
            }
        }
    }
    for (std::size_t i = 1; i < std::min({passesA.count, passesB.count, std::size_t{3}}); ++i) {
        a.frames = passesA[i];
        b.frames = passesB[i];
        std::ranges::for_each(scored, [&](auto& one) { one.first += errorOf(one.second.first, one.second.second); });
    }
    std::ranges::sort(scored);
    for (const auto& [score, pair] : scored) {
        if (leftA.contains(pair.first) && leftB.erase(pair.second) > 0) {
            leftA.erase(pair.first);
            pairs.push_back(pair);
        }
    }
    return pairs;
}

/// Whether every pair of an earlier pass has the same bits on both sides in this one.
bool areIdentical(const Pass& a, const Pass& b, const std::map<ValueId, ValueId>& pairs) {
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
        const Passes passesA = a.recording->passes(nodeA, bodyA, outer.a().frames);
        const Passes passesB = b.hasOwnGraph() ? b.recording->passes(nodeB, *bodyB, outer.b().frames) : passesA;
        const std::size_t count = std::min(passesA.count, passesB.count);
        if (passesA.count != passesB.count && listedBefore) {
            findings_.report.notes.push_back(text("the {} of {} runs {} in A and {} in B", bodyA.role, nodeA.name,
                                                  counted(std::int64_t(passesA.count), "time"),
                                                  groupedDigits(std::int64_t(passesB.count))));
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
        std::map<ValueId, ValueId> known;
        for (std::size_t i = 0; i < count; ++i) {
            throwIfCancelled();
            a.frames = passesA[i];
            b.frames = passesB[i];
            listsMatches_ = listedBefore && i < mostListedPasses;
            if (!listsMatches_ && areIdentical(a, b, known)) {
                continue;
            }
            Alignment alignment(a, b, brief_.tolerance, brief_.memory.scratch());
            std::ranges::for_each(inputs,
                                  [&](const auto& pair) { alignment.link(pair.first, pair.second, MatchedBy::Input); });
            linkMapped(alignment, brief_.map);
            for (std::size_t k = 0; hasSameResults && k < a.graph->outputs.size(); ++k) {
                alignment.link(a.graph->outputs[k], b.graph->outputs[k], MatchedBy::Structure);
            }
            linkByName(alignment);
            const std::size_t faultsBefore = faults_;
            judge(alignment, history);
            std::ranges::for_each(alignment.links(), [&](const Link* link) { known.emplace(link->a, link->b); });
            history.hasFault |= faults_ > faultsBefore;
        }
    }
    listsMatches_ = listedBefore;
}

/// A's function against the nodes that a converter has put in its place.
void Judge::judgeInlined(const Alignment& outer, const Node& call, const History& before) {
    Pass a = outer.a().inside(call, call.bodies.front());
    const Passes passes = a.recording->passes(call, call.bodies.front(), outer.a().frames);
    if (passes.count == 0) {
        return;
    }
    a.frames = passes[0];
    Alignment alignment(a, outer.b(), brief_.tolerance, brief_.memory.scratch());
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
