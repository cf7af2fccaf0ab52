# What this machine has: an MPI, and the optional libraries.

on_path = $(shell command -v $(1) 2>/dev/null)
# MPICH comes first even where the bare mpicc is another MPI's.
MPICC ?= $(if $(call on_path,mpicc.mpich),mpicc.mpich,mpicc)
MPICC := $(MPICC)
beside_mpicc = $(if $(findstring /,$(MPICC)),$(dir $(MPICC)))$(subst mpicc,$(1),$(notdir $(MPICC)))
MPICXX ?= $(call beside_mpicc,mpicxx)
MPIFC ?= $(call beside_mpicc,mpif90)
MPIEXEC ?= $(call beside_mpicc,mpiexec)

PKG_CONFIG ?= pkg-config
AWK ?= awk
OBJCOPY ?= objcopy
READELF ?= readelf
has_package = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo yes)
package_flags = $(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null)
package_libraries = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)

CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(or $(realpath $(call on_path,nvcc)),/usr/local/cuda/bin/nvcc))
