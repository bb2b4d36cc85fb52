#include "app/gui/shell/main_window.h"

#include <QActionGroup>
#include <QDir>
#include <QDropEvent>
#include <QFileInfo>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>
#include <array>

#include "app/gui/debug/debug_page.h"
#include "app/gui/debug/run_actions.h"
#include "app/gui/debug/run_notices.h"
#include "app/gui/diff/compare_dialog.h"
#include "app/gui/diff/compare_page.h"
#include "app/gui/shell/engine_menu.h"
#include "app/gui/shell/examples.h"
#include "app/gui/shell/file_choosers.h"
#include "app/gui/shell/help_dialogs.h"
#include "app/gui/shell/start_page.h"
#include "app/gui/shell/status_line.h"
#include "app/gui/table/table_page.h"
#include "core/formats/burn/burn_format.h"
#include "core/trace/dump.h"
#include "viewers/diff/linked_graphs.h"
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

/// Whether it holds only numbers, and so cannot be the A of a comparison.
bool isData(const QString& path) {
    try {
        return path.endsWith(".bin") || path.endsWith("data") || isDump(path.toStdString());
    } catch (const Error&) {
        return false;  // Opening it gives the reason.
    }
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
    tablePage_ = new TablePage;
    pages_ = new QStackedWidget;
    pages_->addWidget(startPage_);
    pages_->addWidget(debugPage_);
    pages_->addWidget(tablePage_);
    setCentralWidget(pages_);
    status_ = new StatusLine(debugger_);
    setStatusBar(status_);
    setAcceptDrops(true);

    makeFileMenu();
    makeViewMenu();
    debugMenu_ = menuBar()->addMenu("&Debug");
    QMenu* help = menuBar()->addMenu("&Help");
    help->addAction("&Keyboard Shortcuts", Qt::Key_F1, this, [this] { showShortcuts(*menuBar(), this); });
    help->addAction("&About graphstep", this, [this] { showAbout(this); });

    connect(startPage_, &StartPage::browseRequested, this, &MainWindow::browse);
    connect(startPage_, &StartPage::exampleChosen, this, &MainWindow::openExample);
    connect(startPage_, &StartPage::fileChosen, this, [this](const QString& path) { openFiles({path}); });
    connect(status_, &StatusLine::inputsRequested, debugPage_, &DebugPage::askForInputs);
    connect(debugPage_, &DebugPage::finished, this,
            [this](const QString& message) { status_->showMessage(message, 8000); });
    connect(tablePage_, &TablePage::counterpartRequested, this, &MainWindow::askToCompare);
    connect(tablePage_, &TablePage::diffRequested, this, &MainWindow::diffTable);
    connect(tablePage_, &TablePage::closeRequested, this, &MainWindow::closeAudit);
    connect(&debugger_, &Debugger::modelChanged, this, &MainWindow::showModel);
    connect(&debugger_, &Debugger::inputsChanged, this, [this] {
        if (comparer_.isOpen()) {
            startDiff(comparer_.request().b, comparer_.request().map, comparer_.request().engines);
        }
    });
    connect(&debugger_, &Debugger::failed, this, [this](const QString& message) {
        if (comparer_.isOpen()) {
            notices().post("failure", {Severity::Error, message});
        }
    });
    connect(&comparer_, &Comparer::started, this, &MainWindow::showPage);
    connect(&comparer_, &Comparer::closed, this, &MainWindow::showPage);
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
        const QSize room = screen()->availableSize();
        resize(QSize(1280, 800).expandedTo(room * 0.75).boundedTo(room * 0.95));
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
    QMenu* menu = fileMenu_ = menuBar()->addMenu("&File");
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
    compare_ =
        menu->addAction(Theme::icon("compare"), "Co&mpare…", Qt::CTRL | Qt::Key_D, this, &MainWindow::askToCompare);
    menu->addMenu(makeEngineMenu());
    modelActions_ << menu->addAction("Re&load", Qt::CTRL | Qt::Key_R, this, &MainWindow::reload);
    modelActions_ << menu->addAction("&Close", Qt::CTRL | Qt::Key_W, this, &MainWindow::closeFile);
    menu->addSeparator();
    modelActions_ << debugPage_->graph().exportAction();
    afterExports_ = menu->addSeparator();
    menu->addAction("&Quit", Qt::CTRL | Qt::Key_Q, this, &QWidget::close);
}

QMenu* MainWindow::makeEngineMenu() {
    auto* menu = new EngineMenu(debugger_, this);
    connect(menu, &EngineMenu::checkRequested, this,
            [this](EngineKind engine) { compareWith(debugger_.facts().path, {}, {EngineKind::Reference, engine}); });
    connect(menu, &EngineMenu::traced, this, [this](const QString& path, const QString& note) {
        pending_ = {.a = path, .note = note};
        debugger_.open(path);
    });
    connect(menu, &EngineMenu::failed, this,
            [this](const QString& message) { notices().post("engine", {Severity::Error, message}); });
    return menu;
}

void MainWindow::makeViewMenu() {
    QMenu* menu = viewMenu_ = menuBar()->addMenu("&View");
    for (const char* name : {"graphFoldShapes", "graphShowNames", "graphShowAttributes", "graphOverview"}) {
        auto* option = debugPage_->graph().findChild<QAction*>(name);
        const QString key = QString("view/") + name;
        if (const QVariant remembered = settings::value(key); remembered.isValid()) {
            option->setChecked(remembered.toBool());
        }
        connect(option, &QAction::triggered, this, [key](bool checked) { settings::setValue(key, checked); });
    }
    afterGraphViews_ = menu->addSeparator();
    QMenu* panels = menu->addMenu("&Panels");
    panels->addActions(debugPage_->dockToggles());
    panels->addSeparator();
    panels->addAction("&Reset Layout", debugPage_, &DebugPage::resetLayout);
    panels_ = panels->menuAction();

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

void MainWindow::makeComparePage() {
    comparePage_ = new ComparePage(comparer_);
    pages_->addWidget(comparePage_);
    connect(comparePage_, &ComparePage::inputsRequested, debugPage_, &DebugPage::askForInputs);
    connect(comparePage_, &ComparePage::counterpartRequested, this, &MainWindow::askToCompare);
    for (const Side side : bothSides) {
        auto* menu = new QMenu(side == SideA ? "Graph of &A" : "Graph of &B", this);
        menu->addActions(comparePage_->graphs().graph(side).viewActions());
        menu->addAction(comparePage_->graphs().graph(side).exportAction());
        compareViews_ << menu->menuAction();
    }
}

NoticeBar& MainWindow::notices() const {
    if (comparer_.isOpen()) {
        return comparePage_->notices();
    }
    if (tablePage_->isOpen()) {
        return tablePage_->notices();
    }
    return pages_->currentWidget() == startPage_ ? startPage_->notices() : debugPage_->notices();
}

void MainWindow::openFiles(const QStringList& paths) {
    if (paths.isEmpty()) {
        return;
    }
    const QString suffix = QFileInfo(paths.front()).suffix().toLower();
    if (paths.size() == 1 && debugger_.canRun() && (suffix == "npz" || suffix == "safetensors")) {
        useAsInputs(paths.front());
        return;
    }
    // A file manager hands files over in any order, and a model's weights may come with it.
    QStringList files = paths;
    std::ranges::stable_partition(files, [](const QString& path) { return !isData(path); });
    pending_ = {QFileInfo(files.front()).absoluteFilePath(), files.value(1)};
    debugger_.open(files.front());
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
        openFiles(example.unpack());
    } catch (const Error& error) {
        notices().post("open", {Severity::Error, "Cannot unpack the example: " + qs(error.what())});
    }
}

void MainWindow::reload() {
    const ModelFacts& facts = debugger_.facts();
    const auto& request = comparer_.request();
    pending_ = {.a = facts.path,
                .b = comparer_.isOpen() ? request.b : tablePage_->counterpart(),
                .map = request.map,
                .engines = request.engines,
                .runs = comparer_.isOpen()};
    debugger_.open(facts.path, facts.trace ? qs(facts.trace->modelPath) : QString());
}

void MainWindow::closeFile() {
    if (comparer_.isOpen()) {
        comparer_.close();
    } else if (!tablePage_->counterpart().isEmpty()) {
        closeAudit();
    } else {
        debugger_.close();
    }
}

void MainWindow::closeAudit() {
    tablePage_->setModel(debugger_.model());
    showPage();
}

void MainWindow::askToCompare() {
    if (!debugger_.model()) {
        if (const QString path = chooseFile(this, "Choose A, the Reference Model", modelFiles); !path.isEmpty()) {
            if (const QString other = chooseFile(this, "Choose B, to Compare with It", counterpartFiles);
                !other.isEmpty()) {
                openFiles({path, other});
            }
        }
        return;
    }
    if (const ModelPointer table = debugger_.model(); table->dialect == Dialect::Burn) {
        const QString path = chooseFile(this, "Choose the Table's ONNX Model", modelFiles);
        if (!path.isEmpty() && table == debugger_.model()) {
            compareWith(path, {}, {});
        }
        return;
    }
    auto* dialog = new CompareDialog(
        {debugger_.model(), comparer_.request().b, comparer_.request().map, {}, comparer_.request().engines}, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(&debugger_, &Debugger::modelChanged, dialog, &QDialog::reject);
    connect(dialog, &QDialog::accepted, this,
            [this, dialog] { compareWith(dialog->counterpart(), dialog->map(), dialog->engines()); });
    dialog->open();
}

void MainWindow::compareWith(const QString& counterpart, const QString& map, std::array<EngineKind, 2> engines) {
    const ModelPointer& model = debugger_.model();
    const bool audits = model->dialect == Dialect::Burn || burnformat::isWeightTable(counterpart.toStdString());
    audits ? tablePage_->audit(model, QFileInfo(counterpart).absoluteFilePath()) : tablePage_->setModel(nullptr);
    audits && !comparer_.isOpen() ? showPage() : startDiff(counterpart, map, engines);
}

void MainWindow::diffTable(const QString& onnxPath, const QString& tablePath) {
    if (debugger_.model()->dialect != Dialect::Burn) {
        startDiff(tablePath, {}, {});
        return;
    }
    // Inputs are chosen for the open model, so that must be the one with the graph.
    pending_ = {.a = onnxPath, .b = tablePath, .runs = true};
    debugger_.open(onnxPath);
}

void MainWindow::startDiff(const QString& counterpart, const QString& map, std::array<EngineKind, 2> engines) {
    if (comparePage_ == nullptr) {
        makeComparePage();
    }
    debugger_.interrupt();
    comparer_.start({debugger_.model(), QDir::cleanPath(QFileInfo(counterpart).absoluteFilePath()), map,
                     debugger_.remembered().inputs, engines});
}

void MainWindow::showPage() {
    const bool compares = comparer_.isOpen();
    const bool lists = !compares && tablePage_->isOpen();
    const bool debugs = !compares && !lists && debugger_.model();
    for (QAction* action : pageActions_) {
        fileMenu_->removeAction(action);
        viewMenu_->removeAction(action);
    }
    const QList<QAction*> exports =
        compares ? QList{comparePage_->exportAction()}
        : lists  ? QList{tablePage_->exportAction()}
                 : QList{debugPage_->runActions().exportTrace, debugPage_->graph().exportAction()};
    const QList<QAction*> views = compares ? compareViews_
                                  : lists  ? tablePage_->viewActions()
                                           : debugPage_->graph().viewActions();
    fileMenu_->insertActions(afterExports_, exports);
    viewMenu_->insertActions(afterGraphViews_, views);
    pageActions_ = exports + views;
    debugMenu_->clear();
    compares ? comparePage_->fill(debugMenu_)
    : lists  ? tablePage_->fill(debugMenu_)
             : debugPage_->runActions().fill(debugMenu_);
    panels_->setEnabled(debugs);
    compare_->setEnabled(!debugger_.isTrace());
    status_->showOnlyWhileBusy(compares || lists);

    pages_->setCurrentWidget(compares ? comparePage_
                             : lists  ? tablePage_
                             : debugs ? static_cast<QWidget*>(debugPage_)
                                      : startPage_);
    QString title = QFileInfo(debugger_.facts().path).fileName();
    if (compares) {
        title += " against " + QFileInfo(comparer_.request().b).fileName();
        comparePage_->graphs().graph(SideA).setFocus();
    } else if (lists) {
        title +=
            tablePage_->counterpart().isEmpty() ? "" : " against " + QFileInfo(tablePage_->counterpart()).fileName();
        tablePage_->setFocus();
    } else if (debugs) {
        debugPage_->graph().setFocus();
    }
    setWindowTitle(title.isEmpty() ? "graphstep" : title.replace("[*]", "[*][*]") + " – graphstep");
}

void MainWindow::showModel() {
    const ModelPointer& model = debugger_.model();
    const auto [a, b, map, engines, note, runs] = std::exchange(pending_, {});
    tablePage_->setModel(model);
    comparer_.close();
    for (QAction* action : modelActions_) {
        action->setEnabled(model != nullptr);
    }
    if (!watcher_.files().isEmpty()) {
        watcher_.removePaths(watcher_.files());
    }
    startPage_->notices().dismissAll();
    showPage();
    if (!model) {
        return;
    }
    const QString path = debugger_.facts().path;
    settings::addRecentFile(path);
    watcher_.addPath(path);
    constexpr std::size_t mostWatched = 32;
    for (const std::string& file :
         std::span(model->companionFiles).first(std::min(mostWatched, model->companionFiles.size()))) {
        watcher_.addPath(qs(file));
    }
    const auto isB = [&](const std::string& file) { return QFileInfo(qs(file)) == QFileInfo(b); };
    if (a == path && !b.isEmpty() && !debugger_.isTrace() && std::ranges::none_of(model->companionFiles, isB)) {
        compareWith(b, map, engines);
        if (runs && !comparer_.isOpen() && model->dialect != Dialect::Burn) {
            startDiff(b, map, engines);
        }
    } else if (a == path && !note.isEmpty()) {
        notices().post("engine", {Severity::Warning, note});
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
