#pragma once

#include <QWidget>

class QBoxLayout;

namespace graphstep {

class NoticeBar;
struct Example;

/// What the window shows while no model is open.
class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage();

    [[nodiscard]] NoticeBar& notices() const { return *notices_; }

signals:
    void browseRequested();
    void fileChosen(const QString& path);
    void exampleChosen(const graphstep::Example& example);

protected:
    void showEvent(QShowEvent* event) override;

private:
    NoticeBar* notices_;
    QBoxLayout* recent_;
};

}  // namespace graphstep
