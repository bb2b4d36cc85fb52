#pragma once

#include <functional>

#include "core/graph/model.h"
#include "core/trace/run_history.h"

/// Does with whatever a reader returned what a user would.
namespace graphstep::fuzz {

/// Runs `work`, and cancels it after a moment. An Error or a lack of memory is a proper end; any other exception is a
/// fault, and aborts.
void attempt(const std::function<void()>& work);

void inspect(const ModelPointer& model);
/// Runs the first steps on generated inputs, and goes back over them.
void run(const ModelPointer& model);
/// Reads every tensor at the cursor.
void readValues(RunHistory& history, const Model& model);

}  // namespace graphstep::fuzz
