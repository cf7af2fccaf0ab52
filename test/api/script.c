/* Runs its arguments as steps, so that one program can do things in any order. */
#include <caliper/cali-manager.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static cali_ConfigManager manager;
static int rank;

static bool manager_step(const char *step) {
    if (strncmp(step, "add=", 4) == 0)
        cali_ConfigManager_add(&manager, step + 4);
    else if (strncmp(step, "output=", 7) == 0)
        cali_ConfigManager_set_default_parameter(&manager, "output", step + 7);
    else if (strncmp(step, "option=", 7) == 0)
        cali_ConfigManager_add_option_spec(&manager, step + 7);
    else if (strncmp(step, "load=", 5) == 0)
        ranktap_manager_load(&manager, step + 5);
    else if (strcmp(step, "start") == 0)
        cali_ConfigManager_start(&manager);
    else if (strcmp(step, "stop") == 0)
        cali_ConfigManager_stop(&manager);
    else if (strcmp(step, "flush") == 0)
        cali_ConfigManager_flush(&manager);
    else if (strcmp(step, "delete") == 0)
        cali_ConfigManager_delete(&manager);
    else if (strcmp(step, "new") == 0)
        cali_ConfigManager_new(&manager);
    else if (strcmp(step, "error") == 0)
        printf("%d %s\n", cali_ConfigManager_error(&manager), ranktap_manager_message(&manager));
    else
        return false;
    return true;
}

static void set_number(const char *step, const char *mark) {
    char name[100];
    snprintf(name, sizeof name, "%.*s", (int)(mark - step), step);

    int properties = CALI_ATTR_ASVALUE | CALI_ATTR_AGGREGATABLE | CALI_ATTR_SKIP_EVENTS;
    cali_set_double(cali_create_attribute(name, CALI_TYPE_DOUBLE, properties),
                    strtod(mark + 2, NULL));
}

/* +NAME begins a region and -NAME ends it. NAME:=NUMBER sets an aggregatable attribute. A word that
 * is no step is a visit to that region. */
static void run(const char *step) {
    if (strcmp(step, "init") == 0) {
        MPI_Init(NULL, NULL);
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    } else if (strcmp(step, "finalize") == 0) {
        MPI_Finalize();
    } else if (strcmp(step, "barrier") == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (strcmp(step, "cali_flush") == 0) {
        if (rank == 0)
            cali_flush(0);
    } else if (strncmp(step, "sh=", 3) == 0) {
        if (rank == 0 && system(step + 3) != 0)
            exit(EXIT_FAILURE);
    } else if (strstr(step, ":=")) {
        set_number(step, strstr(step, ":="));
    } else if (*step == '+') {
        cali_begin_region(step + 1);
    } else if (*step == '-') {
        cali_end_region(step + 1);
    } else if (!manager_step(step)) {
        CALI_WRAP_STATEMENT(step, (void)0);
    }
}

int main(int argc, char **argv) {
    cali_ConfigManager_new(&manager);
    for (int i = 1; i < argc; i++)
        run(argv[i]);
    return 0;
}
