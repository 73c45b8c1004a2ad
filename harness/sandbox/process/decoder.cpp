#include "sandbox/process/decoder.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "model/text.h"
#include "sandbox/process/execution.h"
#include "sandbox/process/process_guard.h"
#include "sandbox/process/procfs.h"
#include "sandbox/process/standard_input.h"

namespace rerunproof {
namespace {

constexpr std::uint64_t kNoAppend = 0x20;  // RWF_NOAPPEND, newer than Debian 12's headers.
constexpr std::uint64_t kDiskBlock = 4096;
// Compiling this many modules again in each run costs less than redirecting every path, to keep their bytecode.
constexpr unsigned kMostRefusedBytecode = 16;

bool is_stream(const Place& place) {
  const mode_t type = place.type();
  return S_ISFIFO(type) || S_ISCHR(type) || S_ISBLK(type) || S_ISSOCK(type);
}

// The folder that Python makes for bytecode, or the temporary name that it writes a module's to.
bool is_new_bytecode(const Place& place) {
  const std::string_view path = place.path;
  const std::string_view folder = path.substr(0, path.rfind('/'));
  return place.type() == 0 && (path.ends_with("/__pycache__") ||
                               (folder.ends_with("/__pycache__") && path.find(".pyc.", folder.size()) != path.npos));
}

bool follows(const Stop& stop) { return stop.call.target.follow && (stop.flags() & AT_SYMLINK_NOFOLLOW) == 0; }

// Where a write starts, unless that is the descriptor's position.
std::optional<std::uint64_t> given_offset(const Stop& stop) {
  if (stop.call.shape == Shape::WriteAt && stop.argument(3) != UINT64_MAX) return stop.argument(3);
  if (stop.call.shape == Shape::WriteAtPointer && stop.argument(3) != 0)
    return stop.tracee.read<std::uint64_t>(stop.argument(3));
  return std::nullopt;
}

// A disk fills at the end of a block that the write adds. If it adds at most one, it is done whole or not at all.
Redirection cut_short(const Stop& stop, std::uint64_t offset, std::uint64_t size) {
  const bool is_vector = stop.call.count == kNoArgument;
  const std::uint64_t room = (std::max(offset, size) / kDiskBlock + 1) * kDiskBlock - offset;
  if (!is_vector)
    return room < stop.argument(stop.call.count) ? Redirection{.values = {{stop.call.count, room}}} : Redirection{};
  std::string pieces;
  std::uint64_t left = room;
  for (std::uint64_t index = 0; index < std::min<std::uint64_t>(stop.argument(2), UIO_MAXIOV); ++index) {
    iovec piece = stop.tracee.read<iovec>(stop.argument(1) + index * sizeof(iovec)).value_or(iovec{});
    const bool is_cut = piece.iov_len > left;
    piece.iov_len = std::min(piece.iov_len, left);
    left -= piece.iov_len;
    pieces.append(reinterpret_cast<const char*>(&piece), sizeof piece);
    if (is_cut) return {.values = {{2, index + 1}}, .bytes = {{1, pieces}}};
  }
  return {};
}

// A socket counts only as standard output, which is how Node joins its children. Messages for people do not count.
bool feeds_a_process(const Stop& stop) {
  const auto end_of = [&](int descriptor) {
    return procfs::link_target(procfs::descriptor_entry(stop.thread(), descriptor));
  };
  const std::string end = end_of(stop.descriptor());
  const bool is_channel =
      end.starts_with("pipe:") || (end.starts_with("socket:") && stop.descriptor() == STDOUT_FILENO);
  return is_channel && end != end_of(STDERR_FILENO);
}

Aspect aspect_of_open(std::uint64_t flags) {
  const bool creates = (flags & O_CREAT) != 0;
  // cp and mv open their destination as a folder, only to learn whether it is one.
  if ((flags & O_DIRECTORY) != 0 || (creates && (flags & O_EXCL) != 0)) return Aspect::Name;
  if ((flags & O_TRUNC) != 0) return creates ? Aspect::Writability : Aspect::Name;
  const bool only_appends = creates && (flags & O_APPEND) != 0 && (flags & O_ACCMODE) == O_WRONLY;
  return only_appends ? Aspect::Emptiness : Aspect::Content;
}

}  // namespace

Decoder::Decoder(const Launch& launch, Outcome& outcome)
    : launch_(launch),
      outcome_(outcome),
      overlay_(launch.sandbox),
      locator_(launch.sandbox, overlay_, launch.watch.reads ? &outcome.footprint : nullptr),
      router_(launch.sandbox, overlay_, devices_),
      sockets_(launch, locator_, router_) {}

Intent Decoder::decode(const Stop& stop) {
  switch (stop.call.shape) {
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
    case Shape::Move:
      return move(stop);
    case Shape::Annotate:
    case Shape::Guard:
      return annotate(stop, stop.call.shape == Shape::Annotate);
    case Shape::SetAttribute:  // cp and sed set a file's mode by giving it this list.
      return annotate(stop, stop.tracee.read_path(stop.argument(1)) == "system.posix_acl_access");
    case Shape::Stat:
      return look(stop, Aspect::Size);
    case Shape::Look:
    case Shape::ReadLink:
      return look(stop, Aspect::Name);
    case Shape::List: {
      const Place folder = locator_.of_descriptor(stop.thread(), stop.descriptor());
      if (launch_.watch.reads && folder.is_watched() &&
          !counters_.holds_back(stop.thread(), folder.path, Aspect::Listing))
        listings_.lists(stop.thread(), folder.path);
      return router_.list(stop, folder);
    }
    case Shape::WorkingFolder:
      return router_.working_folder(stop);
    case Shape::Execute:
      return execute(stop);
    case Shape::Sync:
      return sync(stop, locator_.of_descriptor(stop.thread(), stop.descriptor()));
    case Shape::SyncAll:
      unsynced_.clear();
      return {.operation = stop.operation(Effect::Sync), .runs_alone = true};
    case Shape::SyncMapping:
      return sync(
          stop, locator_.of_path(stop.thread(), AT_FDCWD, procfs::mapped_file(stop.thread(), stop.argument(0)), false));
    case Shape::Map:
      return map(stop);
    case Shape::Flock:
    case Shape::FcntlLock:
      return lock(stop);
    case Shape::Bind:
      return bind(stop);
    case Shape::Listen:
      sockets_.listen(stop);
      return {};
    case Shape::Connect:
    case Shape::SendTo:
    case Shape::SendMessage:
    case Shape::SendMessages:
      return sockets_.reach(stop);
    case Shape::Signal:
    case Shape::SetOwner:
    case Shape::AdjustProcess:
    case Shape::EnterProcess:
      return guard_processes(stop, outcome_);
    case Shape::Ipc:
      return ipc_.decide(stop);
    case Shape::ExitThread:
      if (!procfs::is_only_thread(stop.thread())) return {};
      [[fallthrough]];
    case Shape::ExitProcess:
      return {.operation = stop.operation(Effect::Exit)};
  }
  return {};
}

bool Decoder::complete(const Tracee& tracee, Intent& intent, std::uint64_t result) {
  if (!intent.overwrites.empty()) observe(tracee.thread(), intent.overwrites, Aspect::Overwritten);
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

Place Decoder::locate(const Stop& stop, const FileArguments& file, bool follow) {
  if (!file.given()) return {};
  const int descriptor = file.descriptor == kNoArgument ? AT_FDCWD : static_cast<int>(stop.argument(file.descriptor));
  const std::uint64_t pointer = stop.argument(file.path);
  const std::optional<std::string> path = pointer == 0 ? "" : stop.tracee.read_path(pointer);
  if (!path) return {};
  if (!path->empty()) return locator_.of_path(stop.thread(), descriptor, *path, follow);
  if (descriptor != AT_FDCWD) return locator_.of_descriptor(stop.thread(), descriptor);
  const bool means_the_folder = stop.call.shape != Shape::Open && (stop.flags() & AT_EMPTY_PATH) != 0;
  return means_the_folder ? locator_.of_path(stop.thread(), descriptor, ".", follow) : Place{};
}

void Decoder::observe(pid_t thread, const Place& place, Aspect aspect) {
  // A program that sees an empty file at /dev/stdin may never read it.
  if (aspect != Aspect::Name && StandardInput::is_at(place.path))
    outcome_.blind_spots.insert(StandardInput::blind_spot());
  if (place.is_watched()) observe(thread, place.path, aspect);
}

void Decoder::observe(pid_t thread, const std::string& path, Aspect aspect) {
  if (launch_.watch.reads && !counters_.holds_back(thread, path, aspect)) outcome_.footprint.add(path, aspect);
}

void Decoder::finish() {
  ipc_.finish();
  listings_.finish();
  counters_.finish();
  sockets_.finish();
}

Intent Decoder::touch(const Stop& stop, Effect effect, Place& target, Use use) {
  if (use == Use::Make && launch_.sandbox.mounted && target.zone == Zone::Layered && is_new_bytecode(target) &&
      ++outcome_.refused_bytecode <= kMostRefusedBytecode)
    return {.answer = -EACCES};
  Intent intent;
  // Every look goes to the copy too, since find and rm give up on a folder that has two inodes.
  const bool is_to_be_locked = use == Use::Look && stop.call.target.path != kNoArgument && target.type() != 0 &&
                               launch_.locked && launch_.locked->contains(target.path);
  router_.claim(target, is_to_be_locked ? Use::Annotate : use, intent);
  Router::redirect(stop, stop.call.target, target, intent);
  if (!target.is_watched() || intent.answer) return intent;
  const bool is_own = target.entry.layer == Layer::Mirror;
  if (changes_state(effect) || (is_own && (effect == Effect::Lock || launch_.watch.reads)))
    intent.operation = stop.operation(effect, locator_.name_of(target));
  intent.runs_alone = changes_state(effect) || use != Use::Look;
  return intent;
}

Intent Decoder::open(const Stop& stop) {
  open_how how = {stop.call.flags == kNoArgument ? O_CREAT | O_WRONLY | O_TRUNC : stop.flags()};
  if (stop.call.shape == Shape::OpenHow) how = stop.tracee.read<open_how>(how.flags).value_or(open_how{});
  const std::uint64_t flags = (how.flags & O_PATH) != 0 ? how.flags & (O_NOFOLLOW | O_DIRECTORY) : how.flags;
  const bool creates = (flags & O_CREAT) != 0;
  const bool exclusive = creates && (flags & O_EXCL) != 0;
  const bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0;
  Place file = locate(stop, stop.call.target, !exclusive && (flags & O_NOFOLLOW) == 0);
  observe(stop.thread(), file, aspect_of_open(flags));
  if (creates) counters_.creates(stop.thread(), file.path);
  if (S_ISDIR(file.type())) listings_.opens_a_folder(stop.thread());
  if (exclusive) listings_.creates(stop.thread(), file.path);

  Intent intent;
  if (devices_.diverts(file, how.flags)) {
    intent.redirection.bytes[stop.call.target.path] = "/dev/null";
  } else if (is_stream(file) && !exclusive) {
    Router::redirect(stop, stop.call.target, file, intent);
  } else if (file.type() == 0) {
    intent = creates ? touch(stop, Effect::Create, file, Use::Make)
                     : touch(stop, Effect::Open, file, writes ? Use::Write : Use::Look);
  } else if (exclusive) {
    intent = touch(stop, Effect::Open, file, Use::Make);
  } else {
    // A file that is opened only to be locked is taken too, so that the lock is the scenario's own.
    const Use use = writes ? Use::Write : creates ? Use::Annotate : Use::Look;
    intent = touch(stop, S_ISREG(file.type()) && (flags & O_TRUNC) != 0 ? Effect::Truncate : Effect::Open, file, use);
  }
  if (launch_.substitute && !writes && !creates && S_ISREG(file.type())) {
    if (const auto other = launch_.substitute(overlay_.location_of(file.path, file.entry)))
      intent.redirection.bytes[stop.call.target.path] = launch_.sandbox.mounted ? *other : overlay_.mirror_of(*other);
  }
  if (file.is_watched() && (exclusive || (flags & O_TRUNC) != 0)) intent.overwrites = file.path;
  // Limits on how the path is resolved would refuse the mirror's path. Programs fall back to openat.
  if (how.resolve != 0 && (intent.redirection || (how.resolve & RESOLVE_IN_ROOT) != 0)) return {.answer = -ENOSYS};
  return intent;
}

Intent Decoder::write(const Stop& stop) {
  Place file = locator_.of_descriptor(stop.thread(), stop.descriptor());
  if (launch_.watch.outputs && feeds_a_process(stop)) {
    return {.operation = stop.operation(Effect::Output, procfs::program_name(stop.thread()))};
  }
  if (file.kind == Place::Socket) return sockets_.send(stop, file);
  if (!S_ISREG(file.type()) || file.entry.layer != Layer::Mirror) return {};
  Intent intent = touch(stop, Effect::Write, file, Use::Look);
  intent.runs_alone = true;
  intent.may_block = stop.call.number == SYS_splice || stop.call.number == SYS_sendfile;
  const auto opened = procfs::open_file(stop.thread(), stop.descriptor());
  const bool is_synced = opened && ((opened->flags & O_DSYNC) != 0 || (stop.flags() & (RWF_DSYNC | RWF_SYNC)) != 0);
  if (file.kind == Place::Nameless && !is_synced) unsynced_.insert(file.entry.status.st_ino);
  if (!intent.operation || !opened || stop.call.shape == Shape::WriteAnywhere) return intent;

  Operation& operation = *intent.operation;
  const auto size = static_cast<std::uint64_t>(file.entry.status.st_size);
  operation.synced = is_synced;
  intent.counts_bytes = true;
  if (((opened->flags & O_APPEND) != 0 && (stop.flags() & kNoAppend) == 0) || (stop.flags() & RWF_APPEND) != 0) {
    operation.offset = size;
  } else if (const auto offset = given_offset(stop)) {
    operation.offset = *offset;
  } else {
    operation.offset = opened->position;
    intent.position_of = stop.descriptor();
  }
  intent.requested = stop.argument(stop.call.count);
  if (launch_.watch.short_writes) intent.on_a_full_disk = cut_short(stop, operation.offset, size);
  return intent;
}

Intent Decoder::sync(const Stop& stop, const Place& file) {
  if (file.kind == Place::Nameless) unsynced_.erase(file.entry.status.st_ino);
  const bool is_real = file.zone == Zone::Layered && overlay_.look_up(file.path).layer == Layer::Real;
  if (!file.is_watched() || file.type() == 0 || is_real) return {};
  return {.operation = stop.operation(Effect::Sync, locator_.name_of(file)), .runs_alone = true};
}

Intent Decoder::change(const Stop& stop) {
  const Effect effect = stop.call.effect;
  Place target = locate(stop, stop.call.target, stop.call.target.follow);
  if (effect == Effect::Truncate) {
    // A descriptor was opened first, and that told what the run can know.
    if (stop.call.target.path != kNoArgument) observe(stop.thread(), target, Aspect::Content);
    if (stop.call.target.path == kNoArgument && stop.argument(1) != 0) observe(stop.thread(), target, Aspect::Content);
    if (stop.call.target.path == kNoArgument && target.entry.layer != Layer::Mirror) return {};
    Intent intent = touch(stop, effect, target, stop.call.target.path == kNoArgument ? Use::Look : Use::Write);
    if (target.is_watched() && stop.argument(1) == 0) intent.overwrites = target.path;
    return intent;
  }
  observe(stop.thread(), target, Aspect::Name);
  // Programs make a folder that exists just to be sure of it.
  if (effect == Effect::MakeFolder && target.type() != 0) return touch(stop, Effect::Probe, target, Use::Make);
  if (effect != Effect::Remove) return touch(stop, effect, target, Use::Make);
  const bool of_a_folder = std::string_view(stop.call.name) == "rmdir" || (stop.flags() & AT_REMOVEDIR) != 0;
  if (of_a_folder) observe(stop.thread(), target, Aspect::Listing);
  Intent intent = touch(stop, effect, target, of_a_folder ? Use::RemoveFolder : Use::Unlink);
  if (target.is_watched()) intent.overwrites = target.path;
  return intent;
}

// A rename, or a hard link.
Intent Decoder::move(const Stop& stop) {
  const bool is_link = stop.call.effect == Effect::Link;
  const bool exchanges = !is_link && (stop.flags() & RENAME_EXCHANGE) != 0;
  const bool must_be_new = is_link || (stop.flags() & RENAME_NOREPLACE) != 0;
  Place from = locate(stop, stop.call.from, is_link && (stop.flags() & AT_SYMLINK_FOLLOW) != 0);
  Place target = locate(stop, stop.call.target, false);
  for (const Place* moved : {&from, exchanges ? &target : &from}) {
    observe(stop.thread(), *moved, S_ISDIR(moved->type()) ? Aspect::Subtree : Aspect::Content);
  }
  observe(stop.thread(), target, must_be_new || S_ISDIR(from.type()) ? Aspect::Name : Aspect::Writability);
  if (S_ISDIR(target.type())) observe(stop.thread(), target, Aspect::Listing);
  if (router_.crosses_file_systems(from, target)) {
    note(outcome_.crossings, locator_.name_of(target));
    return {.answer = -EXDEV};
  }

  Intent intent;
  router_.claim(from, is_link ? Use::Annotate : Use::Move, intent);
  if (intent.answer == 0) return {.answer = -EXDEV};  // A device was to get another name.
  router_.claim(target, exchanges ? Use::Move : must_be_new ? Use::Make : Use::Replace, intent);
  Router::redirect(stop, stop.call.from, from, intent);
  Router::redirect(stop, stop.call.target, target, intent);
  if (intent.answer || (!from.is_watched() && !target.is_watched())) return intent;
  intent.runs_alone = true;
  if (target.is_watched()) intent.overwrites = target.path;
  intent.operation = stop.operation(stop.call.effect, locator_.name_of(target));
  intent.operation->from = locator_.name_of(from);
  // Linking a nameless file goes through its entry in /proc, or its descriptor.
  if (!from.path.empty() && !from.is_watched()) ::stat(from.path.c_str(), &from.entry.status);
  intent.operation->synced = !unsynced_.contains(from.entry.status.st_ino);
  return intent;
}

Intent Decoder::annotate(const Stop& stop, bool is_kept) {
  Place file = locate(stop, stop.call.target, follows(stop));
  observe(stop.thread(), file, Aspect::Content);
  const bool has_the_copy_open = stop.argument(stop.call.target.path) == 0 && file.entry.layer == Layer::Mirror;
  Intent intent = touch(stop, Effect::SetMetadata, file, has_the_copy_open ? Use::Look : Use::Annotate);
  if (!is_kept) intent.operation.reset();
  return intent;
}

Intent Decoder::look(const Stop& stop, Aspect aspect) {
  Place file = locate(stop, stop.call.target, follows(stop));
  observe(stop.thread(), file, aspect);
  Intent intent = touch(stop, Effect::Probe, file, Use::Look);
  if (stop.call.shape == Shape::ReadLink) router_.read_link(stop, file, intent);
  return intent;
}

Intent Decoder::execute(const Stop& stop) {
  const Place program = locate(stop, stop.call.target, follows(stop));
  observe(stop.thread(), program, Aspect::Content);
  Intent intent;
  Router::redirect(stop, stop.call.target, program, intent);
  if (!S_ISREG(program.type())) return intent;
  if (!launch_.preload.library.empty()) keep_preload(stop, launch_.preload, intent);
  const std::vector<std::string> words = interpreter_of(overlay_.location_of(program.path, program.entry));
  if (words.empty()) return intent;
  const Place interpreter = locator_.of_path(stop.thread(), AT_FDCWD, words.front(), true);
  observe(stop.thread(), interpreter, Aspect::Content);
  if (!program.location.empty() || !interpreter.location.empty())
    start_interpreter(stop, words, interpreter.location, intent);
  return intent;
}

// A real lock would hold up real programs, and the other jobs.
Intent Decoder::lock(const Stop& stop) {
  const bool is_flock = stop.call.shape == Shape::Flock;
  const struct flock no_lock = {.l_type = F_UNLCK};
  const int type = is_flock ? F_WRLCK : stop.tracee.read<struct flock>(stop.argument(2)).value_or(no_lock).l_type;
  if (type == F_UNLCK) return {};
  Place file = locator_.of_descriptor(stop.thread(), stop.descriptor());
  if (file.kind == Place::Named && file.zone == Zone::Layered && file.entry.layer == Layer::Real) {
    // A real file is open only for reading. So fcntl can only share it, and no lock of the scenario's can conflict.
    if (!is_flock) return {.answer = type == F_RDLCK ? 0 : -EBADF};
    if (launch_.locked && !launch_.locked->contains(file.path)) throw NeedsRedirection{file.path};
    return {.answer = 0};
  }
  if (!launch_.watch.locks) return {};
  Intent intent = touch(stop, Effect::Lock, file, Use::Look);
  if (intent.operation) intent.operation->nested = procfs::holds_lock(stop.thread(), stop.descriptor());
  return intent;
}

// A read-only mapping of a file that is open for writing counts too: mprotect can make it writable, unseen.
Intent Decoder::map(const Stop& stop) {
  const Place file = locator_.of_descriptor(stop.thread(), stop.descriptor());
  if (file.entry.layer != Layer::Mirror) return {};
  const auto opened = procfs::open_file(stop.thread(), stop.descriptor());
  if (!opened || (opened->flags & O_ACCMODE) != O_RDWR) return {};
  if (!file.is_watched()) return {};
  return {.operation = stop.operation(Effect::Map, locator_.name_of(file))};
}

Intent Decoder::bind(const Stop& stop) {
  const Address address = read_address(stop.tracee, stop.argument(1), stop.argument(2));
  if (address.kind != Address::Path) return sockets_.bind(stop, address);
  Place file = locator_.of_path(stop.thread(), AT_FDCWD, address.host, false);
  if (file.type() == 0) sockets_.bind(stop, {Address::Path, file.path});
  observe(stop.thread(), file, Aspect::Name);
  Intent intent;
  router_.claim(file, Use::Make, intent);
  if (intent.answer == -EEXIST) intent.answer = -EADDRINUSE;
  router_.redirect_address(1, file, intent);
  if (!file.is_watched() || intent.answer) return intent;
  intent.operation = stop.operation(Effect::Create, locator_.name_of(file));
  intent.runs_alone = true;
  return intent;
}

}  // namespace rerunproof
