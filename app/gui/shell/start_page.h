#pragma once

#include "app/gui/shell/page.h"

class QBoxLayout;

namespace graphstep {

class Workspace;

/// What the window shows while no model is open.
class StartPage : public Page {
    Q_OBJECT

public:
    /// The menus show the `usual` commands, which wait for a model, so that they and their keys can be looked up.
    StartPage(Workspace& workspace, const Commands& usual);

    [[nodiscard]] bool hasContent() const override { return true; }
    [[nodiscard]] QString title() const override { return {}; }
    [[nodiscard]] Commands commands() const override { return commands_; }
    [[nodiscard]] NoticeBar& notices() const override { return *notices_; }

protected:
    void showEvent(QShowEvent* event) override;

private:
    Workspace& workspace_;
    Commands commands_;
    NoticeBar* notices_;
    QBoxLayout* recent_;
};

}  // namespace graphstep
