/* Which of CUDA's calls CUPTI is to report, and what each means to us. */
#pragma once

#include <cupti.h>

enum call_kind { CALL_OTHER, CALL_GIVES_WORK, CALL_BEGINS_CAPTURE, CALL_ENDS_CAPTURE };

/* Asks for the runtime's and the driver's calls of every kind but CALL_OTHER. Each call that is
 * reported costs time, and libraries make several for each launch. */
CUptiResult calls_enable(CUpti_SubscriberHandle subscriber);
/* CALL_OTHER for all, until calls_enable has run. */
enum call_kind calls_kind(CUpti_CallbackDomain domain, CUpti_CallbackId id);
