#include "iganet/train/validator.h"
#include "iganet/base/stopwatch.h"

namespace iganet {
namespace {

/// The cases are all solved at the start if that takes this share of the time; else so much goes
/// into the first of them, which are at least so many.
constexpr double validation_time_share = 0.03;
constexpr double lazy_time_share = 0.01;
constexpr std::int64_t min_validation_cases = 3;
constexpr std::int64_t min_cases_for_target = 16;
/// The solutions must be so many times better than the model, and are then made better by the
/// second factor.
constexpr double min_margin = 8;
constexpr double polish_margin = 300;
/// They have this tolerance at first.
constexpr double first_tolerance = 1e-5;
/// A solve leaves this share of its tolerance, or of the error of its start.
constexpr double share_left_by_estimate = 0.03;

} // namespace

Validator::Validator(const RunParts& parts) : parts_(parts) {
    if (parts.pilot->seconds_per_case() * parts.size->validation_cases <=
        validation_time_share * parts.schedule->whole_seconds()) {
        solve({});
    }
}

at::Tensor Validator::answers(const Batch& batch) const {
    return parts_.model->predict(batch.parameters, parts_.solver().lift()(batch));
}

void Validator::solve(const SolveEffort& effort) {
    const CaseTable table = draw_cases(parts_.discretisation().problem().parameters,
                                       Draws(parts_.settings->seed, Purpose::validation), 0,
                                       parts_.size->validation_cases);
    cases_ = std::make_unique<SolvedCases>(parts_.solver().logged_as("validate"), *parts_.checker,
                                           table, parts_.ranks(), effort);
}

Validation Validator::measure() {
    const Stopwatch watch;
    const at::Tensor errors = cases_->errors(*parts_.model, parts_.ranks());
    seconds_to_measure_ = parts_.ranks().of_first(watch.seconds());
    return parts_.ranks().of_first(Validation{
        errors.mean().item<double>(), errors.max().item<double>(), errors.median().item<double>()});
}

Validation Validator::operator()() {
    const Solver solver = parts_.solver().logged_as("validate");
    const double seconds_per_case = parts_.pilot->seconds_per_case();
    if (!cases_) {
        // A number that the user has asked for holds.
        const TrainingSettings& settings = *parts_.settings;
        solve({.seconds = lazy_time_share * parts_.schedule->whole_seconds(),
               .least = settings.validation_cases.value_or(
                   settings.target_error ? min_cases_for_target : min_validation_cases),
               .seconds_per_case = seconds_per_case,
               .solve = [&](const Batch& batch, std::int64_t) {
                   return solutions_from(solver, batch, answers(batch), first_tolerance);
               }});
        accuracy_ = share_left_by_estimate * first_tolerance / cases_->rise_share();
    }
    Validation result = measure();
    const double finest = SolveEffort().tolerance;
    while (accuracy_ > finest && result.mean < min_margin * accuracy_) {
        accuracy_ = std::max(finest, std::min(accuracy_, result.mean) / polish_margin);
        const double tolerance =
            std::max(finest, accuracy_ / share_left_by_estimate * cases_->rise_share());
        solve({.seconds = 0,
               .least = cases_->table().cases,
               .seconds_per_case = seconds_per_case,
               .solve = [&](const Batch& batch, std::int64_t first) {
                   return solutions_from(solver, batch,
                                         cases_->solutions().narrow(0, first, batch.size()),
                                         tolerance);
               }});
        result = measure();
    }
    return result;
}

bool Validator::complete(double seconds) {
    const std::int64_t known = cases_->table().cases;
    const double seconds_per_case = parts_.seconds_per_warm_solve();
    if (is_complete() || seconds < seconds_per_case) {
        return false;
    }
    const auto solve_new = [&](const Batch& batch, std::int64_t first) {
        at::Tensor old = cases_->solutions().slice(0, first, first + batch.size());
        if (old.size(0) == batch.size()) {
            return old;
        }
        const Batch rest = batch.slice(old.size(0), batch.size());
        const at::Tensor start = answers(rest);
        return at::cat(
            {old, (*parts_.warm_solver)(rest, start,
                                        {share_left_by_estimate, start.new_zeros({rest.size(), 1})})
                      .coefficients});
    };
    solve({.seconds = seconds,
           .least = known + std::llround(seconds / (2 * seconds_per_case)),
           .seconds_per_case = seconds_per_case,
           .solve = solve_new});
    return true;
}

} // namespace iganet
