#pragma once

#include <QWidget>

#include "viewers/diff/pair_index.h"
#include "viewers/theme.h"

class QLabel;
class QProgressBar;
class QPushButton;
class QToolButton;

namespace graphstep {

/// Says how a comparison stands: its progress, why it failed, or its verdict with the culprits and the coverage.
class VerdictBanner : public QWidget {
    Q_OBJECT

public:
    VerdictBanner();

    /// A negative fraction is an unknown one.
    void showProgress(const QString& title, const QString& stage, double fraction);
    void showFailure(const QString& title, const QString& message);
    /// For other work than a comparison; it has no buttons.
    void showOutcome(const char* icon, QColor ThemeColors::* tint, const QString& title, const QString& reason,
                     const QString& detail) {
        present(icon, tint, title, reason, detail, {});
    }
    /// Gives it a button, which shows while the action is enabled.
    void setRepairAction(QAction* repair);
    void showReport(ReportPointer report);
    void showCulprit(std::size_t culprit);

signals:
    void culpritChosen(std::size_t culprit);
    void pairChosen(std::size_t pair);
    void cancelRequested();
    void inputsRequested();
    void mapRequested();
    void retryRequested();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void present(const char* icon, QColor ThemeColors::* tint, const QString& title, const QString& reason,
                 const QString& detail, const QList<QWidget*>& controls);

    void showLossyMatch();
    void showCostliestLayers();

    ReportPointer report_;
    std::size_t culprit_ = 0;
    const char* icon_ = "note";
    QColor ThemeColors::* tint_ = &ThemeColors::accent;
    QLabel* title_;
    QLabel* reason_;
    QLabel* layers_;
    QLabel* detail_;
    QProgressBar* progress_;
    QPushButton* cancel_;
    QPushButton* inputs_;
    QPushButton* map_;
    QPushButton* retry_;
    QToolButton* previous_;
    QLabel* counter_;
    QToolButton* next_;
    QPushButton* jump_;
    QList<QWidget*> controls_;
};

}  // namespace graphstep
