#pragma once

#include <string>

#include "app/cli/arguments.h"
#include "executors/engines/engine.h"
#include "executors/inputs/feeds.h"

namespace graphstep::cli {

/// The model that a command runs. With --lenient, says on standard error what is left out of it.
[[nodiscard]] ModelPointer modelToRun(const ModelPointer& model, const Arguments& arguments);
[[nodiscard]] Feeds loadFeeds(const Model& model, const FeedArguments& arguments);
/// They may go by the names of either side. `b` may be null.
[[nodiscard]] Feeds loadFeeds(const Model& a, const Model* b, const FeedArguments& arguments);
[[nodiscard]] Engine engineOf(const std::string& choice, const Arguments& arguments);

/// Tells on standard error what was generated, converted or ignored.
void reportInputs(const Model& model, const BoundInputs& inputs);

}  // namespace graphstep::cli
