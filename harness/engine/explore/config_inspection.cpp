#include "engine/explore/config_inspection.h"

#include <fmt/core.h>

#include <utility>

#include "engine/explore/cached_oracle.h"
#include "model/target_kind.h"

namespace rerunproof {
namespace {

class ConfigInspection : public Inspection {
 public:
  ConfigInspection(Config config, const ExecutorOptions& options, bool runs_cleanly)
      : config_(std::move(config)), executor_(config_, options), world_(executor_.snapshot().first_world) {
    if (runs_cleanly) {
      const CachedOracle oracle(executor_, Policy::Exact);
      world_ = oracle.trace_of(oracle.clean_run().scenario).steps.back().after;
    }
    for (const auto& [name, reason] : config_.ignore) reading_.masked.insert(name);
  }

  std::map<std::string, Relation> fingerprints(unsigned /*jobs*/, bool /*may_be_diffed*/) override {
    State state = executor_.read(*world_, reading_);
    if (state.unreadable) throw Doubt(*state.unreadable);
    if (state.relations.empty()) throw UsageError(fmt::format("{}: its targets hold no relation", config_.file));
    return std::move(state.relations);
  }

  RowSource rows(const std::string& relation, const RowSieve& sieve) override {
    return
        [this, relation, sieve](const RowVisitor& visit) { executor_.scan(*world_, relation, reading_, visit, sieve); };
  }

  std::vector<std::string> key_of(const std::string& relation) override { return executor_.key_of(*world_, relation); }
  bool is_named_by_path() const override { return kind_of(config_.targets.front()).is_named_by_path(); }
  void finish() override { executor_.finish(); }

 private:
  Config config_;
  ProcessExecutor executor_;
  WorldPtr world_;
  ReadOptions reading_;
};

}  // namespace

std::unique_ptr<Inspection> inspect_as_found(Config config, const ExecutorOptions& options) {
  for (TargetSpec& target : config.targets) {
    if (target.relations.empty() || !target.paths.empty()) continue;
    // Nothing will change the store, and a snapshot would.
    target.snapshot = target.restore = target.discard = Command{{"true"}};
  }
  return std::make_unique<ConfigInspection>(std::move(config), options, false);
}

std::unique_ptr<Inspection> inspect_after_clean_run(Config config, const ExecutorOptions& options) {
  return std::make_unique<ConfigInspection>(std::move(config), options, true);
}

}  // namespace rerunproof
