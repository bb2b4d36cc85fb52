#pragma once

#include <string>

#include "app/cli/arguments.h"
#include "executors/engines/engine.h"
#include "executors/inputs/feeds.h"

namespace graphstep::cli {

/// `weights` is the model's own weights file, unless it is an archive of arrays, which loadFeeds() takes.
[[nodiscard]] Engine engineOf(const std::string& choice, const Arguments& arguments);
[[nodiscard]] ModelPointer loadModel(const std::string& path, const std::string& weights);
[[nodiscard]] Feeds loadFeeds(const Model& model, const FeedArguments& arguments);
[[nodiscard]] Engine engineOf(const std::string& choice, const Arguments& arguments);

/// Tells on standard error what was generated, converted or ignored.
void reportInputs(const Model& model, const BoundInputs& inputs);

/// Fails with the nearest name if there is no such node.
[[nodiscard]] NodeLocation requireNode(const Model& model, const std::string& name);

}  // namespace graphstep::cli
