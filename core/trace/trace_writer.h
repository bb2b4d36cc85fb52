#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/formats/arrays/npz.h"
#include "core/trace/snapshot.h"
#include "core/trace/step_record.h"
#include "core/trace/trace_options.h"

namespace graphstep {

inline constexpr std::string_view traceSchema = "graphstep-trace/1";

/// The .npz beside the trace at `path`.
[[nodiscard]] std::string tensorsPathOf(const std::string& path);

/// Streams a trace to disk step by step; resources/trace.schema.json describes it. Nothing appears until finish().
class TraceWriter {
public:
    TraceWriter(const std::string& path, TraceOptions options, const Model& model,
                const std::vector<NamedValue>& inputs, const std::vector<std::string>& synthetic);

    /// Whether the filters keep steps of this node.
    [[nodiscard]] bool keeps(const Node& node) const;
    [[nodiscard]] bool wantsTensors() const { return tensors_.has_value(); }
    /// `values` has one for each of the record's outputs if wantsTensors(), and is otherwise ignored.
    void add(const StepRecord& step, const Values& values);
    void finish(const Stop& stop);

private:
    TraceOptions options_;
    AtomicFile file_;
    std::optional<arrays::NpzWriter> tensors_;
    bool isFirst_ = true;
    double clockUs_ = 0;
    std::vector<double> bodyStartsUs_;  ///< By depth: when the unfinished node at that depth entered its bodies.
};

}  // namespace graphstep
