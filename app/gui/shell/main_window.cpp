#include "app/gui/shell/main_window.h"

#include <QActionGroup>
#include <QApplication>
#include <QDropEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>
#include <algorithm>
#include <array>

#include "app/gui/debug/inputs_dialog.h"
#include "app/gui/diff/compare_dialog.h"
#include "app/gui/pages.h"
#include "app/gui/shell/engine_menu.h"
#include "app/gui/shell/examples.h"
#include "app/gui/shell/file_choosers.h"
#include "app/gui/shell/help_dialogs.h"
#include "app/gui/shell/page.h"
#include "app/gui/shell/settings.h"
#include "app/gui/shell/status_line.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

struct ThemeChoice {
    const char* key;
    const char* title;
    Theme::Mode mode;
};
constexpr std::array themes{ThemeChoice{"system", "As the &System", Theme::Mode::System},
                            ThemeChoice{"light", "&Light", Theme::Mode::Light},
                            ThemeChoice{"dark", "&Dark", Theme::Mode::Dark}};

const ThemeChoice& rememberedTheme() {
    const QString key = settings::value("theme").toString();
    const auto found = std::ranges::find_if(themes, [&](const ThemeChoice& theme) { return key == theme.key; });
    return found != themes.end() ? *found : themes.front();
}

QStringList localFiles(const QMimeData& dragged) {
    QStringList paths;
    for (const QUrl& url : dragged.urls()) {
        if (url.isLocalFile()) {
            paths << url.toLocalFile();
        }
    }
    return paths;
}

void refill(QMenu* menu, const ActionGroups& groups) {
    menu->clear();
    for (const QList<QAction*>& group : groups) {
        menu->addActions(group);
        menu->addSeparator();
    }
}

}  // namespace

MainWindow::MainWindow() {
    Theme::instance().apply(rememberedTheme().mode);
    // Below what the panels ask for they are cramped, which is better than a window that leaves the screen.
    setMinimumSize(640, 400);
    stack_ = new QStackedWidget;
    setCentralWidget(stack_);
    pages_ = makePages(workspace_);
    for (Page* page : pages_) {
        stack_->addWidget(page);
        connect(page, &Page::announced, this, [this](const QString& message) { status_->showMessage(message, 8000); });
    }
    status_ = new StatusLine(workspace_.debugger());
    setStatusBar(status_);
    setAcceptDrops(true);

    makeFileMenu();
    makeViewMenu();
    debugMenu_ = menuBar()->addMenu("&Debug");
    QMenu* help = menuBar()->addMenu("&Help");
    help->addAction("&Keyboard Shortcuts", Qt::Key_F1, this, [this] { showShortcuts(*menuBar(), this); });
    help->addAction("&About graphstep", this, [this] { showAbout(this); });

    connect(&workspace_, &Workspace::changed, this, &MainWindow::showPage);
    connect(&workspace_, &Workspace::noticed, this,
            [this](const QString& topic, const Notice& notice) { page().notices().post(topic, notice); });

    connect(&workspace_, &Workspace::debuggingRequested, this, &MainWindow::debugInOwnWindow);
    connect(&workspace_, &Workspace::inputsRequested, this, [this] { askForInputs(workspace_.debugger(), this); });
    if (!restoreGeometry(settings::value("geometry").toByteArray())) {
        const QSize room = screen()->availableSize();
        resize(QSize(1280, 800).expandedTo(room * 0.75).boundedTo(room * 0.95));
    }
    showPage();
}

MainWindow::~MainWindow() {
    // The pages point into the debugger's model, and Qt would delete them after it.
    workspace_.debugger().interrupt();
    delete statusBar();
    delete stack_;
}

Page& MainWindow::page() const {
    return *static_cast<Page*>(stack_->currentWidget());
}

MainWindow& MainWindow::openWindow() {
    auto* other = new MainWindow;
    other->setAttribute(Qt::WA_DeleteOnClose);
    other->resize(size());
    other->show();
    return *other;
}

void MainWindow::debugInOwnWindow(const RunHandover& run) {
    if (debugging_) {
        debugging_->close();
    }
    MainWindow* other = debugging_ = &openWindow();
    const auto goBack = [other, comparison = QPointer(this)] {
        other->close();
        if (comparison) {
            comparison->raise();
            comparison->activateWindow();
        }
    };
    const Notice notice{Severity::Note,
                        "This is " + run.origin + " of " + page().title() + ", on the comparison's inputs.",
                        {{"Back to the Comparison", goBack}}};
    Debugger* debugger = &other->workspace_.debugger();
    connect(
        debugger, &Debugger::modelShown, other, [other, notice] { other->page().notices().post("comparison", notice); },
        Qt::SingleShotConnection);
    connect(debugger, &Debugger::inputsChanged, other, [other] { other->page().notices().dismiss("comparison"); });
    debugger->take(run);
}

void MainWindow::fillRecentMenu(QMenu* menu) {
    menu->clear();
    for (const QString& path : settings::recentFiles()) {
        menu->addAction(QString(path).replace("&", "&&"), this, [this, path] { workspace_.open({path}); });
    }
    menu->addSeparator();
    for (const RecentComparison& comparison : settings::recentComparisons()) {
        menu->addAction(Theme::icon("compare"), comparison.title().replace("&", "&&"), this,
                        [this, comparison] { workspace_.openComparison(comparison); });
    }
    const bool isEmpty = menu->isEmpty();
    menu->addSeparator();
    menu->addAction("Clear This List", &settings::clearRecentFiles)->setEnabled(!isEmpty);
}

void MainWindow::makeFileMenu() {
    QMenu* menu = fileMenu_ = menuBar()->addMenu("&File");
    menu->addAction(Theme::icon("open"), "&Open…", QKeySequence::Open, this, [this] { askToOpen(workspace_, this); });
    menu->addAction("Open in a &New Window…", Qt::CTRL | Qt::SHIFT | Qt::Key_O, this, [this] {
        if (const QString path = chooseFile(this, "Open a Model or a Trace", modelFiles()); !path.isEmpty()) {
            openWindow().workspace().open({path});
        }
    });
    menu->addAction("New W&indow", Qt::CTRL | Qt::Key_N, this, [this] { openWindow(); });
    QMenu* recent = menu->addMenu("Open &Recent");
    recent->setObjectName("recent");
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { fillRecentMenu(recent); });
    QMenu* bundled = menu->addMenu("Open E&xample");
    for (const Example& example : examples()) {
        bundled->addAction(Theme::icon(example.icon), example.title, this,
                           [this, &example] { workspace_.openExample(example); });
    }
    compare_ = menu->addAction(Theme::icon("compare"), "Co&mpare…", Qt::CTRL | Qt::Key_D, this,
                               [this] { askToCompare(workspace_, this); });
    menu->addMenu(new EngineMenu(workspace_, this));
    fileActions_ << menu->addAction("Re&load", Qt::CTRL | Qt::Key_R, &workspace_, &Workspace::reload);
    fileActions_ << menu->addAction("&Close", Qt::CTRL | Qt::Key_W, &workspace_, &Workspace::close);
    menu->addSeparator();
    afterExports_ = menu->addSeparator();
    menu->addAction("&Quit", Qt::CTRL | Qt::Key_Q, this, &QApplication::closeAllWindows);
}

void MainWindow::makeViewMenu() {
    QMenu* menu = viewMenu_ = menuBar()->addMenu("&View");
    afterViews_ = menu->addSeparator();
    panelsMenu_ = menu->addMenu("&Panels");

    QMenu* looks = menu->addMenu("Colo&ur Theme");
    auto* group = new QActionGroup(this);
    for (const ThemeChoice& theme : themes) {
        QAction* action = looks->addAction(theme.title, this, [&theme] {
            settings::setValue("theme", theme.key);
            Theme::instance().apply(theme.mode);
        });
        action->setObjectName(QString("theme-") + theme.key);
        action->setCheckable(true);
        const auto follow = [action, &theme] { action->setChecked(theme.mode == Theme::instance().mode()); };
        connect(&Theme::instance(), &Theme::changed, action, follow);
        follow();
        group->addAction(action);
    }
}

void MainWindow::showPage() {
    Page* page = *std::ranges::find_if(pages_, &Page::hasContent);
    const Page::Commands commands = page->commands();
    for (QAction* action : pageActions_) {
        fileMenu_->removeAction(action);
        viewMenu_->removeAction(action);
    }
    pageActions_ = commands.exports + commands.views;
    fileMenu_->insertActions(afterExports_, commands.exports);
    viewMenu_->insertActions(afterViews_, commands.views);
    refill(panelsMenu_, commands.panels);
    panelsMenu_->setEnabled(!commands.panels.isEmpty());
    refill(debugMenu_, commands.debug);
    for (QAction* action : fileActions_) {
        action->setEnabled(workspace_.debugger().model() != nullptr);
    }
    compare_->setEnabled(!workspace_.debugger().isTrace());
    status_->showOnlyWhileBusy(page->tellsItsOwnState());

    stack_->setCurrentWidget(page);
    page->setFocus();
    QString title = page->title();
    setWindowTitle(title.isEmpty() ? "graphstep" : title.replace("[*]", "[*][*]") + " – graphstep");
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!localFiles(*event->mimeData()).isEmpty()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    workspace_.open(localFiles(*event->mimeData()));
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::closeEvent(QCloseEvent*) {
    workspace_.debugger().interrupt();
    settings::setValue("geometry", saveGeometry());
    for (const Page* page : pages_) {
        page->saveLayout();
    }
}

}  // namespace graphstep
