#pragma once

#include "executors/diff/findings.h"
#include "executors/diff/sides/dump_recording.h"

namespace graphstep::diff {

/// A dump may hold any few of a model's tensors, and the report then names the outputs that it lacks. But one that
/// numbers its outputs holds them all, so B must have as many as A. If `isReversed`, the dump is A.
void checkDumpedOutputs(DumpRecording& dump, const Graph& graph, const Brief& brief, bool isReversed,
                        Findings& findings);

}  // namespace graphstep::diff
