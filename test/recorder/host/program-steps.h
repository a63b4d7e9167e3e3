// The steps in which the player is a user's program.
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <thread>
#include <vector>

#include "player.h"

// From a mock of libcuda.so.
extern "C" void touchAsDriver(char* start, size_t bytes);

inline sigjmp_buf recovery;
inline struct sigaction displaced;

inline void setHandler(int signal, int flags, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | flags;
  CHECK(sigaction(signal, &action, &displaced) == 0);
}

inline void crash() { *static_cast<volatile char*>(mmap(nullptr, 1, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1; }

inline int recurse(int depth) {
  volatile char frame[1024] = {};
  return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

// Two joined sockets, with "0123456789" waiting at the first.
struct Sockets {
  int ends[2];
  Sockets() { CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], "0123456789", 10) == 10); }
  operator int() const { return ends[0]; }
};

inline void sayHowChildEnded(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child);
  dprintf(1, "child %d\n", status);
}

inline const Steps kProgramSteps = {
    STEP("load") { [[maybe_unused]] const char value = byteAt(n[0]); }},
    STEP("store") { byteAt(n[0]) = 1; }},
    STEP("expect") { CHECK(byteAt(n[0]) == static_cast<char>(n[1])); }},
    STEP("store-8") { *reinterpret_cast<volatile uint64_t*>(at(n[0])) = n[1]; }},
    STEP("store-16") { asm volatile("movups %%xmm0, -3(%0,%1,4)" ::"r"(at(n[0]) - 5), "r"(2l) : "memory"); }},
    STEP("store-32") { asm volatile("vmovdqu %%ymm0, 1000(%0)" ::"r"(at(n[0]) - 1000) : "memory"); }},
    STEP("store-64") { asm volatile("vmovdqu64 %%zmm0, 128(%0)" ::"r"(at(n[0]) - 128) : "memory"); }},
    STEP("add-atomically") { __atomic_add_fetch(base + n[0], 1, __ATOMIC_SEQ_CST); }},
    // address, count, stride
    STEP("loads") {
      for (uint64_t done = 0; done < n[1]; done++) [[maybe_unused]] const char value = byteAt(n[0] + done * n[2]);
    }},
    STEP("stores") { for (uint64_t done = 0; done < n[1]; done++) byteAt(n[0] + done * n[2]) = 1; }},
    STEP("memset") { memset(base + n[0], 7, n[1]); }},
    STEP("memcpy") { memcpy(base + n[0], base + n[1], n[2]); }},
    STEP("rep-movs") {
      uint64_t to = at(n[0]), from = at(n[1]), count = n[2] / 8;
      asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count)::"memory");
      CHECK(to == at(n[0] + n[2]) && from == at(n[1] + n[2]) && count == 0);
    }},
    STEP("call-driver") { touchAsDriver(base + n[0], n[1]); }},
    STEP("protection") {
      // Raw system calls, since the preload library would open the page.
      const Sockets sockets;
      const bool canRead = syscall(SYS_write, sockets.ends[0], base + n[0], 1) == 1;
      say(syscall(SYS_read, sockets.ends[0], base + n[0], 1) == 1 ? "open" : canRead ? "read-only" : "closed");
    }},
    STEP("make-read-only") { CHECK(mprotect(base + n[0], n[1], PROT_READ) == 0); }},
    STEP("use-up-mappings") {
      for (int kind = 0; mmap(nullptr, 1, kind, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;) kind ^= PROT_READ;
    }},
    STEP("peak-megabytes") {
      long kilobytes = 0;
      char line[256];
      for (FILE* status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
        sscanf(line, "VmHWM: %ld", &kilobytes);
      dprintf(1, "%ld\n", kilobytes >> 10);
    }},

    STEP("repeat:") {
      const auto block = takeBlock();
      for (uint64_t done = 0; done < n[0]; done++) block();
    }},
    STEP("threads:") {
      const auto block = takeBlock();
      std::vector<std::thread> threads;
      while (threads.size() < n[0]) threads.emplace_back(block);
      for (std::thread& thread : threads) thread.join();
    }},
    STEP("fork:") {
      const auto block = takeBlock();
      const pid_t child = fork();
      child ? sayHowChildEnded(child) : (block(), _exit(0));
    }},
    STEP("vfork-and-reset-handlers") {
      const pid_t child = vfork();
      child ? sayHowChildEnded(child) : (signal(SIGSEGV, SIG_DFL), _exit(0));
    }},

    STEP("read") { CHECK(read(Sockets(), base + n[0], n[1]) == 10); }},
    STEP("write") { CHECK(write(Sockets(), base + n[0], n[1]) == static_cast<ssize_t>(n[1])); }},
    STEP("readv") {
      const iovec parts[] = {{base + n[0], 4}, {base + n[1], 100}};
      CHECK(readv(Sockets(), parts, 2) == 10);
    }},
    STEP("recvmsg") {
      iovec part{base + n[0], n[1]};
      msghdr message{nullptr, 0, &part, 1, nullptr, 0, 0};
      CHECK(recvmsg(Sockets(), &message, 0) == 10);
    }},
    STEP("recvfrom") { CHECK(recvfrom(Sockets(), base + n[0], n[1], 0, nullptr, nullptr) == 10); }},
    STEP("pread") { CHECK(pread(open("/proc/self/exe", O_RDONLY), base + n[0], n[1], 1) > 0); }},
    STEP("fread") { CHECK(fread(base + n[0], 2, n[1] / 2, fopen("/proc/self/exe", "r")) == n[1] / 2); }},
    STEP("fwrite") { CHECK(fwrite(base + n[0], 1, n[1], tmpfile()) == n[1]); }},
    STEP("getrandom") { CHECK(getrandom(base + n[0], n[1], 0) > 0); }},
    STEP("read-nothing") { CHECK(read(-1, base + n[0], n[1]) == -1 && errno == EBADF); }},
    STEP("ioctl") { CHECK(ioctl(Sockets(), FIONREAD, base + n[0]) == 0); }},
    STEP("buffer-output") { CHECK(setvbuf(stdout, base + n[0], _IOLBF, 256) == 0); }},
    STEP("print") { puts("printed"); }},
    STEP("wait-on-lock") {
      auto* const mutex = reinterpret_cast<pthread_mutex_t*>(base + n[0]);
      std::thread([] {}).join();
      const timespec past{1, 0};
      CHECK(pthread_mutex_lock(mutex) == 0 && pthread_mutex_timedlock(mutex, &past) == ETIMEDOUT);
    }},

    STEP("crash") { crash(); }},
    STEP("try:") {
      const auto block = takeBlock();
      char** const after = nextStep;
      if (!sigsetjmp(recovery, 1)) block();
      nextStep = after;
    }},
    STEP("overflow") { recurse(0); }},
    STEP("breakpoint") { asm volatile("int3"); }},
    STEP("raise") { raise(static_cast<int>(n[0])); }},
    STEP("small-alternate-stack") {
      const size_t bytes = (getauxval(AT_MINSIGSTKSZ) + 8191) / 4096 * 4096 + 4096;
      char* const room = static_cast<char*>(mmap(nullptr, bytes + 65536, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
      const stack_t stack{room + 65536, 0, bytes};
      CHECK(mprotect(stack.ss_sp, bytes, PROT_READ | PROT_WRITE) == 0 && sigaltstack(&stack, nullptr) == 0);
    }},
    STEP("alternate-stack") {
      const stack_t stack{base + n[0], 0, n[1]};
      CHECK(sigaltstack(&stack, nullptr) == 0);
    }},
    STEP("handle-by-jumping") {
      setHandler(SIGSEGV, SA_ONSTACK, [](int, siginfo_t*, void*) {
        CHECK(write(1, "caught\n", 7));
        siglongjmp(recovery, 1);
      });
    }},
    STEP("handle-once") { setHandler(SIGSEGV, SA_RESETHAND, [](int, siginfo_t*, void*) { say("caught"); }); }},
    STEP("handle-by-crashing") { setHandler(SIGSEGV, 0, [](int, siginfo_t*, void*) { say("caught"), crash(); }); }},
    // As Python's faulthandler does.
    STEP("handle-and-pass-on") {
      setHandler(SIGSEGV, SA_NODEFER, [](int, siginfo_t*, void*) {
        say("caught");
        sigaction(SIGSEGV, &displaced, nullptr);
        raise(SIGSEGV);
      });
    }},
    // Imitates a sandbox whose kernel leaves out a fault's cause. This handler stays first only with no preload
    // library.
    STEP("hide-causes") {
      setHandler(SIGSEGV, SA_NODEFER, [](int signal, siginfo_t* info, void* context) {
        greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
        registers[REG_ERR] = registers[REG_TRAPNO] = 0;
        info->si_code = SEGV_MAPERR;
        displaced.sa_sigaction(signal, info, context);
      });
    }},
    STEP("handle-traps") { signal(SIGTRAP, [](int) { say("trapped"); }); }},
    STEP("displaced-default") { CHECK(displaced.sa_handler == SIG_DFL); }},
    STEP("block-all") {
      sigset_t all;
      sigfillset(&all);
      CHECK(pthread_sigmask(SIG_BLOCK, &all, nullptr) == 0);
    }},
    STEP("store-on-a-timer") {
      static uint64_t offset = n[0];
      struct sigaction action {};
      action.sa_handler = [](int) { byteAt(offset) = 1; };
      action.sa_flags = SA_RESTART;
      sigfillset(&action.sa_mask);
      const itimerval often{{0, 500}, {0, 500}};
      CHECK(sigaction(SIGALRM, &action, nullptr) == 0 && setitimer(ITIMER_REAL, &often, nullptr) == 0);
    }},
    STEP("_exit") { _exit(3); }},
    STEP("quick_exit") { quick_exit(3); }},
    STEP("abort") { abort(); }},
    STEP("execle") {
      const char* const variables[] = {"STATUS=3", nullptr};
      execle("/bin/sh", "sh", "-c", "exit $STATUS", nullptr, variables);
    }},
};
