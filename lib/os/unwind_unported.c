/* For processors whose stacks cannot be walked. Every walk starts at address 0, and ends there. */
#include "os/unwind_cpu.h"

#if !CPU_IS_PORTED

void cpu_read_context(uintptr_t registers[CPU_REGISTERS], const ucontext_t *context) {
    (void)registers, (void)context;
}

uintptr_t cpu_special_register(uint64_t number) {
    (void)number;
    return 0;
}

bool cpu_return_at_once(struct unwind *walk) {
    (void)walk;
    return false;
}

bool cpu_step_without_tables(struct unwind *walk) {
    (void)walk;
    return false;
}

bool cpu_recover_waiting(struct unwind *walk, const struct unwind_entry *entry,
                         const struct rules *rules) {
    (void)walk, (void)entry, (void)rules;
    return false;
}

#endif
