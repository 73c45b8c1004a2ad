#include "process/decoder.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <cerrno>

#include "model/error.h"
#include "model/text.h"
#include "process/addresses.h"
#include "process/procfs.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMaxNoted = 48;
constexpr std::size_t kMaxPeers = 65536;
constexpr std::uint64_t kNoAppend = 0x20;  // RWF_NOAPPEND, newer than Debian 12's headers.

bool is_stream(const Place& place) {
  return S_ISFIFO(place.type) || S_ISCHR(place.type) || S_ISBLK(place.type) || S_ISSOCK(place.type);
}

std::string watched_name(const Place& place) { return place.area == Place::Watched ? place.name : ""; }

}  // namespace

struct Decoder::Stop {
  const Tracee& tracee;
  const Call& call;
  const CallEntry& entry;

  pid_t thread() const { return tracee.thread(); }
  std::uint64_t argument(int index) const { return index == kNoArgument ? 0 : entry.arguments.at(index); }
  int descriptor() const { return static_cast<int>(argument(call.target.descriptor)); }
  std::uint64_t flags() const { return argument(call.flags); }
  Operation operation(Effect effect, std::string path = {}) const { return {effect, call.name, std::move(path)}; }

  // Every address that a connect or a send names.
  std::vector<Address> addresses() const {
    if (call.shape == Shape::Connect) return {read_address(tracee, argument(1), argument(2))};
    if (call.shape == Shape::SendTo) return {read_address(tracee, argument(4), argument(5))};
    const unsigned count = call.shape == Shape::SendMessage ? 1 : std::min<unsigned>(argument(2), UIO_MAXIOV);
    std::vector<Address> all;
    for (unsigned index = 0; index < count; ++index) {
      const auto message = tracee.read<msghdr>(argument(1) + index * sizeof(mmsghdr));
      if (!message) break;
      all.push_back(read_address(tracee, reinterpret_cast<std::uint64_t>(message->msg_name), message->msg_namelen));
    }
    return all;
  }

  // Where a write starts, unless that is the descriptor's position.
  std::optional<std::uint64_t> given_offset() const {
    if (call.shape == Shape::WriteAt && argument(3) != UINT64_MAX) return argument(3);
    if (call.shape == Shape::WriteAtPointer && argument(3) != 0) return tracee.read<std::uint64_t>(argument(3));
    return std::nullopt;
  }
};

void note(std::set<std::string>& names, const std::string& name) {
  if (names.size() < kMaxNoted) names.insert(name);
}

Decoder::Decoder(const Launch& launch, Outcome& outcome)
    : launch_(launch), outcome_(outcome), locator_(launch.sandbox) {}

Intent Decoder::decode(const Tracee& tracee, const Call& call, const CallEntry& entry) {
  const Stop stop = {tracee, call, entry};
  switch (call.shape) {
    case Shape::Open:
    case Shape::OpenHow:
      return open(stop);
    case Shape::Write:
    case Shape::WriteAt:
    case Shape::WriteAtPointer:
    case Shape::WriteAnywhere:
      return write(stop);
    case Shape::Change:
      return change(stop);
    case Shape::Guard:
      return guard(stop);
    case Shape::SetAttribute:  // cp and sed set a file's mode by giving it this list.
      return tracee.read_path(stop.argument(1)) == "system.posix_acl_access" ? change(stop) : guard(stop);
    case Shape::SyncAll:
      return {.operation = stop.operation(Effect::Sync), .runs_alone = true};
    case Shape::SyncMapping: {
      const Place file =
          locator_.of_path(stop.thread(), AT_FDCWD, procfs::mapped_file(stop.thread(), stop.argument(0)), false);
      return S_ISREG(file.type) ? touch(stop, Effect::Sync, file) : Intent{};
    }
    case Shape::Map:
      return map(stop);
    case Shape::Flock:
    case Shape::FcntlLock:
      return lock(stop);
    case Shape::Bind:
      return bind(stop);
    case Shape::Connect:
    case Shape::SendTo:
    case Shape::SendMessage:
    case Shape::SendMessages:
      return network(stop);
    case Shape::ExitThread:
      if (!procfs::is_only_thread(stop.thread())) return {};
      [[fallthrough]];
    case Shape::ExitProcess:
      return {.operation = stop.operation(Effect::Exit)};
  }
  return {};
}

bool Decoder::complete(const Tracee& tracee, Intent& intent, std::uint64_t result) {
  if (!intent.counts_bytes) return true;
  Operation& write = *intent.operation;
  write.length = result;
  if (intent.position_of != kNoArgument) {
    // Another thread may have moved the position between the stop and the call.
    const auto file = procfs::open_file(tracee.thread(), intent.position_of);
    if (!file || file->position != write.offset + result) write.offset = write.length = 0;
  }
  return result != 0;
}

Place Decoder::locate(const Stop& stop, const FileArguments& file, bool follow, bool only_looks) {
  if (!file.given()) return {};
  const int descriptor = file.descriptor == kNoArgument ? AT_FDCWD : static_cast<int>(stop.argument(file.descriptor));
  const std::uint64_t pointer = stop.argument(file.path);
  const std::optional<std::string> path = pointer == 0 ? "" : stop.tracee.read_path(pointer);
  if (!path || (only_looks && locator_.is_plainly_outside(stop.thread(), *path))) return {};
  if (path->empty() && descriptor != AT_FDCWD) return locator_.of_descriptor(stop.thread(), descriptor);
  return locator_.of_path(stop.thread(), descriptor, *path, follow);
}

Intent Decoder::refuse(const Place& place) {
  note(outcome_.blocked_writes, place.name);
  return {.refusal = EROFS};
}

Intent Decoder::touch(const Stop& stop, Effect effect, const Place& target, const Place& from) {
  Intent intent;
  if (changes_state(effect) && effect != Effect::Sync) {
    for (const Place* place : {&target, &from}) {
      const bool moves_original =
          effect == Effect::Rename && place->area == Place::Outside && is_within(launch_.sandbox.original, place->name);
      if (place->area == Place::Original || moves_original) return refuse(*place);
    }
    if (target.area == Place::Outside) intent.outside = target.name;
  }
  const bool wanted = changes_state(effect) || effect == Effect::Lock || launch_.watch.reads;
  if (wanted && (target.area == Place::Watched || from.area == Place::Watched)) {
    intent.operation = stop.operation(effect, watched_name(target));
    intent.operation->from = watched_name(from);
    intent.runs_alone = changes_state(effect);
  }
  return intent;
}

Intent Decoder::open(const Stop& stop) {
  std::uint64_t flags = stop.call.flags == kNoArgument ? O_CREAT | O_WRONLY | O_TRUNC : stop.flags();
  if (stop.call.shape == Shape::OpenHow) flags = stop.tracee.read<open_how>(flags).value_or(open_how{}).flags;
  if (flags & O_PATH) flags &= O_NOFOLLOW;
  const bool creates = flags & O_CREAT;
  const bool exclusive = creates && (flags & O_EXCL);
  const bool only_looks = (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY;
  const Place file = locate(stop, stop.call.target, !exclusive && !(flags & O_NOFOLLOW), only_looks);
  if (is_stream(file)) return {};
  if (file.type == 0) return touch(stop, creates ? Effect::Create : Effect::Open, file);
  if (exclusive) flags = O_RDONLY;  // It will fail.
  if (S_ISREG(file.type) && (flags & O_TRUNC)) return touch(stop, Effect::Truncate, file);
  if (file.area == Place::Original && (flags & O_ACCMODE) != O_RDONLY) return refuse(file);
  Intent intent = touch(stop, Effect::Open, file);
  intent.runs_alone = creates && file.area == Place::Watched;
  return intent;
}

Intent Decoder::write(const Stop& stop) {
  const Place file = locator_.of_descriptor(stop.thread(), stop.descriptor());
  if (file.area == Place::Socket) return send(stop, file);
  if (!S_ISREG(file.type)) return {};
  Intent intent = touch(stop, Effect::Write, file);
  intent.may_block = stop.call.number == SYS_splice || stop.call.number == SYS_sendfile;
  if (!intent.operation || stop.call.shape == Shape::WriteAnywhere) return intent;

  const auto opened = procfs::open_file(stop.thread(), stop.descriptor());
  if (!opened) return intent;
  Operation& operation = *intent.operation;
  operation.synced = (opened->flags & O_DSYNC) || (stop.flags() & (RWF_DSYNC | RWF_SYNC));
  intent.counts_bytes = true;
  if (((opened->flags & O_APPEND) && !(stop.flags() & kNoAppend)) || (stop.flags() & RWF_APPEND)) {
    operation.offset = file.size;
  } else if (const auto offset = stop.given_offset()) {
    operation.offset = *offset;
  } else {
    operation.offset = opened->position;
    intent.position_of = stop.descriptor();
  }
  return intent;
}

Intent Decoder::change(const Stop& stop) {
  const Call& call = stop.call;
  const Place target = locate(stop, call.target, call.target.follow && !(stop.flags() & AT_SYMLINK_NOFOLLOW),
                              call.effect == Effect::Probe);
  const Place from = locate(stop, call.from, stop.flags() & AT_SYMLINK_FOLLOW);
  if (call.effect != Effect::MakeFolder || target.type == 0) return touch(stop, call.effect, target, from);
  // Programs make a folder that exists just to be sure of it.
  Intent intent = touch(stop, Effect::Probe, target);
  intent.runs_alone = target.area == Place::Watched;
  return intent;
}

Intent Decoder::guard(const Stop& stop) {
  const Place file = locate(stop, stop.call.target, stop.call.target.follow && !(stop.flags() & AT_SYMLINK_NOFOLLOW));
  return file.area == Place::Original ? refuse(file) : Intent{};
}

Intent Decoder::lock(const Stop& stop) {
  if (stop.call.shape == Shape::FcntlLock) {
    const auto request = stop.tracee.read<struct flock>(stop.argument(2));
    if (!request || request->l_type == F_UNLCK) return {};
  }
  return touch(stop, Effect::Lock, locator_.of_descriptor(stop.thread(), stop.descriptor()));
}

// A read-only mapping of a file that is open for writing counts too: mprotect can make it writable, unseen.
Intent Decoder::map(const Stop& stop) {
  const Place file = locator_.of_descriptor(stop.thread(), stop.descriptor());
  if (file.area != Place::Watched && file.area != Place::Outside) return {};
  const auto opened = procfs::open_file(stop.thread(), stop.descriptor());
  if (!opened || (opened->flags & O_ACCMODE) != O_RDWR) return {};
  if (file.area == Place::Outside) return {.outside = stop.argument(2) & PROT_WRITE ? file.name : ""};
  // Semaphores are many, and must not crowd out a file in the workspace.
  if (!file.name.starts_with('/') || outcome_.shared_mappings.size() < kMaxNoted / 2) {
    note(outcome_.shared_mappings, file.name);
  }
  return {};
}

Intent Decoder::bind(const Stop& stop) {
  const Address address = read_address(stop.tracee, stop.argument(1), stop.argument(2));
  if (address.kind != Address::Path) return {};
  return touch(stop, Effect::Create, locator_.of_path(stop.thread(), AT_FDCWD, address.text, false));
}

Intent Decoder::network(const Stop& stop) {
  const std::vector<Address> addresses = stop.addresses();
  for (const Address& address : addresses) {
    if (address.kind != Address::Remote || launch_.sandbox.network) continue;
    note(outcome_.refused_connections, address.text);
    return {.refusal = ENETUNREACH};
  }
  if (!launch_.watch.sends) return {};
  const Place socket = locator_.of_descriptor(stop.thread(), stop.descriptor());
  if (stop.call.shape != Shape::Connect) return send(stop, socket);
  const Address& peer = addresses.front();
  const bool is_unix = peer.kind == Address::Path || peer.kind == Address::Abstract;
  if (is_unix || (peer.kind != Address::Other && is_tcp_socket(stop.thread(), stop.descriptor()))) {
    if (peers_.size() == kMaxPeers) throw Doubt("the pipeline made more than 65,536 connections in one run");
    peers_[socket.name] = peer.text;
  }
  return {};
}

Intent Decoder::send(const Stop& stop, const Place& socket) const {
  const auto peer = peers_.find(socket.name);
  if (peer == peers_.end()) return {};
  return {.operation = stop.operation(Effect::Send, peer->second)};
}

}  // namespace rerunproof
