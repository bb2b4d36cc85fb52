#include "app/gui/main_window.h"

#include <QActionGroup>
#include <QDropEvent>
#include <QFileInfo>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>
#include <array>

#include "app/gui/debug_page.h"
#include "app/gui/examples.h"
#include "app/gui/file_choosers.h"
#include "app/gui/help_dialogs.h"
#include "app/gui/run_actions.h"
#include "app/gui/run_notices.h"
#include "app/gui/start_page.h"
#include "app/gui/status_line.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/widgets.h"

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

}  // namespace

MainWindow::MainWindow() {
    Theme::instance().apply(rememberedTheme().mode);
    startPage_ = new StartPage;
    debugPage_ = new DebugPage(debugger_);
    pages_ = new QStackedWidget;
    pages_->addWidget(startPage_);
    pages_->addWidget(debugPage_);
    setCentralWidget(pages_);
    auto* status = new StatusLine(debugger_);
    setStatusBar(status);
    setAcceptDrops(true);

    makeFileMenu();
    makeViewMenu();
    debugPage_->runActions().fill(menuBar()->addMenu("&Debug"));
    QMenu* help = menuBar()->addMenu("&Help");
    help->addAction("&Keyboard Shortcuts", Qt::Key_F1, this, [this] { showShortcuts(*menuBar(), this); });
    help->addAction("&About graphstep", this, [this] { showAbout(this); });

    connect(startPage_, &StartPage::browseRequested, this, &MainWindow::browse);
    connect(startPage_, &StartPage::exampleChosen, this, &MainWindow::openExample);
    connect(startPage_, &StartPage::fileChosen, this, [this](const QString& path) { openFiles({path}); });
    connect(status, &StatusLine::inputsRequested, debugPage_, &DebugPage::askForInputs);
    connect(debugPage_, &DebugPage::finished, status,
            [status](const QString& message) { status->showMessage(message, 8000); });
    connect(&debugger_, &Debugger::modelChanged, this, &MainWindow::showModel);
    connect(&debugger_, &Debugger::openFailed, this, [this](const QString& path, const QString& message) {
        const QString name = QFileInfo(path).fileName();
        notices().post("open",
                       {Severity::Error, "Cannot open " + (message.contains(name) ? message : name + ": " + message)});
    });
    connect(&watcher_, &QFileSystemWatcher::fileChanged, this, [this](const QString& path) {
        notices().post(
            "changed",
            {Severity::Note, QFileInfo(path).fileName() + " has changed on disk.", {{"Reload", [this] { reload(); }}}});
    });

    if (!restoreGeometry(settings::value("geometry").toByteArray())) {
        resize(QSize(1280, 800).expandedTo(screen()->availableSize() * 0.75));
    }
    showModel();
}

MainWindow::~MainWindow() {
    // The pages point into the debugger's model, and Qt would delete them after it.
    debugger_.interrupt();
    delete statusBar();
    delete pages_;
}

void MainWindow::makeFileMenu() {
    QMenu* menu = menuBar()->addMenu("&File");
    menu->addAction(Theme::icon("open"), "&Open…", QKeySequence::Open, this, &MainWindow::browse);
    QMenu* recent = menu->addMenu("Open &Recent");
    recent->setObjectName("recent");
    connect(recent, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        const QStringList files = settings::recentFiles();
        for (const QString& path : files) {
            recent->addAction(QString(path).replace("&", "&&"), this, [this, path] { openFiles({path}); });
        }
        recent->addSeparator();
        recent->addAction("Clear This List", &settings::clearRecentFiles)->setEnabled(!files.isEmpty());
    });
    QMenu* bundled = menu->addMenu("Open E&xample");
    for (const Example& example : examples()) {
        bundled->addAction(Theme::icon(example.icon), example.title, this, [this, &example] { openExample(example); });
    }
    modelActions_ << menu->addAction("Re&load", Qt::CTRL | Qt::Key_R, this, &MainWindow::reload);
    modelActions_ << menu->addAction("&Close", Qt::CTRL | Qt::Key_W, &debugger_, &Debugger::close);
    menu->addSeparator();
    menu->addAction(debugPage_->runActions().exportTrace);
    menu->addAction(debugPage_->graph().exportAction());
    modelActions_ << debugPage_->graph().exportAction();
    menu->addSeparator();
    menu->addAction("&Quit", Qt::CTRL | Qt::Key_Q, this, &QWidget::close);
}

void MainWindow::makeViewMenu() {
    QMenu* menu = menuBar()->addMenu("&View");
    menu->addActions(debugPage_->graph().viewActions());
    for (const char* name : {"graphFoldShapes", "graphShowNames", "graphShowAttributes", "graphOverview"}) {
        auto* option = debugPage_->graph().findChild<QAction*>(name);
        const QString key = QString("view/") + name;
        if (const QVariant remembered = settings::value(key); remembered.isValid()) {
            option->setChecked(remembered.toBool());
        }
        connect(option, &QAction::triggered, this, [key](bool checked) { settings::setValue(key, checked); });
    }
    menu->addSeparator();
    QMenu* panels = menu->addMenu("&Panels");
    panels->addActions(debugPage_->dockToggles());
    panels->addSeparator();
    panels->addAction("&Reset Layout", debugPage_, &DebugPage::resetLayout);
    modelActions_ << panels->menuAction();

    QMenu* looks = menu->addMenu("Colo&ur Theme");
    auto* group = new QActionGroup(this);
    for (const ThemeChoice& theme : themes) {
        QAction* action = looks->addAction(theme.title, this, [&theme] {
            settings::setValue("theme", theme.key);
            Theme::instance().apply(theme.mode);
        });
        action->setObjectName(QString("theme-") + theme.key);
        action->setCheckable(true);
        action->setChecked(theme.mode == Theme::instance().mode());
        group->addAction(action);
    }
}

NoticeBar& MainWindow::notices() const {
    return pages_->currentWidget() == startPage_ ? startPage_->notices() : debugPage_->notices();
}

void MainWindow::openFiles(const QStringList& paths) {
    if (paths.isEmpty()) {
        return;
    }
    const QString suffix = QFileInfo(paths.front()).suffix().toLower();
    if (debugger_.canRun() && (suffix == "npz" || suffix == "safetensors")) {
        useAsInputs(paths.front());
    } else {
        debugger_.open(paths.front());
    }
}

void MainWindow::useAsInputs(const QString& archive) {
    InputChoices inputs = debugger_.remembered().inputs;
    inputs.archive = QFileInfo(archive).absoluteFilePath().toStdString();
    inputs.files.clear();
    debugger_.setInputs(inputs);
}

void MainWindow::browse() {
    const QString path = chooseFile(this, "Open a Model or a Trace", modelFiles);
    if (!path.isEmpty()) {
        openFiles({path});
    }
}

void MainWindow::openExample(const Example& example) {
    try {
        debugger_.open(example.unpack());
    } catch (const Error& error) {
        notices().post("open", {Severity::Error, "Cannot unpack the example: " + qs(error.what())});
    }
}

void MainWindow::reload() {
    const ModelFacts& facts = debugger_.facts();
    debugger_.open(facts.path, facts.trace ? qs(facts.trace->modelPath) : QString());
}

void MainWindow::showModel() {
    const ModelPointer& model = debugger_.model();
    for (QAction* action : modelActions_) {
        action->setEnabled(model != nullptr);
    }
    if (!watcher_.files().isEmpty()) {
        watcher_.removePaths(watcher_.files());
    }
    startPage_->notices().dismissAll();
    if (!model) {
        pages_->setCurrentWidget(startPage_);
        setWindowTitle("graphstep");
        return;
    }
    const QString path = debugger_.facts().path;
    pages_->setCurrentWidget(debugPage_);
    debugPage_->graph().setFocus();
    setWindowTitle(QFileInfo(path).fileName().replace("[*]", "[*][*]") + " – graphstep");
    settings::addRecentFile(path);
    watcher_.addPath(path);
    constexpr std::size_t mostWatched = 32;
    for (const std::string& file :
         std::span(model->companionFiles).first(std::min(mostWatched, model->companionFiles.size()))) {
        watcher_.addPath(qs(file));
    }
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!localFiles(*event->mimeData()).isEmpty()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    openFiles(localFiles(*event->mimeData()));
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::closeEvent(QCloseEvent*) {
    debugger_.interrupt();
    settings::setValue("geometry", saveGeometry());
    debugPage_->saveLayout();
}

}  // namespace graphstep
