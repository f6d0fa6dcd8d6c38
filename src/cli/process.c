#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* If the exec fails, its errno goes back through a pipe that a successful one closes. */
static _Noreturn void become(char **program, const sigset_t *mask, int pipe_end)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(program[0], program);
    int reason = errno;
    _exit(write(pipe_end, &reason, sizeof reason) < 0 ? STATUS_CANNOT_RUN : STATUS_NOT_FOUND);
}

static int wait_for(pid_t child, const sigset_t *signals)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);
        /* What the terminal sends has reached the program already. */
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child, number);
    }
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    if (WTERMSIG(status) != SIGINT && WTERMSIG(status) != SIGPIPE)
        notice("the program ended with signal %d (%s)", WTERMSIG(status),
               strsignal(WTERMSIG(status)));
    return STATUS_SIGNAL + WTERMSIG(status);
}

static int report_failure(const char *program, int reason)
{
    bool is_here = reason == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0;
    notice("cannot run %s: %s%s%s", program, strerror(reason), is_here ? "; try ./" : "",
           is_here ? program : "");
    return reason == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

int run_program(char **program, bool *started)
{
    static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&signals, passed_on[i]);
    signal(SIGCHLD, SIG_DFL);
    *started = false;
    int ends[2], reason = 0;
    if (pipe2(ends, O_CLOEXEC))
        return report_failure(program[0], errno);
    sigprocmask(SIG_BLOCK, &signals, &before);
    pid_t child = fork();
    if (child == 0)
        become(program, &before, ends[1]);
    reason = errno;
    close(ends[1]);
    *started = child > 0 && read(ends[0], &reason, sizeof reason) == 0;
    close(ends[0]);
    int status = child > 0 ? wait_for(child, &signals) : 0;
    return *started ? status : report_failure(program[0], reason);
}
