#pragma once

#include <vector>

namespace graphstep::layout {

/// In pixels at a zoom of 1; y grows downwards.
struct Point {
    double x = 0;
    double y = 0;

    [[nodiscard]] Point operator+(Point other) const { return {x + other.x, y + other.y}; }
};

struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    [[nodiscard]] static Rect around(Point center, double width, double height) {
        return {center.x - width / 2, center.y - height / 2, width, height};
    }
    [[nodiscard]] double right() const { return x + width; }
    [[nodiscard]] double bottom() const { return y + height; }
    [[nodiscard]] Point center() const { return {x + width / 2, y + height / 2}; }
    [[nodiscard]] bool overlaps(const Rect& other) const {
        return x < other.right() && other.x < right() && y < other.bottom() && other.y < bottom();
    }
    [[nodiscard]] Rect moved(Point by) const { return {x + by.x, y + by.y, width, height}; }
};

/// Cubic Bézier segments: a start, then two control points and an end for each.
using Curve = std::vector<Point>;

}  // namespace graphstep::layout
