#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/layout/geometry.h"
#include "core/layout/graph_structure.h"

namespace graphstep::layout {

using BoxId = int;
inline constexpr BoxId noBox = -1;

inline constexpr int titleHeight = 24;
inline constexpr int rowHeight = 15;
inline constexpr int rowsPadding = 3;
inline constexpr int textPadding = 8;
inline constexpr int rowGap = 5;
inline constexpr int glyphWidth = 14;
inline constexpr int labelHeight = 12;
inline constexpr int frameTitleHeight = 16;

enum class TextStyle : std::uint8_t { Title, RowLabel, Row, EdgeLabel };
/// The width of a line of text. Called from the layout's thread.
using MeasureText = std::function<double(std::string_view, TextStyle)>;

enum class BoxKind : std::uint8_t {
    Node,
    Group,  ///< A collapsed scope.
    Input,
    Output,
    Outer,      ///< A value made outside what is drawn, or a weight that is an output.
    Undefined,  ///< A value that nothing makes.
    StubIn,     ///< Stands above a consumer for a source that is far away.
    StubOut,    ///< Stands below a source for its far consumers.
};

struct Row {
    std::string label;
    std::string text;
    ValueId value = noValue;    ///< The folded input that the row shows.
    int body = -1;              ///< The body of the node that the row opens.
    bool isActivation = false;  ///< It names an activation that is fused into the node.
};

struct Box {
    BoxKind kind = BoxKind::Node;
    OpCategory category = OpCategory::Other;
    NodeId node = noNode;
    ValueId value = noValue;
    ScopeId group = rootScope;  ///< The scope that a Group stands for.
    ScopeId scope = rootScope;  ///< The open scope around the box.
    std::string title;
    std::vector<Row> rows;
    std::vector<BoxId> farEnds;  ///< Where a stub leads.
    Rect rect;

    [[nodiscard]] bool isStub() const { return kind == BoxKind::StubIn || kind == BoxKind::StubOut; }
    [[nodiscard]] Rect rowRect(int row) const {
        return {rect.x, rect.y + titleHeight + rowsPadding + row * rowHeight, rect.width, rowHeight};
    }
};

/// A value's way from one box to another. Neither is a stub.
struct Link {
    BoxId from = noBox;
    BoxId to = noBox;
    ValueId value = noValue;
    int valueCount = 1;  ///< More when a bundle of values between two groups is drawn as one.
    int labelWidth = 0;
    bool stub = false;  ///< Drawn as a pair of stubs, not as a line.
};

/// The part of a line that lies in one band.
struct Wire {
    ValueId value = noValue;
    int valueCount = 1;
    BoxId from = noBox;
    BoxId to = noBox;  ///< noBox if the line goes on in another wire.
    Curve curve;
    Rect label;  ///< Empty if it has none.
};

/// The outline of the part of an open scope that lies in one band.
struct Frame {
    ScopeId scope = rootScope;
    Rect rect;
    Rect title;
};

/// A horizontal slice of the diagram that was laid out by itself.
struct Band {
    double top = 0;
    double bottom = 0;
    std::vector<BoxId> boxes;
    std::vector<Wire> wires;
    std::vector<Frame> frames;  ///< Outer ones first.
};

struct ViewOptions {
    std::vector<bool> open;        ///< By ScopeId. Empty for GraphStructure::initiallyOpen().
    bool startsAsOutline = false;  ///< With no `open`: a graph that does not fit a screen starts as its outline().
    bool foldShapeArithmetic = false;
    bool showNames = false;
    bool showAttributes = false;
    NodeId focus = noNode;  ///< If set, only the nodes within `focusRadius` links of it are drawn.
    int focusRadius = 2;

    bool operator==(const ViewOptions&) const = default;
};

/// One graph as it is drawn: everything but colours, which depend on the theme and on the run.
struct Diagram {
    std::shared_ptr<const Graph> graph;
    std::shared_ptr<const GraphStructure> structure;
    ViewOptions options;
    std::vector<Box> boxes;
    std::vector<Link> links;
    /// By NodeId: its own box, its collapsed group, or the consumer that it is folded into; noBox outside the focus.
    std::vector<BoxId> boxOfNode;
    /// By ValueId: the box that makes it, or the first that it is folded into.
    std::vector<BoxId> boxOfValue;
    std::vector<Band> bands;  ///< From top to bottom.
    Rect bounds;
    int simpleBands = 0;  ///< Bands that Graphviz did not lay out.

    [[nodiscard]] std::span<const Band> bandsBetween(double top, double bottom) const;
    /// The name of a box's node, scope or value.
    [[nodiscard]] std::string nameOf(BoxId box) const;
    [[nodiscard]] std::string frameTitle(ScopeId scope) const;
};

using DiagramPointer = std::shared_ptr<const Diagram>;

/// Decides the boxes, their sizes and their links. arrange() then gives them places.
[[nodiscard]] Diagram buildDiagram(std::shared_ptr<const Graph> graph, std::shared_ptr<const GraphStructure> structure,
                                   ViewOptions options, const MeasureText& measure);

/// Sets the box's size to fit its text.
void fitToText(Box& box, const MeasureText& measure);

}  // namespace graphstep::layout
