// How an Alignment finds the partner of a value that looks like it, or has its name.
#include <algorithm>
#include <cmath>

#include "core/graph/traits.h"
#include "executors/diff/evidence/reading.h"
#include "executors/diff/pairing/alignment.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

constexpr std::size_t narrowestFan = 256;

/// It only moves or rounds what it is given.
bool isCopy(const Pass& pass, const Region& region) {
    return std::ranges::all_of(pass.nodesOf(region),
                               [](const Node* node) { return isPlumbing(*node) || onlyRounds(*node); });
}

/// Whether a node of that family is the next to do any work on a value.
bool comesNext(const Pass& pass, ValueId id, Family family, int depth = 4) {
    return std::ranges::any_of(pass.graph->value(id).consumers, [&](NodeId consumer) {
        const Node& node = pass.graph->nodes[consumer];
        const bool passesOn = isCopy(pass, {.nodes = {consumer}}) && node.output(0) != noValue && depth > 0;
        return familyOf(node) == family || (passesOn && comesNext(pass, node.output(0), family, depth - 1));
    });
}

}  // namespace

bool Alignment::isFree(ValueId a, ValueId b) const {
    return b != noValue && partners_[b] == noValue && !refuted_.contains({a, b});
}

/// Null if so few follow the value that all can be tried.
Alignment::Fan* Alignment::fanOf(ValueId b) const {
    if (const auto known = fans_.find(b); known != fans_.end()) {
        return &known->second;
    }
    std::set<std::pair<NodeId, ValueId>> open;
    std::vector<ValueId> ids;
    for (const NodeId consumer : b_.graph->value(b).consumers) {
        std::ranges::copy_if(b_.graph->nodes[consumer].outputs, std::back_inserter(ids),
                             [&](ValueId id) { return id != noValue; });
    }
    if (ids.size() <= narrowestFan) {
        return nullptr;
    }
    std::erase_if(ids, [&](ValueId id) { return b_.roles[id] != Role::Data; });
    std::ranges::for_each(ids, [&](ValueId id) { open.emplace(b_.graph->value(id).producer, id); });
    return &fans_.emplace(b, Fan{std::move(open), StatisticsIndex(b_, ids)}).first->second;
}

/// The unpaired data that B computes straight from a value, in order. Of a fan, the first and those that may be `like`.
std::vector<ValueId> Alignment::unpairedAfter(ValueId b, const Tensor* like) const {
    const auto isOpen = [&](ValueId id) {
        return id != noValue && partners_[id] == noValue && b_.roles[id] == Role::Data;
    };
    std::vector<ValueId> found;
    Fan* fan = fanOf(b);
    if (fan == nullptr) {
        for (const NodeId consumer : b_.graph->value(b).consumers) {
            std::ranges::copy_if(b_.graph->nodes[consumer].outputs, std::back_inserter(found), isOpen);
        }
        return found;
    }
    for (auto next = fan->open.begin(); next != fan->open.end() && found.size() < mostCandidates;) {
        if (isOpen(next->second)) {
            found.push_back((next++)->second);
        } else {
            next = fan->open.erase(next);
        }
    }
    if (const std::optional<Statistics> stats = like != nullptr ? statistics(*like) : std::nullopt) {
        std::ranges::copy_if(fan->index.near(*stats, mostCandidates / 2), std::back_inserter(found), isOpen);
    }
    return found;
}

/// The unpaired data that B computes soonest from `starts`. Looking nowhere else keeps pairs in dependency order.
std::vector<ValueId> Alignment::candidatesAfter(const std::vector<ValueId>& starts, std::size_t most,
                                                const Tensor* like) const {
    std::vector<ValueId> found = starts;
    for (std::size_t next = 0; next < found.size() && found.size() < most; ++next) {
        std::ranges::copy_if(unpairedAfter(found[next], like), std::back_inserter(found),
                             [&](ValueId id) { return std::ranges::count(found, id) == 0; });
    }
    found.erase(found.begin(), found.begin() + std::ssize(starts));
    return found;
}

std::vector<ValueId> Alignment::candidatesFor(ValueId a, const Tensor& value) const {
    if (a_.roles[a] == Role::Data) {
        return candidatesAfter(anchors_[a], mostCandidates, &value);
    }
    // A list of extents is a setting of the node that gets it. Tables, positions and masks are worth a pair.
    std::vector<ValueId> found;
    const bool isWorthIt = isFloat(value.dtype()) || value.rank() > 1;
    for (auto [next, end] = sizedInB_.equal_range(value.size());
         isWorthIt && next != end && found.size() < mostCandidates; ++next) {
        if (partners_[next->second] == noValue && isFloat(b_.dtype(next->second)) == isFloat(value.dtype())) {
            found.push_back(next->second);
        }
    }
    return found;
}

std::optional<Alignment::Candidate> Alignment::nearestForm(ValueId a, const Tensor& value, const Likeness& likeness,
                                                           ValueId b) const {
    std::optional<Candidate> best;
    for (const LineUp& lineUp : lineUps(a_, a, value.shape(), b_, b)) {
        // If none of the ways fits, the tensor is wrong and the likeliest way stands.
        const double unlikeness = likeness.unlikeness(b_.value(b), lineUp);
        if (!best || unlikeness < best->unlikeness * policy::nearerThanNamed) {
            best = Candidate{{.a = a, .b = b, .how = MatchedBy::Values, .lineUp = lineUp}, unlikeness};
        }
    }
    return best;
}

std::optional<Alignment::Candidate> Alignment::nearestOf(ValueId a, const Tensor& value, const Likeness& likeness,
                                                         const std::vector<ValueId>& candidates) const {
    const double limit = a_.roles[a] == Role::Data ? policy::alikeValues : policy::alikeSizes;
    std::optional<Candidate> best;
    for (const ValueId b : candidates) {
        std::optional<Candidate> form = isFree(a, b) ? nearestForm(a, value, likeness, b) : std::nullopt;
        if (!form || form->unlikeness > limit) {
            continue;
        }
        // Among copies of the same numbers the earliest is taken, unless a later one has the very shape.
        const bool hasBetterShape = best && best->link.lineUp.shape && !form->link.lineUp.shape;
        if (!best || form->unlikeness < best->unlikeness * policy::nearerThanEarlier ||
            (hasBetterShape && form->unlikeness * policy::nearerThanEarlier <= best->unlikeness)) {
            best = std::move(form);
        }
        if (best->unlikeness <= policy::sameValues && !best->link.lineUp.shape) {
            break;
        }
    }
    return best;
}

std::optional<Link> Alignment::findPartner(ValueId a, const Value& value) {
    const ValueId namesake = isFree(a, named_[a]) ? named_[a] : noValue;
    if (!isNumeric(value)) {
        // It may be absent because B's values do not suit A's node, which the pair will then show.
        const bool isTaken = namesake != noValue && a_.roles[a] == Role::Data && isPlausibleName(a, namesake, false);
        return isTaken ? std::optional(Link{a, namesake, MatchedBy::Name}) : std::nullopt;
    }
    const Tensor& tensor = value.tensor();
    const Likeness likeness(tensor, a_.masks[a]);
    std::optional<Candidate> named = namesake != noValue ? nearestForm(a, tensor, likeness, namesake) : std::nullopt;
    if (named) {
        named->link.how = MatchedBy::Name;
    }
    if (named && named->unlikeness <= policy::sameValues) {
        namesBorneOut_ += likeness.isTelling() ? 1 : 0;
        return named->link;
    }

    std::optional<Candidate> found = likeness.isTelling() || namesake != noValue
                                         ? nearestOf(a, tensor, likeness, candidatesFor(a, tensor))
                                         : std::nullopt;
    if (found && !likeness.isTelling() &&
        (found->unlikeness > policy::sameValues ||
         familyOf(*a_.producer(a)) != familyOf(*b_.producer(found->link.b)))) {
        found.reset();
    }
    if (found && (!named || found->unlikeness < named->unlikeness * policy::nearerThanNamed) &&
        !onlyInheritsLikeness(*found, tensor, likeness) && !nextNodeFitsBetter(found->link, tensor)) {
        namesBelied_ += namesake != noValue && (!named || named->unlikeness > policy::alikeValues) ? 1 : 0;
        if (found->unlikeness > policy::sameValues) {
            found->link.b = lastCopyOf(a, found->link.b);
        }
        return found->link;
    }
    // Converters rewrite arithmetic on sizes and reuse its names. A wrong size shows in the tensor that gets it.
    const double alike = a_.roles[a] == Role::Data ? policy::alikeValues
                         : isFloat(tensor.dtype()) ? policy::alikeSizes
                                                   : 0;
    if (named && named->unlikeness <= alike) {
        ++namesBorneOut_;
        return named->link;
    }
    if (namesake != noValue && a_.roles[a] == Role::Data && isPlausibleName(a, namesake, named.has_value())) {
        return named ? named->link : Link{a, namesake, MatchedBy::Name};
    }
    return std::nullopt;
}

/// Whether to pair two tensors on the strength of their name alone, when their values are not alike.
bool Alignment::isPlausibleName(ValueId a, ValueId b, bool hasSize) const {
    const auto position = [](const Pass& pass, ValueId id) {
        const std::vector<ValueId>& outputs = pass.producer(id)->outputs;
        return std::ranges::find(outputs, id) - outputs.begin();
    };
    // Two exports that number their tensors share many names by chance.
    if (namesBelied_ * 4 > namesBorneOut_) {
        return false;
    }
    // Views are numbered through the whole graph, so a mask that one side lacks shifts the names of all later ones.
    const auto holdsReals = [](const Pass& pass, ValueId id) { return isFloat(pass.dtype(id)) || pass.isCode(id); };
    if (isPlumbing(*a_.producer(a)) && familyOf(*a_.producer(a)) != Family::Cast &&
        holdsReals(a_, a) != holdsReals(b_, b)) {
        return false;
    }
    // A layer keeps its name when the scales of the normalisation after it are folded in.
    if (a_.graph->value(a).consumers.size() == 1 && comesNext(a_, a, Family::BatchNormalization, 0) &&
        !comesNext(b_, b, Family::BatchNormalization)) {
        return false;
    }
    if (familyOf(*a_.producer(a)) == familyOf(*b_.producer(b))) {
        return position(a_, a) == position(b_, b);
    }
    return hasSize && std::ranges::count(candidatesAfter(anchors_[a]), b) > 0;
}

/// Successive values of a residual stream are alike because each holds the one before. So a candidate must be clearly
/// nearer than what went into the region, unless both sides do no more than copy that.
bool Alignment::onlyInheritsLikeness(const Candidate& found, const Tensor& value, const Likeness& likeness) const {
    const ValueId a = found.link.a;
    if (a_.roles[a] != Role::Data || found.unlikeness == 0) {
        return false;
    }
    const bool isNoNearer = std::ranges::any_of(anchors_[a], [&](ValueId source) {
        const std::optional<Candidate> form = nearestForm(a, value, likeness, source);
        return form && found.unlikeness > form->unlikeness * policy::nearerThanSource;
    });
    return isNoNearer && !(isCopy(a_, regionA(a)) && isCopy(b_, regionB(found.link.b)));
}

/// Under rounding, a product can pass for the same product with its small bias added.
bool Alignment::nextNodeFitsBetter(const Link& link, const Tensor& value) const {
    const std::vector<NodeId>& consumers = a_.graph->value(link.a).consumers;
    if (consumers.size() != 1) {
        return false;
    }
    const Node& next = a_.graph->nodes[consumers[0]];
    const auto isReady = [&](ValueId id) {
        return a_.graph->value(id).producer <= a_.graph->value(link.a).producer || a_.roles[id] == Role::Stored;
    };
    const std::shared_ptr<const ValueSummary> result = a_.summary(next.output(0));
    if (next.outputs.size() != 1 || !result || result->shape != value.shape() || isCopy(a_, {.nodes = consumers}) ||
        !std::ranges::all_of(next.dependencies(), isReady)) {
        return false;
    }
    const Value other = linedUp(link);
    const double error = between(link.a, value, other).relative;
    if (error <= policy::plainRounding) {
        return false;
    }
    const double nextError = between(link.a, rerun(consumers[0]).front(), other).relative;
    // Where the values cannot tell, B has either done that work already or is about to.
    return nextError < error * policy::nearerThanEarlier ||
           (nextError * policy::nearerThanEarlier < error && !comesNext(b_, link.b, familyOf(next)));
}

}  // namespace graphstep::diff
