#pragma once

#include <optional>
#include <string>

#include "iganet/formula/pipeline.h"
#include "iganet/model/model.h"

namespace iganet {

/// The positions of the quantities that are no formulas of others: the outputs of a model's Head.
std::vector<int> head_quantities(const Problem& problem);

/// Why no Head can serve a family, if none can.
std::optional<std::string> why_family_has_no_head(const Parameters& parameters);
/// Whether the pipelines below can be made: the model has a Head, or needs none.
bool has_direct_quantities(const Model& model);

/// Else the cause, and what to do about it.
std::string why_no_head(const Model& model);
/// Of those pipelines, beside the quantities of the fields; `rough` if there are none.
Head::Accuracy head_accuracy(const Model& model);

struct PipelineOptions {
    /// Whether the inputs are all parameters, and not only those that vary.
    bool takes_constants = false;
    /// Where single precision comes in. The ranges and the bounds allow for it.
    enum class Single : std::uint8_t { nowhere, inputs_and_outputs, everywhere };
    Single single = Single::nowhere;
};

/// The parameters of a pipeline. Outside its range, each is held at the nearer end.
struct HeldParameters {
    HeldParameters(Pipeline& pipeline, const Parameters& family, const PipelineOptions& options);

    /// An expression in parameters, with these in their place.
    [[nodiscard]] Expr in(const Expr& formula) const;

    std::vector<Expr> all;
    std::vector<Expr> varying;   ///< slots
    std::vector<Expr> is_within; ///< of each that varies
    Expr is_inside = 1;          ///< of all
};

/// Where the outputs of a quantity_pipeline() stand.
struct QuantityOutputs {
    int quantities;

    [[nodiscard]] int first_bound() const { return quantities; }
    [[nodiscard]] int field_bound() const { return 2 * quantities; }
    [[nodiscard]] int is_inside() const { return 2 * quantities + 1; }
};

/// The quantities, their bounds, the bound of the fields, and 1 for a case within the ranges. A
/// bound is NaN outside them, and where the model has none.
Pipeline quantity_pipeline(const Model& model, const PipelineOptions& options);

/// [case, quantity]: only its first outputs, for a few whole cases.
at::Tensor head_values(const Model& model, const at::Tensor& parameters);

/// The derivatives [quantity, parameter that varies], and then 1 for a case within the ranges.
Pipeline jacobian_pipeline(const Model& model, const PipelineOptions& options);

} // namespace iganet
