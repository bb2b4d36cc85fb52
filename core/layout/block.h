#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/layout/geometry.h"

namespace graphstep::layout {

/// A piece of a diagram small enough for dot. It holds sizes and no names, so that repeated layers make equal blocks.
struct Block {
    enum class Port : std::uint8_t { None, Entry, Exit };

    struct Item {
        int width = 0;
        int height = 0;
        int cluster = -1;
        Port port = Port::None;  ///< A port is a point on the top or bottom edge, where a value crosses.
    };
    struct Edge {
        int from = 0;
        int to = 0;
        int labelWidth = 0;
        int weight = 1;
    };
    struct Cluster {
        int parent = -1;  ///< Comes before its children.
        int titleWidth = 0;
    };

    std::vector<Item> items;  ///< Each comes after the items that lead to it, but ports come last.
    std::vector<Edge> edges;
    std::vector<Cluster> clusters;
};

/// Its top left corner is the origin.
struct BlockLayout {
    struct Route {
        Curve curve;
        Point label;  ///< Its centre; x is NaN if there is no room for it.
    };

    double width = 0;
    double height = 0;
    std::vector<Point> centers;
    std::vector<Route> routes;
    std::vector<Rect> clusters;  ///< Empty if they were left out.
    bool isSimple = false;
};

[[nodiscard]] std::string toDot(const Block& block, bool withClusters);
/// Reads what the worker printed; none unless it is a whole layout of `block` whose edges all point down.
[[nodiscard]] std::optional<BlockLayout> parseLayout(const Block& block, std::string_view output);

/// One column of items with lanes for edges beside it. Plain, but it cannot fail and nothing overlaps.
[[nodiscard]] BlockLayout simpleLayout(const Block& block);

}  // namespace graphstep::layout
