#include "app/cli/arguments.h"

#include <CLI/CLI.hpp>
#include <cmath>
#include <filesystem>

#include "app/cli/commands.h"
#include "core/base/text.h"

namespace graphstep::cli {
namespace {

template <typename Enum>
CLI::Option* addChoice(CLI::App& command, const std::string& flag, Enum& target, const std::vector<std::string>& words,
                       const std::string& help) {
    const auto store = [&target, words](const std::string& word) {
        target = Enum(std::ranges::find(words, word) - words.begin());
    };
    return command.add_option_function<std::string>(flag, store, help)
        ->check(CLI::IsMember(words))
        ->option_text(join(words, "|"));
}

CLI::Option* addRepeated(CLI::App& command, const std::string& flag, std::vector<std::string>& target,
                         const std::string& help) {
    return command.add_option(flag, target, help)->allow_extra_args(false);
}

void addReadOptions(CLI::App& command, FeedArguments& feeds) {
    command
        .add_option(
            "--weights", feeds.weights,
            "The model's .bin or external data if it is elsewhere, or a .npz of weights that the file leaves out")
        ->option_text("FILE");
    command.add_option("--signature", feeds.signature, "The entry point to open, in a model that has several")
        ->option_text("NAME");
}

void addFeeds(CLI::App& command, FeedArguments& feeds) {
    command.option_defaults()->group("INPUTS (what is not fed is generated, and listed as synthetic)");
    command
        .add_option("--inputs", feeds.inputs,
                    "A .npz, .safetensors or JSON file keyed by input name, or a folder with a file for each input")
        ->option_text("PATH");
    addRepeated(command, "--input", feeds.namedInputs,
                "One input from a .npy, .pb, .npz, .safetensors, JSON, raw .bin, PNG or JPEG file, or a value such as "
                "[[101,102]]")
        ->option_text("NAME=FILE");
    addReadOptions(command, feeds);
    addRepeated(command, "--shape", feeds.shapes, "The shape of a generated input")->option_text("NAME=1,3,224,224");
    addRepeated(command, "--dim", feeds.dims, "The extent of a symbolic dimension")->option_text("NAME=N");
    command.add_option("--seed", feeds.seed, "For generated inputs and random operators (default 0)")->option_text("N");
    addChoice(command, "--image-layout", feeds.image.layout, {"auto", "nchw", "nhwc"}, "Where a picture's channels go");
    addChoice(command, "--image-resize", feeds.image.resize, {"stretch", "crop", "none"},
              "How a picture is fitted to the input");
    addChoice(command, "--image-norm", feeds.image.normalization, {"unit", "none", "signed", "imagenet"},
              "Pixels become 0..1, 0..255, -1..1, or standardised");
    command.add_flag("--image-bgr", feeds.image.bgr, "Blue comes first");
    command.option_defaults()->group("RESOURCES");
    command
        .add_option("--threads", feeds.threads,
                    "Threads for operators (default: all cores); results do not depend on it")
        ->check(CLI::Range(1, 1024).description(""))
        ->option_text("N");
    command
        .add_option("--memory", feeds.memory,
                    "What debug, diff and repair may keep, such as 512M (default 2G); the rest is recomputed")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->check(CLI::PositiveNumber.description(""))
        ->option_text("SIZE");
}

CLI::Option* addSamples(CLI::App& command, Arguments& arguments) {
    return command
        .add_option("--samples", arguments.samples,
                    "Many inputs: a folder of .npz files or pictures, or a .npz stacked on a new first axis")
        ->option_text("PATH");
}

void addEngine(CLI::App& command, const std::string& flag, std::string& target, const std::string& subject) {
    command
        .add_option(flag, target,
                    "What executes " + subject +
                        ": reference (default), onnxruntime or openvino. NAME=PATH loads your own build")
        ->option_text("NAME");
}

void addEngineSettings(CLI::App& command, Arguments& arguments) {
    command
        .add_option("--engine-timeout", arguments.engineTimeout,
                    "When a run of a real engine counts as a hang (default 300)")
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->option_text("SECONDS");
    addRepeated(command, "--engine-option", arguments.engineOptions,
                "precision=f32|f16|bf16 (OpenVINO), optimization=none|basic|extended|all (ONNX Runtime), "
                "custom-ops=LIBRARY, or a key of the engine's own")
        ->option_text("KEY=VALUE");
}

class Commands {
public:
    Commands(CLI::App& app, Arguments& arguments) : app_(app), arguments_(arguments) {}

    CLI::App& add(const std::string& name, ExitCode (*command)(const Arguments&), const std::string& help,
                  const std::string& example) {
        CLI::App& added = *app_.add_subcommand(name, help);
        added.callback([&arguments = arguments_, command] { arguments.command = command; });
        added.footer("Example: graphstep " + name + " " + example);
        return added;
    }

    CLI::App& addForModel(const std::string& name, ExitCode (*command)(const Arguments&), const std::string& help,
                          const std::string& example) {
        CLI::App& added = add(name, command, help, example);
        added.add_option("MODEL", arguments_.model, "The model; its format is told by content")
            ->required()
            ->option_text(" ");
        return added;
    }

    void addJson(CLI::App& command) { command.add_flag("--json", arguments_.json, "Print one JSON value"); }
    void addProgress(CLI::App& command) {
        command.add_flag("--progress-lines", arguments_.hasProgressLines,
                         "Report to a program: 'progress: 0.25 STAGE' on standard error");
    }
    void addLenient(CLI::App& command) {
        command.add_flag("--lenient", arguments_.lenient,
                         "Run as if what graphstep does not read were not there. Numbers may then be wrong");
    }

private:
    CLI::App& app_;
    Arguments& arguments_;
};

void addRun(Commands& commands, Arguments& arguments) {
    CLI::App& command = commands.addForModel("run", run, "Execute a model, on the reference executor or a real engine",
                                             "model.onnx --inputs in.npz --trace trace.json --break-on nan");
    commands.addJson(command);
    commands.addProgress(command);
    addEngine(command, "--engine", arguments.engine, "the model");
    addEngineSettings(command, arguments);
    command
        .add_option("--save-outputs", arguments.saveOutputs,
                    "Write the outputs to a .npz, or to DIR/ as ONNX output_N.pb")
        ->option_text("F.npz|DIR/");
    CLI::Option* tensors =
        command.add_option("--save-tensors", arguments.saveTensors, "Write the inputs and every node's outputs")
            ->option_text("F.npz");
    addRepeated(command, "--only", arguments.tensorFilter,
                "Save only tensors that match, or whose node does, such as '*/Softmax*'")
        ->option_text("PATTERN")
        ->needs(tensors);
    addRepeated(command, "--break-on", arguments.breakOn,
                "End with code 1 at nan, inf, or any breakpoint such as 'absmax > 65504'")
        ->option_text("WHAT");
    commands.addLenient(command);
    command.add_option("--supply", arguments.supply, "A dump that holds the outputs of unsupported operators")
        ->option_text("F.npz");
    CLI::Option* trace =
        command.add_option("--trace", arguments.tracePath, "Write every step with its outputs' statistics")
            ->option_text("F.json");
    addChoice(command, "--trace-format", arguments.trace.format, {"json", "chrome"}, "chrome opens in Perfetto")
        ->needs(trace);
    command
        .add_flag("--trace-tensors", arguments.trace.withTensors,
                  "Also write the traced tensors, to a .npz beside the trace")
        ->needs(trace)
        ->option_text(" ");
    addRepeated(command, "--trace-node", arguments.trace.nodes, "Trace only nodes that match, such as '/layers.0/*'")
        ->option_text("PATTERN")
        ->needs(trace);
    addRepeated(command, "--trace-op", arguments.trace.ops, "Trace only operators that match")
        ->option_text("PATTERN")
        ->needs(trace);
    command.add_flag("-v,--verbose", arguments.verbose, "With --samples, list every tensor");
    addSamples(command, arguments)->excludes("--trace", "--save-outputs", "--save-tensors", "--supply", "--engine");
    addFeeds(command, arguments.feeds);
}

void addDiff(Commands& commands, Arguments& arguments) {
    CLI::App& command = commands.add("diff", diff, "Name the node at which B departs from A, and say why",
                                     "model.onnx model.xml --inputs in.npz --html report.html");
    command.add_option("A", arguments.model, "The model that is right")->required()->option_text(" ");
    command
        .add_option("B", arguments.other,
                    "A model of any format, a trace, or a dump: .npz, .safetensors, a folder of .npy or .pb, "
                    "Polygraphy's outputs")
        ->required()
        ->option_text(" ");
    commands.addJson(command);
    commands.addProgress(command);
    command.add_flag("-v,--verbose", arguments.verbose, "List every pair, unchecked tensor and changed node");
    command.add_option("--html", arguments.html, "Write a self-contained report")->option_text("F.html");
    command.add_option("--map", arguments.map, "Pairs to trust first: {\"tensor of A\": \"tensor of B\"}")
        ->option_text("F.json");
    addSamples(command, arguments);
    command.add_flag("--probe", arguments.probe, "Also vary the inputs that are fed; those that are not always are");
    command.add_option("--save-inputs", arguments.saveInputs, "Write A's inputs on which the verdict rests")
        ->option_text("F.npz");
    command.add_option("--outputs", arguments.outputs, "The outputs of A that matter; B may lack the others")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->option_text("NAME,...");
    command
        .add_option("--rtol", arguments.rtol,
                    "With --atol, replaces the automatic tolerances: |b - a| <= atol + rtol * |a|")
        ->check(CLI::NonNegativeNumber.description(""))
        ->option_text("R");
    command.add_option("--atol", arguments.atol, "See --rtol")
        ->check(CLI::NonNegativeNumber.description(""))
        ->option_text("A");
    commands.addLenient(command);
    command.add_option("--weights-b", arguments.otherWeights, "B's weights file, when --weights names A's")
        ->option_text("FILE");
    addEngine(command, "--engine-a", arguments.engine, "A");
    addEngine(command, "--engine-b", arguments.otherEngine, "B, which may be A's own file");
    addEngineSettings(command, arguments);
    addFeeds(command, arguments.feeds);
}

void addRepair(Commands& commands, Arguments& arguments) {
    CLI::App& command =
        commands.add("repair", repair, "Take as little as possible from A, so that B's outputs are right again",
                     "model.onnx int8.onnx --samples photos/ -o fixed.onnx");
    command.add_option("A", arguments.model, "The model that is right")->required()->option_text(" ");
    command.add_option("B", arguments.other, "Its quantised, float16 or converted copy")->required()->option_text(" ");
    command.add_option("-o,--output", arguments.output, "Write the repaired model; A and B must be ONNX")
        ->option_text("F.onnx");
    command.add_option("--target", arguments.target, "match (default), cosine=0.999, top1=0.9 or db=30")
        ->option_text("TARGET");
    command
        .add_option("--max-widened", arguments.mostWidened,
                    "The share of B's narrow weights that rounding may cost (default 90%)")
        ->option_text("SHARE");
    addSamples(command, arguments);
    commands.addJson(command);
    commands.addProgress(command);
    command.add_flag("-v,--verbose", arguments.verbose, "List every region");
    command.add_option("--map", arguments.map, "Pairs to trust first, as for diff")->option_text("F.json");
    command.add_option("--weights-b", arguments.otherWeights, "B's weights file, when --weights names A's")
        ->option_text("FILE");
    addFeeds(command, arguments.feeds);
}

void addCommands(CLI::App& app, Arguments& arguments) {
    Commands commands(app, arguments);

    CLI::App& infoCommand =
        commands.addForModel("info", info, "Show a model's inputs, outputs, operators and problems", "model.onnx");
    commands.addJson(infoCommand);
    addReadOptions(infoCommand, arguments.feeds);

    CLI::App& checkCommand =
        commands.addForModel("check", check, "Validate a model; exits with 1 if it has errors", "model.onnx --json");
    commands.addJson(checkCommand);
    addReadOptions(checkCommand, arguments.feeds);
    checkCommand.add_option("--against", arguments.other, "Audit a Burn weight table against its ONNX model")
        ->option_text("M.onnx");

    addRun(commands, arguments);
    addDiff(commands, arguments);
    addRepair(commands, arguments);

    CLI::App& debugCommand =
        commands.addForModel("debug", debug, "Step through a model at a prompt like gdb's; 'help' lists its commands",
                             "model.onnx --input x=x.npy");
    commands.addLenient(debugCommand);
    addFeeds(debugCommand, arguments.feeds);

    CLI::App& extractCommand = commands.addForModel(
        "extract", extract, "Write a node or a range of nodes, with its real inputs, as a reproducer",
        "model.onnx --inputs in.npz --node Conv_3 -o repro/");
    extractCommand.add_option("--node", arguments.node, "The node, or the first of the range")
        ->required()
        ->option_text("NAME");
    extractCommand.add_option("--to", arguments.lastNode, "The last node of the range")->option_text("NAME");
    extractCommand
        .add_option("--iteration", arguments.iteration, "For a node in a loop (default: its first execution)")
        ->option_text("N");
    extractCommand.add_option("-o,--output", arguments.output, "The folder to write")->required()->option_text("DIR");
    addFeeds(extractCommand, arguments.feeds);

    CLI::App& renderCommand =
        commands.addForModel("render", render, "Draw a model's graph; needs no display", "model.onnx -o graph.svg");
    renderCommand.add_option("-o,--output", arguments.output, "A .svg, .png, .pdf, .dot or .json file")
        ->required()
        ->option_text("FILE");
    renderCommand.add_flag("--expand-all", arguments.expandAll, "Open every group, however large the model");
    renderCommand.add_option("--theme", arguments.theme, "The colours")
        ->check(CLI::IsMember({"light", "dark"}))
        ->option_text("light|dark");
    addReadOptions(renderCommand, arguments.feeds);

    commands.addJson(commands.add("ops", ops, "List the supported operators, by format", "--json"));
}

/// CLI11 alone would drop the comma of "0,001", and take "nan" for a tolerance that everything meets.
void requirePlainNumbers(CLI::App& app) {
    const auto fault = [](const std::string& word) {
        const std::string number = word.substr(0, word.find_last_not_of("KMGTkmgtiBb ") + 1);
        const std::optional<double> value = parseReal(number);
        return value && std::isfinite(*value) && *value >= 0
                   ? std::string()
                   : "'" + word + "' is not a finite number of 0 or more, written with a point and without commas";
    };
    for (CLI::App* command : app.get_subcommands({})) {
        for (CLI::Option* option : command->get_options()) {
            if (const std::string type = option->get_type_name();
                type.starts_with("FLOAT") || type.starts_with("INT") || type.starts_with("UINT")) {
                option->transform(CLI::Validator(fault, ""));  // Unlike a check, a transform runs before the others.
            }
        }
    }
}

/// A first word that is no file and is close to a command is a slip, not a model to open in the window.
void rejectMistypedCommand(CLI::App& app, const std::string& word) {
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) {
        names.push_back(command->get_name());
    }
    if (std::error_code absent; !word.empty() && !std::filesystem::exists(word, absent)) {
        throw CLI::ValidationError("'" + word + "' is neither a command nor a file" + suggestion(word, names));
    }
}

}  // namespace

std::optional<ExitCode> parseArguments(int argc, char** argv, Arguments& arguments) {
    CLI::App app("A debugger for neural-network graphs. With no command it opens the window.", "graphstep");
    app.get_formatter()->column_width(34);
    app.get_formatter()->enable_footer_formatting(false);
    app.set_version_flag("--version", "graphstep " GRAPHSTEP_VERSION);
    app.require_subcommand(0, 1);
    app.failure_message([](const CLI::App*, const CLI::Error& error) {
        return "graphstep: " + std::string(error.what()) + "\nRun with --help for the options.\n";
    });
    addCommands(app, arguments);
    requirePlainNumbers(app);
    app.add_option("FILE", arguments.model, "A model or a trace to open in the window")->option_text(" ");
    app.add_option("FILE_B", arguments.other, "A second one, to compare with the first")->option_text(" ");
    app.add_option("--inputs", arguments.feeds.inputs, "Inputs for the window, as for run")->option_text("PATH");
    addSamples(app, arguments);
    app.add_option("--map", arguments.map, "Pairs for the window's comparison, as for diff")->option_text("F.json");
    app.footer("Exit codes: 0 done, 1 a finding, 2 could not do the job, 3 diff is inconclusive.");
    arguments.command = openWindow;
    try {
        app.parse(argc, argv);
        if (app.get_subcommands().empty()) {
            rejectMistypedCommand(app, arguments.model);
        }
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? Done : CouldNot;
    }
    return std::nullopt;
}

}  // namespace graphstep::cli
