#include "engine/explore/search.h"

namespace rerunproof {

bool Search::guarded(const Check& check, const std::function<void()>& work) const {
  try {
    work();
    return true;
  } catch (const OutOfRuns&) {
    tally.lock()->checks[check.id].out_of_runs = true;
  } catch (const OutOfTime&) {
    tally.lock()->checks[check.id].cut_short = true;
  } catch (const Cancelled&) {
    throw;
  } catch (const Doubt& doubt) {
    tally.lock()->checks[check.id].doubt = Unsettled{doubt.what(), doubt.remedy};
  } catch (const std::exception& error) {
    tally.lock()->checks[check.id].doubt = Unsettled{error.what()};
  }
  return false;
}

}  // namespace rerunproof
