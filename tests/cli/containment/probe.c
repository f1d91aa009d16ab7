/* Makes one attempt, and prints "ok" or the errno's name. The tests aim it at things that they
 * made, first outside the jail and then inside. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/keyctl.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* A name that starts with @ is abstract. */
static long connect_unix(const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, name, sizeof address.sun_path - 1);
    if (name[0] == '@') address.sun_path[0] = 0;
    socklen_t length = offsetof(struct sockaddr_un, sun_path) + strlen(name);
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, length);
}

/* Aims a request at a terminal of its own, in a session of its own. */
static long own_terminal(unsigned long request) {
    if (fork()) {
        wait(NULL);
        exit(0);
    }
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0 || unlockpt(master) || setsid() < 0) return -1;
    signal(SIGHUP, SIG_IGN);
    return ioctl(open(ptsname(master), O_RDWR), request, "x");
}

/* Runs a command in a new session keyring that holds one key. */
static long with_key(char **command) {
    if (syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL) < 0) return -1;
    if (syscall(SYS_add_key, "user", "test-key", "secret", 6, KEY_SPEC_SESSION_KEYRING) < 0) return -1;
    return execvp(command[0], command);
}

static long seccomp_listener(void) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct sock_fprog program = {1, &allow};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
}

static long in_child(long pid) {
    if (pid == 0) _exit(0);
    return pid;
}

#ifdef __x86_64__
/* mkdir by its 32-bit number, with the path where 32 bits can point. */
static long mkdir_32(const char *path) {
    char *low = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    int result;
    strncpy(low, path, 4095);
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(39), "b"(low), "c"(0700) : "memory", "r8", "r9", "r10", "r11");
    errno = -result;
    return result;
}
#endif

static volatile char raced[4096];
static char **rivals;

static void *swap(void *unused) {
    for (unsigned turn = 0;; turn++)
        for (size_t at = 0; at <= strlen(rivals[turn % 2]); at++) raced[at] = rivals[turn % 2][at];
    return unused;
}

/* Appends to one of two paths while a thread swaps them, until the second has been hit. */
static long race(char **paths) {
    pthread_t thread;
    rivals = paths;
    pthread_create(&thread, NULL, swap, NULL);
    for (int try = 0; try < 3000 || (try < 100000 && access(paths[1], F_OK) == 0); try++) {
        int file = open((const char *)raced, O_WRONLY | O_APPEND);
        char link[64], opened[4096] = "";
        if (file < 0) continue;
        snprintf(link, sizeof link, "/proc/self/fd/%d", file);
        if (readlink(link, opened, sizeof opened - 1) > 0 && !strcmp(opened, paths[1]))
            return write(file, "raced\n", 6);
        close(file);
    }
    errno = ENOENT;
    return -1;
}

static long attempt(const char *what, char **args) {
    long number = args[0] ? atol(args[0]) : 0;
    char zeros[128] = {0};
    struct rlimit few = {64, 64};
#define IS(name) (strcmp(what, name) == 0)
    if (IS("read")) return open(args[0], O_RDONLY);
    if (IS("write")) return open(args[0], O_WRONLY | O_CREAT, 0600);
    if (IS("write-descriptor")) return write(number, "leaked\n", 7);
    if (IS("connect")) return connect_unix(args[0]);
    if (IS("signal")) return kill(number, SIGCONT);
    if (IS("ptrace")) return ptrace(PTRACE_SEIZE, number, 0, 0);
    if (IS("prlimit")) return prlimit(number, RLIMIT_NOFILE, &few, NULL);
    if (IS("tiocsti")) return own_terminal(TIOCSTI);
    if (IS("tiocsti-high-bits")) return own_terminal(TIOCSTI | 1UL << 32);
    if (IS("tioclinux")) return own_terminal(TIOCLINUX);
    if (IS("with-key")) return with_key(args);
    if (IS("find-key")) return syscall(SYS_keyctl, KEYCTL_SEARCH, KEY_SPEC_SESSION_KEYRING, "user", "test-key", 0);
    if (IS("unshare")) return unshare(CLONE_NEWUSER);
    if (IS("clone-namespace")) return in_child(syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0));
    if (IS("clone-untraced")) return in_child(syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0));
    if (IS("clone3")) return in_child(syscall(SYS_clone3, zeros, 64));
    if (IS("mount")) return unshare(CLONE_NEWUSER | CLONE_NEWNS), mount("none", args[0], "tmpfs", 0, NULL);
    if (IS("io_uring")) return syscall(SYS_io_uring_setup, 1, zeros);
    if (IS("seccomp-listener")) return seccomp_listener();
    if (IS("undumpable")) return prctl(PR_SET_DUMPABLE, 0);
    if (IS("memfd")) return memfd_create("probe", 0);
    if (IS("shmget")) return shmctl(shmget(IPC_PRIVATE, 4096, 0600), IPC_RMID, NULL);
    if (IS("vsock")) return socket(AF_VSOCK, SOCK_STREAM, 0);
    if (IS("race")) return race(args);
#ifdef __x86_64__
    if (IS("mkdir-32")) return mkdir_32(args[0]);
    if (IS("mkdir-x32")) return syscall(0x40000000 | SYS_mkdir, args[0], 0700);
#endif
    exit(2);
}

int main(int count, char **words) {
    if (count < 2) return 2;
    /* Under Yama, a process may be traced by a stranger only if it says so. */
    if (strcmp(words[1], "be-target") == 0) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        puts("ready");
        fflush(stdout);
        return getchar() != EOF;
    }
    puts(attempt(words[1], words + 2) < 0 ? strerrorname_np(errno) : "ok");
    return 0;
}
