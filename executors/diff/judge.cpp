#include "executors/diff/judge.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/traits.h"
#include "executors/diff/diagnosis.h"
#include "executors/diff/rounding_noise.h"

namespace graphstep::compare {
namespace {

/// Later iterations are checked only through the loop's own outputs.
constexpr std::size_t mostPasses = 256;
/// Real rounding stays within this many times the noise that a few trials show.
constexpr double noiseMargin = 6;

PairSide sideOf(const Pass& pass, ValueId id, const Region& region) {
    const ValueInfo& info = pass.graph->value(id);
    const std::shared_ptr<const ValueSummary> summary = pass.summary(id);
    PairSide side{pass.graph,
                  id,
                  pass.recording->label(info, pass.frames),
                  summary ? describe(*summary) : describe(info.type()),
                  pass.frames,
                  pass.recording->step(info, pass.frames)};
    for (const NodeId node : pass.isDump ? std::vector<NodeId>() : region.nodes) {
        side.nodes.push_back(&pass.graph->nodes[node]);
    }
    return side;
}

std::vector<const Node*> nodesWithBodies(const Pass& pass, const Region& region) {
    std::vector<const Node*> nodes;
    for (const NodeId id : region.nodes) {
        if (!pass.graph->nodes[id].bodies.empty()) {
            nodes.push_back(&pass.graph->nodes[id]);
        }
    }
    return nodes;
}

/// A pass through a body, in which what comes from weights outside is Stored too.
Pass innerPass(const Pass& outer, const Node& node, const Body& body) {
    std::vector<ValueId> stored;
    for (std::size_t i = 0; i < body.captures.size(); ++i) {
        if (outer.roles[body.captures[i]] == Role::Stored) {
            stored.push_back(body.graph->captures[i]);
        }
    }
    for (std::size_t i = 0; node.callsFunction && i < std::min(node.inputs.size(), body.graph->inputs.size()); ++i) {
        if (node.inputs[i] != noValue && outer.roles[node.inputs[i]] == Role::Stored) {
            stored.push_back(body.graph->inputs[i]);
        }
    }
    return {outer.recording, body.graph.get(), {}, rolesOf(*body.graph, stored), outer.isDump};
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
    constexpr std::size_t passesCompared = 3;
    std::vector<std::pair<double, std::pair<ValueId, ValueId>>> scored;
    for (const ValueId idA : entrances(a)) {
        for (const ValueId idB : entrances(b)) {
            const bool sharesName = std::ranges::count(b.graph->value(idB).names, a.graph->value(idA).name()) > 0;
            double first = 0;
            double sum = 0;
            for (std::size_t i = 0;
                 !sharesName && first < 0.05 && i < std::min({passesA.size(), passesB.size(), passesCompared}); ++i) {
                a.frames = passesA[i];
                b.frames = passesB[i];
                const double error = std::min(measure(a.value(idA), b.value(idB)).relative, 10.0);
                first = i == 0 ? error : first;
                sum += error;
            }
            if (first < 0.05) {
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

void linkAll(Alignment& alignment, const ValuePairs& pairs, MatchedBy how) {
    for (const auto& [a, b] : pairs) {
        alignment.link(a, b, how);
    }
}

void linkMapped(Alignment& alignment, const TensorMap& map) {
    ValuePairs pairs =
        alignment.b().isDump ? ValuePairs() : mappedValues(*alignment.a().graph, *alignment.b().graph, map);
    // A mapped weight only lends its value. Its consumer is what must agree.
    std::erase_if(pairs, [&](const auto& pair) { return alignment.a().roles[pair.first] == Role::Stored; });
    linkAll(alignment, pairs, MatchedBy::Map);
}

}  // namespace

void Judge::judgeMain(const Pass& a, const Pass& b, const ValuePairs& inputs) {
    Alignment alignment(a, b, tolerance_);
    linkAll(alignment, inputs, MatchedBy::Input);
    linkMapped(alignment, map_);
    linkAll(alignment, matchEnds(*a.graph, a.graph->outputs, *b.graph, b.graph->outputs, b.isDump ? TensorMap() : map_),
            MatchedBy::Output);
    linkByName(alignment);
    alignment.solve(!b.isDump);
    judge(alignment, {});
}

double Judge::allowedError(const Alignment& alignment, const Link& link, const Precision& precision) const {
    const std::shared_ptr<const ValueSummary> summary = alignment.a().summary(link.a);
    const bool isExact = summary && !isFloat(summary->dtype) && !isComplex(summary->dtype) && !precision.isQuantized();
    const double least = isExact ? 0 : precision.tolerance();
    if (!link.local || tolerance_ || precision.isQuantized() || !std::isfinite(link.local->relative) ||
        alignment.isWithin(*link.local, precision, least)) {
        return least;
    }
    const Difference noise = roundingNoise(alignment.experiment(link.a), precision);
    return std::max({least, noiseMargin * noise.relative, noiseMargin / 4 * noise.worstRelative});
}

bool Judge::judge(const Alignment& alignment, const History& before) {
    const Pass& a = alignment.a();
    const Pass& b = alignment.b();
    std::map<const Link*, History> histories;
    std::set<const Link*> departed;
    std::map<NodeId, bool> bodyFaults;
    bool hasCulprit = false;
    for (const Link* link : alignment.links()) {
        const bool isInput = a.producer(link->a) == nullptr;
        const Region regionA = isInput ? Region() : alignment.regionA(link->a);
        const Region regionB = isInput ? Region() : alignment.regionB(link->b);
        const Precision precision = isInput ? Precision() : precisionOf(a, regionA, b, regionB, link->b);
        History history = before;
        history.precision.absorb(precision);

        // The local error is the region's own only if it was fed all that differs before it.
        bool isIsolated =
            !((regionA.readsUnpairedInput || regionB.readsUnpairedInput) && (before.hasFault || !blamed_.empty()));
        std::map<const Link*, int> readers;
        std::ranges::for_each(regionA.frontier, [&](ValueId id) { ++readers[alignment.linkOfA(id)]; });
        std::ranges::for_each(regionB.frontier, [&](ValueId id) { ++readers[alignment.linkOfB(id)]; });
        for (const auto& [source, sides] : readers) {
            history.hasFault |= histories[source].hasFault;
            history.precision.absorb(histories[source].precision);
            isIsolated &= !departed.contains(source) || (sides == 2 && source->total.nonFinite == 0);
        }

        bool bodyHasFault = false;
        if (const std::vector<const Node*> owners = nodesWithBodies(a, regionA); !owners.empty()) {
            const auto [entry, isNew] = bodyFaults.emplace(NodeId(owners.back() - a.graph->nodes.data()), false);
            bodyHasFault = entry->second = isNew ? judgeBodies(alignment, regionA, regionB, history) : entry->second;
        }
        history.hasFault |= bodyHasFault;

        const double tolerance = isInput ? history.precision.tolerance() : allowedError(alignment, *link, precision);
        const auto passes = [&](const Difference& difference, double limit) {
            return alignment.isWithin(difference, history.precision, limit);
        };
        const bool failsLocally = !isInput && link->local && !alignment.isWithin(*link->local, precision, tolerance);
        PairStatus status = PairStatus::Match;
        if (failsLocally && isIsolated && !bodyHasFault && !alignment.isWithin(link->total, precision, tolerance)) {
            status = PairStatus::Culprit;
        } else if (!passes(link->total, history.hasFault || tolerance == 0
                                            ? tolerance
                                            : std::max(tolerance, history.precision.driftTolerance()))) {
            status = PairStatus::Inherited;
        }
        history.hasFault |= status == PairStatus::Culprit;
        hasCulprit |= status == PairStatus::Culprit || bodyHasFault;
        histories[link] = history;
        if (status != PairStatus::Match) {
            departed.insert(link);
        }
        if (isInput && !a.frames.empty()) {
            continue;  // A body's inputs are the outer graph's values over again.
        }
        report_.pairs.push_back({sideOf(a, link->a, regionA), sideOf(b, link->b, regionB), link->how, status,
                                 link->total, isInput ? Difference() : link->local, tolerance, precision.label(),
                                 a.frames.empty() && std::ranges::count(a.graph->outputs, link->a) > 0,
                                 link->lineUp.describe()});
        lineUps_.push_back(link->lineUp);
        if (status == PairStatus::Culprit) {
            addCulprit(alignment, *link, tolerance);
        }
    }
    return hasCulprit;
}

void Judge::addCulprit(const Alignment& alignment, const Link& link, double tolerance) {
    if (!blamed_.insert(&alignment.a().graph->value(link.a)).second) {
        return;
    }
    Culprit culprit = diagnose(alignment, link, std::max(tolerance, Precision().tolerance()));
    culprit.pair = report_.pairs.size() - 1;
    for (const ValueId id : alignment.b().isDump ? std::vector<ValueId>() : alignment.regionB(link.b).stored) {
        if (const std::string& weight = alignment.b().graph->value(id).name();
            std::ranges::count(report_.b.synthetic, weight) > 0) {
            culprit.reason = text(
                "its weight '{}' is generated, since the file leaves it out; map it to A's, or give it with --weights",
                weight);
        }
    }
    const auto draws = [&](NodeId id) {
        const Node& node = alignment.a().graph->nodes[id];
        return traitsOf(node).isRandom;
    };
    if (alignment.b().isDump && std::ranges::any_of(alignment.regionA(link.a).nodes, draws)) {
        culprit.reason = "it draws random numbers, which differ from one runtime to another; " + culprit.reason;
    }
    // The other outputs of a node that is already blamed add nothing.
    if (std::ranges::none_of(report_.culprits, [&](const Culprit& earlier) {
            return earlier.b == culprit.b || (alignment.b().isDump && earlier.a == culprit.a);
        })) {
        report_.culprits.push_back(std::move(culprit));
    }
}

bool Judge::judgeBodies(const Alignment& outer, const Region& regionA, const Region& regionB, const History& before) {
    const std::vector<const Node*> inA = nodesWithBodies(outer.a(), regionA);
    const std::vector<const Node*> inB = nodesWithBodies(outer.b(), regionB);
    bool hasFault = false;
    for (std::size_t i = 0; i < inA.size(); ++i) {
        History history = before;
        history.hasFault |= hasFault;
        if (inA.size() == inB.size() && inA[i]->bodies.size() == inB[i]->bodies.size() &&
            familyOf(*inA[i]) == familyOf(*inB[i])) {
            hasFault |= judgePasses(outer, *inA[i], *inB[i], history);
        } else if (inA[i]->callsFunction) {
            hasFault |= judgeInlined(outer, *inA[i], history);
        }
    }
    return hasFault;
}

bool Judge::judgePasses(const Alignment& outer, const Node& nodeA, const Node& nodeB, const History& before) {
    History history = before;
    bool hasCulprit = false;
    for (const Body& bodyA : nodeA.bodies) {
        // Dialects spell a role differently, but start it alike: then_branch, then_body, then_graph.
        const auto bodyB = std::ranges::find_if(nodeB.bodies, [&](const Body& body) {
            return nodeB.bodies.size() == 1 || body.role.substr(0, 4) == bodyA.role.substr(0, 4);
        });
        if (bodyB == nodeB.bodies.end() || !outer.a().recording->hasBodies() || !outer.b().recording->hasBodies()) {
            continue;
        }
        Pass a = innerPass(outer.a(), nodeA, bodyA);
        Pass b = innerPass(outer.b(), nodeB, *bodyB);
        const std::vector<Frames> passesA = a.recording->passes(*a.graph, outer.a().frames);
        const std::vector<Frames> passesB = b.isDump ? passesA : b.recording->passes(*b.graph, outer.b().frames);
        const std::size_t count = std::min({passesA.size(), passesB.size(), mostPasses});
        if (passesA.size() != passesB.size() || passesA.size() > mostPasses) {
            report_.notes.push_back(text("the {} of {} runs {} in A and {} in B; the first {} are compared", bodyA.role,
                                         nodeA.name, counted(std::ssize(passesA), "time"),
                                         groupedDigits(std::ssize(passesB)), count));
        }
        const ValuePairs inputs = count > 0 ? matchEntrances(a, passesA, b, passesB) : ValuePairs();
        for (std::size_t i = 0; i < count; ++i) {
            a.frames = passesA[i];
            b.frames = passesB[i];
            Alignment alignment(a, b, tolerance_);
            linkAll(alignment, inputs, MatchedBy::Input);
            linkMapped(alignment, map_);
            linkByName(alignment);
            // A body's results are its next inputs; their order is known to be the same only within a dialect.
            for (std::size_t k = 0; nodeA.dialect == nodeB.dialect && nodeA.op == nodeB.op &&
                                    a.graph->outputs.size() == b.graph->outputs.size() && k < a.graph->outputs.size();
                 ++k) {
                alignment.link(a.graph->outputs[k], b.graph->outputs[k], MatchedBy::Structure);
            }
            alignment.solve(!b.isDump);
            const bool found = judge(alignment, history);
            hasCulprit |= found;
            history.hasFault |= found;
        }
    }
    return hasCulprit;
}

/// A's function against the nodes that a converter has put in its place.
bool Judge::judgeInlined(const Alignment& outer, const Node& call, const History& before) {
    Pass a = innerPass(outer.a(), call, call.bodies.front());
    const std::vector<Frames> passes = a.recording->passes(*a.graph, outer.a().frames);
    if (passes.empty()) {
        return false;
    }
    a.frames = passes.front();
    Alignment alignment(a, outer.b(), tolerance_);
    const auto linkEnds = [&](const std::vector<ValueId>& outside, const std::vector<ValueId>& inside, MatchedBy how) {
        for (std::size_t i = 0; i < std::min(outside.size(), inside.size()); ++i) {
            if (const Link* link = outside[i] != noValue ? outer.linkOfA(outside[i]) : nullptr) {
                alignment.link(inside[i], link->b, how);
            }
        }
    };
    linkEnds(call.inputs, a.graph->inputs, MatchedBy::Input);
    linkEnds(call.outputs, a.graph->outputs, MatchedBy::Structure);
    alignment.solve(true);
    return judge(alignment, before);
}

}  // namespace graphstep::compare
