#pragma once

#include <deque>
#include <map>

#include "iganet/base/box_tree.h"
#include "iganet/geometry/locator.h"

namespace iganet {

/// Point inversion among all patches of one case. It looks only at those whose bounding boxes are
/// near. One thread may use it at a time.
class DomainLocator {
public:
    /// What all cases share.
    struct Family {
        /// `mesh` gives what a Locator::Family needs for each patch.
        Family(const Geometry& geometry, const std::function<const TensorBasis&(int)>& mesh);

        std::vector<Locator::Family> patches;
        int dimension;
        bool is_mapped;
    };

    struct Location : Locator::Location {
        int patch = 0;
    };

    /// `family` must outlive the locator.
    DomainLocator(const Family& family, std::vector<double> parameters);

    /// On each patch that holds `target`, as Locator::locate() has it.
    [[nodiscard]] std::vector<Location> locate(std::span<const double> target) const;

    /// The nearest point of each patch within `reach`, but for the patch `skipped`.
    [[nodiscard]] std::vector<Location> near(const Point& point, double reach,
                                             int skipped = -1) const;

    /// The first of those with the least gap.
    [[nodiscard]] static std::optional<Location> best_of(const std::vector<Location>& found);

private:
    [[nodiscard]] const Locator& locator(int patch) const;

    const Family* family_;
    std::vector<double> parameters_;
    BoxTree boxes_;
    mutable std::map<int, Locator> locators_; ///< of the patches that were last looked at
};

} // namespace iganet
