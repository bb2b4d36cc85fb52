#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/report/report.h"

namespace graphstep {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2330; max-width: 72em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.4em } h2, summary { font-size: 1.1em; font-weight: 600; margin-top: 1.6em }
table { border-collapse: collapse; width: 100%; font-size: 13px; margin-top: .5em }
th, td { text-align: left; padding: .25em .6em; border-bottom: 1px solid #dde1e8; white-space: nowrap }
.long { white-space: normal; overflow-wrap: anywhere }
.verdict { padding: .8em 1em; border-left: 6px solid #8a93a3; background: #f1f3f6 }
.verdict.match { border-color: #009e73; background: #e7f6f1 }
.verdict.diverge { border-color: #d55e00; background: #fcede1 }
tr.culprit { background: #fcede1; font-weight: 600 } tr.inherited { background: #fdf8e4 }
svg { width: 100%; font-size: 12px }
)";

std::string escaped(std::string_view raw) {
    std::string html;
    for (const char letter : printable(raw)) {
        html += letter == '<'   ? "&lt;"
                : letter == '>' ? "&gt;"
                : letter == '&' ? "&amp;"
                : letter == '"' ? "&quot;"
                                : std::string(1, letter);
    }
    return html;
}

std::string row(const std::vector<std::string>& cells, std::string_view kind = "", std::string_view tag = "td") {
    std::string html = text("<tr class=\"{}\">", kind);
    for (const std::string& cell : cells) {
        constexpr std::size_t longestUnbroken = 24;
        html += text("<{0}{1}>{2}</{0}>", tag, cell.size() > longestUnbroken ? R"( class="long")" : "", escaped(cell));
    }
    return html + "</tr>\n";
}

std::string table(std::string_view title, const std::vector<std::string>& columns, const std::string& rows,
                  bool isOpen = true) {
    return rows.empty() ? ""
                        : text("<details{}><summary>{}</summary><table>\n{}{}</table></details>\n",
                               isOpen ? " open" : "", escaped(title), row(columns, "", "th"), rows);
}

/// Total and local error along the graph, on a logarithmic axis from 1e-8 to 10.
std::string plot(const DiffReport& report) {
    const auto x = [&](std::size_t i) { return 50 + 940 * (double(i) + 0.5) / double(report.pairs.size()); };
    const auto y = [](double error) {
        return 30 + 20 * (1 - std::clamp(std::log10(std::max(error, 1e-8)), -8.0, 1.0));
    };
    std::string svg =
        R"(<h2>Error along the graph</h2><svg viewBox="0 0 1000 220" role="img"><text x="50" y="14" fill="#0072b2">total error (line)</text>)"
        R"(<text x="180" y="14" fill="#555">local error (dots)</text><text x="310" y="14" fill="#d55e00">culprit</text>)";
    for (int exponent = -8; exponent <= 0; exponent += 2) {
        svg += text(
            R"(<path d="M50 {0}H990" stroke="#dde1e8"/><text x="44" y="{0}" dy="4" text-anchor="end">1e{1}</text>)",
            y(std::pow(10, exponent)), exponent);
    }
    std::string line;
    for (std::size_t i = 0; i < report.pairs.size(); ++i) {
        const TensorPair& pair = report.pairs[i];
        const bool isCulprit = pair.status == PairStatus::Culprit;
        line += text("{:.1f},{:.1f} ", x(i), y(pair.total.relative));
        if (pair.local) {
            svg += text(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"><title>{}</title></circle>)", x(i),
                        y(pair.local->relative), isCulprit ? 6 : 2.5, isCulprit ? "#d55e00" : "#555",
                        escaped(pair.a.tensor));
        }
    }
    return svg + text(R"(<polyline points="{}" fill="none" stroke="#0072b2" stroke-width="1.5"/></svg>)", line);
}

std::string searchTables(const DiffReport& report) {
    std::string rows;
    for (const ProbeRecord& probe : report.probing.probes) {
        rows += row({probe.inputs, std::string(name(probe.outcome)), errorText(probe.error)});
    }
    for (const std::string& branch : report.probing.untakenBranches) {
        rows += row({branch, "never ran", ""});
    }
    std::string html = table("Probes", {"Inputs", "Outcome", "Error of the worst output"}, rows);
    if (!report.sampling) {
        return html;
    }
    rows.clear();
    for (const SampleRecord& sample : report.sampling->samples) {
        rows += row({sample.name, errorText(sample.relativeError), text("{:.6f}", sample.cosine),
                     sample.top1Agreement ? percentText(*sample.top1Agreement) : ""});
    }
    html += table("Samples, the worst first", {"Sample", "Relative error", "Cosine", "Top-1 agreement"}, rows, false);
    rows.clear();
    for (const SkippedSample& sample : report.sampling->skipped) {
        rows += row({sample.name, sample.reason});
    }
    return html + table("Samples that were skipped", {"Sample", "Why"}, rows);
}

}  // namespace

std::string toHtml(const DiffReport& report) {
    const std::string title = escaped(fileName(report.a.path) + " against " + fileName(report.b.path));
    std::string html = text(
        "<!doctype html>\n<html lang=\"en\"><meta "
        "charset=\"utf-8\"><title>{0}</title><style>{1}</style>\n<h1>{0}</h1>\n",
        title, style);
    html += text("<p class=\"verdict {0}\"><b>{0}:</b> {1}</p>\n<p>A is {2} ({3}) and B is {4} ({5}). {6}.</p>\n",
                 name(report.verdict), escaped(report.summary), escaped(report.a.path), report.a.format,
                 escaped(report.b.path), report.b.format, escaped(report.coverageText()));
    for (const ComparedSide* side : {&report.a, &report.b}) {
        html +=
            side->synthetic.empty() ? "" : "<p>Generated values: " + escaped(join(side->synthetic, ", ")) + "</p>\n";
    }
    for (const auto& [label, side] : {std::pair("A", &report.a), std::pair("B", &report.b)}) {
        html += side->engine.empty() ? "" : text("<p>{} runs on {}.</p>\n", label, escaped(side->engine));
    }
    for (const std::string& note : report.notes) {
        html += "<p>Note: " + escaped(note) + "</p>\n";
    }
    std::string rows;
    for (const Culprit& culprit : report.culprits) {
        rows += row({join(culprit.b, ", "), join(culprit.a, ", "), culprit.reason});
    }
    html += table("Faults, in order", {"In B", "In A", "Why"}, rows) + (report.pairs.empty() ? "" : plot(report));

    rows.clear();
    for (const OutputComparison& output : report.outputs) {
        rows += row({output.a, output.b, errorText(output.relativeError), text("{:.3g}", output.maxAbsError),
                     text("{:.6f}", output.cosine), output.top1Agreement ? percentText(*output.top1Agreement) : ""});
    }
    html +=
        table("Outputs", {"In A", "In B", "Relative error", "Largest difference", "Cosine", "Top-1 agreement"}, rows);

    html += searchTables(report);

    rows.clear();
    const std::span<const std::size_t> ranking = report.precisionRanking;
    for (const std::size_t i : ranking.first(std::min<std::size_t>(ranking.size(), 20))) {
        const TensorPair& pair = report.pairs[i];
        rows += row({percentText(*pair.effect), text("{:.1f} dB", decibels(pair.local->relative)), regionName(pair.b),
                     regionName(pair.a), pair.precision});
    }
    html += table("Regions whose rounding costs the outputs most",
                  {"Effect on the outputs", "Local signal to noise", "In B", "In A", "Precision"}, rows);

    rows.clear();
    for (const TensorPair& pair : report.pairs) {
        rows += row({pair.a.tensor + (pair.a.frames.empty() ? "" : " in " + describe(pair.a.frames)), pair.b.tensor,
                     pair.a.type, std::string(name(pair.matchedBy)), std::string(name(pair.status)),
                     errorText(pair.total.relative), pair.local ? errorText(pair.local->relative) : "unknown",
                     errorText(pair.tolerance)},
                    name(pair.status));
    }
    html += table(
        "Pairs",
        {"Tensor of A", "Tensor of B", "Type", "Paired by", "Status", "Total error", "Local error", "Tolerance"}, rows);

    rows.clear();
    for (const NodeChange& change : report.changes) {
        rows += row({std::string(name(change.kind)), change.op, change.a, change.b, join(change.details, "; ")});
    }
    html += table(text("Changed nodes ({})", report.changes.size()), {"Change", "Operator", "In A", "In B", "Details"},
                  rows, report.pairs.empty());

    rows.clear();
    for (const auto& [label, side] : {std::pair("A", &report.a), std::pair("B", &report.b)}) {
        for (const std::string& tensor : side->coverage.unchecked) {
            rows += row({label, tensor});
        }
    }
    return html + table("Unchecked tensors", {"Side", "Tensor"}, rows, false) + "</html>\n";
}

}  // namespace graphstep
