/* Solves Laplace's equation with PETSc, which makes most signals fatal. Given -urgent, it then
 * sends itself SIGURG. */
#include <petscksp.h>
#include <signal.h>

enum { POINTS = 12000 };

static PetscErrorCode make_matrix(Mat *matrix) {
    PetscInt first, end;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, POINTS, POINTS, 3, NULL, 1,
                           NULL, matrix));
    PetscCall(MatGetOwnershipRange(*matrix, &first, &end));

    for (PetscInt row = first; row < end; row++) {
        PetscInt columns[] = {row - 1, row, row + 1 < POINTS ? row + 1 : -1};
        PetscCall(
            MatSetValues(*matrix, 1, &row, 3, columns, (PetscScalar[]){-1, 2, -1}, INSERT_VALUES));
    }

    PetscCall(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY);
}

int main(int argc, char **argv) {
    Mat matrix;
    Vec solution, source;
    KSP solver;
    PetscBool is_urgent;

    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(make_matrix(&matrix));
    PetscCall(MatCreateVecs(matrix, &solution, &source));
    PetscCall(VecSet(source, 1));

    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSetFromOptions(solver));
    PetscCall(KSPSolve(solver, source, solution));

    PetscCall(PetscOptionsHasName(NULL, NULL, "-urgent", &is_urgent));
    if (is_urgent)
        raise(SIGURG);
    return PetscFinalize();
}
