#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <unordered_map>

#include "core/layout/diagram.h"

namespace graphstep::layout {

struct BlockLayout;

/// Layouts by their DOT text, kept so that opening one scope does not lay out the rest again.
using LayoutCache = std::unordered_map<std::string, std::shared_ptr<const BlockLayout>>;

/// Shared with the thread that watches a layout.
struct LayoutProgress {
    std::atomic<int> done = 0;
    std::atomic<int> total = 0;
    std::atomic<bool> cancel = false;  ///< Makes arrange() fail with ErrorKind::Cancelled.
    std::atomic<bool> hurry = false;   ///< Makes it use the simple layout for what remains.
};

struct ArrangeOptions {
    std::string worker;                        ///< Empty for graphstep-layout-worker beside this program.
    std::chrono::milliseconds timeout{8'000};  ///< For one run of the worker.
    LayoutCache* cache = nullptr;
    LayoutProgress* progress = nullptr;
};

/// Gives every box a place and every link a route. Bands go to Graphviz in child processes, equal ones once; a band
/// on which it fails gets a simple layout.
void arrange(Diagram& diagram, const MeasureText& measure, const ArrangeOptions& options = {});

}  // namespace graphstep::layout
