/* The flags that cali.h's flush, channel and snapshot calls take. */
#ifndef RANKTAP_CALI_DEFINITIONS_H
#define RANKTAP_CALI_DEFINITIONS_H

typedef enum { CALI_FLUSH_CLEAR_BUFFERS = 1 } cali_flush_opt;

typedef enum { CALI_CHANNEL_LEAVE_INACTIVE = 1, CALI_CHANNEL_ALLOW_READ_ENV = 2 } cali_channel_opt;

typedef enum {
    CALI_SCOPE_PROCESS = 1 << 0,
    CALI_SCOPE_THREAD = 1 << 1,
    CALI_SCOPE_TASK = 1 << 2,
    CALI_SCOPE_CHANNEL = 1 << 3
} cali_context_scope_t;

#endif
