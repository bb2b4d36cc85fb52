#include "app/gui/shell/start_page.h"

#include <QAbstractButton>
#include <QBoxLayout>
#include <QFileInfo>
#include <QKeyEvent>
#include <QLabel>
#include <QPainter>
#include <QScrollArea>

#include "app/gui/shell/examples.h"
#include "app/gui/shell/file_choosers.h"
#include "app/gui/shell/settings.h"
#include "app/gui/shell/workspace.h"
#include "core/formats/registry.h"
#include "viewers/notice_bar.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

/// A wide button with an icon, a title and a line of detail.
class Card : public QAbstractButton {
public:
    Card(const char* icon, const QString& title, QString detail) : detail_(std::move(detail)) {
        setIcon(Theme::icon(icon, &ThemeColors::accent));
        setAccessibleName(title);
        setCursor(Qt::PointingHandCursor);
        setAttribute(Qt::WA_Hover);
        setFixedHeight(2 * fontMetrics().height() + 26);
    }

protected:
    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
            click();
        } else {
            QAbstractButton::keyPressEvent(event);
        }
    }

    void paintEvent(QPaintEvent*) override {
        const ThemeColors& colors = Theme::colors();
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(underMouse() || hasFocus() ? colors.accent : colors.border);
        painter.setBrush(isDown() ? colors.window : colors.surface);
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
        icon().paint(&painter, 14, (height() - 24) / 2, 24, 24);
        const QRect lines = rect().adjusted(52, 11, -12, -11);
        painter.setPen(colors.mutedText);
        painter.drawText(lines, Qt::AlignBottom, fontMetrics().elidedText(detail_, Qt::ElideMiddle, lines.width()));
        QFont bold = font();
        bold.setBold(true);
        painter.setFont(bold);
        painter.setPen(colors.text);
        painter.drawText(lines, Qt::AlignTop,
                         painter.fontMetrics().elidedText(accessibleName(), Qt::ElideMiddle, lines.width()));
    }

private:
    QString detail_;
};

QLabel* largeLabel(const QString& content, double scale) {
    QLabel* label = plainLabel(content);
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setBold(true);
    label->setFont(font);
    return label;
}

}  // namespace

StartPage::StartPage(Workspace& workspace, const Commands& usual)
    : workspace_(workspace),
      commands_{.exports = usual.exports, .views = usual.views, .debug = usual.debug},
      notices_(new NoticeBar),
      recent_(new QVBoxLayout) {
    auto* logo = new QLabel;
    logo->setPixmap(QIcon(":/icons/graphstep.svg").pixmap(QSize(64, 64), devicePixelRatio()));
    auto* heading = new QGridLayout;
    heading->setHorizontalSpacing(16);
    heading->setVerticalSpacing(0);
    heading->addWidget(logo, 0, 0, 2, 1);
    heading->addWidget(largeLabel("graphstep", 2.4), 0, 1);
    heading->addWidget(tintedLabel("Step through a neural network, look at every tensor, and find the node at fault."),
                       1, 1);
    heading->setColumnStretch(1, 1);

    QStringList formats;
    for (const Dialect* dialect : dialects()) {
        formats << qs(dialect->title);
    }
    auto* open =
        new Card("open", "Open a model…", "Or drop one here, or two to compare: " + formats.join(", ") + " or a trace");
    connect(open, &Card::clicked, this, [this] { askToOpen(workspace_, window()); });

    auto* tryOut = new QVBoxLayout;
    tryOut->setSpacing(8);
    recent_->setSpacing(8);
    for (const Example& example : examples()) {
        auto* card = new Card(example.icon, example.title, example.description);
        card->setObjectName(example.file);
        connect(card, &Card::clicked, this, [this, &example] { workspace_.openExample(example); });
        tryOut->addWidget(card);
    }
    tryOut->addStretch();

    auto* content = new QWidget;
    content->setMaximumWidth(800);
    auto* grid = new QGridLayout(content);
    grid->setHorizontalSpacing(24);
    grid->setVerticalSpacing(8);
    grid->addLayout(heading, 0, 0, 1, 2);
    grid->addWidget(open, 2, 0, 1, 2);
    grid->addWidget(largeLabel("Examples", 1.15), 4, 0);
    grid->addWidget(largeLabel("Recent", 1.15), 4, 1);
    grid->addLayout(tryOut, 5, 0);
    grid->addLayout(recent_, 5, 1);
    for (const int index : {0, 1}) {
        grid->setRowMinimumHeight(2 * index + 1, 16);
        grid->setColumnStretch(index, 1);
    }

    auto* centred = new QHBoxLayout;
    centred->addWidget(content);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(notices_);
    auto* whole = new QWidget;
    auto* column = new QVBoxLayout(whole);
    column->addStretch(2);
    column->addLayout(centred);
    column->addStretch(3);
    auto* scroller = new QScrollArea;
    scroller->setWidget(whole);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setFocusPolicy(Qt::NoFocus);
    layout->addWidget(scroller, 1);
    setFocusPolicy(Qt::StrongFocus);
    connect(&workspace.debugger(), &Debugger::modelChanged, notices_, &NoticeBar::dismissAll);
}

void StartPage::showEvent(QShowEvent*) {
    while (const QLayoutItem* item = recent_->takeAt(0)) {
        delete item->widget();
        delete item;
    }
    constexpr qsizetype mostCards = 5;
    const QList<RecentComparison> comparisons = settings::recentComparisons().mid(0, 2);
    const QStringList files = settings::recentFiles().mid(0, mostCards - comparisons.size());
    for (const QString& path : files) {
        auto* card = new Card("restart", QFileInfo(path).fileName(), QFileInfo(path).path());
        card->setToolTip(plainToolTip(path));
        connect(card, &Card::clicked, this, [this, path] { workspace_.open({path}); });
        recent_->addWidget(card);
    }
    for (const RecentComparison& comparison : comparisons) {
        auto* card = new Card("compare", comparison.title(), QFileInfo(comparison.b.path).path());
        card->setToolTip(plainToolTip(comparison.a + '\n' + comparison.b.path));
        connect(card, &Card::clicked, this, [this, comparison] { workspace_.openComparison(comparison); });
        recent_->addWidget(card);
    }
    if (recent_->isEmpty()) {
        recent_->addWidget(tintedLabel("The models that you open will be listed here."));
    }
    recent_->addStretch();
    setFocus();
}

}  // namespace graphstep
