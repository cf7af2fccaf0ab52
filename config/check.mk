# Tests. Each test/unit/FOLDER/test_*.c is one cmocka program; pytest drives the rest.

VENV := .venv
PYTHON ?= $(if $(wildcard $(VENV)/bin/python),$(VENV)/bin/python,python3)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/unit/*/test_*.c))

$(OBJ)/test/%.o: SOURCE_FLAGS += -Itest/unit

$(BUILD)/test/unit/%: $(OBJ)/test/unit/%.o $(call objects,test/unit/*.c) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ -o $@ $(call package_libraries,cmocka jansson) $(SYSTEM_LIBRARIES)

.PHONY: check check-unit check-jobs
check: check-unit check-jobs

check-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do echo "$$test"; $$test; done

# TESTS selects, as in TESTS='test/mpi -k cancel'.
TESTS ?= test
check-jobs: all
	RANKTAP_PREFIX=$(abspath $(BUILD)) MPICC=$(MPICC) MPICXX=$(MPICXX) MPIFC=$(MPIFC) \
	    MPIEXEC=$(MPIEXEC) SANITIZE=$(SANITIZE) $(PYTHON) -m pytest -q -rs $(TESTS)
