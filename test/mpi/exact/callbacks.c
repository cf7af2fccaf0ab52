/* MPI calls made from the program's callbacks, on two ranks. Meant to be built with -O2. */
#include "cases.h"

static int swap(int ints) {
    return MPI_Sendrecv(out, ints, MPI_INT, peer, 0, in, 100, MPI_INT, peer, 0, WORLD,
                        MPI_STATUS_IGNORE);
}

static int copy_by_swapping(MPI_Comm comm, int key, void *extra, void *value, void *copy,
                            int *copied) {
    (void)comm, (void)key, (void)extra;
    *(void **)copy = value;
    *copied = 1;
    CHECK(swap(1) == MPI_SUCCESS);
    return MPI_SUCCESS;
}

static int delete_by_swapping(MPI_Comm comm, int key, void *value, void *extra) {
    (void)comm, (void)key, (void)value, (void)extra;
    CHECK(swap(2) == MPI_SUCCESS);
    return MPI_SUCCESS;
}

static void attributes(void) {
    MPI_Comm first, second;
    int key;
    MPI_Comm_create_keyval(copy_by_swapping, delete_by_swapping, &key, NULL);
    MPI_Comm_dup(WORLD, &first);
    MPI_Comm_set_attr(first, key, NULL);
    MPI_Comm_set_attr(first, key, NULL);
    MPI_Comm_dup(first, &second);
    MPI_Comm_delete_attr(first, key);
    MPI_Comm_free(&first);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_free(&second);
}

/* A tail call: the inner MPI_Comm_free's return address lies in MPI, not in the program. */
static int free_inner_comm(MPI_Comm comm, int key, void *value, void *extra) {
    (void)comm, (void)key, (void)extra;
    return MPI_Comm_free(value);
}

/* As libraries do that keep a private duplicate; here the duplicate has one too. */
static void tail_call(void) {
    MPI_Comm comms[3];
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner_comm, &key, NULL);
    for (int i = 0; i < 3; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    for (int i = 0; i < 2; i++)
        MPI_Comm_set_attr(comms[i], key, &comms[i + 1]);
    MPI_Comm_free(&comms[0]);
    CHECK(comms[2] == MPI_COMM_NULL);
}

static int free_inner_type(MPI_Datatype type, int key, void *value, void *extra) {
    (void)type, (void)key, (void)extra;
    return MPI_Type_free(value);
}

static void type_attribute(void) {
    MPI_Datatype outer, inner;
    int key;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, free_inner_type, &key, NULL);
    MPI_Type_contiguous(2, MPI_INT, &outer);
    MPI_Type_contiguous(3, MPI_INT, &inner);
    MPI_Type_set_attr(outer, key, &inner);
    MPI_Type_free(&outer);
    CHECK(inner == MPI_DATATYPE_NULL);
}

static int barrier_on_delete(MPI_Win window, int key, void *value, void *extra) {
    (void)window, (void)key, (void)value, (void)extra;
    return MPI_Barrier(WORLD);
}

static void window_attribute(void) {
    MPI_Win window;
    int key;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, barrier_on_delete, &key, NULL);
    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_set_attr(window, key, NULL);
    MPI_Win_free(&window);
}

static int errors;

static void on_error(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    errors++;
    swap(3);
}

/* The handler must run once for each failed call, and never for a call of the profiler's. */
static void error_handler(void) {
    MPI_Errhandler handler;
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Send(out, 1, MPI_INT, 99, 0, comm); /* MPICH 5 then returns MPI_SUCCESS. */
    MPI_Send(out, 1, MPI_DATATYPE_NULL, peer, 0, comm);
    MPI_Send(out, 1, MPI_INT, peer, -7, comm);
    MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
    CHECK(errors == 4);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
}

/* The status says 5 ints, but no message was received. */
static int query_request(void *state, MPI_Status *status) {
    (void)state;
    status->MPI_SOURCE = status->MPI_TAG = 0;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 5);
}

/* Completes a real receive inside the Wait for the generalized request. */
static int free_request(void *state) { return MPI_Wait(state, MPI_STATUS_IGNORE); }

static int cancel_request(void *state, int complete) {
    (void)state, (void)complete;
    return swap(4);
}

static void generalized_request(void) {
    MPI_Request outer, inner;
    MPI_Status status;
    MPI_Irecv(in + 100, 100, MPI_INT, peer, 1, WORLD, &inner);
    MPI_Send(out, 6, MPI_INT, peer, 1, WORLD);
    MPI_Grequest_start(query_request, free_request, cancel_request, &inner, &outer);
    MPI_Cancel(&outer);
    MPI_Grequest_complete(outer);
    MPI_Wait(&outer, &status);
    CHECK(ints_in(&status) == 5 && inner == MPI_REQUEST_NULL);
}

static void add_by_mpi(void *from, void *to, int *count, MPI_Datatype *type) {
    MPI_Reduce_local(from, to, *count, *type, MPI_SUM);
}

static void user_operation(void) {
    MPI_Op add;
    MPI_Op_create(add_by_mpi, 1, &add);
    MPI_Reduce_local(out, in, 3, MPI_INT, add);
    CHECK(in[2] == out[2]);
    MPI_Op_free(&add);
}

int main(void) {
    start_job(2, MPI_THREAD_SINGLE);
    RUN(attributes);
    RUN(tail_call);
    RUN(type_attribute);
    RUN(window_attribute);
    RUN(error_handler);
    RUN(generalized_request);
    RUN(user_operation);
    MPI_Finalize();
    return 0;
}
