#include "executors/repair/account.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/traits.h"

namespace graphstep::repair {
namespace {

diff::Nodes nodesOf(const Graph& graph, const diff::Region& region) {
    diff::Nodes nodes;
    std::ranges::for_each(region.nodes, [&](NodeId id) { nodes.push_back(&graph.nodes[id]); });
    return nodes;
}

std::vector<std::string> namesOf(const diff::Nodes& nodes) {
    std::vector<std::string> names;
    std::ranges::for_each(nodes, [&](const Node* node) { names.push_back(node->name); });
    return names;
}

WidenedRegion regionAt(const Seams& seams, const Search& search, std::size_t index) {
    const Seam& seam = seams.all[index];
    PairSide side{.graph = &seams.a.graph,
                  .tensor = seams.a.graph.value(seam.a).name(),
                  .nodes = nodesOf(seams.a.graph, seam.regionA)};
    WidenedRegion region{.a = namesOf(side.nodes), .b = namesOf(nodesOf(seams.b.graph, seam.regionB))};
    if (const auto isIdle = [](const Node* node) { return isPlumbing(*node); };
        !std::ranges::all_of(side.nodes, isIdle)) {
        std::erase_if(side.nodes, isIdle);
    }
    region.name = regionName(side);
    if (const auto effect = search.effects().find(index); effect != search.effects().end()) {
        region.effect = effect->second.damage;
    }
    if (const auto required = search.required().find(index); required != search.required().end()) {
        region.why = required->second.why;
        region.reason = required->second.reason;
    } else if (!region.effect) {
        region.reason = "its quantiser feeds a layer that is widened";
    } else if (seam.isNarrow) {
        region.reason = text("{}: this region alone does {} damage", seam.precision, percentText(*region.effect));
    } else {
        region.why = WidenedRegion::Why::Fault;
        region.reason = text("it differs from A's, which alone does {} damage", percentText(*region.effect));
    }
    return region;
}

/// The nodes that make a quantiser's operand and that read its result, past other quantisers.
void addNeighbours(const Graph& graph, const Node& quantizer, diff::Nodes& nodes) {
    if (const NodeId producer = graph.value(quantizer.input(0)).producer; producer != noNode) {
        nodes.push_back(&graph.nodes[producer]);
    }
    for (diff::Nodes waiting{&quantizer}; !waiting.empty();) {
        const ValueId result = waiting.back()->output(0);
        waiting.pop_back();
        for (const NodeId reader : graph.value(result).consumers) {
            const Node& node = graph.nodes[reader];
            if (!traitsOf(node).readsOnlySizes) {
                (diff::onlyRounds(node) ? waiting : nodes).push_back(&node);
            }
        }
    }
}

WideNodes wideNodesOf(const Seams& seams, const Choice& choice) {
    WideNodes wide;
    const auto isNarrowFloat = [](const Seam& seam) {
        return seam.precision.starts_with("f16") || seam.precision.starts_with("bf16");
    };
    for (std::size_t i = 0; i < choice.size(); ++i) {
        const Seam& seam = seams.all[i];
        if (!choice[i] || !seam.isNarrow) {
            continue;
        }
        wide.areQuantized |= !isNarrowFloat(seam);
        std::ranges::copy(nodesOf(seams.a.graph, seam.regionA), std::back_inserter(wide.original));
        // A constant's node would be rounded, and widened again too late.
        for (const ValueId id : seam.regionA.stored) {
            const ValueInfo& value = seams.a.graph.value(id);
            if (isNarrowFloat(seam) && value.producer != noNode && value.weight && isFloat(value.weight->dtype())) {
                wide.original.push_back(&seams.a.graph.nodes[value.producer]);
            }
        }
        for (const Node* node : nodesOf(seams.b.graph, seam.regionB)) {
            wide.converted.push_back(node);
            // One that also gives its scale is made for its reader, and goes with it.
            if (familyOf(*node) == Family::Quantize && node->outputs.size() == 1) {
                addNeighbours(seams.b.graph, *node, wide.aroundQuantizers);
            }
        }
    }
    return wide;
}

RepairPoint worstOf(const std::vector<OutputComparison>& outputs) {
    RepairPoint point;
    for (const OutputComparison& output : outputs) {
        point.relativeError = std::max(point.relativeError, output.relativeError);
        point.cosine = std::isnan(output.cosine) ? output.cosine : std::min(point.cosine, output.cosine);
        if (output.top1Agreement) {
            point.top1Agreement = std::min(*output.top1Agreement, point.top1Agreement.value_or(1));
        }
    }
    return point;
}

}  // namespace

std::vector<OutputComparison> figuresOf(const Seams& seams, const Score& score) {
    std::vector<OutputComparison> outputs;
    for (std::size_t i = 0; i < seams.gauged.size(); ++i) {
        if (const Gauged& gauged = seams.gauged[i]; gauged.isOutput) {
            OutputComparison& output = outputs.emplace_back(score.figures(i));
            output.a = gauged.first.name;
            output.b = seams.b.graph.value(seams.all[gauged.seam].b).name();
        }
    }
    return outputs;
}

std::string figureText(const std::vector<OutputComparison>& outputs, double damage, const RepairTarget& target) {
    const RepairPoint point = worstOf(outputs);
    if (!std::isfinite(point.relativeError)) {
        return "no usable output";
    }
    if (target.kind == RepairTarget::Kind::Top1 && point.top1Agreement) {
        return percentText(*point.top1Agreement) + " top-1 agreement";
    }
    return target.kind == RepairTarget::Kind::Cosine     ? text("a cosine of {:.6f}", point.cosine)
           : target.kind == RepairTarget::Kind::Decibels ? decibelText(point.relativeError) + " dB"
                                                         : percentText(damage) + " damage";
}

void giveAccount(const Seams& seams, Bench& bench, const WeightShares& shares, Search& search, const Score& before,
                 const Score& after, RepairReport& report) {
    const Choice& chosen = search.choice();
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        if (chosen[i]) {
            report.regions.push_back(regionAt(seams, search, i));
            report.regions.back().share = shares.ofRegion(i);
        }
    }
    if (const WideNodes wide = wideNodesOf(seams, chosen); !wide.converted.empty()) {
        Exclusions exclusions = exclusionsFor(seams.b, wide);
        report.lists = std::move(exclusions.lists);
        if (!exclusions.note.empty()) {
            report.notes.push_back(exclusions.note);
        }
    }
    report.before = figuresOf(seams, before);
    report.after = figuresOf(seams, after);
    report.damageBefore = before.damage();
    report.damageAfter = after.damage();
    for (const Choice& choice : search.curve()) {
        const Score& score = search.scoreOf(choice);
        const Splice splice = spliceToMeasure(seams, choice);
        RepairPoint& point = report.curve.emplace_back(worstOf(figuresOf(seams, score)));
        point.damage = score.damage();
        point.share = shares.widenedIn(splice);
        point.regions = std::ranges::count(choice, true);
        point.weightBytes = weightBytesOf(splice.graph);
        point.meetsTarget = score.meetsTarget();
        point.isChosen = choice == chosen;
    }
    report.weightBytesOfA = weightBytesOf(spliceOfA(seams, seams.a.graph.outputs).graph);
    report.weightBytesOfB = report.curve.front().weightBytes;
    std::ranges::for_each(bench.searched, [&](std::size_t i) { report.searched.push_back(bench.sample(i).name); });
    std::ranges::for_each(bench.heldOut, [&](std::size_t i) { report.heldOut.push_back(bench.sample(i).name); });
    report.skipped = bench.skipped;
    report.runs = bench.runCount();
}

std::string summaryOf(const RepairReport& report, bool hasNarrowWeights, const std::string& obstacle) {
    const std::string before = figureText(report.before, report.damageBefore, report.target);
    if (report.outcome == RepairReport::Outcome::Unneeded) {
        return text("B meets the target of {} as it is, with {} {}", describe(report.target), before, report.scope());
    }
    const std::string regions = counted(std::ssize(report.regions), "region");
    const std::string choice = report.regions.empty() ? "B as it is"
                               : hasNarrowWeights     ? text("{} from A, with {} of B's narrow weights", regions,
                                                             percentText(report.chosen()->share))
                                                      : text("{} from A", regions);
    if (report.outcome == RepairReport::Outcome::Repaired && report.damageBefore == 0) {
        return text("taking {}{} removes a fault that only other inputs show", choice, hasNarrowWeights ? "," : "");
    }
    const std::string after = figureText(report.after, report.damageAfter, report.target);
    return report.outcome == RepairReport::Outcome::Repaired
               ? text("taking {}{} brings B from {} to {} {}", choice, hasNarrowWeights ? "," : "", before, after,
                      report.scope())
               : text("no repair reaches {}: {}. The best is {}, which has {} {}", describe(report.target), obstacle,
                      choice, after, report.scope());
}

}  // namespace graphstep::repair
