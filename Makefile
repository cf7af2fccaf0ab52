# make [MPICC='...'] [BUILD=dir]    the library, for each MPI; the command; and the plug-ins
# make WITHOUT='papi cuda'          leaves parts out; WITH=... fails if they cannot be built
# make install | uninstall  PREFIX=... [LIBDIR=...] [DESTDIR=...]
# make install-mpi MPICC=... PREFIX=...    adds an MPI to an installed tree
# make demo | check | check-quick | bench | lint | fuzz | dist | clean
#
# $(BUILD) has the layout of an installed tree, and works as one.

VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
LIBDIR ?= lib
CFLAGS ?= -O2 -g

.PHONY: all
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

include config/make/probe.mk
include config/make/parts.mk
include config/make/layout.mk
include config/make/build.mk
include config/make/install.mk
include config/make/check.mk
include config/make/bench.mk
include config/make/scale.mk
include config/make/fuzz.mk
