#include "unit.h"

#include "profile/user_code.h"
#include "table/function_name.h"

struct frame {
    const char *module, *function, *source;
};

TEST(an_application_and_its_libraries_are_the_users) {
    static const struct frame frames[] = {
        {"app", "main", "/home/a/app.c:3"},
        {"liblammps.so.0", "LAMMPS_NS::PairLJCut::compute(int, int)", ""},
        {"/usr/lib/libgromacs_mpi.so.7", "gmx_pmeonly(gmx_pme_t*)", ""},
        {"libmesh.so", "refine", ""},
        {"libcfd.so", "void sweep<std::pair<int, int> >(std::vector<int>&)", ""},
        {"app", "std::vector<int> split<int>(int)", ""},
        {"Python", "track_particles", "/home/a/particles.py:9"},
        {"fast.cpython-311-x86_64-linux-gnu.so", "push", "/home/a/fast.c:10"},
        {"app", "cudaMallocOrDie", "/home/a/cuda/include/check.h:4"},
        {"app", "cudaFreeAll(int)", ""},
        {"app", "cudaReferenceOnHost", ""},
        {"/home/a/ranktap/libsolver.so", "solve", ""},
    };

    for (size_t i = 0; i < COUNT_OF(frames); i++)
        assert_true(code_is_users(frames[i].module, frames[i].function, frames[i].source));
}

TEST(runtimes_and_installed_libraries_are_not) {
    static const struct frame frames[] = {
        {"libc.so.6", "__printf_fp_l", ""},
        {"/lib/x86_64-linux-gnu/libm.so.6", "sin", ""},
        {"app", "operator[]", "/usr/include/c++/12/bits/stl_vector.h:1124"},
        {"app", "void std::__introsort_loop<int*, long>(int*, int*, long)", ""},
        {"app", "dgemm_", ""},
        {"libgfortran.so.5", "write_float", ""},
        {"libgomp.so.1.0.0", "libgomp.so.1.0.0+0x1f5e0", ""},
        {"MPI", "MPI_Send", ""},
        {"mca_btl_vader.so", "progress", ""},
        {"libscipy_openblas64_-ff651d7f.so", "inner_thread", ""},
        {"libpetsc_real.so.3.18", "KSPSolve", ""},
        {"python3.11", "python3.11+0x12b000", ""},
        {"_multiarray_umath.cpython-311-x86_64-linux-gnu.so", "DOUBLE_add", ""},
        {"Python", "roll", "/usr/lib/python3/dist-packages/numpy/core/numeric.py:1200"},
        {"Python", "dumps", "/usr/lib/python3.11/json/__init__.py:231"},
        {"Python", "savetxt", "<__array_function__ internals>:200"},
        {"linux-vdso.so.1", "linux-vdso.so.1", ""},
        {"/usr/lib/jvm/java-17/lib/server/libjvm.so", "os::malloc(unsigned long)", ""},
        {"/opt/julia-1.12/lib/julia/sys.so", "sin", "trig.jl:46"},
        {"libapp.so", "void fmt::v11::vprint<char>(std::ostream&)", ""},
        {"app", "coeffRef", "/home/a/eigen/Eigen/src/Core/PlainObjectBase.h:175"},
        {"", "(ranktap)", ""},
        {"/opt/lib64/ranktap/cuda.so", "credit_kernel", "lib/modes/cuda/plugin/activity.c:129"},
        {"/opt/ranktap/lib/ranktap/cuda.so", "take_buffer", ""},
        {"app", "libcudart_static_4d8b33a106dceb3c07a56e26de61f2d53bb62a68", ""},
        {"app", "cudaMemcpy", ""},
        {"app", "dim3::dim3(unsigned int)", "/usr/local/cuda-13.0/include/vector_types.h:584"},
        {"app", "cudaMalloc<float>", "/opt/cuda/include/cuda_runtime.h:754"},
        {"app", "cudaError cudaMalloc<float>(float**, unsigned long)", ""},
        {"app", "__device_stub__Z4tinyPf(float*)", ""},
        {"app", "Kokkos::Cuda::fence(std::string const&) const", ""},
        {"app", "execute", "/home/a/kokkos/core/src/Cuda/Kokkos_Cuda_Parallel_Range.hpp:99"},
    };

    for (size_t i = 0; i < COUNT_OF(frames); i++)
        assert_false(code_is_users(frames[i].module, frames[i].function, frames[i].source));
}

TEST(names_lose_their_least_useful_parts_first) {
    static const char sweep[] = "void cfd::Grid<std::pair<int, int> >::sweep<3>(double*) const";
    static const struct {
        const char *function;
        size_t width;
        const char *shown;
    } cases[] = {
        {sweep, 80, "void cfd::Grid<std::pair<int, int> >::sweep<3>"},
        {sweep, 30, "cfd::Grid<>::sweep<>"},
        {sweep, 16, "Grid<>::sweep<>"},
        {sweep, 10, "sweep<>"},
        {"(anonymous namespace)::relax(int)", 20, "relax"},
        {"geometry::Point::operator<(Point const&)", 20, "Point::operator<"},
        {"Solver.step.<locals>.<listcomp>", 20, "Solver.step"},
        {"Solver.step.<locals>.inner", 10, "inner"},
        {"auto sim::Tree<int, 3>::build()::{lambda(auto:1&)#1}::operator()<P<int, 3> >(P<int, 3>&) "
         "const",
         32, "lambda in sim::Tree<>::build"},
        {"void each<f()::{lambda(int)#1}>(int)", 20, "each<>"},
        {"MAIN__", 20, "main program"},
        {"operator()", 20, "operator()"},
        {"operator()<sim::Particle<double, 3> >", 20, "operator()<>"},
        {"(ranktap)", 20, "(ranktap)"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text shown = {0};
        function_name_add(&shown, cases[i].function, cases[i].width);
        assert_string_equal(text_string(&shown), cases[i].shown);
        text_free(&shown);
    }
}

TEST(a_kernels_launcher_is_told_from_its_caller) {
    static const char stub[] = "__device_stub__ZN3cfd5sweepIfEEvPT_(float*)";
    assert_true(code_is_kernel_launcher("void cfd::sweep<float>(float*)", stub));
    assert_true(code_is_kernel_launcher("sweep<float>", "__wrapper__device_stub_sweep<float>"));
    assert_true(code_is_kernel_launcher("f", "__device_stub__Z1fPf"));

    assert_false(code_is_kernel_launcher("cfd::step()", stub));
    assert_false(code_is_kernel_launcher("weep()", stub));
    assert_false(code_is_kernel_launcher("sweep()", "cudaLaunchKernel"));
}

TEST(a_template_is_named_for_the_lambda_that_it_holds) {
    static const char *const cases[][2] = {
        {"void run<For<top(int, View<a, b>&)::{lambda(int)#1}, Range> >(int)", "lambda in top"},
        {"void run<4, cfd::Grid<2>::sweep()::{lambda()#12}>()", "lambda 12 in cfd::Grid<2>::sweep"},
        {"wrapper<false, __nv_dl_tag<void (*)(int, View<a>&), left, 1>, int>", "lambda in left"},
        {"wrapper<__nv_dl_tag<void (*)(int), &(cfd::left(int)), 2u> >", "lambda 2 in cfd::left"},
        {"wrapper<__nv_dl_tag<void (Grid::*)(), &Grid::sweep, 1u> >", "lambda in Grid::sweep"},
        {"f(int)::{lambda()#1}::operator()", ""},
        {"scale(float*, int)", ""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text shown = {0};
        assert_int_equal(function_name_add_held_lambda(&shown, cases[i][0]), *cases[i][1] != '\0');
        assert_string_equal(text_string(&shown), cases[i][1]);

        /* Long names are stored cut, at any byte. */
        for (size_t length = 0; cases[i][0][length]; length++) {
            char *cut = strndup(cases[i][0], length);
            text_truncate(&shown, 0);
            bool has_lambda = function_name_add_held_lambda(&shown, cut);
            assert_int_equal(has_lambda, has_prefix(text_string(&shown), "lambda "));
            free(cut);
        }
        text_free(&shown);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_application_and_its_libraries_are_the_users),
        cmocka_unit_test(runtimes_and_installed_libraries_are_not),
        cmocka_unit_test(names_lose_their_least_useful_parts_first),
        cmocka_unit_test(a_kernels_launcher_is_told_from_its_caller),
        cmocka_unit_test(a_template_is_named_for_the_lambda_that_it_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
