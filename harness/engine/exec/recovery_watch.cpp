#include "engine/exec/recovery_watch.h"
#include "engine/exec/routes.h"

#include <fmt/core.h>

namespace rerunproof {
namespace {

// A shorter write is a log line, not a copy of a database.
constexpr std::uint64_t kSmallestPage = 512;

Digest start_of(const World& world, const Invocation& invocation) {
  const FileDigests& files = world.files;
  DigestBuilder start;
  return start.add(invocation.digest()).add(files.presence).add(files.others).add(files.times).finish();
}

bool is_only_journal(const std::string& journal, const World& world, const Layout& layout) {
  return !journal.empty() && world.files.journals == 1 && world.servers.empty() &&
         world.tree.at(layout.paths().in_tree(journal));
}

}  // namespace

void RecoveryWatch::before(const Operation& operation) {
  if (operation.effect == Effect::Send || operation.effect == Effect::Exit) return;
  if (layout_.is_of_a_store(operation.from)) depart("moves or links", operation.from);
  const FileRole role = layout_.role_of(operation.path);
  follow_rollback(operation, role);
  if (role == FileRole::Journal && !locked_.contains(layout_.store_of(operation.path))) {
    depart("goes to the journal itself,", operation.path);
  }
  if (role != FileRole::Store) return;
  follow_connection(operation);
  switch (operation.effect) {
    case Effect::Lock:
      locked_.insert(operation.path);
      not_locked_.erase({operation.process, operation.path});
      break;
    case Effect::Open:
      not_locked_.emplace(operation.process, operation.path);
      break;
    case Effect::Remove:
    case Effect::Rename:
      depart("removes or replaces", operation.path);
      break;
    case Effect::Write:
    case Effect::Truncate:
      if (!locked_.contains(operation.path)) depart("overwrites", operation.path);
      break;
    default:
      break;
  }
}

void RecoveryWatch::follow_connection(const Operation& operation) {
  if (connection_ >= Connection::Locked || operation.effect == Effect::Probe) return;
  if (connection_ == Connection::Awaited) {
    connection_ = operation.effect == Effect::Open ? Connection::Opened : Connection::Missed;
    first_store_ = operation.path;
  } else {
    const bool locks_it = operation.effect == Effect::Lock && operation.path == first_store_;
    connection_ = locks_it ? Connection::Locked : Connection::Missed;
  }
}

void RecoveryWatch::follow_rollback(const Operation& operation, FileRole role) {
  const Effect effect = operation.effect;
  if (rollback_ >= Rollback::Done || effect == Effect::Lock || effect == Effect::Sync) return;
  if (role == FileRole::Store && effect == Effect::Open) {
    rollback_ = rollback_ == Rollback::Awaited ? Rollback::Opened : Rollback::Missed;
  } else if (role == FileRole::Store && (effect == Effect::Write || effect == Effect::Truncate)) {
    rollback_ = rollback_ == Rollback::Awaited ? Rollback::Missed : Rollback::Writing;
  } else if (role == FileRole::Journal && changes_state(effect) && effect != Effect::SetMetadata) {
    // A journal that is written was not in need of a rollback, and now serves the run's own transaction.
    const bool ends_it =
        effect == Effect::Remove && rollback_ == Rollback::Writing && operation.path.ends_with("-journal");
    rollback_ = ends_it ? Rollback::Done : Rollback::Missed;
    journal_ = operation.path;
  }
}

void RecoveryWatch::after(const Operation& operation) {
  if (operation.effect != Effect::Write || (operation.length != 0 && operation.length < kSmallestPage)) return;
  const auto open = not_locked_.lower_bound({operation.process, ""});
  if (open != not_locked_.end() && open->first == operation.process && !layout_.is_of_a_store(operation.path)) {
    depart("may copy", open->second);
  }
}

std::string RecoveryWatch::departure() const {
  if (!departure_.empty() || not_locked_.empty()) return departure_;
  return fmt::format("the retry reads {} without locking it", not_locked_.begin()->second);
}

void RecoveryWatch::depart(const char* how, const std::string& path) {
  if (departure_.empty()) departure_ = fmt::format("the retry {} {}", how, path);
}

bool UsualRetries::spares(const World& world, const Invocation& invocation, const Layout& layout) const {
  const auto journals = journals_.lock();
  const auto known = journals->find(start_of(world, invocation));
  return known != journals->end() && is_only_journal(known->second, world, layout);
}

void UsualRetries::learn(const World& world, const Invocation& invocation, const Layout& layout,
                         const RecoveryWatch& watch, const Footprint* footprint) {
  const std::string store = watch.first_connection();
  const std::string journal = store + "-journal";
  const bool is_usual = !store.empty() && watch.departure().empty() && is_only_journal(journal, world, layout) &&
                        (footprint == nullptr || !footprint->lists(layout.paths().absolute(journal)));
  if (is_usual) {
    journals_.lock()->emplace(start_of(world, invocation), journal);
    return;
  }
  (*journals_.lock())[start_of(world, invocation)].clear();
  if (footprint == nullptr) throw RunAgain();
}

}  // namespace rerunproof
