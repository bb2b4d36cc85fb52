// Lays out the DOT graph on standard input and prints its geometry for parseLayout(). It is a program of its own
// because Graphviz is not thread-safe, cannot be cancelled, and exits when it runs out of memory.
#include <gvc.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/platform/worker.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

namespace {

void printClusters(Agraph_t* graph) {
    for (int i = 1; i <= GD_n_cluster(graph); ++i) {
        Agraph_t* cluster = GD_clust(graph)[i];
        const boxf box = GD_bb(cluster);
        std::printf("c %s %.1f %.1f %.1f %.1f\n", agnameof(cluster) + std::strlen("cluster"), box.LL.x, box.LL.y,
                    box.UR.x, box.UR.y);
        printClusters(cluster);
    }
}

void printEdge(Agedge_t* edge) {
    if (ED_spl(edge) == nullptr || ED_spl(edge)->size == 0 || agnameof(edge) == nullptr) {
        return;
    }
    const bezier& curve = ED_spl(edge)->list[0];
    const pointf label = ED_label(edge) != nullptr ? ED_label(edge)->pos : pointf{0, 0};
    std::printf("e %s %.1f %.1f", agnameof(edge), label.x, label.y);
    for (std::size_t i = 0; i < curve.size; ++i) {
        std::printf(" %.1f %.1f", curve.list[i].x, curve.list[i].y);
    }
    std::printf("\n");
}

}  // namespace

int main() {
    graphstep::becomeDisposableChild();
    graphstep::limitDataBytes(graphstep::dataBytes() + (std::size_t{1} << 30));
    graphstep::limitProcessorSeconds(60);  // In case the parent died before that.

    const lt_symlist_t plugins[] = {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library},
                                    {nullptr, nullptr}};
    GVC_t* context = gvContextPlugins(plugins, 0);
    Agraph_t* graph = agread(stdin, nullptr);
    if (graph == nullptr || gvLayout(context, graph, "dot") != 0) {
        return 1;
    }
    std::printf("g 0 %.1f %.1f\n", GD_bb(graph).UR.x, GD_bb(graph).UR.y);
    printClusters(graph);
    for (Agnode_t* node = agfstnode(graph); node != nullptr; node = agnxtnode(graph, node)) {
        std::printf("n %s %.1f %.1f\n", agnameof(node), ND_coord(node).x, ND_coord(node).y);
        for (Agedge_t* edge = agfstout(graph, node); edge != nullptr; edge = agnxtout(graph, edge)) {
            printEdge(edge);
        }
    }
    std::printf("z 0\n");
    std::_Exit(std::fflush(stdout) == 0 ? 0 : 1);  // Nothing is worth freeing.
}
