/* Reading a mapped page that its file no longer has raises SIGBUS. Within a guarded range, that
 * page and those after it become zeros instead. POSIX only. */
#ifndef NTSG_MAPPING_H
#define NTSG_MAPPING_H

#include <stddef.h>

typedef struct ntsg_guard ntsg_guard;

/* `begin` is the start of a read-only map. Returns NULL if memory is short. */
ntsg_guard *ntsg_guard_range(const void *begin, size_t size);

/* Put the handler back in front, if another has been installed since. It costs one system call. */
void ntsg_guard_renew(void);

/* Whether any of the range has become zeros. */
int ntsg_guard_tripped(const ntsg_guard *guard);

/* Call this before the range is unmapped. */
void ntsg_guard_release(ntsg_guard *guard);

#endif
