#include "core/layout/block.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/layout/diagram.h"

namespace graphstep::layout {
namespace {

constexpr double pointsPerInch = 72;
constexpr int labelMargin = 4;

/// A label of a given size, which Graphviz needs no font to measure.
std::string blankLabel(int width, int height) {
    return text(R"(label=<<table border="0" cellpadding="0" cellspacing="0" fixedsize="true" width="{}" height="{}">)"
                "<tr><td></td></tr></table>>",
                width, height);
}

void writeCluster(const Block& block, int cluster, std::string& dot) {
    dot += text("subgraph cluster{} {{margin=10;labeljust=l;{};", cluster,
                blankLabel(block.clusters[cluster].titleWidth, frameTitleHeight - 8));
    for (std::size_t i = 0; i < block.items.size(); ++i) {
        if (block.items[i].cluster == cluster) {
            dot += text("{};", i);
        }
    }
    for (int child = cluster + 1; child < std::ssize(block.clusters); ++child) {
        if (block.clusters[child].parent == cluster) {
            writeCluster(block, child, dot);
        }
    }
    dot += "}\n";
}

void writePorts(const Block& block, Block::Port port, std::string& dot) {
    std::string members;
    for (std::size_t i = 0; i < block.items.size(); ++i) {
        if (block.items[i].port == port) {
            members += text("{};", i);
        }
    }
    if (!members.empty()) {
        dot += text("{{rank={};{}}}\n", port == Block::Port::Entry ? "source" : "sink", members);
    }
}

/// Stacks items that have no edge into a grid, where dot would make one long row.
void writeGrid(const Block& block, std::string& dot) {
    constexpr std::size_t columns = 8;
    std::vector<bool> isLinked(block.items.size());
    for (const Block::Edge& edge : block.edges) {
        isLinked[edge.from] = isLinked[edge.to] = true;
    }
    std::vector<std::size_t> lone;
    for (std::size_t i = 0; i < block.items.size(); ++i) {
        if (!isLinked[i]) {
            lone.push_back(i);
        }
    }
    for (std::size_t i = columns; i < lone.size(); ++i) {
        dot += text("{}->{};\n", lone[i - columns], lone[i]);
    }
}

Curve polyline(const std::vector<Point>& corners) {
    Curve curve{corners.front()};
    for (std::size_t i = 1; i < corners.size(); ++i) {
        curve.insert(curve.end(), {corners[i - 1], corners[i], corners[i]});
    }
    return curve;
}

/// Near a cluster's side, dot bends the line between two stacked items although it has left room for a straight one.
void straightenChains(const Block& block, BlockLayout& layout) {
    constexpr double longestGap = 90;
    const auto rectOf = [&](int item) {
        return Rect::around(layout.centers[item], block.items[item].width, block.items[item].height);
    };
    for (std::size_t i = 0; i < block.edges.size(); ++i) {
        const Block::Edge& edge = block.edges[i];
        const Point start{layout.centers[edge.from].x, rectOf(edge.from).bottom()};
        const Point end{start.x, rectOf(edge.to).y};
        if (std::abs(layout.centers[edge.to].x - start.x) > 1 || end.y - start.y > longestGap) {
            continue;
        }
        const Rect line{start.x - 1, start.y + 1, 2, end.y - start.y - 2};
        const Rect label{start.x + labelMargin, layout.routes[i].label.y - labelHeight / 2.0, double(edge.labelWidth),
                         edge.labelWidth > 0 ? labelHeight : 0.0};
        const auto isInTheWay = [&](const Rect& rect) { return rect.overlaps(line) || rect.overlaps(label); };
        bool isFree = true;
        for (int item = 0; item < std::ssize(block.items); ++item) {
            isFree = isFree && !isInTheWay(rectOf(item));
        }
        for (std::size_t other = 0; other < block.edges.size(); ++other) {
            const Block::Edge& rival = block.edges[other];
            isFree = isFree && (other == i ||
                                ((rival.from != edge.from || rival.to != edge.to) &&
                                 !isInTheWay(Rect::around(layout.routes[other].label, rival.labelWidth, labelHeight))));
        }
        if (isFree) {
            layout.routes[i] = {polyline({start, end}), label.center()};
        }
    }
}

/// Makes lines reach the block's edge where they end at a port.
void extendToEdges(const Block& block, BlockLayout& layout) {
    for (std::size_t i = 0; i < block.edges.size(); ++i) {
        Curve& curve = layout.routes[i].curve;
        if (block.items[block.edges[i].from].port == Block::Port::Entry) {
            const Point port = curve.front() = layout.centers[block.edges[i].from];
            curve.insert(curve.begin(), {{port.x, 0}, {port.x, 0}, port});
        }
        if (block.items[block.edges[i].to].port == Block::Port::Exit) {
            const Point port = curve.back() = layout.centers[block.edges[i].to];
            curve.insert(curve.end(), {port, {port.x, layout.height}, {port.x, layout.height}});
        }
    }
}

}  // namespace

std::string toDot(const Block& block, bool withClusters) {
    withClusters = withClusters && !block.clusters.empty();
    std::string dot = text("digraph {{nodesep=0.25;ranksep=0.26;newrank={};\n", withClusters);
    dot += "node[shape=box,fixedsize=true,label=\"\"];edge[arrowhead=none];\n";
    for (std::size_t i = 0; i < block.items.size(); ++i) {
        const Block::Item& item = block.items[i];
        dot += text("{}[width={:.4f},height={:.4f}];\n", i, std::max(item.width, 1) / pointsPerInch,
                    std::max(item.height, 1) / pointsPerInch);
    }
    for (int cluster = 0; withClusters && cluster < std::ssize(block.clusters); ++cluster) {
        if (block.clusters[cluster].parent < 0) {
            writeCluster(block, cluster, dot);
        }
    }
    writePorts(block, Block::Port::Entry, dot);
    writePorts(block, Block::Port::Exit, dot);
    for (std::size_t i = 0; i < block.edges.size(); ++i) {
        const Block::Edge& edge = block.edges[i];
        dot += text("{}->{}[key={},weight={},{}];\n", edge.from, edge.to, i, edge.weight,
                    edge.labelWidth > 0 ? blankLabel(edge.labelWidth + 2 * labelMargin, labelHeight) : "");
    }
    writeGrid(block, dot);
    return dot + "}\n";
}

std::optional<BlockLayout> parseLayout(const Block& block, std::string_view output) {
    BlockLayout layout;
    layout.centers.resize(block.items.size());
    layout.routes.resize(block.edges.size());
    bool isWhole = false;
    for (const std::string_view line : split(output, '\n')) {
        const std::vector<std::string_view> words = split(line, ' ');
        if (words.size() < 2) {
            continue;
        }
        const auto index = std::size_t(parseInteger(words[1]).value_or(-1));
        std::vector<Point> points;
        for (std::size_t i = 2; i + 1 < words.size(); i += 2) {
            const Point point{parseReal(words[i]).value_or(NAN), parseReal(words[i + 1]).value_or(NAN)};
            if (!std::isfinite(point.x) || !std::isfinite(point.y)) {
                return std::nullopt;
            }
            points.push_back({point.x, layout.height - point.y});
        }
        if (words[0] == "g" && points.size() == 1) {
            layout.width = points[0].x;
            layout.height = -points[0].y;
        } else if (words[0] == "n" && points.size() == 1 && index < layout.centers.size()) {
            layout.centers[index] = points[0];
        } else if (words[0] == "e" && points.size() >= 5 && points.size() % 3 == 2 && index < layout.routes.size()) {
            layout.routes[index] = {{points.begin() + 1, points.end()}, points[0]};
        } else if (words[0] == "c" && points.size() == 2 && index < block.clusters.size()) {
            layout.clusters.resize(block.clusters.size());
            layout.clusters[index] = {points[0].x, points[1].y, points[1].x - points[0].x, points[0].y - points[1].y};
        }
        isWhole = words[0] == "z";
    }
    for (std::size_t i = 0; i < block.edges.size(); ++i) {
        isWhole = isWhole && !layout.routes[i].curve.empty() &&
                  layout.centers[block.edges[i].from].y < layout.centers[block.edges[i].to].y;
    }
    if (!isWhole) {
        return std::nullopt;
    }
    straightenChains(block, layout);
    extendToEdges(block, layout);
    return layout;
}

BlockLayout simpleLayout(const Block& block) {
    constexpr double gap = 34;
    constexpr double laneWidth = 7;
    BlockLayout layout{.height = gap / 2, .isSimple = true};
    double column = 0;
    for (const Block::Item& item : block.items) {
        column = std::max<double>(column, item.width);
    }
    for (const Block::Edge& edge : block.edges) {
        column = std::max<double>(column, 2 * (edge.labelWidth + 2 * labelMargin));
    }
    for (const Block::Item& item : block.items) {
        const bool isPort = item.port != Block::Port::None;
        layout.centers.push_back({column / 2, isPort ? 0 : layout.height + gap / 2 + item.height / 2.0});
        layout.height += isPort ? 0 : item.height + gap;
    }
    layout.height += gap / 2;
    for (std::size_t i = 0; i < block.items.size(); ++i) {
        if (block.items[i].port == Block::Port::Exit) {
            layout.centers[i].y = layout.height;
        }
    }

    const auto top = [&](int item) { return layout.centers[item].y - block.items[item].height / 2.0; };
    const auto bottom = [&](int item) { return layout.centers[item].y + block.items[item].height / 2.0; };
    std::vector<std::size_t> byStart(block.edges.size());
    std::ranges::generate(byStart, [next = std::size_t{0}]() mutable { return next++; });
    std::ranges::stable_sort(byStart, {}, [&](std::size_t edge) { return bottom(block.edges[edge].from); });
    std::vector<double> laneEnds;
    std::vector<int> laneOfSource(block.items.size(), -1);
    std::vector<bool> isLabelled(block.items.size());
    layout.routes.resize(block.edges.size());
    for (const std::size_t index : byStart) {
        const Block::Edge& edge = block.edges[index];
        const bool enters = block.items[edge.from].port != Block::Port::None;
        const bool exits = block.items[edge.to].port != Block::Port::None;
        const Point start{column / 2, bottom(edge.from)};
        const Point end{column / 2, top(edge.to)};
        BlockLayout::Route& route = layout.routes[index];
        if (!enters && !exits && end.y - start.y <= gap + 1) {
            route.curve = polyline({start, end});
            // Only one label fits between two boxes.
            route.label = {isLabelled[edge.to] ? NAN : start.x - labelMargin - edge.labelWidth / 2.0, end.y - gap / 2};
            isLabelled[edge.to] = true;
            continue;
        }
        route.label.x = NAN;
        int& lane = laneOfSource[edge.from];
        if (lane < 0 || !enters) {
            lane = int(std::ranges::find_if(laneEnds, [&](double y) { return y < start.y; }) - laneEnds.begin());
            laneEnds.resize(std::max<std::size_t>(laneEnds.size(), lane + 1));
        }
        laneEnds[lane] = std::max(laneEnds[lane], end.y);
        const double x = column + laneWidth * (lane + 2);
        const Point side{(column + block.items[edge.to].width) / 2, end.y + 7};
        std::vector<Point> corners{{x, 0}};
        if (enters) {
            layout.centers[edge.from].x = x;
        } else {
            corners = {{(column + block.items[edge.from].width) / 2, start.y - 7}, {x, start.y - 7}};
        }
        if (exits) {
            layout.centers[edge.to].x = x;
            corners.push_back({x, end.y});
        } else {
            corners.insert(corners.end(), {{x, side.y}, side});
        }
        route.curve = polyline(corners);
    }
    layout.width = column + laneWidth * double(laneEnds.size() + 2);
    return layout;
}

}  // namespace graphstep::layout
