# What programs build against, beside the headers: the Fortran module, and the CMake and pkg-config
# packages. lib/ranktap/caliper answers for Caliper, to those who put it on their search path.

$(call ship,config/cmake/ranktap-config.cmake,lib/cmake/ranktap/ranktap-config.cmake)
$(call ship,config/cmake/ranktap-config-version.cmake,lib/cmake/ranktap/ranktap-config-version.cmake)
$(foreach file,$(wildcard config/caliper/*),$(call ship,$(file),lib/ranktap/caliper/$(notdir $(file))))

ifeq ($(call part,fortran,$(shell $(MPIFC) --version >/dev/null 2>&1 && echo yes),$(MPIFC) does not run),yes)
FORTRAN_OBJECT := $(OBJ)/fortran/caliper_mod.o
FORTRAN_MODULE := $(BUILD)/include/ranktap/caliper/fortran/caliper_mod.mod
PRODUCTS += $(FORTRAN_MODULE)

# Compilers agree on no flag for where a module goes, but all use the current folder.
$(FORTRAN_OBJECT): include/caliper/fortran/caliper_mod.f90 $(SETTINGS)
	@mkdir -p $(@D)
	$(call say,FC)cd $(@D) && $(MPIFC) -O2 -fPIC $(FFLAGS) -c $(abspath $<)

$(FORTRAN_MODULE): $(FORTRAN_OBJECT)
	@mkdir -p $(@D)
	@cp $(<D)/$(@F) $@
endif

# libranktap.so names this archive, so it exists even when empty.
PRODUCTS += $(BUILD)/$(LIB)/ranktap/fortran.a
$(BUILD)/$(LIB)/ranktap/fortran.a: $(FORTRAN_OBJECT)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/$(LIB)/libranktap.a: | $(BUILD)/$(LIB)/ranktap/fortran.a
