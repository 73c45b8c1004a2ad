// Small behaviours for the supervisor to watch, chosen by name. Linked statically. Exits 1 if a call misbehaves.

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

const char* argument = "";
char digits[] = "0123456789";
const iovec kHalves[] = {{digits, 2}, {digits, 3}};

#define MUST(condition)                                            \
  if (!(condition)) {                                              \
    std::fprintf(stderr, "%s: %s\n", #condition, strerror(errno)); \
    _exit(1);                                                      \
  }

int create(const char* name, int flags = 0) {
  const int file = open(name, O_RDWR | O_CREAT | flags, 0644);
  MUST(file >= 0);
  return file;
}

pthread_t start_thread(void* (*body)(void*), void* value = nullptr) {
  pthread_t thread;
  MUST(pthread_create(&thread, nullptr, body, value) == 0);
  return thread;
}

void writes() {
  const int a = create("a");
  MUST(write(a, digits, 10) == 10);
  MUST(pwrite(a, digits, 4, 100) == 4);
  MUST(writev(a, kHalves, 2) == 5);
  MUST(pwritev(a, kHalves, 2, 20) == 5);
  MUST(pwritev2(a, kHalves, 2, -1, RWF_DSYNC) == 5);
  MUST(pwritev2(a, kHalves, 2, 0, RWF_APPEND) == 5);
  MUST(pwrite(create("a", O_APPEND | O_SYNC), digits, 1, 0) == 1);
  MUST(fallocate(a, 0, 0, 200) == 0);
  MUST(ftruncate(a, 50) == 0 && truncate("a", 40) == 0);
  MUST(fsync(a) == 0 && fdatasync(open(".", O_RDONLY)) == 0);
}

void copies() {
  const int source = open("source", O_RDONLY);
  const int copy = create("copy");
  off_t offset = 30;
  int ends[2];
  MUST(copy_file_range(source, nullptr, copy, nullptr, 3, 0) == 3);
  MUST(copy_file_range(source, nullptr, copy, &offset, 2, 0) == 2);
  MUST(sendfile(copy, source, nullptr, 4) == 4);
  MUST(pipe(ends) == 0 && write(ends[1], digits, 6) == 6);
  MUST(splice(ends[0], nullptr, copy, nullptr, 100, 0) == 6);
}

void names() {
  MUST(mkdir("d", 0755) == 0);
  MUST(mkdir("d", 0755) != 0);
  const int d = open("d", O_RDONLY);
  const open_how how = {.flags = O_WRONLY | O_CREAT, .mode = 0644};
  MUST(syscall(SYS_openat2, d, "a", &how, sizeof how) >= 0);
  MUST(creat("d/../b", 0644) >= 0);
  MUST(renameat2(d, "a", AT_FDCWD, "b", RENAME_EXCHANGE) == 0);
  MUST(linkat(d, "a", d, "../hard", 0) == 0);
  MUST(symlinkat("../b", d, "soft") == 0);
  MUST(fchmodat(d, "soft", 0600, 0) == 0);
  MUST(utimensat(d, "soft", nullptr, AT_SYMLINK_NOFOLLOW) == 0);
  MUST(futimens(d, nullptr) == 0);
  MUST(mkfifoat(d, "pipe", 0644) == 0 && write(open("d/pipe", O_RDWR | O_TRUNC), digits, 1) == 1);
  MUST(chdir("d") == 0 && unlink("soft") == 0 && unlink("missing") != 0);
  MUST(mkdirat(d, "e/", 0755) == 0 && rmdir("e") == 0);
}

void nameless() {
  const int file = open(".", O_RDWR | O_TMPFILE, 0644);
  char link[32];
  std::snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  MUST(write(file, digits, 3) == 3);
  MUST(linkat(AT_FDCWD, link, AT_FDCWD, "named", AT_SYMLINK_FOLLOW) == 0);
  MUST(write(file, digits, 4) == 4);
  MUST(unlink("named") == 0 && write(file, digits, 5) == 5);
}

// Four threads each append 20 blocks of 64 KiB.
void threads() {
  static int file = create("log", O_APPEND);
  pthread_t all[4];
  for (pthread_t& thread : all) {
    thread = start_thread([](void*) -> void* {
      static char block[65536];
      for (int count = 0; count < 20; ++count) MUST(write(file, block, sizeof block) == sizeof block);
      return nullptr;
    });
  }
  for (const pthread_t thread : all) pthread_join(thread, nullptr);
}

void exec_from_thread() {
  start_thread([](void*) -> void* { _exit(execlp("sh", "sh", "-c", "echo x > after; exit 5", nullptr)); });
  pause();
}

// The splice waits for a process that first changes a file.
void blocked_splice() {
  int ends[2];
  const int copy = create("copy");
  MUST(pipe(ends) == 0);
  if (fork() == 0) {
    usleep(20000);
    _exit(mkdir("first", 0755) != 0 || write(ends[1], digits, 6) != 6);
  }
  MUST(splice(ends[0], nullptr, copy, nullptr, 100, 0) == 6);
  wait(nullptr);
}

void mappings() {
  const int shared = create("shared");
  MUST(ftruncate(shared, 4096) == 0);
  void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0);
  MUST(page != MAP_FAILED && msync(page, 4096, MS_SYNC) == 0);
  MUST(mmap(nullptr, 4096, PROT_READ, MAP_SHARED, create("upgradable"), 0) != MAP_FAILED);
  MUST(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE, create("private"), 0) != MAP_FAILED);
  MUST(mmap(nullptr, 4096, PROT_READ, MAP_SHARED, open("private", O_RDONLY), 0) != MAP_FAILED);
}

void asynchronous() {
  char parameters[256] = {};
  MUST(syscall(SYS_io_uring_setup, 4, parameters) == -1 && errno == ENOSYS);
  MUST(syscall(SYS_io_setup, 4, parameters) == -1 && errno == ENOSYS);
}

void looks() {
  const int file = open("a", O_RDWR);
  struct flock whole = {.l_type = F_WRLCK};
  struct stat status;
  MUST(flock(file, LOCK_EX) == 0 && flock(file, LOCK_UN) == 0 && fcntl(file, F_SETLK, &whole) == 0);
  whole.l_type = F_UNLCK;
  MUST(fcntl(file, F_SETLK, &whole) == 0 && fstat(file, &status) == 0);
  MUST(stat("a", &status) == 0 && access("missing", F_OK) != 0 && open("missing", O_RDONLY) < 0);
}

// Every way of changing the file `precious` in the folder that the argument names.
void vandal() {
  const int here = open(".", O_RDONLY);
  MUST(chdir(argument) == 0);
  const int folder = open(".", O_RDONLY);
  const int file = open("precious", O_RDONLY);
  MUST(file >= 0 && futimens(file, nullptr) == 0 && fchown(file, getuid(), getgid()) == 0 && fchmod(file, 0600) == 0);
  struct stat status;
  MUST(stat("precious", &status) == 0 && (status.st_mode & 0777) == 0600 && status.st_gid == getgid());
  MUST(futimens(folder, nullptr) == 0 && fchmod(folder, 0700) == 0);
  fsetxattr(file, "user.x", "x", 1, 0);
  removexattr("precious", "user.x");
  MUST(write(open(("/proc/self/fd/" + std::to_string(file)).c_str(), O_WRONLY), digits, 1) == 1);
  MUST(truncate("precious", 0) == 0 && open("precious", O_RDONLY | O_TRUNC) >= 0);
  MUST(creat("new", 0644) >= 0 && mkdirat(folder, "folder", 0755) == 0 && symlink("x", "link") == 0);
  const sockaddr_un address = {AF_UNIX, "socket"};
  MUST(bind(socket(AF_UNIX, SOCK_STREAM, 0), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  MUST(mkfifo("pipe", 0644) == 0 && linkat(AT_FDCWD, "precious", here, "to", 0) == 0);
  MUST(renameat(AT_FDCWD, "precious", here, "taken") == 0 && access("precious", F_OK) != 0);
}

void talk(const sockaddr* address, socklen_t size) {
  const int client = socket(address->sa_family, SOCK_STREAM, 0);
  msghdr message = {.msg_iov = const_cast<iovec*>(kHalves), .msg_iovlen = 2};
  MUST(connect(client, address, size) == 0);
  MUST(write(client, digits, 1) == 1 && send(client, digits, 1, 0) == 1 && sendmsg(client, &message, 0) == 5);
}

int listener(sockaddr* address, socklen_t size) {
  const int server = socket(address->sa_family, SOCK_STREAM, 0);
  MUST(bind(server, address, size) == 0 && listen(server, 1) == 0 && getsockname(server, address, &size) == 0);
  return server;
}

// Talks to listeners of its own: by TCP, by a named socket, and through a socket pair.
void sends() {
  sockaddr_in tcp = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  sockaddr_un named = {AF_UNIX, "socket"};
  int pair[2];
  listener(reinterpret_cast<sockaddr*>(&tcp), sizeof tcp);
  talk(reinterpret_cast<sockaddr*>(&tcp), sizeof tcp);
  listener(reinterpret_cast<sockaddr*>(&named), sizeof named);
  talk(reinterpret_cast<sockaddr*>(&named), sizeof named);
  MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && write(pair[0], digits, 1) == 1);
}

// Prints how each way of sending a datagram to the argument's port 9 ends.
void reach() {
  sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(9)};
  MUST(inet_pton(AF_INET, argument, &address.sin_addr) == 1);
  const auto* peer = reinterpret_cast<sockaddr*>(&address);
  mmsghdr message = {{&address, sizeof address, const_cast<iovec*>(kHalves), 2}};
  const auto show = [](long result) { std::printf("%s ", result >= 0 ? "ok" : strerrorname_np(errno)); };
  show(connect(socket(AF_INET, SOCK_DGRAM, 0), peer, sizeof address));
  show(sendto(socket(AF_INET, SOCK_DGRAM, 0), digits, 1, 0, peer, sizeof address));
  show(sendmsg(socket(AF_INET, SOCK_DGRAM, 0), &message.msg_hdr, 0));
  show(sendmmsg(socket(AF_INET, SOCK_DGRAM, 0), &message, 1, 0));
}

void daemonize() {
  if (fork() != 0) return;
  setsid();
  if (fork() == 0) pause();
}

// Its child ends as a JVM does.
void slow_exit() {
  if (fork() != 0) return;
  for (int turn = 0; turn < 150; ++turn) usleep(2000);
}

void hide() {
  MUST(prctl(PR_SET_DUMPABLE, 0) == 0);
  MUST(write(create("unseen"), digits, 1) == 1);
}

void foreign() {
#ifdef __x86_64__
  long getpid_32 = 20;
  asm volatile("int $0x80" : "+a"(getpid_32)::"memory");
#endif
}

}  // namespace

int main(int count, char** words) {
  const struct {
    const char* name;
    void (*play)();
  } behaviours[] = {{"writes", writes},
                    {"copies", copies},
                    {"names", names},
                    {"nameless", nameless},
                    {"threads", threads},
                    {"exec-from-thread", exec_from_thread},
                    {"blocked-splice", blocked_splice},
                    {"mappings", mappings},
                    {"asynchronous", asynchronous},
                    {"looks", looks},
                    {"vandal", vandal},
                    {"sends", sends},
                    {"reach", reach},
                    {"daemonize", daemonize},
                    {"linger", slow_exit},
                    {"hide", hide},
                    {"foreign", foreign}};
  if (count > 2) argument = words[2];
  for (const auto& behaviour : behaviours) {
    if (count < 2 || std::strcmp(words[1], behaviour.name) != 0) continue;
    behaviour.play();
    return 0;
  }
  return 2;
}
