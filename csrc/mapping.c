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
static struct sigaction previous; /* the handler that was there before ours */
static struct sigaction later;    /* one that came after ours, and that we then went in front of */
static atomic_int has_later;
static atomic_uintptr_t passed_address; /* of the last fault that `later` was given */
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

static void pass_on(const struct sigaction *action, int number, siginfo_t *info, void *context) {
    if (!is_function(action)) {
        sigaction(number, action, NULL);
        raise(number);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, context);
    } else {
        action->sa_handler(number);
    }
}

/* A signal that is not ours goes to the later handler first. That one may pass it back, or may have
 * been switched off and do nothing, so that the same fault comes again. Then the previous one gets
 * it, or the two would take turns for ever. */
static void on_bus_error(int number, siginfo_t *info, void *context) {
    uintptr_t address = (uintptr_t)info->si_addr;
    int error = errno, mended = zero_from(address), code = info->si_code;
    errno = error;
    if (mended) return; /* and the read is tried again */
    int is_fault = code == BUS_ADRALN || code == BUS_ADRERR || code == BUS_OBJERR;
    int is_repeated = is_fault && atomic_exchange(&passed_address, address) == address;
    if (!is_repeated && atomic_exchange(&has_later, 0)) {
        pass_on(&later, number, info, context);
        has_later = 1;
    } else {
        pass_on(&previous, number, info, context);
    }
}

/* Ours has to come first. Python's faulthandler, for one, passes a fault on by raising the signal
 * anew, which loses the address. */
void ntsg_guard_renew(void) {
    static atomic_int installed;
    struct sigaction current, ours = {.sa_sigaction = on_bus_error};
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER; /* a signal passed back comes at once */
    sigemptyset(&ours.sa_mask);
    if (!page_size) page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &ours, &current);
    if (current.sa_sigaction == on_bus_error) return;
    has_later = 0;
    if (atomic_exchange(&installed, 1) && is_function(&current)) {
        later = current;
        has_later = 1;
    } else {
        previous = current;
    }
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
    ntsg_guard_renew();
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
