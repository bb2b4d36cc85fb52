// Opens MODEL in a graph panel, fully expanded, and prints how long the first frame and a frame of panning take.
// graph_view.py runs it. A second argument names a file for a picture of the first frame.
#include <QAction>
#include <QApplication>
#include <QElapsedTimer>
#include <algorithm>
#include <clocale>
#include <cstdio>

#include "core/formats/read_model.h"
#include "viewers/graph/graph_canvas.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/theme.h"

int main(int argc, char** argv) {
    using namespace graphstep;
    const QApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    if (argc < 2) {
        return 2;
    }
    Theme::instance().apply(Theme::Mode::Light);
    GraphPanel panel;
    panel.resize(1280, 900);
    panel.show();
    const auto settle = [&] {
        while (panel.isLayingOut()) {
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
    };

    QElapsedTimer clock;
    clock.start();
    panel.setModel(readModel(argv[1]));
    settle();
    panel.findChild<QAction*>("graphExpandAll")->trigger();
    settle();
    GraphCanvas& canvas = *panel.canvas();
    canvas.showStart();
    const QPixmap firstFrame = panel.grab();
    const double openSeconds = double(clock.nsecsElapsed()) / 1e9;
    if (argc > 2) {
        firstFrame.save(argv[2]);
    }

    std::vector<double> frames(61);
    const std::vector<layout::Box>& boxes = canvas.diagram()->boxes;
    for (std::size_t i = 0; i < frames.size(); ++i) {
        const layout::Point center = boxes[i * boxes.size() / frames.size()].rect.center();
        clock.restart();
        canvas.scrollTo({{center.x, center.y}, 1});
        panel.repaint();
        frames[i] = double(clock.nsecsElapsed()) / 1e9;
    }
    std::ranges::sort(frames);
    std::printf("{\"open\": %.4f, \"frame\": %.5f}\n", openSeconds, frames[frames.size() / 2]);
    return 0;
}
