#include "viewers/tensor/statistics_table.h"

#include <cmath>

#include "core/base/text.h"
#include "viewers/widgets.h"

namespace graphstep {

QString statisticsTable(const std::optional<Statistics>& stats, bool isLinked) {
    const ThemeColors& colors = Theme::colors();
    const Statistics figures = stats.value_or(Statistics());
    QString names;
    QString values;
    const auto add = [&](const char* name, const QString& markup) {
        names += "<td>" + coloured(name, colors.mutedText) + "</td>";
        values += "<td style='white-space:nowrap'>" + (stats ? markup : "…") + "</td>";
    };
    const auto real = [](double figure) { return std::isnan(figure) ? "–" : shortNumber(figure); };
    const auto addExtreme = [&](const char* name, double figure) {
        add(name, isLinked && !std::isnan(figure)
                      ? QString("<a href='%1'>%2</a>").arg(name, coloured(real(figure), colors.accent))
                      : real(figure));
    };
    const auto alarm = [](std::int64_t count, const QColor& colour) {
        return count == 0 ? "0" : "<b>" + coloured(qs(groupedDigits(count)), colour) + "</b>";
    };
    addExtreme("min", figures.min);
    addExtreme("max", figures.max);
    add("mean", real(figures.mean));
    add("std", real(figures.deviation));
    add("zeros",
        QString::number(100 * double(figures.zeros) / double(std::max<std::int64_t>(1, figures.count)), 'g', 3) + '%');
    add("NaN", alarm(figures.nan, colors.nan));
    add("Inf", alarm(figures.inf, colors.warning));
    return "<table width='100%' cellspacing='0'><tr>" + names + "</tr><tr>" + values + "</tr></table>";
}

}  // namespace graphstep
