# What programs build against, beside the headers: the CMake package, a folder that stands in for
# Caliper's prefix, and the Python and Fortran modules.

$(call ship,config/cmake/ranktap-config.cmake,lib/cmake/ranktap/ranktap-config.cmake)
$(call ship,config/cmake/ranktap-config-version.cmake,lib/cmake/ranktap/ranktap-config-version.cmake)

# This folder is on no search path, so it hides no real Caliper. All its paths are relative.
CALIPER_FOLDER := $(LIB)/ranktap/caliper
$(foreach file,$(shell find config/caliper -type f),$(call ship,$(file),$(file:config/%=lib/ranktap/%)))
$(foreach file,$(shell find include/caliper -type f),$(call ship,$(file),lib/ranktap/caliper/$(file)))
$(call ship,config/caliper/lib/libcaliper.so,lib/ranktap/caliper/lib/libcaliper-mpi.so)

# So that PKG_CONFIG_PATH may name the folder itself.
PRODUCTS += $(BUILD)/$(CALIPER_FOLDER)/caliper.pc
$(BUILD)/$(CALIPER_FOLDER)/caliper.pc: $(BUILD)/$(CALIPER_FOLDER)/lib/pkgconfig/caliper.pc
	@sed 's,^prefix=.*,prefix=$${pcfiledir},' $< >$@

# A program's run path is the folder's lib or lib64. The library finds its plug-ins from its real
# place, so this must be a link and not a copy.
PRODUCTS += $(BUILD)/$(CALIPER_FOLDER)/lib/libranktap.so.0 $(BUILD)/$(CALIPER_FOLDER)/lib64
$(BUILD)/$(CALIPER_FOLDER)/lib/libranktap.so.0: | $(SHARED_LIBRARY) $(BUILD)/$(CALIPER_FOLDER)/lib/libcaliper.so
	@ln -sfn ../../../$(@F) $@

$(BUILD)/$(CALIPER_FOLDER)/lib64: | $(BUILD)/$(CALIPER_FOLDER)/lib/libcaliper.so
	@ln -sfn lib $@

$(foreach file,$(wildcard share/python/pycaliper/*.py),$(call ship,$(file),$(file:share/%=lib/ranktap/%)))

ifeq ($(call part,fortran,$(shell $(or $(MPIFC),false) --version >/dev/null 2>&1 && echo yes),$(or $(MPIFC),MPIFC) does not run),yes)
FORTRAN_OBJECT := $(OBJ)/fortran/caliper_mod.o
FORTRAN_MODULES := $(patsubst %,$(BUILD)/%/caliper/fortran/caliper_mod.mod,include/ranktap $(CALIPER_FOLDER)/include)
PRODUCTS += $(FORTRAN_MODULES)

# Compilers agree on no flag for where a module goes, but all use the current folder.
$(FORTRAN_OBJECT): include/caliper/fortran/caliper_mod.f90 $(wildcard include/caliper/fortran/*.inc) $(SETTINGS)
	@mkdir -p $(@D)
	$(call say,FC)cd $(@D) && $(MPIFC) -O2 -fPIC $(FFLAGS) -c $(abspath $<)

$(FORTRAN_MODULES): $(FORTRAN_OBJECT)
	@mkdir -p $(@D)
	@cp $(<D)/$(@F) $@
endif

# libranktap.so names this archive, so it exists even when empty.
PRODUCTS += $(BUILD)/$(LIB)/ranktap/fortran.a
$(BUILD)/$(LIB)/ranktap/fortran.a: $(FORTRAN_OBJECT)
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcs $@ $^
