/* slabs ROWS_AT_ONCE [PASSES]: each rank writes its rows of one dataset with parallel HDF5. With
 * PASSES, one rank writes them so many times without MPI-IO. */
#include <hdf5.h>
#include <mpi.h>

#include <stdlib.h>

enum { ROWS = 20000, COLUMNS = 2 };

static double cells[ROWS][COLUMNS];

__attribute__((noinline)) static void write_rows(hid_t dataset, hsize_t first, hsize_t at_once) {
    hid_t whole = H5Dget_space(dataset), transfer = H5Pcreate(H5P_DATASET_XFER);
    hsize_t shape[] = {at_once, COLUMNS};
    hid_t part = H5Screate_simple(2, shape, NULL);
    if (at_once == ROWS)
        H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);

    for (hsize_t row = 0; row < ROWS; row += at_once) {
        H5Sselect_hyperslab(whole, H5S_SELECT_SET, (hsize_t[]){first + row, 0}, NULL, shape, NULL);
        if (H5Dwrite(dataset, H5T_NATIVE_DOUBLE, part, whole, transfer, cells[row]) < 0)
            abort();
    }
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (argc == 2)
        H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate("field.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, (hsize_t[]){(hsize_t)size * ROWS, COLUMNS}, NULL);
    hid_t dataset =
        H5Dcreate(file, "cells", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);

    for (long passes = argc == 2 ? 1 : strtol(argv[2], NULL, 10); passes > 0; passes--)
        write_rows(dataset, (hsize_t)rank * ROWS, strtoul(argv[1], NULL, 10));
    H5Dclose(dataset);
    H5Fclose(file);
    return MPI_Finalize();
}
