#include "core/report/culprit_source.h"

#include <ranges>

#include "core/graph/python_source.h"

namespace graphstep {

std::string pythonSourceOf(const DiffReport& report, const Culprit& culprit) {
    for (const auto& [side, names] : {std::pair(&report.a, &culprit.a), std::pair(&report.b, &culprit.b)}) {
        // The last node gives the wrong tensor.
        for (const std::string& name : std::views::reverse(*names)) {
            const Node* node = side->model ? findNode(*side->model, name).node : nullptr;
            if (std::string source = node != nullptr ? describePythonSource(*node) : ""; !source.empty()) {
                return source;
            }
        }
    }
    return {};
}

}  // namespace graphstep
