#include "core/layout/arrange.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <thread>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/layout/block.h"
#include "core/layout/partition.h"
#include "core/platform/child_process.h"

namespace graphstep::layout {
namespace {

constexpr std::size_t mostCachedLayouts = 4000;
constexpr unsigned mostWorkers = 8;

struct Job {
    Block block;
    const std::string* dot = nullptr;
    std::shared_ptr<const BlockLayout> layout;
};

/// What the items, edges and clusters of a band's block stand for.
struct BandPlan {
    std::size_t job = 0;
    std::map<ValueId, int> entries;  ///< The item at which a value comes in from the band above.
    std::map<ValueId, int> exits;
    std::vector<Link> lines;                      ///< By edge; `to` is noBox for one that ends at an exit.
    std::vector<std::pair<ScopeId, int>> frames;  ///< By cluster, with the title's width.
};

/// Puts a port in the innermost cluster around what it connects to, or its line would go the long way round.
void enclosePorts(Block& block) {
    std::vector<bool> isPlaced(block.items.size());
    const auto enclose = [&](int port, int other) {
        if (block.items[port].port == Block::Port::None || block.items[other].port != Block::Port::None) {
            return;
        }
        int& own = block.items[port].cluster;
        int wanted = block.items[other].cluster;
        own = isPlaced[port] ? own : wanted;
        isPlaced[port] = true;
        while (own != wanted) {
            int& inner = own > wanted ? own : wanted;
            inner = block.clusters[inner].parent;
        }
    };
    for (const Block::Edge& edge : block.edges) {
        enclose(edge.from, edge.to);
        enclose(edge.to, edge.from);
    }
}

class Arranger {
public:
    Arranger(Diagram& diagram, const MeasureText& measure, const ArrangeOptions& options)
        : diagram_(diagram),
          measure_(measure),
          options_(options),
          progress_(options.progress != nullptr ? *options.progress : ownProgress_),
          worker_(options.worker.empty() ? siblingProgram("graphstep-layout-worker") : options.worker) {}

    void run() {
        planBands(partition(diagram_, measure_));
        runJobs();
        for (std::size_t band = 0; band < plans_.size(); ++band) {
            place(band);
        }
        // Bands are centred on x = 0; exports want no negative coordinates.
        const Point shift{-left_, 0};
        for (Box& box : diagram_.boxes) {
            box.rect = box.rect.moved(shift);
        }
        for (Band& band : diagram_.bands) {
            for (Wire& wire : band.wires) {
                wire.label = wire.label.moved(shift);
                std::ranges::for_each(wire.curve, [&](Point& point) { point = point + shift; });
            }
            for (Frame& frame : band.frames) {
                frame = {frame.scope, frame.rect.moved(shift), frame.title.moved(shift)};
            }
        }
        diagram_.bounds = {0, 0, right_ - left_, diagram_.bands.empty() ? 0 : diagram_.bands.back().bottom};
    }

private:
    void failIfCancelled() const {
        if (progress_.cancel) {
            fail(ErrorKind::Cancelled, "the layout was cancelled");
        }
    }

    void planBands(const std::vector<Link>& lines) {
        bandOf_.resize(diagram_.boxes.size());
        itemOf_.resize(diagram_.boxes.size());
        for (std::size_t band = 0; band < diagram_.bands.size(); ++band) {
            int item = 0;
            for (const BoxId box : diagram_.bands[band].boxes) {
                bandOf_[box] = band;
                itemOf_[box] = item++;
            }
        }
        plans_.resize(diagram_.bands.size());
        std::vector<std::size_t> carriedTo(diagram_.graph->values.size());
        for (const Link& line : lines) {
            plans_[bandOf_[line.to]].lines.push_back(line);
            std::size_t& carried = carriedTo[line.value];
            for (std::size_t band = std::max(carried, bandOf_[line.from]); band < bandOf_[line.to]; carried = ++band) {
                plans_[band].lines.push_back({.from = line.from, .value = line.value, .valueCount = line.valueCount});
            }
        }
        for (std::size_t band = 0; band < plans_.size(); ++band) {
            failIfCancelled();
            Block block = makeBlock(band);
            const auto [entry, isNew] = jobOfDot_.try_emplace(toDot(block, true), jobs_.size());
            if (isNew) {
                jobs_.push_back({.block = std::move(block), .dot = &entry->first});
            }
            plans_[band].job = entry->second;
        }
    }

    int clusterOf(ScopeId scope, BandPlan& plan, Block& block) const {
        if (scope == rootScope) {
            return -1;
        }
        const auto known = std::ranges::find(plan.frames, scope, &std::pair<ScopeId, int>::first);
        if (known != plan.frames.end()) {
            return int(known - plan.frames.begin());
        }
        const int parent = clusterOf(diagram_.structure->scopes[scope].parent, plan, block);
        const int titleWidth =
            int(measure_(diagram_.frameTitle(scope), TextStyle::RowLabel)) + glyphWidth + textPadding;
        plan.frames.emplace_back(scope, titleWidth);
        // Rounded up, so that "layers.9" and "layers.10" make equal blocks.
        block.clusters.push_back({parent, (titleWidth / 32 + 1) * 32});
        return int(block.clusters.size()) - 1;
    }

    Block makeBlock(std::size_t band) {
        BandPlan& plan = plans_[band];
        Block block;
        for (const BoxId id : diagram_.bands[band].boxes) {
            const Box& box = diagram_.boxes[id];
            block.items.push_back({int(box.rect.width), int(box.rect.height), clusterOf(box.scope, plan, block)});
        }
        const auto port = [&](std::map<ValueId, int>& ports, ValueId value, Block::Port kind) {
            const auto [entry, isNew] = ports.try_emplace(value, int(block.items.size()));
            if (isNew) {
                block.items.push_back({.port = kind});
            }
            return entry->second;
        };
        for (const Link& line : plan.lines) {
            const int from =
                bandOf_[line.from] == band ? itemOf_[line.from] : port(plan.entries, line.value, Block::Port::Entry);
            const int to = line.to != noBox ? itemOf_[line.to] : port(plan.exits, line.value, Block::Port::Exit);
            block.edges.push_back({from, to, line.labelWidth});
        }
        enclosePorts(block);
        // A plain chain should be straight, whatever runs beside it.
        std::vector<int> leaving(block.items.size());
        std::vector<int> arriving(block.items.size());
        for (const Block::Edge& edge : block.edges) {
            ++leaving[edge.from];
            ++arriving[edge.to];
        }
        for (Block::Edge& edge : block.edges) {
            edge.weight = 1 + (leaving[edge.from] == 1 ? 2 : 0) + (arriving[edge.to] == 1 ? 2 : 0);
        }
        return block;
    }

    [[nodiscard]] BlockLayout layOut(const Job& job) const {
        const auto shouldStop = [this] { return progress_.cancel || progress_.hurry; };
        const auto attempt = [&](const std::string& dot) -> std::optional<BlockLayout> {
            if (shouldStop()) {
                return std::nullopt;
            }
            const auto output = ChildProcess(worker_, dot).finish(options_.timeout, shouldStop).output;
            return output ? parseLayout(job.block, output->bytes()) : std::nullopt;
        };
        std::optional<BlockLayout> layout = attempt(*job.dot);
        if (!layout && !job.block.clusters.empty()) {
            layout = attempt(toDot(job.block, false));  // Most of dot's failures come from clusters.
        }
        return layout ? std::move(*layout) : simpleLayout(job.block);
    }

    void runJobs() {
        LayoutCache unkept;
        LayoutCache& cache = options_.cache != nullptr ? *options_.cache : unkept;
        std::vector<Job*> waiting;
        for (Job& job : jobs_) {
            if (const auto found = cache.find(*job.dot); found != cache.end()) {
                job.layout = found->second;
            } else {
                waiting.push_back(&job);
            }
        }
        progress_.total = int(waiting.size());
        std::atomic<std::size_t> next = 0;
        const auto work = [&] {
            for (std::size_t i = next++; i < waiting.size() && !progress_.cancel; i = next++) {
                waiting[i]->layout = std::make_shared<BlockLayout>(layOut(*waiting[i]));
                ++progress_.done;
            }
        };
        {
            // Not parallelFor: these threads only wait, and must not hold up the pool that runs the model.
            std::vector<std::jthread> helpers;
            while (helpers.size() + 1 <
                   std::min<std::size_t>({waiting.size(), std::thread::hardware_concurrency(), mostWorkers})) {
                helpers.emplace_back(work);
            }
            work();
        }
        if (cache.size() > mostCachedLayouts) {
            cache.clear();
        }
        for (const Job* job : waiting) {
            if (job->layout && !job->layout->isSimple) {
                cache.emplace(*job->dot, job->layout);
            }
        }
        failIfCancelled();
    }

    /// The x of a block that goes on the diagram's axis: between its ports, so that joins are short, yet with no drift.
    static double axisOf(const BandPlan& plan, const BlockLayout& layout) {
        double sum = 0;
        int sides = 0;
        for (const std::map<ValueId, int>* ports : {&plan.entries, &plan.exits}) {
            for (const auto& [value, item] : *ports) {
                sum += layout.centers[item].x / double(ports->size());
            }
            sides += ports->empty() ? 0 : 1;
        }
        return sides > 0 ? sum / sides : layout.width / 2;
    }

    /// Adds the curves from the exits of the band above, and returns the height that they take.
    double join(Band& band, const BandPlan& plan, const BlockLayout& layout, double left) {
        double widest = 0;
        for (const auto& [value, item] : plan.entries) {
            widest = std::max(widest, std::abs(exits_.at(value).curve.back().x - left - layout.centers[item].x));
        }
        const double height = plan.entries.empty() ? 32 : std::min(widest * 0.3, 120.0);
        for (const auto& [value, item] : plan.entries) {
            Wire wire = exits_.at(value);
            const Point start = wire.curve.back();
            const Point end{left + layout.centers[item].x, band.top + height};
            wire.curve = {start, {start.x, band.top + height * 0.6}, {end.x, band.top + height * 0.4}, end};
            band.wires.push_back(std::move(wire));
        }
        return height;
    }

    void place(std::size_t index) {
        const BandPlan& plan = plans_[index];
        const BlockLayout& layout = *jobs_[plan.job].layout;
        Band& band = diagram_.bands[index];
        Point origin{-std::round(axisOf(plan, layout)), 0};
        if (index > 0) {
            band.top = diagram_.bands[index - 1].bottom;
            origin.y = band.top + join(band, plan, layout, origin.x);
        }
        band.bottom = origin.y + layout.height;
        left_ = std::min(left_, origin.x);
        right_ = std::max(right_, origin.x + layout.width);
        diagram_.simpleBands += layout.isSimple ? 1 : 0;

        for (const BoxId id : band.boxes) {
            Rect& rect = diagram_.boxes[id].rect;
            rect = Rect::around(layout.centers[itemOf_[id]] + origin, rect.width, rect.height);
        }
        exits_.clear();
        for (std::size_t edge = 0; edge < plan.lines.size(); ++edge) {
            const Link& line = plan.lines[edge];
            const BlockLayout::Route& route = layout.routes[edge];
            Wire wire{line.value, line.valueCount, line.from, line.to, route.curve};
            std::ranges::for_each(wire.curve, [&](Point& point) { point = point + origin; });
            if (line.labelWidth > 0 && !std::isnan(route.label.x)) {
                wire.label = Rect::around(route.label + origin, line.labelWidth, labelHeight);
            }
            if (line.to == noBox) {
                exits_[line.value] = wire;
            }
            band.wires.push_back(std::move(wire));
        }
        for (std::size_t cluster = 0; cluster < layout.clusters.size(); ++cluster) {
            const auto [scope, titleWidth] = plan.frames[cluster];
            const Rect rect = layout.clusters[cluster].moved(origin);
            band.frames.push_back({scope, rect, {rect.x + 3, rect.y + 3, double(titleWidth), frameTitleHeight}});
        }
    }

    Diagram& diagram_;
    const MeasureText& measure_;
    const ArrangeOptions& options_;
    LayoutProgress ownProgress_;
    LayoutProgress& progress_;
    std::string worker_;
    std::vector<std::size_t> bandOf_;  ///< By BoxId, as is itemOf_.
    std::vector<int> itemOf_;
    std::vector<BandPlan> plans_;
    std::unordered_map<std::string, std::size_t> jobOfDot_;
    std::vector<Job> jobs_;
    std::map<ValueId, Wire> exits_;  ///< Of the band placed last.
    double left_ = 0;
    double right_ = 0;
};

}  // namespace

void arrange(Diagram& diagram, const MeasureText& measure, const ArrangeOptions& options) {
    Arranger(diagram, measure, options).run();
}

}  // namespace graphstep::layout
