# The CUDA plug-in, built where a toolkit of CUDA 11.8 or later is found. It has no pkg-config file for CUPTI.

in_toolkit = $(firstword $(wildcard $(addprefix $(CUDA_HOME)/,$(1) $(addprefix extras/CUPTI/,$(1)))))
CUPTI_RECORDS := $(call in_toolkit,include/cupti_activity.h)
CUPTI_LIBRARY := $(call in_toolkit,lib64/libcupti.so lib/libcupti.so)
CUDA_SOURCES := $(wildcard lib/modes/cuda/plugin/*.c)

CUDA_RELEASE := $(shell sed -n 's/^.define CUDA_VERSION *//p' $(call in_toolkit,include/cuda.h) /dev/null)
CUPTI_FOUND := $(and $(CUPTI_RECORDS),$(CUPTI_LIBRARY),$(shell [ 0$(CUDA_RELEASE) -ge 11080 ] && echo yes))
ifeq ($(call part,cuda,$(CUPTI_FOUND),CUDA_HOME=$(CUDA_HOME) has no CUPTI of CUDA 11.8 or later),yes)
CUDA_FLAGS := -isystem $(CUDA_HOME)/include -isystem $(dir $(CUPTI_RECORDS))
CUPTI_LINK := -L$(dir $(CUPTI_LIBRARY)) -Wl,-rpath,$(dir $(CUPTI_LIBRARY)) -lcupti
PRODUCTS += $(BUILD)/$(LIB)/ranktap/cuda.so
PLUGINS_BUILT += cuda
PLUGIN_FLAGS += $(CUDA_FLAGS)
$(call objects,$(CUDA_SOURCES)): SOURCE_FLAGS += $(CUDA_FLAGS)
check-jobs: export CUDA_HOME := $(CUDA_HOME)
check-jobs: export CUPTI_BUILD_FLAGS := $(CUDA_FLAGS) $(CUPTI_LINK)

# The C++ runtime turns kernels' names back into C++.
$(BUILD)/$(LIB)/ranktap/cuda.so: $(call objects,$(CUDA_SOURCES)) $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) -shared $(LINK_FLAGS) $^ -o $@ $(CUPTI_LINK) -l:libstdc++.so.6 $(SYSTEM_LIBRARIES)

.PHONY: bench-cuda
bench: bench-cuda
bench-cuda: all
	@mkdir -p $(BUILD)/bench
	@if [ -e /dev/nvidiactl ]; then \
	    $(CUDA_HOME)/bin/nvcc -ccbin $(MPICXX) -O2 -g test/cuda/habits.cu -o $(BUILD)/bench/habits && \
	    $(PYTHON) test/bench/cuda $(abspath $(COMMAND) $(BUILD)/bench/habits); \
	else echo 'The CUDA mode is not measured: this machine has no GPU'; fi
else
UNLINTED += $(CUDA_SOURCES) test/cuda/%
endif

$(BUILD)/test/unit/modes/cuda/test_busy: $(OBJ)/lib/modes/cuda/plugin/busy.o
$(BUILD)/test/unit/modes/cuda/test_launches: $(OBJ)/lib/modes/cuda/plugin/launches.o $(OBJ)/lib/base/hash.o
