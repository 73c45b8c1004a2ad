#include "sandbox/process/calls.h"

#include <sys/syscall.h>

#include <cerrno>

namespace rerunproof {
namespace {

// Newer than Debian 12's headers. New calls have the same number on every architecture.
constexpr int kFchmodat2 = 452;
constexpr int kSetxattrat = 463;
constexpr int kGetxattrat = 464;
constexpr int kListxattrat = 465;
constexpr int kRemovexattrat = 466;
constexpr int kFileSetattr = 469;

constexpr FileArguments kNone = {};
constexpr FileArguments fd(int index) { return {index, kNoArgument}; }
constexpr FileArguments name(int index) { return {kNoArgument, index, false}; }
constexpr FileArguments followed(int index) { return {kNoArgument, index, true}; }
constexpr FileArguments name_at(int index) { return {index, index + 1, false}; }
constexpr FileArguments followed_at(int index) { return {index, index + 1, true}; }

#define CALL(call) SYS_##call, #call

const std::vector<Call> kCalls = {
    {CALL(openat), Shape::Open, Effect::Open, followed_at(0), kNone, 2},
    {CALL(openat2), Shape::OpenHow, Effect::Open, followed_at(0), kNone, 2},

    {CALL(write), Shape::Write, Effect::Write, fd(0), kNone, kNoArgument, 2},
    {CALL(writev), Shape::Write, Effect::Write, fd(0)},
    {CALL(sendfile), Shape::Write, Effect::Write, fd(0), kNone, kNoArgument, 3},
    {CALL(pwrite64), Shape::WriteAt, Effect::Write, fd(0), kNone, kNoArgument, 2},
    {CALL(pwritev), Shape::WriteAt, Effect::Write, fd(0)},
    {CALL(pwritev2), Shape::WriteAt, Effect::Write, fd(0), kNone, 5},
    {CALL(copy_file_range), Shape::WriteAtPointer, Effect::Write, fd(2), kNone, kNoArgument, 4},
    {CALL(splice), Shape::WriteAtPointer, Effect::Write, fd(2), kNone, kNoArgument, 4},
    {CALL(fallocate), Shape::WriteAnywhere, Effect::Write, fd(0)},
    {CALL(ioctl), Shape::WriteAnywhere, Effect::Write, fd(0)},

    {CALL(truncate), Shape::Change, Effect::Truncate, followed(0)},
    {CALL(ftruncate), Shape::Change, Effect::Truncate, fd(0)},
    {CALL(fsync), Shape::Sync, Effect::Sync, fd(0)},
    {CALL(fdatasync), Shape::Sync, Effect::Sync, fd(0)},
    {CALL(sync), Shape::SyncAll, Effect::Sync},
    {CALL(syncfs), Shape::SyncAll, Effect::Sync},
    {CALL(msync), Shape::SyncMapping, Effect::Sync},
    {CALL(mmap), Shape::Map, Effect::Map, fd(4)},

    {CALL(renameat), Shape::Move, Effect::Rename, name_at(2), name_at(0)},
    {CALL(renameat2), Shape::Move, Effect::Rename, name_at(2), name_at(0), 4},
    {CALL(linkat), Shape::Move, Effect::Link, name_at(2), name_at(0), 4},
    {CALL(symlinkat), Shape::Change, Effect::Link, name_at(1)},
    {CALL(unlinkat), Shape::Change, Effect::Remove, name_at(0), kNone, 2},
    {CALL(mkdirat), Shape::Change, Effect::MakeFolder, name_at(0)},
    {CALL(mknodat), Shape::Change, Effect::Create, name_at(0)},

    {CALL(fchmod), Shape::Annotate, Effect::SetMetadata, fd(0)},
    {CALL(fchmodat), Shape::Annotate, Effect::SetMetadata, followed_at(0)},
    {kFchmodat2, "fchmodat2", Shape::Annotate, Effect::SetMetadata, followed_at(0), kNone, 3},
    {CALL(utimensat), Shape::Annotate, Effect::SetMetadata, followed_at(0), kNone, 3},
    {CALL(setxattr), Shape::SetAttribute, Effect::SetMetadata, followed(0)},
    {CALL(lsetxattr), Shape::SetAttribute, Effect::SetMetadata, name(0)},
    {CALL(fsetxattr), Shape::SetAttribute, Effect::SetMetadata, fd(0)},
    {kSetxattrat, "setxattrat", Shape::Annotate, Effect::SetMetadata, followed_at(0), kNone, 2},

    {CALL(fchown), Shape::Guard, Effect::SetMetadata, fd(0)},
    {CALL(fchownat), Shape::Guard, Effect::SetMetadata, followed_at(0), kNone, 4},
    {CALL(removexattr), Shape::Guard, Effect::SetMetadata, followed(0)},
    {CALL(lremovexattr), Shape::Guard, Effect::SetMetadata, name(0)},
    {CALL(fremovexattr), Shape::Guard, Effect::SetMetadata, fd(0)},
    {kRemovexattrat, "removexattrat", Shape::Guard, Effect::SetMetadata, followed_at(0), kNone, 2},

    {CALL(flock), Shape::Flock, Effect::Lock, fd(0)},
    {CALL(fcntl), Shape::FcntlLock, Effect::Lock, fd(0)},
    {CALL(newfstatat), Shape::Stat, Effect::Probe, followed_at(0), kNone, 3},
    {CALL(statx), Shape::Stat, Effect::Probe, followed_at(0), kNone, 2},
    {CALL(faccessat), Shape::Look, Effect::Probe, followed_at(0)},
    {CALL(faccessat2), Shape::Look, Effect::Probe, followed_at(0), kNone, 3},

    {CALL(statfs), Shape::Look, Effect::Probe, followed(0)},
    {CALL(chdir), Shape::Look, Effect::Probe, followed(0)},
    {CALL(getxattr), Shape::Look, Effect::Probe, followed(0)},
    {CALL(lgetxattr), Shape::Look, Effect::Probe, name(0)},
    {CALL(listxattr), Shape::Look, Effect::Probe, followed(0)},
    {CALL(llistxattr), Shape::Look, Effect::Probe, name(0)},
    {CALL(inotify_add_watch), Shape::Look, Effect::Probe, followed(1)},
    {CALL(readlinkat), Shape::ReadLink, Effect::Probe, name_at(0)},
    {CALL(getdents64), Shape::List, Effect::Probe, fd(0)},
    {CALL(getcwd), Shape::WorkingFolder, Effect::Probe},
    {CALL(execve), Shape::Execute, Effect::Open, followed(0)},
    {CALL(execveat), Shape::Execute, Effect::Open, followed_at(0), kNone, 4},

    {CALL(listen), Shape::Listen, Effect::Probe, fd(0)},
    {CALL(bind), Shape::Bind, Effect::Create, fd(0)},
    {CALL(connect), Shape::Connect, Effect::Send, fd(0)},
    {CALL(sendto), Shape::SendTo, Effect::Send, fd(0)},
    {CALL(sendmsg), Shape::SendMessage, Effect::Send, fd(0)},
    {CALL(sendmmsg), Shape::SendMessages, Effect::Send, fd(0)},

    {CALL(kill), Shape::Signal, Effect::Probe, kNone, kNone, 1},
    {CALL(tkill), Shape::Signal, Effect::Probe, kNone, kNone, 1},
    {CALL(tgkill), Shape::Signal, Effect::Probe, kNone, kNone, 2},
    {CALL(rt_sigqueueinfo), Shape::Signal, Effect::Probe, kNone, kNone, 1},
    {CALL(rt_tgsigqueueinfo), Shape::Signal, Effect::Probe, kNone, kNone, 2},
    {CALL(pidfd_send_signal), Shape::Signal, Effect::Probe, kNone, kNone, 1},
    {CALL(fcntl), Shape::SetOwner, Effect::Probe},
    {CALL(ioctl), Shape::SetOwner, Effect::Probe},
    {CALL(prlimit64), Shape::AdjustProcess, Effect::Probe, kNone, kNone, 0},
    {CALL(sched_setaffinity), Shape::AdjustProcess, Effect::Probe, kNone, kNone, 0},
    {CALL(sched_setattr), Shape::AdjustProcess, Effect::Probe, kNone, kNone, 0},
    {CALL(sched_setparam), Shape::AdjustProcess, Effect::Probe, kNone, kNone, 0},
    {CALL(sched_setscheduler), Shape::AdjustProcess, Effect::Probe, kNone, kNone, 0},
    {CALL(migrate_pages), Shape::AdjustProcess, Effect::Probe, kNone, kNone, 0},
    {CALL(move_pages), Shape::AdjustProcess, Effect::Probe, kNone, kNone, 0},
    {CALL(setpriority), Shape::AdjustProcess, Effect::Probe},
    {CALL(ioprio_set), Shape::AdjustProcess, Effect::Probe},
    {CALL(ptrace), Shape::EnterProcess, Effect::Probe},
    {CALL(process_vm_writev), Shape::EnterProcess, Effect::Probe},
    {CALL(process_madvise), Shape::EnterProcess, Effect::Probe},
    {CALL(pidfd_getfd), Shape::EnterProcess, Effect::Probe},

    {CALL(shmget), Shape::Ipc, Effect::Probe, kNone, kNone, 2},
    {CALL(shmat), Shape::Ipc, Effect::Probe},
    {CALL(shmctl), Shape::Ipc, Effect::Probe, kNone, kNone, 1},
    {CALL(semget), Shape::Ipc, Effect::Probe, kNone, kNone, 2},
    {CALL(semop), Shape::Ipc, Effect::Probe},
    {CALL(semtimedop), Shape::Ipc, Effect::Probe},
    {CALL(semctl), Shape::Ipc, Effect::Probe, kNone, kNone, 2},
    {CALL(msgget), Shape::Ipc, Effect::Probe, kNone, kNone, 1},
    {CALL(msgsnd), Shape::Ipc, Effect::Probe},
    {CALL(msgrcv), Shape::Ipc, Effect::Probe},
    {CALL(msgctl), Shape::Ipc, Effect::Probe, kNone, kNone, 1},
    {CALL(mq_open), Shape::Ipc, Effect::Probe, kNone, kNone, 1},
    {CALL(mq_unlink), Shape::Ipc, Effect::Probe},

    {CALL(exit_group), Shape::ExitProcess, Effect::Exit},
    {CALL(exit), Shape::ExitThread, Effect::Exit},

#ifdef __x86_64__  // Later architectures have only the *at forms.
    {CALL(open), Shape::Open, Effect::Open, followed(0), kNone, 1},
    {CALL(creat), Shape::Open, Effect::Open, followed(0)},
    {CALL(rename), Shape::Move, Effect::Rename, name(1), name(0)},
    {CALL(link), Shape::Move, Effect::Link, name(1), name(0)},
    {CALL(symlink), Shape::Change, Effect::Link, name(1)},
    {CALL(unlink), Shape::Change, Effect::Remove, name(0)},
    {CALL(rmdir), Shape::Change, Effect::Remove, name(0)},
    {CALL(mkdir), Shape::Change, Effect::MakeFolder, name(0)},
    {CALL(mknod), Shape::Change, Effect::Create, name(0)},
    {CALL(chmod), Shape::Annotate, Effect::SetMetadata, followed(0)},
    {CALL(utime), Shape::Annotate, Effect::SetMetadata, followed(0)},
    {CALL(utimes), Shape::Annotate, Effect::SetMetadata, followed(0)},
    {CALL(futimesat), Shape::Annotate, Effect::SetMetadata, followed_at(0)},
    {CALL(chown), Shape::Guard, Effect::SetMetadata, followed(0)},
    {CALL(lchown), Shape::Guard, Effect::SetMetadata, name(0)},
    {CALL(stat), Shape::Stat, Effect::Probe, followed(0)},
    {CALL(lstat), Shape::Stat, Effect::Probe, name(0)},
    {CALL(access), Shape::Look, Effect::Probe, followed(0)},
    {CALL(readlink), Shape::ReadLink, Effect::Probe, name(0)},
#endif
};

#undef CALL

}  // namespace

const std::vector<Call>& known_calls() { return kCalls; }

std::optional<Twin> twin_that_takes_a_path(const Call& call) {
  if (call.number == SYS_fsetxattr) return Twin{SYS_setxattr, 0, 4};
  if (call.number == SYS_fremovexattr) return Twin{SYS_removexattr, 0, 1};
  if (call.number == SYS_fchmod) return Twin{SYS_fchmodat, 1, 1};
  if (call.number == SYS_fchown) return Twin{SYS_fchownat, 1, 2};
  return std::nullopt;
}

const std::map<int, int>& refused_calls() {
  static const std::map<int, int> refused = {
      // Programs fall back to plain calls where a kernel lacks these.
      {SYS_io_uring_setup, ENOSYS},
      {SYS_io_setup, ENOSYS},
      {SYS_name_to_handle_at, ENOSYS},
      {SYS_open_by_handle_at, ENOSYS},
      {kGetxattrat, ENOSYS},
      {kListxattrat, ENOSYS},
      {kFileSetattr, ENOSYS},
#ifdef __x86_64__
      {SYS_getdents, ENOSYS},
#endif
      // After these, a path would not mean to the pipeline what it means to the supervisor.
      {SYS_chroot, EPERM},
      {SYS_pivot_root, EPERM},
      {SYS_mount, EPERM},
      {SYS_umount2, EPERM},
      {SYS_move_mount, EPERM},
      {SYS_open_tree, EPERM},
      {SYS_setns, EPERM}};
  return refused;
}

}  // namespace rerunproof
