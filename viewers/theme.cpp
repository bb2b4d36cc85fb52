#include "viewers/theme.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QProxyStyle>
#include <QStyleHints>
#include <QStyleOption>
#include <QSvgRenderer>
#include <algorithm>
#include <array>

namespace graphstep {
namespace {

class TintedIconEngine : public QIconEngine {
public:
    TintedIconEngine(const QString& name, QColor ThemeColors::* tint)
        : path_(QStringLiteral(":/icons/%1.svg").arg(name)), tint_(tint) {}

    [[nodiscard]] QIconEngine* clone() const override { return new TintedIconEngine(*this); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatio(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        QColor color = mode == QIcon::Selected ? ThemeColors::textOn(Theme::colors().accent) : Theme::colors().*tint_;
        if (mode == QIcon::Disabled) {
            color = Theme::colors().text;
            color.setAlphaF(0.3F);
        }
        const QString key =
            QStringLiteral("%1 %2 %3 %4").arg(path_).arg(size.width()).arg(size.height()).arg(color.rgba());
        QPixmap result;
        if (size.isEmpty() || QPixmapCache::find(key, &result)) {
            return result;
        }
        result = QPixmap(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        QSvgRenderer renderer(path_);
        renderer.setAspectRatioMode(Qt::KeepAspectRatio);
        renderer.render(&painter);
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(result.rect(), color);
        painter.end();
        QPixmapCache::insert(key, result);
        return result;
    }

private:
    QString path_;
    QColor ThemeColors::* tint_;
};

/// Fusion is the one style that takes all its colours from the palette. It outlines fields in a darker shade of the
/// window, which a dark theme hides.
class OutlinedFusion : public QProxyStyle {
public:
    OutlinedFusion() : QProxyStyle(QStringLiteral("Fusion")) {}

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* details) const override {
        // Qt's own icons belong to no theme.
        return hint == SH_DialogButtonBox_ButtonsHaveIcons ? 0 : QProxyStyle::styleHint(hint, option, widget, details);
    }

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        if (element == PE_FrameLineEdit || element == PE_IndicatorCheckBox) {
            outline(*option, *painter);
        }
    }

    void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                            const QWidget* widget) const override {
        QProxyStyle::drawComplexControl(control, option, painter, widget);
        if (control == CC_SpinBox) {
            outline(*option, *painter);
        }
    }

private:
    static void outline(const QStyleOption& option, QPainter& painter) {
        if (!Theme::colors().dark || option.state.testFlag(State_HasFocus)) {
            return;
        }
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Theme::colors().border.lighter(option.state.testFlag(State_Enabled) ? 135 : 100));
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 2, 2);
        painter.restore();
    }
};

QPalette paletteOf(const ThemeColors& colors) {
    QPalette palette(colors.dark ? colors.window.lighter(130) : colors.window, colors.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, colors.text);
        palette.setColor(QPalette::Disabled, role, colors.unchecked);
    }
    for (const auto role : {QPalette::Highlight, QPalette::Accent, QPalette::Link, QPalette::LinkVisited}) {
        palette.setColor(role, colors.accent);
    }
    palette.setColor(QPalette::HighlightedText, ThemeColors::textOn(colors.accent));
    palette.setColor(QPalette::Base, colors.surface);
    palette.setColor(QPalette::AlternateBase, colors.window);
    palette.setColor(QPalette::ToolTipBase, colors.surface);
    palette.setColor(QPalette::PlaceholderText, colors.mutedText);
    palette.setColor(QPalette::Mid, colors.border);
    return palette;
}

QRgb fillOf(OpCategory category) {
    switch (category) {
        case OpCategory::Layer:
            return 0x2B4C8C;
        case OpCategory::Attention:
            return 0x6A3EA6;
        case OpCategory::Activation:
            return 0x1478A8;
        case OpCategory::Pool:
            return 0x2E7345;
        case OpCategory::Normalization:
            return 0x14737A;
        case OpCategory::Math:
            return 0x475262;
        case OpCategory::Reduction:
            return 0x80407A;
        case OpCategory::Shape:
            return 0x75664F;
        case OpCategory::Tensor:
            return 0x5B7022;
        case OpCategory::Quantization:
            return 0x5A52A8;
        case OpCategory::Control:
            return 0x856B0E;
        case OpCategory::Constant:
            return 0x6E7580;
        case OpCategory::Other:
            return 0x33373E;
    }
    return {};
}

}  // namespace

QColor ThemeColors::category(OpCategory category) const {
    const QColor fill(fillOf(category));
    return dark ? fill.lighter(category == OpCategory::Other ? 150 : 112) : fill;
}

QColor ThemeColors::heat(double fraction) {
    constexpr std::array<QRgb, 5> stops{0xFCF3C4, 0xB5DFA8, 0x4FB0C4, 0x3660B0, 0x3B1470};
    const double place = (fraction > 0 ? std::min(fraction, 1.0) : 0) * (stops.size() - 1);
    const std::size_t low = std::min(std::size_t(place), stops.size() - 2);
    const auto mix = [&](int (*channel)(QRgb)) {
        return qRound(channel(stops[low]) + (channel(stops[low + 1]) - channel(stops[low])) * (place - double(low)));
    };
    return {mix(qRed), mix(qGreen), mix(qBlue)};
}

QColor ThemeColors::textOn(const QColor& background) {
    const double luma = 0.299 * background.redF() + 0.587 * background.greenF() + 0.114 * background.blueF();
    return luma > 0.56 ? QColor(0x14171C) : QColor(Qt::white);
}

Theme::Theme() {
    connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, this, [this] {
        if (mode_ == Mode::System) {
            apply(mode_);
        }
    });
}

Theme& Theme::instance() {
    static Theme theme;
    return theme;
}

const ThemeColors& Theme::colors() {
    return instance().dark_ ? dark() : light();
}

// The status colours follow Okabe and Ito's palette.
const ThemeColors& Theme::light() {
    static const ThemeColors colors{.dark = false,
                                    .window = 0xF1F2F5,
                                    .canvas = 0xFAFAFB,
                                    .surface = 0xFFFFFF,
                                    .border = 0xCDD1D9,
                                    .text = 0x1C2027,
                                    .mutedText = 0x606875,
                                    .edge = 0x737B88,
                                    .accent = 0x1769D1,
                                    .producer = 0x9A45D6,
                                    .consumer = 0x0090A3,
                                    .current = 0xF2B200,
                                    .success = 0x00876A,
                                    .warning = 0xC98A00,
                                    .error = 0xCF3F0A,
                                    .nan = 0xB83C96,
                                    .unchecked = 0x9AA0AA};
    return colors;
}

const ThemeColors& Theme::dark() {
    static const ThemeColors colors{.dark = true,
                                    .window = 0x25282E,
                                    .canvas = 0x181A1E,
                                    .surface = 0x1F2227,
                                    .border = 0x434852,
                                    .text = 0xE4E7EC,
                                    .mutedText = 0x9FA6B2,
                                    .edge = 0x858D9A,
                                    .accent = 0x62AEFF,
                                    .producer = 0xC592FF,
                                    .consumer = 0x45D6E6,
                                    .current = 0xFFD23F,
                                    .success = 0x2FC49E,
                                    .warning = 0xEBB13A,
                                    .error = 0xFF7440,
                                    .nan = 0xE883CB,
                                    .unchecked = 0x737A86};
    return colors;
}

QIcon Theme::icon(const QString& name, QColor ThemeColors::* tint) {
    return QIcon(new TintedIconEngine(name, tint));
}

void Theme::apply(Mode mode) {
    mode_ = mode;
    dark_ = mode == Mode::System ? QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark
                                 : mode == Mode::Dark;
    QApplication::setStyle(new OutlinedFusion);
    QApplication::setPalette(paletteOf(colors()));
    emit changed();
}

}  // namespace graphstep
