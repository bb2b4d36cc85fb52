#include "viewers/graph/diagram_style.h"

#include <QFontMetricsF>
#include <QGuiApplication>
#include <array>
#include <cmath>
#include <map>

#include "viewers/theme.h"

namespace graphstep {
namespace {

constexpr int styleCount = int(layout::TextStyle::EdgeLabel) + 1;

QFont makeFont(int pixels, QFont::Weight weight) {
    QFont font = QGuiApplication::font();
    font.setPixelSize(pixels);
    font.setWeight(weight);
    // Widths must be the sum of their letters' and scale with the zoom, or text would outgrow its box.
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setKerning(false);
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
    return font;
}

/// Asking Qt about every string would take longer than the rest of a layout.
class WidthTable {
public:
    WidthTable() {
        for (int style = 0; style < styleCount; ++style) {
            const QFontMetricsF metrics(diagramFont(layout::TextStyle(style)));
            for (char16_t letter = ' '; letter < 0x7F; ++letter) {
                widths_[style][letter] = metrics.horizontalAdvance(QChar(letter));
            }
            for (const char16_t letter : {u'×', u'·', u'…', u'⟨', u'⟩'}) {
                symbolWidths_[style][letter] = metrics.horizontalAdvance(QChar(letter));
            }
        }
    }

    double operator()(std::string_view text, layout::TextStyle style) const {
        const QString letters = toQt(text);
        double total = 0;
        for (const QChar letter : letters) {
            const double width = widthOf(letter.unicode(), int(style));
            if (width == 0) {
                return QFontMetricsF(diagramFont(style)).horizontalAdvance(letters);
            }
            total += width;
        }
        return total;
    }

private:
    /// 0 for a letter that is not in the tables.
    [[nodiscard]] double widthOf(char16_t letter, int style) const {
        if (letter < widths_[style].size()) {
            return widths_[style][letter];
        }
        const auto found = symbolWidths_[style].find(letter);
        return found != symbolWidths_[style].end() ? found->second : 0;
    }

    std::array<std::array<double, 128>, styleCount> widths_{};
    std::array<std::map<char16_t, double>, styleCount> symbolWidths_;
};

}  // namespace

QPainterPath toPath(const layout::Curve& curve) {
    QPainterPath path(toQt(curve.front()));
    for (std::size_t i = 1; i + 2 < curve.size(); i += 3) {
        path.cubicTo(toQt(curve[i]), toQt(curve[i + 1]), toQt(curve[i + 2]));
    }
    return path;
}

QRectF hullOf(const layout::Curve& curve) {
    layout::Point low = curve.front();
    layout::Point high = low;
    for (const layout::Point& point : curve) {
        low = {std::min(low.x, point.x), std::min(low.y, point.y)};
        high = {std::max(high.x, point.x), std::max(high.y, point.y)};
    }
    return QRectF(toQt(low), toQt(high)).adjusted(-1, -1, 1, 1);
}

const QFont& diagramFont(layout::TextStyle style) {
    // A QFont caches for one thread at a time. Never destroyed: a font must not outlive the application.
    thread_local const auto* const fonts =
        new std::array<QFont, styleCount>{makeFont(12, QFont::Normal), makeFont(10, QFont::Bold),
                                          makeFont(10, QFont::Normal), makeFont(10, QFont::Normal)};
    return (*fonts)[int(style)];
}

const layout::MeasureText& diagramTextMeasure() {
    static const layout::MeasureText measure = WidthTable();
    return measure;
}

QColor blend(const QColor& bottom, const QColor& top, double amount) {
    const auto mix = [&](int under, int over) { return qRound(under + (over - under) * amount); };
    return {mix(bottom.red(), top.red()), mix(bottom.green(), top.green()), mix(bottom.blue(), top.blue())};
}

QColor statusColor(DiffStatus status, const ThemeColors& colors) {
    switch (status) {
        case DiffStatus::Match:
            return colors.success;
        case DiffStatus::Unchecked:
            return colors.unchecked;
        case DiffStatus::Inherited:
            return colors.current;
        case DiffStatus::Culprit:
            return colors.error;
    }
    return {};
}

QColor flagColor(Flag::Kind kind, const ThemeColors& colors) {
    switch (kind) {
        case Flag::Kind::Current:
            return colors.current;
        case Flag::Kind::Failed:
            return colors.error;
        case Flag::Kind::NaN:
            return colors.nan;
        case Flag::Kind::Inf:
            return colors.warning;
    }
    return {};
}

QColor titleFill(const layout::Box& box, const BoxMarks& state, const DiagramMarks& marks, const ThemeColors& colors) {
    const QColor neutral = blend(colors.surface, colors.edge, 0.2);
    if (box.kind != layout::BoxKind::Node && box.kind != layout::BoxKind::Group) {
        return neutral;
    }
    switch (marks.coloring) {
        case Coloring::Operator: {
            if (marks.isOfRepair) {
                return state.widened > 0 ? colors.accent : neutral;
            }
            const QColor full = box.kind == layout::BoxKind::Node ? colors.category(box.category)
                                                                  : QColor(colors.dark ? 0x3F5573 : 0x3A4E6B);
            return state.waiting > 0 ? blend(colors.surface, full, colors.dark ? 0.3 : 0.17) : full;
        }
        case Coloring::DiffStatus:
            return statusColor(state.status.value_or(DiffStatus::Unchecked), colors);
        case Coloring::NonFinite:
            return state.hasNaN        ? colors.nan
                   : state.hasInf      ? colors.warning
                   : state.figure == 0 ? colors.success
                                       : neutral;
        default:
            return std::isnan(state.figure) ? neutral : ThemeColors::heat(marks.fraction(state.figure));
    }
}

}  // namespace graphstep
