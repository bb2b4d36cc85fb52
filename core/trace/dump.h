#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/formats/tensor_files.h"
#include "core/tensor/summary.h"

namespace graphstep {

/// Tensors that another run left behind, by name; those inside bodies by qualifiedKey().
struct Dump {
    struct Entry {
        std::function<Value()> load;          ///< Empty if only the summary was saved.
        std::optional<ValueSummary> summary;  ///< Only a trace has them.
    };

    bool isTrace = false;
    std::set<std::string> ignored;  ///< Every StepRecord::ignored of a trace.
    std::map<std::string, Entry> entries;
};

/// Reads whatever identify() calls a dump.
/// A folder holds .npy, .pb or .safetensors files. A file with no name inside it goes by its stem.
[[nodiscard]] Dump readDump(const std::string& path, const WantedType& wanted = {});

}  // namespace graphstep
