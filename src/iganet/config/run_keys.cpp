#include <fmt/format.h>

#include "iganet/base/text.h"
#include "iganet/config/keys.h"
#include "iganet/model/activation.h"
#include "iganet/train/loss.h"
#include "iganet/train/optimiser.h"
#include "iganet/train/settings.h"

namespace iganet::rules {
namespace {

constexpr std::int64_t largest_count = std::int64_t{1} << 53;

Rule precisions() {
    std::vector<std::string> names = keys_of(precisions_by_name());
    names.emplace_back("auto");
    return one_word_of(names);
}

} // namespace

const Rule& model_section() {
    static const Rule rule = object_with({
        {"type", one_word_of(keys_of(network_types())),
         "The network; by default a perceptron, and a U-Net for functions and families of files."},
        {"width", whole_numbers(1, 8192),
         "Of the hidden layers, or a U-Net's channels; by default it grows with the run's length."},
        {"depth", whole_numbers(1, 64), "Hidden layers, or a U-Net's blocks on each grid."},
        {"activation", one_word_of(keys_of(activations())),
         fmt::format("The function between layers; by default {}.", ModelSettings().activation)},
    });
    return rule;
}

const Rule& training_section() {
    using enum Rule::Kind;
    static const TrainingSettings usual;
    static const Rule rule = object_with({
        {"steps", whole_numbers(1, largest_count),
         "The learning rate falls to zero over so many steps."},
        {"max_time", plain(duration),
         R"(Fits the whole command into this time: seconds, "90s", "5min" or "1:30:00".)"},
        {"target_error", plain(positive_number),
         "Stops once the mean validation error is below this."},
        {"batch", whole_numbers(1, TrainingSettings::largest_batch),
         "Cases a step; by default chosen for the problem and the device."},
        {"seed", whole_numbers(0, largest_count),
         fmt::format("Of all random draws; by default {}.", usual.seed)},
        {"strategy", one_word_of({"auto", "fresh", "replay"}),
         "Whether steps learn from new cases or from stored solutions; by default auto, which "
         "measures."},
        {"data", one_or_more(plain(text), 0),
         "Results files (.h5) of this problem whose cases are solved already, relative to the "
         "config."},
        {"loss", one_word_of(keys_of(loss_types())),
         fmt::format("What training minimises; by default {}.", usual.loss)},
        {"optimizer", one_word_of(keys_of(optimiser_types())),
         fmt::format("What changes the weights; by default {}.", usual.optimizer)},
        {"precision", precisions(),
         "Of the network and the residuals; by default auto, which measures what suffices."},
        {"learning_rate", plain(positive_number),
         "The scale of the schedule; by default chosen for the optimizer and the width."},
        {"correction_steps", whole_numbers(1, TrainingSettings::max_correction_steps),
         "Krylov steps in the loss; by default measured."},
        {"validation_cases", whole_numbers(1, 1'000'000),
         "Unseen cases on which the error is measured; by default at most 256."},
        {"checkpoint_every", either({whole_numbers(1, largest_count), plain(written_duration)}),
         fmt::format(R"(A number of steps, or a time with its unit; by default "{}s".)",
                     usual.checkpoint_seconds)},
    });
    return rule;
}

const Rule& whole_config() {
    static const Rule rule = [] {
        Rule all = problem_sections();
        all.keys.insert(
            all.keys.end(),
            {{"model", model_section(), "The network. The defaults suit most problems."},
             {"training", training_section(), "How long and how to train."},
             {"$schema", plain(Rule::Kind::text),
              "Where an editor finds this schema. The programs ignore it."}});
        return all;
    }();
    return rule;
}

} // namespace iganet::rules
