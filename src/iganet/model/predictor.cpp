#include "iganet/model/predictor.h"

#include "iganet/operator/space_change.h"
#include "iganet/physics/functions_of_space.h"

namespace iganet {

Predictor predictor_for(const Model& model, const Discretisation& asked) {
    const Discretisation& own = model.discretisation();
    const ShapeDraws* known = shapes_of(own.problem().parameters);
    const ShapeDraws* given = shapes_of(asked.problem().parameters);
    if (known == nullptr || known->shapes().layout == given->shapes().layout) {
        return [&model](const Batch& batch, const Lift& lift) {
            return model.predict(batch.parameters, lift(batch));
        };
    }
    Problem fitted = own.problem();
    fitted.parameters.back().shapes = std::make_shared<const ShapeDraws>(
        std::make_shared<const Shapes>(given->shapes().in_layout(known->shapes().layout)));
    return [&model, asked, fitted, own_lift = Lift(own),
            change = SpaceChange(own, asked)](const Batch& batch, const Lift& lift) {
        const Batch seen = model.discretisation().batch(
            convert_cases(to_table(batch.parameters), asked.problem(), fitted));
        return change.admissible(change(model.predict(seen.parameters, own_lift(seen))), lift,
                                 batch);
    };
}

} // namespace iganet
