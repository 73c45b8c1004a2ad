#pragma once

#include <functional>

#include "announce.h"
#include "extract.h"
#include "load.h"
#include "publish.h"
#include "validate.h"
#include "warehouse.h"

namespace reference::broken {

// The sound pipeline, taken apart. A twin replaces one of the parts.
struct Parts {
  std::function<void(const Options&)> extract = reference::extract;

  // Two places where the sound pipeline does nothing.
  std::function<Outcome(const Options&, const std::function<Outcome()>&)> around = [](auto&, auto& run) {
    return run();
  };
  std::function<void(Database&)> before_lock = [](Database&) {};

  std::function<Manifest(const Path&)> read_manifest = reference::read_manifest;
  std::function<void(const Path&, const Manifest&, const std::string&)> validate = reference::validate;
  std::function<void(Database&)> ensure_schema = reference::ensure_schema;
  std::function<bool(Database&, const std::string&, const std::string&)> is_published = reference::is_published;
  std::function<std::int64_t(Database&, const Path&, const Manifest&)> stage = reference::stage;
  std::function<void(Database&, const Dataset&)> append_history = reference::append_history;
  std::function<void(Database&, const Dataset&, const Options&)> update_facts = reference::update_facts;
  std::function<void(Database&, const Dataset&)> advance_watermark = reference::advance_watermark;
  std::function<void(Database&, const std::string&, const std::string&, std::int64_t)> record_in_ledger =
      reference::record_in_ledger;
  std::function<void(const Options&, const std::string&)> announce = reference::announce;

  // The steps of reference::publish, in its order, made of these parts.
  Outcome publish(const Options& options) const;
};

struct Twin {
  const char* name;
  const char* flaw;
  void (*sabotage)(Parts&);
};

// One for each rule of the reference pipeline.
const std::vector<Twin>& rule_twins();

// For the clauses of the publisher contract that those leave unbroken.
const std::vector<Twin>& contract_twins();

// For what its config says beside those: `expect`, `rebuild`, `previous` and the promise about notices.
const std::vector<Twin>& config_twins();

}  // namespace reference::broken
