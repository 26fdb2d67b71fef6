#include <spdlog/spdlog.h>

#include "iganet/base/text.h"
#include "iganet/config/keys.h"
#include "iganet/config/sections.h"

namespace iganet {

ModelSettings read_model_section(const Node& node) {
    const rules::Section section(node, rules::model_section());
    ModelSettings model;
    model.type = section.word("type").value_or(model.type);
    model.width = section.whole_number("width").value_or(model.width);
    model.depth = section.whole_number("depth").value_or(model.depth);
    model.activation = section.word("activation").value_or(model.activation);
    return model;
}

TrainingSettings read_training_section(const Node& node) {
    const rules::Section section(node, rules::training_section());
    TrainingSettings training;
    training.steps = section.whole_number("steps");
    training.max_seconds = section.number("max_time");
    training.target_error = section.number("target_error");
    training.batch = section.whole_number("batch");
    training.seed = section.whole_number("seed").value_or(training.seed);
    if (const std::string name = section.word("strategy").value_or("auto"); name != "auto") {
        training.strategy = name == "fresh" ? TrainingStrategy::fresh : TrainingStrategy::replay;
    }
    if (const auto files = node.find("data")) {
        std::ranges::transform(files->one_or_more(), std::back_inserter(training.data),
                               &Node::text);
    }
    training.loss = section.word("loss").value_or(training.loss);
    training.optimizer = section.word("optimizer").value_or(training.optimizer);
    training.learning_rate = section.number("learning_rate");
    training.correction_steps = section.whole_number("correction_steps");
    training.validation_cases = section.whole_number("validation_cases");
    if (const std::string name = section.word("precision").value_or("auto"); name != "auto") {
        training.precision = precisions_by_name().at(name);
    }
    if (const auto every = node.find("checkpoint_every"); every && parse_number(every->text())) {
        training.checkpoint_steps = section.whole_number("checkpoint_every");
    } else if (every) {
        training.checkpoint_seconds = every->duration();
    }
    if (training.optimizer == "lbfgs") {
        if (training.precision.value_or(Precision::float64) != Precision::float64) {
            spdlog::warn(
                "training.precision: L-BFGS stalls early in less than float64, so it runs in that");
        }
        training.precision = Precision::float64;
    }
    return training;
}

} // namespace iganet
