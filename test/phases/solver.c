/* Solves Laplace's equation with PETSc, in stages and events of its own. Its options:
 *   -late_log     starts a log if none is active, and prints it
 *   -stray_end    ends an event that has not begun */
#include <petscksp.h>

enum { POINTS = 400 };

static PetscErrorCode make_matrix(Mat *matrix) {
    PetscInt first, end;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, POINTS, POINTS, 3, NULL, 1,
                           NULL, matrix));
    PetscCall(MatGetOwnershipRange(*matrix, &first, &end));

    for (PetscInt row = first; row < end; row++) {
        PetscInt columns[] = {row - 1, row, row + 1 < POINTS ? row + 1 : -1};
        PetscScalar values[] = {-1, 2, -1};
        PetscCall(MatSetValues(*matrix, 1, &row, 3, columns, values, INSERT_VALUES));
    }

    PetscCall(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode solve(Mat matrix) {
    KSP solver;
    Vec solution, source;
    PetscCall(MatCreateVecs(matrix, &solution, &source));
    PetscCall(VecSet(source, 1));

    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSetFromOptions(solver));
    PetscCall(KSPSolve(solver, source, solution));

    PetscCall(KSPDestroy(&solver));
    PetscCall(VecDestroy(&source));
    return VecDestroy(&solution);
}

static PetscErrorCode work_in_stages(void) {
    PetscLogStage assembly, solving;
    PetscLogEvent first, second;
    Mat matrix;
    PetscCall(PetscLogStageRegister("Assembly", &assembly));
    PetscCall(PetscLogStageRegister("Solving", &solving));
    PetscCall(PetscLogEventRegister("First", 0, &first));
    PetscCall(PetscLogEventRegister("Second", 0, &second));

    PetscCall(PetscLogStagePush(assembly));
    PetscCall(PetscLogEventBegin(first, 0, 0, 0, 0));
    PetscCall(PetscLogEventBegin(second, 0, 0, 0, 0));
    PetscCall(PetscLogEventEnd(first, 0, 0, 0, 0));
    PetscCall(make_matrix(&matrix));
    PetscCall(PetscLogEventEnd(second, 0, 0, 0, 0));
    PetscCall(PetscLogStagePop());

    PetscCall(PetscLogStagePush(solving));
    PetscCall(solve(matrix));
    PetscCall(PetscLogStagePop());

    PetscCall(solve(matrix));
    return MatDestroy(&matrix);
}

static PetscErrorCode end_stray_event(void) {
    PetscLogEvent event;
    PetscCall(PetscLogEventRegister("Stray", 0, &event));
    return PetscLogEventEnd(event, 0, 0, 0, 0);
}

int main(int argc, char **argv) {
    PetscBool logs_late, has_stray_end, is_active;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsHasName(NULL, NULL, "-late_log", &logs_late));
    PetscCall(PetscOptionsHasName(NULL, NULL, "-stray_end", &has_stray_end));

    PetscCall(PetscLogIsActive(&is_active));
    if (logs_late && !is_active)
        PetscCall(PetscLogDefaultBegin());
    if (has_stray_end)
        PetscCall(end_stray_event());

    PetscCall(work_in_stages());
    if (logs_late)
        PetscCall(PetscLogView(PETSC_VIEWER_STDOUT_WORLD));
    return PetscFinalize();
}
