#include "sandbox/process/ipc.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <tuple>

#include "model/text.h"
#include "sandbox/process/procfs.h"
#include "support/guarded.h"

namespace rerunproof {
namespace {

constexpr const char* kIpcLeftBehind =
    "A run left this behind, where a real retry would meet it. Here each run starts without it, so that is not tested.";
constexpr const char* kIpcKeptOut =
    "The pipeline looks for this, but did not make it. It is kept from the machine's own, so what it would do with "
    "that is not tested.";

struct IpcObject {
  std::string root;
  IpcKind kind;
  std::string key;  // By which the pipeline finds it, if it can. For a POSIX queue, its name on the machine.
  int id = -1;
  std::uint64_t size = 0;
  std::string label;  // Its name as a blind spot, if it is one when it is left behind.
  bool is_removed = false;
  std::set<const Ipc*> users;
};

Guarded<std::list<IpcObject>> ipc_objects;  // Of every scenario.

// Each kind's description begins with its permissions.
union IpcStatus {
  ipc_perm permissions;
  shmid_ds memory;
  semid_ds semaphores;
  msqid_ds messages;
};

int control_ipc(IpcKind kind, int id, int command, IpcStatus* status = nullptr) {
  return static_cast<int>(kind == IpcKind::Semaphores
                              ? ::syscall(SYS_semctl, id, 0, command, status)
                              : ::syscall(kind == IpcKind::Memory ? SYS_shmctl : SYS_msgctl, id, command, status));
}

bool ipc_exists(IpcKind kind, int id) {
  IpcStatus status = {};
  return control_ipc(kind, id, IPC_STAT, &status) == 0 || errno == EACCES;
}

// The harness makes the object, so that it knows the id however the caller dies.
int make_ipc(IpcKind kind, std::uint64_t size, int flags, pid_t caller) {
  const int id = kind == IpcKind::Memory     ? ::shmget(IPC_PRIVATE, size, flags)
                 : kind == IpcKind::Messages ? ::msgget(IPC_PRIVATE, flags)
                                             : ::semget(IPC_PRIVATE, static_cast<int>(size), flags);
  if (id < 0) return -errno;
  // A pipeline that root starts may have become another user.
  IpcStatus status = {};
  if (control_ipc(kind, id, IPC_STAT, &status) == 0) {
    std::tie(status.permissions.uid, status.permissions.gid) = procfs::user_and_group(caller);
    control_ipc(kind, id, IPC_SET, &status);
  }
  return id;
}

// A key is mostly made from an inode number, which differs from run to run. The program's name does not.
std::string ipc_label(IpcKind kind, pid_t caller) {
  const char* what = kind == IpcKind::Memory ? "shared memory" : kind == IpcKind::Messages ? "queue" : "semaphore";
  return fmt::format("System V {} of {}", what, procfs::program_name(procfs::process_of(caller)));
}

// What a *ctl call is to do.
std::optional<int> ipc_command(const Stop& stop) {
  return stop.call.flags == kNoArgument ? std::nullopt : std::optional(static_cast<int>(stop.flags()));
}

// These commands take an index in place of an id, and only read.
bool only_lists_ipc(IpcKind kind, int command) {
  if (command == IPC_INFO) return true;
  if (kind == IpcKind::Memory) return command == SHM_INFO || command == SHM_STAT || command == SHM_STAT_ANY;
  if (kind == IpcKind::Messages) return command == MSG_INFO || command == MSG_STAT || command == MSG_STAT_ANY;
  return command == SEM_INFO || command == SEM_STAT || command == SEM_STAT_ANY;
}

}  // namespace

Intent Ipc::decide(const Stop& stop) {
  if (procfs::differs_in_namespace(stop.thread(), ::gettid(), "ipc")) return {};
  const std::string_view name = stop.call.name;
  if (name.starts_with("mq_")) return name_queue(stop);
  const IpcKind kind = name.starts_with("shm")   ? IpcKind::Memory
                       : name.starts_with("sem") ? IpcKind::Semaphores
                                                 : IpcKind::Messages;
  return name.ends_with("get") ? get(stop, kind) : use(stop, kind);
}

Intent Ipc::get(const Stop& stop, IpcKind kind) {
  const auto number = static_cast<key_t>(stop.argument(0));
  const std::string key = number == IPC_PRIVATE ? "" : std::to_string(number);
  const int flags = static_cast<int>(stop.flags());
  const std::uint64_t size = kind == IpcKind::Memory       ? stop.argument(1)
                             : kind == IpcKind::Semaphores ? static_cast<unsigned>(stop.argument(1))
                                                           : 0;
  const auto objects = ipc_objects.lock();
  for (IpcObject& object : *objects) {
    if (key.empty() || object.key != key || object.kind != kind || object.root != sandbox_.root) continue;
    object.users.insert(this);
    if ((flags & IPC_CREAT) != 0 && (flags & IPC_EXCL) != 0) return {.answer = -EEXIST};
    return {.answer = size > object.size ? -EINVAL : object.id};
  }
  std::string label = ipc_label(kind, stop.thread());
  if (!key.empty() && (flags & IPC_CREAT) == 0) {
    missed_[{kind, key}] = label;
    return {.answer = -ENOENT};
  }
  const int id = make_ipc(kind, size, flags, stop.thread());
  if (id < 0) return {.answer = id};
  made_.insert({kind, key});
  // PostgreSQL's segment holds no data, and the server's next start removes it.
  if (key.empty() || label == "System V shared memory of postgres") label.clear();
  objects->push_back({sandbox_.root, kind, key, id, size, label, false, {this}});
  return {.answer = id};
}

Intent Ipc::use(const Stop& stop, IpcKind kind) {
  const int id = static_cast<int>(stop.argument(0));
  const std::optional<int> command = ipc_command(stop);
  if (command && only_lists_ipc(kind, *command)) return {};
  const auto objects = ipc_objects.lock();
  const auto object =
      std::ranges::find_if(*objects, [&](const IpcObject& each) { return each.kind == kind && each.id == id; });
  if (object == objects->end() && ipc_exists(kind, id) && command != IPC_STAT)
    note(outcome_.blind_spots, {ipc_label(kind, stop.thread()), BlindSpot::Kind::Process, kIpcKeptOut});
  if (object == objects->end() || object->root != sandbox_.root) return {.answer = -EINVAL};
  object->users.insert(this);
  if (command != IPC_RMID) return {};
  // The id may pass to a real object, so it is removed only once. Memory stays in use for as long as it is attached.
  if (!std::exchange(object->is_removed, true)) control_ipc(kind, id, IPC_RMID);
  object->key.clear();
  if (!ipc_exists(kind, id)) objects->erase(object);
  return {.answer = 0};
}

Intent Ipc::name_queue(const Stop& stop) {
  const std::optional<std::string> name = stop.tracee.read_path(stop.argument(0));
  if (!name || name->empty()) return {.answer = name ? -ENOENT : -EFAULT};
  const std::string key = fmt::format("rerunproof-{:x}-{}", std::hash<std::string>()(sandbox_.root), *name);
  const std::string label = "message queue /" + without_stamps(*name, true);
  const bool makes = (stop.flags() & O_CREAT) != 0;
  const auto objects = ipc_objects.lock();
  const auto object = std::ranges::find(*objects, key, &IpcObject::key);
  if (makes) made_.insert({IpcKind::PosixQueue, key});
  if (object != objects->end()) {
    object->users.insert(this);
  } else if (makes) {
    objects->push_back(
        {.root = sandbox_.root, .kind = IpcKind::PosixQueue, .key = key, .label = label, .users = {this}});
  } else {
    missed_[{IpcKind::PosixQueue, key}] = label;
  }
  return {.redirection = {.bytes = {{0, key}}}};
}

void Ipc::finish() {
  release();
  for (const auto& [key, label] : missed_) {
    if (!made_.contains(key)) note(outcome_.blind_spots, {label, BlindSpot::Kind::Process, kIpcKeptOut});
  }
}

void Ipc::release() {
  ipc_objects.lock()->remove_if([&](IpcObject& object) {
    if (object.users.erase(this) == 0 || !object.users.empty()) return false;
    const bool was_left = object.kind == IpcKind::PosixQueue
                              ? ::syscall(SYS_mq_unlink, object.key.c_str()) == 0
                              : !object.is_removed && control_ipc(object.kind, object.id, IPC_RMID) == 0;
    if (was_left && !object.label.empty())
      note(outcome_.blind_spots, {object.label, BlindSpot::Kind::Process, kIpcLeftBehind});
    return true;
  });
}

}  // namespace rerunproof
