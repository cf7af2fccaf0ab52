#include "profile/user_code.h"

#include "base/patterns.h"
#include "base/text.h"
#include "profile/stacks.h"
#include "profile/system_calls.h"

#include <fnmatch.h>
#include <stdio.h>

/* clang-format off */
static const char *const library_modules[] = {
    /* The system and the languages' runtimes. */
    "libc[.-]*", "libm[.-]*", "libmvec[.-]*", "libpthread[.-]*", "libdl[.-]*", "librt[.-]*",
    "ld-linux*", "ld-2.*", "*vdso*", "libgcc_s*", "libstdc++*", "libc++*", "libatomic[.-]*",
    "libgfortran*", "libquadmath*", "libifcore*", "libifport*", "libimf.*", "libsvml.*",
    "libintlc.*", "libirc.*", "libflang*", "libpgmath.*", "libnvf.*", "libnvc.*", "libnvcpumath.*",
    "libgomp*", "libomp[.-]*", "libomptarget*", "libiomp5*", "libnvomp.*", "libcraymp.*", "libtbb*",
    "lib[atl]san.*", "libubsan.*", "libjemalloc*", "libtcmalloc*", "libnuma.*", "libz[.-]*",
    /* MPI and its transports. */
    MODULE_MPI, "libmpi[._+-]*", "libmpich*", "libmpifort*", "libmpicxx*", "libopen-pal*",
    "libopen-rte*", "mca_*", "libmca_*", "libpmi*", "libuc[cmpst][._-]*", "libfabric*", "libpsm*",
    "libibverbs*", "librdmacm*", "libmlx[45]*", "libcxi.*", "libxpmem*", "libhcoll*", "libhwloc*",
    "libevent[_-]*", "libarmci*", "libga[.-]*",
    /* Numerical and file libraries. */
    "lib*blas*", "libblis*", "lib*lapack*", "libmkl_*", "libsci_*", "libatlas*", "libflame*",
    "libgsl[.-]*", "libmetis*", "libkokkos*", "libhdf5*", "libnetcdf*", "libpnetcdf*",
    "libadios2*", "libarrow*", "libparquet*", "libsqlite3*", "libscotch*",
    "libxc[.f]*", "libcholmod*",
    "libumfpack*", "libgmp[.x]*", "libmpfr.*", "libboost_*", "libcgns*", "libexodus*", "libsilo*",
    "libzstd.*", "liblzma.*", "libbz2.*", "liblz4.*", "libsz.*", "libaec.*", "libxml2.*",
    /* GPU runtimes. */
    "libcuda.*", "libcudart*", "libcufft*", "libcusparse*", "libcusolver*", "libcupti*", "libnccl*",
    "libcudnn*", "libcurand*", "libcutensor*", "libnvrtc*", "libnvJitLink*", "libnvidia-*",
    "libnvshmem*", "libacchost*", "libaccdev*", "libcudafor*", "libcudadevice*", "libamdhip*", "libhsa-runtime*",
    /* The interpreter, compilers that it runs, and profilers. */
    "python", "python[23]", "python[23].*", "libpython*", "libffi[.-]*", "libLLVM*",
    "libllvmlite*", "libjvm.*", "libjli.*", "libjava.*", "java", "libjulia*", "julia",
    "libranktap*", "libcaliper*", NULL};

/* Numerical libraries that exchange messages of their own. */
static const char *const parallel_libraries[] = {
    "libscalapack*", "libblacs*", "libelpa*", "libfftw*", "libpetsc*", "libslepc*", "libHYPRE*",
    "libsuperlu*", "lib*mumps*", "libparmetis*", "libptscotch*", "libtrilinos_*", "libzoltan*",
    "libp4est*", "lib*arpack*", "libsundials_*", "libesmf*", NULL};

static const char *const library_sources[] = {
    "/usr/include/*", "*/include/c++/*", "*/lib/gcc/*", "*/lib/clang/*", "*/sysdeps/*",
    "*/site-packages/*", "*/dist-packages/*", "*/lib/python3*", "*/lib64/python3*",
    "*/targets/*-linux/include/*", "*/include/crt/*", "*/cuda_runtime.h:*", "*.cudafe1.stub.c:*",
    "*/include/cccl/*", "*/include/thrust/*", "*/include/cub/*", "*/Kokkos_*.[ch]pp:*",
    "*/include/RAJA/*", "*cuda*/include/vector_types.h:*", "*/lib/julia/*",
    "*/Eigen/src/*", "*/include/xtensor/*", "*/include/fmt/*", "*/include/boost/*",
    "<[!s]*", /* Generated Python, such as <frozen os>, but not <stdin> or <string>. */
    NULL};

/* For libraries that are linked or instantiated into the program itself. */
static const char *const library_functions[] = {
    "MPI_*", "PMPI_*", "MPIR_*", "MPID*", "ompi_*", "opal_*", "GOMP_*", "gomp_*", "__kmp*",
    "_gfortran*", "__libc_*", "_IO_*", "__intel_*", "__svml_*", "_start", "cblas_*", "mkl_*",
    "[sdcz]gem[mv]_*", "[sdcz]axpy_*", "[sd]dot_*", "[sdcz]trsm_*", "[sdcz]getr[fs]_*", "fftw_*",
    "fftwf_*", "_Py*", "PyEval_*", "PyObject_*", "ranktap_*", "std::*", "__gnu_cxx::*",
    "Kokkos::*", "RAJA::*", "thrust::*", "cub::*", "Eigen::*", "xt::*", "fmt::*", "boost::*",
    /* nvcc links CUDA's runtime into the program, and adds code for each kernel. */
    "libcudart_static_*", "cudart::*", "__cuda*", "__nv_*", "__device_stub_*",
    "__wrapper__device_stub_*", "cudaMalloc<*", "cudaMallocHost<*", "cudaMallocManaged<*",
    "cudaLaunchKernel<*", "cudaMemcpy*Symbol*<*",
    /* Frames that stand for no code. */
    ROW_RANKTAP, ROW_UNKNOWN, "(deeper)", "(lost)", "(unsampled)", PROFILE_OTHERS, NULL};
/* clang-format on */

/* An instance of a C++ template is named with its return type first: "void std::sort<int*>(...)".
 */
static const char *skip_return_type(const char *function) {
    const char *name = function;
    int depth = 0;

    for (const char *at = function; *at && (depth || *at != '('); at++) {
        depth += (*at == '<') - (*at == '>');
        if (!depth && *at == ' ')
            name = at + 1;
    }

    return name;
}

/* Programs have helpers with such names too, but theirs come with lines or with parameters. */
static bool is_cuda_runtime_call(const char *function, const char *source) {
    return !*source && has_prefix(function, "cuda") && !strchr(function, '(') &&
           system_use_of(function) == SYSTEM_IN_CUDA;
}

/* The plug-ins are PREFIX/lib/ranktap/NAME.so. */
static bool is_own_plugin(const char *module) {
    static const char folder[] = "/ranktap/";
    const char *name = basename(module);
    return (size_t)(name - module) >= strlen(folder) && has_prefix(name - strlen(folder), folder) &&
           fnmatch("*.so", name, 0) == 0 && !has_prefix(name, "lib");
}

bool code_is_users(const char *module, const char *function, const char *source) {
    if (patterns_match(library_sources, source))
        return false;
    if (strcmp(module, MODULE_PYTHON) == 0)
        return true;

    if (patterns_match(library_sources, module) || code_is_parallel_library(module) ||
        patterns_match(library_modules, basename(module)) || is_own_plugin(module))
        return false;

    /* Python's packages are installed without debug information. An extension that has some is
     * taken for the user's. */
    if (!*source && code_is_python_extension(module))
        return false;

    return !patterns_match(library_functions, skip_return_type(function)) &&
           !is_cuda_runtime_call(function, source);
}

bool code_is_parallel_library(const char *module) {
    return patterns_match(parallel_libraries, basename(module));
}

bool code_is_kernel_launcher(const char *function, const char *callee) {
    const char *stub = strstr(callee, "__device_stub_");
    if (!stub)
        return false;

    /* The stub is named for the kernel. If the launcher left no frame, this is its caller. */
    const char *name = skip_prefix(skip_return_type(function), "(anonymous namespace)::");
    const char *end = name + strcspn(name, "<("), *scope = memrchr(name, ':', (size_t)(end - name));
    name = scope ? scope + 1 : name;

    char mangled[256];
    int length = (int)(end - name);
    if (has_prefix(stub, "__device_stub__Z"))
        snprintf(mangled, sizeof mangled, "%d%.*s", length, length, name);
    else
        snprintf(mangled, sizeof mangled, "_stub_%.*s", length, name);
    return length && strstr(stub, mangled);
}

bool code_is_python_extension(const char *module) {
    return strstr(module, ".cpython-") || strstr(module, ".abi3.");
}

bool code_is_python_indexing(const char *function) {
    return fnmatch("*__[gs]etitem__", function, 0) == 0;
}

bool code_has_symbol(const char *function) { return !strstr(function, "+0x"); }

bool code_has_line(const char *location) {
    const char *colon = strrchr(location, ':');
    return colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")];
}

bool code_is_inlined_lambda(const char *function) {
    return strcmp(function, "operator()") == 0 || strstr(function, "::<lambda(");
}
