/* Annotations, source-compatible with Caliper's. All of them are thread-safe, and cost next to
 * nothing when no config is set. Names are copied, and compared by content. */
#ifndef RANKTAP_CALI_H
#define RANKTAP_CALI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

void cali_begin_region(const char *name);
void cali_end_region(const char *name);
/* comm.stats also reports what each visit to these regions moved. */
void cali_begin_comm_region(const char *name);
void cali_end_comm_region(const char *name);
/* A region of level 4: level=phase shows these alone. */
void cali_begin_phase(const char *name);
void cali_end_phase(const char *name);

/* The run's metadata. */
void cali_set_global_string_byname(const char *name, const char *value);
void cali_set_global_int_byname(const char *name, int value);
void cali_set_global_uint_byname(const char *name, uint64_t value);
void cali_set_global_double_byname(const char *name, double value);

/* What the loop macros call. An iteration belongs to the innermost open loop. */
void ranktap_begin_loop(const char *name);
void ranktap_end_loop(void);
void ranktap_begin_iteration(int64_t number);
void ranktap_end_iteration(void);

const char *ranktap_version(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#define CALI_MARK_BEGIN(name) cali_begin_region(name)
#define CALI_MARK_END(name) cali_end_region(name)
#define CALI_MARK_FUNCTION_BEGIN cali_begin_region(__func__)
#define CALI_MARK_FUNCTION_END cali_end_region(__func__)
#define CALI_MARK_COMM_REGION_BEGIN(name) cali_begin_comm_region(name)
#define CALI_MARK_COMM_REGION_END(name) cali_end_comm_region(name)
#define CALI_MARK_PHASE_BEGIN(name) cali_begin_phase(name)
#define CALI_MARK_PHASE_END(name) cali_end_phase(name)
#define CALI_MARK_LOOP_BEGIN(loop, name) ranktap_begin_loop(name)
#define CALI_MARK_LOOP_END(loop) ranktap_end_loop()
#define CALI_MARK_ITERATION_BEGIN(loop, number) ranktap_begin_iteration((int64_t)(number))
#define CALI_MARK_ITERATION_END(loop) ranktap_end_iteration()

#endif
