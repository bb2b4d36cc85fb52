#include "viewers/diff/verdict_banner.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>

#include "core/base/text.h"
#include "core/report/culprit_source.h"
#include "viewers/names.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

void setShortened(QLabel& label, const QString& content, qsizetype mostLetters) {
    const bool isLong = content.size() > mostLetters;
    label.setText(isLong ? content.left(mostLetters) + "…" : content);
    label.setToolTip(isLong ? plainToolTip(content) : QString());
    label.setHidden(content.isEmpty());
}

QString coverageAndNotes(const DiffReport& report) {
    QStringList parts{qs(report.coverageText())};
    if (!report.a.synthetic.empty()) {
        parts << "Values were generated for " + (report.a.synthetic.size() > 3
                                                     ? qs(counted(std::ssize(report.a.synthetic), "tensor"))
                                                     : qs(join(report.a.synthetic, ", ")));
    }
    for (const std::string& note : report.notes) {
        parts << sentence(note);
    }
    return parts.join(". ") + '.';
}

QToolButton* arrow(const char* name, Qt::ArrowType direction, const QString& purpose) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setArrowType(direction);
    button->setToolTip(purpose);
    button->setAccessibleName(purpose);
    return button;
}

}  // namespace

VerdictBanner::VerdictBanner()
    : title_(plainLabel()),
      reason_(plainLabel()),
      layers_(new QLabel),
      detail_(tintedLabel()),
      progress_(new QProgressBar),
      cancel_(new QPushButton("Cancel")),
      inputs_(new QPushButton("Choose Inputs…")),
      map_(new QPushButton("Choose a Map…")),
      retry_(new QPushButton("Try Again")),
      previous_(arrow("previousCulprit", Qt::LeftArrow, "Previous culprit")),
      counter_(plainLabel()),
      next_(arrow("nextCulprit", Qt::RightArrow, "Next culprit")),
      jump_(new QPushButton("Show the Culprit")),
      controls_{progress_, cancel_, inputs_, map_, retry_, previous_, counter_, next_, jump_} {
    QFont large = font();
    large.setPointSizeF(large.pointSizeF() * 1.25);
    large.setBold(true);
    title_->setFont(large);
    title_->setObjectName("verdict");
    reason_->setObjectName("verdictReason");
    detail_->setObjectName("verdictDetail");
    progress_->setFixedSize(220, 10);
    progress_->setTextVisible(false);

    auto* lines = new QVBoxLayout;
    lines->setSpacing(1);
    for (QLabel* label : {title_, reason_, layers_, detail_}) {
        label->setWordWrap(true);
        label->setMinimumWidth(200);
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        lines->addWidget(label);
    }
    layers_->setObjectName("costliestLayers");
    layers_->setTextFormat(Qt::RichText);
    layers_->setTextInteractionFlags(Qt::TextBrowserInteraction);
    connect(layers_, &QLabel::linkActivated, this,
            [this](const QString& pair) { emit pairChosen(pair.toULongLong()); });
    connect(&Theme::instance(), &Theme::changed, this, [this] {
        if (!layers_->isHidden()) {
            showCostliestLayers();
        }
    });
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(54, 7, 12, 8);
    row->addLayout(lines, 1);
    for (QWidget* control : controls_) {
        row->addWidget(control);
    }
    connect(cancel_, &QPushButton::clicked, this, &VerdictBanner::cancelRequested);
    connect(inputs_, &QPushButton::clicked, this, &VerdictBanner::inputsRequested);
    connect(map_, &QPushButton::clicked, this, &VerdictBanner::mapRequested);
    connect(retry_, &QPushButton::clicked, this, &VerdictBanner::retryRequested);
    connect(jump_, &QPushButton::clicked, this, [this] { emit culpritChosen(culprit_); });
    connect(previous_, &QToolButton::clicked, this, [this] { emit culpritChosen(culprit_ - 1); });
    connect(next_, &QToolButton::clicked, this, [this] { emit culpritChosen(culprit_ + 1); });
}

void VerdictBanner::present(const char* icon, QColor ThemeColors::* tint, const QString& title, const QString& reason,
                            const QString& detail, const QList<QWidget*>& controls) {
    icon_ = icon;
    tint_ = tint;
    layers_->hide();
    setShortened(*title_, title, 160);
    setShortened(*reason_, reason, 900);
    setShortened(*detail_, detail, 600);
    for (QWidget* control : controls_) {
        control->setVisible(controls.contains(control));
    }
    update();
}

void VerdictBanner::setRepairAction(QAction* repair) {
    auto* button = new QPushButton(repair->icon(), "Repair");
    button->setToolTip("Find a few of B's regions to take from A, so that the outputs are right again");
    layout()->addWidget(button);
    button->setVisible(repair->isEnabled());
    connect(repair, &QAction::enabledChanged, button, &QWidget::setVisible);
    connect(button, &QPushButton::clicked, repair, &QAction::trigger);
}

void VerdictBanner::showProgress(const QString& title, const QString& stage, double fraction) {
    progress_->setRange(0, fraction < 0 ? 0 : 1000);
    progress_->setValue(int(fraction * 1000));
    present("compare", &ThemeColors::accent, title, stage + "…", {}, {progress_, cancel_});
}

void VerdictBanner::showFailure(const QString& title, const QString& message) {
    present("warning", &ThemeColors::warning, title, message, {}, {inputs_, map_, retry_});
}

void VerdictBanner::showReport(ReportPointer report) {
    report_ = std::move(report);
    const QString reason = sentence(report_->summary);
    const QString detail = coverageAndNotes(*report_);
    if (report_->isLossy) {
        showLossyMatch();
    } else if (report_->verdict == Verdict::Match) {
        present("match", &ThemeColors::success, "Match", reason, detail, {});
    } else if (report_->verdict == Verdict::Inconclusive) {
        present("warning", &ThemeColors::warning, "Inconclusive", reason, detail, {inputs_, map_});
    } else if (report_->culprits.empty()) {
        present("error", &ThemeColors::error, "B departs from A", reason, detail, {});
    } else {
        showCulprit(0);
    }
}

void VerdictBanner::showLossyMatch() {
    // The summary reads "verdict: cost", and names the layers that get links of their own here.
    const QString summary = qs(report_->summary).remove(qs(costliestLayersText(*report_)));
    present("lossy", &ThemeColors::warning, summary.section(": ", 0, 0),
            sentence(summary.section(": ", 1).toStdString()) + ". No node is at fault.", coverageAndNotes(*report_),
            {});
    showCostliestLayers();
}

void VerdictBanner::showCostliestLayers() {
    if (!report_) {
        return;
    }
    QStringList links;
    for (const std::size_t index : costliestPairs(*report_)) {
        const TensorPair& pair = report_->pairs[index];
        const QString name = elidedName(qs(printable(regionName(pair.a))), fontMetrics(), 230);
        links << QString("<a href='%1' style='text-decoration:none'>").arg(index) +
                     coloured(name, Theme::colors().accent) + "</a>&nbsp;<b>" +
                     qs(percentText(pair.effect.value_or(0))) + "</b>";
    }
    layers_->setText("Most is lost at " + links.join(", &nbsp;"));
    layers_->setHidden(links.isEmpty());
}

void VerdictBanner::showCulprit(std::size_t culprit) {
    if (report_->verdict != Verdict::Diverge) {
        return;
    }
    culprit_ = culprit;
    const std::size_t count = report_->culprits.size();
    const Culprit& shown = report_->culprits[culprit];
    const std::vector<std::string>& nodes = shown.b.empty() ? shown.a : shown.b;
    QString title = nodes.empty() ? "An engine fails" : "B departs from A at " + qs(join(nodes, ", "));
    if (report_->b.model && !shown.a.empty() && shown.a != nodes) {
        title += " (" + qs(join(shown.a, ", ")) + " in A)";
    }
    if (shown.pair && !report_->pairs[*shown.pair].b.frames.empty()) {
        title += " in " + qs(describe(report_->pairs[*shown.pair].b.frames));
    }
    if (const std::string source = pythonSourceOf(*report_, shown); !source.empty()) {
        title += " · " + qs(source);
    }
    counter_->setText(QString("Culprit %1 of %2").arg(culprit + 1).arg(count));
    previous_->setEnabled(culprit > 0);
    next_->setEnabled(culprit + 1 < count);
    present("error", &ThemeColors::error, title,
            forWindow(shown.reason) + (report_->scope.empty() ? "" : ". " + sentence(report_->scope)),
            coverageAndNotes(*report_),
            count > 1 ? QList<QWidget*>{previous_, counter_, next_, jump_} : QList<QWidget*>{jump_});
}

void VerdictBanner::paintEvent(QPaintEvent*) {
    const QColor tint = Theme::colors().*tint_;
    QPainter painter(this);
    painter.fillRect(rect(), Theme::colors().surface);
    painter.fillRect(rect(), withAlpha(tint, 28));
    painter.fillRect(0, 0, 4, height(), tint);
    painter.fillRect(0, height() - 1, width(), 1, withAlpha(tint, 110));
    Theme::icon(icon_, tint_).paint(&painter, 15, (height() - 28) / 2, 28, 28);
}

}  // namespace graphstep
