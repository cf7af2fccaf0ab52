# Tests. Each test/unit/FOLDER/test_*.c is one cmocka program; pytest drives the rest.

VENV := .venv
PYTHON ?= $(if $(wildcard $(VENV)/bin/python),$(VENV)/bin/python,python3)
# Those of one mode are in test/unit/modes/NAME, and are built only while lib/modes/NAME exists.
UNIT_SOURCES := $(wildcard test/unit/*/test_*.c $(MODES:%=test/unit/modes/%/test_*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)

$(OBJ)/test/%.o: SOURCE_FLAGS += -Itest/unit

$(BUILD)/test/unit/%: $(OBJ)/test/unit/%.o $(call objects,test/unit/*.c) $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(LINK_FLAGS) $^ -o $@ $(call package_libraries,cmocka jansson) $(SYSTEM_LIBRARIES)

.PHONY: check check-unit check-jobs
check: check-unit check-jobs

check-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do echo "$$test"; $$test; done

# TESTS selects, as in TESTS='test/mpi -k cancel'.
TESTS ?= test
check-jobs: all
	RANKTAP_PREFIX=$(abspath $(BUILD)) MPICC=$(MPICC) MPICXX=$(MPICXX) MPIFC=$(MPIFC) \
	    MPIEXEC=$(MPIEXEC) SANITIZE=$(SANITIZE) $(PYTHON) -m pytest -q -rs $(TESTS)

.PHONY: lint lint-format lint-scripts lint-layers
RUFF ?= $(if $(wildcard $(VENV)/bin/ruff),$(VENV)/bin/ruff,ruff)
LINT_FILES ?= $(shell find lib include bin test share -name '*.[ch]' -o -name '*.cpp')
LINT_FLAGS = $(SOURCE_FLAGS) $(PLUGIN_FLAGS) -Itest/unit \
             $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))
# PETSc's headers take only the MPI that it was built with, which on Debian is Open MPI.
ifeq ($(call has_package,petsc ompi-c),yes)
$(BUILD)/lint/test/mpi/real/laplace.c.ok: \
    LINT_FLAGS = $(patsubst -I%,-isystem %,$(call package_flags,petsc ompi-c))
else
UNLINTED += test/mpi/real/laplace.c
endif

UNLINTED += $(filter-out $(UNIT_SOURCES),$(wildcard test/unit/modes/*/test_*.c))

# A stamp for each file, so that -j works and a second run is quick.
# UNLINTED are those whose headers this machine lacks; the build says which.
LINT_STAMPS = $(patsubst %,$(BUILD)/lint/%.ok,$(filter-out $(UNLINTED),$(filter %.c,$(LINT_FILES))))

lint: lint-format lint-scripts lint-layers $(LINT_STAMPS)

lint-format:
	clang-format --dry-run --Werror $(LINT_FILES)

lint-scripts:
	shellcheck $$(grep -rIlE '^#!(/usr)?/bin/(env )?(ba)?sh' config share test .ci)
	$(RUFF) check -q test config share
	$(RUFF) format -q --check test config share

lint-layers:
	config/check-layers

$(BUILD)/lint/%.ok: % .clang-tidy $(filter %.h,$(LINT_FILES)) $(MPI_HEADERS) $(MODE_LIST)
	@mkdir -p $(@D)
	$(call say,LINT)clang-tidy --quiet $< -- $(LINT_FLAGS) 2>$@.log || { cat $@.log; exit 1; }
	@$(if $(filter test/%,$<),true,$(CC) $(LINT_FLAGS) $(WARNINGS) -Werror -O2 -c $< -o /dev/null)
	@touch $@
