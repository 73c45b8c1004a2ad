#include <fcntl.h>
#include <fmt/core.h>
#include <mqueue.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <unistd.h>

#include <random>

#include "tests/process/machine.h"

namespace rerunproof::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

int unused_key() { return static_cast<int>(std::random_device()() >> 2) + 1; }

TEST_P(Supervised, ARealSystemVObjectIsFoundNeitherByKeyNorById) {
  const int key = unused_key();
  const int flags = IPC_CREAT | IPC_EXCL | 0600;
  const int queue = ::msgget(key, flags);
  const int semaphore = ::semget(key, 1, flags);
  const int memory = ::shmget(key, 64, flags);
  const std::string real =
      fmt::format("key, queue, semaphore, memory = {}, {}, {}, {}\n", key, queue, semaphore, memory);
  const Outcome by_key = shell(python(real + R"(
show(lambda: c.msgget(key, 0), lambda: c.semget(key, 0, 0), lambda: c.shmget(key, 0, 0)))"));
  EXPECT_EQ(by_key.output, "ENOENT ENOENT ENOENT\n");
  const auto all_three =
      ElementsAre("System V queue of python3", "System V semaphore of python3", "System V shared memory of python3");
  EXPECT_THAT(blind_spots_of(by_key), all_three);

  const Outcome by_id = shell(python(real + R"(
show(lambda: c.msgsnd(queue, b"\1" * 9, 1, 0), lambda: c.semop(semaphore, b"\0\0\1\0\0\0", 1), lambda: c.shmat(memory, 0, 0),
     lambda: c.msgctl(queue, 0, 0), lambda: c.semctl(semaphore, 0, 0), lambda: c.shmctl(memory, 0, 0)))"));
  EXPECT_EQ(by_id.output, "EINVAL EINVAL EINVAL EINVAL EINVAL EINVAL\n");
  EXPECT_THAT(blind_spots_of(by_id), all_three);

  const Outcome made = shell(python(real + R"(show(lambda: c.msgsnd(c.msgget(key, 0o1600), b"\1" * 9, 1, 0)))"));
  EXPECT_EQ(made.output, "ok\n");
  EXPECT_THAT(blind_spots_of(made), ElementsAre("System V queue of python3"));

  char message[16];
  EXPECT_EQ(::msgrcv(queue, message, 1, 0, IPC_NOWAIT), -1);
  EXPECT_EQ(::semctl(semaphore, 0, GETVAL), 0);
  EXPECT_EQ(::msgget(key, 0), queue);
  ::msgctl(::msgget(key, 0), IPC_RMID, nullptr);
  EXPECT_EQ(::semctl(semaphore, 0, IPC_RMID), 0);
  EXPECT_EQ(::shmctl(memory, IPC_RMID, nullptr), 0);
}

TEST_P(Supervised, ItsOwnSystemVObjectsWorkAsUsual) {
  const Outcome outcome = shell(python(fmt::format("key = {}", unused_key()) + R"(
show(lambda: c.msgget(key, 0), lambda: c.msgget(key, 0o3600), lambda: c.msgget(key, 0o3600))
if os.fork() == 0: os._exit(c.msgsnd(c.msgget(key, 0), b"\1" * 8 + b"hi", 2, 0))
message = ctypes.create_string_buffer(10)
print(c.msgrcv(c.msgget(key, 0), message, 2, 0, 0), message.raw[8:].decode())
show(lambda: c.msgctl(c.msgget(key, 0), 0, 0), lambda: c.msgget(key, 0))
semaphore = c.semget(key, 2, 0o1600)
show(lambda: c.semop(semaphore, b"\1\0\3\0\0\0", 1), lambda: c.semget(key, 3, 0))
print(c.semctl(semaphore, 1, 12), c.semctl(semaphore, 0, 0))
c.shmat.restype = ctypes.c_void_p
memory = c.shmget(key, 64, 0o1600)
ctypes.memmove(c.shmat(memory, 0, 0), b"shared", 6)
c.shmctl(memory, 0, 0)
print(ctypes.string_at(c.shmat(memory, 0, 0)).decode()))"));
  EXPECT_EQ(outcome.output, "ENOENT ok EEXIST\n2 hi\nok ENOENT\nok EINVAL\n3 0\nshared\n");
  EXPECT_THAT(outcome.blind_spots, IsEmpty());
}

TEST_P(Supervised, AKilledRunLeavesNoSystemVObjectOnTheMachine) {
  const Outcome outcome = shell("exec " + python("print(c.semget(0, 1, 0o600), flush=True)\nos.kill(os.getpid(), 9)"));
  const int semaphore = std::stoi(outcome.output);
  ASSERT_GE(semaphore, 0);
  EXPECT_EQ(::semctl(semaphore, 0, GETVAL), -1);
  EXPECT_THAT(outcome.blind_spots, IsEmpty());
}

TEST_P(Supervised, AMessageQueueIsTheScenariosOwn) {
  const std::string name = fmt::format("/orders-{}", unused_key() / 2 + 1'000'000'000);
  mq_attr size = {.mq_maxmsg = 1, .mq_msgsize = 8};
  const Descriptor real(::mq_open(name.c_str(), O_CREAT | O_EXCL | O_RDWR, 0600, &size));
  ASSERT_TRUE(real);
  const auto with_name = [&](const std::string& code) { return shell(python("name = b'" + name + "'\n" + code)); };
  const Outcome left =
      with_name(R"(show(lambda: c.mq_send(c.mq_open(name, os.O_CREAT | os.O_RDWR, 0o600, 0), b"x", 1, 0)))");
  EXPECT_EQ(left.output, "ok\n");
  EXPECT_THAT(blind_spots_of(left), ElementsAre("message queue /orders-*"));

  const Outcome missed = with_name("show(lambda: c.mq_open(name, os.O_RDWR), lambda: c.mq_unlink(name))");
  EXPECT_EQ(missed.output, "ENOENT ENOENT\n");
  EXPECT_THAT(blind_spots_of(missed), ElementsAre("message queue /orders-*"));

  const Outcome tidy = with_name(R"(show(lambda: c.mq_unlink(name),
    lambda: c.mq_open(name, os.O_CREAT | os.O_EXCL, 0o600, 0), lambda: c.mq_open(name, 0), lambda: c.mq_unlink(name)))");
  EXPECT_EQ(tidy.output, "ENOENT ok ok ok\n");
  EXPECT_THAT(tidy.blind_spots, IsEmpty());

  ASSERT_EQ(::mq_getattr(real.get(), &size), 0);
  EXPECT_EQ(size.mq_curmsgs, 0);
  EXPECT_EQ(::mq_unlink(name.c_str()), 0);
}

}  // namespace
}  // namespace rerunproof::test
