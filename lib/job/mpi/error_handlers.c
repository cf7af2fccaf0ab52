#include "job/mpi/error_handlers.h"

#include "job/mpi/call.h"
#include "job/mpi/targets.h"

static void notice(MPI_Errhandler handler) {
    if (handler != MPI_ERRORS_ARE_FATAL)
        targets_expect_failures();
}

void error_handlers_check_world(void) {
    MPI_Errhandler handler;
    if (PMPI(Comm_get_errhandler)(MPI_COMM_WORLD, &handler) != MPI_SUCCESS)
        return;

    notice(handler);
    PMPI(Errhandler_free)(&handler);
}

int wrap_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler) {
    notice(handler);

    struct call call = CALL_BEGIN(Comm_set_errhandler);
    int result = NEXT(Comm_set_errhandler)(comm, handler);
    call_end(&call);
    return result;
}

int wrap_Win_set_errhandler(MPI_Win window, MPI_Errhandler handler) {
    notice(handler);

    struct call call = CALL_BEGIN(Win_set_errhandler);
    int result = NEXT(Win_set_errhandler)(window, handler);
    call_end(&call);
    return result;
}

static any_function relayed(any_function handler) {
    any_function relay = refusals_watch(handler);
    if (relay != handler)
        targets_expect_hidden_refusals();
    return relay;
}

int wrap_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPI_Errhandler *handler) {
    function = (MPI_Comm_errhandler_function *)relayed((any_function)function);

    struct call call = CALL_BEGIN(Comm_create_errhandler);
    int result = NEXT(Comm_create_errhandler)(function, handler);
    call_end(&call);
    return result;
}

int wrap_Win_create_errhandler(MPI_Win_errhandler_function *function, MPI_Errhandler *handler) {
    function = (MPI_Win_errhandler_function *)relayed((any_function)function);

    struct call call = CALL_BEGIN(Win_create_errhandler);
    int result = NEXT(Win_create_errhandler)(function, handler);
    call_end(&call);
    return result;
}
