# The plug-in that turns regions into NVTX ranges, built where a CUDA toolkit has NVTX's headers.

NVTX_SOURCES := $(wildcard lib/modes/nvtx/plugin/*.c)

ifneq ($(wildcard $(CUDA_HOME)/include/nvtx3/nvToolsExt.h),)
PLUGIN_FLAGS += -isystem $(CUDA_HOME)/include
$(call objects,$(NVTX_SOURCES)): SOURCE_FLAGS += -isystem $(CUDA_HOME)/include
PRODUCTS += $(BUILD)/lib/ranktap/nvtx.so
PLUGINS_BUILT += nvtx

$(BUILD)/lib/ranktap/nvtx.so: $(call objects,$(NVTX_SOURCES))
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) -shared $(LINK_FLAGS) $^ -o $@ $(SYSTEM_LIBRARIES)
else
PLUGINS_LEFT_OUT += 'Not built: nvtx, because CUDA_HOME=$(CUDA_HOME) has no NVTX 3'
UNLINTED += $(NVTX_SOURCES)
endif
