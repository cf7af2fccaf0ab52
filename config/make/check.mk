# Tests. Each test/unit/FOLDER/test_*.c is one cmocka program; pytest drives the rest.

VENV := .venv
PYTHON ?= $(if $(wildcard $(VENV)/bin/python),$(VENV)/bin/python,python3)
# Those of one mode are in test/unit/modes/NAME, and are built only while lib/modes/NAME exists.
UNIT_SOURCES := $(wildcard test/unit/*/test_*.c $(MODES:%=test/unit/modes/%/test_*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)

# cmocka 2 deprecates macros that cmocka 1 has no others for.
$(OBJ)/test/%.o: SOURCE_FLAGS += -Itest/unit $(call package_flags,cmocka) -Wno-deprecated-declarations

$(BUILD)/test/unit/%: $(OBJ)/test/unit/%.o $(call objects,test/unit/*.c) $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(LINK_FLAGS) $^ -o $@ $(call package_libraries,cmocka jansson) $(SYSTEM_LIBRARIES)

$(BUILD)/test/unit/journal/test_hot_nodes: $(OBJ)/lib/job/core/hot_nodes.o

UNIT_RUNS := $(UNIT_TESTS:%=%.run)
.PHONY: check check-quick check-unit check-jobs $(UNIT_RUNS)

check: all check-unit
	@$(MAKE) --no-print-directory check-jobs

QUICK_TESTS := test/mpi/exact/test_exact_hard_cases.py test/mpi/test_regions.py test/mpi/test_options.py \
               test/api/test_api_annotations.py test/command/test_check.py test/command/test_report.py \
               test/install/test_manual.py
check-quick: all check-unit lint-layers
	@$(MAKE) --no-print-directory check-jobs TESTS='$(QUICK_TESTS)' WORKERS=3

check-unit: $(UNIT_RUNS)
$(UNIT_RUNS): %.run: %
	@$(EMULATOR) $< >$<.log 2>&1 || { cat $<.log; exit 1; }
	@echo "$$(tail -n 1 $<.log) $<"

# TESTS selects, as in TESTS='test/mpi -k cancel'. WORKERS tests run at a time; those that are
# marked `alone` follow one by one. pytest exits with 5 if there are none of them.
TESTS ?= test
WORKERS ?= $(if $(filter test,$(TESTS)),4,1)
PYTEST = RANKTAP_PREFIX=$(abspath $(BUILD)) BACKEND=$(TEST_BACKEND) MPICC=$(MPICC) MPICXX=$(MPICXX) MPIFC=$(MPIFC) \
         MPIEXEC=$(MPIEXEC) SANITIZE=$(SANITIZE) $(PYTHON) -m pytest -q -rsfE $(TESTS)
check-jobs: all
ifeq ($(WORKERS),1)
	$(PYTEST)
else
	$(PYTEST) -m 'not alone' -n $(WORKERS) --dist=worksteal
	$(PYTEST) -m alone || [ $$? = 5 ]
endif

.PHONY: lint lint-format lint-scripts lint-layers
RUFF ?= $(if $(wildcard $(VENV)/bin/ruff),$(VENV)/bin/ruff,ruff)
LINT_FILES ?= $(shell find lib include bin test share -name '*.[ch]' -o -name '*.cpp' -o -name '*.cu')
# How many states the static analyzer explores in a function. Its own default, 225000, takes ten times as long.
ANALYZER_NODES ?= 10000
LINT := $(BUILD)/lint/$(ANALYZER_NODES)
LINT_FLAGS = $(SOURCE_FLAGS) $(PLUGIN_FLAGS) -Itest/unit \
             -I$(BUILD)/mpi/$(TEST_BACKEND) $(patsubst -I%,-isystem %,$(MPI_FLAGS_$(TEST_BACKEND)))
# PETSc's headers take only the MPI that it was built with, which on Debian is Open MPI.
ifeq ($(call has_package,petsc ompi-c),yes)
$(LINT)/test/mpi/real/laplace.c.ok $(LINT)/test/phases/solver.c.ok: \
    LINT_FLAGS = $(patsubst -I%,-isystem %,$(call package_flags,petsc ompi-c))
else
UNLINTED += test/mpi/real/laplace.c test/phases/solver.c
endif

ifeq ($(call has_package,hdf5-mpich),yes)
$(LINT)/test/mpi/real/slabs.c.ok: \
    LINT_FLAGS = $(patsubst -I%,-isystem %,$(call package_flags,hdf5-mpich))
else
UNLINTED += test/mpi/real/slabs.c
endif

UNLINTED += $(filter-out $(UNIT_SOURCES),$(wildcard test/unit/modes/*/test_*.c))

# A stamp for each file, so that -j works and a second run is quick.
# UNLINTED are those whose headers this machine lacks; the build says which.
LINT_STAMPS = $(patsubst %,$(LINT)/%.ok,$(filter-out $(UNLINTED),$(filter %.c,$(LINT_FILES))))

lint: lint-format lint-scripts lint-layers $(LINT_STAMPS)

lint-format:
	clang-format --dry-run --Werror $(LINT_FILES)

lint-scripts:
	shellcheck $$(grep -rIlE '^#!(/usr)?/bin/(env )?(ba)?sh' config share test .ci) share/completion/*.bash
	$(RUFF) check -q test config share
	$(RUFF) format -q --check test config share

lint-layers:
	config/check-layers

TIDY = clang-tidy --quiet $< -- $(LINT_FLAGS)

# A search that is cut short can raise false alarms, so a file that fails it gets the full search.
# The examples are compiled too, since the build leaves them out.
$(LINT)/%.ok: % .clang-tidy $(filter %.h,$(LINT_FILES)) $(HEADERS_$(TEST_BACKEND)) $(BACKEND_LIST) $(MODE_LIST) $(LAYOUT)
	@mkdir -p $(@D)
	$(call say,LINT)$(TIDY) -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES) >$@.log 2>&1 || \
	    $(TIDY) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@$(if $(filter share/%,$<),$(CC) $(LINT_FLAGS) $(WARNINGS) -Werror -O2 -c $< -o /dev/null)
	@touch $@
