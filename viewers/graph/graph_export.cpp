#include "viewers/graph/graph_export.h"

#include <QBuffer>
#include <QFileDialog>
#include <QFontInfo>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>
#include <cmath>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/platform/streams.h"
#include "viewers/graph/diagram_painter.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

class PictureWriter {
public:
    explicit PictureWriter(const Picture& picture) : picture_(picture), bounds_(picture.bounds) {}

    void writeSvg(QBuffer& device) const {
        QSvgGenerator generator;
        generator.setOutputDevice(&device);
        generator.setResolution(96);
        generator.setSize(bounds_.size().toSize());
        generator.setViewBox(QRectF({}, bounds_.size()));
        generator.setTitle(QStringLiteral("Graph"));
        generator.setDescription(QStringLiteral("Drawn by graphstep"));
        paint(QPainter(&generator), bounds_, 1);
        // Browsers do not know Qt's alias "Sans Serif", and would fall back on a serif.
        const QFont& font = diagramFont({});
        const auto attribute = [](const QString& families) { return ("font-family=\"" + families + '"').toUtf8(); };
        device.buffer().replace(attribute(font.family()),
                                attribute("'" + QFontInfo(font).family().toHtmlEscaped() + "', sans-serif"));
    }

    /// Returns the scale: 2 for a small graph, and less where image viewers would refuse the size.
    double writePng(QIODevice& device) const {
        constexpr double longestSide = 32000;
        constexpr double mostPixels = 60e6;
        const double scale = std::min({2.0, longestSide / std::max(bounds_.width(), bounds_.height()),
                                       std::sqrt(mostPixels / bounds_.width() / bounds_.height())});
        QImage image((bounds_.size() * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
        image.fill(picture_.background);
        paint(QPainter(&image), bounds_, scale);
        if (!image.save(&device, "PNG", 80)) {
            fail(ErrorKind::Limit, "cannot make an image of {} by {} pixels", image.width(), image.height());
        }
        return scale;
    }

    void writePdf(QIODevice& device) const {
        constexpr double longestSide = 14400;  // The most that PDF readers must accept, in points.
        const double scale = std::min(1.0, longestSide / bounds_.width());
        const int pages = int(std::ceil(bounds_.height() * scale / longestSide));
        QRectF page(bounds_.topLeft(), QSizeF(bounds_.width(), bounds_.height() / pages));
        QPdfWriter writer(&device);
        writer.setCreator(QStringLiteral("graphstep"));
        writer.setResolution(72);
        writer.setPageSize(QPageSize(page.size() * scale, QPageSize::Point, {}, QPageSize::ExactMatch));
        writer.setPageMargins({});
        QPainter painter(&writer);
        for (int index = 0; index < pages; ++index, page.translate(0, page.height())) {
            if (index > 0) {
                writer.newPage();
            }
            paint(painter, page, scale);
        }
    }

private:
    void paint(QPainter&& painter, const QRectF& area, double scale) const { paint(painter, area, scale); }

    void paint(QPainter& painter, const QRectF& area, double scale) const {
        painter.setTransform(QTransform::fromScale(scale, scale).translate(-area.x(), -area.y()));
        painter.fillRect(area, picture_.background);
        picture_.paint(painter, area, scale);
    }

    const Picture& picture_;
    QRectF bounds_;
};

/// It refers to its arguments.
Picture pictureOf(std::span<const layout::Sheet> sheets, const GraphFacts& facts, Coloring coloring,
                  const ThemeColors& colors) {
    std::vector<DiagramMarks> marks;
    QRectF bounds(0, 0, 1, 1);
    for (const layout::Sheet& sheet : sheets) {
        marks.push_back(markDiagram(*sheet.diagram, facts, coloring));
        bounds |= toQt(sheet.diagram->bounds.moved(sheet.origin));
        bounds |= QRectF(sheet.origin.x, 0, diagramTextMeasure()(sheet.title, layout::TextStyle::Title), 1);
    }
    constexpr double margin = 24;
    constexpr double flagRoom = 100;
    bounds.adjust(facts.snapshot ? -flagRoom : -margin, -margin, margin, margin);
    auto paint = [sheets, marks = std::move(marks), &facts, &colors](QPainter& painter, const QRectF& area,
                                                                     double scale) {
        const Highlight nothing;
        const QTransform toDevice = painter.transform();
        for (std::size_t i = 0; i < sheets.size(); ++i) {
            const layout::Sheet& sheet = sheets[i];
            painter.setTransform(QTransform(toDevice).translate(sheet.origin.x, sheet.origin.y));
            painter.setFont(diagramFont(layout::TextStyle::Title));
            painter.setPen(colors.mutedText);
            painter.drawText(QPointF(0, -layout::sheetTitleHeight / 2.0), toQt(sheet.title));
            paintDiagram(painter, {*sheet.diagram, marks[i], facts, colors, nothing},
                         area.translated(-toQt(sheet.origin)), scale);
        }
    };
    return {bounds, colors.canvas, std::move(paint)};
}

std::string formatOf(const std::string& path) {
    return fileExtension(path).empty() && isStream(path) ? ".svg" : fileExtension(path);
}

}  // namespace

QString chooseExportPath(QWidget* parent, const QString& title, const Model& model) {
    QFileDialog dialog(parent, title, QFileInfo(toQt(model.path)).completeBaseName());
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters({"SVG drawing (*.svg)", "PNG image (*.png)", "PDF document (*.pdf)",
                           "Graphviz source (*.dot)", "JSON positions (*.json)"});
    dialog.setDefaultSuffix(QStringLiteral("svg"));
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog,
                     [&dialog](const QString& filter) { dialog.setDefaultSuffix(filter.section('.', -1).chopped(1)); });
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().front() : QString();
}

void requireExportFormat(const std::string& path) {
    const std::string extension = formatOf(path);
    for (const std::string_view known : {".svg", ".png", ".pdf", ".dot", ".json"}) {
        if (extension == known) {
            return;
        }
    }
    fail(ErrorKind::InvalidInput,
         "cannot tell a format from '{}': the name must end in .svg, .png, .pdf, .dot or .json", fileName(path));
}

std::string exportSheets(const std::string& path, std::span<const layout::Sheet> sheets, const GraphFacts& facts,
                         Coloring coloring, const ThemeColors& colors) {
    requireExportFormat(path);
    const std::string extension = fileExtension(path);
    if (extension == ".json" || extension == ".dot") {
        writeFile(path, extension == ".json" ? layout::toJson(sheets) : layout::toDot(sheets));
        return {};
    }
    return writePicture(path, pictureOf(sheets, facts, coloring, colors));
}

std::string writePicture(const std::string& path, const Picture& picture) {
    const std::string extension = formatOf(path);
    const PictureWriter writer(picture);
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    std::string remark;
    if (extension == ".svg") {
        writer.writeSvg(buffer);
    } else if (extension == ".pdf") {
        writer.writePdf(buffer);
    } else if (const double scale = writer.writePng(buffer); scale < 0.6) {
        remark =
            text("the graph was shrunk to {:.2g}% to fit an image; SVG and PDF keep its text readable", scale * 100);
    }
    writeFile(path, {buffer.data().constData(), std::size_t(buffer.size())});
    return remark;
}

}  // namespace graphstep
