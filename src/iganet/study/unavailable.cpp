// The only file of this folder in a build without Eigen.
#include "iganet/base/error.h"
#include "iganet/study/study.h"

namespace iganet {

void run_study(const Discretisation&, const TrainedModel&, const StudyRequest&, const CaseRequest&,
               Query&, const std::string&, const Ranks&) {
    throw InputError(
        "this build has no --fit, --minimize or --maximize, as it lacks Eigen; install "
        "that, and build again with -DIGANET_EIGEN=ON");
}

} // namespace iganet
