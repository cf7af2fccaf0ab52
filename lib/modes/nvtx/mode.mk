# The plug-in that turns regions into NVTX ranges, built where a CUDA toolkit has NVTX's headers.

NVTX_SOURCES := $(wildcard lib/modes/nvtx/plugin/*.c)

ifeq ($(call part,nvtx,$(wildcard $(CUDA_HOME)/include/nvtx3/nvToolsExt.h),CUDA_HOME=$(CUDA_HOME) has no NVTX 3),yes)
PLUGIN_FLAGS += -isystem $(CUDA_HOME)/include
$(call objects,$(NVTX_SOURCES)): SOURCE_FLAGS += -isystem $(CUDA_HOME)/include
PRODUCTS += $(BUILD)/$(LIB)/ranktap/nvtx.so
PLUGINS_BUILT += nvtx

$(BUILD)/$(LIB)/ranktap/nvtx.so: $(call objects,$(NVTX_SOURCES))
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) -shared $(LINK_FLAGS) $^ -o $@ $(SYSTEM_LIBRARIES)
else
UNLINTED += $(NVTX_SOURCES) test/phases/ranges.c test/phases/helper.c
endif
