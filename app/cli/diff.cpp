#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/diff_text.h"
#include "app/cli/loading.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "core/base/parallel.h"
#include "core/formats/tensor_files.h"
#include "executors/diff/comparison.h"
#include "executors/opening.h"

namespace graphstep::cli {

ExitCode diff(const Arguments& arguments) {
    const OpenedSides sides = openSides(arguments.model, arguments.other, arguments.feeds.weights,
                                        arguments.otherWeights, arguments.feeds.signature);
    const ModelPointer a = modelToRun(sides.a, arguments);
    const Counterpart b{sides.b.path, sides.b.model ? modelToRun(sides.b.model, arguments) : nullptr};
    CompareOptions options{
        .map = arguments.map.empty() ? std::map<std::string, std::string>() : readTensorMap(arguments.map),
        .memoryBudget = arguments.feeds.memory,
        .outputs = arguments.outputs,
        .isReversed = sides.isReversed,
        .engineA = engineOf(sides.isReversed ? arguments.otherEngine : arguments.engine, arguments),
        .engineB = engineOf(sides.isReversed ? arguments.engine : arguments.otherEngine, arguments),
        .samples = arguments.samples,
        .image = arguments.feeds.image,
        .probesGivenInputs = arguments.probe,
        .shrinksFirstInputs = !arguments.saveInputs.empty()};
    if (arguments.rtol || arguments.atol) {
        options.tolerance = {arguments.rtol.value_or(0), arguments.atol.value_or(0)};
    }
    const Feeds feeds = loadFeeds(*a, b.model.get(), arguments.feeds);
    requireSeparateOutputs({arguments.html, arguments.saveInputs});
    std::vector<NamedValue> inputs;
    const std::shared_ptr<const DiffReport> report = [&] {
        Progress progress;
        const CancellationScope scope(&progress.control()->pause);
        options.onProgress = [&](std::string_view stage, double fraction) { progress.show(stage, fraction); };
        const Comparison comparison(a, b, feeds, options);
        for (const Feeds fed = comparison.inputs(); const auto& [name, value] : fed.values) {
            inputs.push_back({name, value});
        }
        return comparison.report();
    }();

    if (!arguments.saveInputs.empty()) {
        writeNpz(arguments.saveInputs, inputs);
    }
    if (!arguments.html.empty()) {
        writeFile(arguments.html, toHtml(*report));
    }
    if (arguments.json) {
        printJson(toJsonText(*report));
    } else {
        printReport(*report, arguments.verbose);
    }
    if (report->isInterrupted) {
        return Interrupted;
    }
    return report->verdict == Verdict::Match ? Done : report->verdict == Verdict::Diverge ? Finding : NothingCompared;
}

}  // namespace graphstep::cli
