/* Another tool, which prints a line for each parallel region. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>

#if defined(WRAPS_LIBGOMP) || !__has_include(<omp-tools.h>)

typedef void start_function(void (*body)(void *), void *data, unsigned threads, unsigned flags);
start_function GOMP_parallel;

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    puts("region");
    ((start_function *)dlsym(RTLD_NEXT, "GOMP_parallel"))(body, data, threads, flags);
}

#else
#include <omp-tools.h>

static void on_parallel_begin(void) { puts("region"); }

static int initialize(ompt_function_lookup_t look_up, int device, ompt_data_t *data) {
    (void)device, (void)data;
    ((ompt_set_callback_t)look_up("ompt_set_callback"))(ompt_callback_parallel_begin,
                                                        on_parallel_begin);
    return 1;
}

static void finalize(ompt_data_t *data) { (void)data; }

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);
ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    (void)version, (void)runtime;
    return &tool;
}

#endif
