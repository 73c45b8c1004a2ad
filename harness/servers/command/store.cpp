#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "stores/formats/row_file.h"
#include "stores/store.h"
#include "support/files.h"
#include "support/secrets.h"

namespace rerunproof {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMostBytes = 4ULL << 30;

// Runs each relation's command at most once, and keeps what it prints in a file.
class CommandReader : public Reader {
 public:
  CommandReader(const TargetSpec& spec, const StoreContext& context) : spec_(spec), context_(context) {}

  std::vector<Table> tables() override {
    std::vector<Table> all;
    for (const auto& [name, command] : spec_.relations) {
      // Output without rows tells nothing of columns, so a query must treat that relation as one that is missing.
      if (auto columns = columns_of(records_of(name)); !columns.empty()) all.push_back({name, std::move(columns)});
    }
    return all;
  }

  void scan(const Table& table, RowSink& sink) override { send_records(records_of(table.name), table.columns, sink); }
  bool keeps_row_order() const override { return false; }

 private:
  RecordSource records_of(const std::string& name) {
    if (!files_.contains(name)) files_[name] = print(name, context_.scratch / std::to_string(files_.size()));
    return [file = files_[name], name](const RecordVisitor& visit) {
      read_csv_or_json(file, "the output for " + name, visit);
    };
  }

  fs::path print(const std::string& name, const fs::path& file) const {
    std::ofstream output(file, std::ios::binary | std::ios::trunc);
    std::uint64_t bytes = 0;
    try {
      context_.server.run(spec_.relations.at(name), {}, ServerContext::Files::Private, [&](std::string_view piece) {
        if ((bytes += piece.size()) > kMostBytes) {
          throw UsageError(fmt::format("the command for {} prints more than 4 GiB; print a hash of its rows", name));
        }
        output << piece;
      });
    } catch (const Doubt& failure) {
      // A table that a killed run has dropped fails the command, as it would any reader.
      throw Unreadable(fmt::format("{}: {}", name, failure.what()));
    }
    if (!output.flush()) throw_system_error("cannot keep the rows of " + name);
    return file;
  }

  const TargetSpec& spec_;
  const StoreContext& context_;
  std::map<std::string, fs::path> files_;
};

// A store that only the user's own commands can read, save and restore.
class CommandStore : public Store, public Server {
 public:
  CommandStore(TargetSpec spec, StoreContext context) : spec_(std::move(spec)), context_(std::move(context)) {}

  std::string label() const override { return "command"; }
  Server* server() override { return this; }
  std::unique_ptr<Reader> open(const fs::path& /*root*/, Access /*access*/) override {
    return std::make_unique<CommandReader>(spec_, context_);
  }

  bool is_real() const override { return true; }

  std::string save() override {
    saved_.push_back(fmt::format("{}_{}", prefix_, saved_.size() + 1));
    run("snapshot", spec_.snapshot, saved_.back());
    return saved_.back();
  }

  void load(const std::string& name) override { run("restore", spec_.restore, name); }

  void discard_saved() override {
    for (; spec_.discard && !saved_.empty(); saved_.pop_back()) run("discard", spec_.discard, saved_.back());
  }

 private:
  void run(std::string_view key, const Command& command, const std::string& snapshot) const {
    try {
      context_.server.run(command, {{"RERUNPROOF_SNAPSHOT", snapshot}}, ServerContext::Files::Real,
                          [](std::string_view /*ignored*/) {});
    } catch (const Doubt& failure) {
      throw Doubt(fmt::format("{} {}: {}", key, snapshot, failure.what()));
    }
  }

  TargetSpec spec_;
  StoreContext context_;
  std::string prefix_ = "rerunproof_" + random_hex(4);
  std::vector<std::string> saved_;
};

// Files that only the user's own commands can read. They are reset and struck like any others.
class CommandFilesStore : public Store {
 public:
  CommandFilesStore(TargetSpec spec, StoreContext context) : spec_(std::move(spec)), context_(std::move(context)) {}

  std::string label() const override { return spec_.paths.front(); }
  std::vector<std::string> paths() const override { return spec_.paths; }

  // The commands need not work before the store has its first file.
  std::unique_ptr<Reader> open(const fs::path& root, Access /*access*/) override {
    const auto has_a_file = [&](const std::string& path) {
      if (!fs::is_directory(root / path)) return fs::exists(fs::symlink_status(root / path));
      return std::any_of(fs::recursive_directory_iterator(root / path, fs::directory_options::skip_permission_denied),
                         {}, [](const fs::directory_entry& entry) { return !entry.is_directory(); });
    };
    return std::make_unique<CommandReader>(std::ranges::any_of(spec_.paths, has_a_file) ? spec_ : absent_, context_);
  }

 private:
  TargetSpec spec_;
  TargetSpec absent_;
  StoreContext context_;
};

}  // namespace

std::unique_ptr<Store> make_command_store(const TargetSpec& spec, const StoreContext& context) {
  if (!spec.paths.empty()) return std::make_unique<CommandFilesStore>(spec, context);
  if (!spec.snapshot || !spec.restore) {
    throw UsageError(fmt::format(
        "the command target has no '{}' command. The pipeline is killed and retried hundreds of times, each time from "
        "a known state, so the harness must be able to save the target as $RERUNPROOF_SNAPSHOT and to put that back. "
        "If it is only files, list them under 'paths' instead",
        spec.restore ? "snapshot" : "restore"));
  }
  return std::make_unique<CommandStore>(spec, context);
}

}  // namespace rerunproof
