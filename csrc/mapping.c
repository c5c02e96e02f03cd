/* Reading a mapped file that has been cut short raises SIGBUS. Within a guarded range, the handler
 * here maps zeros in place of the lost pages and notes that it has done so.
 *
 * A signal or a fork can come at any moment, so there are no locks. The guards form a list that
 * only grows, and a released guard is used again. */
#define _DEFAULT_SOURCE /* sigaction and MAP_ANON, which -std=c11 hides */
#include "mapping.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct ntsg_guard {
    atomic_uintptr_t begin, end;
    atomic_uint version; /* odd while the range is live; tells the handler of a torn read */
    atomic_int taken, tripped;
    ntsg_guard *next;
};

static ntsg_guard *_Atomic guards;
static struct sigaction previous;
static uintptr_t page_size;

static int zero_from(uintptr_t address) {
    for (ntsg_guard *guard = guards; guard; guard = guard->next) {
        unsigned version = guard->version;
        uintptr_t begin = guard->begin, end = guard->end, page = address - address % page_size;
        if (version % 2 == 0 || version != guard->version) continue;
        if (address < begin || address >= end) continue;
        guard->tripped = 1;
        /* Replace all the rest at once. A map for each page would reach the system's limit. */
        return mmap((void *)page, end - page, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANON, -1, 0)
               != MAP_FAILED;
    }
    return 0;
}

static int is_function(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void on_bus_error(int number, siginfo_t *info, void *context) {
    int error = errno, mended = zero_from((uintptr_t)info->si_addr);
    errno = error;
    if (mended) return; /* and the read is tried again */
    if (!is_function(&previous)) {
        sigaction(number, &previous, NULL);
        raise(number);
    } else if (previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(number, info, context);
    } else {
        previous.sa_handler(number);
    }
}

/* The handler is installed once, and again if it was removed, as faulthandler.disable() can do. A
 * handler that came later is left in front: it may pass faults to ours, which must not pass them
 * back. */
static void install_handler(void) {
    static atomic_int installed;
    struct sigaction current, ours = {.sa_sigaction = on_bus_error};
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigemptyset(&ours.sa_mask);
    sigaction(SIGBUS, NULL, &current);
    if (atomic_exchange(&installed, 1) && is_function(&current)) return;
    if (current.sa_sigaction == on_bus_error) return; /* another thread was quicker */
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    previous = current;
    sigaction(SIGBUS, &ours, NULL);
}

static ntsg_guard *take_guard(void) {
    ntsg_guard *guard;
    for (guard = guards; guard; guard = guard->next)
        if (!atomic_exchange(&guard->taken, 1)) return guard;
    if (!(guard = calloc(1, sizeof *guard))) return NULL;
    guard->taken = 1;
    while (!atomic_compare_exchange_weak(&guards, &guard->next, guard)) {}
    return guard;
}

ntsg_guard *ntsg_guard_range(const void *begin, size_t size) {
    ntsg_guard *guard = take_guard();
    if (!guard) return NULL;
    install_handler();
    guard->begin = (uintptr_t)begin;
    guard->end = (uintptr_t)begin + size;
    guard->tripped = 0;
    guard->version++;
    return guard;
}

int ntsg_guard_tripped(const ntsg_guard *guard) { return guard->tripped; }

void ntsg_guard_release(ntsg_guard *guard) {
    guard->version++;
    guard->taken = 0;
}
