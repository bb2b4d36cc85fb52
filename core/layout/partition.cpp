#include "core/layout/partition.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/base/text.h"
#include "core/layout/labels.h"

namespace graphstep::layout {
namespace {

constexpr int smallestBand = 40;
constexpr int largestBand = 120;
constexpr int largestUncut = 260;
constexpr std::size_t mostCrossingValues = 16;
constexpr std::size_t mostStubsOnABox = 6;

using Neighbors = std::vector<std::vector<BoxId>>;

/// Appends the unvisited boxes that lead to `root`, each after its own sources. Iterative, since graphs are deep.
void appendPostOrder(BoxId root, const Neighbors& sources, std::vector<bool>& visited, std::vector<BoxId>& order) {
    if (visited[root]) {
        return;
    }
    visited[root] = true;
    std::vector<std::pair<BoxId, std::size_t>> stack{{root, 0}};
    while (!stack.empty()) {
        const auto [box, next] = stack.back();
        if (next == sources[box].size()) {
            order.push_back(box);
            stack.pop_back();
            continue;
        }
        ++stack.back().second;
        if (const BoxId source = sources[box][next]; !visited[source]) {
            visited[source] = true;
            stack.emplace_back(source, 0);
        }
    }
}

class Partitioner {
public:
    Partitioner(Diagram& diagram, const MeasureText& measure)
        : diagram_(diagram), measure_(measure), count_(int(diagram.boxes.size())) {}

    std::vector<Link> run() {
        breakCycles();
        orderBoxes();
        groupLinksByValue();
        stubWidelyUsedValues();
        chooseCuts();
        limitCrossings();
        return fillBands();
    }

private:
    void findSources() {
        sources_.assign(count_, {});
        for (const Link& link : diagram_.links) {
            if (!link.stub) {
                sources_[link.to].push_back(link.from);
            }
        }
    }

    void setPositions() {
        position_.resize(count_);
        for (int i = 0; i < count_; ++i) {
            position_[order_[i]] = i;
        }
    }

    /// Invalid graphs have cycles, and so do valid ones once a scope that is entered twice has collapsed.
    void breakCycles() {
        findSources();
        std::vector<bool> visited(count_);
        for (BoxId box = count_ - 1; box >= 0; --box) {
            appendPostOrder(box, sources_, visited, order_);
        }
        setPositions();
        for (Link& link : diagram_.links) {
            link.stub = position_[link.from] >= position_[link.to];
        }
        findSources();
        depth_.assign(count_, 0);
        for (const BoxId box : order_) {
            for (const BoxId source : sources_[box]) {
                depth_[box] = std::max(depth_[box], depth_[source] + 1);
            }
        }
    }

    /// Depth first from the deepest end, deepest source first, so that side inputs sit just above their consumers.
    /// Branches that end elsewhere are slotted in just below the box that they leave from.
    void orderBoxes() {
        const auto deeper = [&](BoxId a, BoxId b) { return depth_[a] > depth_[b]; };
        for (std::vector<BoxId>& sources : sources_) {
            std::ranges::stable_sort(sources, deeper);
        }
        std::vector<BoxId> roots(count_);
        std::iota(roots.begin(), roots.end(), 0);
        std::ranges::stable_sort(roots, deeper);
        order_.clear();
        std::vector<bool> visited(count_);
        std::vector<int> anchor(count_, -1);
        std::vector<int> earliestUse(count_, count_);
        for (const BoxId root : roots) {
            const int first = int(order_.size());
            appendPostOrder(root, sources_, visited, order_);
            const int last = int(order_.size()) - 1;
            for (int i = first; i <= last; ++i) {
                for (const BoxId source : sources_[order_[i]]) {
                    anchor[order_[i]] = std::max(anchor[order_[i]], anchor[source]);
                }
            }
            const bool isSeparate = anchor[root] < 0;
            for (int i = last; i >= first; --i) {
                const BoxId box = order_[i];
                anchor[box] = isSeparate ? i : anchor[box] < 0 ? earliestUse[box] : anchor[box];
                for (const BoxId source : sources_[box]) {
                    earliestUse[source] = std::min(earliestUse[source], anchor[box]);
                }
            }
        }
        std::ranges::stable_sort(order_, {}, [&](BoxId box) { return anchor[box]; });
        setPositions();
    }

    void groupLinksByValue() {
        std::vector<int> groupOfValue(diagram_.graph->values.size(), -1);
        for (Link& link : diagram_.links) {
            if (groupOfValue[link.value] < 0) {
                groupOfValue[link.value] = int(uses_.size());
                uses_.emplace_back();
            }
            uses_[groupOfValue[link.value]].push_back(&link);
        }
        for (std::vector<Link*>& links : uses_) {
            std::ranges::sort(links, {}, [&](const Link* link) { return position_[link->to]; });
        }
    }

    /// A mask that feeds every layer, a dimension that is read everywhere, or a line too long to follow. Residual
    /// connections keep their lines, and so do consumers side by side, such as the experts of one layer.
    void stubWidelyUsedValues() {
        for (const std::vector<Link*>& links : uses_) {
            const BoxId source = links.front()->from;
            const auto [shallowest, deepest] =
                std::ranges::minmax(links, {}, [&](const Link* link) { return depth_[link->to]; });
            const int firstLevel = depth_[shallowest->to];
            const int levels = depth_[deepest->to] - firstLevel;
            const int span = position_[links.back()->to] - position_[source];
            const bool isEverywhere =
                (links.size() >= 3 && span > 150 && levels > 30) || (links.size() >= 6 && levels >= 5);
            const bool comesFromAside = firstLevel - depth_[source] > 3;
            const NodeId producer = diagram_.graph->value(links.front()->value).producer;
            const bool isShape = producer != noNode && diagram_.structure->roles[producer] == NodeRole::ShapeArithmetic;
            for (Link* link : links) {
                const int distance = position_[link->to] - position_[source];
                const int below = depth_[link->to] - firstLevel;
                link->stub = link->stub || (isEverywhere && (below > 0 || distance > 12)) ||
                             (comesFromAside && below > 25) || (isShape && distance > 30) ||
                             (distance > 250 && depth_[link->to] - depth_[source] > 60);
            }
        }
    }

    /// The position of the last box that a line of this value reaches.
    [[nodiscard]] int reach(const std::vector<Link*>& links) const {
        const auto last = std::find_if(links.rbegin(), links.rend(), [](const Link* link) { return !link->stub; });
        return position_[last != links.rend() ? (*last)->to : links.front()->from];
    }

    /// The earliest of the cheapest places, so that repeated layers are all cut alike.
    void chooseCuts() {
        std::vector<int> crossing(count_ + 1);
        for (const std::vector<Link*>& links : uses_) {
            ++crossing[position_[links.front()->from] + 1];
            --crossing[reach(links) + 1];
        }
        std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());
        const GraphStructure& structure = *diagram_.structure;
        const auto cost = [&](int cut) {
            const Box& above = diagram_.boxes[order_[cut - 1]];
            const Box& below = diagram_.boxes[order_[cut]];
            const bool strandsTerminal = above.kind == BoxKind::Input || below.kind == BoxKind::Output;
            return crossing[cut] + 2 * structure.scopes[structure.commonScope(above.scope, below.scope)].depth +
                   (strandsTerminal ? 8 : 0);
        };
        for (int start = 0; count_ > largestUncut && count_ - start > largestBand + smallestBand;) {
            int best = start + smallestBand;
            for (int cut = best + 1; cut <= start + largestBand; ++cut) {
                best = cost(cut) < cost(best) ? cut : best;
            }
            cuts_.push_back(start = best);
        }
        cuts_.push_back(count_);
    }

    /// Keeps the work for each band bounded, by turning the longest lines across a crowded cut into stubs.
    void limitCrossings() {
        std::ranges::stable_sort(uses_, {}, [&](const auto& links) { return position_[links.front()->from]; });
        std::set<std::pair<int, std::size_t>> crossing;
        std::size_t next = 0;
        for (const int cut : cuts_) {
            for (; next < uses_.size() && position_[uses_[next].front()->from] < cut; ++next) {
                crossing.emplace(reach(uses_[next]), next);
            }
            crossing.erase(crossing.begin(), crossing.lower_bound({cut, 0}));
            while (crossing.size() > mostCrossingValues) {
                for (Link* link : uses_[crossing.extract(std::prev(crossing.end())).value().second]) {
                    link->stub = link->stub || position_[link->to] >= cut;
                }
            }
        }
    }

    [[nodiscard]] std::string sourceTitle(const Link& link) const {
        constexpr std::size_t longest = 24;
        const std::string& valueName = diagram_.graph->value(link.value).name();
        return link.valueCount > 1 ? counted(link.valueCount, "value") : shortened(valueName, longest);
    }

    /// Adds a stub for each run of `links` with one value; past a limit, the last stub stands for all the rest.
    void addStubs(BoxKind kind, BoxId owner, std::span<const Link* const> links, std::vector<Link>& lines) {
        const bool isIn = kind == BoxKind::StubIn;
        for (std::size_t made = 1; !links.empty(); ++made) {
            Link line = *links.front();
            Box stub{.kind = kind, .value = line.value, .scope = diagram_.boxes[owner].scope};
            bool isMixed = false;
            while (!links.empty() && (links.front()->value == line.value || made == mostStubsOnABox)) {
                isMixed = isMixed || links.front()->value != line.value;
                stub.farEnds.push_back(isIn ? links.front()->from : links.front()->to);
                links = links.subspan(1);
            }
            line.valueCount = isMixed ? int(stub.farEnds.size()) : line.valueCount;
            line.labelWidth = isMixed ? 0 : line.labelWidth;
            line.stub = false;
            stub.title = isIn ? sourceTitle(line) : counted(std::ssize(stub.farEnds), "far use");
            fitToText(stub, measure_);
            const auto id = BoxId(diagram_.boxes.size());
            line.from = isIn ? id : owner;
            line.to = isIn ? owner : id;
            diagram_.boxes.push_back(std::move(stub));
            diagram_.bands.back().boxes.push_back(id);
            lines.push_back(line);
        }
    }

    std::vector<Link> fillBands() {
        std::vector<Link> lines;
        std::ranges::copy_if(diagram_.links, std::back_inserter(lines), [](const Link& link) { return !link.stub; });
        std::map<BoxId, std::vector<const Link*>> arriving;
        std::map<BoxId, std::vector<const Link*>> leaving;
        for (const std::vector<Link*>& links : uses_) {
            for (const Link* link : links) {
                if (link->stub) {
                    arriving[link->to].push_back(link);
                    leaving[link->from].push_back(link);
                }
            }
        }
        int next = 0;
        for (const int cut : cuts_) {
            diagram_.bands.emplace_back();
            for (; next < cut; ++next) {
                const BoxId box = order_[next];
                if (const auto found = arriving.find(box); found != arriving.end()) {
                    addStubs(BoxKind::StubIn, box, found->second, lines);
                }
                diagram_.bands.back().boxes.push_back(box);
                if (const auto found = leaving.find(box); found != leaving.end()) {
                    addStubs(BoxKind::StubOut, box, found->second, lines);
                }
            }
        }
        return lines;
    }

    Diagram& diagram_;
    const MeasureText& measure_;
    int count_;
    Neighbors sources_;
    std::vector<BoxId> order_;
    std::vector<int> position_;
    std::vector<int> depth_;
    std::vector<std::vector<Link*>> uses_;  ///< The links of each value, from top to bottom.
    std::vector<int> cuts_;                 ///< The position after each band.
};

}  // namespace

std::vector<Link> partition(Diagram& diagram, const MeasureText& measure) {
    return diagram.boxes.empty() ? std::vector<Link>() : Partitioner(diagram, measure).run();
}

}  // namespace graphstep::layout
