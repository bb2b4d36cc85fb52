#include "viewers/notice_bar.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

#include "viewers/widgets.h"

namespace graphstep {
namespace {

QColor ThemeColors::* tintOf(Severity severity) {
    return severity == Severity::Error     ? &ThemeColors::error
           : severity == Severity::Warning ? &ThemeColors::warning
                                           : &ThemeColors::accent;
}

class Strip : public QWidget {
public:
    explicit Strip(Severity severity) : severity_(severity) {}

protected:
    void paintEvent(QPaintEvent*) override {
        const QColor tint = Theme::colors().*tintOf(severity_);
        QPainter painter(this);
        painter.fillRect(rect(), Theme::colors().surface);
        painter.fillRect(rect(), withAlpha(tint, 32));
        painter.fillRect(0, height() - 1, width(), 1, withAlpha(tint, 110));
        severityIcon(severity_).paint(&painter, 9, (height() - 18) / 2, 18, 18);
    }

private:
    Severity severity_;
};

}  // namespace

QIcon severityIcon(Severity severity) {
    return Theme::icon(qs(name(severity)), tintOf(severity));
}

NoticeBar::NoticeBar(QWidget* parent) : QWidget(parent) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
}

void NoticeBar::post(const QString& topic, const Notice& notice) {
    constexpr qsizetype mostLetters = 600;
    dismiss(topic);
    auto* strip = new Strip(notice.severity);
    auto* row = new QHBoxLayout(strip);
    row->setContentsMargins(36, 5, 4, 6);
    const QString message = forWindow(notice.message.toStdString());
    QLabel* label = plainLabel(message.left(mostLetters) + (message.size() > mostLetters ? "…" : ""));
    label->setWordWrap(true);
    label->setMinimumWidth(120);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    row->addWidget(label, 1);
    for (const Notice::Button& offer : notice.buttons) {
        auto* button = new QPushButton(QString(offer.title).replace("&", "&&"));
        connect(button, &QPushButton::clicked, this, offer.press);
        row->addWidget(button);
    }
    auto* close = new QAction(Theme::icon("dismiss"), "Dismiss", strip);
    connect(close, &QAction::triggered, this, [this, topic] { dismiss(topic); });
    row->addWidget(toolButton(close));
    layout()->addWidget(strip);
    strip->show();
    strips_.insert(topic, strip);
}

void NoticeBar::dismiss(const QString& topic) {
    if (QWidget* strip = strips_.take(topic)) {
        strip->hide();
        strip->deleteLater();
    }
}

void NoticeBar::dismissAll() {
    while (!strips_.isEmpty()) {
        dismiss(QString(strips_.firstKey()));
    }
}

QString NoticeBar::message(const QString& topic) const {
    return strips_.contains(topic) ? strips_[topic]->findChild<QLabel*>()->text() : QString();
}

}  // namespace graphstep
