#include "servers/throwaway/server_folder.h"

#include <fmt/core.h>
#include <pwd.h>
#include <sys/stat.h>

#include <chrono>
#include <cstdlib>
#include <map>
#include <thread>

#include "model/error.h"
#include "model/text.h"
#include "sandbox/workspace/folder.h"
#include "support/cancellation.h"
#include "support/guarded.h"

namespace rerunproof {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto kStartLimit = 120s;
constexpr std::size_t kLongestParent = 60;  // A socket's whole path must fit in 107 bytes.
constexpr uid_t kNobody = 65534;

// Its standard input is a pipe that only the harness holds, and so ends when the harness does. TERM is for a server
// that has not yet set its handlers.
constexpr const char* kServerScript = R"(
exec 3<&0
{} &
server=$!
{{ if read -r signal <&3; then kill -$signal $server; read -r _ <&3; fi; kill -TERM $server; kill -{} $server; }} &
wait $server
kill $! 2>/dev/null
wait
)";

// A server that is still dying may write once more.
constexpr const char* kCleanerScript = R"(
read -r _ || sleep 1
cd /
for _ in 1 2 3 4 5; do rm -rf "$2" && break; sleep 1; done
)";

// Not the user postgres or mysql, who owns the data of a real server.
Account server_account() {
  if (::geteuid() != 0) return {};
  const passwd* entry = ::getpwnam("nobody");
  return entry != nullptr ? Account{entry->pw_uid, entry->pw_gid} : Account{kNobody, kNobody};
}

bool is_open_to_all(const fs::path& folder) {
  for (fs::path each = folder; each != each.root_path(); each = each.parent_path()) {
    if ((fs::status(each).permissions() & fs::perms::others_exec) == fs::perms::none) return false;
  }
  return true;
}

fs::path make_server_folder(const std::string& kind, const Account& owner) {
  fs::path parent = fs::canonical(fs::temp_directory_path());
  const bool fits =
      parent.native().size() <= kLongestParent && parent.native().find_first_of(", '") == std::string::npos;
  if (!fits || (owner.user != ::geteuid() && !is_open_to_all(parent))) parent = "/tmp";
  std::string name = parent / ("rerunproof-" + kind + "-XXXXXX");
  if (::mkdtemp(name.data()) == nullptr || ::chown(name.c_str(), owner.user, owner.group) != 0)
    throw_system_error(kind + ": cannot make a folder in " + parent.string());
  return name;
}

struct SavedData {
  TempFolder scratch;
  std::shared_ptr<BlockStore> blocks = open_block_store(scratch.path() / "blocks");
  Guarded<std::vector<Tree>> trees;

  static std::shared_ptr<SavedData> shared() {
    static Guarded<std::weak_ptr<SavedData>> last;
    const auto known = last.lock();
    std::shared_ptr<SavedData> saved = known->lock();
    if (!saved) *known = saved = std::make_shared<SavedData>();
    return saved;
  }
};

}  // namespace

struct ServerFolder::Data {
  std::shared_ptr<SavedData> saved;
  Folder folder;
};

std::optional<fs::path> find_program(const std::string& name, const std::vector<std::string>& folders) {
  const char* path = std::getenv("PATH");
  std::vector<std::string> places = split(path != nullptr ? path : "", ':');
  places.insert(places.end(), folders.begin(), folders.end());
  for (const std::string& folder : places) {
    std::error_code absent;
    const fs::path program = fs::canonical(fs::path(folder) / name, absent);
    if (fs::is_regular_file(program, absent) && ::access(program.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

ServerFolder::ServerFolder(Rules rules) : rules_(std::move(rules)), owner_(server_account()) {
  // The user nobody cannot start a program that lies in root's home.
  if (!rules_.needs_an_ordinary_user && !is_open_to_all(rules_.programs)) owner_ = {};
  path_ = make_server_folder(rules_.name, owner_);
  cleaner_.emplace(kCleanerScript, Shell::Setting{.arguments = {"", path_}, .env = {"PATH=/usr/bin:/bin"}});
  const fs::path data = path_ / "data";
  if (::mkdir(data.c_str(), S_IRWXU) != 0 || ::chown(data.c_str(), owner_.user, owner_.group) != 0)
    throw_system_error("cannot make " + data.string());
  const std::shared_ptr<SavedData> saved = SavedData::shared();
  data_.reset(new Data{saved, Folder(saved->blocks, data)});
}

ServerFolder::~ServerFolder() {
  stop();
  cleaner_->tell("now");
}

Shell::Setting ServerFolder::setting(bool may_connect) const {
  Shell::Setting setting{.arguments = {rules_.programs, path_},
                         .env = rules_.env,
                         .owner = owner_,
                         .writable = rules_.writable,
                         .may_connect = may_connect};
  setting.env.insert(setting.env.end(), {"PATH=/usr/bin:/bin", "HOME=" + path_.string(), "TMPDIR=" + path_.string()});
  setting.writable.insert(setting.writable.end(), {path_, "/dev/null"});
  return setting;
}

void ServerFolder::run(const std::string& script) const { Shell(script, setting(true)).require_success(rules_.name); }

void ServerFolder::run_as_user(const std::string& script, const std::vector<std::string>& env) const {
  Shell::Setting setting{.arguments = {rules_.programs, path_}, .env = env};
  for (char** variable = environ; *variable != nullptr; ++variable) setting.env.insert(setting.env.begin(), *variable);
  Shell(script, setting).require_success(rules_.name);
}

void ServerFolder::start(const std::string& command, const std::string& abort_signal,
                         const std::function<void()>& probe) {
  server_.emplace(fmt::format(kServerScript, trim(command), abort_signal), setting(rules_.may_connect));
  std::string trouble;
  for (const auto deadline = std::chrono::steady_clock::now() + kStartLimit;
       std::chrono::steady_clock::now() < deadline && !server_->has_ended() && cancelling_signal() == 0;
       std::this_thread::sleep_for(2ms)) {
    try {
      return probe();
    } catch (const Doubt& not_yet) {
      trouble = not_yet.what();
    }
  }
  if (server_->has_ended() && !server_->output().empty()) trouble = server_->output();
  server_.reset();
  throw_if_cancelled();
  throw Doubt(fmt::format("{}: the throwaway server did not start: {}", rules_.name, trouble));
}

void ServerFolder::stop(const std::string& signal) {
  if (server_ && !signal.empty()) {
    server_->tell(signal);
    server_->await_end();
  }
  server_.reset();
}

std::string ServerFolder::save() {
  const Tree tree = data_->folder.capture();
  const auto trees = data_->saved->trees.lock();
  trees->push_back(tree);
  return std::to_string(trees->size() - 1);
}

void ServerFolder::load(const std::string& name) {
  const Tree tree = data_->saved->trees.lock()->at(std::stoul(name));
  data_->folder.restore(tree);
  if (owner_.user == ::geteuid()) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(data_->folder.root())) {
    struct stat file = {};
    if (::lstat(entry.path().c_str(), &file) == 0 && file.st_uid != owner_.user &&
        ::lchown(entry.path().c_str(), owner_.user, owner_.group) != 0)
      throw_system_error("cannot give the server " + entry.path().string());
  }
}

}  // namespace rerunproof
