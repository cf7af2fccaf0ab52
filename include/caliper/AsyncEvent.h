/* C++: events that begin on one thread and end on another. Not served: a profiled run says so. */
#ifndef RANKTAP_ASYNC_EVENT_H
#define RANKTAP_ASYNC_EVENT_H

#include "cali.h"

extern "C++" {
/* Programs get these from Caliper's header. */
#include <chrono>
#include <memory>

namespace cali {

class TimedAsyncEvent {
public:
    RANKTAP_MEMBER static TimedAsyncEvent begin(const char *) {
        static const bool said = (ranktap_not_served("TimedAsyncEvent"), true);
        (void)said;
        return TimedAsyncEvent();
    }
    RANKTAP_MEMBER void end() {}
};

} // namespace cali
}

#endif
