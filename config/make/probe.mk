# What this machine has: compilers, MPIs, and the optional libraries.

on_path = $(shell command -v $(1) 2>/dev/null)

# On a Cray, `cc` is MPI's wrapper around whichever compiler is loaded.
ifeq ($(origin CC),default)
CC := $(if $(call on_path,gcc),gcc,cc)
endif

# A cross compiler knows its own tools.
compilers_tool = $(or $(shell $(CC) -print-prog-name=$(1) 2>/dev/null),$(1))
ifeq ($(origin LD),default)
LD := $(call compilers_tool,ld)
endif
ifndef OBJCOPY
OBJCOPY := $(call compilers_tool,objcopy)
endif
PKG_CONFIG ?= pkg-config
AWK ?= awk
READELF ?= readelf

# Those of the flags that CC takes. Most compilers take all, and are asked only once.
takes_flags = $(shell $(CC) -Werror $(1) -E -x c /dev/null >/dev/null 2>&1 && echo yes)
known_flags = $(if $(call takes_flags,$(1)),$(1),$(foreach flag,$(1),$(if $(call takes_flags,$(flag)),$(flag))))

# MPICC lists the MPIs' compilers. By default it has all of these that work, with MPICH first.
USUAL_MPICCS := mpicc.mpich mpicc.openmpi mpicc mpiicx mpiicc mpicc_abi \
                $(wildcard /usr/lib64/*mpi*/bin/mpicc /usr/lib64/mpi/gcc/*/bin/mpicc) $(if $(PE_ENV),cc)

# Each MPI becomes a back end, which has a name such as mpich-4.0.2. MPICC_NAME is its compiler, and
# MPI_FLAGS_NAME find its mpi.h. $(call add_backend,MPICC,ITS DESCRIPTION)
define add_backend
ifeq ($(filter $(firstword $(2)),$(BACKENDS)),)
BACKENDS += $(firstword $(2))
MPICC_$(firstword $(2)) := $(1)
MPI_FLAGS_$(firstword $(2)) := $(wordlist 2,$(words $(2)),$(2))
endif
endef
describe_mpi = $(if $(call on_path,$(1)),$(shell AWK='$(AWK)' config/describe-mpi name $(1)))
try_mpi = $(if $(2),$(eval $(call add_backend,$(1),$(2))),$(if $(MPICC),$(eval BROKEN_MPICCS += $(1))))

BACKENDS :=
$(foreach mpicc,$(or $(MPICC),$(USUAL_MPICCS)),$(call try_mpi,$(mpicc),$(call describe_mpi,$(mpicc))))

ifneq ($(filter-out clean dist uninstall,$(or $(MAKECMDGOALS),all)),)
$(if $(BROKEN_MPICCS),$(error '$(firstword $(BROKEN_MPICCS))' cannot compile an MPI program. Run config/setup, or name another with MPICC=...))
$(if $(BACKENDS),,$(error No MPI was found. Run config/setup, or name its compiler with MPICC=...))
endif

# From here on, MPICC is the one that the tests, benchmarks and examples use: the first, or the one
# whose back end's name begins with TEST_MPI.
TEST_BACKEND := $(firstword $(filter $(TEST_MPI)%,$(BACKENDS)))
$(if $(TEST_MPI),$(if $(TEST_BACKEND),,$(error TEST_MPI=$(TEST_MPI) is none of: $(BACKENDS))))
override MPICC := $(MPICC_$(TEST_BACKEND))
unexport MPICC

# The other commands of an MPI, by the name of its C compiler: C, C++, Fortran and launcher.
MPI_COMMANDS := mpicc:mpicxx:mpif90:mpiexec mpiicx:mpiicpx:mpiifx:mpiexec mpiicc:mpiicpc:mpiifort:mpiexec \
                mpigcc:mpigxx:mpif90:mpiexec mpicc_abi:mpicxx_abi:mpifort_abi:mpiexec cc:CC:ftn:srun
mpi_command = $(word $(1),$(subst :, ,$(filter $(basename $(notdir $(MPICC))):%,$(MPI_COMMANDS))))
beside_mpicc = $(addprefix $(if $(findstring /,$(MPICC)),$(dir $(MPICC))),$(addsuffix $(suffix $(MPICC)),$(call mpi_command,$(1))))
MPICXX ?= $(call beside_mpicc,2)
MPIFC ?= $(call beside_mpicc,3)
MPIEXEC ?= $(call beside_mpicc,4)

# A package may name its oldest usable version, as in hwloc@2.0.
package_name = $(firstword $(subst @, ,$(1)))
package_names = $(foreach package,$(1),$(call package_name,$(package)))
has_package = $(shell $(PKG_CONFIG) --exists '$(subst @, >= ,$(1))' 2>/dev/null && echo yes)
package_flags = $(shell $(PKG_CONFIG) --cflags $(call package_names,$(1)) 2>/dev/null)

# pkg-config names only the folders that are not the system's. Those must be found at run time too.
comma := ,
with_run_paths = $(strip $(1)) $(patsubst -L%,-Wl$(comma)-rpath$(comma)%,$(filter -L%,$(1)))
package_libraries = $(call with_run_paths,$(shell $(PKG_CONFIG) --libs $(call package_names,$(1)) 2>/dev/null))

# Why the first of these packages that will not do, will not.
package_fault = $(call describe_fault,$(firstword $(foreach package,$(1),$(if $(call has_package,$(package)),,$(package)))))
describe_fault = $(if $(call has_package,$(call package_name,$(1))),$(call package_name,$(1)) $(shell \
    $(PKG_CONFIG) --modversion $(call package_name,$(1))) is older than $(lastword $(subst @, ,$(1))),pkg-config \
    does not find $(call package_name,$(1)))

CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(or $(realpath $(call on_path,nvcc)),/usr/local/cuda/bin/nvcc))
