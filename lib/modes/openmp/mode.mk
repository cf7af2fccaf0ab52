# OpenMP: what the static library leaves out, and the benchmark.

# If the archive defined these, a program would be linked without its OpenMP runtime.
SHARED_ONLY_SYMBOLS += $(filter GOMP_%,$(shell cat lib/modes/openmp/exports))

.PHONY: bench-openmp
bench: bench-openmp
bench-openmp: all
	@mkdir -p $(BUILD)/bench
	@$(MPICC) $(SOURCE_FLAGS) -O2 -fopenmp test/bench/openmp.c -o $(BUILD)/bench/openmp -ldl
	@for threads in 1 2; do \
	    OMP_NUM_THREADS=$$threads OMP_PROC_BIND=true LD_PRELOAD=$(abspath $(SHARED_LIBRARY)) \
	    RANKTAP_CONFIG='spot(output=/dev/null,profile.openmp)' $(BUILD)/bench/openmp || exit; \
	done
